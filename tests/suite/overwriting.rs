//! No command replaces one of its inputs, or a file of another kind than it writes.

use crate::common::*;
use std::path::Path;

#[track_caller]
fn assert_spares(folder: &Path, arguments: &[&str], file: &str) {
    let before = std::fs::read(folder.join(file)).unwrap();
    let output = command(folder, arguments).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(std::fs::read(folder.join(file)).unwrap() == before, "{arguments:?} changed {file}");
    assert!(!output.status.success() && message.contains(file), "{arguments:?}: {message}");
}

#[track_caller]
fn assert_runs_twice(folder: &Path, arguments: &[&str]) {
    for _ in 0..2 {
        stdout(command(folder, arguments).output().unwrap());
    }
}

#[test]
fn a_run_file_replaces_only_a_run_file() {
    let temporary = copy_of("images");
    let folder = temporary.path();
    std::fs::write(folder.join("notes.leakscope"), "my notes").unwrap();
    std::fs::write(folder.join("empty"), "").unwrap();
    for name in ["compare", "chain"] {
        // The model does not exist, so the refusal must come before any work.
        for file in ["large.png", "tall.png", "notes.leakscope"] {
            let arguments = [name, "--save", file, "tall.png", "wide.png", "--prompt", "hi", "--model", "none"];
            assert_spares(folder, &arguments, file);
        }
        let model = tiny("smolvlm");
        let arguments = [name, "tall.png", "--prompt", "hi", "--max-tokens", "2", "--model", &model, "--save", "empty"];
        assert_runs_twice(folder, &arguments);
    }
}

#[test]
fn an_export_replaces_only_an_export_that_is_no_input() {
    let temporary = copy_of("../data/own");
    let folder = temporary.path();
    let model = tiny("smolvlm");
    let save = |image| {
        let arguments =
            ["compare", image, "--prompt", "hi", "--max-tokens", "2", "--model", &model, "--save", "run.json"];
        stdout(command(folder, &arguments).output().unwrap());
    };
    save("0.png");
    for file in ["a.json", "a.csv", "a.svg", "a.png", "a.pdf", "a.html"] {
        assert_runs_twice(folder, &["export", "run.json", "--out", file]);
    }
    std::fs::write(folder.join("question.json"), r#"{"prompt": "mine"}"#).unwrap();
    std::fs::write(folder.join("logo.svg"), r#"<svg xmlns="http://www.w3.org/2000/svg"/>"#).unwrap();
    std::fs::write(folder.join("index.html"), "<!doctype html>\n<title>Mine</title>").unwrap();
    std::fs::write(folder.join("paper.pdf"), b"%PDF-1.7\n%\xE2\xE3\xCF\xD3\n").unwrap();
    assert_spares(folder, &["export", "run.json", "--out", "paper.pdf"], "paper.pdf");
    // As wide as a figure of the first release.
    image::RgbaImage::new(2256, 1504).save(folder.join("screen.png")).unwrap();
    for file in ["run.json", "screen.png", "0.png", "1.png", "pairs.csv", "question.json", "logo.svg", "index.html"] {
        assert_spares(folder, &["export", "run.json", "--out", file], file);
    }
    save("a.png");
    assert_spares(folder, &["export", "run.json", "--out", "./a.png"], "a.png");
}

#[test]
fn reports_and_results_folders_replace_only_their_own_files() {
    let temporary = copy_of("../data/own");
    let folder = temporary.path();
    evaluate(folder, "pairs.csv", "out", &["--limit", "1"]);
    assert_runs_twice(folder, &["report", "out", "--out=a.json", "--out=a.csv", "--out=a.md", "--out=a.tex"]);
    std::fs::write(folder.join("paper.tex"), "\\documentclass{article}").unwrap();
    std::fs::write(folder.join("README.md"), "Task list").unwrap();
    for file in ["out/eval.json", "pairs.csv", "paper.tex", "README.md"] {
        assert_spares(folder, &["report", "out", "--out", file], file);
    }

    let model = tiny("smolvlm");
    let flags = ["--out", ".", "--model", &model, "--similarity", "tower"];
    std::fs::copy(folder.join("pairs.csv"), folder.join("report.csv")).unwrap();
    for name in ["eval", "tune"] {
        assert_spares(folder, &[&[name, "report.csv"], &flags[..]].concat(), "report.csv");
    }
    std::fs::remove_file(folder.join("report.csv")).unwrap();
    for file in ["report.md", "rows.jsonl", "eval.json", "search.json", "search.jsonl", "tuned.json"] {
        std::fs::write(folder.join(file), "[]").unwrap();
        assert_spares(folder, &[&["tune", "pairs.csv"], &flags[..]].concat(), file);
        std::fs::remove_file(folder.join(file)).unwrap();
    }
}
