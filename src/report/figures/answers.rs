//! Answers with their words tinted by source, and the sentences around them.

use super::verdict::verdict_badge;
use crate::analysis::{
    Comparison, DecodingOptions, JudgedPart, Judgement, LEAK_NATS, MethodAnswer, ModelAnswer, Request, SOURCE_NATS,
    Settings, Side, Trace, Verdict, Word, image_list, source_name,
};
use crate::figure::{Badge, Badged, Paragraph, Parting, Piece, Stack, Style, Tint, TintedText};
use crate::method::{Method, Parameter};
use crate::model::{ModelInfo, Vocabulary, visible};
use std::ops::Range;

pub const TINTS: &str = "Tint and number: a word's image. Solid: leaked.";

pub struct Answer<'a> {
    pub settings: Settings,
    pub label: String,
    vocabulary: &'a Vocabulary,
    tokens: Vec<u32>,
    /// Empty until their sources are known.
    words: Vec<Word>,
    parts: Vec<JudgedPart>,
    forced: usize,
    /// The answer ended at the length limit.
    pub is_cut: bool,
    parting: Option<(usize, Parting)>,
    pub selected: Range<usize>,
    /// What the pointer is told at every token.
    pub hint: Option<&'static str>,
    verdict: Option<Verdict>,
}

fn word_hint(word @ Word { text, loss_nats, strongest_image, .. }: &Word) -> String {
    let image = image_list(&[*strongest_image]);
    match (word.leak, word.source()) {
        (Some(leak), source) => format!(
            "“{text}” leaked from {}: its own image makes it {:.1} nats less likely, and {LEAK_NATS} count as a leak. \
             Click it for the distributions. The Trace tab shows its route.",
            source_name(source),
            leak.nats
        ),
        (None, Some(_)) => format!(
            "“{text}” loses {loss_nats:.1} nats when the reply cannot attend to {image}. The Trace tab shows how."
        ),
        (None, None) => format!(
            "“{text}” has no source: without any one image it loses at most {loss_nats:.1} nats, and it takes {SOURCE_NATS}."
        ),
    }
}

/// Such as "about image 2, draws on image 1".
pub fn part_summary(JudgedPart { part, draws_on, is_tested, has_leak }: &JudgedPart) -> String {
    let about = if part.images.is_empty() { "no known image".into() } else { image_list(&part.images) };
    let chosen = if part.is_corrected { " (your choice)" } else { "" };
    let outcome = match () {
        () if !draws_on.is_empty() && *draws_on == part.images => "draws on it".into(),
        () if !draws_on.is_empty() => format!("draws on {}", image_list(draws_on)),
        () if *has_leak => "draws on the other images".into(),
        () if *is_tested => "draws clearly on none".into(),
        () => "not judged".into(),
    };
    format!("about {about}{chosen}, {outcome}")
}

impl<'a> Answer<'a> {
    fn new(request: &Request, vocabulary: &'a Vocabulary, tokens: Vec<u32>, is_cut: bool) -> Self {
        Self {
            settings: request.settings.clone(),
            label: request.answer_label(),
            vocabulary,
            tokens,
            words: Vec::new(),
            parts: Vec::new(),
            forced: 0,
            is_cut,
            parting: None,
            selected: 0..0,
            hint: None,
            verdict: None,
        }
    }

    /// One of the two answers that the plots are about. `request` has that answer's settings.
    pub fn plotted(request: &Request, comparison: &'a Comparison, side: Side) -> Self {
        let tokens = comparison.answer(side);
        let parting = if comparison.shared_favourite().is_some() { Parting::Draw } else { Parting::Favourite };
        let is_cut = comparison.finished && comparison.vocabulary.without_stop(&tokens).len() == tokens.len();
        Self {
            forced: comparison.forced,
            parting: comparison.first_difference().map(|step| (step, parting)),
            ..Self::new(request, &comparison.vocabulary, tokens, is_cut)
        }
    }

    pub fn other(request: &Request, answer: &'a MethodAnswer, forced: usize) -> Self {
        Self { forced, ..Self::of_trace(request, &answer.trace, answer.is_cut) }
    }

    /// `beside` is the model whose answers it stands with.
    pub fn of_other_model(request: &Request, other: &'a ModelAnswer, beside: &ModelInfo) -> Self {
        Self { label: other.model.title_beside(beside), ..Self::other(request, &other.answer, other.forced) }
    }

    pub fn of_trace(request: &Request, trace: &'a Trace, is_cut: bool) -> Self {
        Self::new(request, &trace.vocabulary, trace.reply.clone(), is_cut)
    }

    /// Tints its words and marks its parts.
    pub fn judged(self, judgement: Option<&Judgement>) -> Self {
        let Some(judgement @ Judgement { words, parts, .. }) = judgement else { return self };
        Self { words: words.clone(), parts: parts.clone(), verdict: Some(judgement.verdict()), ..self }
    }

    /// `None` until it has been judged.
    pub fn badge(&self) -> Option<Badge> {
        self.verdict.map(|verdict| verdict_badge(&self.label, verdict))
    }

