//! Two models, or a model and its adapter, on one question.

use super::*;

/// The tokens of the row `label`, with their tints, and then its verdict.
fn row(window: &Window, label: &str) -> Vec<String> {
    let is_its = |text: &str| Some(text.strip_prefix(label)?.to_owned()).filter(|rest| rest.starts_with([' ', ':']));
    window
        .texts()
        .iter()
        .filter_map(|text| is_its(text))
        .filter(|rest| rest.starts_with(" step ") || rest.starts_with(':'))
        .collect()
}

fn row_as_the_only_model(model: &str, adapter: Option<&str>, prompt: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let settings = json!({"precompute": false, "settings": {"max_tokens": 8}});
    let mut window = Window::open(folder.path(), Some(model), &[image("wide.png"), image("tall.png")], settings);
    if let Some(adapter) = adapter {
        window.click("Model: ");
        window.enter("Adapter folder", adapter);
    }
    window.write("Prompt text", prompt);
    window.click("Run");
    row(&window, "Baseline")
}

#[test]
fn a_second_model_answers_each_question_with_its_own_verdict_and_is_saved() {
    let (mut window, folder) = after_a_run();
    window.click("Add a model");
    window.enter("Second model", &tiny("internvl"));
    assert_shows(&window, request().settings);
    assert_eq!(row(&window, "internvl"), row_as_the_only_model(&tiny("internvl"), None, &request().prompt));
    window.write("Prompt text", "Describe the second image.");
    window.click("Run");
    let expected = row_as_the_only_model(&tiny("internvl"), None, "Describe the second image.");
    assert!(expected.len() > 2 && expected != row(&window, "Baseline"));
    assert_eq!(row(&window, "internvl"), expected);
    assert!(window.copied_command().contains(&format!("--model={}", tiny("internvl"))));

    let file = folder.path().join("two.leakscope");
    window.click("Save");
    window.enter("File to write", file.to_str().unwrap());
    assert_eq!(open_run(&file).unwrap().other_model.unwrap().model.name, "internvl");
    let elsewhere = tempfile::tempdir().unwrap();
    assert_eq!(row(&open(elsewhere.path(), &[file]), "internvl"), expected);
    drop(window);
    let mut window = open(folder.path(), &[]);
    assert_eq!(row(&window, "internvl"), expected);
    window.click("Remove internvl");
    assert!(row(&window, "internvl").is_empty());
}

#[test]
fn an_adapter_stands_beside_its_model_and_a_missing_one_fails_alone() {
    let (mut window, _folder) = after_a_run();
    window.click("Add a model");
    window.enter("Second adapter", &tiny("adapters/taught"));
    let expected = row_as_the_only_model(&tiny("smolvlm"), Some(&tiny("adapters/taught")), &request().prompt);
    assert_eq!(row(&window, "With “taught”"), expected);
    window.click("Add a model");
    window.enter("Second adapter", &tiny("adapters/none"));
    window.text("With “none” failed: ");
    assert_shows(&window, request().settings);
}

#[test]
fn a_pin_keeps_its_tints_and_verdicts() {
    let (mut window, folder) = example();
    window.click("Pin");
    window.text("Pinned Baseline: leaked");
    window.click("Export");
    window.click("CSV of its values");
    window.enter("File to write", folder.path().join("view.csv").to_str().unwrap());
    let rows = csv_rows(&std::fs::read(folder.path().join("view.csv")).unwrap());
    assert!(
        rows.iter().any(|row| row[0] == "pins" && row[4].contains("cat[from 1] and a cup[leaked from 2]")),
        "{rows:?}"
    );
}
