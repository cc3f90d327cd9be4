//! The configuration, and the sizes that follow from it.

use crate::error::Result;
use crate::model::config::Config;
use crate::model::families::vit::{TileConfig, TileDefaults};
use crate::model::family::Size;
use crate::picture::Filter;

pub const MAX_EDGE: usize = 4096;

#[derive(Clone)]
pub struct SmolVlm {
    pub vision: TileConfig,
    pub scale_factor: usize,
    pub longest_edge: usize,
    pub do_image_splitting: bool,
    pub filter: Filter,
}

impl SmolVlm {
    pub fn parse(config: &Config, processor: &Config) -> Result<Self> {
        let defaults = TileDefaults { width: 1152, heads: 16, patch_size: 32, ..TileDefaults::SIGLIP };
        let vision = TileConfig::parse(&config.required_section("vision_config")?, &defaults)?;
        let scale_factor = config.size_or("scale_factor", 2)?;
        config.require(vision.side().is_multiple_of(scale_factor), "scale_factor", "does not divide the tile")?;
        processor.required_section("max_image_size")?.expect("longest_edge", vision.image_size)?;
        Ok(Self {
            vision,
            scale_factor,
            longest_edge: processor.required_section("size")?.size("longest_edge")?.min(MAX_EDGE),
            do_image_splitting: processor.or("do_image_splitting", true)?,
            filter: processor.filter(Filter::Lanczos)?,
        })
    }

    /// The first resize, which also enlarges small images.
    pub fn rescaled(&self, size: Size) -> Size {
        fit(size, self.longest_edge, |short| short.next_multiple_of(2).max(1))
    }
}

/// Sets the longer edge to `edge`, and the shorter by the aspect ratio and `round`.
pub fn fit(size: Size, edge: usize, round: impl Fn(usize) -> usize) -> Size {
    if size.width >= size.height {
        Size { width: edge, height: round((edge as f64 / size.aspect()) as usize) }
    } else {
        Size { width: round((edge as f64 * size.aspect()) as usize), height: edge }
    }
}
