//! One step: every pass and `f_final` side by side.

use crate::analysis::{Column, Comparison, Continuation, Settings, Side, Spot, StepTable};
use crate::figure::{
    Chance, Distribution, Paragraph, PassColumn, Photo, TokenKind, TokenRow, image_colour, pass_colour,
};
use crate::method::{Cover, Pass, PassName, Recipe, Sight};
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
    pub fn at(text: &str, tokens: &[u32], spot: &Spot) -> Self {
        let continuation = || Continuation { tokens: tokens.to_vec(), steps: vec![spot.step.logits.clone()] };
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
    pub spot: &'a Spot,
    /// May differ from the comparison's.
    pub alpha: f64,
    pub scale: Scale,
    pub table: &'a StepTable,
    pub watched: &'a [WatchedWord],
}

impl StepView<'_> {
    pub fn heading(&self) -> Paragraph {
        let comparison = self.comparison;
        let Spot { side, index, .. } = *self.spot;
        let place = match index {
            0 => "the first token".into(),
            _ => {
                format!("the token after “{}”", comparison.vocabulary.decode(&comparison.answer(side)[..index]).trim())
            }
        };
        let whose = if index < comparison.plotted_steps(side) { "" } else { " of the baseline's answer" };
        let alpha =
            if self.alpha == comparison.settings().alpha() { String::new() } else { format!(", at α {}", self.alpha) };
        Paragraph::bold(format!("Step {}{whose}{alpha}: {place}", index + 1))
    }

    fn chosen(&self) -> u32 {
        let (comparison, Spot { side, index, step, .. }) = (self.comparison, self.spot);
        let follows_alpha = *side == Side::Method && comparison.settings().is_greedy() && *index >= comparison.forced;
        if follows_alpha && self.alpha != comparison.settings().alpha() {
            step.logits.greedy(self.alpha)
        } else {
            step.token
        }
    }

    fn rows(&self) -> Vec<TokenRow> {
        let chosen = self.chosen();
        let row = |&token: &u32| {
            let label = self.spot.vocabulary_of(token).label(token);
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
        let known = |value: f32| Some(value).filter(|value| !value.is_nan());
        let tokens =
            tokens.map(|(&probability, &logit)| Chance { probability: known(probability), logit: known(logit) });
        let copied =
            column.pass.as_ref().filter(|pass| self.spot.copy_passes.contains(pass)).and_then(Pass::copied_image);
        PassColumn {
            name: column.label(),
            short_name: (column.name() == Some(&PassName::Baseline)).then_some("base"),
            gloss: column.pass.as_ref().map_or(settings.spec.label(), Pass::gloss) + labelled,
            help: column.pass.as_ref().map_or_else(formula, Pass::description),
            colour: copied.map_or(pass_colour(column.name()), image_colour),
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
                .chain([Chance { probability: known(column.remaining), logit: None }])
                .chain(watched)
                .collect(),
        }
    }

    /// The photos are masked as `masks` say.
    pub fn chart(&self, masks: &Settings) -> Distribution {
        let read = |word: &Continuation| {
            let logs = word.log_probabilities(self.alpha, self.scale.is_matched)?;
            Some(Vec::from_iter(logs.into_iter().zip(word.first_logits(self.alpha, self.scale.is_matched)?)))
        };
        let by_column = |word: &WatchedWord| {
            let word = word.continuation.as_ref()?;
            // The copy passes know only this step, and so only a word of one token.
            let copies = self.spot.copies.as_ref().filter(|_| word.tokens.len() == 1);
            let copies = copies.and_then(|own| {
                read(&Continuation { tokens: word.tokens.clone(), steps: vec![own.step.logits.clone()] })
            });
            let copies = copies.into_iter().flatten().skip(Recipe::BASELINE_ROW + 1);
            Some(Vec::from_iter(read(word)?.into_iter().chain(copies)))
        };
        let watched: Vec<_> = self.watched.iter().map(by_column).collect();
        let column = |(index, column): (usize, &Column)| {
            let values = watched.iter().map(|word| word.as_ref()?.get(index).copied());
            let chances = values
                .map(|own| Chance { probability: own.map(|(log, _)| log.exp()), logit: own.map(|(_, logit)| logit) });
            self.column(column, masks, chances)
        };
        let columns = self.table.columns.iter().enumerate().map(column).collect();
        Distribution { rows: self.rows(), columns, shows_logits: self.scale.shows_logits }
    }
}
