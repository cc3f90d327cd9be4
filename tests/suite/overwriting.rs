//! A file is replaced only if leakscope wrote it and it is unchanged, or on --force. An input never is.

use crate::common::*;
use std::path::Path;
use tempfile::TempDir;

const EXPORTS: [&str; 6] = ["a.json", "a.csv", "a.svg", "a.png", "a.pdf", "a.html"];

#[track_caller]
fn assert_spares(folder: &Path, arguments: &[&str], file: &str) {
    let before = std::fs::read(folder.join(file)).unwrap();
    assert_fails(folder, arguments, &[file]);
    assert!(std::fs::read(folder.join(file)).unwrap() == before, "{arguments:?} changed {file}");
}

fn save(folder: &Path, image: &str, prompt: &str, file: &str) {
    succeed(
        folder,
        &["compare", image, "--prompt", prompt, "--max-tokens=2", "--model", &tiny("smolvlm"), "--save", file],
    );
}

/// With the own data set, and two runs that differ.
fn with_runs() -> TempDir {
    let folder = copy_of("../data/own");
    save(folder.path(), "0.png", "One?", "one.leakscope");
    save(folder.path(), "1.png", "Two?", "two.leakscope");
    folder
}

#[test]
fn a_run_file_replaces_only_an_unchanged_writable_one() {
    let temporary = with_runs();
    let folder = temporary.path();
    std::fs::write(folder.join("notes.leakscope"), "my notes").unwrap();
    std::fs::copy(root("tests/fixtures/formats/run-v6.leakscope"), folder.join("a colleague's.leakscope")).unwrap();
    let mut permissions = folder.join("one.leakscope").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(folder.join("one.leakscope"), permissions).unwrap();
    std::fs::write(folder.join("empty"), "").unwrap();
    for name in ["compare", "chain", "trace", "sweep", "controls"] {
        // The model does not exist, so the refusal must come before any work.
        for file in ["2.png", "0.png", "notes.leakscope", "a colleague's.leakscope", "one.leakscope"] {
            assert_spares(folder, &[name, "--save", file, "0.png", "1.png", "--prompt", "hi", "--model", "none"], file);
        }
        assert_spares(folder, &[name, "--save", "0.png", "0.png", "--prompt", "hi", "--force"], "0.png");
    }
    for file in ["empty", "empty", "two.leakscope"] {
        save(folder, "0.png", "Three?", file);
        assert_eq!(open_run(&folder.join(file)).unwrap().comparison.request.prompt, "Three?");
    }
}

#[test]
fn an_export_replaces_our_own_until_it_is_edited() {
    let temporary = with_runs();
    let folder = temporary.path();
    for file in EXPORTS {
        let contents = ["one.leakscope", "one.leakscope", "two.leakscope"].map(|run| {
            succeed(folder, &["export", run, "--out", file]);
            std::fs::read(folder.join(file)).unwrap()
        });
        assert!(contents[0] == contents[1] && contents[1] != contents[2], "{file}");
        append(&folder.join(file), "\n");
        assert_spares(folder, &["export", "one.leakscope", "--out", file], file);
        succeed(folder, &["export", "one.leakscope", "--out", file, "--force"]);
        assert!(std::fs::read(folder.join(file)).unwrap() == contents[0], "{file}");
    }
    // Without a receipt, a file that would not change is still no obstacle.
    std::fs::remove_dir_all(folder.join("config")).unwrap();
    succeed(folder, &["export", "one.leakscope", "--out", "a.pdf"]);
}

#[test]
fn an_export_spares_files_that_look_like_ours_and_its_inputs() {
    let temporary = with_runs();
    let folder = temporary.path();
    for file in ["plot.png", "rows.json"] {
        std::fs::copy(case(&format!("overwrite/{file}")), folder.join(file)).unwrap();
        assert_spares(folder, &["export", "one.leakscope", "--out", file], file);
    }
    succeed(folder, &["export", "one.leakscope", "--out", "a.png"]);
    save(folder, "a.png", "Own figure?", "run.json");
    for input in ["a.png", "run.json"] {
        assert_spares(folder, &["export", "run.json", "--force", "--out", &format!("./{input}")], input);
    }
}

#[test]
fn every_output_is_checked_before_the_model_is_looked_for() {
    let temporary = with_runs();
    let folder = temporary.path();
    photos(folder, 2);
    let asking = ["0.png", "1.png", "--prompt=hi", "--model=none"];
    for (name, flags, words) in [
        ("sweep", &["--out=a.csv", "--out=missing/a.pdf"][..], "missing/a.pdf"),
        ("sweep", &["--out=a.csv", "--save=./a.csv"], "two outputs"),
        ("controls", &["--save=missing/run"], "missing/run"),
        ("explain", &["--out=0.png/a.svg"], "0.png/a.svg"),
        ("compare", &["--save=new/"], "names a folder"),
        ("trace", &["--save=photos"], "is a folder"),
        ("chain", &["--save=missing/run"], "missing/run"),
    ] {
        assert_fails(folder, &[&[name], &asking[..], flags].concat(), &[words]);
    }
    for [name, input] in [["eval", "pairs.csv"], ["tune", "pairs.csv"], ["scan", "photos"], ["synth", "photos"]] {
        assert_fails(
            folder,
            &[name, input, "--out=0.png/out", "--model=none"],
            &["cannot write results into 0.png/out"],
        );
    }
    assert_fails(folder, &["matrix", "photos", "--out=missing/a.pdf", "--model=none"], &["missing/a.pdf"]);
    assert!(!folder.join("a.csv").exists());
}

