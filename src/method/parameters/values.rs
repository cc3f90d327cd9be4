//! Values for some of the parameters: a method's own, those that a user gave, or a point of a sweep or a search.

use super::declared::{Parameter, Scope};
use super::domain::{Domain, Value};
use super::layers::Layers;
use crate::error::{Result, misuse};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use std::array::from_fn;
use strum::VariantArray;

impl Parameter {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|parameter| parameter.to_string() == name)
    }

    pub fn scope(self) -> Scope {
        self.declaration().scope
    }

    pub fn domain(self) -> Domain {
        self.declaration().domain
    }

    pub fn is_searched(self) -> bool {
        self.declaration().search.is_some()
    }

    pub fn noun(self) -> &'static str {
        self.declaration().noun
    }

    /// Such as "λ 0.9".
    pub fn phrase(self, value: impl ToString) -> String {
        self.declaration().phrase.replace("{}", &value.to_string())
    }
}

/// A value for some of the parameters. In JSON, each is a field.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Map<String, Json>", into = "Map<String, Json>")]
pub struct Values([Option<Value>; Parameter::VARIANTS.len()]);

impl Values {
    pub const NONE: Self = Self([None; Parameter::VARIANTS.len()]);

    pub const fn with(mut self, parameter: Parameter, value: Value) -> Self {
        self.0[parameter as usize] = Some(value);
        self
    }

    pub fn set(&mut self, parameter: Parameter, value: Option<Value>) {
        self.0[parameter as usize] = value;
    }

    pub fn get(&self, parameter: Parameter) -> Option<Value> {
        self.0[parameter as usize]
    }

    pub fn iter(self) -> impl Iterator<Item = (Parameter, Value)> {
        Parameter::all().filter_map(move |parameter| Some((parameter, self.get(parameter)?)))
    }

    pub fn only(self, is_kept: impl Fn(Parameter) -> bool) -> Self {
        Self(from_fn(|index| self.0[index].filter(|_| is_kept(Parameter::VARIANTS[index]))))
    }

    /// These values, and those of `others` for the remaining parameters.
    pub fn over(self, others: Self) -> Self {
        Self(from_fn(|index| self.0[index].or(others.0[index])))
    }

    /// The parameter's number, or else its declared start.
    pub fn number(&self, parameter: Parameter) -> f64 {
        if let Some(Value::Number(number)) = self.get(parameter).or(parameter.declaration().start) {
            number
        } else {
            0.0
        }
    }

    pub fn choice<T: std::str::FromStr + Default>(&self, parameter: Parameter) -> T {
        if let Some(Value::Name(name)) = self.get(parameter) { name.parse().unwrap_or_default() } else { T::default() }
    }

    pub fn layers(&self, parameter: Parameter) -> Option<Layers> {
        if let Some(Value::Layers(band)) = self.get(parameter) { Some(band) } else { None }
    }

    /// The image's number, from 1.
    pub fn image(&self, parameter: Parameter) -> Option<usize> {
        if let Some(Value::Image(number)) = self.get(parameter) { Some(number) } else { None }
    }

    pub fn is_on(&self, parameter: Parameter) -> bool {
        self.get(parameter).is_some()
    }

    pub fn check(&self) -> Result<()> {
        for (parameter, value) in self.iter() {
            if let (Domain::Number { least, most, .. }, Value::Number(number)) = (parameter.domain(), value)
                && !(least..=most).contains(&number)
            {
                misuse!("{parameter} is {number}; it must be from {least} to {most}");
            }
        }
        Ok(())
    }

    /// Refuses a band that a model of `depth` layers lacks.
    pub fn check_layers(&self, depth: usize) -> Result<()> {
        if let Some(band) = Parameter::all().filter_map(|own| self.layers(own)).find(|band| band.first >= depth) {
            misuse!("the layers {band} are beyond this model's; give some from 0 to {}", depth - 1);
        }
        Ok(())
    }
}

impl FromIterator<(Parameter, Value)> for Values {
    fn from_iter<T: IntoIterator<Item = (Parameter, Value)>>(pairs: T) -> Self {
        pairs.into_iter().fold(Self::NONE, |values, (parameter, value)| values.with(parameter, value))
    }
}

impl From<Values> for Map<String, Json> {
    fn from(values: Values) -> Self {
        values.iter().map(|(parameter, value)| (parameter.to_string(), value.into())).collect()
    }
}

impl TryFrom<Map<String, Json>> for Values {
    type Error = String;

    /// Fields that name no parameter belong to the object that the values stand in.
    fn try_from(fields: Map<String, Json>) -> Result<Self, String> {
        let mut values = Self::NONE;
        for (parameter, json) in fields.iter().filter_map(|(name, json)| Some((Parameter::named(name)?, json))) {
            let value = parameter.domain().read(json).map_err(|remedy| format!("{parameter} is wrong: {remedy}"))?;
            values.set(parameter, value);
        }
        Ok(values)
    }
}

impl std::fmt::Display for Values {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let phrases: Vec<String> = self.iter().map(|(parameter, value)| parameter.phrase(value)).collect();
        formatter.write_str(&phrases.join(", "))
    }
}
