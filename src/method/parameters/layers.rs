//! A band of the decoder's layers, as users write it.

use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Both ends are included, and layers count from 0. In JSON it is `[first, last]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "[usize; 2]", into = "[usize; 2]")]
pub struct Layers {
    pub first: usize,
    pub last: usize,
}

impl Layers {
    /// The band's layers, or all layers without a band.
    pub fn range(band: Option<Self>) -> Range<usize> {
        band.map_or(0..usize::MAX, |band| band.first..band.last.saturating_add(1))
    }

    /// All `depth` layers, in up to `count` bands of about one size.
    pub fn split(depth: usize, count: usize) -> Vec<Self> {
        let count = count.min(depth);
        (0..count).map(|band| Self { first: band * depth / count, last: (band + 1) * depth / count - 1 }).collect()
    }

    /// The part of `band` that a model of `depth` layers has.
    pub fn within(band: Option<Self>, depth: usize) -> Self {
        let top = depth.saturating_sub(1);
        band.map_or(Self { first: 0, last: top }, |band| Self { first: band.first.min(top), last: band.last.min(top) })
    }
}

impl TryFrom<[usize; 2]> for Layers {
    type Error = String;

    fn try_from([first, last]: [usize; 2]) -> Result<Self, String> {
        if first > last {
            return Err(format!("layer {first} comes after layer {last}; give the first layer first"));
        }
        Ok(Self { first, last })
    }
}

impl From<Layers> for [usize; 2] {
    fn from(band: Layers) -> Self {
        [band.first, band.last]
    }
}

impl std::str::FromStr for Layers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
        match [first, last].map(|layer| layer.trim().parse()) {
            [Ok(first), Ok(last)] => [first, last].try_into(),
            _ => Err("write the first and the last layer, from 0, such as 0-3".into()),
        }
    }
}

impl std::fmt::Display for Layers {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}-{}", self.first, self.last)
    }
}
