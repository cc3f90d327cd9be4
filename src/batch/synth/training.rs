//! The records in the forms that LLaMA-Factory and LLaVA-NeXT read.

use super::record::Record;
use super::store::Synthesis;
use crate::analysis::{instruction, transcript};
use crate::batch::journal::write_json;
use crate::error::Result;
use crate::method::FINAL;
use crate::model::{Checkpoint, Detail, ModelInfo};
use crate::overwrite::{Outputs, Replace};
use crate::receipts::Receipts;
use crate::system::write_atomically;
use serde_json::{Value, json};
use std::path::PathBuf;

pub const FILES: [&str; 4] = ["train.jsonl", "dataset_info.json", "lora.yaml", "llava.json"];
const INTERNVL: &str = "intern_vl";
const DATASET: &str = "leakscope_chains";

/// `None` for a family that LLaMA-Factory cannot train.
pub fn template_name(checkpoint: &Checkpoint) -> Option<&'static str> {
    match checkpoint.model_type.as_str() {
        "qwen2_vl" | "qwen2_5_vl" => Some("qwen2_vl"),
        "qwen3_vl" => Some("qwen3_vl_nothink"),
        "internvl" => Some(INTERNVL),
        _ => None,
    }
}

fn turns(record: &Record, marker: &str) -> [String; 2] {
    [
        marker.repeat(record.images.len()) + &instruction(&record.question),
        format!("{}{FINAL} {}", transcript(&record.steps), record.answer),
    ]
}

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

    /// The paper's model stands in where LLaMA-Factory cannot train the one that wrote the records.
    fn model_settings(&self) -> Value {
        let Some(template) = &self.plan.template else {
            return json!({"model_name_or_path": "Qwen/Qwen2-VL-7B-Instruct", "template": "qwen2_vl"});
        };
        let ModelInfo { name, revision, .. } = &self.plan.model;
        let mut settings = match revision {
            Some(commit) => json!({"model_name_or_path": name.split('@').next(), "model_revision": commit}),
            None => json!({"model_name_or_path": std::path::absolute(name).unwrap_or(name.into()).to_string_lossy()}),
        };
        settings["template"] = json!(template);
        if template == INTERNVL {
            // LLaMA-Factory would add a system prompt, which the model's own template does not.
            settings["default_system"] = json!("");
            settings["crop_to_patches"] = json!(self.plan.settings.options.detail == Detail::Native);
        }
        settings
    }

    /// The paper's settings.
    fn recipe(&self) -> String {
        let folder = std::path::absolute(&self.folder).unwrap_or_default();
        let training = json!({
            "stage": "sft",
            "do_train": true,
            "finetuning_type": "lora",
            "lora_target": "all",
            "dataset": DATASET,
            "dataset_dir": folder.to_string_lossy(),
            "output_dir": folder.join("adapter").to_string_lossy(),
            "cutoff_len": 32768,
            "num_train_epochs": 1,
            "per_device_train_batch_size": 1,
            "gradient_accumulation_steps": 8,
            "warmup_ratio": 0.05,
            "lr_scheduler_type": "cosine",
            "bf16": true,
        });
        // JSON's values are YAML's too, but YAML 1.1 takes 1e-5 for text.
        let settings = [self.model_settings(), training];
        let mut lines = String::new();
        for (key, value) in settings.iter().filter_map(Value::as_object).flatten() {
            lines += &format!("{key}: {value}\n");
        }
        format!(
            "# llamafactory-cli train lora.yaml\n# The batch is 8 on one GPU; with more, lower gradient_accumulation_steps.\n{lines}learning_rate: 1.0e-5\n"
        )
    }

    /// train.jsonl and llava.json, whose records each carry `source`.
    fn record_files(&self, source: &Value) -> [(PathBuf, String); 2] {
        let paths = |record: &Record| {
            json!(record.images.iter().map(|&image| &self.plan.photos.paths[image]).collect::<Vec<_>>())
        };
        // InternVL's own template ends each image with a line break, and LLaMA-Factory's does not.
        let marker = if self.plan.template.as_deref() == Some(INTERNVL) { "<image>\n" } else { "<image>" };
        let line = |record: &Record| {
            let [user, assistant] = turns(record, marker);
            let messages = json!([{"role": "user", "content": user}, {"role": "assistant", "content": assistant}]);
            format!("{}\n", json!({"id": record.id, "messages": messages, "images": paths(record), "source": source}))
        };
        let item = |record: &Record| {
            let [human, gpt] = turns(record, "<image>\n");
            let conversations = json!([{"from": "human", "value": human}, {"from": "gpt", "value": gpt}]);
            json!({"id": record.id.to_string(), "image": paths(record), "conversations": conversations, "source": source})
        };
        let [train, _, _, llava] = FILES.map(|name| self.folder.join(name));
        [(train, self.kept().map(line).collect()), (llava, format!("{:#}\n", self.kept().map(item).collect::<Value>()))]
    }

    /// Refuses training files that a user has changed. Call it before any change to the records.
    pub fn check_training_files(&self, replace: Replace) -> Result<()> {
        let outputs = Outputs::new(Receipts::in_results(&self.folder), replace);
        let files = self.record_files(&self.source());
        if outputs.receipts.is_empty() {
            // Earlier releases kept no receipts, but the records say what they wrote. Version 1 named no precision.
            let mut first_source = self.source();
            if let Some(fields) = first_source.as_object_mut() {
                fields.shift_remove("precision");
            }
            for (_, text) in files.iter().chain(&self.record_files(&first_source)) {
                outputs.receipts.add(blake3::hash(text.as_bytes()), "")?;
            }
        }
        outputs.check_all(files.map(|(path, _)| path))
    }

    pub fn write_training_files(&self, replace: Replace) -> Result<()> {
        let outputs = Outputs::new(Receipts::in_results(&self.folder), replace);
        for (path, text) in self.record_files(&self.source()) {
            outputs.write(&path, text.as_bytes())?;
        }
        let entry = json!({
            "file_name": FILES[0],
            "formatting": "sharegpt",
            "columns": {"messages": "messages", "images": "images"},
            "tags": {"role_tag": "role", "content_tag": "content", "user_tag": "user", "assistant_tag": "assistant"},
        });
        // Users are meant to edit these two, so they are written once.
        let [_, info, recipe, _] = FILES.map(|name| self.folder.join(name));
        if !info.exists() {
            write_json(&info, &json!({DATASET: entry}))?;
        }
        if !recipe.exists() {
            write_atomically(&recipe, self.recipe().as_bytes())?;
        }
        Ok(())
    }
}
