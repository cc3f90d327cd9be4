//! What is measured about a pair beyond its scores: L, the leaked words, and their route. Tuning needs none of it.

use super::approach::Approach;
use super::score::Scorer;
use super::verdict::{Metric, Verdict};
use crate::analysis::LeakRequest;
use crate::dataset::Pair;
use crate::error::Result;

impl Scorer<'_> {
    /// `verdict` is the one that `score` gave for this pair.
    pub fn add_leaks(&mut self, verdict: &mut Verdict, pair: &Pair) -> Result<()> {
        for (image, answer) in verdict.free_answers.iter_mut().enumerate() {
            let request = self.description_request(image, self.settings.alpha());
            if self.approach == Approach::BASELINE {
                self.session.mark_route(&mut answer.described, &request, self.control)?;
            } else {
                self.session.mark_leaks(&mut answer.described, &request, self.control)?;
            }
        }
        if !verdict.free_answers.is_empty() {
            let share = verdict.share_of_answers(|answer| !answer.described.leaked_words.is_empty());
            verdict.scores.insert(Metric::LeakedWord, share);
        }
        let pictures = [self.pictures[0].clone(), self.pictures[1].clone()];
        let request =
            LeakRequest::new(pictures, self.plan.system.clone(), pair.captions.clone(), self.settings.clone());
        let leak = self.session.leak_at_one_alpha(&request, &self.plan.wording, self.control)?;
        verdict.scores.extend(leak.share().map(|percent| (Metric::LeakShare, percent / 100.0)));
        verdict.leak = Some(leak);
        Ok(())
    }
}
