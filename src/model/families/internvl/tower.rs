//! InternViT with its class token and layer scales, a pixel shuffle and a two-layer projector.

use super::config::{InternVl, MERGE};
use crate::compute::Backend;
use crate::compute::kernels::Grain;
use crate::compute::ops::{Linear, Mlp, Norm};
use crate::control::Control;
use crate::error::Result;
use crate::model::families::vit::{Block, BlockNames, TileConfig, in_batches, load_projector, pixel_shuffle};
use crate::model::family::{Layout, Tower};
use crate::model::weights::Weights;
use candle_core::Tensor;

struct Names {
    towers: &'static [&'static str],
    class_token: &'static str,
    patches: &'static str,
    positions: &'static str,
    layers: &'static str,
    block: BlockNames,
    projectors: &'static [&'static str],
    /// The projector's norm and two layers.
    projector: [&'static str; 3],
}

const ORIGINAL: Names = Names {
    towers: &["vision_model."],
    class_token: "embeddings.class_embedding",
    patches: "embeddings.patch_embedding",
    positions: "embeddings.position_embedding",
    layers: "encoder.layers",
    block: BlockNames {
        norms: ["norm1", "norm2"],
        qkv: &["attn.qkv"],
        projection: "attn.proj",
        up: &["mlp.fc1"],
        down: "mlp.fc2",
        scales: Some(["ls1", "ls2"]),
    },
    projectors: &["mlp1."],
    projector: ["0", "1", "3"],
};

const TRANSFORMERS: Names = Names {
    towers: &["vision_tower.", "model.vision_tower."],
    class_token: "embeddings.cls_token",
    patches: "embeddings.patch_embeddings.projection",
    positions: "embeddings.position_embeddings",
    layers: "encoder.layer",
    block: BlockNames {
        norms: ["layernorm_before", "layernorm_after"],
        qkv: &["attention.q_proj", "attention.k_proj", "attention.v_proj"],
        projection: "attention.projection_layer",
        scales: Some(["lambda_1", "lambda_2"]),
        ..ORIGINAL.block
    },
    projectors: &["multi_modal_projector.", "model.multi_modal_projector."],
    projector: ["layer_norm", "linear_1", "linear_2"],
};

pub struct InternTower {
    config: TileConfig,
    backend: Backend,
    class_token: Tensor,
    patch_embedding: Linear,
    position_embedding: Tensor,
    layers: Vec<Block>,
    projector_norm: Norm,
    projector: Mlp,
}

impl InternTower {
    pub fn load(weights: &Weights, family: &InternVl, text_width: usize) -> Result<Self> {
        let config = family.vision;
        let names = if family.original { &ORIGINAL } else { &TRANSFORMERS };
        let [norm, first, second] = names.projector;
        let tower = weights.find(names.towers, names.class_token)?;
        let projector = weights.find(names.projectors, &format!("{norm}.weight"))?;
        let width = config.block.width;
        let merged = config.block.width * MERGE * MERGE;
        Ok(Self {
            config,
            backend: tower.backend().clone(),
            class_token: tower.matrix(names.class_token, 1, width)?,
            patch_embedding: tower.linear(names.patches, width, 3 * config.patch_size.pow(2), true)?,
            position_embedding: tower.matrix(names.positions, 1 + config.side().pow(2), width)?,
            layers: Block::load_all(&tower.at(names.layers), config.layers, &config.block, &names.block)?,
            projector_norm: projector.norm(norm, merged, 1e-5, true)?,
            projector: load_projector(&projector, [first, second], [merged, text_width, text_width])?,
        })
    }
}

impl Tower for InternTower {
    fn encode(&self, tiles: &[Vec<f32>], _layout: &Layout, control: &Control) -> Result<Tensor> {
        let side = self.config.side();
        let width = self.config.block.width;
        in_batches(&self.backend, tiles, |batch| {
            let patches = self.patch_embedding.forward(&self.config.patches(&self.backend, batch)?)?;
            let class_tokens = self.class_token.repeat((batch.len(), 1))?.unsqueeze(1)?;
            let tokens = Tensor::cat(&[class_tokens, patches.reshape((batch.len(), (), width))?], 1)?;
            let mut hidden = tokens.broadcast_add(&self.position_embedding)?.flatten_to(1)?;
            for layer in &self.layers {
                hidden = layer.forward(&hidden, &vec![1 + side * side; batch.len()], None, control)?;
            }
            let patches = hidden.reshape((batch.len(), (), width))?.narrow(1, 1, side * side)?.flatten_to(1)?;
            let tokens = self.projector_norm.forward(&pixel_shuffle(&patches, side, MERGE)?)?;
            self.projector.forward(&tokens, Grain::Fine, None)
        })
    }
}
