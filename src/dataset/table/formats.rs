//! Which reader a file needs.

use super::record::Records;
use super::{arrow, json, parquet, sheet, workbook};
use crate::dataset::text_file::{Encoding, TextFile, open_bytes};
use crate::error::{Context, Result, fail};
use crate::system::extension;
use arrow_ipc::reader::{FileReader, StreamReader};
use std::io::Read;
use std::path::Path;

/// The extensions of data files. Those of text may have `.gz` after them.
pub const EXTENSIONS: [&str; 12] =
    ["parquet", "jsonl", "json", "csv", "tsv", "ndjson", "arrow", "feather", "xlsx", "xlsm", "xls", "ods"];

/// A file's name without its extensions, and its extension without `.gz`.
pub fn kind_of_file(path: &Path) -> (String, String) {
    let unpacked = if extension(path) == "gz" { path.with_extension("") } else { path.to_owned() };
    (unpacked.file_stem().unwrap_or_default().to_string_lossy().into_owned(), extension(&unpacked))
}

/// The format is told from the content.
pub fn read_records(path: &Path, encoding: Option<Encoding>) -> Result<Records> {
    let name = path.display();
    let mut magic = Vec::new();
    let start = open_bytes(path).and_then(|bytes| bytes.take(24).read_to_end(&mut magic));
    start.context(|| format!("cannot read {name}"))?;
    match &magic[..] {
        [b'P', b'A', b'R', b'1', ..] => return parquet::read(path),
        [0xFF, 0xFF, 0xFF, 0xFF, ..] => return arrow::read(path, |file| StreamReader::try_new_buffered(file, None)),
        start if start.starts_with(b"ARROW1") => {
            return arrow::read(path, |file| FileReader::try_new_buffered(file, None));
        }
        [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => return workbook::read(path),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] | [0xFD, b'7', b'z', ..] | [0x28, 0xB5, 0x2F, 0xFD, ..] => {
            fail!("{name} is packed with bzip2, xz or Zstandard; unpack it, or pack it with gzip")
        }
        start if start.starts_with(b"version https://git-lfs") => {
            fail!("{name} is only a Git LFS pointer; run `git lfs pull`")
        }
        _ => {}
    }
    let file = TextFile::at(path, encoding)?;
    let mut start = file.start(4096)?;
    start.retain(|byte| !byte.is_ascii_whitespace());
    match start[..] {
        [b'[', b'{' | b']', ..] => json::read_array(&file),
        [b'{', ..] => json::read_objects(&file),
        _ => sheet::read(&file),
    }
}
