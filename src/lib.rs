//! See how a vision-language model mixes up the images in a prompt, and what FOCUS decoding does about it.
//!
//! The stable interface is the command line with its JSON, and [`Inspector`], which returns the same JSON.
//!
//! ```no_run
//! use leakscope::{Inspector, Options};
//!
//! let mut inspector = Inspector::open("HuggingFaceTB/SmolVLM-256M-Instruct")?;
//! let options = Options::default().lambda(0.9).alpha(0.4);
//! let result = inspector.compare(&["cat.png", "cup.png"], "Describe the first image.", &options)?;
//! println!("{}", result["focus"]["text"]);
//! # Ok::<(), leakscope::Error>(())
//! ```

mod analysis;
mod api;
mod batch;
mod chat;
mod cli;
mod compute;
mod control;
mod dataset;
mod engine;
mod error;
mod figure;
mod glossary;
mod hub;
mod markers;
mod method;
mod model;
mod overwrite;
mod picture;
mod private;
mod receipts;
mod report;
mod service;
mod store;
mod system;
mod training;
mod ui;
mod web;

pub use api::{Inspector, Options};
pub use error::Error;

/// For this package's own binary, tests and benchmarks. Not part of the interface: it changes without notice.
#[doc(hidden)]
pub mod internal;
