//! The runs that the first start offers. `cargo run --release --example record_example` records them from the real model.

use super::run::Run;
use crate::error::Result;

#[derive(Debug, Clone, Copy, Default, PartialEq, strum::Display, strum::VariantArray)]
pub enum RecordedExample {
    #[default]
    Description,
    #[strum(to_string = "Yes or no")]
    YesOrNo,
    List,
}

impl RecordedExample {
    pub fn run(self) -> Result<Run> {
        Run::from_bytes(match self {
            Self::Description => include_bytes!("../../assets/examples/description.leakscope"),
            Self::YesOrNo => include_bytes!("../../assets/examples/yes-or-no.leakscope"),
            Self::List => include_bytes!("../../assets/examples/list.leakscope"),
        })
    }
}
