//! The answers with their verdict, and one step's distributions.

mod along_alpha;
pub mod answer_rows;
pub mod distribution;
pub mod early_baseline;
pub mod finding;
pub mod fix;
mod other_model;
pub mod panel;
mod parts;
pub mod provenance;
mod row;
pub mod score_line;
pub mod server;
