//! A server's answers with copies of some images in every place. Each is asked for once.

use super::endpoint::{Endpoint, Wanted};
use super::reply::Reply;
use super::sending::Sending;
use crate::analysis::{Request, Rule, Trace};
use crate::control::Control;
use crate::error::Result;
use crate::method::Pass;
use crate::model::Vocabulary;
use std::collections::{BTreeMap, BTreeSet};

pub struct Copies<'a> {
    pub endpoint: &'a Endpoint,
    pub request: &'a Request,
    pub control: &'a Control,
    /// By the images that were copied.
    pub replies: BTreeMap<Vec<usize>, Reply>,
}

impl Copies<'_> {
    pub fn sending(&self, copied: &[usize]) -> Result<Sending> {
        Sending::of_pass(self.request, &Pass::copies(copied, self.request.pictures.len()))
    }

    pub fn ask(&mut self, wanted: impl IntoIterator<Item = Vec<usize>>) -> Result<()> {
        let missing = BTreeSet::from_iter(wanted.into_iter().filter(|copied| !self.replies.contains_key(copied)));
        let missing = Vec::from_iter(missing);
        self.control.report("Asking the server about copies of the images", 0, 1);
        let options = self.request.settings.options;
        let ask = |copied: &Vec<usize>| {
            self.endpoint.ask(&self.sending(copied)?, options, Wanted::Probabilities, self.control)
        };
        let replies = self.endpoint.for_each(&missing, ask)?;
        self.replies.extend(missing.into_iter().zip(replies));
        Ok(())
    }
}

/// A reply of these pieces before any copy pass, so that the one rule of the verdict can judge it.
pub fn trace_of(pieces: Vec<Vec<u8>>, log_probabilities: Vec<f32>, images: usize) -> Trace {
    let reply = (0..pieces.len() as u32).collect();
    let vocabulary = Vocabulary { pieces: (0..).zip(pieces).collect(), ..Vocabulary::default() };
    Trace { reply, log_probabilities, images, rule: Rule::Copies, vocabulary, ..Trace::default() }
}
