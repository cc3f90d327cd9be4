//! Single-precision numbers in JSON.

use crate::figure::widened;
use serde_json::{Value, json};

pub fn number(value: f32) -> Value {
    json!(widened(value))
}

pub fn numbers(values: &[f32]) -> Vec<Value> {
    values.iter().copied().map(number).collect()
}
