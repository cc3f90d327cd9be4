//! Which data set a file is, told from its columns.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    #[default]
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
    VlmEvalKit,
    ShareGpt,
    /// A log of chat requests, which is told by its JSON.
    Requests,
    /// The audit's own questions, which have no file.
    Planted,
}

/// The names of our own questions' columns, which `|` separates. The first is the usual one.
pub const IMAGES: &str =
    "images|image_list|image_paths|image_files|file_names|image|image_path|image_file|file_name|img";
pub const QUESTION: &str = "question|query|prompt";
pub const OPTIONS: &str =
    "options|choices|candidates|answer_choices|answer_options|choice_list|option_list|alternatives";
pub const ANSWER: &str =
    "answer|answers|correct_answer|gt_answer|ground_truth|answer_index|answer_idx|correct_index|label|gt|gold";
pub const TURNS: &str = "messages|conversations|conversation";
/// Where the rows of TRL and ms-swift keep a question, and its answer, outside their messages.
pub const OUTER_QUESTION: &str = "prompt|query";
pub const OUTER_ANSWER: &str = "completion|chosen|solution|response";
const NUMBERED_IMAGES: &str = "image_0|image_1|image0|image1|image_a";

pub struct Signature {
    layout: Layout,
    pub name: &'static str,
    /// The columns that tell the layout. `|` separates a column's names.
    pub columns: &'static [&'static str],
}

/// Most specific first. A benchmark is told by columns that a user's own table would not have by chance.
#[rustfmt::skip]
pub const LAYOUTS: [Signature; 15] = [
    Signature { layout: Layout::Winoground, name: "Winoground", columns: &["image_0", "image_1", "caption_0", "caption_1", "collapsed_tag"] },
    Signature { layout: Layout::Pairs, name: "pairs", columns: &["image_0", "image_1", "caption_0", "caption_1"] },
    Signature { layout: Layout::VisMin, name: "VisMin", columns: &["image_0", "image_1", "text_0", "text_1"] },
    Signature { layout: Layout::MuirBench, name: "MuirBench", columns: &["question", "options", "answer", "image_list", "counterpart_idx|image_relation"] },
    Signature { layout: Layout::Mantis, name: "Mantis-Eval", columns: &["id", "question_type", "question", "images", "options", "answer", "category"] },
    Signature { layout: Layout::Nlvr2, name: "NLVR2", columns: &["identifier", "sentence", "label"] },
    Signature { layout: Layout::Blink, name: "BLINK", columns: &["sub_task", "prompt", "image_1", "choices", "answer"] },
    Signature { layout: Layout::Mmiu, name: "MMIU", columns: &["question", "options", "input_image_path", "output"] },
    Signature { layout: Layout::Mirb, name: "MIRB", columns: &["questions", "answers", "image_list|images"] },
    Signature { layout: Layout::MvBench, name: "MVBench", columns: &["video", "question", "candidates", "answer"] },
    Signature { layout: Layout::VlmEvalKit, name: "VLMEvalKit", columns: &["index", "image|image_path", "question", "answer"] },
    Signature { layout: Layout::Questions, name: "questions", columns: &[IMAGES, QUESTION, ANSWER] },
    Signature { layout: Layout::Questions, name: "questions", columns: &[NUMBERED_IMAGES, QUESTION, ANSWER] },
    Signature { layout: Layout::ShareGpt, name: "ShareGPT", columns: &[TURNS] },
    Signature { layout: Layout::ShareGpt, name: "ShareGPT", columns: &[OUTER_QUESTION, OUTER_ANSWER] },
];

impl Layout {
    pub fn name(self) -> &'static str {
        match self {
            Self::Requests => "chat requests",
            Self::Planted => "planted facts",
            _ => LAYOUTS.iter().find(|entry| entry.layout == self).map_or("", |entry| entry.name),
        }
    }

    pub fn has_pairs(self) -> bool {
        matches!(self, Self::Pairs | Self::Winoground | Self::VisMin)
    }

    /// Whether the layout's answers are read as those of our own questions are.
    pub fn takes_answer_forms(self) -> bool {
        matches!(self, Self::Questions | Self::Mantis | Self::MuirBench | Self::VlmEvalKit)
    }

    /// Columns of the benchmark that look as if they mattered, and that its own prompt does not use either.
    pub fn idle_columns(self) -> &'static [&'static str] {
        match self {
            Self::VisMin => &["text_question_0", "text_question_1", "image_question_0", "image_question_1"],
            Self::MuirBench => &["image_relation"],
            Self::Nlvr2 => &["query"],
            Self::Blink => &["question"],
            Self::VlmEvalKit => &["image_path", "l2_category"],
            _ => &[],
        }
    }

    pub fn detect(columns: &[String]) -> Option<Self> {
        let has = |names: &str| names.split('|').any(|name| columns.iter().any(|column| column == name));
        LAYOUTS.iter().find(|entry| entry.columns.iter().copied().all(has)).map(|entry| entry.layout)
    }
}
