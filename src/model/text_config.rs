//! The decoder's sizes, from config.json.

use super::config::Config;
use crate::compute::kernels::Heads;
use crate::error::Result;

#[derive(Debug, Clone)]
pub struct TextConfig {
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub heads: Heads,
    pub vocab_size: usize,
    pub max_position_embeddings: usize,
    pub rms_norm_eps: f32,
    pub rope_theta: f64,
    /// How many frequencies follow time, row and column.
    pub mrope_section: [usize; 3],
    pub attention_bias: bool,
    /// The embeddings may stand in for an output head that the file lacks.
    pub may_tie: bool,
}

/// Refuses a decoder in which some layer sees only a window of the prompt.
fn check_full_attention(text: &Config, layers: usize) -> Result<()> {
    let kinds: Vec<String> = text.or("layer_types", Vec::new())?;
    let only_full = "and only full attention is supported";
    text.require(
        kinds.iter().all(|kind| kind == "full_attention"),
        "layer_types",
        &format!("has windows, {only_full}"),
    )?;
    let may_slide = kinds.is_empty() && text.or("use_sliding_window", false)?;
    let slides = may_slide && text.or("max_window_layers", 28)? < layers;
    text.require(!slides, "use_sliding_window", &format!("is true, {only_full}"))
}

impl TextConfig {
    /// `family_ties` says whether any released model of the family ties its head to its embeddings.
    pub fn parse(root: &Config, family_ties: bool) -> Result<Self> {
        let text = root.section(&["text_config", "llm_config"]).unwrap_or_else(|| root.clone());
        let kind: String = text.or("model_type", "llama".into())?;
        let is_qwen = ["qwen2", "qwen2_vl", "qwen2_5_vl"].contains(&kind.trim_end_matches("_text"));
        text.require(
            is_qwen || kind == "llama",
            "model_type",
            &format!("is {kind}, and only Llama and Qwen2 decoders are supported"),
        )?;
        text.expect("hidden_act", "silu")?;
        text.expect("attention_bias", is_qwen)?;
        text.expect("mlp_bias", false)?;
        let hidden_size = text.size("hidden_size")?;
        let query = text.size_or("num_attention_heads", 32)?;
        let heads = Heads {
            query,
            key_value: text.size_or("num_key_value_heads", query)?,
            size: text.size_or("head_dim", hidden_size / query)?,
        };
        text.require(
            query % heads.key_value == 0 && heads.size.is_multiple_of(2),
            "num_attention_heads",
            "does not fit the other sizes",
        )?;
        let rope = text.section(&["rope_parameters", "rope_scaling"]).unwrap_or_else(|| text.clone());
        let rope_type: String = rope.or("rope_type", rope.or("type", "default".into())?)?;
        // Dynamic scaling starts beyond max_position_embeddings, where prompts are refused.
        rope.require(
            ["default", "mrope", "dynamic"].contains(&rope_type.as_str()),
            "rope_type",
            &format!("is {rope_type}, which is not supported"),
        )?;
        let mrope_section =
            rope.or("mrope_section", if kind.contains("_vl") { [16, 24, 24] } else { [heads.size / 2, 0, 0] })?;
        rope.require(
            mrope_section.iter().sum::<usize>() == heads.size / 2,
            "mrope_section",
            "must add up to half a head",
        )?;
        let num_hidden_layers = text.size_or("num_hidden_layers", 32)?;
        check_full_attention(&text, num_hidden_layers)?;
        // The two flags disagree in released checkpoints, so either counts in a family that ties at all.
        let flags: Vec<bool> =
            [root.get("tie_word_embeddings")?, text.get("tie_word_embeddings")?].into_iter().flatten().collect();
        let may_tie = flags.contains(&true) && (family_ties || !flags.contains(&false));
        Ok(Self {
            may_tie,
            hidden_size,
            intermediate_size: text.size("intermediate_size")?,
            num_hidden_layers,
            heads,
            vocab_size: text.size_or("vocab_size", if is_qwen { 151_936 } else { 32_000 })?,
            max_position_embeddings: text.size_or("max_position_embeddings", if is_qwen { 32_768 } else { 2048 })?,
            rms_norm_eps: text.or("rms_norm_eps", 1e-6)?,
            rope_theta: rope.or("rope_theta", text.or("rope_theta", 10_000.0)?)?,
            mrope_section,
            attention_bias: is_qwen,
        })
    }

    /// Values that one token adds to one row's cache.
    pub fn cache_width(&self) -> usize {
        self.num_hidden_layers * self.heads.key_value_width()
    }

    pub fn head_values(&self) -> u64 {
        self.vocab_size as u64 * self.hidden_size as u64
    }
}
