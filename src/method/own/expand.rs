//! From a recipe's file to its passes for one question.

use super::file::{DeclaredEdit, DeclaredPass, DeclaredSpan, EditKind, Factor, Masked, Order, RecipeFile, Repeat};
use crate::method::{Cover, Images, Layers, Pass, PassName, Recipe, Sent, Sight, Term, Weight, copies_of};
use crate::model::{Edit, Span};

impl RecipeFile {
    /// The baseline comes first, declared or not. Passes that see the same are run once, with their weights added.
    pub fn expand(&self, images: Images) -> Recipe {
        let mut terms = vec![Term { pass: Pass::baseline(images.count), weight: Weight::ZERO }];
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
    pub(super) fn repeats(&self, images: Images) -> Vec<usize> {
        match self.for_each {
            None => vec![0],
            Some(Repeat::Image) => (0..images.count).collect(),
            Some(Repeat::Asked) => images.asked.to_vec(),
            Some(Repeat::Unasked) => images.unasked(),
            // The one rotation of a single image is the baseline.
            Some(Repeat::Rotation) => (1..images.count.max(2)).collect(),
        }
    }

    /// `number` is its place in the file.
    fn terms(&self, number: usize, images: Images) -> Vec<Term> {
        let repeats = self.repeats(images);
        let factor = match self.times {
            None => 1.0,
            Some(Factor::Images) => images.count as f64,
            Some(Factor::Mean) => 1.0 / repeats.len() as f64,
        };
        let weight = Weight { constant: factor * self.weight, per_alpha: factor * self.weight_per_alpha };
        let term = |repeat: usize| {
            let views = self.views(repeat, images);
            let edits: Vec<Edit> = self.edits.iter().flat_map(|edit| edit.expand(repeat, images)).collect();
            let name =
                papers_name(&views).filter(|_| edits.is_empty()).unwrap_or_else(|| self.own_name(number, repeat));
            Term { pass: Pass { name, views, edits, sent: Sent::All }, weight }
        };
        repeats.into_iter().map(term).collect()
    }

    /// A repeat is named after its image or its rotation. The name never reads as one of the paper's.
    fn own_name(&self, number: usize, repeat: usize) -> PassName {
        let count = if self.for_each == Some(Repeat::Rotation) { repeat } else { repeat + 1 };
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

    fn views(&self, repeat: usize, images: Images) -> Vec<Sight> {
        let mut order: Vec<usize> = match &self.images {
            None => (0..images.count).collect(),
            Some(Order::Reversed) => (0..images.count).rev().collect(),
            Some(Order::Own) => vec![repeat; images.count],
            Some(Order::Asked) => copies_of(images.asked, images.count),
            Some(Order::Unasked) => copies_of(&images.unasked(), images.count),
            Some(Order::Listed(listed)) => listed.iter().map(|image| image - 1).collect(),
        };
        if self.for_each == Some(Repeat::Rotation) && repeat < order.len() {
            order.rotate_left(repeat);
        }
        let cover = |place: usize| match &self.masked {
            Some(Masked::All) => Cover::Noise,
            Some(Masked::Own) if place == repeat => Cover::Masked,
            Some(Masked::Others) if place != repeat => Cover::Masked,
            Some(Masked::Asked) if images.asked.contains(&place) => Cover::Masked,
            Some(Masked::Unasked) if !images.asked.contains(&place) => Cover::Masked,
            Some(Masked::Places(places)) if places.contains(&(place + 1)) => Cover::Masked,
            _ => Cover::Clean,
        };
        order.into_iter().enumerate().map(|(place, image)| Sight { image, cover: cover(place) }).collect()
    }
}

impl DeclaredSpan {
    pub(super) fn expand(self, own: usize, images: Images) -> Vec<Span> {
        match self {
            Self::Own => vec![Span::Image(own)],
            Self::Asked => images.asked.iter().copied().map(Span::Image).collect(),
            Self::Unasked => images.unasked().into_iter().map(Span::Image).collect(),
            Self::Fixed(span) => vec![span],
        }
    }
}

impl DeclaredEdit {
    /// One edit for each image that a span stands for.
    fn expand(&self, own: usize, images: Images) -> Vec<Edit> {
        let mut edits = Vec::new();
        for span in self.span.expand(own, images) {
            for readers in self.readers.map_or(vec![Span::All], |readers| readers.expand(own, images)) {
                let layers = Layers::range(self.layers);
                edits.push(match self.kind {
                    EditKind::Knockout => {
                        Edit::Knockout { source: span, readers, layers, heads: self.heads.clone().unwrap_or_default() }
                    }
                    EditKind::Scale => Edit::Scale { span, gain: self.gain.unwrap_or(1.0) as f32, layers },
                });
            }
        }
        edits
    }
}
