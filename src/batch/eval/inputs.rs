//! A row as the model is asked it.

use super::plan::{Plan, Task};
use super::row_result::RowResult;
use crate::control::Control;
use crate::dataset::{Answer, Case, Dataset, GUARDED_BRACE, Pair, Question};
use crate::error::{Result, fail};
use crate::picture::Picture;

pub const IMAGE_OPTIONS: [&str; 2] = ["The first image", "The second image"];

/// For a reader that would take `{1}` for an image.
pub fn loosened(text: &str) -> String {
    text.replace(GUARDED_BRACE, "{ ")
}

impl Plan {
    pub fn asked(&self, question: &Question) -> String {
        if question.is_statement { self.wording.statement(&question.text) } else { question.text.clone() }
    }

    pub fn prompt(&self, question: &Question) -> String {
        match question.answer {
            Answer::Letter { .. } => self.wording.choice(&self.asked(question), &question.options),
            Answer::Text(_) => self.wording.short(&self.asked(question)),
        }
    }

    /// Hands `each` the number and the pictures of those of `results`, which ascend, that still have their images.
    pub fn visit_pictures(
        &self,
        results: &[RowResult],
        control: &Control,
        mut each: impl FnMut(usize, Vec<Picture>),
    ) -> Result<()> {
        for row in Dataset::open(&self.data)?.rows().take(results.last().map_or(0, |last| last.row)) {
            control.check()?;
            let row = row?;
            let is_wanted = results.iter().any(|result| result.row == row.number && result.has_the_images_of(&row));
            if is_wanted && let Ok(pictures) = row.case.and_then(|case| case.pictures()) {
                each(row.number, pictures);
            }
        }
        Ok(())
    }

    /// Reads a result's row again, for Compare. A pair gives one of its questions with both images.
    pub fn inputs(&self, result: &RowResult, control: &Control) -> Result<RowInputs> {
        let dataset = Dataset::open(&self.data)?;
        let mut found = None;
        if dataset.fingerprint(control)? == self.data_hash {
            for row in dataset.rows().take(result.row) {
                control.check()?;
                found = Some(row?);
            }
        }
        let Some(row) = found.filter(|row| row.number == result.row && result.has_the_images_of(row)) else {
            fail!(
                "{} or this row's images have changed since they were scored; restore them to open the row",
                self.data.display()
            );
        };
        let case = row.case?;
        let mut reply_start = self.answer_prefix.clone();
        let pictures = case.pictures()?;
        let (prompt, captions, merged) = match case {
            Case::Pair(Pair { captions, merged, .. }) => {
                let options = [&captions[0], &captions[1], &merged.clone().unwrap_or(captions.join(" and "))];
                let prompt = match self.task {
                    Task::Match => self.wording.choice(&self.wording.image(&captions[0]), &IMAGE_OPTIONS),
                    Task::Describe => {
                        reply_start.clear();
                        self.wording.describe(result.worst_described())
                    }
                    _ => self.wording.choice(&self.wording.caption(Some(0)), &options),
                };
                (prompt, captions.into(), merged)
            }
            Case::Question(question) => {
                if let Answer::Text(_) = question.answer {
                    reply_start.clear();
                }
                (loosened(&self.prompt(&question)), Vec::new(), None)
            }
        };
        Ok(RowInputs { pictures, prompt, reply_start, captions, merged })
    }
}

pub struct RowInputs {
    pub pictures: Vec<Picture>,
    pub prompt: String,
    pub reply_start: String,
    pub captions: Vec<String>,
    pub merged: Option<String>,
}
