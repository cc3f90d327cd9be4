//! LLaVA-OneVision: configuration and preprocessing.

mod tower;

use super::config::Config;
use super::family::{Conventions, Detail, Family, Layout, Region, Size, Tower, WHOLE, cut, divide, resize};
use super::vit::{TileConfig, TileDefaults};
use super::weights::Weights;
use crate::error::Result;
use crate::focus::Normalisation;
use crate::picture::{Filter, RgbImage, shrink_to_fit};
use std::cmp::Reverse;

/// Padding a longer strip to a square would take gigabytes, so it is scaled down first.
const MAX_SQUARE_EDGE: u32 = 16_384;

#[derive(Clone)]
pub struct OneVision {
    vision: TileConfig,
    pinpoints: Vec<Size>,
    /// A grid of more tokens than this many tiles hold is scaled down.
    max_tiles: usize,
    filter: Filter,
    normalisation: Normalisation,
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
        let ratio: String = config.or("vision_aspect_ratio", "anyres_max_9".into())?;
        let max_tiles =
            ratio.strip_prefix("anyres_max_").and_then(|count| count.parse().ok()).filter(|&count| count > 0);
        Ok(Self {
            vision,
            pinpoints: pinpoints.into_iter().map(|[height, width]| Size { width, height }).collect(),
            max_tiles: max_tiles.ok_or_else(|| config.problem("vision_aspect_ratio", "must be anyres_max_N"))?,
            filter: processor.filter(Filter::Bicubic)?,
            normalisation: processor.normalisation()?,
        })
    }

    /// The grid of tiles that keeps most of the image and, among equals, wastes least.
    fn best_grid(&self, size: Size) -> Size {
        let rank = |canvas: &&Size| {
            let scale = (canvas.width as f64 / size.width as f64).min(canvas.height as f64 / size.height as f64);
            let kept = (size.width as f64 * scale) as usize * (size.height as f64 * scale) as usize;
            (Reverse(kept.min(size.area())), canvas.area())
        };
        let canvas = self.pinpoints.iter().min_by_key(rank).unwrap_or(&self.pinpoints[0]);
        Size { width: canvas.width / self.vision.image_size, height: canvas.height / self.vision.image_size }
    }

    /// The tokens that are left when the padding is cut away.
    fn unpadded(&self, size: Size, grid: Size) -> Size {
        let full = grid.times(self.vision.side());
        let trim = |length: usize, covered: f64| length - (length - ((covered + 5e-8) as usize).min(length)) / 2 * 2;
        if size.aspect() > full.aspect() {
            Size { height: trim(full.height, full.width as f64 / size.aspect()), ..full }
        } else {
            Size { width: trim(full.width, full.height as f64 * size.aspect()), ..full }
        }
    }

    fn within_budget(&self, tokens: Size) -> Size {
        let excess = (tokens.area() as f64 / (self.max_tiles * self.vision.side().pow(2)) as f64).sqrt();
        // Python's floor division, which works from the exact remainder.
        let shrink = |length: usize| ((length as f64 - length as f64 % excess) / excess).round() as usize;
        if excess > 1.1 { Size { width: shrink(tokens.width), height: shrink(tokens.height) } } else { tokens }
    }
}

fn centred(image: &RgbImage, canvas: Size, colour: [u8; 3]) -> RgbImage {
    let mut padded = RgbImage::from_pixel(canvas.width as u32, canvas.height as u32, image::Rgb(colour));
    let (left, top) = ((padded.width() - image.width()) / 2, (padded.height() - image.height()) / 2);
    image::imageops::replace(&mut padded, image, left.into(), top.into());
    padded
}

fn padded_square(size: Size) -> Region {
    let edge = size.width.max(size.height) as f32;
    let (x, y) = ((edge / size.width as f32 - 1.0) / 2.0, (edge / size.height as f32 - 1.0) / 2.0);
    [-x, -y, 1.0 + x, 1.0 + y]
}

impl Family for OneVision {
    fn conventions(&self) -> Conventions {
        Conventions::QWEN2
    }

    fn normalisation(&self) -> Normalisation {
        self.normalisation
    }

    fn layout(&self, size: Size, detail: Detail, alone: bool) -> Layout {
        let split = (alone && detail == Detail::Native).then(|| self.best_grid(size));
        let token_grid = split.map(|grid| self.unpadded(size, grid));
        let base = if split.is_some() { WHOLE } else { padded_square(size) };
        let mut regions: Vec<_> = divide(base, Size::square(self.vision.side())).map(Some).collect();
        // A newline token ends each row of the grid, or else the image.
        match token_grid.map(|tokens| self.within_budget(tokens)) {
            Some(tokens) => divide(WHOLE, Size { width: 1, ..tokens })
                .for_each(|row| regions.extend(divide(row, Size { height: 1, ..tokens }).map(Some).chain([None]))),
            None => regions.push(None),
        }
        Layout {
            tile: Size::square(self.vision.image_size),
            split,
            token_grid,
            text: "<image>".repeat(regions.len()),
            regions,
        }
    }

    fn tiles(&self, image: &RgbImage, layout: &Layout) -> Vec<RgbImage> {
        let Some(grid) = layout.split else {
            let image = shrink_to_fit(image, MAX_SQUARE_EDGE);
            let grey = self.normalisation.mean.map(|mean| (mean * 255.0) as u8);
            let square = centred(&image, Size::square(image.width().max(image.height()) as usize), grey);
            return vec![resize(&square, layout.tile, self.filter)];
        };
        let (size, canvas) = (Size::of(image), grid.times(self.vision.image_size));
        let (across, down) = (canvas.width as f64 / size.width as f64, canvas.height as f64 / size.height as f64);
        let fitted = if across < down {
            Size { height: canvas.height.min((size.height as f64 * across).ceil() as usize), ..canvas }
        } else {
            Size { width: canvas.width.min((size.width as f64 * down).ceil() as usize), ..canvas }
        };
        let mut tiles = vec![resize(image, layout.tile, self.filter)];
        tiles.extend(cut(&centred(&resize(image, fitted, self.filter), canvas, [0; 3]), self.vision.image_size));
        tiles
    }

    fn load_tower(&self, weights: &Weights, text_width: usize) -> Result<Box<dyn Tower>> {
        Ok(Box::new(tower::OneVisionTower::load(weights, self, text_width)?))
    }
}
