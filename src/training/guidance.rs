//! Four losses on the inside of the model. From the replies alone, it learns places slowly and changes too much.
//!
//! In the guided layers, the adapter's rank has one dimension for each place. An image's tokens write their place there
//! on the way to their keys, and a token that speaks of a place writes it on the way to its query.

use super::lora::{Matrices, RANK, is_guided, names};
use super::packing::Roles;
use crate::compute::kernels::Heads;
use crate::error::Result;
use crate::model::Projections;
use candle_core::{DType, Tensor};
use std::collections::BTreeMap;
use std::iter::repeat_n;

/// The value that stands in the dimension of a token's place.
const CODE_SIZE: f64 = 6.0;
/// The tokens without a place together weigh this much, beside those with one.
const WEIGHT_OF_THE_REST: f32 = 0.5;

pub struct Guidance<'a> {
    pub layers: &'a [Projections],
    pub matrices: &'a Matrices,
    pub roles: &'a Roles,
    pub heads: Heads,
}

fn indices(rows: impl Iterator<Item = usize>, like: &Tensor) -> Result<Tensor> {
    Ok(Tensor::from_iter(rows.map(|row| row as u32), like.device())?)
}

impl Guidance<'_> {
    fn guided(&self) -> impl Iterator<Item = (usize, &Projections)> {
        self.layers.iter().enumerate().filter(|&(layer, _)| is_guided(layer, self.layers.len(), "q_proj"))
    }

    /// `input` through the first matrix of a projection's update.
    fn down(&self, input: &Tensor, layer: usize, projection: &str) -> Result<Tensor> {
        Ok(input.to_dtype(DType::F32)?.matmul(&self.matrices[&names(layer, projection)[0]].t()?)?)
    }

    /// The squared error of the places that tokens write for their queries, plus that for their keys.
    pub fn code_loss(&self) -> Result<Tensor> {
        let (device, tokens) = (self.layers[0].input.device(), self.layers[0].input.dim(0)?);
        let loss = |projection: &str, places: &BTreeMap<usize, usize>| -> Result<Tensor> {
            let mut wanted = vec![0f32; tokens * RANK];
            let mut weights = vec![WEIGHT_OF_THE_REST / (tokens - places.len()) as f32; tokens];
            for (&row, &place) in places {
                wanted[row * RANK + place] = 1.0;
                weights[row] = 1.0 / places.len() as f32;
            }
            let codes = self.guided().map(|(layer, own)| self.down(&own.input, layer, projection));
            let codes = (Tensor::stack(&codes.collect::<Result<Vec<_>>>()?, 0)? / CODE_SIZE)?;
            let errors = codes.broadcast_sub(&Tensor::from_vec(wanted, (tokens, RANK), device)?)?;
            Ok((errors.sqr()?.sum(2)?.mean(0)? * Tensor::from_vec(weights, tokens, device)?)?.sum_all()?)
        };
        Ok((loss("q_proj", &self.roles.readers)? + loss("k_proj", &self.roles.places)?)?)
    }

    /// The mean cross-entropy with which a guided head picks a reader's image, by its query and each image's mean key.
    pub fn attention_loss(&self) -> Result<Tensor> {
        let (Roles { readers, set, .. }, heads) = (self.roles, self.heads);
        let qkv = Vec::from_iter(self.guided().map(|(_, own)| &own.rotated_qkv));
        let tokens = qkv[0].dim(0)?;
        let mut means = vec![0.0; set.len() * tokens];
        for (mean, rows) in means.chunks_mut(tokens).zip(set) {
            rows.iter().for_each(|&row| mean[row] = 1.0 / rows.len() as f32);
        }
        let means = Tensor::from_vec(means, (set.len(), tokens), qkv[0].device())?.to_dtype(qkv[0].dtype())?;
        let rows = indices(readers.keys().copied(), qkv[0])?;
        // To `[layers, key heads, rows and the heads of a group, size]`.
        let by_head = |layers: candle_core::Result<Vec<Tensor>>, first: usize, width: usize| -> Result<Tensor> {
            let picked = Tensor::stack(&layers?, 0)?.narrow(2, first, width)?;
            let grouped = picked.reshape((qkv.len(), (), heads.key_value, width / heads.key_value))?.transpose(1, 2)?;
            Ok(grouped.reshape((qkv.len(), heads.key_value, (), heads.size))?.to_dtype(DType::F32)?.contiguous()?)
        };
        let queries = by_head(qkv.iter().map(|own| own.index_select(&rows, 0)).collect(), 0, heads.query_width())?;
        let keys = by_head(
            qkv.iter().map(|own| means.matmul(own)).collect(),
            heads.query_width(),
            heads.key_value_width() / 2,
        )?;
        let scores = (queries.matmul(&keys.t()?)? * f64::from(heads.scale()))?.reshape(((), set.len()))?;
        let of_a_key_head = readers.values().flat_map(|&place| repeat_n(place, heads.query / heads.key_value));
        let places = indices(repeat_n(of_a_key_head, qkv.len() * heads.key_value).flatten(), qkv[0])?;
        Ok(candle_nn::loss::cross_entropy(&scores, &places)?)
    }

    /// How much the other updates respond to prompts with at most one image, against the size of their inputs.
    pub fn stillness_loss(&self) -> Result<Tensor> {
        let rows = indices(self.roles.held.iter().copied(), &self.layers[0].input)?;
        let mut losses = Vec::new();
        for (layer, own) in self.layers.iter().enumerate() {
            for (input, projections) in [(&own.input, &["q_proj", "k_proj", "v_proj"][..]), (&own.mixed, &["o_proj"])] {
                let input = input.detach().index_select(&rows, 0)?.to_dtype(DType::F32)?;
                let size = (input.sqr()?.mean_all()? + f64::from(f32::MIN_POSITIVE))?;
                for projection in projections.iter().filter(|own| !is_guided(layer, self.layers.len(), own)) {
                    losses.push((self.down(&input, layer, projection)?.sqr()?.sum(1)?.mean(0)? / &size)?);
                }
            }
        }
        Ok(Tensor::stack(&losses, 0)?.mean(0)?)
    }

    /// How far each layer's attention has moved on the held tokens: its output's squared error, as a share of the
    /// untaught output's square. `untaught` has only those tokens.
    pub fn drift_loss(&self, untaught: &[Projections]) -> Result<Tensor> {
        let rows = indices(self.roles.held.iter().copied(), &self.layers[0].input)?;
        let drift = |(own, untaught): (&Projections, &Projections)| -> Result<Tensor> {
            let wanted = untaught.mixed.to_dtype(DType::F32)?;
            let error = (own.mixed.index_select(&rows, 0)?.to_dtype(DType::F32)? - &wanted)?;
            Ok((error.sqr()?.sum_all()? / (wanted.sqr()?.sum_all()? + f64::from(f32::MIN_POSITIVE))?)?)
        };
        Ok(Tensor::stack(&self.layers.iter().zip(untaught).map(drift).collect::<Result<Vec<_>>>()?, 0)?.mean(0)?)
    }
}
