//! What an audit is started with.

use crate::analysis::{Choices, Defaults};
use crate::batch::eval::{Approach, EvalRequest};
use crate::chat::needs_no_weights;
use crate::dataset::AuditSpec;
use crate::error::{Result, misuse};
use crate::method::{Method, MethodSpec, OwnRecipe};
use crate::service::AuditOrder;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::typed_paths;
use crate::ui::drawing::{line_field, warning};
use crate::ui::views::bars::place::{long_run_button, long_run_note};
use egui::{DragValue, Ui};
use std::collections::BTreeSet;
use std::path::PathBuf;

const REMEDIES: [(&str, Method, bool); 5] = [
    ("Labels", Method::Baseline, true),
    ("Alone", Method::Alone, false),
    ("FOCUS", Method::Focus, false),
    ("Gate", Method::Gate, false),
    ("Contrast + labels", Method::Contrast, true),
];

pub struct Setup {
    images: String,
    rows: usize,
    seed: u32,
    photos: String,
    methods: BTreeSet<Approach>,
    leaves_out_recipe: bool,
    /// Empty takes a folder that is named after the model and the seed.
    out: String,
    refusal: Option<String>,
    /// The folder of the last audit that was started here.
    pub started: Option<PathBuf>,
}

impl Default for Setup {
    fn default() -> Self {
        let AuditSpec { images, rows, .. } = AuditSpec::default();
        let images = Vec::from_iter(images.iter().map(usize::to_string)).join(", ");
        let (photos, methods, out) = Default::default();
        Self { images, rows, seed: 0, photos, methods, leaves_out_recipe: false, out, refusal: None, started: None }
    }
}

fn can_run(context: &ViewContext, method: Method) -> bool {
    context.runner.server.is_none() || needs_no_weights(&MethodSpec::of(method)).is_ok()
}

/// The user's recipe, if Compare has one.
fn recipe(context: &ViewContext) -> Option<OwnRecipe> {
    context.editor.focus_settings().spec.own_recipe.filter(|_| context.runner.server.is_none())
}

impl Setup {
    fn usual_folder(&self, context: &ViewContext) -> PathBuf {
        let subject = match &context.runner.server {
            Some(server) => server.spec.model.clone().unwrap_or("server".into()),
            None => context.results.model_info().short_label(),
        };
        let name = format!("audit-{subject}-{}", self.seed).replace(|letter: char| !letter.is_alphanumeric(), "-");
        context.editor.preferences.folder_to_write_in().or_else(dirs::home_dir).unwrap_or_default().join(name)
    }

    fn request(&self, context: &ViewContext) -> Result<EvalRequest> {
        let Ok(images) = self.images.split([',', ' ']).filter(|own| !own.is_empty()).map(str::parse).collect() else {
            misuse!("Type the numbers of images with commas, as in 2, 4, 8.");
        };
        let order = AuditOrder {
            spec: AuditSpec { images, rows: self.rows, ..AuditSpec::default() },
            photos: typed_paths(&self.photos).pop(),
            out: typed_paths(&self.out).pop().unwrap_or_else(|| self.usual_folder(context)),
            methods: self.methods.iter().copied().filter(|own| can_run(context, own.method)).collect(),
            choices: Choices {
                seed: Some(self.seed.into()),
                recipe: recipe(context).filter(|_| !self.leaves_out_recipe),
                ..Choices::default()
            },
            system: context.editor.inputs.system.clone(),
            ..AuditOrder::default()
        };
        order
            .request(Some(&Defaults::from(context.editor.focus_settings())).filter(|_| context.runner.server.is_none()))
    }

    /// Whether it has started an audit.
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) -> bool {
        ui.horizontal_wrapped(|ui| {
            ui.label("Images");
            line_field(ui, &mut self.images, "2, 4, 8", 70.0, "Numbers of images");
            let label = ui.label("Questions");
            ui.add(DragValue::new(&mut self.rows).range(1..=100_000)).labelled_by(label.id);
            let label = ui.label("Seed").on_hover_text("Decides the questions. Audits of one seed can be compared.");
            ui.add(DragValue::new(&mut self.seed)).labelled_by(label.id);
            line_field(ui, &mut self.photos, "A folder of your photos, if any", 190.0, "Photos to add");
        });
        ui.horizontal_wrapped(|ui| {
            ui.label("Also rank");
            for (name, method, labels) in REMEDIES.into_iter().filter(|(_, method, _)| can_run(context, *method)) {
                let approach = Approach::of(method, labels);
                if ui.checkbox(&mut self.methods.contains(&approach), name).changed() && !self.methods.remove(&approach)
                {
                    self.methods.insert(approach);
                }
            }
            if let Some(recipe) = recipe(context) {
                self.leaves_out_recipe ^=
                    ui.checkbox(&mut !self.leaves_out_recipe, format!("Recipe “{}”", recipe.name())).changed();
            }
        });
        let usual = self.usual_folder(context).display().to_string();
        let is_pressed = ui.horizontal(|ui| {
            let help = "With the system prompt and the settings on the left. An audit that was stopped resumes.";
            let is_pressed = long_run_button(ui, context, "Run the audit").on_hover_text(help).clicked();
            ui.label("into");
            line_field(ui, &mut self.out, &usual, f32::INFINITY, "Audit folder");
            is_pressed
        });
        long_run_note(ui, context, "audit");
        let request = is_pressed.inner.then(|| self.request(context));
        if let Some(request) = &request {
            self.refusal = request.as_ref().err().map(ToString::to_string);
        }
        if let Some(refusal) = &self.refusal {
            warning(ui, refusal);
        }
        let Some(Ok(request)) = request else { return false };
        self.started = Some(request.out.clone());
        context.send(Command::StartAudit(request.into()));
        true
    }
}
