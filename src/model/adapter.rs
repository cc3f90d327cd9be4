//! PEFT's LoRA adapters. They are applied beside the weights: merging them into 16 bits would round most of them away.

use super::config::Config;
use crate::error::{Context, Error, Result, fail};
use crate::system::read_file;
use candle_core::{DType, Device, Tensor};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Parts of a layer's name that differ between a checkpoint's files and the releases of transformers.
const WRAPPERS: [&str; 6] = ["base_model", "model", "language_model", "text_model", "vision_model", "vision_tower"];

/// A layer's output gains `up · down · input`.
pub struct Update {
    pub down: Tensor,
    /// With the adapter's scale in it.
    pub up: Tensor,
}

pub struct Adapter {
    pub folder: PathBuf,
    /// The model that it was trained on, as it names it.
    pub base: String,
    pub digest: [u8; 32],
    pub(super) layers: BTreeMap<String, Update>,
}

pub(super) fn layer_name(path: &str) -> String {
    path.split('.').filter(|part| !WRAPPERS.contains(part)).collect::<Vec<_>>().join(".")
}

/// The last part of a hub id, of a folder, or of a snapshot's repository.
fn short_name(model: &str) -> String {
    let parts = || model.split(['/', '\\']).filter(|part| !part.is_empty());
    let repository = parts().find(|part| part.starts_with("models--")).and_then(|part| part.rsplit("--").next());
    repository.or(parts().next_back()).and_then(|name| name.split('@').next()).unwrap_or_default().to_lowercase()
}

impl Adapter {
    /// `model` is the hub id or folder that it is meant to go on.
    pub fn open(folder: &Path, model: &str) -> Result<Self> {
        let settings = folder.join("adapter_config.json");
        let weights = folder.join("adapter_model.safetensors");
        if !settings.exists() || !weights.exists() {
            fail!(
                "{} is not a PEFT adapter; give the folder that holds adapter_config.json and adapter_model.safetensors",
                folder.display()
            );
        }
        let config = Config::read(&settings)?;
        let base: String = config.or("base_model_name_or_path", String::new())?;
        let resolved = Path::new(model).canonicalize().map_or(model.into(), |path| path.display().to_string());
        if !base.is_empty() && ![short_name(model), short_name(&resolved)].contains(&short_name(&base)) {
            fail!(
                "the adapter {} is for {base}, not {model}; choose that model, or if the two are the same, correct \
                 base_model_name_or_path in its adapter_config.json",
                folder.display()
            );
        }
        config.expect("peft_type", "LORA")?;
        for name in ["use_dora", "fan_in_fan_out"] {
            config.expect(name, false)?;
        }
        config.expect("alpha_pattern", serde_json::json!({}))?;
        config.expect("alora_invocation_tokens", serde_json::Value::Null)?;
        config.expect("layer_replication", serde_json::Value::Null)?;
        let (alpha, is_stabilised): (f64, bool) = (config.or("lora_alpha", 8.0)?, config.or("use_rslora", false)?);
        let file = read_file(&weights)?;
        let damaged = || format!("{} is damaged; save the adapter again", weights.display());
        let tensors = candle_core::safetensors::load_buffer(&file, &Device::Cpu).context(damaged)?;
        let mut layers = BTreeMap::new();
        for (name, tensor) in &tensors {
            let Some(path) = name.strip_suffix(".lora_A.weight").or(name.strip_suffix(".lora_B.weight")) else {
                fail!(
                    "the adapter {} holds {name}, which is more than LoRA on linear layers; merge it with PEFT and give the merged model",
                    folder.display()
                );
            };
            let half = |letter| tensors.get(&format!("{path}.lora_{letter}.weight")).filter(|half| half.rank() == 2);
            let Some((down, up)) = half('A').zip(half('B')).filter(|(down, up)| down.dims()[0] == up.dims()[1]) else {
                fail!(
                    "{name} of the adapter {} ({:?}) is not half of a linear layer's LoRA; merge it with PEFT",
                    folder.display(),
                    tensor.dims()
                );
            };
            let rank = down.dims()[0] as f64;
            let up = (up.to_dtype(DType::F32)? * (alpha / if is_stabilised { rank.sqrt() } else { rank }))?;
            layers.insert(layer_name(path), Update { down: down.to_dtype(DType::F32)?, up });
        }
        let digest =
            blake3::Hasher::new().update(&file).update(format!("{alpha} {is_stabilised}").as_bytes()).finalize().into();
        Ok(Self { folder: folder.to_owned(), base, digest, layers })
    }

    pub(super) fn misfit(&self, layer: &str) -> Error {
        let folder = self.folder.display();
        let base = if self.base.is_empty() { "another model" } else { &self.base };
        Error::Failed(format!(
            "the adapter {folder} is for {base}, and its layer {layer} does not fit this model; choose the model that it was trained on"
        ))
    }

    /// One update for layers that are computed as one. Each part is a layer's name and its number of outputs.
    pub(super) fn joint_update(&self, parts: &[(String, usize)], inputs: usize) -> Result<Option<Update>> {
        let total = parts.iter().map(|(_, outputs)| outputs).sum::<usize>();
        let mut before = 0;
        let mut downs = Vec::new();
        let mut ups = Vec::new();
        for (name, outputs) in parts {
            if let Some(Update { down, up }) = self.layers.get(name) {
                if (down.dims()[1], up.dims()[0]) != (inputs, *outputs) {
                    return Err(self.misfit(name));
                }
                downs.push(down);
                ups.push(up.pad_with_zeros(0, before, total - before - outputs)?);
            }
            before += outputs;
        }
        Ok(if downs.is_empty() {
            None
        } else {
            Some(Update { down: Tensor::cat(&downs, 0)?, up: Tensor::cat(&ups, 1)? })
        })
    }
}
