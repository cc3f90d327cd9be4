//! The results of an opened run, as answers to the queries that would compute them.

use super::queries::{AskOtherModel, SplitWord, TracedAnswer};
use super::query::{Answer, Query};
use crate::analysis::{Comparison, LeakCurve, LeakRequest, TracePart, TraceRequest};
use crate::model::OtherModel;
use crate::store::Run;
use std::sync::Arc;

pub fn answers_in(run: &Run) -> Vec<(Query, Answer)> {
    let request = &run.comparison.request;
    let comparison = Comparison { request: request.for_answering(), ..run.comparison.clone() };
    let mut answers = vec![(request.for_answering().into(), Answer::Compare(comparison.into()))];
    for trace in &run.traces {
        answers
            .push((TraceRequest::new(request, &trace.reply, TracePart::Sources).into(), Answer::Trace(trace.clone())));
    }
    for plotted in &run.plotted {
        let query = run.comparison.step_request(
            plotted.step.logits.shared_recipe(),
            plotted.prefix.clone(),
            plotted.step.token,
        );
        answers.push((query.into(), Answer::Step(plotted.clone())));
    }
    for watch in run.watched.iter().filter(|watch| !watch.tokens.is_empty()) {
        answers.push((SplitWord(watch.text.clone()).into(), Answer::SplitWord(watch.tokens.clone().into())));
    }
    for other in &run.others {
        let query = TracedAnswer(request.with(other.settings.clone()).for_answering());
        answers.extend(other.answer.clone().map(|answer| (query.into(), Answer::Traced(answer))));
    }
    if let Some(other) = &run.other_model {
        let query = AskOtherModel { model: OtherModel::of(&other.model), request: run.comparison.for_other_model() };
        answers.push((query.into(), Answer::OtherModel(other.clone())));
    }
    let Some(measured) = run.measured_pair() else { return answers };
    answers.push((measured.request().into(), Answer::Probe(measured.probe.clone())));
    let leak = measured.probe.leak_request(&measured.pictures, measured.alpha);
    let mut add_curve = |request: LeakRequest, curve: Option<Arc<LeakCurve>>| {
        answers.extend(curve.map(|curve| (request.into(), Answer::Leak(curve))));
    };
    add_curve(leak.clone().for_baseline(), measured.leaks.baseline);
    add_curve(leak.clone().along_slider(), measured.leaks.method);
    for other in &run.others {
        let curve = other.leak.map(|leak| LeakCurve(vec![(other.settings.alpha(), leak)]).into());
        add_curve(leak.clone().under(&other.settings), curve);
    }
    answers
}
