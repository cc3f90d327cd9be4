//! Writes a figure in the format that a path names.

use super::fonts::typeset;
use super::page::Width;
use super::{csv, pdf, png};
use crate::error::{Result, misuse};
use crate::figure::panels::Figure;
use crate::overwrite::Outputs;
use crate::system::extension;
use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Pdf,
    Svg,
    Png,
    Csv,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        extension(path).parse().ok()
    }

    /// The format that `path` names. Also serves as a check before the work that the figure is to show.
    pub fn of_destination(path: &Path) -> Result<Self> {
        let Some(format) = Self::of(path) else {
            misuse!("cannot tell a format from {}; end its name in .pdf, .svg, .png or .csv", path.display());
        };
        Ok(format)
    }
}

impl Figure {
    pub fn write(&self, path: &Path, width: Width, outputs: &Outputs) -> Result<()> {
        match Format::of_destination(path)? {
            Format::Csv => outputs.write(path, &csv::encode(self)?),
            _ => write_drawing(&self.svg(width)?, path, width, outputs),
        }
    }
}

/// Writes a figure that is known only as its SVG.
pub fn write_drawing(svg: &str, path: &Path, width: Width, outputs: &Outputs) -> Result<()> {
    let bytes = match Format::of(path) {
        Some(Format::Pdf) => pdf::encode(&typeset(svg)?, width)?,
        Some(Format::Png) => png::encode(&typeset(svg)?, width)?,
        Some(Format::Svg) => svg.into(),
        Some(Format::Csv) | None => misuse!("cannot draw into {}; end its name in .pdf, .png or .svg", path.display()),
    };
    outputs.write(path, &bytes)
}
