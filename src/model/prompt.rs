//! From a user's message to token ids, positions and the places of its images.

use crate::error::{Result, fail};
use std::ops::Range;
use std::sync::Arc;
use super::checkpoint::Checkpoint;
use super::decoder::Position;
use super::family::{Detail, Layout, Size};
use super::tokenizer::Tokenizer;

#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Text(String),
    /// From 0.
    Image(usize),
}

/// Splits `text` at `{1}`, `{2}` and so on, up to `images`. Other braces stay text.
pub fn place_images(text: &str, images: usize) -> Vec<Part> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (at, _) in text.match_indices('{') {
        if let Some(number) = (1..=images).find(|number| text[at..].starts_with(&format!("{{{number}}}"))) {
            parts.extend([Part::Text(text[start..at].to_owned()), Part::Image(number - 1)]);
            start = at + number.to_string().len() + 2;
        }
    }
    parts.push(Part::Text(text[start..].to_owned()));
    parts
}

/// Text up to the end of one image, or the text after the last. Passes share caches chunk by chunk.
#[derive(Debug, Clone)]
pub struct Chunk {
    pub range: Range<usize>,
    pub image: Option<usize>,
    /// Where that image's tokens are in the prompt.
    pub image_tokens: Vec<usize>,
}

#[derive(Debug, Clone)]
pub struct Prompt {
    /// The rendered template, with one placeholder for each image.
    pub text: String,
    pub ids: Vec<u32>,
    pub positions: Vec<Position>,
    pub chunks: Vec<Chunk>,
    /// By image number, not by place in the text.
    pub layouts: Vec<Arc<Layout>>,
}

impl Checkpoint {
    /// Images that `parts` does not place go first. `reply_start` is appended to the prompt.
    pub fn prompt(&self, sizes: &[Size], parts: &[Part], reply_start: &str, detail: Detail) -> Result<Prompt> {
        let conventions = self.family.conventions();
        let layouts: Vec<_> =
            sizes.iter().map(|&size| Arc::new(self.family.layout(size, detail, sizes.len() == 1))).collect();
        let mut order: Vec<usize> = (0..sizes.len()).filter(|&image| !parts.contains(&Part::Image(image))).collect();
        let (mut leading, mut message) = (order.len(), String::new());
        // Some templates move image items to the front, so only those that are there already are given as items.
        for part in parts {
            match part {
                Part::Text(text) => message += &self.tokenizer.guard(text, conventions.placeholder),
                Part::Image(image) => {
                    order.push(*image);
                    if message.is_empty() { leading += 1 } else { message += conventions.inline_image }
                }
            }
        }
        let text = self.template.render(leading, &message)?;
        let pieces: Vec<&str> = text.split(conventions.placeholder).collect();
        if pieces.len() != order.len() + 1 {
            fail!(
                "the model's chat template does not write {} for each image; use the base model's template",
                conventions.placeholder
            );
        }
        let expansions = order.iter().map(|&image| layouts[image].text.as_str()).chain([""]);
        let expanded: String = pieces.iter().zip(expansions).flat_map(|(piece, image)| [piece, image]).collect();
        let ids = [self.tokenizer.encode_template(&expanded)?, self.tokenizer.encode(reply_start)?].concat();

        let image_token = self.tokenizer.control_id(conventions.image_token);
        let mut places = (0..ids.len()).filter(|&at| Some(ids[at]) == image_token);
        let (mut chunks, mut start) = (Vec::new(), 0);
        for image in order {
            let image_tokens: Vec<usize> = places.by_ref().take(layouts[image].regions.len()).collect();
            let Some(end) = image_tokens.last().map(|last| last + 1) else {
                fail!(
                    "the model's tokenizer lacks the token {}; use the base model's tokenizer",
                    conventions.image_token
                );
            };
            chunks.push(Chunk { range: start..end, image: Some(image), image_tokens });
            start = end;
        }
        if start == ids.len() {
            fail!("the model's chat template does not start a reply; use the base model's template");
        }
        chunks.push(Chunk { range: start..ids.len(), image: None, image_tokens: Vec::new() });
        let positions = positions(&chunks, |image| layouts[image].token_grid.filter(|_| conventions.grid_positions));
        Ok(Prompt { text: Tokenizer::unguard(&text) + reply_start, ids, positions, chunks, layouts })
    }
}

/// Text counts up by one. Under M-RoPE an image takes one time, and only as many positions as its longer edge.
fn positions(chunks: &[Chunk], grid_of: impl Fn(usize) -> Option<Size>) -> Vec<Position> {
    let (mut positions, mut next) = (Vec::new(), 0);
    for chunk in chunks {
        let grid = chunk.image.and_then(&grid_of).unwrap_or(Size::square(0));
        let text = (chunk.range.len() - grid.area()) as u32;
        positions.extend((next..next + text).map(|at| [at; 3]));
        next += text;
        positions.extend(grid.cells().map(|(column, row)| [next, next + row as u32, next + column as u32]));
        next += grid.width.max(grid.height) as u32;
    }
    positions
}
