//! What a row was read in spite of. It is scored with a warning, unless the score itself could be wrong.

use super::answer::AnswerForm;
use super::table::Cell;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    UnusedColumn(String),
    MayBeAnIndex,
    MayBeAnOptionsText,
    MayBeASequence,
    LetterWithoutOptions,
    OptionMayBeMissing,
    NamesNoImage,
    OtherMarker,
    LaterTurns,
    LongAnswer,
    /// Says what a chat request holds that the model does not get.
    LeftOut(String),
}

impl Doubt {
    /// Whether a score could be wrong by it. `forms` are those in which the other rows name their options.
    pub fn stops_a_run(&self, forms: &[AnswerForm], is_in_most_rows: bool) -> bool {
        match self {
            Self::MayBeAnIndex => forms.is_empty(),
            Self::MayBeAnOptionsText => forms != [AnswerForm::Letter],
            Self::MayBeASequence => true,
            Self::UnusedColumn(name) => is_a_numbered_image(name),
            // In a few rows, it is a letter that the image shows.
            Self::LetterWithoutOptions => is_in_most_rows,
            _ => false,
        }
    }

    /// `rows` says in which rows it arose.
    pub fn warning(&self, rows: &str) -> String {
        match self {
            Self::UnusedColumn(name) if is_a_numbered_image(name) => format!(
                "The column {name} is not used ({rows}). Name the images' columns image_1, image_2 and so on without a \
                 gap, or rename it if the model is not to see it."
            ),
            Self::UnusedColumn(name) => format!(
                "The column {name} is not used ({rows}). If the model or the score needs it, see docs/data-sets.md for \
                 the columns that are."
            ),
            Self::MayBeAnIndex => format!(
                "An answer reads as an option's text, but may be its index ({rows}). Say which with --answers text, \
                 index0 or index1."
            ),
            Self::MayBeAnOptionsText => format!(
                "An answer reads as an option's letter, but is also another option's text ({rows}). Say which with \
                 --answers letter or text."
            ),
            Self::MayBeASequence => format!(
                "An answer is a list of numbers ({rows}). If the whole list is the answer, give --answers text; if any \
                 one of them is right, --any-answer."
            ),
            Self::LetterWithoutOptions => {
                format!(
                    "An answer is a letter, but no options were found ({rows}). Put them in a column named options, \
                     or give --answers letter if the images show them."
                )
            }
            Self::OptionMayBeMissing => format!(
                "A last option such as None is shown to the model, but may stand for a missing one ({rows}). If so, \
                 empty its cell."
            ),
            Self::NamesNoImage => {
                format!(
                    "A number in braces names none of the row's images, which count from 1, and stays text ({rows})."
                )
            }
            Self::LongAnswer => format!(
                "An answer is a sentence, but a reply is asked to be one word and must equal it ({rows}). Give options or \
                 short answers, or reword \"short\" with --template."
            ),
            Self::OtherMarker => {
                format!(
                    "What looks like an image's marker stays text ({rows}). Write <image> or <image 2> to place one."
                )
            }
            Self::LeftOut(what) => format!("{} ({rows}).", what.trim_end_matches('.')),
            Self::LaterTurns => format!("Only the first question of a conversation is scored ({rows})."),
        }
    }
}

fn is_a_numbered_image(column: &str) -> bool {
    column.strip_prefix("image").is_some_and(|rest| rest.trim_start_matches('_').parse::<usize>().is_ok())
}

/// Parts of the names of columns that a prompt or a score might need.
const TELLING_PARTS: &str = "ans candidate caption categor choice context correct distract foil gold hint image img \
                             instruct label merge opt passage photo picture prompt quer question solution system target \
                             text truth video word";
const USED_NAMES: &str = "answer answers caption category choices images merged options question words_0 words_1";
/// A column with such an ending describes another.
const IDLE_ENDINGS: [&str; 8] = ["_id", "_ids", "_type", "_url", "_source", "_width", "_height", "_size"];

/// Whether an unused column looks as if it belonged in the prompt or the score.
pub fn may_matter(name: &str, cell: &Cell) -> bool {
    let is_telling = TELLING_PARTS.split(' ').any(|part| name.split('_').any(|word| word.starts_with(part)));
    let is_misspelt = USED_NAMES.split(' ').any(|used| strsim::osa_distance(name, used) <= used.len() / 4);
    let is_an_options_letter =
        matches!(name.trim_matches(|letter: char| !letter.is_alphabetic()).as_bytes(), [b'a'..=b'j']);
    let holds_an_image = matches!(cell, Cell::Bytes(_)) || matches!(cell.field("bytes"), Cell::Bytes(_));
    !IDLE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        && (is_telling || is_misspelt || is_an_options_letter || holds_an_image)
}
