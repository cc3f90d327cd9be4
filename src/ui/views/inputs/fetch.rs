//! Asks before a chat request's images are fetched from the web.

use crate::dataset::ChatRequest;
use crate::system::counted;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::DiskTask;
use egui::{Context, Id, Label, Modal, ScrollArea};

#[derive(Default)]
pub struct FetchDialog {
    waiting: Option<ChatRequest>,
}

impl FetchDialog {
    pub fn ask(&mut self, request: ChatRequest) {
        self.waiting = Some(request);
    }

    pub fn show(&mut self, window: &Context, context: &ViewContext) {
        let Some(addresses) = self.waiting.as_ref().map(ChatRequest::web_addresses) else { return };
        let dialog = Modal::new(Id::unique("fetch")).show(window, |ui| {
            ui.set_width(480.0);
            ui.heading(format!("Fetch {} from the web?", counted(addresses.len(), "image")));
            ui.label("The request gives them as addresses. Fetching them tells those sites that you opened it.");
            ScrollArea::vertical().max_height(160.0).show(ui, |ui| {
                for address in &addresses {
                    ui.add(Label::new(address).truncate());
                }
            });
            ui.horizontal(|ui| (ui.button("Fetch").clicked(), ui.button("Leave the request closed").clicked())).inner
        });
        let (fetches, declines) = dialog.inner;
        if let Some(request) =
            self.waiting.take_if(|_| fetches || declines || dialog.should_close()).filter(|_| fetches)
        {
            context.send(Command::Disk(DiskTask::FetchAndOpen(request.into())));
        }
    }
}
