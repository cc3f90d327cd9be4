//! CSV: one row for each step, token and pass.

use crate::analysis::{Comparison, StepTable};
use crate::error::{Context, Result};
use crate::figure::spreadsheet_text;

pub fn csv(comparison: &Comparison, top: usize) -> Result<Vec<u8>> {
    let write = || -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let settings = comparison.settings();
        let mut header = vec![
            "step",
            "token_id",
            "token",
            "chosen",
            "pass",
            "logit",
            "probability",
            "approximate",
            "prompt",
            "model",
            "settings",
        ];
        let mut run = vec![comparison.request.prompt.clone(), comparison.model.label(), settings.summary()];
        let context: Vec<String> =
            comparison.request.context().iter().map(|(heading, text)| format!("{heading}: {text}")).collect();
        if !context.is_empty() {
            header.push("context");
            run.push(context.join("\n"));
        }
        writer.write_record(header)?;
        let run: Vec<String> = run.iter().map(|text| spreadsheet_text(text)).collect();
        for (index, step) in comparison.steps.iter().enumerate() {
            let table = StepTable::new(&comparison.steps[index], settings.alpha(), false, top);
            for (row, &token) in table.tokens.iter().enumerate() {
                let text = spreadsheet_text(&comparison.vocabulary.text(token));
                for column in &table.columns {
                    // A token under VCD's cut-off has no logit.
                    let logit = Some(column.logits[row]).filter(|logit| logit.is_finite());
                    let values =
                        (spreadsheet_text(&column.label()), logit, column.probabilities[row], column.approximate);
                    writer.serialize((index + 1, token, &text, token == step.token, values, &run))?;
                }
            }
        }
        Ok(writer.into_inner()?)
    };
    write().context(|| "cannot make the CSV")
}
