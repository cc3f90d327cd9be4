//! The JSON of `sweep`, `controls` and `matrix`. Fields may be added, never renamed or removed.

use super::run::{add_system, names, numbered, question_json, settings_json};
use crate::analysis::{Grade, Matrix, Subject, Sweep, SweepReading};
use crate::figure::widened;
use crate::store::ControlsRun;
use serde_json::{Value, json};

pub fn sweep_json(sweep: &Sweep) -> Value {
    let cell = |(row, column): (usize, usize)| {
        let settings = sweep.over(row, column, &sweep.request.settings);
        let mut cell = json!(settings.spec.searched_values());
        cell["labels"] = settings.spec.labels.into();
        match sweep.rows[row].get(column)? {
            SweepReading::Answer { answer, forced } => {
                let judgement = sweep.request.judge(&answer.trace);
                cell["text"] = answer.text().into();
                cell["grade"] = json!(Grade::of(&answer.trace, *forced, judgement.as_ref()));
                cell["leaked_words"] = judgement.map(|own| own.leaked_words()).unwrap_or_default().into();
                cell["is_baseline"] = (answer.trace.reply == sweep.baseline).into();
            }
            SweepReading::Probability(probability) => cell["probability"] = widened(*probability).into(),
            SweepReading::Points(points, doubt) => {
                cell["c_focus"] = json!(points);
                cell["doubt"] = json!(doubt);
            }
        }
        Some(cell)
    };
    let mut result = question_json(&sweep.request, &sweep.model);
    result["subject"] = match &sweep.subject {
        Subject::Answer => json!({"kind": "answer", "asked": numbered(&sweep.request.asked_images())}),
        Subject::Word { text, after, .. } => json!({"kind": "word", "word": text, "after": after}),
        Subject::Leakage { pair, .. } => json!({"kind": "leakage", "images": pair.map(|image| image + 1)}),
    };
    result["cells"] = sweep.cells().filter_map(cell).collect();
    result
}

pub fn controls_json(ControlsRun { request, model, controls, .. }: &ControlsRun) -> Value {
    let mut result = question_json(request, model);
    result["sentence"] = controls.sentence().into();
    result["reruns"] = controls.reruns().map(|rerun| json!(rerun)).collect();
    result["each_image"] =
        controls.images.iter().map(|[alone, targeted]| json!({"alone": alone, "targeted": targeted})).collect();
    result["ordinals"] = json!(controls.ordinals);
    result
}

pub fn matrix_json(Matrix { request, model, readings }: &Matrix) -> Value {
    let cells = readings.iter().flat_map(|(pair, readings)| {
        [0, 1].map(|place| {
            json!({"asked": pair[place] + 1, "other": pair[1 - place] + 1, "points": readings[place].points, "doubt": readings[place].doubt})
        })
    });
    let mut result = json!({
        "images": names(&request.pairs.pictures),
        "measure": request.measure,
        "with_method": request.with_method,
        "settings": settings_json(&request.pairs.settings, model),
        "cells": cells.collect::<Value>(),
    });
    add_system(&mut result, request.pairs.system.as_deref());
    result
}
