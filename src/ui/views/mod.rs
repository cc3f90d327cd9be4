//! A small struct or function for each panel. Each reads a `ViewContext`, and sends commands.

mod answers;
mod bars;
mod chains;
mod data;
mod explain;
mod inputs;
mod layout;
mod studies;

pub use bars::tab::Tab;
pub use layout::Views;
