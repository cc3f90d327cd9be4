use super::*;

#[test]
fn the_trace_tab_shows_attribution_attention_and_pixels() {
    let (mut window, _folder) = after_a_run();
    window.click("Trace");
    window.click("Margin split");
    let logits = |name: &str| -> f64 {
        let text = window.texts().into_iter().find(|text| text.starts_with(name) && text.ends_with(" logits")).unwrap();
        text.rsplit(' ').nth(1).unwrap().parse().unwrap()
    };
    let parts = logits("Image 1") + logits("Image 2") + logits("Remainder");
    assert!(logits("Margin") > 0.0 && (parts - logits("Margin")).abs() < 1e-3);

    window.click("Where it looked");
    let shown = window.shown();
    let prefix = &shown.tokens()[..shown.first_difference().unwrap_or(0)];
    let attention = session("smolvlm")
        .attention(&request(), prefix, &Pass::baseline(2), &HeadChoice::Layers(0..2), &Control::default())
        .unwrap();
    window.text(&format!("Image 2: {:.1}% of the attention", 100.0 * attention.share(1)));
    window.text("attention, not cause");
    window.set("From layer", 1.0);
    window.settle();
    let last = session("smolvlm")
        .attention(&request(), prefix, &Pass::baseline(2), &HeadChoice::Layers(1..2), &Control::default())
        .unwrap();
    assert!((last.share(1) - attention.share(1)).abs() > 0.002);
    window.text(&format!("Image 2: {:.1}% of the attention", 100.0 * last.share(1)));

    window.click("What it saw");
    window.text("Pixels of Image 2, tile 1 of 1");
    window.text(&format!("{} of ", shown.prompt_ids.len()));
}

#[test]
fn an_alpha_mark_changes_the_token_that_it_names() {
    let (mut window, _folder) = after_a_run();
    let (before, mark) = (window.shown().tokens(), window.text("Above α"));
    window.click(&mark);
    let shown = window.shown();
    let step = before.iter().zip(shown.tokens()).position(|(old, new)| *old != new).unwrap();
    assert!(mark.ends_with(&format!("step {} becomes {}", step + 1, shown.vocabulary.label(shown.steps[step].token))));
}

#[test]
fn branch_undo_redo_watch_and_pin() {
    let (mut window, _folder) = after_a_run();
    let before = window.shown();
    window.click("Pin");
    assert_eq!(window.count("(as above)"), 2);
    let step = before.first_difference().unwrap();
    window.click(&format!("Continue from {}", before.vocabulary.label(before.baseline[step])));
    assert_eq!((window.shown().steps[step].token, window.shown().forced), (before.baseline[step], step + 1));
    assert!(window.count("(as above)") < 2);
    window.click("Undo");
    assert_shows(&window, request().settings);
    window.click("Redo");
    assert_eq!(window.shown().forced, step + 1);

    window.enter("Watch a word", "zebra crossing");
    assert_eq!(
        window.texts().iter().filter(|text| text.starts_with("zebra crossing in ") && text.contains("logit")).count(),
        5
    );
}

#[test]
fn the_sweep_fills_in_and_a_cell_sets_the_sliders() {
    let (mut window, _folder) = after_a_run();
    window.enter("Watch a word", "cat");
    window.open_scores("Sweep");
    window.click("Run the sweep");
    let cell = window.text("λ 0.2, α 0.7: ");
    window.click(&cell);
    assert_shows(&window, varied(&request().settings, json!({"lambda": 0.2, "alpha": 0.7})));
    assert!(cell.contains(window.shown().text().trim()));
    for (subject, value) in [("The word", ": probability "), ("C with FOCUS", ": C_focus ")] {
        window.click(subject);
        window.click("Run the sweep");
        assert_eq!(window.count(value), 121);
    }
}

#[test]
fn the_matrix_has_every_ordered_pair_and_picks_the_pair() {
    let (mut window, _folder) = after_a_run();
    window.drop_files(&[image("large.png")]);
    window.click("Run");
    window.open_scores("Leakage");
    let request = ProbeRequest {
        pictures: [picture("tall.png"), picture("large.png")],
        captions: [None, None],
        ..probe_request()
    };
    let probe = session("smolvlm").probe(&request, &Control::default()).unwrap();
    assert_eq!((window.count(" into image "), window.count("not computed")), (6, 0));
    assert_eq!(window.count(": L "), 6);
    window.click("soft C");
    window.click(&format!("Image 2 into image 3: soft C {:+.1}", probe.leakage(0.4, Some(1)).soft_c()));
    window.text("Caption of image 3");
}

#[test]
fn the_controls_show_their_reruns_and_end_in_a_sentence() {
    let (mut window, _folder) = after_a_run();
    window.write_captions(["a red square", "a blue circle"]);
    window.open_scores("Controls");
    window.click("Run the controls");

    let mut session = session("smolvlm");
    let mut answers = |request: Request| {
        let result = compare(&mut session, &request);
        [result.baseline_text(), result.text()].map(|text| text.trim().to_owned())
    };
    let texts = window.texts();
    let row_after = |heading: &str| texts[texts.iter().rposition(|text| text == heading).unwrap() + 1..][..2].to_vec();
    let original = answers(request());
    assert_eq!(row_after("this run"), original);
    assert_ne!(original[0], original[1]);
    let mut held = 0;
    for seed in 1..=3 {
        let rerun = answers(request().with(varied(&request().settings, json!({"seed": seed}))));
        let shown = [0, 1].map(|side| if rerun[side] == original[side] { "as in this run" } else { &rerun[side] });
        assert_eq!(row_after(&format!("seed {seed}")), shown);
        held += usize::from(rerun[1] == original[1]);
    }
    let reversed = vec![picture("tall.png"), picture("wide.png")];
    let swapped = answers(Request { pictures: reversed, prompt: "Describe the second image.".into(), ..request() });
    assert_eq!(row_after("order swapped"), swapped);
    assert_ne!(swapped[1], original[1]);
    window.text(&format!("it held under {held} of 3 other seeds, and not with the order swapped."));
    let [alone, _] =
        answers(Request { pictures: vec![picture("tall.png")], prompt: "Describe the image.".into(), ..request() });
    let [_, targeted] =
        answers(request().with(varied(&request().settings, json!({"method": Method::Targeted, "target": 2}))));
    assert_eq!(row_after("Image 2: tall.png"), [alone, targeted]);

    // The ordinal test, from transformers' logits of the focused passes.
    let questions = read_json(tiny("expected/smolvlm.json"))["probe"]["questions"].as_array().unwrap().clone();
    let percent = |is_about_the_clean_one: bool, choice: &str| {
        let picks_it = |question: &&serde_json::Value| {
            let clean = usize::from((question["image"] == 2) == is_about_the_clean_one);
            let logits = numbers(&question["logits"]["focused"][clean]);
            question["order"][(0..3).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap()] == choice
        };
        100.0 * questions.iter().filter(|question| question["together"] == true).filter(picks_it).count() as f64 / 6.0
    };
    let (clean, masked) = (percent(true, "target"), percent(false, "distractor"));
    window.text(&format!(
        "in {clean:.0}% of questions about that image, and in {masked:.0}% of questions about the masked"
    ));
}
