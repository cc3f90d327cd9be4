//! SigLIP, a two-layer projector, and the tiles' tokens stitched into one grid.

use super::config::OneVision;
use crate::compute::kernels::Grain;
use crate::compute::ops::Mlp;
use crate::control::Control;
use crate::error::Result;
use crate::model::families::vit::{Siglip, load_projector};
use crate::model::family::{Layout, Size, Tower};
use crate::model::weights::Weights;
use candle_core::Tensor;

pub struct OneVisionTower {
    config: OneVision,
    vision_tower: Siglip,
    multi_modal_projector: Mlp,
    image_newline: Tensor,
}

impl OneVisionTower {
    pub fn load(weights: &Weights, config: &OneVision, text_width: usize) -> Result<Self> {
        let towers =
            ["vision_tower.vision_model.", "model.vision_tower.vision_model.", "vision_tower.", "model.vision_tower."];
        let root = weights.find(&["", "model."], "image_newline")?;
        let projector = root.at("multi_modal_projector");
        let widths = [config.vision.block.width, text_width, text_width];
        Ok(Self {
            config: config.clone(),
            vision_tower: Siglip::load(&weights.find(&towers, Siglip::PROBE)?, &config.vision)?,
            multi_modal_projector: load_projector(&projector, ["linear_1", "linear_2"], widths)?,
            image_newline: root.matrix("image_newline", 1, text_width)?,
        })
    }

    /// The split tiles' tokens as rows of the picture, without padding, each ended by a newline.
    fn stitch(&self, tiles: &[Tensor], grid: Size, kept: Size) -> Result<Tensor> {
        let side = self.config.vision.side();
        let width = self.image_newline.dim(1)?;
        let full = grid.times(side);
        let wanted = self.config.within_budget(kept);
        let mut picture = Tensor::cat(tiles, 0)?
            .reshape((grid.height, grid.width, side, side * width))?
            .transpose(1, 2)?
            .reshape((full.height, full.width, width))?
            .narrow(0, (full.height - kept.height) / 2, kept.height)?
            .narrow(1, (full.width - kept.width) / 2, kept.width)?
            .contiguous()?;
        if wanted != kept {
            picture = interpolate(&interpolate(&picture, 1, wanted.width)?, 0, wanted.height)?;
        }
        let newlines = self.image_newline.broadcast_as((wanted.height, 1, width))?.contiguous()?;
        Ok(Tensor::cat(&[picture, newlines], 1)?.flatten_to(1)?)
    }
}

/// PyTorch's linear interpolation along one axis, without aligned corners or anti-aliasing.
fn interpolate(input: &Tensor, axis: usize, length: usize) -> Result<Tensor> {
    let from = input.dim(axis)?;
    let centres: Vec<f32> =
        (0..length).map(|at| ((at as f32 + 0.5) * (from as f32 / length as f32) - 0.5).max(0.0)).collect();
    let neighbour = |step: u32| {
        let places: Vec<u32> = centres.iter().map(|&centre| (centre as u32 + step).min(from as u32 - 1)).collect();
        input.index_select(&Tensor::new(places, input.device())?, axis)
    };
    let mut shape = vec![1; input.rank()];
    shape[axis] = length;
    let shares = Tensor::from_vec(centres.iter().map(|centre| centre.fract()).collect(), shape, input.device())?;
    let before = neighbour(0)?;
    Ok(((neighbour(1)? - &before)?.broadcast_mul(&shares.to_dtype(input.dtype())?)? + before)?)
}

impl Tower for OneVisionTower {
    fn encode(&self, tiles: &[Vec<f32>], layout: &Layout, control: &Control) -> Result<Tensor> {
        let project = |hidden: &Tensor| self.multi_modal_projector.forward(hidden, Grain::Fine, None);
        let features = self.vision_tower.encode(tiles, project, control)?;
        let features = features.chunk(tiles.len(), 0)?;
        let rest = match layout.split.zip(layout.token_grid) {
            // A sliver of a picture can lose its whole grid to the padding.
            Some((_, kept)) if self.config.within_budget(kept).area() == 0 => {
                let rows = self.config.within_budget(kept).height;
                self.image_newline.broadcast_as((rows, self.image_newline.dim(1)?))?.contiguous()?
            }
            Some((grid, kept)) => self.stitch(&features[1..], grid, kept)?,
            None => self.image_newline.clone(),
        };
        Ok(Tensor::cat(&[&features[0], &rest], 0)?)
    }
}
