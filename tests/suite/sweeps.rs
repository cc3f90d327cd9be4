//! The commands for sweeps, the controls and matrices.

use crate::common::*;
use serde_json::{Value, json};
use std::path::Path;

fn question(name: &str, flags: &[&str]) -> Vec<String> {
    let images = [tiny("images/wide.png"), tiny("images/tall.png")];
    let words = [
        name,
        &images[0],
        &images[1],
        "--prompt",
        "Describe the first image.",
        "--max-tokens",
        "8",
        "--model",
        &tiny("smolvlm"),
    ];
    words.iter().chain(flags).map(|word| word.to_string()).collect()
}

fn ask(folder: &Path, name: &str, flags: &[&str]) -> Value {
    run_json(folder, &question(name, flags).iter().map(String::as_str).collect::<Vec<_>>())
}

#[test]
fn a_sweep_has_the_answer_of_each_setting_and_opens_from_its_run_file() {
    let folder = tempfile::tempdir().unwrap();
    let printed = ask(folder.path(), "sweep", &["--save", "run.leakscope", "--out", "first.csv"]);
    let cells = list(&printed["cells"]);
    assert_eq!(cells.len(), 121);
    let mut session = session("smolvlm");
    for cell in cells.iter().step_by(17) {
        let settings = varied(&request().settings, json!({"lambda": cell["lambda"], "alpha": cell["alpha"]}));
        assert_eq!(cell["text"], compare(&mut session, &request().with(settings)).text());
    }
    stdout(
        command(folder.path(), &["export", "run.leakscope", "--view", "sweep", "--out", "second.csv"])
            .output()
            .unwrap(),
    );
    let [first, second] =
        ["first.csv", "second.csv"].map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap());
    assert_eq!(first, second);
    assert_fails(
        folder.path(),
        &["export", "run.leakscope", "--view", "controls", "--out", "a.pdf"],
        &["nothing for the controls"],
    );
    assert_fails(folder.path(), &["export", "run.leakscope", "--panels", "x", "--out", "a.pdf"], &["\"x\"", "answers"]);
}

#[test]
fn a_swept_c_and_a_matrix_are_those_of_transformers() {
    let folder = tempfile::tempdir().unwrap();
    let expected = &read_json(tiny("expected/smolvlm.json"))["probe"];
    let captions = ["--caption-of", "1", "a red square", "--caption-of", "2", "a blue circle"];
    let sweep = ask(folder.path(), "sweep", &[&captions[..], &["--leakage"]].concat());
    let cell = list(&sweep["cells"]).iter().find(|cell| cell["lambda"] == 0.9 && cell["alpha"] == 0.4).unwrap();
    assert!(largest_difference(&numbers(&cell["c_focus"]), &numbers(&expected["c_focus"])) < 0.06);

    let start = [
        "matrix",
        &tiny("images/wide.png"),
        &tiny("images/tall.png"),
        "--measure",
        "soft-c",
        "--model",
        &tiny("smolvlm"),
    ];
    let matrix = run_json(folder.path(), &[&start[..], &captions].concat());
    let mean = list(&matrix["cells"]).iter().map(|cell| cell["points"].as_f64().unwrap()).sum::<f64>() / 2.0;
    assert!((mean - expected["soft_c"].as_f64().unwrap()).abs() < 0.06);
}

#[test]
fn the_controls_give_each_rerun() {
    let folder = tempfile::tempdir().unwrap();
    let printed = ask(folder.path(), "controls", &[]);
    let reruns = list(&printed["reruns"]);
    assert_eq!(reruns.len(), 5);
    assert_eq!(reruns[2]["answer"], ask(folder.path(), "compare", &["--seed", "2"])["focus"]["text"]);
}

#[test]
fn wrong_flags_are_refused_with_their_remedy() {
    let folder = tempfile::tempdir().unwrap();
    for (name, flags, words) in [
        ("sweep", &["--out", "a.gif"][..], &["a.gif", ".pdf"][..]),
        ("sweep", &["--word", " "], &["--word is empty"]),
        ("sweep", &["--word", "cat", "--step", "99"], &["no step 99"]),
        ("controls", &["--pair", "1,1"], &["two different images"]),
        ("controls", &["--caption-of", "3", "x"], &["from 1 to 2"]),
        ("explain", &["--attention", "f_9"], &["f_noise"]),
        ("explain", &["--rival", "999999"], &["--rival"]),
    ] {
        assert_fails(folder.path(), &question(name, flags).iter().map(String::as_str).collect::<Vec<_>>(), words);
    }
}
