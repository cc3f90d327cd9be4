//! One layer of the decoder, with the sites at which it is read and edited.

use super::batch::Batch;
use super::text_config::TextConfig;
use super::weights::Scope;
use crate::compute::kernels::{Activation, Grain, Heads};
use crate::compute::ops::{Causal, Linear, Mlp, Norm, Past, Rotation};
use crate::compute::{Backend, ops};
use crate::control::Control;
use crate::error::Result;
use candle_core::Tensor;

#[derive(Clone, Copy, PartialEq)]
pub enum Site {
    /// For every token, three tensors around the attention, as `Projections` names them.
    Projections,
    /// The attention's weights, where knockouts act.
    Attention,
    /// The residual state after the layer, where scalings act.
    Output,
}

/// What every layer of one forward pass gets.
pub struct LayerInput<'a> {
    pub batch: &'a Batch<'a>,
    pub backend: &'a Backend,
    pub heads: Heads,
    pub rotation: Rotation,
    pub past: Past<'a>,
    pub control: &'a Control,
}

/// What the layers leave behind, an entry each.
#[derive(Default)]
pub struct Record {
    pub keys_and_values: Vec<Tensor>,
    /// The site that `tapped` is read at.
    pub site: Option<Site>,
    pub tapped: Vec<Tensor>,
}

/// What training reads in a layer.
pub struct Projections {
    /// The input of the projections to queries, keys and values.
    pub input: Tensor,
    pub rotated_qkv: Tensor,
    /// The input of the output projection.
    pub mixed: Tensor,
}

/// LoRA's two matrices, down and up, for a layer's joint queries, keys and values, and for its output projection.
pub struct LayerUpdate {
    pub qkv: [Tensor; 2],
    pub output: [Tensor; 2],
}

#[derive(Clone)]
pub struct Layer {
    index: usize,
    input_layernorm: Norm,
    qkv_proj: Linear,
    /// `q_norm` and `k_norm`.
    head_norms: Option<[Norm; 2]>,
    o_proj: Linear,
    post_attention_layernorm: Norm,
    mlp: Mlp,
}

impl Layer {
    pub fn load(layers: &Scope, index: usize, config: &TextConfig) -> Result<Self> {
        let scope = layers.at(index);
        let TextConfig { hidden_size: hidden, intermediate_size: inner, heads, .. } = *config;
        let shared = heads.key_value * heads.size;
        let qkv = [("q_proj", heads.query_width()), ("k_proj", shared), ("v_proj", shared)];
        let head_norm = |name| scope.at("self_attn").norm(name, heads.size, config.rms_norm_eps, false);
        let head_norms = if config.has_head_norms { Some([head_norm("q_norm")?, head_norm("k_norm")?]) } else { None };
        Ok(Self {
            index,
            head_norms,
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

    pub fn differentiable(&self) -> Result<Self> {
        Ok(Self {
            qkv_proj: self.qkv_proj.differentiable()?,
            o_proj: self.o_proj.differentiable()?,
            mlp: self.mlp.differentiable()?,
            ..self.clone()
        })
    }

    pub fn with_update(&self, update: LayerUpdate) -> Self {
        let updated = |layer: &Linear, [down, up]: [Tensor; 2]| {
            layer.clone().with_update(Linear::of_tensor(down), Linear::of_tensor(up), None)
        };
        Self {
            qkv_proj: updated(&self.qkv_proj, update.qkv),
            o_proj: updated(&self.o_proj, update.output),
            ..self.clone()
        }
    }

    /// Queries, keys and values, before their rotation.
    fn project(&self, normed: &Tensor, heads: Heads, grain: Grain) -> Result<Tensor> {
        let qkv = self.qkv_proj.fused(normed, grain, None, None)?;
        let Some([q_norm, k_norm]) = &self.head_norms else { return Ok(qkv) };
        let part = |first: usize, count: usize| qkv.narrow(1, first * heads.size, count * heads.size)?.contiguous();
        let by_head = |norm: &Norm, part: Tensor| -> Result<Tensor> {
            Ok(norm.forward(&part.reshape(((), heads.size))?)?.reshape(part.shape())?)
        };
        let queries = by_head(q_norm, part(0, heads.query)?)?;
        let keys = by_head(k_norm, part(heads.query, heads.key_value)?)?;
        Ok(Tensor::cat(&[queries, keys, part(heads.query + heads.key_value, heads.key_value)?], 1)?)
    }

    /// The first half of the attention: the rotated queries, keys and values.
    pub fn begin(&self, hidden: &Tensor, input: &LayerInput, record: &mut Record) -> Result<Tensor> {
        let LayerInput { batch, heads, .. } = *input;
        input.control.check()?;
        let normed = self.input_layernorm.forward(hidden)?;
        let qkv = input.rotation.apply(&self.project(&normed, heads, batch.grain)?)?;
        let new = qkv.narrow(1, heads.query_width(), heads.key_value_width())?.contiguous()?;
        record.keys_and_values.push(new.reshape((batch.caches.len(), 1, batch.positions.len(), ()))?);
        if record.site == Some(Site::Projections) {
            record.tapped.extend([normed, qkv.clone()]);
        }
        if record.site == Some(Site::Attention) {
            let cuts = [batch.effects[0].cuts_in(self.index)];
            record.tapped.push(ops::last_token_attention(&qkv, heads, &batch.caches[0], self.index, &cuts)?);
        }
        Ok(qkv)
    }

    pub fn forward(&self, hidden: &Tensor, input: &LayerInput, record: &mut Record) -> Result<Tensor> {
        let LayerInput { batch, backend, heads, past, .. } = *input;
        let qkv = self.begin(hidden, input, record)?;
        let cuts: Vec<_> = batch.effects.iter().map(|effects| effects.cuts_in(self.index)).collect();
        let causal = Causal { past, layer: self.index, cuts: &cuts, is_stepwise: batch.is_stepwise };
        let mixed = ops::attend(backend, &qkv, heads, &vec![batch.positions.len(); batch.caches.len()], Some(&causal))?;
        if record.site == Some(Site::Projections) {
            record.tapped.push(mixed.clone());
        }
        let hidden = self.o_proj.fused(&mixed, batch.grain, None, Some(hidden))?;
        input.control.check()?;
        let mut hidden =
            self.mlp.forward(&self.post_attention_layernorm.forward(&hidden)?, batch.grain, Some(&hidden))?;
        if let Some(gains) = batch.gains(self.index, backend)? {
            hidden = hidden.broadcast_mul(&gains)?;
        }
        if let Some(more) = batch.level(self.index + 1, hidden.dim(1)?)? {
            hidden = (hidden + more)?;
        }
        if record.site == Some(Site::Output) {
            record.tapped.push(hidden.flatten_all()?);
        }
        Ok(hidden)
    }
}
