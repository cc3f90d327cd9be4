//! How a question is answered: the method and the decoding options.

pub mod choices;
pub mod defaults;
pub mod resolved;
pub mod titles;
