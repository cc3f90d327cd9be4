//! One answer with its verdict, whichever method or model gave it.

use crate::analysis::{Comparison, Judgement, MethodAnswer, ModelAnswer, Request, Side, Word};
use crate::method::{Method, MethodSpec};
use crate::model::ModelInfo;
use crate::report::figures::Answer;
use crate::service::{Arrived, Missing};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;

/// What the frame marks, which is what the view below is about.
pub enum Marked {
    Step(Side, usize),
    Word(Option<(Side, Word)>),
}

/// What the rows of one frame have in common.
pub struct Scene<'a> {
    pub comparison: &'a Comparison,
    pub marked: Marked,
    /// Every method has a row, which can be selected or removed.
    pub compares: bool,
}

pub enum Content {
    /// One of the two that the plots below are about.
    Plotted(Side),
    Other(Arrived<MethodAnswer>),
    OtherModel(ModelInfo, Arrived<ModelAnswer>),
}

pub struct Row {
    /// The question, with this row's settings.
    pub request: Request,
    pub label: String,
    /// The same, to stand within a sentence.
    pub phrase: String,
    pub content: Content,
    pub judgement: Result<Judgement, Missing>,
}

impl Row {
    fn of_method(request: Request, content: Content, judgement: Result<Judgement, Missing>) -> Self {
        Self { label: request.answer_label(), phrase: request.settings.spec.phrase(), request, content, judgement }
    }

    fn of_other_model(context: &ViewContext, comparison: &Comparison) -> Option<Self> {
        let answer = context.results.other_models_answer(comparison)?;
        let (model, request) =
            (context.editor.inputs.other_model.as_ref()?.info(), context.results.request_for_other_model(comparison));
        Some(Self {
            label: model.title_beside(&comparison.model),
            phrase: model.phrase_beside(&comparison.model),
            judgement: answer.clone().and_then(|own| own.judgement(&request).ok_or(Missing::Waiting)),
            content: Content::OtherModel(model, answer),
            request,
        })
    }

    /// The comparison's own two answers and the image alone, and `with_others` those of the other methods and of a second model.
    pub fn all(context: &ViewContext, comparison: &Comparison, with_others: bool) -> Vec<Self> {
        let results = context.results;
        let mut rows = Vec::new();
        for &side in comparison.sides() {
            let request = results.request_under(comparison, comparison.settings_of(side));
            rows.push(Self::of_method(request, Content::Plotted(side), results.judgement(comparison, side)));
        }
        let others = context.editor.other_methods(comparison).into_iter();
        for settings in others.filter(|settings| with_others || settings.spec.method == Method::Alone) {
            let answer = results.other_answer(comparison, &settings);
            let request = results.request_under(comparison, settings);
            let judgement =
                answer.clone().and_then(|own| results.judgement_of(comparison, &request, own.trace.clone()));
            rows.push(Self::of_method(request, Content::Other(answer), judgement));
        }
        rows.sort_by_key(|row| row.spec().identity());
        rows.extend(with_others.then(|| Self::of_other_model(context, comparison)).flatten());
        rows
    }

    pub fn spec(&self) -> &MethodSpec {
        &self.request.settings.spec
    }

    pub fn is_plotted(&self) -> bool {
        matches!(self.content, Content::Plotted(_))
    }

    pub fn is_of_other_model(&self) -> bool {
        matches!(self.content, Content::OtherModel(..))
    }

    /// `None` until it has been computed.
    pub fn answer<'a>(&'a self, scene: &Scene<'a>) -> Option<Answer<'a>> {
        let comparison = scene.comparison;
        let answer = match &self.content {
            &Content::Plotted(side) => {
                let mut answer = Answer::plotted(&self.request, comparison, side);
                answer.selected = match &scene.marked {
                    &Marked::Step(selected, step) => comparison.marked_in(side, selected, step),
                    Marked::Word(traced) => {
                        traced.iter().find(|(own, _)| *own == side).map_or(0..0, |(_, word)| word.tokens.clone())
                    }
                };
                answer
            }
            Content::Other(other) => {
                let mut answer = Answer::other(&self.request, other.as_ref().ok()?, comparison.forced);
                answer.hint = Some("Click to see this method's passes.");
                answer
            }
            Content::OtherModel(_, other) => {
                Answer::of_other_model(&self.request, other.as_ref().ok()?, &comparison.model)
            }
        };
        Some(answer.judged(self.judgement.as_ref().ok()))
    }

    pub fn is_plain_baseline(&self) -> bool {
        self.spec().method == Method::Baseline && !self.spec().labels
    }

    /// The plain baseline's pass is among FOCUS's.
    pub fn select(&self, context: &ViewContext) {
        match (self.is_plain_baseline(), context.editor.settings().spec.labels) {
            (true, true) => context.send(Command::SelectMethod(context.editor.plain_focus())),
            (true, false) => {}
            (false, _) => context.send(Command::SelectMethod(self.spec().clone())),
        }
    }
}
