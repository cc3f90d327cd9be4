//! The cells of a sweep that one run of the passes serves.

use crate::analysis::{Comparison, Doubt, MethodAnswer, ProbeRequest, Request, Session};
use crate::control::Control;
use crate::error::Result;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Answer,
    /// Its probability after the reply `prefix`, whose text is `after`.
    Word {
        text: String,
        prefix: Vec<u32>,
        after: String,
    },
    /// The method's C for the images at these places. The settings of `probe` play no part.
    Leakage {
        pair: [usize; 2],
        probe: Box<ProbeRequest>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SweepReading {
    Answer { answer: Arc<MethodAnswer>, forced: usize },
    Probability(f32),
    Points(f64, Option<Doubt>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SweepRun {
    /// The question, with the settings of the first cell.
    pub request: Request,
    pub subject: Subject,
    /// Each cell's α. A written answer needs a run for each.
    pub alphas: Vec<f64>,
}

impl Subject {
    /// The probability of `text` at `step` of the method's answer.
    pub fn word(text: &str, comparison: &Comparison, step: usize) -> Self {
        let prefix = comparison.tokens()[..step].to_vec();
        Self::Word { text: text.into(), after: comparison.vocabulary.decode(&prefix), prefix }
    }

    /// Whether a sweep of `other` takes the place of one of this.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Word { text, .. }, Self::Word { text: own, .. }) => text == own,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Session {
    pub fn sweep(
        &mut self,
        SweepRun { request, subject, alphas }: &SweepRun,
        control: &Control,
    ) -> Result<Vec<SweepReading>> {
        Ok(match subject {
            Subject::Answer => {
                let forced = self.forced_tokens(&request.start)?.len();
                vec![SweepReading::Answer { answer: self.answer(request, control)?.into(), forced }]
            }
            Subject::Word { text, prefix, .. } => {
                self.check_tokens(prefix)?;
                let word =
                    self.continuation(request, &request.plan()?.into(), prefix, &self.split_word(text)?, control)?;
                let probability = |&alpha: &f64| Some(word.log_probabilities(alpha, false)?.last()?.exp());
                alphas.iter().map(|alpha| SweepReading::Probability(probability(alpha).unwrap_or(0.0))).collect()
            }
            Subject::Leakage { probe, .. } => {
                let probe =
                    self.probe(&ProbeRequest { settings: request.settings.for_scoring(), ..*probe.clone() }, control)?;
                let points = |&alpha: &f64| {
                    SweepReading::Points(probe.leakage(alpha, None).c_focus(), probe.method_doubt(alpha))
                };
                alphas.iter().map(points).collect()
            }
        })
    }
}
