//! Where the settings start for one model.

use super::resolved::{PAPER_LAMBDA, Settings};
use crate::compute::Backend;
use crate::method::{Method, MethodSpec, Parameter, Value, Values};
use crate::model::{Checkpoint, DEFAULT_MODEL, Detail};
use serde::{Deserialize, Serialize};

/// What `tune` chose for FOCUS on one checkpoint. docs/results.md has the command and the scores.
struct Tuned {
    id: &'static str,
    /// The model type and the hidden size, which a copy in a folder and a fine-tune share.
    shape: (&'static str, usize),
    lambda: f64,
    alpha: f64,
}

const TUNED: [Tuned; 3] = [
    Tuned { id: DEFAULT_MODEL, shape: ("idefics3", 576), lambda: 0.3, alpha: 0.3 },
    Tuned { id: "HuggingFaceTB/SmolVLM-500M-Instruct", shape: ("idefics3", 960), lambda: 0.1, alpha: 0.0 },
    Tuned { id: "HuggingFaceTB/SmolVLM2-500M-Video-Instruct", shape: ("smolvlm", 960), lambda: 0.3, alpha: 0.5 },
];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Defaults {
    /// Those of every method, but for what `focus` replaces.
    pub settings: Settings,
    /// FOCUS's own start, if it was tuned for this checkpoint.
    pub focus: Values,
    /// The checkpoint that it was tuned on.
    pub tuned_on: Option<String>,
}

impl From<Settings> for Defaults {
    fn from(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }
}

impl Defaults {
    fn tuned(Tuned { id, lambda, alpha, .. }: &Tuned) -> Self {
        let focus =
            Values::NONE.with(Parameter::Lambda, Value::Number(*lambda)).with(Parameter::Alpha, Value::Number(*alpha));
        Self { focus, tuned_on: id.rsplit('/').next().map(String::from), ..Self::default() }
    }

    /// Those on a CPU of a hub id that was tuned, which are known before it is downloaded.
    pub fn by_name(name: &str) -> Option<Self> {
        TUNED.iter().find(|own| name.split('@').next() == Some(own.id)).map(Self::tuned)
    }

    /// Low detail unless there is a GPU, and the paper's λ unless the model sees through it, as SmolVLM does.
    pub fn of(checkpoint: &Checkpoint, backend: &Backend) -> Self {
        let shape = (checkpoint.model_type.as_str(), checkpoint.text.hidden_size);
        let mut defaults = TUNED.iter().find(|own| own.shape == shape).map(Self::tuned).unwrap_or_default();
        if backend.is_gpu() {
            defaults.settings.options.detail = Detail::Native;
        }
        if !matches!(shape.0, "idefics3" | "smolvlm") {
            defaults.settings = defaults.settings.with(Parameter::Lambda, PAPER_LAMBDA);
        }
        defaults
    }

    pub fn for_focus(&self) -> Settings {
        self.settings.with_values(self.focus)
    }

    pub fn start_of(&self, method: Method) -> MethodSpec {
        self.applied_to(self.settings.spec.switched_to(method))
    }

    /// `spec`, which is at the start of its method, with FOCUS's own start if it is FOCUS.
    pub fn applied_to(&self, spec: MethodSpec) -> MethodSpec {
        if spec.method == Method::Focus { spec.with(self.focus) } else { spec }
    }

    /// Where FOCUS's start comes from, in a few words and in full.
    pub fn origin(&self) -> [String; 2] {
        let start = self.for_focus();
        let values = format!("λ {} and α {}", start.lambda(), start.alpha());
        match &self.tuned_on {
            Some(model) => [
                "tuned on 20 pairs".into(),
                format!(
                    "FOCUS starts at {values}, which `leakscope tune` chose for {model} on 20 pairs of Caltech 101 photos. \
                     On 20 other pairs that did not clearly beat the baseline, so tune it on your own data."
                ),
            ],
            None if start.lambda() == PAPER_LAMBDA => [
                "the paper's values".into(),
                format!("FOCUS starts at the paper's {values}, which were not tuned for this model."),
            ],
            None => [
                "not tuned".into(),
                format!(
                    "FOCUS starts at {values}, since SmolVLM sees through weaker masks. That was not tuned for this model."
                ),
            ],
        }
    }
}
