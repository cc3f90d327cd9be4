//! The flags that several commands share. Flags may be added, never renamed or removed.

use clap::{Args, ValueEnum};
use clap::builder::PossibleValue;
use crate::analysis::{ModelSpec, Session, Settings};
use crate::batch::eval::{Approach, Task};
use crate::compute::{Backend, DeviceChoice};
use crate::engine::CacheLimits;
use crate::error::{Result, misuse};
use crate::method::{Mask, Method, Noise};
use crate::model::{Checkpoint, DEFAULT_MODEL, Detail};
use super::terminal::Terminal;

macro_rules! value_enums {
    ($($type:ty),*) => {$(
        impl ValueEnum for $type {
            fn value_variants<'a>() -> &'a [Self] {
                &Self::ALL
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(PossibleValue::new(self.name()))
            }
        }
    )*};
}
value_enums!(Mask, Method, Noise, Detail, DeviceChoice, Task, Approach);

#[derive(Args)]
#[command(next_help_heading = "Model and method")]
pub struct RunArguments {
    /// A hub id, optionally with @COMMIT, or a folder
    #[arg(long, value_name = "ID_OR_FOLDER", default_value = DEFAULT_MODEL)]
    model: String,
    #[arg(long, default_value = "auto")]
    device: DeviceChoice,
    /// A PEFT LoRA adapter for the model
    #[arg(long, value_name = "FOLDER")]
    adapter: Option<String>,
    /// Mask the resized pixels as in the paper, or the source image as in its authors' code
    #[arg(long, default_value = "paper")]
    mask: Mask,
    /// The vcd method always uses diffusion
    #[arg(long, default_value = "uniform")]
    noise: Noise,
    /// Mask strength, from 0 to 1 [default: 0.9 for SmolVLM, else 0.3]
    #[arg(long, allow_negative_numbers = true)]
    lambda: Option<f64>,
    /// Weight of the noise pass that is subtracted, from 0 to 10
    #[arg(long, default_value_t = Settings::default().alpha, allow_negative_numbers = true)]
    alpha: f64,
    /// Of the masks' noise and of sampling
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// 0 is greedy
    #[arg(long, default_value_t = 0.0, allow_negative_numbers = true)]
    temperature: f64,
    /// Tokens for each image [default: low on a CPU, native on a GPU]
    #[arg(long)]
    detail: Option<Detail>,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct MethodArgument {
    /// How the passes are weighted [default: focus]
    #[arg(long)]
    pub method: Option<Method>,
}

impl MethodArgument {
    /// `target` alone selects targeted decoding.
    pub fn over(&self, settings: Settings, target: Option<usize>) -> Result<Settings> {
        let method = self.method.unwrap_or(if target.is_some() { Method::Targeted } else { Method::Focus });
        if target.is_some() && method != Method::Targeted {
            misuse!("--target goes with targeted decoding; leave out --method {}", method.name());
        }
        Ok(Settings { method, target, ..settings })
    }
}

impl RunArguments {
    pub fn settings(&self, defaults: Settings) -> Settings {
        let Self { mask, noise, alpha, seed, temperature, .. } = *self;
        let (lambda, detail) = (self.lambda.unwrap_or(defaults.lambda), self.detail.unwrap_or(defaults.detail));
        Settings { mask, noise, lambda, alpha, seed, temperature, detail, ..defaults }
    }

    /// Loads the model, but only after `prepare` has accepted its checkpoint and defaults.
    pub fn open<T>(
        &self,
        terminal: &Terminal,
        prepare: impl FnOnce(&Checkpoint, Settings) -> Result<T>,
    ) -> Result<(Session, T)> {
        let backend = Backend::new(self.device)?;
        let spec = ModelSpec { name: self.model.clone(), device: self.device, adapter: self.adapter.clone() };
        let checkpoint = spec.checkpoint(&backend, true, &terminal.control)?;
        let prepared = prepare(&checkpoint, Settings::defaults_for(&checkpoint, &backend))?;
        Ok((Session::load(checkpoint, backend, &CacheLimits::default(), &terminal.control)?, prepared))
    }
}
