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

pub struct Signature {
    layout: Layout,
    pub name: &'static str,
    /// Those that tell it. `|` separates a column's names.
    pub columns: &'static str,
}

/// Most specific first.
#[rustfmt::skip]
pub const LAYOUTS: [Signature; 11] = [
    Signature { layout: Layout::Winoground, name: "Winoground", columns: "image_0 image_1 caption_0 caption_1 collapsed_tag" },
    Signature { layout: Layout::Pairs, name: "pairs", columns: "image_0 image_1 caption_0 caption_1" },
    Signature { layout: Layout::VisMin, name: "VisMin", columns: "image_0 image_1 text_0 text_1" },
    Signature { layout: Layout::MuirBench, name: "MuirBench", columns: "question options answer image_list" },
    Signature { layout: Layout::Mantis, name: "Mantis-Eval", columns: "question question_type images answer" },
    Signature { layout: Layout::Nlvr2, name: "NLVR2", columns: "identifier sentence label" },
    Signature { layout: Layout::Blink, name: "BLINK", columns: "prompt image_1 choices answer" },
    Signature { layout: Layout::Mmiu, name: "MMIU", columns: "question options input_image_path output" },
    Signature { layout: Layout::Mirb, name: "MIRB", columns: "questions answers image_list|images" },
    Signature { layout: Layout::MvBench, name: "MVBench", columns: "video question candidates answer" },
    Signature { layout: Layout::Questions, name: "questions", columns: "images question answer" },
];

impl Layout {
    pub fn name(self) -> &'static str {
        LAYOUTS.iter().find(|entry| entry.layout == self).map_or("", |entry| entry.name)
    }

    pub fn has_pairs(self) -> bool {
        matches!(self, Self::Pairs | Self::Winoground | Self::VisMin)
    }

    pub fn detect(columns: &[String]) -> Option<Self> {
        let has = |names: &str| names.split('|').any(|name| columns.iter().any(|column| column == name));
        LAYOUTS.iter().find(|entry| entry.columns.split(' ').all(has)).map(|entry| entry.layout)
    }
}
