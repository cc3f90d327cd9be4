//! A recipe as its file declares it, for any number of images. Images and places count from 1.

use crate::method::{Layers, Noise};
use crate::model::{Head, Span};
use serde::{Deserialize, Serialize};

pub const RECIPE_VERSION: u64 = 1;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecipeFile {
    pub version: u64,
    pub name: String,
    /// Where α starts.
    #[serde(skip_serializing_if = "is_default")]
    pub alpha: Option<f64>,
    /// Overrides the settings' noise.
    #[serde(skip_serializing_if = "is_default")]
    pub noise: Option<Noise>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cutoff: bool,
    #[serde(rename = "pass", alias = "passes")]
    pub passes: Vec<DeclaredPass>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DeclaredPass {
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub for_each: Option<Repeat>,
    /// The image in each place. Without it, each stands in its own.
    #[serde(skip_serializing_if = "is_default")]
    pub images: Option<Order>,
    #[serde(skip_serializing_if = "is_default")]
    pub masked: Option<Masked>,
    #[serde(skip_serializing_if = "is_default")]
    pub weight: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub weight_per_alpha: f64,
    #[serde(skip_serializing_if = "is_default")]
    pub times: Option<Factor>,
    #[serde(rename = "edit", alias = "edits", skip_serializing_if = "is_default")]
    pub edits: Vec<DeclaredEdit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Repeat {
    /// Once for each place, which is that pass's own.
    Image,
    /// Likewise, for each image that the question is about.
    Asked,
    /// Likewise, for each of the other images.
    Unasked,
    /// Once for each of the N − 1 other rotations.
    Rotation,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(
    rename_all = "lowercase",
    expecting = "write \"reversed\", \"own\", \"asked\", \"unasked\", or the image in each place, such as [2, 1]"
)]
pub enum Order {
    Reversed,
    /// A copy of the pass's own image in every place.
    Own,
    /// Every other place takes a copy of the nearest asked image.
    Asked,
    Unasked,
    #[serde(untagged)]
    Listed(Vec<usize>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(
    rename_all = "lowercase",
    expecting = "write \"all\", \"own\", \"others\", \"asked\", \"unasked\", or a list of places, such as [2]"
)]
pub enum Masked {
    All,
    Own,
    Others,
    Asked,
    Unasked,
    #[serde(untagged)]
    Places(Vec<usize>),
}

/// What a pass's weight is multiplied by.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Factor {
    /// The number of images.
    Images,
    /// One over the number of its repeats.
    Mean,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EditKind {
    Knockout,
    Scale,
}

/// Not an enum, since serde could then not say which field is wrong.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeclaredEdit {
    pub kind: EditKind,
    /// What is hidden, or scaled.
    pub span: DeclaredSpan,
    /// The tokens that a knockout hides `span` from.
    #[serde(skip_serializing_if = "is_default")]
    pub readers: Option<DeclaredSpan>,
    /// What a scaling multiplies by.
    #[serde(skip_serializing_if = "is_default")]
    pub gain: Option<f64>,
    /// `None` means all layers.
    #[serde(skip_serializing_if = "is_default")]
    pub layers: Option<Layers>,
    /// The only heads that a knockout acts in.
    #[serde(skip_serializing_if = "is_default")]
    pub heads: Option<Vec<Head>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum DeclaredSpan {
    /// The image of a pass that is repeated for each.
    Own,
    Asked,
    Unasked,
    Fixed(Span),
}

impl From<DeclaredSpan> for String {
    fn from(span: DeclaredSpan) -> Self {
        match span {
            DeclaredSpan::Own => "own".into(),
            DeclaredSpan::Asked => "asked".into(),
            DeclaredSpan::Unasked => "unasked".into(),
            DeclaredSpan::Fixed(span) => span.to_string(),
        }
    }
}

impl TryFrom<String> for DeclaredSpan {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let place = name.strip_prefix("image ").and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
        let named = [Span::Images, Span::Delimiters, Span::Question, Span::Reply, Span::All];
        let known = named.into_iter().chain(place.map(Span::Image)).map(Self::Fixed).chain([
            Self::Own,
            Self::Asked,
            Self::Unasked,
        ]);
        known.into_iter().find(|&span| String::from(span) == name).ok_or_else(|| {
            format!("{name:?} is no span; write \"image 1\", \"own\", \"asked\", \"unasked\", \"images\", \"delimiters\", \"question\", \"reply\" or \"all\"")
        })
    }
}
