//! The registry. A method is a file in this folder, and its name here.

use crate::method::definition::Definition;

macro_rules! register {
    ($($method:ident,)*) => {
        $(pub mod $method;)*
        pub const DEFINITIONS: &[Definition] = &[$($method::DEFINITION),*];
    };
}

// Stored plans list their methods in this order, so a new one goes last.
register! {
    baseline,
    focus,
    vcd,
    targeted,
    contrast,
    delimiter,
    isolate,
    own,
}
