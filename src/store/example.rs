//! The first launch's example, recorded from the real model by `cargo run --release --example record_example`.

use super::run::Run;
use crate::error::Result;

pub fn example_run() -> Result<Run> {
    Run::from_bytes(include_bytes!("../../assets/example.leakscope"))
}
