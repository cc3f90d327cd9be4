//! Edits as the decoder applies them: by the places of tokens.

use crate::compute::kernels::Cut;
use serde::Serialize;
use std::ops::Range;

#[derive(Debug, Clone, Serialize)]
struct LayerCut {
    layers: Range<usize>,
    cut: Cut,
}

#[derive(Debug, Clone, Serialize)]
struct Gain {
    layers: Range<usize>,
    tokens: Range<usize>,
    gain: f32,
}

/// Holds only what changes something, so that a cache key can be made from it.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Effects {
    cuts: Vec<LayerCut>,
    gains: Vec<Gain>,
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

impl Effects {
    pub fn cut(&mut self, layers: Range<usize>, Cut { readers, hidden, heads }: Cut) {
        // Nothing after a reader is visible to it anyway.
        let hidden = hidden.start..hidden.end.min(readers.end.saturating_sub(1));
        if !readers.is_empty() && !hidden.is_empty() {
            self.cuts.push(LayerCut { layers, cut: Cut { readers, hidden, heads } });
        }
    }

    pub fn scale(&mut self, layers: Range<usize>, tokens: Range<usize>, gain: f32) {
        if !tokens.is_empty() && gain != 1.0 {
            self.gains.push(Gain { layers, tokens, gain });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.cuts.is_empty() && self.gains.is_empty()
    }

    pub fn has_cuts(&self) -> bool {
        !self.cuts.is_empty()
    }

    pub fn has_gains(&self) -> bool {
        !self.gains.is_empty()
    }

    /// The part that acts while `tokens` are computed.
    pub fn on(&self, tokens: &Range<usize>) -> Self {
        let mut part = Self::default();
        for LayerCut { layers, cut } in &self.cuts {
            part.cut(layers.clone(), Cut { readers: overlap(&cut.readers, tokens), ..cut.clone() });
        }
        for scaled in &self.gains {
            part.scale(scaled.layers.clone(), overlap(&scaled.tokens, tokens), scaled.gain);
        }
        part
    }

    pub fn cuts_in(&self, layer: usize) -> Vec<Cut> {
        self.cuts.iter().filter(|each| each.layers.contains(&layer)).map(|each| each.cut.clone()).collect()
    }

    pub fn scales_after(&self, layer: usize) -> bool {
        self.gains.iter().any(|scaled| scaled.layers.contains(&layer))
    }

    pub fn gain(&self, layer: usize, token: usize) -> f32 {
        let acting =
            self.gains.iter().filter(|scaled| scaled.layers.contains(&layer) && scaled.tokens.contains(&token));
        acting.map(|scaled| scaled.gain).product()
    }
}
