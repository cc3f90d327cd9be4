//! A plotted step in its sparse form, for run files and for the wire.

use super::steps::StoredStep;
use crate::analysis::{PlottedStep, Step};
use crate::method::{FinalTotals, Recipe};
use crate::model::Vocabulary;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::sync::Arc;

#[derive(Serialize, Deserialize)]
struct Sparse {
    recipe: Arc<Recipe>,
    prefix: Vec<u32>,
    #[serde(flatten)]
    step: StoredStep,
    /// For each pass, one for each of the step's ids.
    logits: Vec<f32>,
    final_totals: Option<FinalTotals>,
    vocabulary: Vocabulary,
}

impl Serialize for PlottedStep {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = Vec::new();
        let step = StoredStep::write(&self.step, self.alpha, &self.wanted, &mut bytes);
        Sparse {
            recipe: self.step.logits.shared_recipe(),
            prefix: self.prefix.clone(),
            logits: bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect(),
            final_totals: self.step.logits.final_totals(self.alpha),
            vocabulary: self.vocabulary.subset(&step.ids.iter().copied().collect()),
            step,
        }
        .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for PlottedStep {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Sparse { recipe, prefix, step, logits, final_totals, vocabulary } = Sparse::deserialize(deserializer)?;
        let images = recipe.terms.first().map_or(0, |baseline| baseline.pass.views.len());
        let (token, bytes): (_, Vec<u8>) = (step.token, logits.into_iter().flat_map(f32::to_le_bytes).collect());
        let logits = recipe.is_well_formed(images).then(|| step.read(&mut &bytes[..], &recipe)).flatten();
        let mut logits = logits.ok_or_else(|| D::Error::custom("a plotted step's logits do not fit its passes"))?;
        if let Some(totals) = final_totals {
            logits = logits.with_final_totals(totals);
        }
        let alpha = final_totals.map_or(0.0, |totals| totals.alpha);
        Ok(Self {
            prefix,
            step: Step { token, logits: logits.into() },
            alpha,
            wanted: Vec::new(),
            vocabulary: vocabulary.into(),
        })
    }
}
