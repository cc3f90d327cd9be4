//! How views read the store of answers, and ask for what it lacks.

use super::answers::{Arrived, Missing};
use super::query::{Answer, Listed, Query};
use super::scheduler::Scheduler;
use crate::analysis::{Comparison, PlottedStep, Request, Side, Trace, TraceRequest};
use crate::model::ModelInfo;
use std::sync::Arc;

/// Whether a missing answer is asked of the model.
#[derive(Clone, Copy, PartialEq)]
pub enum Demand {
    Need,
    Peek,
}

impl Demand {
    pub fn need_if(condition: bool) -> Self {
        if condition { Self::Need } else { Self::Peek }
    }
}

fn find<Q: Listed>(recorded: &[(Query, Answer)], query: &Query) -> Arrived<Q::Answer> {
    recorded.iter().find(|(own, _)| own == query).and_then(|(_, answer)| Q::own(answer)).ok_or(Missing::Waiting)
}

impl Scheduler {
    /// The chosen model's answer to `query`. Until that arrives, the opened run's stands in if it is of this model.
    pub fn ask<Q: Listed>(&self, query: Q, demand: Demand) -> Arrived<Q::Answer> {
        self.own_or_recorded::<Q>(query.into(), demand, self.answers.recorded(|model| self.spec().is(model)))
    }

    /// Like `ask`, for the model that gave a result on screen, which may not be the chosen one.
    pub fn ask_of<Q: Listed>(&self, model: &ModelInfo, query: Q, demand: Demand) -> Arrived<Q::Answer> {
        let recorded = self.answers.recorded(|own| own == model);
        if self.spec().is(model) {
            self.own_or_recorded::<Q>(query.into(), demand, recorded)
        } else {
            find::<Q>(recorded, &query.into())
        }
    }

    fn own_or_recorded<Q: Listed>(
        &self,
        query: Query,
        demand: Demand,
        recorded: &[(Query, Answer)],
    ) -> Arrived<Q::Answer> {
        let own = self.answers.get::<Q>(&query);
        if !matches!(own, Err(Missing::Waiting)) {
            return own;
        }
        let stand_in = find::<Q>(recorded, &query);
        if demand == Demand::Need {
            self.needs.borrow_mut().push(query);
        }
        stand_in
    }

    /// Every part that `model` has traced of the reply of `like`.
    pub fn traces(&self, model: &ModelInfo, like: &TraceRequest) -> Vec<Arc<Trace>> {
        let of_reply = |query: &Query, answer: &Answer| match (query, answer) {
            (Query::Trace(own), Answer::Trace(trace)) if own.reply == like.reply && own.request == like.request => {
                Some(trace.clone())
            }
            _ => None,
        };
        self.of_model(model, of_reply)
    }

    /// The steps that have been plotted beside `comparison`, for its two answers as they are now.
    pub fn plotted_steps(&self, comparison: &Comparison) -> Vec<Arc<PlottedStep>> {
        let answers = Side::BOTH.map(|side| comparison.answer(side));
        let belongs = |query: &Query, answer: &Answer| match (query, answer) {
            (Query::Step(own), Answer::Step(plotted)) => {
                let is_of_this = own.request == comparison.step_request(own.recipe.clone(), Vec::new(), 0).request;
                (is_of_this && answers.iter().any(|answer| answer.contains(&own.token))).then(|| plotted.clone())
            }
            _ => None,
        };
        self.of_model(&comparison.model, belongs)
    }

    /// What `is_wanted` takes of the opened run's answers and the model's own, as far as they are `model`'s.
    fn of_model<T>(&self, model: &ModelInfo, is_wanted: impl Fn(&Query, &Answer) -> Option<T>) -> Vec<T> {
        let recorded =
            self.answers.recorded(|own| own == model).iter().filter_map(|(query, answer)| is_wanted(query, answer));
        recorded.chain(if self.spec().is(model) { self.answers.find_all(&is_wanted) } else { Vec::new() }).collect()
    }

    /// The opened run's comparison, if it is the chosen model's and answers `request` at some α.
    pub fn recorded_comparison(&self, request: &Request) -> Option<&Comparison> {
        self.answers.recorded(|model| self.spec().is(model)).iter().find_map(|(_, answer)| match answer {
            Answer::Compare(recorded) if recorded.request.has_same_passes(request) => Some(&**recorded),
            _ => None,
        })
    }
}
