//! A view of a result outside the window, with the panels that the window gives it.

use super::along_alpha::AlongAlpha;
use super::answers::{Answer, TINTS, answers_chart, answers_key, sampling_chart};
use super::chain::chain_figure;
use super::controls::controls_figure;
use super::distribution::{Scale, StepView, TABLE_ROWS, WatchedWord};
use super::heads::{heads_chart, heads_sentence};
use super::leakage::{captions_chart, leakage_chart, leakage_heading, methods_chart};
use super::margin::margin_chart;
use super::matrix::matrix_figure;
use super::pins::pin_chart;
use super::question::{images_figure, question_figure, settings_figure};
use super::sweep::sweep_figure;
use super::trace::{BlockTest, lens_chart, regions_chart, trace_heading, word_heading};
use super::trace_map::TraceMap;
use super::verdict::finding_chart;
use crate::analysis::{Checked, Comparison, HeadMap, MeasuredPair, Side, Spot, StepTable, Trace, TracedReply, Word};
use crate::figure::{Beside, Figure, Paragraph, Stack};
use crate::picture::Picture;
use crate::report::marked::with_sources;
use crate::store::{Run, View};
use std::num::NonZeroUsize;

/// `marked` is framed in its answer. With `compares`, every method has a row.
fn answers(run: &Run, marked: impl Fn(Side) -> std::ops::Range<usize>, compares: bool) -> Figure {
    let comparison = &run.comparison;
    let own = |side| {
        let mut answer = Answer::plotted(&run.request_of(side), comparison, side).judged(run.judgement(side).as_ref());
        answer.selected = marked(side);
        answer
    };
    let mut answers: Vec<Answer> = comparison.sides().iter().copied().map(own).collect();
    for (other, answer) in run.other_answers().filter(|_| compares) {
        let request = comparison.request.with(other.settings.clone());
        answers.push(Answer::other(&request, answer, comparison.forced).judged(run.judgement_of(other).as_ref()));
    }
    answers.sort_by_key(|answer| answer.settings.spec.identity());
    if let Some(other) = run.other_model.as_ref().filter(|_| compares) {
        let request = comparison.for_other_model();
        answers.push(
            Answer::of_other_model(&request, other, &comparison.model).judged(other.judgement(&request).as_ref()),
        );
    }
    let methods: Vec<_> = answers.iter().map(|answer| answer.settings.clone()).collect();
    question_figure(&comparison.request)
        .with_any("finding", run.finding().as_ref().map(finding_chart))
        .with_any("answers", sampling_chart(comparison))
        .with("answers", answers_chart(&answers))
        .with("answers", Paragraph::note(answers_key(comparison, &methods)))
        .with_any("pins", Stack::of_any(run.pins.iter().map(|pin| pin_chart(pin, comparison))))
}

/// `None` unless the run has the L of a method beside its own.
fn methods(run: &Run) -> Option<Stack> {
    let comparison = &run.comparison;
    let own = [run.leaks.of_baseline(), run.leaks.of_method(comparison.settings().alpha()).map(|(_, leak)| leak)];
    let own = Side::BOTH.into_iter().zip(own).filter(|(side, _)| comparison.sides().contains(side));
    let others = run.others.iter().map(|other| (comparison.request.with(other.settings.clone()), other.leak));
    let rows = own.map(|(side, leak)| (run.request_of(side), leak)).chain(others);
    let mut rows = Vec::from_iter(rows.map(|(request, leak)| (request, leak.ok_or("not computed".to_owned()))));
    rows.sort_by_key(|(request, _)| request.settings.spec.identity());
    run.others.iter().any(|other| other.leak.is_some()).then(|| methods_chart(&rows))
}

fn leakage(measured: Option<&MeasuredPair>, beside: Option<&Comparison>) -> Figure {
    measured.map_or(Figure::default(), |measured| {
        Figure::default()
            .with("leakage", leakage_heading(measured))
            .with("leakage", leakage_chart(measured, "not computed"))
            .with("captions", captions_chart(measured, beside))
    })
}

pub fn pair_figure(measured: &MeasuredPair) -> Figure {
    images_figure(&measured.pictures).and(leakage(Some(measured), None))
}

fn distribution(run: &Run, spot: &Spot, scale: Scale) -> Figure {
    let comparison = &run.comparison;
    let alpha = comparison.settings().alpha();
    let table = &StepTable::at(spot, alpha, scale.is_matched, TABLE_ROWS);
    let watched: Vec<_> = run.watched.iter().map(|watch| WatchedWord::at(&watch.text, &watch.tokens, spot)).collect();
    let view = StepView { comparison, spot, alpha, scale, table, watched: &watched };
    let (token, end) = (AlongAlpha::usual_token(spot), AlongAlpha::end(comparison, alpha));
    let label = spot.vocabulary_of(token).label(token);
    let along_alpha = AlongAlpha::new(comparison, spot, token, end, scale.is_matched)
        .map(|along| Stack::of(AlongAlpha::heading(&label)).and(along.chart(&label, alpha)));
    Figure::default()
        .with("distribution", view.heading())
        .with("distribution", view.chart(comparison.settings()))
        .with_any("alpha", along_alpha)
}

