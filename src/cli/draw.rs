//! `leakscope draw`, with which a result in Python saves its figure after its model has been closed.

use super::args::ForceArgument;
use crate::error::{Context, Result};
use crate::figure::{Width, write_drawing};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct DrawArguments {
    #[arg(long)]
    out: PathBuf,
    #[command(flatten)]
    force: ForceArgument,
}

pub fn run(DrawArguments { out, force }: &DrawArguments) -> Result<()> {
    let svg = std::io::read_to_string(std::io::stdin()).context(|| "cannot read the figure")?;
    write_drawing(&svg, out, Width::default(), &force.outputs(&[]))
}
