//! An image, cut from some of the tokens that could read it.

use crate::method::Pass;
use crate::model::{Edit, Span};
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display, strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Reader {
    /// The other images.
    Images,
    Question,
    Reply,
    All,
}

impl Reader {
    /// The readers' name, as the object of "cut from".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Images => "the other images",
            Self::Question => "the question",
            Self::Reply => "the reply",
            Self::All => "everything",
        }
    }

    fn span(self) -> Span {
        match self {
            Self::Images => Span::Images,
            Self::Question => Span::Question,
            Self::Reply => Span::Reply,
            Self::All => Span::All,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Knockout {
    /// The image that is cut, from 0.
    pub image: usize,
    pub reader: Reader,
    pub layers: Range<usize>,
}

impl Knockout {
    /// The baseline pass over `images` images, with this cut.
    pub fn pass(&self, images: usize) -> Pass {
        let edit = Edit::knockout(Span::Image(self.image), self.reader.span(), self.layers.clone());
        Pass { edits: vec![edit], ..Pass::baseline(images) }
    }

    /// The first and the last layer, such as "0–5".
    pub fn layer_text(&self) -> String {
        match self.layers.len() {
            1 => self.layers.start.to_string(),
            _ => format!("{}–{}", self.layers.start, self.layers.end.saturating_sub(1)),
        }
    }
}

impl std::fmt::Display for Knockout {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let noun = if self.layers.len() == 1 { "layer" } else { "layers" };
        write!(formatter, "image {} cut from {} in {noun} {}", self.image + 1, self.reader.phrase(), self.layer_text())
    }
}