fn heads(map: &HeadMap, word: &Word) -> Stack {
    heads_chart(map, word, &map.strongest()).and(Paragraph::plain(heads_sentence(map, word)))
}

/// The Trace tab's route or, as `view` says, its heads.
fn trace(run: &Run, view: View) -> Option<Figure> {
    let words = Side::BOTH.map(|side| (side, run.words(side)));
    let (side, word) = Word::to_trace(&words, run.selection.traced)?;
    let trace = run.trace(side)?;
    let figure = answers(run, |own| if own == side { word.tokens.clone() } else { 0..0 }, false)
        .with("word", trace_heading(&run.comparison, side, &trace, &word));
    if view == View::Heads {
        return Some(figure.with("heads", heads(trace.head_map(word.head_site())?, &word)));
    }
    Some(figure.and(route(&run.comparison.request.pictures, trace, &word, run.selection.band)))
}

fn route(pictures: &[Picture], trace: Trace, word: &Word, band: NonZeroUsize) -> Figure {
    let traces = [trace.into()];
    let map = TraceMap { pictures, traces: &traces, word, band, selected: None };
    let trace = &traces[0];
    let lens =
        Stack::default().and_all(trace.lens(word.key_token).map(|lens| lens_chart(trace, lens, word.strongest_image)));
    let regions = regions_chart(&pictures[word.strongest_image], word.strongest_image, trace, word, BlockTest::Keep);
    Figure::default()
        .with("map", map.chart())
        .with("lens-and-region", Beside::new(lens, regions.unwrap_or_default(), 0.55))
}

pub fn traced_figure(
    traced @ TracedReply { request, model, trace, judgement, word, band, finding, .. }: &TracedReply,
) -> Figure {
    question_figure(request)
        .with("finding", finding_chart(finding))
        .with("answers", Paragraph::plain(with_sources(trace, &judgement.words).trim()))
        .with("answers", Paragraph::note("A word in brackets comes from the image whose number follows it."))
        .with("word", word_heading("the reply", trace, word))
        .and(route(&request.pictures, trace.clone(), word, *band))
        .with_any("heads", traced.head_map().map(|map| heads(map, word)))
        .and(settings_figure(model, &format!("{} detail", request.settings.options.detail)))
}

pub fn checked_figure(Checked { request, model, trace, judgement, alone, finding }: &Checked) -> Figure {
    let mut answers = vec![Answer::of_trace(request, trace, judgement.outline.is_cut).judged(Some(judgement))];
    answers[0].label = "Answer".into();
    let sent_alone = request.alone_settings().map(|settings| request.with(settings));
    answers.extend(sent_alone.zip(alone.as_ref()).map(|(request, alone)| Answer::other(&request, alone, 0)));
    question_figure(request)
        .with("finding", finding_chart(finding))
        .with("answers", answers_chart(&answers))
        .with("answers", Paragraph::note(TINTS))
        .and(settings_figure(model, &request.settings.summary()))
}

/// `None` if the run holds nothing for `view`. Without `wanted_step`, it shows the run's own selection.
pub fn figure_of(run: &Run, view: View, wanted_step: Option<usize>, scale: Scale) -> Option<Figure> {
    let comparison = &run.comparison;
    let step = wanted_step.unwrap_or(run.selection.method_step(comparison));
    let pictures = &comparison.request.pictures;
    let alpha = comparison.settings().alpha();
    let at_step = |side| comparison.marked_in(side, Side::Method, step);
    let settings = settings_figure(&comparison.model, &comparison.settings().summary());
    Some(match view {
        View::Compare => {
            let (side, index) = run.selection.place(comparison);
            let selected = run.spot(side, index).filter(|_| wanted_step.is_none());
            let spot = selected.or_else(|| run.spot(Side::Method, step))?;
            answers(run, |side| comparison.marked_in(side, spot.side, spot.index), true)
                .and(distribution(run, &spot, scale))
                .and(leakage(run.measured_pair().as_ref(), Some(comparison)))
                .with_any("methods", methods(run))
                .and(settings)
        }
        View::Trace | View::Heads => trace(run, view)?.and(settings),
        View::Margin => {
            let rival = comparison.rival_at(step, run.selection.rival, alpha)?;
            answers(run, at_step, false).with("margin", margin_chart(comparison, step, rival, alpha)?).and(settings)
        }
        View::Leakage => {
            let matrix = run.studies.matrices.last().map(|matrix| matrix_figure(matrix, None));
            let results = leakage(run.measured_pair().as_ref(), None)
                .with_any("methods", methods(run))
                .and(matrix.unwrap_or_default());
            (!results.panels.is_empty()).then(|| images_figure(pictures).and(results))?
        }
        View::Sweep => {
            let sweep = run.studies.sweeps.last()?;
            question_figure(&sweep.request).and(sweep_figure(sweep, sweep.cell_of(comparison.settings())))
        }
        View::Controls => {
            run.studies.controls.as_ref().map(|own| question_figure(&own.request).and(controls_figure(own)))?
        }
        View::Chain => chain_figure(run.chain.as_ref()?, pictures),
        View::Attention | View::Pixels | View::Audit | View::Teach | View::DataSet | View::Scan | View::Synthesis => {
            return None;
        }
    })
}
