//! A panel in which a user writes a method of their own.

use super::widgets::{field, note, path_entered, warning};
use crate::method::OwnRecipe;
use crate::overwrite::Replace;
use crate::ui::paths::typed_paths;
use crate::ui::state::State;
use crate::ui::tasks::Task;
use egui::{Button, Context, ScrollArea, TextEdit, Ui, Window};
use std::path::{Path, PathBuf};

const EXAMPLES: [(&str, &str); 4] = [
    ("Rotations", include_str!("../../../assets/recipes/contrast.toml")),
    ("Masked passes", include_str!("../../../assets/recipes/focus.toml")),
    ("A noise pass", include_str!("../../../assets/recipes/vcd.toml")),
    ("An edit", include_str!("../../../assets/recipes/edits.toml")),
];
const HELP: &str = "A pass may have: name; images = [2, 1] or \"reversed\"; masked = [2], \"all\", \"own\" or \"others\"; \
    for_each = \"image\" or \"rotation\"; weight; weight_per_alpha; times = \"images\" or \"mean\"; and edits. \
    docs/recipes.md has the rest.";

#[derive(Default)]
pub struct RecipePanel {
    is_open: bool,
    text: String,
    path: String,
    /// A file that was not written because it exists.
    existing: Option<PathBuf>,
    /// What the text last gave, with that text and the number of images.
    checked: Option<((String, usize), Result<String, String>)>,
}

impl RecipePanel {
    /// With the selected recipe, unless the text is that already.
    pub fn open(&mut self, state: &State) {
        self.is_open = true;
        match state.settings().own_recipe {
            Some(selected) if !selected.is_written_in(&self.text) => self.text = selected.toml(),
            None if self.text.is_empty() => self.text = EXAMPLES[0].1.into(),
            _ => {}
        }
    }

    /// A sound recipe is selected at once. A wrong one is shown with its fault.
    pub fn load(&mut self, state: &mut State, path: &Path, text: String) {
        self.text = text;
        self.path = path.display().to_string();
        self.is_open |= !self.apply(state);
    }

    pub fn ask_to_replace(&mut self, path: PathBuf) {
        self.existing = Some(path);
    }

    fn apply(&self, state: &mut State) -> bool {
        let Ok(recipe) = OwnRecipe::parse(&self.text, "it") else { return false };
        state.checkpoint_history();
        state.select_method(state.preferences.settings.starting_recipe(recipe));
        true
    }

    pub fn show(&mut self, context: &Context, state: &mut State) {
        let mut is_open = self.is_open;
        let window = Window::new("Your own recipe").collapsible(false).default_width(480.0).default_pos([620.0, 90.0]);
        window.open(&mut is_open).show(context, |ui| self.contents(ui, state));
        self.is_open &= is_open;
    }

    fn contents(&mut self, ui: &mut Ui, state: &mut State) {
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
        // Without images, the usual two stand in.
        let key = (self.text.clone(), Some(state.inputs.pictures.len()).filter(|&images| images > 0).unwrap_or(2));
        self.checked.take_if(|(checked, _)| *checked != key);
        let (_, outcome) = self.checked.get_or_insert_with(|| (key.clone(), OwnRecipe::preview(&key.0, key.1)));
        match outcome {
            Ok(passes) => _ = ui.label(passes.as_str()),
            Err(fault) => warning(ui, format!("The recipe is wrong: {fault}")),
        }
        let is_sound = outcome.is_ok();
        ui.horizontal(|ui| {
            if ui.add_enabled(is_sound, Button::new("Use this recipe")).clicked() {
                self.is_open = !self.apply(state);
            }
            ui.separator();
            let typed = field(
                ui,
                TextEdit::singleline(&mut self.path).hint_text("A .toml or .json file").desired_width(200.0),
                "Recipe file",
            );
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
                Some(path) if opens => state.files.send(Task::OpenRecipe(path)),
                Some(path) if saves => {
                    self.existing = None;
                    state.files.send(Task::WriteRecipe { path, text: self.text.clone(), replace });
                }
                _ => {}
            }
        });
        if self.existing.is_some() {
            warning(ui, "That file exists.");
        }
    }
}
