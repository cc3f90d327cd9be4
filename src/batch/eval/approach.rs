//! A way to answer: a decoding method, or the chain.

use crate::method::Method;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub enum Approach {
    Decoding(Method),
    Chain,
}

impl Approach {
    pub const BASELINE: Self = Self::Decoding(Method::BASELINE);
    pub const FOCUS: Self = Self::Decoding(Method::FOCUS);
    pub const VCD: Self = Self::Decoding(Method::VCD);

    pub fn all() -> impl Iterator<Item = Self> {
        Method::all().map(Self::Decoding).chain([Self::Chain])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Decoding(method) => method.into(),
            Self::Chain => "chain",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Decoding(method) => method.label(),
            Self::Chain => "Chain",
        }
    }

    /// The chain decodes plainly, so that it is measured apart from FOCUS.
    pub fn method(self) -> Method {
        match self {
            Self::Decoding(method) => method,
            Self::Chain => Method::BASELINE,
        }
    }
}

impl std::fmt::Display for Approach {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

impl From<Approach> for &'static str {
    fn from(approach: Approach) -> Self {
        approach.name()
    }
}

impl TryFrom<String> for Approach {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name == Self::Chain.name() { Ok(Self::Chain) } else { Method::try_from(name).map(Self::Decoding) }
    }
}
