//! The Data and Chain tabs.

use super::*;

#[test]
fn a_data_set_is_scored_filtered_sorted_and_opened_in_compare() {
    let folder = copy_of("../data/own");
    let mut window = open(folder.path(), &[folder.path().join("pairs.csv")]);
    window.click("match");
    window.click("Score the rows");
    let rows = json_lines(folder.path().join("pairs-match/rows.jsonl"));
    assert_eq!((rows.len(), window.count("Open row")), (7, 7));
    window.click("Sort by Row");
    assert!(window.text("Open row").starts_with("Open row 7,"));

    let model = tiny("qwen2_5_vl");
    let arguments = [
        "tune",
        "pairs.csv",
        "--out",
        "tuned",
        "--model",
        &model,
        "--similarity",
        "tower",
        "--lambdas",
        "0.7",
        "--alphas",
        "0.9",
    ];
    let report = run_json(folder.path(), &arguments);
    window.enter("Data or results", folder.path().join("tuned").to_str().unwrap());
    window.text(&format!("Baseline's C {:+.1} [", report["leakage"]["c"].as_f64().unwrap()));
    window.text("against its images' similarity");
    for (filter, field) in [("Fixed by FOCUS", "fixed"), ("Broken by FOCUS", "broke")] {
        window.click(filter);
        assert_eq!(window.count("Open row"), report["methods"]["focus"][field]);
    }
    window.click("Adopt the tuned settings");
    assert_eq!(window.control("Exact α").value().unwrap().trim_end_matches('0'), "0.9");
    window.click("All");
    window.click("Open row");
    let (shown, row) = (window.shown(), &json_lines(folder.path().join("tuned/rows.jsonl")).pop().unwrap());
    assert_eq!((&shown.model.name, shown.settings().lambda()), (&model, 0.7));
    window.text(&format!(
        "with FOCUS {:+.1}",
        100.0 * row["scored"]["verdicts"]["focus"]["scores"]["c"].as_f64().unwrap()
    ));
}

#[test]
fn a_chain_is_drawn_edited_saved_and_opened_in_compare() {
    let (mut window, folder) = after_a_run();
    window.click("Chain");
    window.write("Prompt text", "Is it red?");
    window.click("Run the chain");
    window.text("did not split the question");

    window.click("Model: ");
    window.enter("Adapter folder", &tiny("adapters/taught"));
    window.click("Run the chain");
    window.text("Hue?");
    assert_eq!(window.count("did not split"), 0);
    window.click("Edit step 1");
    window.write("Step's answer", "Blue.");
    window.click("Rerun from here");
    window.text("You wrote this answer");

    let file = folder.path().join("chain.leakscope");
    window.click("Save");
    window.enter("File to write", file.to_str().unwrap());
    window.click("Open step 1 in Compare");
    assert_eq!(
        (window.shown().request.pictures, window.shown().baseline_text()),
        (vec![picture("tall.png")], " Red.".into())
    );
    window.drop_files(&[file]);
    window.click("Chain");
    window.text("Blue.");
}

#[test]
fn a_synthesis_runs_and_its_records_can_be_rejected() {
    let (folder, stored) = (tempfile::tempdir().unwrap(), copy_of("../formats/synth-v1"));
    let mut window = open(folder.path(), &[stored.path().to_owned()]);
    assert_eq!(window.count(" in the graph"), 2);
    let kept = || json_lines(stored.path().join("train.jsonl")).len();
    window.click("Restore record 3");
    assert_eq!(kept(), 2);
    window.click("Reject record 1");
    assert_eq!(kept(), 1);
    window.click("Show dropped records");
    window.text("Dropped as ungrounded");

    window.write("Folder of images", &tiny("images"));
    window.write("Output folder", folder.path().join("out").to_str().unwrap());
    window.click("Synthesise");
    window.text("3 images profiled");
}

#[test]
fn a_data_set_shows_its_first_rows_and_its_doubts_before_a_run() {
    let folder = copy_of("../cases/tables");
    let data = [folder.path().join("index-answer.jsonl")];
    let mut window = Window::open(folder.path(), Some(&tiny("qwen2_5_vl")), &data, json!({"precompute": false}));
    window.text("How many shapes differ?\nA. 1\nB. 2");
    window.text("Right: A (1)");
    window.text("may be its index");
    window.text("Bad row. index-answer.jsonl, line 2");
    window.click("Answers");
    window.click("index0");
    window.text("Right: B (red)");
    assert_eq!(window.count("may be its index"), 0);
    window.click("Score the rows");
    let report = read_json(folder.path().join("index-answer-qa/report.json"));
    assert!(report["rows"]["scored"] == 2 && report["data"]["answers"] == "index0");
}
