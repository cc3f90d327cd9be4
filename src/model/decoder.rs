//! The one text decoder: Llama, which with a bias on q, k and v is Qwen2, and with norms on q and k is Qwen3.

use super::batch::Batch;
use super::effects::Effects;
use super::layer::{Layer, LayerInput, LayerUpdate, Projections, Record, Site};
use super::text_config::TextConfig;
use super::weights::{Scope, Weights};
use crate::compute::ops::{BatchedCache, CachePlan, KvCache, Linear, Norm, Past, Rotation};
use crate::compute::{Backend, ops};
use crate::control::Control;
use crate::error::{Result, fail};
use candle_core::{DType, Tensor};
use std::ops::Range;

/// What a forward pass computes besides keys and values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wanted {
    CacheOnly,
    /// Each row's logits after its last token.
    LastLogits,
    /// The logits after each token: the first row's, then the second's.
    AllLogits,
    /// For each layer and each head in it, the attention of one row's one token.
    Attention,
    /// The state of one row's one token after each layer.
    Residual,
    /// The logits that the output head makes of each of those states.
    Lens,
}

impl Wanted {
    fn site(self) -> Option<Site> {
        match self {
            Self::CacheOnly | Self::LastLogits | Self::AllLogits => None,
            Self::Attention => Some(Site::Attention),
            Self::Residual | Self::Lens => Some(Site::Output),
        }
    }
}

pub struct Output {
    /// `[rows, layers, tokens, keys and values]`
    keys_and_values: Tensor,
    /// The values that `Wanted` names.
    pub values: Vec<Vec<f32>>,
}

impl Output {
    /// A segment to push onto the row's cache. It gets storage of its own, so that evicting it frees its memory.
    pub fn segment(&self, row: usize, tokens: Range<usize>) -> Result<Tensor> {
        Ok(self.keys_and_values.get(row)?.narrow(1, tokens.start, tokens.len())?.force_contiguous()?)
    }
}

