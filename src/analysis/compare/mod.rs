//! The baseline's answer beside a method's, and questions about one of its steps.

pub mod answer;
pub mod comparing;
pub mod comparison;
pub mod controls;
pub mod inspect;
pub mod other_model;
pub mod plotted;
pub mod swap;
pub mod table;
