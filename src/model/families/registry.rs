//! Every family that leakscope runs.

use super::internvl::InternVl;
use super::onevision::OneVision;
use super::qwen::QwenVl;
use super::smolvlm::SmolVlm;
use super::text_only::TextOnly;
use crate::error::Result;
use crate::model::config::Config;
use crate::model::family::Family;

/// Makes a family from config.json's `model_type`, that file, and the preprocessor's settings.
type Parse = fn(&str, &Config, &Config) -> Result<Box<dyn Family>>;

pub struct FamilyEntry {
    /// The name that users know.
    pub name: &'static str,
    pub model_types: &'static [&'static str],
    pub reads_images: bool,
    /// The family's releases differ in their preprocessing, so a checkpoint must bring its own.
    pub needs_preprocessor: bool,
    /// Some of its released models tie the output head to the embeddings.
    pub ties: bool,
    pub parse: Parse,
}

pub const FAMILIES: &[FamilyEntry] = &[
    FamilyEntry {
        name: "SmolVLM",
        model_types: &["idefics3", "smolvlm"],
        reads_images: true,
        needs_preprocessor: true,
        ties: false,
        parse: |_, config, processor| Ok(Box::new(SmolVlm::parse(config, processor)?)),
    },
    FamilyEntry {
        name: "Qwen2-VL, Qwen2.5-VL, Qwen3-VL",
        model_types: &["qwen2_vl", "qwen2_5_vl", "qwen3_vl"],
        reads_images: true,
        needs_preprocessor: true,
        ties: true,
        parse: |kind, config, processor| Ok(Box::new(QwenVl::parse(config, processor, kind)?)),
    },
    FamilyEntry {
        name: "InternVL3, InternVL3.5",
        model_types: &["internvl", "internvl_chat"],
        reads_images: true,
        needs_preprocessor: false,
        ties: false,
        parse: |kind, config, processor| Ok(Box::new(InternVl::parse(config, processor, kind == "internvl_chat")?)),
    },
    FamilyEntry {
        name: "LLaVA-OneVision (its llava-hf release)",
        model_types: &["llava_onevision"],
        reads_images: true,
        needs_preprocessor: true,
        ties: true,
        parse: |_, config, processor| Ok(Box::new(OneVision::parse(config, processor)?)),
    },
    FamilyEntry {
        name: "Llama, Qwen2",
        model_types: &["llama", "qwen2"],
        reads_images: false,
        needs_preprocessor: false,
        ties: true,
        parse: |_, _, _| Ok(Box::new(TextOnly)),
    },
];
