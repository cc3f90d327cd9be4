//! Parquet, JSON, JSON Lines and spreadsheets' files, as streams of records.

use super::record::{Record, Records};
use super::sheet;
use super::text_file::open_text;
use crate::error::{Context, Result, fail};
use parquet::file::reader::SerializedFileReader;
use parquet::record::reader::RowIter;
use serde::Deserialize;
use serde_json::Value;
use std::io::{BufRead, Read};
use std::path::Path;

/// The format is told from the content.
pub fn read_records(path: &Path) -> Result<Records> {
    let unreadable = || format!("cannot read {}", path.display());
    let mut magic = Vec::new();
    std::fs::File::open(path).and_then(|file| file.take(24).read_to_end(&mut magic)).context(unreadable)?;
    match &magic[..] {
        [b'P', b'A', b'R', b'1', ..] => return parquet_rows(path),
        [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, ..] => {
            fail!("{} is a workbook or an archive; save it as CSV, or unpack it", path.display())
        }
        start if start.starts_with(b"version https://git-lfs") => {
            fail!("{} is only a Git LFS pointer; run `git lfs pull`", path.display())
        }
        _ => {}
    }
    let mut start = Vec::new();
    open_text(path)?.take(4096).read_to_end(&mut start).context(unreadable)?;
    start.retain(|byte| !byte.is_ascii_whitespace());
    match start[..] {
        [b'[', b'{' | b']', ..] => json_array(path),
        [b'{', ..] => json_lines(path),
        _ => sheet::read(path),
    }
}

fn parquet_rows(path: &Path) -> Result<Records> {
    // A batch holds whole images.
    const BATCH_ROWS: usize = 8;
    let damaged = format!(
        "{} is damaged, cut off, or packed with Brotli; download it again, or write it with Snappy",
        path.display()
    );
    let reader = SerializedFileReader::new(std::fs::File::open(path).context(|| &damaged)?).context(|| &damaged)?;
    let rows = RowIter::from_file_into(Box::new(reader)).with_batch_size(BATCH_ROWS);
    Ok(Box::new(rows.zip(1usize..).map(move |(row, number)| {
        Ok(Record { place: format!("row {number}"), ..Record::of_parquet(&row.context(|| &damaged)?) })
    })))
}

fn json_lines(path: &Path) -> Result<Records> {
    let unreadable = format!("cannot read {}", path.display());
    // A line may also end in a carriage return alone, which JSON cannot hold in a string.
    let lines = open_text(path)?.lines().flat_map(move |line| match line.context(|| &unreadable) {
        Ok(line) => line.split('\r').map(|line| Ok(line.to_owned())).collect(),
        Err(error) => vec![Err(error)],
    });
    let filled = lines.zip(1usize..).filter(|(line, _)| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
    Ok(Box::new(
        filled.map(|(line, number)| Ok(Record::of_json(serde_json::from_str(&line?), format!("line {number}")))),
    ))
}

fn json_array(path: &Path) -> Result<Records> {
    let mut reader = open_text(path)?;
    let name = path.display().to_string();
    let mut number = 0;
    Ok(Box::new(std::iter::from_fn(move || {
        while let Ok([b'[' | b',' | b' ' | b'\t' | b'\r' | b'\n', ..]) = reader.fill_buf() {
            reader.consume(1);
        }
        if let Ok([b']', ..]) = reader.fill_buf() {
            return None;
        }
        number += 1;
        let item = Value::deserialize(&mut serde_json::Deserializer::from_reader(&mut reader));
        let item =
            item.context(|| format!("item {number} of {name} is not valid JSON; mend the file or download it again"));
        Some(item.map(|item| Record::of_json(Ok(item), format!("item {number}"))))
    })))
}
