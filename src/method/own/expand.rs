//! From a recipe's file to its passes over some number of images.

use super::file::{DeclaredEdit, DeclaredPass, DeclaredSpan, EditKind, Factor, Masked, Order, RecipeFile, Repeat};
use crate::method::layers::Layers;
use crate::method::pass::{Cover, Pass, PassName, Sight};
use crate::method::recipe::{Recipe, Term, Weight};
use crate::model::{Edit, Span};
use std::ops::Range;

impl RecipeFile {
    /// The baseline comes first, declared or not. Passes that see the same are run once, with their weights added.
    pub fn expand(&self, images: usize) -> Recipe {
        let mut terms = vec![Term { pass: Pass::baseline(images), weight: Weight::ZERO }];
        for (number, declared) in (1..).zip(&self.passes) {
            for Term { pass, weight } in declared.terms(number, images) {
                match terms.iter_mut().find(|term| term.pass.views == pass.views && term.pass.edits == pass.edits) {
                    Some(same) => {
                        same.weight.constant += weight.constant;
                        same.weight.per_alpha += weight.per_alpha;
                    }
                    None => terms.push(Term { pass, weight }),
                }
            }
        }
        Recipe { terms, cutoff: self.cutoff }
    }
}

/// The paper's name for a pass that sees `views`, so that plots and JSON treat it as they treat FOCUS's.
fn papers_name(views: &[Sight]) -> Option<PassName> {
    let images = views.len();
    let clean = views.iter().position(|view| view.cover == Cover::Clean);
    let candidate = clean.map_or(Pass::noise(images), |clean| Pass::focused(clean, images));
    (candidate.views == views).then_some(candidate.name)
}

impl DeclaredPass {
    pub(super) fn repeats(&self, images: usize) -> Range<usize> {
        match self.for_each {
            None => 0..1,
            Some(Repeat::Image) => 0..images,
            // The one rotation of a single image is the baseline.
            Some(Repeat::Rotation) => 1..images.max(2),
        }
    }

    /// `number` is its place in the file.
    fn terms(&self, number: usize, images: usize) -> Vec<Term> {
        let repeats = self.repeats(images);
        let factor = match self.times {
            None => 1.0,
            Some(Factor::Images) => images as f64,
            Some(Factor::Mean) => 1.0 / repeats.len() as f64,
        };
        let weight = Weight { constant: factor * self.weight, per_alpha: factor * self.weight_per_alpha };
        let term = |(count, repeat): (usize, usize)| {
            let views = self.views(repeat, images);
            let edits: Vec<Edit> = self.edits.iter().map(|edit| edit.for_place(repeat)).collect();
            let name = papers_name(&views).filter(|_| edits.is_empty()).unwrap_or_else(|| self.own_name(number, count));
            Term { pass: Pass { name, views, edits }, weight }
        };
        (1..).zip(repeats).map(term).collect()
    }

    /// Of its repeat `count`, from 1. It never reads as one of the paper's.
    fn own_name(&self, number: usize, count: usize) -> PassName {
        let name = match (&self.name, self.for_each) {
            (Some(name), None) => name.clone(),
            (Some(name), Some(_)) => format!("{name}{count}"),
            (None, None) => format!("pass_{number}"),
            (None, Some(_)) => format!("pass_{number}.{count}"),
        };
        match PassName::from(name) {
            PassName::Other(name) => PassName::Other(name),
            taken => PassName::Other(format!("{taken}*")),
        }
    }

    fn views(&self, repeat: usize, images: usize) -> Vec<Sight> {
        let mut order: Vec<usize> = match &self.images {
            None => (0..images).collect(),
            Some(Order::Reversed) => (0..images).rev().collect(),
            Some(Order::Listed(listed)) => listed.iter().map(|image| image - 1).collect(),
        };
        if self.for_each == Some(Repeat::Rotation) && repeat < order.len() {
            order.rotate_left(repeat);
        }
        let cover = |place: usize| match &self.masked {
            Some(Masked::All) => Cover::Noise,
            Some(Masked::Own) if place == repeat => Cover::Masked,
            Some(Masked::Others) if place != repeat => Cover::Masked,
            Some(Masked::Places(places)) if places.contains(&(place + 1)) => Cover::Masked,
            _ => Cover::Clean,
        };
        order.into_iter().enumerate().map(|(place, image)| Sight { image, cover: cover(place) }).collect()
    }
}

impl DeclaredEdit {
    fn for_place(&self, own: usize) -> Edit {
        let span = |declared: DeclaredSpan| match declared {
            DeclaredSpan::Own => Span::Image(own),
            DeclaredSpan::Fixed(span) => span,
        };
        let layers = Layers::range(self.layers);
        match self.kind {
            EditKind::Knockout => {
                Edit::Knockout { source: span(self.span), readers: self.readers.map_or(Span::All, span), layers }
            }
            EditKind::Scale => Edit::Scale { span: span(self.span), gain: self.gain.unwrap_or(1.0) as f32, layers },
        }
    }
}
