//! Asks one of the audit's questions: of its image alone, and then of the whole set under each approach.

use super::grading::{Grade, Key};
use crate::analysis::Request;
use crate::batch::eval::answerer::Answerer;
use crate::batch::eval::approach::Approach;
use crate::batch::eval::plan::EvalPlan;
use crate::batch::eval::row_result::{PlantedRow, Scored};
use crate::batch::eval::verdict::{Metric, Verdict};
use crate::chat::{Reply, TokenCounts};
use crate::control::Control;
use crate::dataset::{Case, Planted};
use crate::error::Result;
use crate::method::{Parameter, Value};
use crate::picture::Picture;
use std::collections::BTreeMap;

/// Keeps what the next question about the same set can use.
#[derive(Default)]
pub struct Auditor {
    images_hash: String,
    pictures: Vec<Picture>,
    /// By image and question.
    alone: BTreeMap<(usize, String), Reply>,
}

fn graded(key: &Key, reply: &Reply) -> Verdict {
    let grade = key.grade(&reply.text);
    let is_leaked = matches!(grade, Grade::Leaked(_));
    let scores = [
        (Metric::AccuracyAlone, key.is_readable),
        (Metric::Right, grade == Grade::Right),
        (Metric::Leaked, is_leaked),
        (Metric::Lost, key.is_readable && grade != Grade::Right),
    ];
    let scores = scores.into_iter().chain(key.is_readable.then_some((Metric::LeakedOfReadable, is_leaked)));
    Verdict {
        scores: scores.map(|(metric, holds)| (metric, holds.into())).collect(),
        answer: reply.text.clone(),
        is_cut: reply.is_cut,
        sources: if let Grade::Leaked(sources) = grade { sources } else { Vec::new() },
        ..Verdict::default()
    }
}

impl Auditor {
    pub fn score(
        &mut self,
        plan: &EvalPlan,
        case: &Case,
        planted: &Planted,
        model: &mut Answerer,
        control: &Control,
    ) -> Result<Scored> {
        let mut scored = Scored::of(case, planted.images.len());
        if self.images_hash != scored.images_hash {
            *self =
                Self { images_hash: scored.images_hash.clone(), pictures: case.pictures()?, alone: BTreeMap::new() };
        }
        let alone = self.answers_alone(plan, planted, model, control)?;
        let (approaches, requests): (Vec<Approach>, Vec<Request>) = plan
            .methods
            .iter()
            .filter_map(|&approach| Some((approach, self.request(plan, case, planted, approach)?)))
            .unzip();
        let replies = model.answer_all(&requests, control)?;
        let key = Key::new(planted, &Vec::from_iter(alone.iter().map(|(_, reply)| reply.text.as_str())));
        let mut verdicts: Vec<Verdict> = replies.iter().map(|reply| graded(&key, reply)).collect();
        if plan.audit.as_ref().is_some_and(|spec| spec.tests_verdicts) {
            let (answer, tested) = model.test(&requests[0], None, control)?;
            // A server may answer otherwise the second time.
            verdicts[0].tested = (answer == replies[0].text).then_some(tested);
        }
        scored.verdicts = approaches.into_iter().zip(verdicts).collect();
        let (asked, alone): (Vec<usize>, Vec<Reply>) =
            alone.into_iter().filter(|(image, _)| planted.place.is_none_or(|place| place == *image)).unzip();
        let alone = Reply::joined(alone, &asked);
        scored.planted = Some(PlantedRow {
            place: planted.place,
            is_yes_or_no: planted.holder.is_some(),
            has_equal_sizes: planted.has_equal_sizes,
            expected: key.expected(),
            tokens: replies[0]
                .prompt_tokens
                .zip(alone.prompt_tokens)
                .map(|(together, alone)| TokenCounts { together, alone }),
            alone: alone.text,
        });
        Ok(scored)
    }

    fn answers_alone(
        &mut self,
        plan: &EvalPlan,
        planted: &Planted,
        model: &mut Answerer,
        control: &Control,
    ) -> Result<Vec<(usize, Reply)>> {
        let keys =
            Vec::from_iter(planted.needed_alone().into_iter().map(|image| (image, planted.alone_prompt.clone())));
        let missing = Vec::from_iter(keys.iter().filter(|key| !self.alone.contains_key(key)).cloned());
        let request = |(image, prompt): &(usize, String)| Request {
            pictures: vec![self.pictures[*image].clone()],
            system: plan.system.clone(),
            prompt: prompt.clone(),
            settings: plan.settings.plain(),
            ..Request::default()
        };
        let replies = model.answer_all(&Vec::from_iter(missing.iter().map(request)), control)?;
        self.alone.extend(missing.into_iter().zip(replies));
        Ok(keys.iter().map(|key| (key.0, self.alone[key].clone())).collect())
    }

    /// `None` for a method that needs one target, where the question is about each image.
    fn request(&self, plan: &EvalPlan, case: &Case, planted: &Planted, approach: Approach) -> Option<Request> {
        let mut settings = plan.settings_of(approach).with_length(plan.reply_limit(case));
        if settings.spec.takes(Parameter::Target) {
            settings = settings.with(Parameter::Target, Value::Image(planted.place? + 1));
        }
        let (pictures, system, prompt) = (self.pictures.clone(), plan.system.clone(), planted.prompt.clone());
        Some(Request { pictures, system, prompt, settings, ..Request::default() })
    }
}
