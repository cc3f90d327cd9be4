//! A way to answer: a decoding method with its labels, or the chain.

use crate::analysis::{Choices, Settings};
use crate::method::{Method, MethodSpec, Parameter, Scope, Value, Values};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

const CHAIN: &str = "chain";
const LABELS: &str = "labels";

/// An approach is written as a name, such as `focus`, `contrast+labels` or `focus+lambda=0.3`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Approach {
    /// The chain decodes plainly, so that it is measured apart from the methods.
    pub method: Method,
    is_chain: bool,
    labels: bool,
    /// The values that its name fixes.
    pub fixed: Values,
}

impl Approach {
    pub const BASELINE: Self = Self::of(Method::Baseline, false);
    pub const FOCUS: Self = Self::of(Method::Focus, false);
    pub const VCD: Self = Self::of(Method::Vcd, false);
    pub const CHAIN: Self = Self { is_chain: true, ..Self::BASELINE };

    pub const fn of(method: Method, labels: bool) -> Self {
        Self { method, is_chain: false, labels, fixed: Values::NONE }
    }

    /// The approaches that were `named`, and the recipe of `choices` even if it was not.
    pub fn with_any_recipe(named: &[Self], choices: &Choices) -> Vec<Self> {
        let is_named = named.iter().any(|approach| approach.method == Method::Recipe);
        let recipe = (choices.recipe.is_some() && !is_named).then_some(Self::of(Method::Recipe, false));
        named.iter().copied().chain(recipe).collect()
    }

    pub fn label(self) -> String {
        if self.is_chain {
            return "Chain".into();
        }
        let name = MethodSpec::of(self.method).with_labels(self.labels).label();
        if self.fixed == Values::NONE { name } else { format!("{name}, {}", self.fixed) }
    }

    /// `shared` are the settings of the whole run.
    pub fn over(self, shared: &Settings) -> Settings {
        let spec = MethodSpec { method: self.method, ..shared.spec.with(self.fixed) };
        shared.with_spec(spec.with_labels(shared.spec.labels || self.labels))
    }

    /// Reports list approaches in this order, so the baseline is first and the chain last.
    fn rank(&self) -> impl Ord + use<> {
        let rank = |value| match value {
            Value::Number(number) => (Some(number.to_bits()), None, None),
            Value::Layers(band) => (None, Some(band), None),
            other => (None, None, Some(other.to_string())),
        };
        let values: Vec<_> = Parameter::all().map(|parameter| self.fixed.get(parameter).map(rank)).collect();
        (self.is_chain, self.method, self.labels, values)
    }

    /// Reads a part such as `lambda=0.3`.
    fn fix(&mut self, name: &str, text: &str) -> Result<(), String> {
        let Some(parameter) = Parameter::named(name).filter(|parameter| parameter.is_searched()) else {
            let known: Vec<String> =
                Parameter::all().filter(|own| own.is_searched()).map(|own| own.to_string()).collect();
            return Err(format!("{name} is no parameter; write one of: {}", known.join(" ")));
        };
        let may_be_a_recipes = self.method == Method::Recipe && parameter.scope() == Scope::Shared;
        if !self.method.takes(parameter) && !may_be_a_recipes {
            return Err(format!("{} has no {name}; leave it out", self.method));
        }
        let value = parameter.domain().parse(text).map_err(|remedy| format!("{name} is {text:?}; {remedy}"))?;
        self.fixed = self.fixed.with(parameter, value);
        Ok(())
    }
}

impl Ord for Approach {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl PartialOrd for Approach {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Approach {
    fn eq(&self, other: &Self) -> bool {
        self.rank() == other.rank()
    }
}

impl Eq for Approach {}

impl std::fmt::Display for Approach {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut parts = vec![if self.is_chain { CHAIN.into() } else { self.method.to_string() }];
        parts.extend(self.labels.then(|| LABELS.into()));
        parts.extend(self.fixed.iter().map(|(parameter, value)| format!("{parameter}={value}")));
        formatter.write_str(&parts.join("+"))
    }
}

impl std::str::FromStr for Approach {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if name == CHAIN {
            return Ok(Self::CHAIN);
        }
        let (labels, others): (Vec<&str>, Vec<&str>) = name.split('+').partition(|part| *part == LABELS);
        let mut parts = others.into_iter();
        let method = match parts.next() {
            None => Method::Baseline,
            Some(first) => first.parse().map_err(|_| {
                let known: Vec<String> = Method::all().map(|method| method.to_string()).collect();
                format!("{first:?} is no method; write {CHAIN} alone, or one of {}", known.join(", "))
            })?,
        };
        let mut approach = Self::of(method, !labels.is_empty());
        for part in parts {
            let (key, value) = part.split_once('=').ok_or_else(|| {
                format!("{part:?} cannot follow a method; write labels, or a value such as alpha=0.5")
            })?;
            approach.fix(key, value)?;
        }
        Ok(approach)
    }
}

impl From<Approach> for String {
    fn from(approach: Approach) -> Self {
        approach.to_string()
    }
}

impl TryFrom<String> for Approach {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

#[test]
fn a_name_carries_labels_and_values() {
    for (written, name, label) in [
        ("focus", "focus", "FOCUS"),
        ("labels", "baseline+labels", "Baseline + labels"),
        ("labels+contrast", "contrast+labels", "Contrast + labels"),
        ("focus+alpha=1+lambda=.30", "focus+lambda=0.3+alpha=1", "FOCUS, λ 0.3, α 1"),
        ("isolate+layers=4", "isolate+layers=4-4", "Isolation, layers 4-4"),
    ] {
        let approach: Approach = written.parse().unwrap();
        assert_eq!((&*approach.to_string(), &*approach.label()), (name, label));
        assert_eq!(name.parse(), Ok(approach));
    }
    for wrong in ["", "focus+vcd", "chain+labels", "contrast+lambda=1", "focus+alpha=high", "isolate+layers=3-1"] {
        assert!(wrong.parse::<Approach>().is_err(), "{wrong}");
    }
}
