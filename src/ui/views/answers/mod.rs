//! The answers with their verdict, and one step's distributions.

pub mod answer_rows;
pub mod distribution;
pub mod early_baseline;
pub mod finding;
pub mod fix;
pub mod panel;
mod parts;
pub mod provenance;
pub mod server;
