//! A tower over one picture of any size, with rotary rows and columns and, in Qwen2.5-VL, windows.

use super::config::QwenVl;
use crate::compute::kernels::Activation;
use crate::compute::ops::{Linear, Mlp, Norm, Rotation};
use crate::compute::{Backend, ops};
use crate::control::Control;
use crate::error::Result;
use crate::model::families::vit::{Block, BlockNames};
use crate::model::family::{Layout, Size, Tower, patch_rows};
use crate::model::weights::Weights;
use candle_core::Tensor;

const QWEN2: BlockNames = BlockNames {
    norms: ["norm1", "norm2"],
    qkv: &["attn.qkv"],
    projection: "attn.proj",
    up: &["mlp.fc1"],
    down: "mlp.fc2",
    scales: None,
};
const QWEN2_5: BlockNames = BlockNames { up: &["mlp.gate_proj", "mlp.up_proj"], down: "mlp.down_proj", ..QWEN2 };

pub struct QwenTower {
    config: QwenVl,
    backend: Backend,
    patch_embed: Linear,
    blocks: Vec<Block>,
    ln_q: Norm,
    merger: Mlp,
}

impl QwenTower {
    pub fn load(weights: &Weights, config: &QwenVl, text_width: usize) -> Result<Self> {
        let scope = weights.find(&["visual.", "model.visual."], "patch_embed.proj.weight")?;
        let width = config.block.width;
        let windowed = config.windows.is_some();
        let merged = width * config.spatial_merge_size.pow(2);
        Ok(Self {
            config: config.clone(),
            backend: scope.backend().clone(),
            patch_embed: scope.linear(
                "patch_embed.proj",
                width,
                3 * config.temporal_patch_size * config.patch_size.pow(2),
                false,
            )?,
            blocks: Block::load_all(
                &scope.at("blocks"),
                config.depth,
                &config.block,
                if windowed { &QWEN2_5 } else { &QWEN2 },
            )?,
            ln_q: scope.norm("merger.ln_q", width, 1e-6, !windowed)?,
            merger: Mlp {
                up: scope.linear("merger.mlp.0", merged, merged, true)?,
                down: scope.linear("merger.mlp.2", text_width, merged, true)?,
                activation: Activation::Gelu,
                gated: false,
            },
        })
    }
}

impl Tower for QwenTower {
    fn encode(&self, tiles: &[Vec<f32>], layout: &Layout, control: &Control) -> Result<Tensor> {
        let QwenVl { block, patch_size, spatial_merge_size: merge, temporal_patch_size: frames, windows, .. } =
            &self.config;
        let grid =
            Size { width: layout.tile.width / (patch_size * merge), height: layout.tile.height / (patch_size * merge) };
        // Tokens go window by window, so that each window is one run; those at the edges are smaller.
        let edge = windows.as_ref().map_or(usize::MAX, |windows| windows.edge);
        let window_of = |&(column, row): &(usize, usize)| (row / edge, column / edge);
        let mut tokens: Vec<_> = grid.cells().collect();
        tokens.sort_by_key(window_of);
        let lengths: Vec<usize> =
            tokens.chunk_by(|a, b| window_of(a) == window_of(b)).map(|window| window.len() * merge * merge).collect();
        let whole = [lengths.iter().sum()];
        let patches = tokens.iter().flat_map(|&(column, row)| {
            Size::square(*merge).cells().map(move |(x, y)| (column * merge + x, row * merge + y))
        });

        let rates = ops::frequencies(10_000.0, block.heads.size / 2);
        let angles =
            patches.clone().flat_map(|(x, y)| [y, x]).flat_map(|at| rates.iter().map(move |rate| at as f32 * rate));
        let rotation = Rotation::new(&self.backend, &angles.collect::<Vec<_>>(), block.heads)?;
        let mut hidden = self.patch_embed.forward(&patch_rows(
            &self.backend,
            &tiles[0],
            layout.tile.width,
            *patch_size,
            *frames,
            patches,
        )?)?;
        for (index, block) in self.blocks.iter().enumerate() {
            let is_full = windows.as_ref().is_none_or(|windows| windows.fullatt_block_indexes.contains(&index));
            hidden = block.forward(&hidden, if is_full { &whole } else { &lengths }, Some(&rotation), control)?;
        }
        let merged = self.merger.forward(&self.ln_q.forward(&hidden)?.reshape((tokens.len(), ()))?, None)?;

        let mut reading_order: Vec<u32> = (0..tokens.len() as u32).collect();
        reading_order.sort_by_key(|&index| (tokens[index as usize].1, tokens[index as usize].0));
        Ok(merged.index_select(&Tensor::new(reading_order, merged.device())?, 0)?)
    }
}
