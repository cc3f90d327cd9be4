//! Where the model runs: in the model menu, and beside it.

use crate::chat::{EndpointSpec, KEY_VARIABLE};
use crate::service::Remote;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::typed_paths;
use crate::ui::drawing::{choice, line_field, main_button, note, warning, was_entered};
use egui::{Response, Ui};
use std::path::PathBuf;
use strum::{Display, VariantArray};

/// A narrower window leaves out the device to make room for the tabs. The answers name it too.
const ROOM_FOR_DEVICE: f32 = 740.0;
const ROOM_FOR_MACHINE: f32 = 860.0;
const MAX_NAME_CHARACTERS: usize = 16;

#[derive(Clone, Copy, PartialEq, Display, VariantArray)]
enum Kind {
    #[strum(to_string = "This machine")]
    Here,
    #[strum(to_string = "SSH host")]
    Host,
    #[strum(to_string = "Remote command")]
    Command,
    #[strum(to_string = "Chat server")]
    Server,
}

/// What is being typed. It counts from Connect on.
#[derive(Default)]
pub struct PlacePicker {
    kind: Option<Kind>,
    host: String,
    command: String,
    address: String,
    served_model: String,
    refusal: Option<String>,
}

impl PlacePicker {
    fn start_from(&mut self, context: &ViewContext) -> Kind {
        if let Some(server) = &context.runner.server {
            self.address.clone_from(&server.spec.address);
            self.served_model = server.spec.model.clone().unwrap_or_default();
            return Kind::Server;
        }
        match &context.editor.preferences.remote {
            None => Kind::Here,
            Some(Remote::Host(host)) => {
                self.host.clone_from(host);
                Kind::Host
            }
            Some(Remote::Command(line)) => {
                self.command.clone_from(line);
                Kind::Command
            }
        }
    }

    /// Whether a chat server is being chosen, which has no use for a model or a device of ours.
    pub fn is_on_server(&self) -> bool {
        self.kind == Some(Kind::Server)
    }

    fn server(&mut self, ui: &mut Ui, context: &ViewContext) {
        ui.horizontal(|ui| {
            let address = line_field(ui, &mut self.address, "http://localhost:8000/v1", 300.0, "Server address");
            let model = line_field(ui, &mut self.served_model, "Its model, if it has several", 220.0, "Served model");
            if ui.button("Use this server").clicked() || was_entered(ui, &address) || was_entered(ui, &model) {
                let model = Some(self.served_model.trim().to_owned()).filter(|name| !name.is_empty());
                let spec = EndpointSpec {
                    address: self.address.trim().into(),
                    model,
                    concurrency: EndpointSpec::USUAL_CONCURRENCY,
                };
                self.refusal = spec.base().err().map(|refusal| refusal.to_string());
                if self.refusal.is_none() {
                    context.send(Command::UseServer(Some(spec)));
                    ui.close();
                }
            }
        });
        match &self.refusal {
            Some(refusal) => warning(ui, refusal),
            None => {
                _ = note(
                    ui,
                    format!(
                        "Any OpenAI-compatible server, such as vLLM, llama.cpp or Ollama. Run sends your images there. A key is read \
                 from {KEY_VARIABLE}. The choice ends with this window."
                    ),
                )
            }
        }
    }

    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let mut kind = self.kind.unwrap_or_else(|| self.start_from(context));
        ui.horizontal(|ui| {
            ui.label("Runs on");
            if choice(ui, &mut kind, Kind::VARIANTS, |kind| kind.to_string()) {
                self.refusal = None;
                if kind != Kind::Server && context.runner.server.is_some() {
                    context.send(Command::UseServer(None));
                }
                if kind == Kind::Here {
                    context.send(Command::Connect(None));
                }
            }
        });
        self.kind = Some(kind);
        let (text, hint, name, remote): (_, _, _, fn(String) -> Remote) = match kind {
            Kind::Here => return,
            Kind::Server => return self.server(ui, context),
            Kind::Host => (&mut self.host, "user@server, or a Host of your ssh config", "Host name", Remote::Host),
            Kind::Command => {
                (&mut self.command, "ssh login srun --gpus=1 leakscope serve", "Shell line", Remote::Command)
            }
        };
        ui.horizontal(|ui| {
            let typed = line_field(ui, text, hint, 420.0, name);
            let remote = remote(text.trim().to_owned());
            if context.runner.service.may_connect() && context.editor.preferences.remote.as_ref() == Some(&remote) {
                if ui.button("Disconnect").on_hover_text("Frees the far machine. The results stay.").clicked() {
                    context.send(Command::Disconnect);
                }
            } else if ui.button("Connect").clicked() || was_entered(ui, &typed) {
                self.refusal = remote.check().err().map(|refusal| refusal.to_string());
                if self.refusal.is_none() {
                    context.send(Command::Connect(Some(remote)));
                }
            }
        });
        match &self.refusal {
            Some(refusal) => warning(ui, refusal),
            None if context.editor.preferences.remote.is_none() => {
                _ = note(ui, "That machine needs the same leakscope. Until you connect, the model runs on this one.")
            }
            None => {
                _ = note(ui, format!("{}. Folders of models and adapters are that machine's.", long_label(context)))
            }
        }
    }
}

