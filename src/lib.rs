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

mod api;
mod cli;
mod control;
mod engine;
mod error;
mod focus;
mod model;
mod overwrite;
mod picture;
mod study;
mod system;
mod ui;

pub use api::{Inspector, Options};
pub use error::Error;

/// For this package's own binary, tests and benchmarks. Not part of the interface: it changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::cli::run as run_command_line;
    pub use crate::control::{Control, Progress};
    pub use crate::engine::CacheLimits;
    pub use crate::focus::{Mask, Method, Noise, Pass};
    pub use crate::model::{Architecture, Backend, Checkpoint, DEFAULT_MODEL, Detail, DeviceChoice, Hub};
    pub use crate::picture::{Picture, image_files};
    pub use crate::study::*;
    pub use crate::ui::{App, Startup};
}
