//! Which data set a file is, told from its columns.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    Pairs,
    Questions,
    Winoground,
    VisMin,
    Mantis,
    MuirBench,
    Nlvr2,
    Blink,
    Mmiu,
    Mirb,
    MvBench,
}

/// Each layout's name and telling columns, most specific first. `|` separates a column's names.
pub const LAYOUTS: [(Layout, &str, &str); 11] = [
    (Layout::Winoground, "Winoground", "image_0 image_1 caption_0 caption_1 collapsed_tag"),
    (Layout::Pairs, "pairs", "image_0 image_1 caption_0 caption_1"),
    (Layout::VisMin, "VisMin", "image_0 image_1 text_0 text_1"),
    (Layout::MuirBench, "MuirBench", "question options answer image_list"),
    (Layout::Mantis, "Mantis-Eval", "question question_type images answer"),
    (Layout::Nlvr2, "NLVR2", "identifier sentence label"),
    (Layout::Blink, "BLINK", "prompt image_1 choices answer"),
    (Layout::Mmiu, "MMIU", "question options input_image_path output"),
    (Layout::Mirb, "MIRB", "questions answers image_list|images"),
    (Layout::MvBench, "MVBench", "video question candidates answer"),
    (Layout::Questions, "questions", "images question answer"),
];

impl Layout {
    pub fn name(self) -> &'static str {
        LAYOUTS.iter().find(|entry| entry.0 == self).map_or("", |entry| entry.1)
    }

    pub fn has_pairs(self) -> bool {
        matches!(self, Self::Pairs | Self::Winoground | Self::VisMin)
    }

    pub fn detect(columns: &[String]) -> Option<Self> {
        let has = |names: &str| names.split('|').any(|name| columns.iter().any(|column| column == name));
        LAYOUTS.iter().find(|(.., needed)| needed.split(' ').all(has)).map(|entry| entry.0)
    }
}
