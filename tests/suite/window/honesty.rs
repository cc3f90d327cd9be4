//! What is on screen says what it is, and nothing runs or is set unseen.

use super::*;

#[test]
fn the_real_cause_of_a_stale_result_is_named_and_its_numbers_are_dimmed() {
    let (mut window, _folder) = after_a_run();
    let causes =
        |window: &Window| window.texts().into_iter().filter(|text| text.starts_with("Out of date")).collect::<Vec<_>>();
    assert!(!window.is_faint("all others") && !window.is_faint("Leakage score C"));
    window.write("Prompt text", "And now?");
    assert_eq!(causes(&window), ["Out of date: the prompt changed. Press Run to update it."]);
    assert!(window.is_faint("all others") && !window.is_faint("Leakage score C"));

    window.click("Run");
    window.drag("Enlarge image 1", "Enlarge image 2");
    assert_eq!(window.count("Out of date: the order of the images changed."), 1);
    assert!(window.is_faint("Leakage score C"));
    window.click("Export");
    window.click("PDF figure");
    window.text("Some of this is out of date");
    window.click("Close");

    window.click("Run");
    window.click("Model: ");
    window.enter("Hub id or folder", &tiny("internvl"));
    assert_eq!(window.count(&format!("Out of date: the model (was {}) changed.", tiny("smolvlm"))), 1);
}

#[test]
fn the_example_stays_whole_and_says_when_it_needs_the_model() {
    let (mut window, _folder) = example();
    let recorded = window.shown();
    let mark = window.text("Above α");
    window.click(&mark);
    window.text(&format!("{}, and the rest needs the model", mark.split_once(", ").unwrap().1));
    assert_eq!((window.shown().text(), window.shown().baseline_text()), (recorded.text(), recorded.baseline_text()));

    window.set("α", 0.3);
    window.set("λ", 0.5);
    window.settle();
    assert_eq!(window.count("Out of date: λ (was 0.3) changed. That needs the model"), 1);
    assert_eq!(window.shown().text(), recorded.text());

    window.set("λ", 0.3);
    window.open_scores("Leakage");
    window.enter("Caption of image 1", "a tabby");
    // The pair's scores and the matrix each say so.
    assert_eq!((window.count("Out of date"), window.count("Out of date: a caption changed.")), (2, 2));
}

#[test]
fn sampling_is_shown_and_a_draw_is_told_from_a_changed_favourite() {
    let (mut window, _folder) = after_a_run();
    window.click("Use the paper's setting");
    for text in ["Sampled at temperature 0.2 with seed 0", "Sampling at temperature 0.2", "No ticks while sampling"] {
        window.text(text);
    }
    window.click("More settings");
    window.set("Temperature", 1.0);
    let mut kinds = std::collections::BTreeSet::new();
    for (seed, lambda) in (1..=8).flat_map(|seed| [(seed, 0.0), (seed, 0.9)]) {
        window.write("Seed value", &seed.to_string());
        window.set("λ", lambda);
        window.settle();
        let shown = window.shown();
        let Some(step) = shown.first_difference() else { continue };
        let rows = shown.steps[step].logits.rows();
        let best = |logit: &dyn Fn(usize) -> f32| (0..rows[0].len()).max_by(|&a, &b| logit(a).total_cmp(&logit(b)));
        let is_chance =
            best(&|token| rows[0][token]) == best(&|token| rows[1][token] + rows[2][token] - 0.8 * rows[3][token]);
        assert_eq!(
            [window.count("by chance"), window.count("favourites differ")],
            [is_chance, !is_chance].map(usize::from)
        );
        kinds.insert(is_chance);
    }
    assert_eq!(kinds.len(), 2);
    window.click("Stop sampling");
    assert_eq!((window.count("ampl"), window.shown().settings().options.temperature), (0, 0.0));
}

