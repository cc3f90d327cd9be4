//! Resizing that equals Pillow's to the bit: fixed-point weights, and 8-bit rounding between the two passes.
//! Resizing crates differ from it by a level or more, which is enough to move logits.

use image::RgbImage;
use rayon::prelude::*;
use std::f64::consts::PI;

const FRACTION_BITS: u32 = 22;
const HALF: i32 = 1 << (FRACTION_BITS - 1);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Filter {
    Bilinear,
    Bicubic,
    Lanczos,
}

impl Filter {
    fn radius(self) -> f64 {
        match self {
            Self::Bilinear => 1.0,
            Self::Bicubic => 2.0,
            Self::Lanczos => 3.0,
        }
    }

    fn weight(self, offset: f64) -> f64 {
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { (x * PI).sin() / (x * PI) };
        match (self, offset.abs()) {
            (_, x) if x >= self.radius() => 0.0,
            (Self::Bilinear, x) => 1.0 - x,
            (Self::Bicubic, x) if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
            (Self::Bicubic, x) => (((x - 5.0) * x + 8.0) * x - 4.0) * -0.5,
            (Self::Lanczos, x) => sinc(x) * sinc(x / 3.0),
        }
    }
}

/// The source pixels that make one output pixel.
struct Taps {
    first: usize,
    weights: Vec<i32>,
}

fn taps(from: u32, to: u32, filter: Filter) -> Vec<Taps> {
    let scale = f64::from(from) / f64::from(to);
    let stretch = scale.max(1.0);
    let reach = filter.radius() * stretch;
    let of_pixel = |index: u32| {
        let centre = (f64::from(index) + 0.5) * scale;
        let first = (centre - reach + 0.5) as usize;
        let end = ((centre + reach + 0.5) as usize).min(from as usize);
        let exact: Vec<f64> =
            (first..end).map(|x| filter.weight((x as f64 - centre + 0.5) * (1.0 / stretch))).collect();
        let total: f64 = exact.iter().sum();
        let fixed = |weight: &f64| (weight / total * f64::from(1 << FRACTION_BITS)).round() as i32;
        Taps { first, weights: exact.iter().map(fixed).collect() }
    };
    (0..to).map(of_pixel).collect()
}

fn level(sum: i32) -> u8 {
    (sum >> FRACTION_BITS).clamp(0, 255) as u8
}

fn resize_width(image: &RgbImage, width: u32, filter: Filter) -> RgbImage {
    let taps = taps(image.width(), width, filter);
    let mut result = RgbImage::new(width, image.height());
    let rows = result.par_chunks_mut(width as usize * 3).zip(image.par_chunks(image.width() as usize * 3));
    rows.for_each(|(row, source)| {
        let source = source.as_chunks::<3>().0;
        for (pixel, taps) in row.as_chunks_mut::<3>().0.iter_mut().zip(&taps) {
            let mut sums = [HALF; 3];
            for (value, weight) in source[taps.first..].iter().zip(&taps.weights) {
                sums = [0, 1, 2].map(|c| sums[c] + i32::from(value[c]) * weight);
            }
            *pixel = sums.map(level);
        }
    });
    result
}

fn resize_height(image: &RgbImage, height: u32, filter: Filter) -> RgbImage {
    let stride = image.width() as usize * 3;
    let mut result = RgbImage::new(image.width(), height);
    result.par_chunks_mut(stride).zip(taps(image.height(), height, filter)).for_each(|(row, taps)| {
        let mut sums = vec![HALF; stride];
        for (source, weight) in image.chunks(stride).skip(taps.first).zip(&taps.weights) {
            sums.iter_mut().zip(source).for_each(|(sum, &value)| *sum += i32::from(value) * weight);
        }
        row.iter_mut().zip(sums).for_each(|(value, sum)| *value = level(sum));
    });
    result
}

pub fn resize(image: &RgbImage, width: u32, height: u32, filter: Filter) -> RgbImage {
    match (image.width() == width, image.height() == height) {
        (true, true) => image.clone(),
        (true, false) => resize_height(image, height, filter),
        (false, true) => resize_width(image, width, filter),
        // Pillow swaps its passes for a very tall image that shrinks.
        _ if u64::from(image.height()) > 100 * u64::from(image.width()) && height < image.height() => {
            resize_width(&resize_height(image, height, filter), width, filter)
        }
        _ => resize_height(&resize_width(image, width, filter), height, filter),
    }
}
