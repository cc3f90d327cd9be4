//! Totals over free answers: whether tracing marks those that name the wrong subject, and the route of what it marks.

use super::interval::{Figure, Kind, Moments};
use super::naming::Naming;
use super::verdict::FreeAnswer;
use crate::analysis::Reader;
use std::collections::BTreeMap;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Subject {
    /// The other image's subject, alone or merged with the right one.
    Wrong,
    Right,
    Neither,
}

#[derive(Debug, Clone, Default)]
pub struct Marking {
    marked: BTreeMap<Subject, Moments>,
    /// The losses by the image that leaked, or `None` for both, and by reader.
    losses: BTreeMap<(Option<usize>, Reader), Moments>,
}

impl Marking {
    /// `answers` are about the first image and the second.
    pub fn add(&mut self, answers: &[FreeAnswer], group: Option<&str>) {
        for (other_image, FreeAnswer { described, names }) in [1, 0].into_iter().zip(answers) {
            if let Some(naming) = names {
                let subject = match naming {
                    Naming::Merged | Naming::Other => Subject::Wrong,
                    Naming::Right => Subject::Right,
                    Naming::Neither => Subject::Neither,
                };
                self.marked.entry(subject).or_default().add(f64::from(!described.leaked_words.is_empty()), group);
            }
            for (&reader, &nats) in &described.route {
                for source in [Some(other_image), None] {
                    self.losses.entry((source, reader)).or_default().add(nats.into(), group);
                }
            }
        }
    }

    /// Of the answers that name `subject`, the share that have a leaked word.
    pub fn marked(&self, subject: Subject) -> Option<Figure> {
        Some(self.marked.get(&subject)?.figure(Kind::Binary))
    }

    /// The mean loss in nats, over the answers into which `source` leaked.
    pub fn loss(&self, source: Option<usize>, reader: Reader) -> Option<Figure> {
        Some(self.losses.get(&(source, reader))?.figure(Kind::Unbounded).as_share())
    }
}
