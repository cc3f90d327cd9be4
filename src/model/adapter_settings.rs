//! What an adapter's adapter_config.json may say.

use super::config::Config;
use super::known_settings::{is_listed, is_off};
use crate::error::{Result, fail};
use std::path::Path;

/// The settings that are read below, or whose effect the tensors show, or that matter only in training.
const KNOWN: &str = "auto_mapping base_model_name_or_path bias corda_config ensure_weight_tying eva_config exclude_modules \
    inference_mode init_lora_weights layers_pattern layers_to_transform loftq_config lora_alpha lora_dropout lora_dtype \
    lorap_emb_lr lorap_lr_ratio megatron_core modules_to_save peft_type peft_version qalora_group_size r rank_pattern \
    revision runtime_config target_modules task_type use_dora use_rslora";
/// The starts that leave the model's own weights as they are.
const HARMLESS_STARTS: &str = "gaussian eva orthogonal mica nora";
/// How the names end of the quantised copies on which unsloth trains.
const COPY_ENDINGS: [&str; 3] = ["-unsloth-bnb-4bit", "-bnb-4bit", "-bnb-8bit"];

pub struct AdapterSettings {
    /// The model that it was trained on, as it names it.
    pub base: String,
    pub alpha: f64,
    pub is_stabilised: bool,
    pub is_dora: bool,
    /// A trained embedding table is the output head too, where the model ties them.
    pub keeps_tie: bool,
}

/// The last part of a hub id, of a folder, or of a snapshot's repository.
fn short_name(model: &str) -> String {
    let parts: Vec<&str> = model.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    let repository = parts.iter().find(|part| part.starts_with("models--"));
    let repository = repository
        .or(parts.windows(2).find(|pair| pair[1] == "snapshots" && pair[0].contains("--")).map(|pair| &pair[0]));
    let name = repository.and_then(|part| part.rsplit("--").next()).or(parts.last().copied());
    name.and_then(|name| name.split('@').next()).unwrap_or_default().to_lowercase()
}

/// The name of the model of which `name` is a copy. ModelScope writes a dot as three underscores.
fn original_name(name: &str) -> String {
    COPY_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name).replace("___", ".")
}

impl AdapterSettings {
    pub fn read(path: &Path) -> Result<Self> {
        let config = Config::read(path)?;
        config.expect("peft_type", "LORA")?;
        let start = &config.value["init_lora_weights"];
        if start.as_str().is_some_and(|start| !is_listed(&start.to_lowercase(), HARMLESS_STARTS)) {
            fail!(
                "{} is {start}, which changes the base model's weights too; merge the adapter with PEFT, and give the merged model",
                config.place_of("init_lora_weights")
            );
        }
        let mut settings = config.value.as_object().into_iter().flatten();
        if let Some((name, value)) = settings.find(|(name, value)| !is_listed(name, KNOWN) && !is_off(value)) {
            fail!(
                "{} is {value}, which leakscope does not implement; merge the adapter with PEFT, and give the merged model",
                config.place_of(name)
            );
        }
        Ok(Self {
            base: config.or("base_model_name_or_path", String::new())?,
            alpha: config.or("lora_alpha", 8.0)?,
            is_stabilised: config.or("use_rslora", false)?,
            is_dora: config.or("use_dora", false)?,
            keeps_tie: config.or("ensure_weight_tying", false)?,
        })
    }

    /// Refuses another `model` than its base. Gives a warning if the base is a copy of it.
    pub fn check_base(&self, adapter: &Path, model: &str) -> Result<Option<String>> {
        let resolved = Path::new(model).canonicalize().map_or(model.into(), |path| path.display().to_string());
        let names = [short_name(model), short_name(&resolved)];
        let (adapter, base) = (adapter.display(), &self.base);
        if base.is_empty() || names.contains(&short_name(base)) {
            return Ok(None);
        }
        if !names.map(|name| original_name(&name)).contains(&original_name(&short_name(base))) {
            fail!(
                "the adapter {adapter} is for {base}, not {model}; choose that model, or if the two are the same, correct \
                 base_model_name_or_path in its adapter_config.json"
            );
        }
        let rounding = if base.contains("-bnb-") {
            " That copy is quantised, so results can differ from those in training."
        } else {
            ""
        };
        Ok(Some(format!(
            "The adapter {adapter} was trained on {base}, which is taken for a copy of {model}.{rounding}"
        )))
    }
}
