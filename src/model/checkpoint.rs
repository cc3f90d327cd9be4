//! A checkpoint's folder: what it is, and the model loaded from it.

use crate::compute::Backend;
use crate::control::Control;
use crate::error::{Context, Result, fail};
use crate::hub::Hub;
use crate::model::weights;
use crate::system::{format_bytes, read_file};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use super::adapter::Adapter;
use super::config::Config;
use super::decoder::{Decoder, TextConfig};
use super::families::{InternVl, KINDS, OneVision, QwenVl, SmolVlm, TextOnly};
use super::family::{Family, Tower};
use super::template::ChatTemplate;
use super::tokenizer::Tokenizer;
use super::weights::Weights;

/// Room for activations and caches beside the weights.
const WORKING_BYTES: u64 = 500_000_000;

pub fn memory_need_bytes(weight_bytes: u64) -> u64 {
    weight_bytes + weight_bytes / 10 + WORKING_BYTES.min(weight_bytes)
}

pub fn check_fits(name: &str, weight_bytes: u64, free_bytes: u64) -> Result<()> {
    let need = memory_need_bytes(weight_bytes);
    if need > free_bytes {
        let (need, free) = (format_bytes(need), format_bytes(free_bytes));
        fail!(
            "{name} needs about {need} of memory, and {free} is free; close other programs or choose a smaller model"
        );
    }
    Ok(())
}

/// What config.json and the preprocessor's settings say.
pub struct Architecture {
    model_type: String,
    pub family: Box<dyn Family>,
    pub text: TextConfig,
}

impl Architecture {
    /// Refuses from config.json alone what leakscope cannot run.
    pub fn check(folder: &Path, needs_vision: bool) -> Result<(Config, String)> {
        const SUPPORTED: [&str; 7] =
            ["idefics3", "smolvlm", "qwen2_vl", "qwen2_5_vl", "internvl", "internvl_chat", "llava_onevision"];
        let config = Config::read(&folder.join("config.json"))?;
        if let Some(quantisation) = config.section(&["quantization_config", "quantization"]) {
            let method: String = quantisation.or("quant_method", "unnamed".into())?;
            fail!("{} is a quantised checkpoint ({method}); use the bf16, f16 or f32 one", folder.display());
        }
        let kind: String = config.or("model_type", "none".into())?;
        if !SUPPORTED.contains(&kind.as_str()) && (needs_vision || !KINDS.contains(&kind.as_str())) {
            fail!(
                "{} has the architecture {kind}, which is not supported; use SmolVLM, Qwen2-VL, Qwen2.5-VL, InternVL3 \
                 or LLaVA-OneVision (its llava-hf release)",
                folder.display()
            );
        }
        Ok((config, kind))
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let (config, kind) = Self::check(folder, false)?;
        if KINDS.contains(&kind.as_str()) {
            return Ok(Self { model_type: kind, family: Box::new(TextOnly), text: TextConfig::parse(&config)? });
        }
        let processor =
            match Config::read_optional(&folder.join("processor_config.json"))?.section(&["image_processor"]) {
                Some(nested) => nested,
                None => Config::read(&folder.join("preprocessor_config.json"))?,
            };
        let family: Box<dyn Family> = match kind.as_str() {
            "qwen2_vl" | "qwen2_5_vl" => Box::new(QwenVl::parse(&config, &processor, kind == "qwen2_5_vl")?),
            "internvl" | "internvl_chat" => Box::new(InternVl::parse(&config, &processor, kind == "internvl_chat")?),
            "llava_onevision" => Box::new(OneVision::parse(&config, &processor)?),
            _ => Box::new(SmolVlm::parse(&config, &processor)?),
        };
        Ok(Self { model_type: kind, family, text: TextConfig::parse(&config)? })
    }

    /// Asks a sharded checkpoint's index for every tensor that loading will read.
    pub fn check_index(&self, folder: &Path) -> Result<()> {
        let names = Weights::from_index(folder)?;
        self.family.load_tower(&names, self.text.hidden_size)?;
        Decoder::load(&names, &self.text).map(drop)
    }
}

/// Everything but the weights: enough to plan a run.
pub struct Checkpoint {
    /// The hub id or folder, as the user gave it.
    pub name: String,
    /// The hub's commit.
    pub revision: Option<String>,
    pub folder: PathBuf,
    pub model_type: String,
    pub adapter: Option<std::sync::Arc<Adapter>>,
    pub family: Box<dyn Family>,
    pub text: TextConfig,
    pub tokenizer: Tokenizer,
    pub(super) template: ChatTemplate,
}

impl Checkpoint {
    /// Opens a folder, or a hub id from the cache. With `may_download`, what the cache lacks is fetched.
    pub fn open(name: &str, backend: &Backend, may_download: bool, control: &Control) -> Result<Self> {
        Self::open_as(name, true, backend, may_download, control)
    }

