//! The flags that say how pairs among a prompt's images are probed.

use crate::analysis::{Captions, PairsRequest, Request};
use crate::error::{Result, misuse};

#[derive(clap::Args)]
pub struct CaptionArguments {
    /// Your caption of image K; repeat it for more [default: drafted by the model]
    #[arg(long, num_args = 2, value_names = ["K", "TEXT"], allow_hyphen_values = true)]
    caption_of: Vec<String>,
    /// Your caption of two images together [default: their captions joined by "and"]
    #[arg(long, num_args = 2, value_names = ["K,K", "TEXT"], allow_hyphen_values = true)]
    merged_of: Vec<String>,
    /// Keep the merged option at the letter C, as the paper's authors do
    #[arg(long)]
    fixed_order: bool,
}

/// The image that `text` numbers, from 0.
fn image(text: &str, flag: &str, images: usize) -> Result<usize> {
    match text.trim().parse::<usize>() {
        Ok(number) if (1..=images).contains(&number) => Ok(number - 1),
        _ => misuse!("{flag} names image {text:?}; give a number from 1 to {images}"),
    }
}

pub fn pair(text: &str, flag: &str, images: usize) -> Result<[usize; 2]> {
    match text.split(',').map(|part| image(part, flag, images)).collect::<Result<Vec<_>>>()?[..] {
        [first, second] if first != second => Ok([first, second]),
        _ => misuse!("{flag} takes two different images, such as 1,2"),
    }
}

impl CaptionArguments {
    /// The pairs take the pictures, the system prompt and the settings of `request`.
    pub fn pairs(&self, request: &Request) -> Result<PairsRequest> {
        let images = request.pictures.len();
        let mut captions = Captions::default();
        for [number, text] in self.caption_of.as_chunks().0 {
            captions.own.insert(image(number, "--caption-of", images)?, text.clone());
        }
        for [numbers, text] in self.merged_of.as_chunks().0 {
            captions.merged.push((pair(numbers, "--merged-of", images)?, text.clone()));
        }
        Ok(PairsRequest {
            pictures: request.pictures.clone(),
            system: request.system.clone(),
            captions,
            fixed_order: self.fixed_order,
            settings: request.settings.clone(),
        })
    }
}
