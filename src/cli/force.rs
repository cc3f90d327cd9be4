//! The flag of every command that writes a file.

use crate::overwrite::{Outputs, Replace};
use crate::picture::Picture;
use crate::receipts::Receipts;

#[derive(clap::Args)]
pub struct ForceArgument {
    /// Replace an output file although it is not an unchanged one of leakscope's, or is read-only
    #[arg(long)]
    force: bool,
}

impl ForceArgument {
    pub fn replace(&self) -> Replace {
        if self.force { Replace::Anything } else { Replace::OnlyOurs }
    }

    /// They never replace the file of one of `pictures`.
    pub fn outputs(&self, pictures: &[Picture]) -> Outputs {
        Outputs::new(Receipts::of_user(), self.replace()).sparing(Picture::paths(pictures))
    }
}
