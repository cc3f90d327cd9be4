//! One step: every pass and `f_final` side by side.

use crate::analysis::{Column, Comparison, Continuation, Settings, StepTable};
use crate::figure::{Chance, Distribution, Paragraph, PassColumn, Photo, TokenKind, TokenRow, pass_colour};
use crate::method::{Cover, Pass, PassName, Sight};
use std::sync::Arc;

pub const TABLE_ROWS: usize = 7;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Scale {
    pub shows_logits: bool,
    /// `f_final` is divided by the number of passes that it sums.
    pub is_matched: bool,
}

pub struct WatchedWord {
    pub text: String,
    /// `None` until it has been computed.
    pub continuation: Option<Arc<Continuation>>,
}

impl WatchedWord {
    /// A word of one token needs no model: the step has its logits.
    pub fn at_step(text: &str, tokens: &[u32], comparison: &Comparison, step: usize) -> Self {
        let continuation =
            || Continuation { tokens: tokens.to_vec(), steps: vec![comparison.steps[step].logits.clone()] };
        Self { text: text.into(), continuation: (tokens.len() == 1).then(|| continuation().into()) }
    }

    fn row(&self) -> TokenRow {
        let hint = match self.continuation.as_ref().map(|word| word.tokens.len()) {
            None => "Run the model to see this word. ".into(),
            Some(1) => String::new(),
            Some(count) => format!(
                "{count} tokens: the probability is of all of them in a row, and the logit is the first one's. "
            ),
        };
        TokenRow {
            label: self.text.clone(),
            kind: TokenKind::Watched,
            action: format!("Stop watching {}", self.text),
            hint: hint + "Click to stop watching.",
        }
    }
}

pub struct StepView<'a> {
    pub comparison: &'a Comparison,
    pub step: usize,
    /// May differ from the comparison's.
    pub alpha: f64,
    pub scale: Scale,
    pub table: &'a StepTable,
    pub watched: &'a [WatchedWord],
}

impl StepView<'_> {
    pub fn heading(&self) -> Paragraph {
        let comparison = self.comparison;
        let place = match self.step {
            0 => "the first token".into(),
            step => format!("the token after “{}”", comparison.vocabulary.decode(&comparison.tokens()[..step]).trim()),
        };
        let alpha =
            if self.alpha == comparison.settings().alpha() { String::new() } else { format!(", at α {}", self.alpha) };
        Paragraph::bold(format!("Step {}{alpha}: {place}", self.step + 1))
    }

    fn chosen(&self) -> u32 {
        let comparison = self.comparison;
        let step = &comparison.steps[self.step];
        let follows_alpha = comparison.settings().is_greedy() && self.step >= comparison.forced;
        if follows_alpha && self.alpha != comparison.settings().alpha() {
            step.logits.greedy(self.alpha)
        } else {
            step.token
        }
    }

    fn rows(&self) -> Vec<TokenRow> {
        let chosen = self.chosen();
        let row = |&token: &u32| {
            let label = self.comparison.vocabulary.label(token);
            let kind = if token == chosen { TokenKind::Chosen } else { TokenKind::Candidate };
            let hint = format!("{label}: click to continue from it, or right-click for more.");
            TokenRow { action: format!("Continue from {label}"), label, kind, hint }
        };
        let others = TokenRow { label: "all others".into(), kind: TokenKind::Others, ..TokenRow::default() };
        self.table.tokens.iter().map(row).chain([others]).chain(self.watched.iter().map(WatchedWord::row)).collect()
    }

    fn column(&self, column: &Column, masks: &Settings, watched: impl Iterator<Item = Chance>) -> PassColumn {
        let Comparison { request, recipe, .. } = self.comparison;
        let settings = &request.settings;
        let views = column.pass.as_ref().map_or(&[][..], |pass| &pass.views);
        let photo = |(place, &Sight { image, cover }): (usize, &Sight)| Photo {
            masking: masks.masking(cover, place),
            ..Photo::of(&request.pictures[image], image)
        };
        let photos: Vec<Photo> = views.iter().enumerate().map(photo).collect();
        let has_emblem = !matches!(column.name(), Some(PassName::Baseline | PassName::Noise));
        let emblem = views.iter().position(|view| view.cover == Cover::Clean).filter(|_| has_emblem);
        let labelled = if settings.spec.labels && column.pass.is_some() { ", labelled" } else { "" };
        let formula = || format!("What the token is chosen from: {}.", settings.spec.method.definition().formula);
        let tokens = column.probabilities.iter().zip(&column.logits);
        let tokens = tokens.map(|(&probability, &logit)| Chance { probability: Some(probability), logit: Some(logit) });
        PassColumn {
            name: column.label(),
            short_name: (column.name() == Some(&PassName::Baseline)).then_some("base"),
            gloss: column.pass.as_ref().map_or(settings.spec.label(), Pass::gloss) + labelled,
            help: column.pass.as_ref().map_or_else(formula, Pass::description),
            colour: pass_colour(column.name()),
            emblem: emblem.map(|place| photos[place].clone()),
            photos,
            remark: match () {
                () if column.pass.is_some() => String::new(),
                () if self.scale.is_matched => format!("the sum ÷ {}", recipe.scale()),
                () if recipe.cutoff => "the sum, cut off".into(),
                () => "the sum".into(),
            },
            is_approximate: column.approximate,
            chances: tokens
                .chain([Chance { probability: Some(column.remaining), logit: None }])
                .chain(watched)
                .collect(),
        }
    }

    /// The photos are masked as `masks` say.
    pub fn chart(&self, masks: &Settings) -> Distribution {
        let read = |word: &WatchedWord| {
            let word = word.continuation.as_ref()?;
            word.log_probabilities(self.alpha, self.scale.is_matched)
                .zip(word.first_logits(self.alpha, self.scale.is_matched))
        };
        let watched: Vec<_> = self.watched.iter().map(read).collect();
        let column = |(index, column): (usize, &Column)| {
            let chances = watched.iter().map(|word| Chance {
                probability: word.as_ref().map(|(logs, _)| logs[index].exp()),
                logit: word.as_ref().map(|(_, logits)| logits[index]),
            });
            self.column(column, masks, chances)
        };
        let columns = self.table.columns.iter().enumerate().map(column).collect();
        Distribution { rows: self.rows(), columns, shows_logits: self.scale.shows_logits }
    }
}