#[test]
fn reports_and_results_folders_replace_only_their_own_files() {
    let temporary = copy_of("../data/own");
    let folder = temporary.path();
    evaluate(folder, "pairs.csv", "out", &["--limit", "1"]);
    for _ in 0..2 {
        succeed(folder, &["report", "out", "--out=a.json", "--out=a.csv", "--out=a.md", "--out=out/report.tex"]);
    }
    append(&folder.join("a.md"), "My remark.");
    for file in ["out/eval.json", "pairs.csv", "a.md"] {
        assert_spares(folder, &["report", "out", "--out", file], file);
    }
    assert_spares(folder, &["report", "out", "--force", "--out", "out/eval.json"], "out/eval.json");

    let model = tiny("smolvlm");
    let flags = ["--out", ".", "--model", &model, "--similarity", "tower"];
    std::fs::copy(folder.join("pairs.csv"), folder.join("report.csv")).unwrap();
    for name in ["eval", "tune"] {
        assert_spares(folder, &[&[name, "report.csv", "--force"], &flags[..]].concat(), "report.csv");
    }
    std::fs::remove_file(folder.join("report.csv")).unwrap();
    for file in ["report.md", "rows.jsonl", "eval.json", "search.json", "search.jsonl", "tuned.json"] {
        std::fs::write(folder.join(file), "[]").unwrap();
        assert_spares(folder, &[&["tune", "pairs.csv"], &flags[..]].concat(), file);
        std::fs::remove_file(folder.join(file)).unwrap();
    }
}

#[test]
fn a_long_run_keeps_what_a_user_added_to_its_files() {
    let temporary = copy_of("../data/own");
    let folder = temporary.path();
    photos(folder, 3);
    let model = tiny("smolvlm");
    for (run, edited) in [
        (&["eval", "pairs.csv", "--limit=1", "--similarity=tower"][..], "report.md"),
        (&["scan", "photos", "--pairs=1"], "scan.html"),
        (&["synth", "photos", "--count=1"], "train.jsonl"),
        (&["synth", "photos", "--count=1"], "llava.json"),
    ] {
        let into = |out: &'static str| [run, &["--model", &model, "--out", out]].concat();
        succeed(folder, &into("first"));
        // The receipts move with the folder.
        std::fs::rename(folder.join("first"), folder.join("out")).unwrap();
        succeed(folder, &into("out"));
        let (file, written) = (format!("out/{edited}"), std::fs::read(folder.join("out").join(edited)).unwrap());
        append(&folder.join(&file), "{\"mine\": 1}\n");
        assert_spares(folder, &into("out"), &file);
        succeed(folder, &[&into("out")[..], &["--force"]].concat());
        assert!(std::fs::read(folder.join(&file)).unwrap() == written);

        // An earlier release left no receipts.
        std::fs::remove_file(folder.join("out/.written")).unwrap();
        succeed(folder, &into("out"));
        std::fs::remove_file(folder.join("out/.written")).unwrap();
        append(&folder.join(&file), "My remark.");
        if run[0] == "synth" {
            assert_spares(folder, &into("out"), &file);
        } else {
            succeed(folder, &into("out"));
            let kept = std::fs::read_to_string(folder.join(file.replace('.', ".earlier-1."))).unwrap();
            assert!(kept.ends_with("My remark."));
        }
        std::fs::remove_dir_all(folder.join("out")).unwrap();
    }
}

#[test]
fn an_edited_choice_and_a_last_line_without_its_line_feed_stay() {
    let temporary = copy_of("../data/own");
    let folder = temporary.path();
    let model = tiny("smolvlm");
    let grid = ["--noises=uniform", "--lambdas=1", "--alphas=0,1", "--limit=4", "--similarity=tower"];
    let tune = [&["tune", "pairs.csv", "--out=out", "--model", &model], &grid[..]].concat();
    succeed(folder, &tune);
    let rows = folder.join("out/rows.jsonl");
    // A line that was computed again would lose the space.
    let edited = std::fs::read_to_string(&rows).unwrap().trim_end().to_owned() + " ";
    std::fs::write(&rows, &edited).unwrap();
    succeed(folder, &tune);
    assert_eq!(std::fs::read_to_string(&rows).unwrap(), edited + "\n");
    append(&folder.join("out/tuned.json"), "\n");
    assert_spares(folder, &tune, "out/tuned.json");
    assert_fails(folder, &["report", "out", "--out=a.md", "--out=./a.md"], &["two outputs"]);
}