fn long_label(context: &ViewContext) -> String {
    match &context.runner.machine {
        _ if !context.runner.service.may_connect() => "Not connected; Run connects".into(),
        _ if context.runner.service.is_connecting() => "Connecting".into(),
        None => "Connected, but its device did not start".into(),
        Some(machine) => format!("{} on {}", machine.device, machine.name.as_deref().unwrap_or("the remote machine")),
    }
}

/// The device, and the machine if that is another one.
pub fn label(ui: &mut Ui, context: &ViewContext) {
    if context.runner.server.is_some() {
        return;
    }
    let fallback = context.runner.machine.as_ref().and_then(|machine| machine.fallback.as_ref());
    let (text, help) = match (&context.editor.preferences.remote, &context.runner.machine) {
        (None, _) if fallback.is_none() && ui.available_width() < ROOM_FOR_DEVICE => return,
        (None, _) => (context.runner.device(), "Where the model runs. Change it in the model menu.".into()),
        (Some(remote), machine) => {
            let name =
                machine.as_ref().and_then(|machine| machine.name.as_deref()).and_then(|name| name.split('.').next());
            let text = match name {
                _ if !context.runner.service.may_connect() => "Not connected".into(),
                _ if context.runner.service.is_connecting() => "Connecting…".into(),
                Some(name) if ui.available_width() >= ROOM_FOR_MACHINE => {
                    format!("{} on {name:.MAX_NAME_CHARACTERS$}", context.runner.device())
                }
                _ => "Remote".into(),
            };
            (text, format!("{}\n{}", long_label(context), remote.flag().1))
        }
    };
    match fallback {
        Some(reason) => ui.strong(format!("{text} (!)")).on_hover_text(format!("Note that {reason}.")),
        None => ui.weak(text).on_hover_text(help),
    };
}

/// Starts a long run, which needs the model beside its files.
pub fn long_run_button(ui: &mut Ui, context: &ViewContext, name: &str) -> Response {
    let is_here = context.editor.preferences.remote.is_none() || context.runner.server.is_some();
    let is_free = context.runner.long_run_folder().is_none() && is_here;
    ui.add_enabled(is_free, main_button(ui, name))
}

/// A long run's button and the field for its folder. Gives that folder once the button is pressed.
pub fn long_run_start(
    ui: &mut Ui,
    context: &ViewContext,
    action: &str,
    out: &mut String,
    field_name: &str,
) -> Option<PathBuf> {
    let help = "With the model, the system prompt and the settings on the left. A run that was stopped resumes.";
    let is_pressed = long_run_button(ui, context, action).on_hover_text(help).clicked();
    ui.label("into");
    line_field(ui, out, "", f32::INFINITY, field_name);
    typed_paths(out).pop().filter(|_| is_pressed)
}

pub fn long_run_note(ui: &mut Ui, context: &ViewContext, command: &str) {
    if context.editor.preferences.remote.is_some() && context.runner.server.is_none() {
        warning(
            ui,
            format!(
                "The model is on another machine, and long runs stay there: run `leakscope {command}` on it, and open the \
                 results here."
            ),
        );
    }
}
