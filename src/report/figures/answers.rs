//! Answers with their words tinted by source, and the sentences around them.

use crate::analysis::{Comparison, DecodingOptions, Finding, MethodAnswer, SOURCE_NATS, Settings, Side, Verdict, Word};
use crate::figure::{Beside, Paragraph, Parting, Piece, Readout, Readouts, Stack, Style, Tint, TintedText, Tone};
use crate::method::{Leak, Parameter, share_text};
use crate::model::{Vocabulary, visible};
use std::ops::Range;

const SIZE: f32 = 15.0;

pub struct Answer<'a> {
    pub settings: Settings,
    vocabulary: &'a Vocabulary,
    tokens: Vec<u32>,
    /// Empty until their sources are known.
    words: Vec<Word>,
    forced: usize,
    /// The answer ended at the length limit.
    is_cut: bool,
    parting: Option<(usize, Parting)>,
    pub selected: Range<usize>,
    /// What the pointer is told from this step on.
    pub later_hint: Option<(usize, &'static str)>,
    pub leak: Option<Leak>,
}

impl<'a> Answer<'a> {
    /// One of the two answers that the plots are about.
    pub fn plotted(comparison: &'a Comparison, side: Side, words: Vec<Word>) -> Self {
        let tokens = comparison.answer(side);
        let parting = if comparison.shared_favourite().is_some() { Parting::Draw } else { Parting::Favourite };
        Self {
            settings: comparison.settings_of(side),
            vocabulary: &comparison.vocabulary,
            is_cut: comparison.finished && comparison.vocabulary.without_stop(&tokens).len() == tokens.len(),
            tokens,
            words,
            forced: comparison.forced,
            parting: comparison.first_difference().map(|step| (step, parting)),
            selected: 0..0,
            later_hint: None,
            leak: None,
        }
    }

    pub fn other(settings: Settings, answer: &'a MethodAnswer, forced: usize) -> Self {
        Self {
            settings,
            vocabulary: &answer.trace.vocabulary,
            tokens: answer.trace.reply.clone(),
            words: answer.trace.words(),
            forced,
            is_cut: answer.is_cut,
            parting: None,
            selected: 0..0,
            later_hint: None,
            leak: None,
        }
    }

