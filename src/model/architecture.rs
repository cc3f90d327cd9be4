//! What config.json and the preprocessor's settings say.

use super::config::{Config, short_digest};
use super::decoder::Decoder;
use super::families::{FAMILIES, FamilyEntry};
use super::family::Family;
use super::text_config::TextConfig;
use super::weights::Weights;
use crate::error::{Result, fail};
use std::path::Path;

pub struct Architecture {
    pub model_type: String,
    pub entry: &'static FamilyEntry,
    pub family: Box<dyn Family>,
    pub text: TextConfig,
    pub preprocessor_digest: String,
}

/// config.json, once it is known to be of a model that leakscope runs.
pub struct Supported {
    config: Config,
    model_type: String,
    entry: &'static FamilyEntry,
}

impl Architecture {
    /// Refuses from config.json alone what leakscope cannot run.
    pub fn check(folder: &Path, needs_vision: bool) -> Result<Supported> {
        let config = Config::read(&folder.join("config.json"))?;
        if let Some(quantisation) = config.section(&["quantization_config", "quantization"]) {
            let method: String = quantisation.or("quant_method", "unnamed".into())?;
            fail!("{} is a quantised checkpoint ({method}); use the bf16, f16 or f32 one", folder.display());
        }
        let model_type: String = config.or("model_type", "none".into())?;
        let usable = || FAMILIES.iter().filter(|entry| entry.reads_images || !needs_vision);
        let Some(entry) = usable().find(|entry| entry.model_types.contains(&model_type.as_str())) else {
            let names: Vec<&str> = usable().map(|entry| entry.name).collect();
            fail!(
                "{} has the architecture {model_type}, which is not supported; use one of {}",
                folder.display(),
                names.join(", ")
            );
        };
        Ok(Supported { config, model_type, entry })
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let Supported { config, model_type, entry } = Self::check(folder, false)?;
        let separate = folder.join("preprocessor_config.json");
        let mut processor =
            match Config::read_optional(&folder.join("processor_config.json"))?.section(&["image_processor"]) {
                Some(nested) => nested,
                None if entry.reads_images => Config::read(&separate)?,
                None => Config::read_optional(&separate)?,
            };
        processor.value.sort_all_objects();
        Ok(Self {
            family: (entry.parse)(&model_type, &config, &processor)?,
            text: TextConfig::parse(&config, entry.ties)?,
            preprocessor_digest: short_digest(&processor.value.to_string()),
            model_type,
            entry,
        })
    }

    /// Asks a sharded checkpoint's index for every tensor that loading will read.
    pub fn check_index(&self, folder: &Path) -> Result<()> {
        let names = Weights::from_index(folder)?;
        self.family.load_tower(&names, self.text.hidden_size)?;
        Decoder::load(&names, &self.text).map(drop)
    }
}
