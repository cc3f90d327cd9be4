//! What users ask for, shared by the window and the command line.

mod chain;
mod compare;
mod controls;
pub mod data;
pub mod eval;
mod example;
pub mod export;
mod inspect;
mod journal;
mod probe;
mod references;
mod run_file;
mod session;
mod settings;
mod similarity;
pub mod synth;
mod table;
mod wording;
mod writing;

pub use chain::{Chain, ChainRequest, ChainStep};
pub use compare::{AlphaMark, Comparison, ReplyStart, Request, Step};
pub use controls::{Controls, Outcome};
pub use example::example_run;
pub use inspect::{Attention, Continuation, Watch};
pub use probe::{Caption, Probe, ProbeRequest};
pub use run_file::{EXTENSION, Run};
pub use session::{Cost, Estimate, Message, ModelInfo, ModelSpec, Session, estimate};
pub use settings::Settings;
pub use table::{Column, StepTable};
pub use wording::Wording;

/// Okabe and Ito's colours, which stay distinct under colour blindness. An image keeps its colour everywhere.
pub fn image_colour(image: usize) -> [u8; 3] {
    const COLOURS: [u32; 8] = [0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0x56B4E9, 0xD55E00, 0xC9B800, 0x8C6D5A];
    let [_, red, green, blue] = COLOURS[image % COLOURS.len()].to_be_bytes();
    [red, green, blue]
}

/// The colour of a pass's bars, or of `f_final`'s.
pub fn pass_colour(pass: Option<crate::focus::Pass>) -> [u8; 3] {
    use crate::focus::Pass;
    match pass {
        Some(Pass::Focused(image)) => image_colour(image),
        Some(Pass::Baseline) => [0x6B, 0x76, 0x85],
        Some(Pass::Noise) => [0xA8, 0xA8, 0xA8],
        None => [0x88, 0x5C, 0xD6],
    }
}