    fn hint(&self, step: usize, word: Option<&Word>) -> String {
        let token = self.tokens[step];
        let source = word.filter(|word| word.has_letters()).map(|word @ Word { text, loss_nats, .. }| match word.source() {
            Some(image) => format!("“{text}” loses {loss_nats:.1} nats when the reply cannot attend to image {}. The Trace tab shows how.", image + 1),
            None => format!("“{text}” has no source: without any one image it loses at most {loss_nats:.1} nats, and it takes {SOURCE_NATS}."),
        });
        let lines = [
            Some(format!("Step {}: {} (token {token})", step + 1, self.vocabulary.label(token))),
            (step < self.forced).then(|| "Forced, not chosen by the model.".into()),
            source,
            self.later_hint.filter(|(first, _)| step >= *first).map(|(_, hint)| hint.into()),
        ];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    fn word_at(&self, step: usize) -> Option<&Word> {
        self.words.get(self.words.partition_point(|word| word.tokens.end <= step))
    }

    fn piece(&self, step: usize, part: &str, asked: &[usize]) -> Piece {
        let token = self.tokens[step];
        let tint = self.word_at(step).and_then(|word| {
            Some(Tint {
                image: word.source()?,
                is_leaked: word.is_leaked(asked),
                ends_word: word.tokens.end == step + 1,
            })
        });
        let printable = |letter: char| if letter.is_control() { visible(&letter.to_string()) } else { letter.into() };
        let is_blank = part.trim().is_empty() && !self.vocabulary.splits_a_character(token);
        Piece {
            text: match () {
                () if !is_blank => part.chars().map(printable).collect(),
                () if self.vocabulary.stop.contains(&token) => " [end]".into(),
                () => self.vocabulary.label(token),
            },
            tone: is_blank.then_some(Tone::Weak),
            tint,
            parting: self.parting.filter(|(own, _)| *own == step).map(|(_, parting)| parting),
            is_forced: step < self.forced,
            is_selected: self.selected.contains(&step),
            ..Piece::default()
        }
    }

    pub fn text(&self, asked: &[usize]) -> TintedText {
        let spelled = self.vocabulary.spell(&self.tokens);
        let mut pieces: Vec<Piece> =
            spelled.iter().enumerate().map(|(step, part)| self.piece(step, part, asked)).collect();
        pieces.extend(self.is_cut.then(|| Piece::of(" [cut at the length limit]", Tone::Weak)));
        pieces.extend(pieces.is_empty().then(|| Piece::of("(no words)", Tone::Weak)));
        TintedText { pieces, size: SIZE }
    }

    /// Each token has a name and a hint.
    pub fn clickable_text(&self, asked: &[usize]) -> TintedText {
        let name = self.settings.spec.label();
        let mut text = self.text(asked);
        for (step, (piece, part)) in text.pieces.iter_mut().zip(self.vocabulary.spell(&self.tokens)).enumerate() {
            let source = piece.tint.map_or(String::new(), |tint| {
                format!(", {}from image {}", if tint.is_leaked { "leaked " } else { "" }, tint.image + 1)
            });
            piece.name = format!("{name} step {}: {}{source}", step + 1, part.trim());
            piece.hint = self.hint(step, self.word_at(step));
        }
        text
    }
}

/// The answers, with each method's L and cost if the chart `compares` them.
pub fn answers_chart(comparison: &Comparison, answers: &[Answer], asked: &[usize], compares: bool) -> Stack {
    answers.iter().fold(Stack::default(), |stack, answer| {
        let text = TintedText { size: Style::BODY.size, ..answer.text(asked) };
        if !compares {
            return stack.and_headed(answer.settings.spec.label(), text);
        }
        let share = answer.leak.map(|leak| Readout::new("L", leak.share(), share_text(leak.share()), ""));
        let cost = comparison.request.with(answer.settings.clone()).answer_cost();
        let costs = cost.iter().flat_map(|cost| [("passes", cost.passes), ("encodings", cost.encodings)]);
        let costs = costs.map(|(name, count)| Readout::new(name, Some(count as f64), count.to_string(), ""));
        let figures = Readouts { readouts: share.into_iter().chain(costs).collect(), size: Style::BODY.size };
        stack.and_headed(answer.settings.spec.label(), Beside::new(text, figures, 0.69))
    })
}

pub fn finding_chart(finding: Finding) -> Paragraph {
    let tone = if finding.verdict == Verdict::Leaked { Tone::Warning } else { Tone::Strong };
    Paragraph(finding.sentence, Style::BODY.sized(SIZE).toned(tone))
}

fn parting_sentence(comparison: &Comparison) -> Option<String> {
    let [baseline, method] = Side::BOTH.map(|side| comparison.label(side));
    let bar = match comparison.first_difference() {
        None => "",
        Some(_) if comparison.shared_favourite().is_some() => " (dashed bar)",
        Some(_) => " (red bar)",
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
pub fn answers_key(comparison: &Comparison, methods: &[Settings], has_leak_shares: bool) -> Paragraph {
    let parting = parting_sentence(comparison).filter(|_| comparison.settings().is_greedy());
    let has_targeted = methods.iter().any(|settings| settings.spec.takes(Parameter::Target));
    let parts = [
        parting.as_deref(),
        Some("Tint and number: a word's image. Solid: leaked."),
        (comparison.forced > 0).then_some("Underlined: forced."),
        has_leak_shares.then_some("L: 0 is no leak, 50 ignores which image is meant, below 0 overcorrects."),
        has_targeted.then_some("Targeted is a control: it is told which image is meant."),
    ];
    Paragraph::note(parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
}
