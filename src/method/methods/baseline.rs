//! The model as it is.

use crate::method::Definition;

pub const DEFINITION: Definition =
    Definition { label: "Baseline", credit: "The model as it is.", formula: "the baseline alone", ..Definition::USUAL };
