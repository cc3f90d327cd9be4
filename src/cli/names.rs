//! Flags whose value is one of a few names.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::fmt::Display;
use strum::VariantArray;

/// Reads one of `values` by its name, and lists the names in the help.
pub fn one_of<T: Clone + Display + Send + Sync + 'static>(
    values: impl IntoIterator<Item = T>,
) -> impl TypedValueParser<Value = T> {
    let values: Vec<T> = values.into_iter().collect();
    PossibleValuesParser::new(values.iter().map(T::to_string))
        .try_map(move |name| values.iter().find(|value| value.to_string() == name).cloned().ok_or("unknown name"))
}

pub fn variant<T: VariantArray + Clone + Display + Send + Sync>() -> impl TypedValueParser<Value = T> {
    one_of(T::VARIANTS.iter().cloned())
}
