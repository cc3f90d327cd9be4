//! The one text decoder: Llama, which with a bias on q, k and v is Qwen2.

use candle_core::Tensor;
use crate::compute::{Backend, ops};
use crate::compute::kernels::{Activation, Heads};
use crate::compute::ops::{KvCache, Linear, Mlp, Norm, Past, Rotation};
use crate::control::Control;
use crate::error::{Result, fail};
use super::config::Config;
use super::weights::{Scope, Weights};

/// Time, row and column. They differ only for image tokens under M-RoPE.
pub type Position = [u32; 3];

#[derive(Debug, Clone)]
pub struct TextConfig {
    pub hidden_size: usize,
    intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub heads: Heads,
    pub vocab_size: usize,
    pub max_position_embeddings: usize,
    rms_norm_eps: f32,
    rope_theta: f64,
    /// How many frequencies follow time, row and column.
    mrope_section: [usize; 3],
    attention_bias: bool,
}

impl TextConfig {
    pub fn parse(root: &Config) -> Result<Self> {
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
        let (hidden_size, query) = (text.size("hidden_size")?, text.size_or("num_attention_heads", 32)?);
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
        Ok(Self {
            hidden_size,
            intermediate_size: text.size("intermediate_size")?,
            num_hidden_layers: text.size_or("num_hidden_layers", 32)?,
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
}

struct Layer {
    input_layernorm: Norm,
    qkv_proj: Linear,
    o_proj: Linear,
    post_attention_layernorm: Norm,
    mlp: Mlp,
}

impl Layer {
    fn load(scope: &Scope, config: &TextConfig) -> Result<Self> {
        let TextConfig { hidden_size: hidden, intermediate_size: inner, heads, .. } = *config;
        let shared = heads.key_value * heads.size;
        let qkv = [("q_proj", heads.query_width()), ("k_proj", shared), ("v_proj", shared)];
        Ok(Self {
            input_layernorm: scope.norm("input_layernorm", hidden, config.rms_norm_eps, false)?,
            qkv_proj: scope.at("self_attn").joint_linear(&qkv, hidden, config.attention_bias)?,
            o_proj: scope.linear("self_attn.o_proj", hidden, heads.query_width(), false)?,
            post_attention_layernorm: scope.norm("post_attention_layernorm", hidden, config.rms_norm_eps, false)?,
            mlp: Mlp {
                up: scope.at("mlp").joint_linear(&[("gate_proj", inner), ("up_proj", inner)], hidden, false)?,
                down: scope.linear("mlp.down_proj", hidden, inner, false)?,
                activation: Activation::Silu,
                gated: true,
            },
        })
    }
}

/// What a forward pass computes besides the new cache segments.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wanted {
    CacheOnly,
    /// Each row's logits after its last token.
    Logits,
    /// The attention of one row's one token.
    Attention,
}

pub struct Output {
    /// One for each row, to push onto its cache.
    pub segments: Vec<Tensor>,
    /// One for each row: logits, or attention averaged over layers and heads.
    pub values: Vec<Vec<f32>>,
}

pub struct Decoder {
    config: TextConfig,
    backend: Backend,
    embed_tokens: Linear,
    layers: Vec<Layer>,
    norm: Norm,
    lm_head: Linear,
    /// Each rotary frequency with the axis of `Position` that it follows.
    frequencies: Vec<(usize, f32)>,
}

impl Decoder {
    pub fn load(weights: &Weights, config: &TextConfig) -> Result<Self> {
        let prefixes = ["model.", "model.text_model.", "model.language_model.", "language_model.model."];
        let scope = weights.find(&prefixes, "embed_tokens.weight")?;
        let table = |scope: &Scope, name| scope.linear(name, config.vocab_size, config.hidden_size, false);
        let embed_tokens = table(&scope, "embed_tokens")?;
        // Checkpoints' tying flags disagree with each other, so the file decides.
        let lm_head = match weights.find(&["", "language_model."], "lm_head.weight") {
            Ok(scope) => table(&scope, "lm_head")?,
            Err(_) => embed_tokens.clone(),
        };
        let layers = (0..config.num_hidden_layers).map(|index| Layer::load(&scope.at("layers").at(index), config));
        let axes =
            config.mrope_section.into_iter().enumerate().flat_map(|(axis, count)| std::iter::repeat_n(axis, count));
        Ok(Self {
            config: config.clone(),
            backend: scope.backend().clone(),
            embed_tokens,
            lm_head: lm_head.with_f32_output()?,
            layers: layers.collect::<Result<_>>()?,
            norm: scope.norm("norm", config.hidden_size, config.rms_norm_eps, false)?,
            frequencies: axes.zip(ops::frequencies(config.rope_theta, config.heads.size)).collect(),
        })
    }

    pub fn embed(&self, ids: &[u32]) -> Result<Tensor> {
        if let Some(id) = ids.iter().find(|&&id| id as usize >= self.config.vocab_size) {
            fail!("the token {id} is beyond the model's vocab_size; use the tokenizer that belongs to it");
        }
        self.embed_tokens.lookup(ids)
    }

    /// Continues each of `caches`, which are equally long, by the tokens at `positions`.
    /// `embeddings` holds the first row's tokens, then the second's.
    pub fn forward(
        &self,
        embeddings: &Tensor,
        positions: &[Position],
        caches: &[KvCache],
        wanted: Wanted,
        control: &Control,
    ) -> Result<Output> {
        let (heads, rows, tokens) = (self.config.heads, caches.len(), positions.len());
        let angles =
            positions.iter().flat_map(|at| self.frequencies.iter().map(|&(axis, rate)| at[axis] as f32 * rate));
        let rotation = Rotation::new(&self.backend, &angles.collect::<Vec<_>>().repeat(rows), heads)?;
        let (past, lengths) = (Past::new(&self.backend, caches)?, vec![tokens; rows]);
        let (mut keys_and_values, mut attention) = (Vec::new(), Vec::new());
        let mut hidden = embeddings.clone();
        for (index, layer) in self.layers.iter().enumerate() {
            control.check()?;
            let qkv = rotation.apply(&layer.qkv_proj.forward(&layer.input_layernorm.forward(&hidden)?)?)?;
            let new = qkv.narrow(1, heads.query_width(), heads.key_value_width())?.contiguous()?;
            keys_and_values.push(new.reshape((rows, 1, tokens, ()))?);
            if wanted == Wanted::Attention {
                attention.push(ops::last_token_attention(&qkv, heads, &caches[0], index)?);
            }
            if wanted != Wanted::Logits && index + 1 == self.layers.len() {
                break;
            }
            let mixed = ops::attend(&self.backend, &qkv, heads, &lengths, Some((&past, index)))?;
            hidden = layer.o_proj.fused(&mixed, None, Some(&hidden))?;
            control.check()?;
            hidden = layer.mlp.forward(&layer.post_attention_layernorm.forward(&hidden)?, Some(&hidden))?;
        }
        let values = match wanted {
            Wanted::CacheOnly => Vec::new(),
            Wanted::Attention => vec![Tensor::stack(&attention, 0)?.mean(0)?.to_vec1()?],
            Wanted::Logits => {
                let last = hidden.reshape((rows, tokens, ()))?.narrow(1, tokens - 1, 1)?.squeeze(1)?;
                // The one transfer from the device in a step.
                self.lm_head.forward(&self.norm.forward(&last)?)?.to_vec2()?
            }
        };
        // Each segment gets storage of its own, so that evicting it frees its memory.
        let all = Tensor::cat(&keys_and_values, 1)?;
        let segments = (0..rows).map(|row| all.get(row)?.force_contiguous()).collect::<Result<_, _>>()?;
        Ok(Output { segments, values })
    }
}
