//! Under an answer in parts: what each is about and draws on, with a menu that corrects its image.

use super::row::Row;
use crate::analysis::{JudgedPart, Judgement};
use crate::report::figures::part_summary;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{menu_entry, named};
use egui::containers::menu::MenuButton;
use egui::{Button, RichText, Role, Ui};

pub fn show(ui: &mut Ui, context: &ViewContext, Row { request, label, .. }: &Row, judgement: &Judgement) {
    if judgement.parts.is_empty() {
        return;
    }
    let is_editable = context.editor.has_question_of(request);
    ui.horizontal_wrapped(|ui| {
        for (number, judged) in (1..).zip(&judgement.parts) {
            let summary = format!("Part {number}: {}", part_summary(judged));
            let leak = if judged.has_leak { ": leaked" } else { "" };
            let text = RichText::new(format!("{summary}{leak} ▾")).small();
            let menu = |ui: &mut Ui| {
                MenuButton::from_button(Button::new(text).small().frame_when_inactive(false))
                    .ui(ui, |ui| choices(ui, context, judged, request.pictures.len()))
                    .0
            };
            let button = if is_editable { menu(ui) } else { ui.small(&summary) };
            named(button, Role::Button, format!("{label}, {summary}"))
                .on_hover_text(format!("{}\nClick to say which image this part is about.", judged.part.text));
        }
    });
}

fn choices(ui: &mut Ui, context: &ViewContext, JudgedPart { part, .. }: &JudgedPart, images: usize) {
    for image in 0..images {
        if menu_entry(ui, Button::selectable(part.images == [image], format!("About image {}", image + 1)), "") {
            context.send(Command::SetPartImage(part.text.clone(), Some(image)));
        }
    }
    if part.is_corrected && menu_entry(ui, Button::new("As the answer says"), "") {
        context.send(Command::SetPartImage(part.text.clone(), None));
    }
}
