//! The image alone, the baseline's own words, the copy passes' columns, parts, and what was not judged.

use super::*;
use egui::Key;

/// The probability in the first text that holds `part`.
fn probability(window: &Window, part: &str) -> f32 {
    let text = window.text(part);
    text.split("probability ").nth(1).unwrap().split(',').next().unwrap().trim_start_matches('~').parse().unwrap()
}

#[test]
fn the_examples_leaked_word_shows_the_oracles_copy_passes_without_a_model() {
    let (mut window, _folder) = example();
    window.text("Show the passes of Image 1 alone");
    window.click("Baseline step 12: cup");
    window.text("Baseline, step 12 of 19");
    let cup = &read_json(root("tests/fixtures/oracle/verdict.json"))["tokens"][11];
    let expected = [numbers(&cup["log_probability"]), numbers(&cup["copies"])].concat();
    for (pass, expected) in ["baseline", "f_copy1", "f_copy2"].into_iter().zip(expected) {
        assert!((probability(&window, &format!("·cup in {pass}:")) - expected.exp()).abs() < 0.001, "{pass}");
    }
    for pass in ["f_1", "f_2", "f_noise", "f_final"] {
        window.text(&format!("·cup in {pass}: probability"));
    }
    window.key(Key::ArrowRight);
    window.text("Baseline, step 13 of 19");
    window.click("FOCUS step 12:");
    window.text("Step 12 of 24");
}

#[test]
fn a_word_of_the_baseline_has_every_pass_on_the_baselines_words_and_is_saved() {
    let (mut window, folder) = after_a_run();
    let shown = window.shown();
    let step = shown.first_difference().unwrap() + 2;
    window.click(&format!("Baseline step {}:", step + 1));
    let start = ReplyStart { tokens: shown.baseline[..=step].to_vec(), text: String::new() };
    let forced = compare(&mut session("smolvlm"), &Request { start, ..request() });
    let table = StepTable::new(&forced.steps[step], 0.4, false, 7);
    let row = table.tokens.iter().position(|&token| token == shown.baseline[step]).unwrap();
    let assert_plots = |window: &Window| {
        for column in &table.columns {
            let cell = format!("{} in {}:", shown.vocabulary.label(shown.baseline[step]), column.label());
            assert!((probability(window, &cell) - column.probabilities[row]).abs() < 0.02, "{cell}");
        }
        window.text(" in f_copy1: probability");
    };
    assert_plots(&window);
    let file = folder.path().join("word.leakscope");
    window.click("Save");
    window.enter("File to write", file.to_str().unwrap());
    let elsewhere = tempfile::tempdir().unwrap();
    assert_plots(&open(elsewhere.path(), &[file]));
}

#[test]
fn an_unknown_image_is_asked_for_with_one_click() {
    let (mut window, _folder) = after_a_run();
    window.write("Prompt text", "What is that?");
    window.click("Run");
    window.text("Which image did you ask about?");
    assert_eq!(window.count("Image 2 alone"), 0);
    window.click("Asked about image 2");
    window.text("Show the passes of Image 2 alone");
    assert_eq!(window.count("not known which image"), 0);
    window.click("Show the passes of Image 2 alone");
    window.text(" in f_alone: probability");
}

#[test]
fn a_parts_image_can_be_corrected_and_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    let settings = json!({"precompute": false, "settings": {"max_tokens": 40}});
    let mut window =
        Window::open(folder.path(), Some(&tiny("smolvlm")), &[image("wide.png"), image("tall.png")], settings);
    window.write("Prompt text", "Describe each image.");
    window.click("More settings");
    window.write("Forced start", "Image 1: a box. Image 2: a dot.");
    window.click("Run");
    window.text("Baseline, Part 2: about image 2,");
    window.click("Baseline, Part 1: about image 1,");
    window.click("About image 2");
    window.text("FOCUS, Part 1: about image 2 (your choice),");
    let file = folder.path().join("parts.leakscope");
    window.click("Save");
    window.enter("File to write", file.to_str().unwrap());
    assert_eq!(open_run(&file).unwrap().judgement(Side::Baseline).unwrap().parts[0].part.images, [1]);
    window.click("Baseline, Part 1:");
    window.click("As the answer says");
    window.text("Baseline, Part 1: about image 1,");
}

#[test]
fn a_shrunk_page_offers_native_detail() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.png");
    crate::verdicts::page(10).save(&page).unwrap();
    let mut window = open(folder.path(), &[image("wide.png"), page]);
    window.write("Prompt text", "What is on page 2?");
    window.click("Run");
    window.text("text in image 2 too small to read");
    window.click("Use native detail");
    assert_eq!((window.shown().settings().options.detail, window.count("too small to read")), (Detail::Native, 0));
}

#[test]
fn an_earlier_releases_verdict_is_marked_until_the_run_is_repeated() {
    let (mut window, folder) = after_a_run();
    let file = folder.path().join("earlier.leakscope");
    window.click("Save");
    window.enter("File to write", file.to_str().unwrap());
    let mut run = Run::open(&file, &Receipts::beside_settings(Some(folder.path()))).unwrap();
    (run.others, run.plotted) = (Vec::new(), Vec::new());
    for trace in run.traces.iter_mut().map(std::sync::Arc::make_mut) {
        (trace.rule, trace.copies) = (Rule::Knockouts, Vec::new());
    }
    std::fs::write(&file, run.to_bytes().unwrap()).unwrap();
    let elsewhere = tempfile::tempdir().unwrap();
    let mut window = open(elsewhere.path(), &[file]);
    window.text("An earlier release judged this");
    window.click("Run");
    assert_eq!(window.count("An earlier release judged this"), 0);
    window.text("Show the passes of Image 1 alone");
}
