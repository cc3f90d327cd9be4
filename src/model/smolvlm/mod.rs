//! SmolVLM and Idefics3: configuration and preprocessing.

mod tower;

use super::config::Config;
use super::family::{Conventions, Detail, Family, Layout, Size, Tower, WHOLE, cut, divide, resize};
use super::vit::{TileConfig, TileDefaults};
use super::weights::Weights;
use crate::error::Result;
use crate::focus::Normalisation;
use crate::picture::{Filter, RgbImage};

const FRAME: &str = "<fake_token_around_image>";
const MAX_EDGE: usize = 4096;

#[derive(Clone)]
pub struct SmolVlm {
    vision: TileConfig,
    scale_factor: usize,
    longest_edge: usize,
    do_image_splitting: bool,
    filter: Filter,
    normalisation: Normalisation,
}

impl SmolVlm {
    pub fn parse(config: &Config, processor: &Config) -> Result<Self> {
        let defaults = TileDefaults { width: 1152, heads: 16, patch_size: 32, ..TileDefaults::SIGLIP };
        let vision = TileConfig::parse(&config.required_section("vision_config")?, &defaults)?;
        let scale_factor = config.size_or("scale_factor", 2)?;
        config.require(vision.side().is_multiple_of(scale_factor), "scale_factor", "does not divide the tile")?;
        processor.required_section("max_image_size")?.expect("longest_edge", vision.image_size)?;
        processor.expect("do_resize", true)?;
        Ok(Self {
            vision,
            scale_factor,
            longest_edge: processor.required_section("size")?.size("longest_edge")?.min(MAX_EDGE),
            do_image_splitting: processor.or("do_image_splitting", true)?,
            filter: processor.filter(Filter::Lanczos)?,
            normalisation: processor.normalisation()?,
        })
    }

    /// The first resize, which also enlarges small images.
    fn rescaled(&self, size: Size) -> Size {
        fit(size, self.longest_edge, |short| short.next_multiple_of(2).max(1))
    }
}

/// Sets the longer edge to `edge`, and the shorter by the aspect ratio and `round`.
fn fit(size: Size, edge: usize, round: impl Fn(usize) -> usize) -> Size {
    if size.width >= size.height {
        Size { width: edge, height: round((edge as f64 / size.aspect()) as usize) }
    } else {
        Size { width: round((edge as f64 * size.aspect()) as usize), height: edge }
    }
}

impl Family for SmolVlm {
    fn conventions(&self) -> Conventions {
        Conventions {
            stop_token: "<end_of_utterance>",
            answer_prefix: " Answer:",
            leading_space: " ",
            // It sees through the paper's 0.3.
            default_lambda: 0.9,
            ..Conventions::QWEN2
        }
    }

    fn normalisation(&self) -> Normalisation {
        self.normalisation
    }

    fn layout(&self, size: Size, detail: Detail, _alone: bool) -> Layout {
        let (edge, size) = (self.vision.image_size, self.rescaled(size));
        let whole =
            fit(size, size.width.max(size.height).next_multiple_of(edge), |short| short.max(1).next_multiple_of(edge));
        let grid = Size { width: whole.width / edge, height: whole.height / edge };
        let split = Some(grid).filter(|grid| detail == Detail::Native && self.do_image_splitting && grid.area() > 1);
        let tokens = Size::square(self.vision.side() / self.scale_factor);
        let run = "<image>".repeat(tokens.area());
        let mut text = String::new();
        if let Some(grid) = split {
            for (column, row) in grid.cells() {
                text += &format!("{FRAME}<row_{}_col_{}>{run}", row + 1, column + 1);
                text += if column + 1 == grid.width { "\n" } else { "" };
            }
            text.push('\n');
        }
        text += &format!("{FRAME}<global-img>{run}{FRAME}");
        let tiles = split.into_iter().flat_map(|grid| divide(WHOLE, grid)).chain([WHOLE]);
        let regions = tiles.flat_map(|tile| divide(tile, tokens)).map(Some).collect();
        Layout { tile: Size::square(edge), split, token_grid: None, text, regions }
    }

    fn tiles(&self, image: &RgbImage, layout: &Layout) -> Vec<RgbImage> {
        let mut image = resize(image, self.rescaled(Size::of(image)), self.filter);
        let mut tiles = Vec::new();
        if let Some(grid) = layout.split {
            image = resize(&image, grid.times(self.vision.image_size), self.filter);
            tiles = cut(&image, self.vision.image_size);
        }
        tiles.push(resize(&image, layout.tile, self.filter));
        tiles
    }

    fn load_tower(&self, weights: &Weights, text_width: usize) -> Result<Box<dyn Tower>> {
        Ok(Box::new(tower::SmolTower::load(weights, self, text_width)?))
    }
}
