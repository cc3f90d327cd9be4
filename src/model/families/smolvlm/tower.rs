//! SigLIP, a pixel shuffle and one linear layer.

use super::config::SmolVlm;
use crate::compute::ops::{Linear, Norm};
use crate::control::Control;
use crate::error::Result;
use crate::model::families::vit::{Siglip, pixel_shuffle};
use crate::model::family::{Layout, Tower};
use crate::model::weights::Weights;
use candle_core::Tensor;

pub struct SmolTower {
    config: SmolVlm,
    vision_model: Siglip,
    post_layernorm: Norm,
    modality_projection: Linear,
}

impl SmolTower {
    pub fn load(weights: &Weights, config: &SmolVlm, text_width: usize) -> Result<Self> {
        let vision = weights.find(&["model.vision_model."], Siglip::PROBE)?;
        let connector = weights.find(&["model.connector.modality_projection."], "proj.weight")?;
        let block = config.vision.block;
        let token_width = block.width * config.scale_factor.pow(2);
        Ok(Self {
            config: config.clone(),
            vision_model: Siglip::load(&vision, &config.vision)?,
            post_layernorm: vision.norm("post_layernorm", block.width, block.epsilon, true)?,
            modality_projection: connector.linear("proj", text_width, token_width, false)?,
        })
    }
}

impl Tower for SmolTower {
    fn encode(&self, tiles: &[Vec<f32>], _layout: &Layout, control: &Control) -> Result<Tensor> {
        let project = |hidden: &Tensor| {
            let hidden = self.post_layernorm.forward(hidden)?;
            let tokens = pixel_shuffle(&hidden, self.config.vision.side(), self.config.scale_factor)?;
            self.modality_projection.forward(&tokens)
        };
        self.vision_model.encode(tiles, project, control)
    }
}
