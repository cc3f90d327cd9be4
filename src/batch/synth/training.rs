//! The records as training files.

use super::record::Record;
use super::store::Synthesis;
use crate::analysis::{instruction, transcript};
use crate::batch::training_files::{Dialogue, TrainingFiles};
use crate::error::Result;
use crate::method::FINAL;
use crate::model::Part;
use crate::overwrite::{Outputs, Replace};
use crate::receipts::Receipts;
use serde_json::{Value, json};

impl Synthesis {
    pub fn source(&self) -> Value {
        let model = &self.plan.model;
        let text_model = &self.plan.text_model;
        json!({
            "written_by": "model",
            "model": model.name,
            "revision": model.revision,
            "adapter": model.adapter,
            "precision": model.precision,
            "text_model": text_model.name,
            "seed": self.plan.settings.options.seed,
        })
    }

    pub(in crate::batch) fn dialogues(&self) -> Vec<Dialogue<'_>> {
        let dialogue = |record: &Record| Dialogue {
            id: record.id,
            images: record.images.iter().map(|&image| self.plan.photos.paths[image].as_path()).collect(),
            question: (0..record.images.len())
                .map(Part::Image)
                .chain([Part::Text(instruction(&record.question))])
                .collect(),
            reply: format!("{}{FINAL} {}", transcript(&record.steps), record.answer),
        };
        self.kept().map(dialogue).collect()
    }

    fn training_files(&self) -> TrainingFiles<'_> {
        TrainingFiles {
            folder: &self.folder,
            name: "leakscope_chains",
            model: &self.plan.model,
            template: self.plan.template.as_deref(),
            detail: self.plan.settings.options.detail,
            learning_rate: "1.0e-5",
            dialogues: self.dialogues(),
        }
    }

    /// Refuses training files that a user has changed. Call it before any change to the records.
    pub fn check_training_files(&self, replace: Replace) -> Result<()> {
        let outputs = Outputs::new(Receipts::in_results(&self.folder), replace);
        let files = self.training_files().record_files(&self.source());
        if outputs.receipts.is_empty() {
            // Earlier releases kept no receipts, but the records say what they wrote. Version 1 named no precision.
            let mut first_source = self.source();
            if let Some(fields) = first_source.as_object_mut() {
                fields.shift_remove("precision");
            }
            for (_, text) in files.iter().chain(&self.training_files().record_files(&first_source)) {
                outputs.receipts.add(blake3::hash(text.as_bytes()), "")?;
            }
        }
        outputs.check_all(files.map(|(path, _)| path))
    }

    pub fn write_training_files(&self, replace: Replace) -> Result<()> {
        self.training_files().write(&self.source(), replace)
    }
}
