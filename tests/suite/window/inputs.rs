//! The window reads what it is given as the command line does, and keeps it private.

use super::*;

#[test]
fn markers_place_images_and_each_page_is_one() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = open(folder.path(), &[case("tables/pages.tif").into()]);
    window.write("Prompt text", "Is <image 4> red?");
    window.click("Run");
    window.text("marker for image 4, but its 3 images");
    window.write("Prompt text", "Is <image 3> red?");
    window.click("Run");
    assert_eq!((window.shown().request.prompt, window.count("Out of date")), ("Is {3} red?".into(), 0));
    window.click("Asked about image 1");
    window.control("Take the asked images from the prompt");
    window.click("Follow up ▾");
    window.click("Follow up on Baseline");
    window.text("These are the answers of turn 1");
}

#[test]
fn a_table_that_is_not_unicode_asks_for_its_encoding() {
    let folder = copy_of("../cases/tables");
    let mut window = open(folder.path(), &[folder.path().join("cyrillic.csv")]);
    window.text("is not UTF-8");
    window.click("Encoding");
    window.click("Cyrillic");
    window.text("Что на первом фото");
    window.click("Score the rows");
    assert_eq!(json_lines(folder.path().join("cyrillic-qa/rows.jsonl"))[0]["scored"]["text"], "Что на первом фото");
}

#[test]
fn a_data_set_is_scored_with_each_methods_own_mask_and_cut_off() {
    let folder = copy_of("../data/own");
    let settings = json!({"precompute": false, "settings": {"method": "vcd", "cutoff": true}});
    let mut window =
        Window::open(folder.path(), Some(&tiny("smolvlm")), &[folder.path().join("questions.jsonl")], settings);
    window.click("Score the rows");
    let report = read_json(folder.path().join("questions-qa/report.json"));
    assert_eq!(["vcd", "focus"].map(|name| &report["methods"][name]["settings"]["cutoff"]), [true, false]);

    let folder = copy_of("../data/own");
    let settings = json!({"precompute": false, "settings": {"method": "focus", "labels": true}});
    let mut window =
        Window::open(folder.path(), Some(&tiny("smolvlm")), &[folder.path().join("questions.jsonl")], settings);
    window.click("More settings");
    window.click("authors");
    window.click("Score the rows");
    let report = read_json(folder.path().join("questions-qa/report.json"));
    assert_eq!(report["methods"]["focus+labels"]["settings"]["mask"], "authors");
}

#[test]
fn a_matrix_of_too_many_images_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = open(folder.path(), &vec![image("tall.png"); 17]);
    window.open_scores("Leakage");
    window.text("17 images are over the limit of 16");
    assert_eq!(window.count("Compute the matrix"), 0);
}

#[cfg(unix)]
#[test]
fn the_settings_and_the_workspace_are_private() {
    let (mut window, folder) = after_a_run();
    window.set("Exact α", 0.7);
    drop(window);
    assert_eq!(folder.path().join("recovery").read_dir().unwrap().count(), 1);
    crate::privacy::assert_is_private(folder.path());
}
