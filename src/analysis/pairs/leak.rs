//! Measures the leak share L: how much the image that was not asked about moves the answer.

use super::probe::Probe;
use crate::analysis::{Message, Session, Settings, Wording};
use crate::control::Control;
use crate::error::Result;
use crate::method::{ALPHA_STEPS, Leak, Margins, Method, Parameter, Recipe};
use crate::model::place_images;
use crate::picture::Picture;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LeakRequest {
    pub pictures: [Picture; 2],
    pub system: Option<String>,
    pub captions: [String; 2],
    /// Its α plays no part.
    pub settings: Settings,
    /// L is not linear in α, so it is computed for each of these, from one run of the passes.
    pub alphas: Vec<f64>,
}

/// L at some values of α.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LeakCurve(pub Vec<(f64, Leak)>);

impl LeakCurve {
    /// L at `alpha` or else at the slider's nearest stop, with the α that it is for.
    pub fn near(&self, alpha: f64) -> Option<(f64, Leak)> {
        let distance = |point: &(f64, Leak)| (point.0 - alpha).abs();
        let nearest = self.0.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        nearest.filter(|point| distance(point) * f64::from(ALPHA_STEPS) < 1.0)
    }

    /// L at the first α, for a request that has only one.
    pub fn first(&self) -> Option<Leak> {
        self.0.first().map(|(_, leak)| *leak)
    }
}

/// L for the pair of a probe, as far as it has been computed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Leaks {
    pub baseline: Option<Arc<LeakCurve>>,
    pub method: Option<Arc<LeakCurve>>,
}

impl Leaks {
    pub fn of_baseline(&self) -> Option<Leak> {
        self.baseline.as_ref()?.first()
    }

    /// The method's L, and the α that it was measured at.
    pub fn of_method(&self, alpha: f64) -> Option<(f64, Leak)> {
        self.method.as_ref()?.near(alpha)
    }

    /// One line, unless there is no L yet.
    pub fn summary(&self, settings: &Settings, alpha: f64) -> Option<String> {
        let of_baseline =
            self.of_baseline().map(|leak| format!("{} for {}", leak.text(), settings.baseline().spec.phrase()));
        let of_method = self.of_method(alpha).map(|(own_alpha, leak)| {
            let rounding = if own_alpha == alpha { String::new() } else { format!(" at α {own_alpha}") };
            format!("{} for {}{rounding}", leak.text(), settings.spec.phrase())
        });
        let figures = Vec::from_iter(of_baseline.into_iter().chain(of_method)).join(", ");
        (!figures.is_empty())
            .then(|| format!("Leak share L: {figures} (0 is no leak; 50 ignores which image was asked for)"))
    }
}

impl LeakRequest {
    /// Asks for L at the α of `settings`.
    pub fn new(pictures: [Picture; 2], system: Option<String>, captions: [String; 2], settings: Settings) -> Self {
        let alphas = vec![settings.alpha()];
        Self { pictures, system, captions, settings: settings.for_scoring().with(Parameter::Alpha, 0.0), alphas }
    }

    /// The same pair under other settings.
    pub fn under(self, settings: &Settings) -> Self {
        let request = Self::new(self.pictures, self.system, self.captions, settings.clone());
        if settings.spec.method == Method::Baseline { request.for_baseline() } else { request }
    }

    /// The same pair under the baseline, which no slider changes.
    pub fn for_baseline(self) -> Self {
        Self::new(self.pictures, self.system, self.captions, self.settings.for_baseline_logits())
    }

    /// Asks for L at every stop of the α slider, so that moving it needs no model. An α beyond its end is kept.
    pub fn along_slider(mut self) -> Self {
        if self.settings.spec.takes(Parameter::Alpha) {
            let end = self.settings.spec.slider_end(Parameter::Alpha) as u32;
            let stops = (0..=end * ALPHA_STEPS).map(|step| f64::from(step) / f64::from(ALPHA_STEPS));
            self.alphas.retain(|&alpha| alpha > f64::from(end));
            self.alphas.extend(stops);
        }
        self
    }
}

impl Probe {
    /// Asks for the method's L with this probe's captions. `pictures` are the probe's own.
    pub fn leak_request(&self, pictures: &[Picture; 2], alpha: f64) -> LeakRequest {
        let captions = self.captions.each_ref().map(|caption| caption.text.clone());
        LeakRequest::new(pictures.clone(), self.system.clone(), captions, self.settings.with(Parameter::Alpha, alpha))
    }
}

impl Session {
    pub fn leak(&mut self, request: &LeakRequest, wording: &Wording, control: &Control) -> Result<LeakCurve> {
        let LeakRequest { pictures, system, captions, settings, alphas } = request;
        alphas.iter().try_for_each(|&alpha| settings.with(Parameter::Alpha, alpha).check())?;
        let recipes = settings.spec.plan_for_pair()?.map(Recipe::weighed);
        // A model may draft an empty caption, which is no evidence.
        if captions.iter().any(|caption| caption.trim().is_empty()) {
            return Ok(LeakCurve(alphas.iter().map(|&alpha| (alpha, Leak::default())).collect()));
        }
        let captions = [self.split_reply(&captions[0])?, self.split_reply(&captions[1])?];
        let settings = settings.with_length(captions[0].len().max(captions[1].len()));
        let quiet = control.quiet();
        let mut margins = vec![[Margins::default(); 2]; alphas.len()];
        let arrangements = [(0, 0), (0, 1), (1, 0), (1, 1)];
        for (done, (first, second)) in arrangements.into_iter().enumerate() {
            control.report("Measuring the leak share", done, arrangements.len());
            let arranged = [pictures[first].clone(), pictures[second].clone()];
            for (asked, recipe) in recipes.iter().enumerate() {
                let message = Message::new(system.as_deref(), &arranged, place_images(&wording.describe(asked), 2));
                let (_, rows) = self.start(&message, &settings, &recipe.passes(), &quiet)?;
                for (caption, sign) in captions.iter().zip([1.0, -1.0]) {
                    let scores =
                        self.without_caching(|session| session.score_reply(&rows, recipe, caption, alphas, &quiet))?;
                    margins
                        .iter_mut()
                        .zip(scores)
                        .for_each(|(margins, score)| margins[asked][first][second] += sign * score);
                }
            }
        }
        Ok(LeakCurve(alphas.iter().copied().zip(margins.into_iter().map(Leak::of)).collect()))
    }

    /// L for a request with one α, as `LeakRequest::new` makes it.
    pub fn leak_at_one_alpha(&mut self, request: &LeakRequest, wording: &Wording, control: &Control) -> Result<Leak> {
        Ok(self.leak(request, wording, control)?.first().unwrap_or_default())
    }
}