    /// Also takes a chat model that reads no images.
    pub fn open_for_text(name: &str, backend: &Backend, control: &Control) -> Result<Self> {
        Self::open_as(name, false, backend, true, control)
    }

    fn open_as(
        name: &str,
        needs_vision: bool,
        backend: &Backend,
        may_download: bool,
        control: &Control,
    ) -> Result<Self> {
        let (folder, revision) = if Path::new(name).is_dir() {
            (PathBuf::from(name), None)
        } else {
            let mut hub = Hub::from_environment();
            hub.offline |= !may_download;
            let folder = hub.fetch_as(name, needs_vision, backend.free_memory_bytes(), control)?;
            let commit = folder.file_name().map(|commit| commit.to_string_lossy().into_owned());
            (folder, commit)
        };
        Architecture::check(&folder, needs_vision)?;
        let Architecture { model_type, family, text } = Architecture::read(&folder)?;
        let settings = Config::read_optional(&folder.join("tokenizer_config.json"))?;
        let generation = Config::read_optional(&folder.join("generation_config.json"))?;
        let stop_ids = match generation.get::<u32>("eos_token_id") {
            Ok(single) => single.into_iter().collect(),
            Err(_) => generation.or("eos_token_id", Vec::new())?,
        };
        let tokenizer = Tokenizer::load(&folder, &settings, &model_type, stop_ids, family.conventions().stop_token)?;
        let template = ChatTemplate::load(&folder, &settings, KINDS.contains(&model_type.as_str()))?;
        Ok(Self {
            name: name.to_owned(),
            revision,
            folder,
            model_type,
            adapter: None,
            family,
            text,
            tokenizer,
            template,
        })
    }

    /// Tells models apart wherever they are stored, from the configuration, the adapter and samples of the weights.
    pub fn content_hash(&self) -> Result<String> {
        const SAMPLES: u64 = 256;
        let mut hasher = blake3::Hasher::new();
        hasher.update(&read_file(&self.folder.join("config.json"))?);
        hasher.update(&self.adapter.as_ref().map_or([0; 32], |adapter| adapter.digest));
        for path in weights::shard_names(&self.folder)?.iter().map(|name| self.folder.join(name)) {
            let mut sample = || -> std::io::Result<()> {
                let mut file = std::fs::File::open(&path)?;
                let length = file.metadata()?.len();
                (0..SAMPLES).try_for_each(|index| {
                    file.seek(SeekFrom::Start(length / SAMPLES * index))?;
                    hasher.update_reader((&file).take(4096)).map(drop)
                })
            };
            sample().context(|| format!("cannot read {}", path.display()))?;
        }
        Ok(hasher.finalize().to_hex()[..32].to_owned())
    }

    /// Ids from here up are padding in the output head, or tokens that the model has no row for.
    pub fn vocabulary_size(&self) -> usize {
        self.tokenizer
            .vocabulary
            .pieces
            .last_key_value()
            .map_or(0, |(&id, _)| id as usize + 1)
            .min(self.text.vocab_size)
    }
}

pub struct Model {
    pub checkpoint: Checkpoint,
    pub backend: Backend,
    pub tower: Box<dyn Tower>,
    pub decoder: Decoder,
    /// Changes whenever the files or the arithmetic do. Part of every cache key.
    pub fingerprint: [u8; 32],
}

impl Model {
    pub fn load(checkpoint: Checkpoint, backend: Backend, control: &Control) -> Result<Self> {
        let weights = Weights::open(&checkpoint.folder, checkpoint.adapter.clone(), &backend, control)?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(&checkpoint.adapter.as_ref().map_or([0; 32], |adapter| adapter.digest));
        hasher.update(format!("{} {}", env!("CARGO_PKG_VERSION"), backend.label()).as_bytes());
        for name in ["config.json", "preprocessor_config.json", "processor_config.json"] {
            hasher.update(&std::fs::read(checkpoint.folder.join(name)).unwrap_or_default());
        }
        let mut weight_bytes = 0;
        for name in weights::shard_names(&checkpoint.folder)? {
            let path = checkpoint.folder.join(name).canonicalize().unwrap_or_default();
            let (length, modified) = path.metadata().map_or((0, None), |file| (file.len(), file.modified().ok()));
            hasher.update(format!("{path:?} {length} {modified:?}").as_bytes());
            weight_bytes += length;
        }
        check_fits(&checkpoint.name, weight_bytes, backend.free_memory_bytes())?;
        let tower = checkpoint.family.load_tower(&weights, checkpoint.text.hidden_size)?;
        let decoder = Decoder::load(&weights, &checkpoint.text)?;
        weights.check_adapter_was_used()?;
        Ok(Self { checkpoint, backend, tower, decoder, fingerprint: hasher.finalize().into() })
    }
}
