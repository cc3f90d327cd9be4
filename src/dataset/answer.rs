//! A question's options, and which answers are right.

use super::letters::{after_letter, letter_index};
use super::table::GUARDED_BRACE;
use crate::error::{Result, fail};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    /// Any of `right` is correct, among `count` options.
    Letter {
        right: Vec<usize>,
        count: usize,
    },
    Text {
        accepted: Vec<String>,
        kind: Written,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Written {
    /// A word, a number or a letter.
    Short,
    /// The reply need only contain it.
    Contained,
    Title,
}

/// How a file names the right option.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AnswerForm {
    /// The option's letter or, failing that, its text.
    Letter,
    /// The option's text or, failing that, its letter.
    Text,
    /// The option's number, from 0.
    Index0,
    Index1,
}

impl Answer {
    pub fn text(accepted: &[impl AsRef<str>], kind: Written) -> Self {
        Self::Text { accepted: accepted.iter().map(|text| text.as_ref().replace(GUARDED_BRACE, "{")).collect(), kind }
    }
}

/// "2", or "2.0" from a column that also has missing values.
pub fn whole_number(text: &str) -> Option<usize> {
    text.parse::<f64>().ok().filter(|number| number.fract() == 0.0 && *number >= 0.0).map(|number| number as usize)
}

pub struct Options {
    written: Vec<String>,
    /// The options without their letters, if they all carry one.
    pub plain: Vec<String>,
}

impl Options {
    pub fn new(written: Vec<String>) -> Self {
        let unlettered: Option<Vec<String>> =
            written.iter().enumerate().map(|(index, option)| Some(after_letter(option, index)?.into())).collect();
        Self { plain: unlettered.unwrap_or(written.clone()), written }
    }

    pub fn by_text(&self, answer: &str) -> Option<usize> {
        let same_words = |option: &String| option.to_lowercase() == answer.to_lowercase();
        let same_number = |option: &String| answer.parse::<f64>().is_ok_and(|number| option.parse() == Ok(number));
        let exact = self.plain.iter().position(|option| option == answer);
        exact
            .or_else(|| self.plain.iter().position(same_words))
            .or_else(|| self.written.iter().position(same_words))
            .or_else(|| self.plain.iter().position(same_number))
    }

    pub fn by_letter(&self, answer: &str) -> Option<usize> {
        letter_index(answer).filter(|&index| index < self.plain.len())
    }

    /// The option named by a phrase such as "B. red", if the two agree, or "Option B".
    fn by_phrase(&self, answer: &str) -> Option<usize> {
        let capitals = answer.to_uppercase();
        let leads = ["ANSWER:", "THE ANSWER IS ", "OPTION "];
        let answer = leads.iter().fold(capitals.as_str(), |rest, lead| rest.strip_prefix(lead).unwrap_or(rest).trim());
        let agrees = |(index, option): (usize, &String)| {
            let text = after_letter(answer, index).map(|text| text.trim_end_matches('.'));
            text == Some(option.to_uppercase().trim_end_matches('.'))
        };
        self.by_letter(answer).or_else(|| self.plain.iter().enumerate().position(agrees))
    }

    /// The option that `answer` names, from 0.
    pub fn find(&self, answer: &str, form: AnswerForm) -> Result<usize> {
        let count = self.plain.len();
        let index = |first| whole_number(answer)?.checked_sub(first).filter(|&index| index < count);
        let found = match form {
            AnswerForm::Letter => self.by_letter(answer).or(self.by_text(answer)).or_else(|| self.by_phrase(answer)),
            AnswerForm::Text => self.by_text(answer).or_else(|| self.by_phrase(answer)),
            AnswerForm::Index0 => index(0),
            AnswerForm::Index1 => index(1),
        };
        match (found, form) {
            (Some(found), _) => Ok(found),
            (None, AnswerForm::Index0 | AnswerForm::Index1) => {
                fail!("its answer {answer:?} is not an index of one of its {count} options, as --answers {form} says")
            }
            (None, _) if self.may_be_an_index(answer) => fail!(
                "its answer {answer:?} is not among its {count} options; if it is an index, give --answers index0 or index1"
            ),
            (None, _) => fail!("its answer {answer:?} is not among its {count} options"),
        }
    }

    pub fn may_be_an_index(&self, answer: &str) -> bool {
        whole_number(answer).is_some_and(|number| number <= self.plain.len())
    }

    /// The answer for a benchmark, whose rows have one answer.
    pub fn answer(&self, answer: &str, form: AnswerForm) -> Result<Answer> {
        Ok(Answer::Letter { right: vec![self.find(answer, form)?], count: self.plain.len() })
    }
}
