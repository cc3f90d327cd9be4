//! One self-contained report: no scripts, and nothing fetched.

use crate::analysis::{Column, Comparison, Leaks, Probe, Side, StepTable};
use crate::error::{Context, Result};
use crate::figure::data_url;
use crate::method::{Choice, Tally};
use crate::picture::{Picture, shrink_to_fit};
use crate::report::command::CommandLine;
use crate::report::marked::with_sources;
use crate::store::Run;
use serde_json::{Value, json};
use strum::VariantArray;

const TABLE_ROWS: usize = 8;
const PICTURE_EDGE: u32 = 512;

/// `name` must end in .html, so that minijinja escapes every value that is not marked safe.
pub fn render_page(name: &str, template: &str, values: &Value) -> Result<String> {
    let page = minijinja::Environment::new().render_named_str(name, template, minijinja::value::Serde(values));
    page.context(|| format!("cannot make {name}"))
}

fn leakage(probe: &Probe, leaks: &Leaks, alpha: f64) -> Value {
    let row = |(name, tally): (String, Tally)| json!({"name": name, "cells": tally.shares().values().map(|share| format!("{share:.1}"))});
    json!({
        "captions": probe.captions,
        "merged": probe.merged,
        "table": {"corner": "% of choices", "columns": Choice::VARIANTS, "rows": probe.conditions(alpha).map(row)},
        "summaries": Vec::from_iter([leaks.summary(&probe.settings, alpha), Some(probe.summary(alpha)), probe.pooled_summary(alpha)].into_iter().flatten()),
        "warnings": probe.warnings(alpha),
    })
}

fn step(comparison: &Comparison, index: usize, scale_matched: bool) -> Value {
    let table = StepTable::new(&comparison.steps[index], comparison.settings().alpha(), scale_matched, TABLE_ROWS);
    let heading = |column: &Column| column.label() + if column.approximate { " (approximate)" } else { "" };
    let row = |(at, &token): (usize, &u32)| {
        let cells =
            table.columns.iter().map(|column| format!("{:.3} ({:.2})", column.probabilities[at], column.logits[at]));
        json!({"name": comparison.vocabulary.label(token), "cells": cells.collect::<Value>()})
    };
    json!({
        "chosen": comparison.vocabulary.label(comparison.steps[index].token),
        "table": {
            "corner": "token",
            "columns": table.columns.iter().map(heading).collect::<Value>(),
            "rows": table.tokens.iter().enumerate().map(row).collect::<Value>(),
        },
    })
}

pub fn report(run: &Run, figure_svg: &str, scale_matched: bool) -> Result<String> {
    let comparison = &run.comparison;
    let settings = run.comparison.settings();
    let picture = |picture: &Picture| {
        Ok(json!({"name": picture.name, "url": data_url(&shrink_to_fit(&picture.pixels, PICTURE_EDGE))?}))
    };
    let own_sources = Side::BOTH.map(|side| {
        json!([comparison.label(side), run.trace(side).map(|trace| with_sources(&trace, &run.words(side)))])
    });
    let other_sources = run.other_answers().filter_map(|(other, answer)| {
        let judgement = run.judgement_of(other).filter(|own| own.rule.is_some())?;
        Some(json!([other.settings.spec.label(), with_sources(&answer.trace, &judgement.words)]))
    });
    let page = json!({
        "pictures": comparison.request.pictures.iter().map(picture).collect::<Result<Value>>()?,
        "context": comparison.request.context(),
        "prompt": comparison.request.prompt,
        "answers": run.answers(),
        "credit": settings.spec.credit(),
        "finding": run.finding().map(|finding| finding.text()),
        "sources": own_sources.into_iter().chain(other_sources).collect::<Value>(),
        "model": comparison.model.to_string(),
        "revision": comparison.model.revision.as_deref().unwrap_or("unknown"),
        "settings": settings.summary(),
        "figure": figure_svg,
        "leakage": run.probe.as_ref().map(|(_, probe)| leakage(probe, &run.leaks, settings.alpha())),
        "chain": run.chain.as_ref().map(|chain| json!({"text": chain.text(), "notes": chain.notes()})),
        "scale_matched": scale_matched,
        "steps": (0..comparison.steps.len()).map(|index| step(comparison, index, scale_matched)).collect::<Value>(),
        "command": CommandLine::compare(comparison).to_string(),
    });
    render_page("report.html", include_str!("report.html"), &page)
}
