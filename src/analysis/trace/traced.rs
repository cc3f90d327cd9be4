//! One reply traced in full, with the word whose route is shown.

use super::heads::HeadMap;
use super::measured::Trace;
use crate::analysis::{Finding, Judgement, Request, Word};
use crate::error::{Result, fail, misuse};
use crate::method::OwnRecipe;
use crate::model::ModelInfo;
use std::num::NonZeroUsize;

pub struct TracedReply {
    pub request: Request,
    pub model: ModelInfo,
    pub trace: Trace,
    pub judgement: Judgement,
    pub word: Word,
    pub band: NonZeroUsize,
    pub finding: Finding,
}

impl TracedReply {
    /// The word's map of heads, if that was asked for.
    pub fn head_map(&self) -> Option<&HeadMap> {
        self.trace.head_map(self.word.head_site())
    }

    /// The recipe that cuts the strongest heads. `None` without a map, or if no head carries the word.
    pub fn head_recipe(&self) -> Option<OwnRecipe> {
        let mut heads = Some(self.head_map()?.strongest()).filter(|heads| !heads.is_empty())?;
        heads.sort();
        Some(OwnRecipe::cutting_heads(&heads, self.word.strongest_image, self.judgement.asked()))
    }
}

pub enum WordChoice {
    MostTelling,
    Named(String),
    /// The word with a token at this place of the reply, from 1.
    AtStep(NonZeroUsize),
}

impl WordChoice {
    pub fn among<'a>(&self, words: &'a [Word]) -> Result<&'a Word> {
        let found = match self {
            Self::MostTelling => Word::most_telling(words),
            Self::Named(text) => words.iter().find(|word| word.text.to_lowercase() == text.trim().to_lowercase()),
            Self::AtStep(step) => words.iter().find(|word| word.tokens.contains(&(step.get() - 1))),
        };
        match (found, self) {
            (Some(word), _) => Ok(word),
            (None, Self::MostTelling) => {
                fail!("the model's answer is empty, so there is nothing to trace; give one with --reply")
            }
            (None, Self::Named(text)) => {
                let known: Vec<&str> = words.iter().filter(|word| word.has_letters()).map(|word| &*word.text).collect();
                misuse!("the reply has no word {text:?}; give --word one of: {}", known.join(" "))
            }
            (None, Self::AtStep(step)) => {
                misuse!("there is no step {step}; the reply has {}", words.last().map_or(0, |word| word.tokens.end))
            }
        }
    }
}
