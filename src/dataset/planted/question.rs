//! One question of the audit.

use crate::dataset::source::Source;
use strum::{Display, VariantArray};

#[derive(Debug, Clone, Copy, PartialEq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum FactKind {
    Receipt,
    Word,
    Colour,
    /// Yes or no, about what another image holds.
    Absent,
    Table,
    Shape,
    /// Yes or no, about what the asked image holds.
    Present,
    Count,
    /// One item for each image.
    Each,
    /// The user's photos, whose facts are what the model says of each alone.
    Photo,
}

#[derive(Clone)]
pub struct Planted {
    pub kind: FactKind,
    pub images: Vec<Source>,
    /// Each image's fact in all its spellings, in lower case. Photos have none.
    pub facts: Vec<Vec<String>>,
    /// What else each image alone holds, such as a table's other numbers. It can leak, and is never right.
    pub side_facts: Vec<Vec<String>>,
    pub prompt: String,
    /// The same question, for one image that is sent alone.
    pub alone_prompt: String,
    /// The asked image, from 0. `None` asks about each.
    pub place: Option<usize>,
    /// For yes or no: the image that holds the thing.
    pub holder: Option<usize>,
    /// Whether the images have one size, or no two neighbours do. Unknown for photos.
    pub has_equal_sizes: Option<bool>,
}

#[cfg(test)]
impl Planted {
    /// `facts` have their spellings between bars.
    pub fn for_grading(kind: FactKind, facts: &[&str]) -> Self {
        Self {
            kind,
            images: facts.iter().map(|_| Source::File("".into())).collect(),
            facts: facts.iter().map(|fact| fact.split('|').map(String::from).collect()).collect(),
            side_facts: Vec::new(),
            prompt: String::new(),
            alone_prompt: String::new(),
            place: None,
            holder: None,
            has_equal_sizes: None,
        }
    }
}
