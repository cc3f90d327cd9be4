//! A panel in which a user writes a method of their own.

use crate::method::{Images, MethodSpec, OwnRecipe};
use crate::overwrite::Replace;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{DiskTask, Writable, typed_paths};
use crate::ui::drawing::{field, line_field, main_button, note, path_entered, warning};
use egui::{Button, Context, ScrollArea, TextEdit, Ui, Window};
use std::path::{Path, PathBuf};

const EXAMPLES: [(&str, &str); 4] = [
    ("Rotations", include_str!("../../../../assets/recipes/contrast.toml")),
    ("Masked passes", include_str!("../../../../assets/recipes/focus.toml")),
    ("A noise pass", include_str!("../../../../assets/recipes/vcd.toml")),
    ("An edit", include_str!("../../../../assets/recipes/edits.toml")),
];
const HELP: &str = "A pass may have: name; images = [2, 1], \"reversed\" or \"asked\"; masked = [2], \"all\", \"others\" or \
    \"unasked\"; for_each = \"image\" or \"rotation\"; weight; weight_per_alpha; times = \"images\" or \"mean\"; and edits. \
    docs/recipes.md has the rest.";

/// A text, with the number of images and the asked ones.
type Checked = (String, usize, Vec<usize>);

#[derive(Default)]
pub struct RecipePanel {
    is_open: bool,
    text: String,
    path: String,
    /// A file that was not written because it exists.
    existing: Option<PathBuf>,
    /// The passes or the fault that the text last gave.
    checked: Option<(Checked, Result<String, String>)>,
}

impl RecipePanel {
    /// Opens with the selected recipe, unless the text is that already.
    pub fn open(&mut self, selected: &MethodSpec) {
        self.is_open = true;
        match selected.recipe_in_use() {
            Some(selected) if !selected.is_written_in(&self.text) => self.text = selected.toml(),
            None if self.text.is_empty() => self.text = EXAMPLES[0].1.into(),
            _ => {}
        }
    }

    /// A sound recipe is selected at once. A wrong one is shown with its fault.
    pub fn load(&mut self, context: &ViewContext, path: &Path, text: String) {
        self.text = text;
        self.path = path.display().to_string();
        self.is_open |= !self.apply(context);
    }

    pub fn ask_to_replace(&mut self, path: PathBuf) {
        self.existing = Some(path);
    }

    fn apply(&self, context: &ViewContext) -> bool {
        let Ok(recipe) = OwnRecipe::parse(&self.text, "it") else { return false };
        context.send(Command::SelectMethod(context.editor.spec().switched_to_recipe(recipe)));
        true
    }

    pub fn show(&mut self, window: &Context, context: &ViewContext) {
        let mut is_open = self.is_open;
        let panel = Window::new("Your own recipe").collapsible(false).default_width(480.0).default_pos([300.0, 60.0]);
        panel.open(&mut is_open).show(window, |ui| self.contents(ui, context));
        self.is_open &= is_open && !window.input(|input| input.key_pressed(egui::Key::Escape));
    }

    fn contents(&mut self, ui: &mut Ui, context: &ViewContext) {
        ui.horizontal_wrapped(|ui| {
            ui.label("Start from");
            for (name, text) in EXAMPLES {
                if ui.button(name).clicked() {
                    self.text = text.into();
                }
            }
        });
        ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
            let editor =
                TextEdit::multiline(&mut self.text).code_editor().desired_rows(14).desired_width(f32::INFINITY);
            field(ui, editor, "Recipe text");
        });
        note(ui, HELP);
        let request = context.editor.judged(&context.editor.request());
        let key = match request.pictures.len() {
            // Without images, a question about the first of two stands in.
            0 => (self.text.clone(), 2, vec![0]),
            count => (self.text.clone(), count, request.asked_images()),
        };
        self.checked.take_if(|(checked, _)| *checked != key);
        let (_, outcome) =
            self.checked.get_or_insert_with(|| (key.clone(), OwnRecipe::preview(&key.0, Images::of(key.1, &key.2))));
        match outcome {
            Ok(passes) => _ = ui.label(passes.as_str()),
            Err(fault) => warning(ui, format!("The recipe is wrong: {fault}")),
        }
        let is_sound = outcome.is_ok();
        ui.horizontal(|ui| {
            if ui.add_enabled(is_sound, main_button(ui, "Use this recipe")).clicked() {
                self.is_open = !self.apply(context);
            }
            ui.separator();
            let typed = line_field(ui, &mut self.path, "A .toml or .json file", 200.0, "Recipe file");
            let path = typed_paths(&self.path).pop();
            let opens = ui.add_enabled(path.is_some(), Button::new("Read it")).clicked() || path_entered(ui, &typed);
            self.existing.take_if(|existing| Some(&*existing) != path.as_ref());
            let (action, replace) = if self.existing.is_some() {
                ("Replace it", Replace::Anything)
            } else {
                ("Write it", Replace::OnlyOurs)
            };
            let saves = ui.add_enabled(path.is_some() && is_sound, Button::new(action)).clicked();
            match path {
                Some(path) if opens => context.send(Command::Disk(DiskTask::OpenRecipe(path))),
                Some(path) if saves => {
                    self.existing = None;
                    let what = Writable::Recipe(self.text.clone());
                    context.send(Command::Disk(DiskTask::Write { what, path, replace }));
                }
                _ => {}
            }
        });
        if self.existing.is_some() {
            warning(ui, "That file exists.");
        }
    }
}
