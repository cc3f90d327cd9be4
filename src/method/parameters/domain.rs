//! The kinds of value that a parameter can have, and how they are read.

use super::layers::Layers;
use serde_json::{Value as Json, json};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value {
    Number(f64),
    Name(&'static str),
    Layers(Layers),
    /// An image's number, from 1.
    Image(usize),
    /// A switch that is off has no value.
    On,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Domain {
    /// The slider runs from 0 to `slider_end`, in `slider_steps` for each unit. The rest of the range can be typed.
    Number {
        least: f64,
        most: f64,
        slider_end: f64,
        slider_steps: u32,
    },
    Names(&'static [&'static str]),
    /// A band of layers. Without a value, all layers.
    Layers,
    /// One of the images. Without a value, the image that the question is about.
    Image,
    Switch,
}

impl Domain {
    /// Reads a value as users type it. `Values::check` tests a number's range.
    pub fn parse(self, text: &str) -> Result<Value, String> {
        match self {
            Self::Number { .. } => text.parse().map(Value::Number).map_err(|_| "give a number".into()),
            Self::Names(names) => match names.iter().find(|name| **name == text) {
                Some(name) => Ok(Value::Name(name)),
                None => Err(format!("give one of: {}", names.join(" "))),
            },
            Self::Layers => text.parse().map(Value::Layers),
            Self::Image => text.parse().map(Value::Image).map_err(|_| "give an image's number, from 1".into()),
            Self::Switch if text == "true" => Ok(Value::On),
            Self::Switch => Err("give true or false".into()),
        }
    }

    /// Reads a value from a stored file or a script.
    pub fn read(self, json: &Json) -> Result<Option<Value>, String> {
        match (self, json) {
            (_, Json::Null) | (Self::Switch, Json::Bool(false)) => Ok(None),
            (Self::Names(_) | Self::Layers, Json::String(text)) => self.parse(text).map(Some),
            (Self::Layers, Json::Array(_)) => match serde_json::from_value(json.clone()) {
                Ok(band) => Ok(Some(Value::Layers(band))),
                Err(fault) => Err(fault.to_string()),
            },
            _ => self.parse(&json.to_string()).map(Some),
        }
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        match value {
            Value::Number(number) => json!(number),
            Value::Name(name) => json!(name),
            Value::Layers(band) => json!(band),
            Value::Image(number) => json!(number),
            Value::On => json!(true),
        }
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
            Self::Layers(band) => band.fmt(formatter),
            Self::Image(number) => number.fmt(formatter),
            Self::On => formatter.write_str("on"),
        }
    }
}
