//! Tables that are easily misread, as `eval --preview` shows them and as they are scored.

mod answers;
mod encodings;
mod layouts;
mod options;
mod prompts;
mod terminal;

use crate::common::*;
use serde_json::{Value, json};
use std::path::Path;

fn preview(path: &str, flags: &[&str]) -> Value {
    let arguments = [&["eval", path, "--preview", "--json", "--limit", "9", "--model", "no/model"], flags].concat();
    let output = command(tempfile::tempdir().unwrap().path(), &arguments).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

fn of_case(name: &str) -> Value {
    preview(&case(&format!("tables/{name}")), &[])
}

/// In a folder with a.png and b.png.
fn of_file(name: &str, content: &str, flags: &[&str]) -> Value {
    let folder = copy_of("../cases/tables");
    std::fs::write(folder.path().join(name), content).unwrap();
    preview(folder.path().join(name).to_str().unwrap(), flags)
}

/// A field of each row's first question, or else the row's error.
fn each(preview: &Value, field: &str) -> Value {
    let of_row = |row: &Value| if row["error"].is_null() { row["questions"][0][field].clone() } else { json!("bad") };
    list(&preview["preview"]).iter().map(of_row).collect()
}

#[track_caller]
fn assert_warns(result: &Value, words: &[&str]) {
    let has_all = |warning: &Value| words.iter().all(|word| warning.as_str().unwrap().contains(word));
    assert!(list(&result["warnings"]).iter().any(has_all), "{}", result["warnings"]);
}

fn of_rows(field: &str, values: &[Value], rest: Value) -> Value {
    let row = |value: &Value| {
        let mut row = rest.clone();
        row[field] = value.clone();
        format!("{row}\n")
    };
    of_file("q.jsonl", &values.iter().map(row).collect::<String>(), &[])
}

fn write_json(path: &Path, value: Value) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, value.to_string()).unwrap();
}
