//! The models that the picker and `leakscope models` offer.

use crate::hub::Hub;
use serde::Serialize;
use super::checkpoint::memory_need_bytes;

pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolVLM-256M-Instruct";
const REAL: &str = "real weights";
const RANDOM: &str = "random weights only";

/// Hub id, megabytes of weights, and what it has been checked with against transformers.
/// Sizes beyond SmolVLM's are two bytes for each parameter of the published architecture.
const MODELS: [(&str, u64, &str); 13] = [
    (DEFAULT_MODEL, 513, REAL),
    ("HuggingFaceTB/SmolVLM-500M-Instruct", 1015, REAL),
    ("HuggingFaceTB/SmolVLM2-500M-Video-Instruct", 2030, REAL),
    ("Qwen/Qwen2.5-VL-3B-Instruct", 7509, RANDOM),
    ("Qwen/Qwen2.5-VL-7B-Instruct", 16584, RANDOM),
    ("Qwen/Qwen2-VL-2B-Instruct", 4418, RANDOM),
    ("Qwen/Qwen2-VL-7B-Instruct", 16583, RANDOM),
    ("OpenGVLab/InternVL3-2B-hf", 4178, RANDOM),
    ("OpenGVLab/InternVL3-8B-hf", 15889, RANDOM),
    ("OpenGVLab/InternVL3-2B", 4178, RANDOM),
    ("OpenGVLab/InternVL3-8B", 15889, RANDOM),
    ("llava-hf/llava-onevision-qwen2-0.5b-ov-hf", 1787, RANDOM),
    ("llava-hf/llava-onevision-qwen2-7b-ov-hf", 16062, RANDOM),
];

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Listing {
    pub id: &'static str,
    pub download_bytes: u64,
    pub memory_bytes: u64,
    pub fits: bool,
    pub cached: bool,
    pub verified: &'static str,
}

pub fn list_models(free_bytes: u64) -> Vec<Listing> {
    let hub = Hub::from_environment();
    let listing = |(id, megabytes, verified): (&'static str, u64, &'static str)| {
        let download_bytes = megabytes * 1_000_000;
        let memory_bytes = memory_need_bytes(download_bytes);
        Listing {
            id,
            download_bytes,
            memory_bytes,
            fits: memory_bytes <= free_bytes,
            cached: hub.cached(id).is_some(),
            verified,
        }
    };
    MODELS.map(listing).into()
}
