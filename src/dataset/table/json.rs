//! JSON Lines and JSON arrays, an object at a time.

use super::bare_nan::NanAsNull;
use super::json_document;
use super::record::{Record, Records};
use crate::dataset::text_file::TextFile;
use crate::error::{Context, Result};
use serde::Deserialize;
use serde_json::{Deserializer, Value};
use std::io::{BufRead, BufReader};

fn open(file: &TextFile) -> Result<impl BufRead + Send + use<>> {
    Ok(BufReader::new(NanAsNull::new(file.open()?)))
}

/// A file that starts with an object: one that holds the table, one on each line, or several that are indented.
pub fn read_objects(file: &TextFile) -> Result<Records> {
    let name = file.path.display().to_string();
    let mut values = Deserializer::from_reader(open(file)?).into_iter::<Value>();
    let first_line = open(file)?.lines().map_while(Result::ok).find(|line| !line.trim().is_empty()).unwrap_or_default();
    let [first, second] = [values.next(), values.next()];
    if let (Some(Ok(Value::Object(document))), None) = (&first, &second)
        && let Some(rows) = json_document::rows(document, &name)?
    {
        return Ok(items(rows.into_iter().map(Ok), name));
    }
    let is_one_whole = matches!((&first, &second), (Some(Ok(_)), None));
    let spans_lines = is_one_whole && serde_json::from_str::<Value>(&first_line).is_err();
    if first_line.trim() == "{" || spans_lines {
        return Ok(items(first.into_iter().chain(second).chain(values), name));
    }
    read_lines(file)
}

fn items(values: impl Iterator<Item = serde_json::Result<Value>> + Send + 'static, file: String) -> Records {
    Box::new(values.zip(1usize..).map(move |(value, number)| {
        let damaged = || format!("item {number} of {file} is not valid JSON; mend the file or download it again");
        Ok(Record::of_json(Ok(value.context(damaged)?), format!("item {number}")))
    }))
}

fn read_lines(file: &TextFile) -> Result<Records> {
    let unreadable = file.unreadable();
    // A line may also end in a carriage return alone, which JSON cannot hold in a string.
    let lines = open(file)?.lines().flat_map(move |line| match line.context(|| &unreadable) {
        Ok(line) => line.split('\r').map(|line| Ok(line.to_owned())).collect(),
        Err(error) => vec![Err(error)],
    });
    let filled = lines.zip(1usize..).filter(|(line, _)| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
    Ok(Box::new(
        filled.map(|(line, number)| Ok(Record::of_json(serde_json::from_str(&line?), format!("line {number}")))),
    ))
}

pub fn read_array(file: &TextFile) -> Result<Records> {
    let mut reader = open(file)?;
    let mut is_open = false;
    let values = std::iter::from_fn(move || {
        // Arrays that were appended to one file are read on.
        while let Ok(&[sign @ (b'[' | b']' | b',' | b' ' | b'\t' | b'\r' | b'\n'), ..]) = reader.fill_buf() {
            is_open = (is_open || sign == b'[') && sign != b']';
            reader.consume(1);
        }
        if !is_open && !matches!(reader.fill_buf(), Ok([b'{', ..])) {
            return None;
        }
        Some(Value::deserialize(&mut Deserializer::from_reader(&mut reader)))
    });
    Ok(items(values, file.path.display().to_string()))
}
