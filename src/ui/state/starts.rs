//! Keeps the sliders at the chosen model's start, until the user moves them.

use super::editor::Editor;
use super::whole::State;
use crate::analysis::Defaults;
use crate::method::{Method, MethodSpec, Parameter};

impl Editor {
    /// `method` at its start, with the masks of the selected method. A λ that is only that one's start is not passed on.
    pub fn start_of(&self, method: Method) -> MethodSpec {
        let selected = self.spec();
        let own_start = self.defaults.start_of(selected.method);
        let has_moved = selected.values.get(Parameter::Lambda) != own_start.values.get(Parameter::Lambda);
        let kept = if has_moved { selected.values } else { self.defaults.start_of(method).values };
        self.defaults.applied_to(selected.switched_to(method)).with(kept.only(|own| own == Parameter::Lambda))
    }

    /// Gives the selected method the model's λ and α for FOCUS, and greedy decoding.
    pub fn return_to_start(&mut self) {
        let start = self.defaults.for_focus();
        let sliders = start.spec.values.only(|own| [Parameter::Lambda, Parameter::Alpha].contains(&own));
        self.preferences.settings = self.preferences.settings.with_values(sliders);
        self.preferences.settings.options.temperature = start.options.temperature;
    }
}

impl State {
    /// Takes over the defaults of a model that is known by its name, before it is loaded.
    pub fn expect_defaults(&mut self) {
        match Defaults::by_name(&self.editor.preferences.model.name) {
            Some(defaults) => self.follow_defaults(defaults),
            None => self.editor.defaults = Defaults::default(),
        }
    }

    pub fn follow_defaults(&mut self, defaults: Defaults) {
        let Self { editor, runner, .. } = self;
        let lambda = defaults.settings.lambda();
        let last_focus = std::mem::replace(&mut editor.preferences.focus_start, defaults.focus);
        // An opened run has no last model, and keeps its own values.
        if let Some(last_lambda) = editor.preferences.family_lambda.replace(lambda) {
            let last = defaults.settings.with(Parameter::Lambda, last_lambda).with_values(last_focus).spec.values;
            let settings = runner.waiting_settings().chain([&mut editor.preferences.settings]);
            for spec in settings.map(|settings| &mut settings.spec).chain(&mut editor.inputs.methods) {
                let start = defaults.start_of(spec.method).values;
                let follows = |parameter| match parameter {
                    Parameter::Lambda if last_lambda != lambda => true,
                    Parameter::Lambda | Parameter::Alpha => {
                        spec.method == Method::Focus && spec.effective().values.get(parameter) == last.get(parameter)
                    }
                    _ => false,
                };
                *spec = spec.with(start.only(follows));
            }
        }
        for settings in runner.waiting_settings().filter(|_| editor.preferences.detail.is_none()) {
            settings.options.detail = defaults.settings.options.detail;
        }
        editor.defaults = defaults;
    }
}
