//! What became of an answer.

use crate::analysis::{Judgement, Trace, Verdict, Word};
use serde::Serialize;
use std::collections::HashSet;

/// A geometric mean probability of 5%.
const STRANGE_NATS: f32 = 3.0;
/// Shorter answers are not judged to loop.
const LOOP_TOKENS: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    #[strum(to_string = "leaked")]
    Leaked,
    #[strum(to_string = "not leaked")]
    NotLeaked,
    #[strum(to_string = "off the rails")]
    OffTheRails,
    #[strum(to_string = "cannot be told")]
    Unknown,
}

impl Grade {
    /// `trace` is of an answer whose first `forced` tokens were not the model's choice.
    pub fn of(trace: &Trace, forced: usize, judgement: Option<&Judgement>) -> Self {
        match judgement.map(Judgement::verdict) {
            _ if is_off_the_rails(trace, &trace.words(), forced) => Self::OffTheRails,
            Some(Verdict::Leaked) => Self::Leaked,
            Some(Verdict::NotLeaked) => Self::NotLeaked,
            Some(Verdict::Unknown) | None => Self::Unknown,
        }
    }

    pub fn meaning(self) -> String {
        match self {
            Self::Leaked => "the asked image could not have given a word".into(),
            Self::NotLeaked => "every word was tested and passed, though it may be wrong".into(),
            Self::OffTheRails => format!("empty, looping, or over {STRANGE_NATS} nats a token to the baseline"),
            Self::Unknown => "not all was judged, as in an answer that was cut".into(),
        }
    }
}

fn is_off_the_rails(trace: &Trace, words: &[Word], forced: usize) -> bool {
    let own = trace.log_probabilities.get(forced..).unwrap_or_default();
    let is_strange = -own.iter().sum::<f32>() > STRANGE_NATS * own.len() as f32;
    !words.iter().any(Word::has_letters) || is_strange || loops(trace.reply.get(forced..).unwrap_or_default())
}

/// Under half of its runs of three tokens are new.
fn loops(reply: &[u32]) -> bool {
    reply.len() >= LOOP_TOKENS && 2 * reply.windows(3).collect::<HashSet<_>>().len() < reply.len() - 2
}

#[test]
fn a_reply_loops_once_it_mostly_repeats_itself() {
    assert!(loops(&[1, 2, 3].repeat(4)));
    assert!(!loops(&[1, 2, 3].repeat(3)));
    assert!(!loops(&[1, 2, 3, 4, 9, 1, 2, 3, 5, 9, 1, 2, 3, 6]));
}
