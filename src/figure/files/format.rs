//! Writes a figure in the format that a path names.

use super::fonts::typeset;
use super::page::Width;
use super::{csv, pdf, png, svg};
use crate::error::{Result, misuse};
use crate::figure::panels::Figure;
use crate::overwrite::{FileKind, check_is_no_input};
use crate::picture::Picture;
use crate::system::{extension, write_atomically};
use std::path::Path;

#[derive(
    Debug, Clone, Copy, PartialEq, strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray,
)]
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

    /// Also for a check before the work that the figure is to show.
    pub fn of_destination(path: &Path, inputs: &[Picture]) -> Result<Self> {
        let Some(format) = Self::of(path) else {
            misuse!("cannot tell a format from {}; end its name in .pdf, .svg, .png or .csv", path.display());
        };
        let kind = match format {
            Self::Pdf => FileKind { name: "a figure", recognises: pdf::is_ours },
            Self::Svg => FileKind { name: "a figure", recognises: svg::is_ours },
            Self::Png => FileKind { name: "a figure", recognises: png::is_ours },
            Self::Csv => FileKind { name: "a figure's CSV", recognises: csv::is_ours },
        };
        check_is_no_input(path, inputs.iter().filter_map(|picture| picture.path.as_deref()))?;
        kind.check_replaceable(path).map(|()| format)
    }
}

impl Figure {
    /// It never replaces one of `inputs`.
    pub fn write(&self, path: &Path, width: Width, inputs: &[Picture]) -> Result<()> {
        let bytes = match Format::of_destination(path, inputs)? {
            Format::Pdf => pdf::encode(&typeset(&self.svg(width)?)?, width)?,
            Format::Svg => self.svg(width)?.into_bytes(),
            Format::Png => png::encode(&typeset(&self.svg(width)?)?, width)?,
            Format::Csv => csv::encode(self)?,
        };
        write_atomically(path, &bytes)
    }
}
