//! Single-precision numbers in JSON.

use serde_json::{Value, json};

/// The shortest decimal that is this f32, without the noise of widening it.
pub fn number(value: f32) -> Value {
    json!(value.to_string().parse::<f64>().ok())
}

pub fn numbers(values: &[f32]) -> Vec<Value> {
    values.iter().copied().map(number).collect()
}
