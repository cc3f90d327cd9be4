//! The registry. A method is a file in this folder, and a variant here.

mod alone;
mod baseline;
mod contrast;
mod delimiter;
mod focus;
mod gate;
mod isolate;
mod own;
mod targeted;
mod vcd;

use super::definition::Definition;
use super::parameters::declared::Parameter;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

/// Its lower-case name stands in flags, JSON and stored files. Stored plans list their methods in this order, so a
/// new one goes last.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Method {
    Baseline,
    #[default]
    Focus,
    Vcd,
    Targeted,
    Contrast,
    Delimiter,
    Isolate,
    Recipe,
    Gate,
    Alone,
}

impl Method {
    pub fn definition(self) -> &'static Definition {
        match self {
            Self::Baseline => &baseline::DEFINITION,
            Self::Focus => &focus::DEFINITION,
            Self::Vcd => &vcd::DEFINITION,
            Self::Targeted => &targeted::DEFINITION,
            Self::Contrast => &contrast::DEFINITION,
            Self::Delimiter => &delimiter::DEFINITION,
            Self::Isolate => &isolate::DEFINITION,
            Self::Recipe => &own::DEFINITION,
            Self::Gate => &gate::DEFINITION,
            Self::Alone => &alone::DEFINITION,
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    /// The methods that need no recipe from the user.
    pub fn built_in() -> impl Iterator<Item = Self> {
        Self::all().filter(|&method| method != Self::Recipe)
    }

    pub fn takes(self, parameter: Parameter) -> bool {
        self.definition().parameters.contains(&parameter)
    }

    /// Such as "delimiter or isolate".
    pub fn names_of_those_with(parameter: Parameter) -> String {
        let names: Vec<String> =
            Self::all().filter(|method| method.takes(parameter)).map(|own| own.to_string()).collect();
        names.join(" or ")
    }
}
