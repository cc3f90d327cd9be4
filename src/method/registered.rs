//! A method of the registry, as settings hold it.

use super::definition::Definition;
use super::methods;
use super::parameters::declared::Parameter;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub struct Method(&'static Definition);

impl Method {
    pub const BASELINE: Self = Self(&methods::baseline::DEFINITION);
    pub const FOCUS: Self = Self(&methods::focus::DEFINITION);
    pub const VCD: Self = Self(&methods::vcd::DEFINITION);
    pub const TARGETED: Self = Self(&methods::targeted::DEFINITION);
    pub const CONTRAST: Self = Self(&methods::contrast::DEFINITION);
    pub const RECIPE: Self = Self(&methods::own::DEFINITION);

    pub fn all() -> impl Iterator<Item = Self> {
        methods::DEFINITIONS.iter().map(Self)
    }

    /// Those that need no recipe from the user.
    pub fn built_in() -> impl Iterator<Item = Self> {
        Self::all().filter(|&method| method != Self::RECIPE)
    }

    pub fn definition(self) -> &'static Definition {
        self.0
    }

    pub fn takes(self, parameter: Parameter) -> bool {
        self.0.parameters.contains(&parameter)
    }

    /// Such as "delimiter or isolate".
    pub fn names_of_those_with(parameter: Parameter) -> String {
        let names: Vec<&str> = Self::all().filter(|method| method.takes(parameter)).map(Into::into).collect();
        names.join(" or ")
    }

    fn place(self) -> Option<usize> {
        Self::all().position(|method| method == self)
    }
}

impl Default for Method {
    fn default() -> Self {
        Self::FOCUS
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl Eq for Method {}

impl Ord for Method {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.place().cmp(&other.place())
    }
}

impl PartialOrd for Method {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl std::fmt::Display for Method {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.0.name)
    }
}

impl From<Method> for &'static str {
    fn from(method: Method) -> Self {
        method.0.name
    }
}

impl TryFrom<String> for Method {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        Self::all().find(|method| method.0.name == name).ok_or_else(|| {
            let known: Vec<String> = Self::all().map(|method| method.to_string()).collect();
            format!("there is no method {name:?}; give one of: {}", known.join(" "))
        })
    }
}