#[test]
fn a_rows_forced_start_is_shown_and_goes_with_its_prompt() {
    let folder = copy_of("../data/own");
    let flags = ["--limit", "1", "--task", "match", "--similarity", "tower", "--model", &tiny("smolvlm")];
    run_json(folder.path(), &[&["eval", "pairs.csv", "--out", "scores"][..], &flags].concat());
    let mut window = open(folder.path(), &[folder.path().join("scores")]);
    window.text("1 row, with");
    window.text("Image 2 of row 1");
    window.click("Open row");
    window.text("replies start with “Answer:”");
    window.write("Prompt text", "What is it?");
    window.click("Run");
    assert_eq!((window.shown().forced, window.count("replies start")), (0, 0));
}

#[test]
fn the_controls_wait_to_be_asked_after_a_change_of_model() {
    let (mut window, _folder) = after_a_run();
    window.open_scores("Controls");
    window.click("Run the controls");
    let before = window.texts();
    window.click("Model: ");
    window.enter("Hub id or folder", &tiny("internvl"));
    window.click("Run");
    window.text("Out of date: the model");
    let reruns =
        |texts: Vec<String>| texts.into_iter().skip_while(|text| text != "this run").take(12).collect::<Vec<_>>();
    assert_eq!(reruns(window.texts()), reruns(before));
    window.click("Run the controls");
    assert_eq!(window.count("Out of date"), 0);
}

#[test]
fn the_end_of_a_study_is_drawn_without_a_move_of_the_pointer() {
    let (mut window, _folder) = after_a_run();
    window.open_scores("Controls");
    window.press("Run the controls");
    window.until("the last answer", |window| window.0.state().is_idle());
    let repaint = window.0.output().viewport_output[&egui::ViewportId::ROOT].repaint_delay;
    assert!(window.count("order swapped") > 0 || repaint.is_zero(), "{repaint:?}");
}

#[test]
fn a_sweep_gives_its_size_first_and_can_be_stopped_and_resumed() {
    let (mut window, _folder) = after_a_run();
    window.open_scores("Leakage");
    let jobs = window.jobs();
    window.click("Sweep");
    window.text("121 runs");
    assert_eq!(window.jobs(), jobs);
    window.press("Run the sweep");
    window.until("a time left", |window| window.count(" of 121, about ") > 0);
    window.click("Stop");
    let left = window.count("not computed");
    window.text(&format!("{left} runs to go"));
    window.click("Resume the sweep");
    assert!(left > 0 && window.count("not computed") == 0);

    let grades = ["leaked", "not leaked", "off the rails", "cannot be told"];
    let in_legend = grades.map(|grade| {
        let entry =
            window.texts().into_iter().find_map(|text| text.strip_prefix(&format!("{grade}: "))?.parse::<usize>().ok());
        entry.unwrap()
    });
    assert_eq!(in_legend.iter().sum::<usize>(), 121);
    window.text("At λ 0.9, α 0.4: ");
    window.control("λ 0.2, α 0.7: ").hover();
    window.0.run_steps(3);
    assert_eq!(window.count("At λ "), 2);
}

#[test]
fn a_large_matrix_waits_to_be_asked() {
    let (mut window, _folder) = after_a_run();
    window.drop_files(&[image("large.png"), data("own/0.png").into()]);
    window.click("Run");
    window.open_scores("Leakage");
    window.text("5 pairs to go");
    window.click("Compute the matrix");
    assert_eq!((window.count(" into image "), window.count("not computed")), (12, 0));
}

#[test]
fn the_baseline_stays_while_alpha_moves() {
    let (mut window, _folder) = after_a_run();
    let before = window.shown();
    window.set("α", 1.0);
    window.until("the new answer", |window| {
        let shown = window.shown();
        assert_eq!(shown.baseline, before.baseline);
        shown.finished && shown.settings().alpha() == 1.0
    });
    assert_ne!(window.shown().tokens(), before.tokens());
}
