//! The flags that say how pairs among a prompt's images are probed.

use crate::analysis::{Captions, PairsRequest, ProbeRequest, Request};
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

#[derive(clap::Args)]
pub struct PairArguments {
    /// The two images that the leakage questions are about [default: 1,2]
    #[arg(long, value_name = "K,K")]
    pair: Option<String>,
    #[command(flatten)]
    captions: CaptionArguments,
}

/// From 0.
fn image(text: &str, flag: &str, images: usize) -> Result<usize> {
    match text.trim().parse::<usize>() {
        Ok(number) if (1..=images).contains(&number) => Ok(number - 1),
        _ => misuse!("{flag} names image {text:?}; give a number from 1 to {images}"),
    }
}

fn pair(text: &str, flag: &str, images: usize) -> Result<[usize; 2]> {
    match text.split(',').map(|part| image(part, flag, images)).collect::<Result<Vec<_>>>()?[..] {
        [first, second] if first != second => Ok([first, second]),
        _ => misuse!("{flag} takes two different images, such as 1,2"),
    }
}

impl CaptionArguments {
    /// With the pictures, the system prompt and the settings of `request`.
    pub fn pairs(&self, request: &Request) -> Result<PairsRequest> {
        let images = request.pictures.len();
        let own = self
            .caption_of
            .as_chunks()
            .0
            .iter()
            .map(|[number, text]| Ok((image(number, "--caption-of", images)?, text.clone())));
        let merged = self
            .merged_of
            .as_chunks()
            .0
            .iter()
            .map(|[numbers, text]| Ok((pair(numbers, "--merged-of", images)?, text.clone())));
        Ok(PairsRequest {
            pictures: request.pictures.clone(),
            system: request.system.clone(),
            captions: Captions { own: own.collect::<Result<_>>()?, merged: merged.collect::<Result<_>>()? },
            fixed_order: self.fixed_order,
            settings: request.settings.clone(),
        })
    }
}

impl PairArguments {
    /// `None` with one image.
    pub fn probe(&self, request: &Request) -> Result<Option<([usize; 2], ProbeRequest)>> {
        let pair = self.pair.as_ref().map_or(Ok([0, 1]), |text| pair(text, "--pair", request.pictures.len()))?;
        Ok(self.captions.pairs(request)?.probe(pair).map(|probe| (pair, probe)))
    }
}
