//! InternVL3, in transformers' layout and the original one: configuration and preprocessing.

mod tower;

use super::config::Config;
use super::family::{Conventions, Detail, Family, Layout, Size, Tower, WHOLE, cut, divide, resize};
use super::vit::{TileConfig, TileDefaults};
use super::weights::Weights;
use crate::error::Result;
use crate::focus::Normalisation;
use crate::picture::{Filter, RgbImage};

/// The pixel shuffle's factor.
const MERGE: usize = 2;

#[derive(Clone)]
pub struct InternVl {
    vision: TileConfig,
    original: bool,
    tile_counts: std::ops::RangeInclusive<usize>,
    filter: Filter,
    normalisation: Normalisation,
}

impl InternVl {
    pub fn parse(config: &Config, processor: &Config, original: bool) -> Result<Self> {
        let section = config.required_section("vision_config")?;
        section.expect("norm_type", "layer_norm")?;
        section.expect("use_qk_norm", false)?;
        section.expect("qk_normalization", false)?;
        section.expect("use_mean_pooling", true)?;
        config.expect("downsample_ratio", 0.5)?;
        config.expect("ps_version", "v2")?;
        config.expect("select_layer", -1)?;
        config.expect("vision_feature_layer", -1)?;
        config.expect("projector_hidden_act", "gelu")?;
        let defaults = TileDefaults {
            width: 1024,
            inner: 4096,
            heads: 16,
            layers: 24,
            image_size: 448,
            patch_size: 14,
            activation: "gelu",
        };
        let vision = TileConfig::parse(&section, &defaults)?;
        section.require(vision.side().is_multiple_of(MERGE), "image_size", "must be an even number of patches")?;
        let fewest = processor.size_or("min_patches", config.size_or("min_dynamic_patch", 1)?)?;
        let most = processor.size_or("max_patches", config.size_or("max_dynamic_patch", 12)?)?;
        Ok(Self {
            vision,
            original,
            tile_counts: fewest..=most.min(256),
            filter: processor.filter(Filter::Bicubic)?,
            normalisation: processor.normalisation()?,
        })
    }

    /// The grid nearest the image's shape. Among equals, a larger one wins if the image can half fill it.
    fn best_grid(&self, size: Size) -> Size {
        let most = *self.tile_counts.end();
        let grids = (1..=most).flat_map(|width| (1..=most).map(move |height| Size { width, height }));
        let mut grids: Vec<Size> = grids.filter(|grid| self.tile_counts.contains(&grid.area())).collect();
        grids.sort_by_key(|grid| grid.area());
        let misfit = |grid: Size| (size.aspect() - grid.aspect()).abs();
        let fills = |grid: Size| 2 * size.area() > grid.times(self.vision.image_size).area();
        let better = |best, grid| {
            if misfit(grid) < misfit(best) || (misfit(grid) == misfit(best) && fills(grid)) { grid } else { best }
        };
        grids.into_iter().reduce(better).unwrap_or(Size::square(1))
    }
}

impl Family for InternVl {
    fn conventions(&self) -> Conventions {
        let (placeholder, inline_image) =
            if self.original { ("<image>", "<image>\n") } else { ("<IMG_CONTEXT>", "<IMG_CONTEXT>\n") };
        Conventions { placeholder, inline_image, image_token: "<IMG_CONTEXT>", ..Conventions::QWEN2 }
    }

    fn normalisation(&self) -> Normalisation {
        self.normalisation
    }

    fn layout(&self, size: Size, detail: Detail, _alone: bool) -> Layout {
        let split = Some(self.best_grid(size)).filter(|grid| detail == Detail::Native && grid.area() > 1);
        let tiles = split.into_iter().flat_map(|grid| divide(WHOLE, grid)).chain([WHOLE]);
        let regions: Vec<_> =
            tiles.flat_map(|tile| divide(tile, Size::square(self.vision.side() / MERGE))).map(Some).collect();
        let text = format!("<img>{}</img>", "<IMG_CONTEXT>".repeat(regions.len()));
        Layout { tile: Size::square(self.vision.image_size), split, token_grid: None, text, regions }
    }

    fn tiles(&self, image: &RgbImage, layout: &Layout) -> Vec<RgbImage> {
        let edge = self.vision.image_size;
        let mut tiles =
            layout.split.map_or(Vec::new(), |grid| cut(&resize(image, grid.times(edge), self.filter), edge));
        tiles.push(resize(image, layout.tile, self.filter));
        tiles
    }

    fn load_tower(&self, weights: &Weights, text_width: usize) -> Result<Box<dyn Tower>> {
        Ok(Box::new(tower::InternTower::load(weights, self, text_width)?))
    }
}
