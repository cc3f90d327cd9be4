//! One token's probability in each pass, and in `f_final` at every α.

use crate::analysis::{Comparison, Side, Spot};
use crate::figure::{
    Axes, Axis, Explained, METHOD_COLOUR, Marker, NEUTRAL_COLOUR, Notation, Paragraph, Plot, Series, Stroke, Style,
    pass_colour,
};
use crate::method::{Parameter, PassName, Recipe};
use emath::{Rangef, pos2};

const STOPS: u16 = 50;
pub const ALONG_ALPHA_HELP: &str = "No pass depends on α, so their lines are flat. The curve is their weighted sum, with a \
    dot at the chosen α. From a run file or a remote model, it is approximate.";

/// What the plot needs that takes a walk over the vocabulary. It does not depend on the slider's place.
pub struct AlongAlpha {
    pub token: u32,
    /// The token's probability in each pass.
    passes: Vec<(PassName, f32)>,
    /// Its probability in `f_final`, at each α.
    curve: Vec<(f64, f32)>,
}

impl AlongAlpha {
    /// The baseline's word, since α cannot change which that is.
    pub fn usual_token(spot: &Spot) -> u32 {
        if spot.side == Side::Baseline { spot.step.token } else { spot.step.logits.best(Recipe::BASELINE_ROW)[0] }
    }

    /// The plot ends where the slider does, unless `alpha` was typed beyond that.
    pub fn end(comparison: &Comparison, alpha: f64) -> f64 {
        comparison.settings().spec.slider_end(Parameter::Alpha).max(alpha.ceil())
    }

    /// `None` if the method has no α, or if a run file lacks the token.
    pub fn new(comparison: &Comparison, spot: &Spot, token: u32, end: f64, is_matched: bool) -> Option<Self> {
        let logits = Some(&spot.step.logits).filter(|_| comparison.settings().spec.takes(Parameter::Alpha))?;
        let names = logits.recipe().terms.iter().map(|term| term.pass.name.clone());
        let in_passes = logits.logits_of(token)?.into_iter().zip(logits.log_totals());
        let passes = names.zip(in_passes.map(|(logit, total)| (logit - total).exp())).collect();
        Some(Self { token, passes, curve: logits.along_alpha(token, end, STOPS, is_matched)? })
    }

    /// The curve between its stops.
    fn at(&self, alpha: f64) -> f32 {
        let above = self.curve.partition_point(|&(own, _)| own < alpha).clamp(1, self.curve.len() - 1);
        let [(from, low), (to, high)] = [self.curve[above - 1], self.curve[above]];
        emath::lerp(low..=high, ((alpha - from) / (to - from)) as f32)
    }

    /// `label` names the token.
    pub fn heading(label: &str) -> Explained {
        Paragraph::bold(format!("The probability of {label} as α moves")).with_help(ALONG_ALPHA_HELP)
    }

    /// `label` names the token.
    pub fn chart(&self, label: &str, alpha: f64) -> Plot {
        let end = self.curve[self.curve.len() - 1].0 as f32;
        let shares = self.passes.iter().map(|&(_, share)| share).chain(self.curve.iter().map(|&(_, share)| share));
        let top = (10.0 * shares.fold(0.01, f32::max)).ceil() / 10.0;
        let up = Rangef::new(-0.03 * top, 1.05 * top);
        let flat = |(name, share): &(PassName, f32)| {
            let is_dashed = !matches!(name, PassName::Baseline | PassName::Focused(_));
            let stroke = Stroke { is_dashed, ..Stroke::new(1.5, pass_colour(Some(name))) };
            (name.to_string(), Series::Line(vec![pos2(0.0, *share), pos2(end, *share)], stroke))
        };
        let curve = self.curve.iter().map(|&(alpha, share)| pos2(alpha as f32, share)).collect();
        let slider = Stroke { is_dashed: true, ..Stroke::new(1.0, NEUTRAL_COLOUR) };
        let mut series = Vec::from_iter(self.passes.iter().map(flat));
        series.extend([
            (String::new(), Series::Line(vec![pos2(alpha as f32, up.min), pos2(alpha as f32, up.max)], slider)),
            ("f_final".into(), Series::Line(curve, Stroke::new(3.0, METHOD_COLOUR))),
            (String::new(), Series::Points(vec![pos2(alpha as f32, self.at(alpha))], Marker::Circle, METHOD_COLOUR)),
        ]);
        let passes =
            String::from_iter(self.passes.iter().map(|(name, share)| format!("\n{name}: {:.1}%", 100.0 * share)));
        let hint = |&(alpha, share): &(f64, f32)| {
            (alpha as f32, format!("α {alpha:.2}\nf_final: {:.1}%{passes}", 100.0 * share))
        };
        Plot {
            name: format!("The probability of {label} across α, with the slider at {alpha}"),
            across_name: "α".into(),
            up_name: "Probability".into(),
            axes: Axes {
                across: Axis::new(Rangef::new(-0.01 * end, 1.025 * end), Notation::NUMBER),
                up: Axis::new(up, Notation::Percent),
                series,
                bar_labels: Vec::new(),
                hints: self.curve.iter().map(hint).collect(),
            },
            key: Some(Style::SMALL.with_symbols()),
            height: 96.0,
        }
    }
}