    fn hint(&self, step: usize, word: Option<&Word>) -> String {
        let token = self.tokens[step];
        let lines = [
            Some(format!("Step {}: {} (token {token})", step + 1, self.vocabulary.label(token))),
            (step < self.forced).then(|| "Forced, not chosen by the model.".into()),
            word.filter(|word| word.has_letters() && self.settings.spec.method != Method::Alone).map(word_hint),
            self.hint.map(String::from),
        ];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    fn word_at(&self, step: usize) -> Option<&Word> {
        self.words.get(self.words.partition_point(|word| word.tokens.end <= step))
    }

    fn piece(&self, step: usize, part: &str) -> Piece {
        let token = self.tokens[step];
        let tint = self.word_at(step).filter(|word| word.comes_from_images()).map(|word| Tint {
            image: word.source(),
            is_leaked: word.is_leaked(),
            ends_word: word.tokens.end == step + 1,
        });
        let is_blank = part.is_empty() && !self.vocabulary.splits_a_character(token);
        Piece {
            text: match () {
                () if !is_blank => drawable(part),
                () if self.vocabulary.stop.contains(&token) => " [end]".into(),
                () => self.vocabulary.label(token),
            },
            is_remark: is_blank,
            tint,
            parting: self.parting.filter(|(own, _)| *own == step).map(|(_, parting)| parting),
            part: self.parts.iter().find(|own| own.part.tokens.start == step).map(|own| own.part.images.clone()),
            is_forced: step < self.forced,
            is_selected: self.selected.contains(&step),
            ..Piece::default()
        }
    }

    pub fn text(&self) -> TintedText {
        let spelled = self.vocabulary.spell(&self.tokens);
        let mut pieces: Vec<Piece> = spelled.iter().enumerate().map(|(step, part)| self.piece(step, part)).collect();
        pieces.extend(self.is_cut.then(|| Piece::remark(" [cut at the length limit]")));
        pieces.extend(pieces.is_empty().then(|| Piece::remark("(no words)")));
        TintedText { pieces, style: Style::LARGE }
    }

    /// Each token has a name and a hint.
    pub fn clickable_text(&self) -> TintedText {
        let name = &self.label;
        let mut text = self.text();
        for (step, (piece, part)) in text.pieces.iter_mut().zip(self.vocabulary.spell(&self.tokens)).enumerate() {
            let source = piece.tint.map_or(String::new(), |tint| {
                let source = source_name(tint.image);
                format!(", {}from {source}", if tint.is_leaked { "leaked " } else { "" })
            });
            piece.name = format!("{name} step {}: {}{source}", step + 1, part.trim());
            piece.hint = self.hint(step, self.word_at(step));
        }
        text
    }
}

impl Answer<'_> {
    /// Its text and its verdict, over what each of its parts is about and draws on.
    pub fn chart(&self) -> Stack {
        let summary = |(number, part): (usize, &JudgedPart)| format!("Part {number}: {}.", part_summary(part));
        let parts: Vec<String> = (1..).zip(&self.parts).map(summary).collect();
        let text = TintedText { style: Style::BODY, ..self.text() };
        Stack::of(Badged { body: text, badge: self.badge() })
            .and_all((!parts.is_empty()).then(|| Paragraph::note(parts.join(" "))))
    }
}

/// A token's text with its control characters spelled out. Line breaks stay if only white space follows them.
pub fn drawable(text: &str) -> String {
    let ending = text.trim_end().len();
    let letter = |(at, letter): (usize, char)| match letter {
        '\n' if at >= ending => "\n".into(),
        '\r' if at >= ending => String::new(),
        '\t' => "    ".into(),
        _ if letter.is_control() => visible(&letter.to_string()),
        _ => letter.to_string(),
    };
    text.char_indices().map(letter).collect()
}

pub fn answers_chart(answers: &[Answer]) -> Stack {
    answers.iter().fold(Stack::default(), |stack, answer| stack.and_headed(answer.label.clone(), answer.chart()))
}

fn parting_sentence(comparison: &Comparison) -> Option<String> {
    let [baseline, method] = Side::BOTH.map(|side| comparison.label(side));
    let bar = match comparison.first_difference() {
        None => "",
        Some(_) if comparison.shared_favourite().is_some() => " (dashed bar)",
        Some(_) => " (at the bar)",
    };
    (baseline != method).then(|| format!("{baseline} and {method} {}{bar}.", comparison.parting_text()))
}

/// `None` for greedy answers.
pub fn sampling_chart(comparison: &Comparison) -> Option<Paragraph> {
    let DecodingOptions { temperature, seed, .. } = Some(comparison.settings()).filter(|own| !own.is_greedy())?.options;
    let parting = parting_sentence(comparison).unwrap_or_default();
    Some(Paragraph::warning(format!(
        "Sampled at temperature {temperature} with seed {seed}, so each answer is one draw. {parting}"
    )))
}

/// How to read the answers of `methods`.
pub fn answers_key(comparison: &Comparison, methods: &[Settings]) -> String {
    let parting = parting_sentence(comparison).filter(|_| comparison.settings().is_greedy());
    let has_targeted = methods.iter().any(|settings| settings.spec.takes(Parameter::Target));
    let parts = [
        parting.as_deref(),
        Some(TINTS),
        comparison.recipe.each_alone().map(|_| "The headings such as “Image 1:” are leakscope's, not the model's."),
        (comparison.forced > 0).then_some("Underlined: forced."),
        has_targeted.then_some("Targeted is a control: it is told which image is meant."),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