/// Clones share the weights.
#[derive(Clone)]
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
        let lm_head = match weights.find(&["", "language_model."], "lm_head.weight") {
            Ok(scope) => table(&scope, "lm_head")?,
            Err(_) if config.may_tie => embed_tokens.clone(),
            Err(missing) => {
                fail!(
                    "{missing}. If its head is tied to its embeddings, set every tie_word_embeddings in config.json to true"
                )
            }
        };
        let layers = (0..config.num_hidden_layers).map(|index| Layer::load(&scope.at("layers"), index, config));
        let axes = config.rope_axes.iter().copied();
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

    /// `caches` for candle's ops, with room for `room_tokens` more.
    pub fn gather(&self, caches: &[KvCache], effects: &[Effects], room_tokens: usize) -> Result<BatchedCache> {
        let heads = self.config.heads;
        let plan = CachePlan {
            layers: self.layers.len(),
            heads,
            capacity_tokens: caches[0].tokens() + room_tokens,
            key_type: ops::key_type(&self.backend, heads, effects.iter().any(Effects::has_cuts)),
        };
        BatchedCache::gather(&self.backend, caches, &plan)
    }

    /// Checks the widest tensor that a pass over `new_tokens` makes.
    fn check_indexable(&self, new_tokens: usize, wanted: Wanted) -> Result<()> {
        let logits = if wanted == Wanted::AllLogits { self.config.vocab_size } else { 0 };
        ops::check_indexable(new_tokens * self.config.cache_width().max(2 * self.config.intermediate_size).max(logits))
    }

    fn layer_input<'a>(
        &'a self,
        batch: &'a Batch,
        batched: Option<&'a BatchedCache>,
        control: &'a Control,
    ) -> Result<LayerInput<'a>> {
        let Batch { positions, caches, .. } = *batch;
        let heads = self.config.heads;
        let angles =
            positions.iter().flat_map(|at| self.frequencies.iter().map(|&(axis, rate)| at[axis] as f32 * rate));
        let rotation = Rotation::new(&self.backend, &angles.collect::<Vec<_>>().repeat(caches.len()), heads)?;
        Ok(LayerInput { batch, backend: &self.backend, heads, rotation, past: Past { caches, batched }, control })
    }

    pub fn forward(&self, batch: &Batch, wanted: Wanted, control: &Control) -> Result<Output> {
        let Batch { positions, caches, effects, .. } = *batch;
        let rows = caches.len();
        let tokens = positions.len();
        let mut gathered = None;
        if self.backend.isa.is_none() {
            self.check_indexable(rows * tokens, wanted)?;
            gathered = batch.batched.is_none().then(|| self.gather(caches, effects, tokens)).transpose()?;
        }
        let input = self.layer_input(batch, batch.batched.or(gathered.as_ref()), control)?;
        let mut record = Record { site: wanted.site(), ..Record::default() };
        // Where no state is read, the last layer stops once it has its keys and values.
        let stops_early = matches!(wanted, Wanted::CacheOnly | Wanted::Attention);
        let (whole, cut_short) = self.layers.split_at(self.layers.len() - usize::from(stops_early));
        let mut hidden = batch.embeddings.narrow(1, 0, self.config.hidden_size)?.contiguous()?;
        for layer in whole {
            hidden = layer.forward(&hidden, &input, &mut record)?;
        }
        for layer in cut_short {
            layer.begin(&hidden, &input, &mut record)?;
        }
        let Record { keys_and_values, tapped, .. } = record;
        let values = match wanted {
            Wanted::CacheOnly => Vec::new(),
            Wanted::Attention => Tensor::cat(&tapped, 0)?.to_vec2()?,
            Wanted::Residual => Tensor::stack(&tapped, 0)?.to_dtype(DType::F32)?.to_vec2()?,
            Wanted::Lens => self.logits(&Tensor::stack(&tapped, 0)?)?,
            Wanted::LastLogits => {
                self.logits(&hidden.reshape((rows, tokens, ()))?.narrow(1, tokens - 1, 1)?.squeeze(1)?)?
            }
            Wanted::AllLogits => self.logits(&hidden)?,
        };
        Ok(Output { keys_and_values: Tensor::cat(&keys_and_values, 1)?, values })
    }

    /// The one transfer from the device in a step.
    fn logits(&self, hidden: &Tensor) -> Result<Vec<Vec<f32>>> {
        Ok(self.head(hidden)?.to_vec2()?)
    }

    pub fn head(&self, hidden: &Tensor) -> Result<Tensor> {
        self.lm_head.forward(&self.norm.forward(hidden)?)
    }

    pub fn weight_type(&self) -> DType {
        self.embed_tokens.weight_type()
    }

    /// The same decoder with a backward pass. Its weights stay frozen.
    pub fn differentiable(&self) -> Result<Self> {
        let layers = self.layers.iter().map(Layer::differentiable).collect::<Result<_>>()?;
        Ok(Self { layers, lm_head: self.lm_head.differentiable()?, ..self.clone() })
    }

    pub fn with_updates(&self, updates: Vec<LayerUpdate>) -> Self {
        let layers = self.layers.iter().zip(updates).map(|(layer, update)| layer.with_update(update));
        Self { layers: layers.collect(), ..self.clone() }
    }

    /// Every token's last state, and each layer's projections. `batch` is one row without a past.
    pub fn states(&self, batch: &Batch, control: &Control) -> Result<(Tensor, Vec<Projections>)> {
        let input = self.layer_input(batch, None, control)?;
        let mut hidden = batch.embeddings.narrow(1, 0, self.config.hidden_size)?.contiguous()?;
        let mut record = Record { site: Some(Site::Projections), ..Record::default() };
        for layer in &self.layers {
            hidden = layer.forward(&hidden, &input, &mut record)?;
        }
        let named = |[input, rotated_qkv, mixed]: [Tensor; 3]| Projections { input, rotated_qkv, mixed };
        Ok((hidden, record.tapped.as_chunks().0.iter().cloned().map(named).collect()))
    }
}
