//! The configuration, and the sizes that follow from it.

use crate::error::Result;
use crate::model::config::Config;
use crate::model::families::vit::{TileConfig, TileDefaults};
use crate::model::family::Size;
use crate::picture::Filter;

#[derive(Clone)]
pub struct OneVision {
    pub vision: TileConfig,
    pub pinpoints: Vec<Size>,
    /// A grid of more tokens than this many tiles hold is scaled down.
    pub max_tiles: usize,
    pub filter: Filter,
    /// The colour that pads an image to a square.
    pub grey: [u8; 3],
}

/// How well a canvas suits an image. The least rank wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    lost_pixels: usize,
    canvas_pixels: usize,
}

impl OneVision {
    pub fn parse(config: &Config, processor: &Config) -> Result<Self> {
        config.expect("vision_feature_layer", -1)?;
        config.expect("vision_feature_select_strategy", "full")?;
        config.expect("projector_hidden_act", "gelu")?;
        let vision = TileConfig::parse(&config.required_section("vision_config")?, &TileDefaults::SIGLIP)?;
        let pinpoints: Vec<[usize; 2]> = config.or("image_grid_pinpoints", Vec::new())?;
        let whole_tiles = pinpoints.iter().flatten().all(|&edge| edge > 0 && edge.is_multiple_of(vision.image_size));
        config.require(
            whole_tiles && !pinpoints.is_empty(),
            "image_grid_pinpoints",
            "must be multiples of the tile",
        )?;
        processor.expect_tiles_of(vision.image_size)?;
        processor.expect("image_grid_pinpoints", serde_json::json!(pinpoints))?;
        let ratio: String = config.or("vision_aspect_ratio", "anyres_max_9".into())?;
        let max_tiles =
            ratio.strip_prefix("anyres_max_").and_then(|count| count.parse().ok()).filter(|&count| count > 0);
        Ok(Self {
            vision,
            pinpoints: pinpoints.into_iter().map(|[height, width]| Size { width, height }).collect(),
            max_tiles: max_tiles.ok_or_else(|| config.problem("vision_aspect_ratio", "must be anyres_max_N"))?,
            filter: processor.filter(Filter::Bicubic)?,
            grey: processor.normalisation()?.mean.map(|mean| (mean * 255.0) as u8),
        })
    }

    /// The grid of tiles that keeps most of the image and, among equals, wastes least.
    pub fn best_grid(&self, size: Size) -> Size {
        let rank = |canvas: &&Size| {
            let scale = (canvas.width as f64 / size.width as f64).min(canvas.height as f64 / size.height as f64);
            let kept = (size.width as f64 * scale) as usize * (size.height as f64 * scale) as usize;
            Rank { lost_pixels: size.area().saturating_sub(kept), canvas_pixels: canvas.area() }
        };
        let canvas = self.pinpoints.iter().min_by_key(rank).unwrap_or(&self.pinpoints[0]);
        Size { width: canvas.width / self.vision.image_size, height: canvas.height / self.vision.image_size }
    }

    /// The tokens that are left when the padding is cut away.
    pub fn unpadded(&self, size: Size, grid: Size) -> Size {
        let full = grid.times(self.vision.side());
        let trim = |length: usize, covered: f64| length - (length - ((covered + 5e-8) as usize).min(length)) / 2 * 2;
        if size.aspect() > full.aspect() {
            Size { height: trim(full.height, full.width as f64 / size.aspect()), ..full }
        } else {
            Size { width: trim(full.width, full.height as f64 * size.aspect()), ..full }
        }
    }

    pub fn within_budget(&self, tokens: Size) -> Size {
        let excess = (tokens.area() as f64 / (self.max_tiles * self.vision.side().pow(2)) as f64).sqrt();
        // Python's floor division, which works from the exact remainder.
        let shrink = |length: usize| ((length as f64 - length as f64 % excess) / excess).round() as usize;
        if excess > 1.1 { Size { width: shrink(tokens.width), height: shrink(tokens.height) } } else { tokens }
    }
}
