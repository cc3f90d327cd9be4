//! Finds whether a picture is a page of text, and how tall its letters are.

use image::imageops::{grayscale, thumbnail};
use image::{GrayImage, RgbImage};
use std::collections::BTreeMap;

/// A larger picture is shrunk to this first.
const LONGEST_EDGE: u32 = 2400;
/// The paper's shade is taken anew in each square of this edge, since a photographed page is lit unevenly.
const BLOCK: u32 = 48;
/// Differences from the paper's shade, out of 255.
const INK_CONTRAST: u8 = 48;
const PAPER_CONTRAST: u8 = 14;
/// Grass and fur have many small marks as well, but no flat paper between them.
const LEAST_PAPER_SHARE: f32 = 0.6;
const LEAST_LETTERS: usize = 60;
/// Of all marks, those that stand in a line with the next.
const LEAST_ALIGNED_SHARE: f32 = 0.5;

/// The box around some connected ink.
#[derive(Clone, Copy)]
struct Mark {
    left: u32,
    right: u32,
    top: u32,
    bottom: u32,
}

impl Mark {
    fn height(self) -> u32 {
        self.bottom - self.top + 1
    }
}

/// Each pixel's distance from the median shade of its block.
fn contrasts(mut grey: GrayImage) -> GrayImage {
    let (width, height) = grey.dimensions();
    for top in (0..height).step_by(BLOCK as usize) {
        for left in (0..width).step_by(BLOCK as usize) {
            let places =
                || (top..height.min(top + BLOCK)).flat_map(|y| (left..width.min(left + BLOCK)).map(move |x| (x, y)));
            let mut shades: Vec<u8> = places().map(|place| grey[place][0]).collect();
            let middle = shades.len() / 2;
            let paper = *shades.select_nth_unstable(middle).1;
            places().for_each(|place| grey[place][0] = grey[place][0].abs_diff(paper));
        }
    }
    grey
}

/// Erases the ink that is connected to `start`, and gives its box.
fn take_mark(contrasts: &mut GrayImage, start: (u32, u32)) -> Mark {
    let mut mark = Mark { left: start.0, right: start.0, top: start.1, bottom: start.1 };
    let mut waiting = vec![start];
    while let Some((x, y)) = waiting.pop() {
        let Some(pixel) = contrasts.get_pixel_mut_checked(x, y).filter(|pixel| pixel[0] >= INK_CONTRAST) else {
            continue;
        };
        pixel[0] = 0;
        mark =
            Mark { left: mark.left.min(x), right: mark.right.max(x), top: mark.top.min(y), bottom: mark.bottom.max(y) };
        waiting.extend([(x + 1, y), (x.wrapping_sub(1), y), (x, y + 1), (x, y.wrapping_sub(1))]);
    }
    mark
}

/// The median height of the letters of a page, in pixels. `None` for a picture without lines of text.
pub fn letter_height(picture: &RgbImage) -> Option<f32> {
    let factor = picture.width().max(picture.height()).div_ceil(LONGEST_EDGE);
    let (width, height) = ((picture.width() / factor).max(1), (picture.height() / factor).max(1));
    let grey = grayscale(picture);
    let mut contrasts = contrasts(if factor > 1 { thumbnail(&grey, width, height) } else { grey });
    let paper = contrasts.iter().filter(|&&contrast| contrast <= PAPER_CONTRAST).count();
    if (paper as f32) < LEAST_PAPER_SHARE * contrasts.len() as f32 {
        return None;
    }
    let mut marks = BTreeMap::new();
    for place in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        if contrasts[place][0] >= INK_CONTRAST {
            let mark = take_mark(&mut contrasts, place);
            marks.extend((mark.height() >= 4).then_some(((mark.bottom, mark.left), mark)));
        }
    }
    let has_next_letter = |mark: &&Mark| {
        let is_alike = |next: &Mark| next.height() <= 2 * mark.height() && mark.height() <= 2 * next.height();
        let after = |bottom: u32| marks.range((bottom, mark.right)..=(bottom, mark.right + mark.height()));
        (mark.bottom - 1..=mark.bottom + 1).flat_map(after).any(|(_, next)| next.left > mark.left && is_alike(next))
    };
    let mut heights: Vec<u32> = marks.values().filter(has_next_letter).map(|mark| mark.height()).collect();
    heights.sort_unstable();
    let is_page = heights.len() >= LEAST_LETTERS && heights.len() as f32 >= LEAST_ALIGNED_SHARE * marks.len() as f32;
    is_page.then(|| (heights[heights.len() / 2] * factor) as f32)
}
