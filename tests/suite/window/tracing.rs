//! The finding, the tints, L, the Trace tab and the scan.

use super::*;
use egui::Key;

/// The number before " nats" in the first text that holds `part`.
fn nats(window: &Window, part: &str) -> f32 {
    window.text(part).trim_end_matches(" nats").rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
fn the_example_names_its_leak_and_follows_the_asked_images() {
    let (mut window, folder) = example();
    window.text("The baseline took “cup” from image 2; FOCUS took “a” from the other images, and “cup”, “saucer”");
    window.text("Baseline step 9: cat, from image 1");
    window.text("Baseline step 12: cup, leaked from image 2");
    // Each answer has "cat" and "cup". FOCUS adds "spoon", and "saucer" in two tokens.
    assert_eq!((window.count(", from image 1"), window.count(", leaked from image 2")), (2, 5));
    window.click("Details");
    for text in ["Baseline's leak share: 4", "FOCUS's leak share: ", "50: ignores which is meant", "pooled C "] {
        window.text(text);
    }

    window.click("Compare");
    window.click("Asked about image 2");
    window.text("The baseline took “cup” from image 2 in its part about image 1");
    window.text("The baseline skipped image 2.");
    window.click("Asked about image 1");
    window.text("The baseline and FOCUS took “cat” from image 1, though you asked about image 2.");
    let file = folder.path().join("asked.leakscope");
    window.click("Save");
    window.enter("File to write", file.to_str().unwrap());
    window.click("Asked about image 2");
    window.text("cannot be told");
    window.click("Take the asked images from the prompt");
    window.text("cup, leaked from image 2");
    window.drop_files(&[file]);
    window.text("cat, leaked from image 1");
}

#[test]
fn the_example_shows_the_oracles_route_without_a_model() {
    let (mut window, _folder) = example();
    window.click("Trace");
    window.text("“cup” in the answer of the baseline leaked from image 2");
    let expected = read_json(root("tests/fixtures/oracle/trace.json"));
    let change = |image: usize, token: usize| {
        let is_it = |cut: &&serde_json::Value| cut["image"] == image && cut["layers"] == json!([18, 23]);
        numbers(&list(&expected["knockouts"]).iter().find(is_it).unwrap()["change"])[token]
    };
    assert!((nats(&window, "image 2 cut from the reply in layers 18–23") - change(2, 11)).abs() < 0.006);
    window.text("image 2 cut from the other images in layers 0–29: no effect");
    assert_eq!(
        (window.count("With image "), window.count("not computed"), window.count(" of image 2 gives back ")),
        (38, 0, 16)
    );
    window.text("It leads from layer");
    (0..3).for_each(|_| window.key(Key::ArrowLeft));
    window.text("“cat” in the answer of the baseline comes from image 1");
    assert!((nats(&window, "image 1 cut from the reply in layers 18–23") - change(1, 8)).abs() < 0.006);
    window.click("FOCUS step 2:");
    window.text("“this” in the answer of FOCUS has no source");
}

#[test]
fn the_answers_come_before_any_tracing() {
    let folder = tempfile::tempdir().unwrap();
    let settings = json!({"precompute": false, "settings": {"max_tokens": 300}});
    let mut window =
        Window::open(folder.path(), Some(&tiny("smolvlm")), &[image("wide.png"), image("tall.png")], settings);
    window.write("Prompt text", &request().prompt);
    window.click("Trace");
    window.press("Run");
    window.until("streaming", |window| window.0.state().shown().is_some());
    let jobs = window.jobs();
    window.until("both answers", |window| window.shown().finished);
    // The frame that shows the answers starts the first trace.
    assert!(window.jobs() <= jobs + 1);
    window.settle();
    assert!(window.jobs() > jobs + 8);
}

#[test]
fn the_map_fills_in_a_cell_decodes_and_both_are_saved() {
    let (mut window, folder) = after_a_run();
    window.click("Trace");
    window.click("FOCUS step 3:");
    window.set("Layers in a band", 1.0);
    window.settle();
    assert_eq!((window.count("With image "), window.count("not computed")), (20, 0));
    let (shown, mut session) = (window.shown(), session("smolvlm"));
    let cut = Knockout { image: 0, reader: Reader::Reply, layers: 1..2 };
    let mut ask = |side, part| session.trace(&shown.trace_request(side, part), &Control::default()).unwrap();
    let word = ask(Side::Method, TracePart::Sources).words().into_iter().find(|word| word.tokens.contains(&2)).unwrap();
    let change = ask(Side::Method, TracePart::Knockouts(vec![cut.clone()])).change(&cut).unwrap()[word.key_token];
    let cell = format!("With image 1 cut from the reply in layer 1: {change:+.2} nats");
    window.click(&cell);
    let cut = CutReply::new(cut, &shown.request);
    let written = ask(Side::Baseline, TracePart::Reply(cut.clone()));
    let answer = written.vocabulary.decode(written.cut_reply(&cut).unwrap());
    assert_ne!(answer, shown.baseline_text());
    window.text(answer.trim());

    let file = folder.path().join("traced.leakscope");
    window.click("Save");
    window.enter("File to write", file.to_str().unwrap());
    let elsewhere = tempfile::tempdir().unwrap();
    let mut opened = open(elsewhere.path(), &[file]);
    assert_eq!(opened.count("Press Run to find"), 0);
    opened.click("Trace");
    opened.click("FOCUS step 3:");
    opened.set("Layers in a band", 1.0);
    opened.settle();
    opened.click(&cell);
    opened.text(answer.trim());
    assert_eq!(opened.count("Run the model"), 0);
}

#[test]
fn l_is_that_of_transformers_and_follows_alpha_without_the_model() {
    let (mut window, _folder) = after_a_run();
    window.write_captions(["a red square", "a blue circle"]);
    // In transformers, these captions give this model no evidence.
    window.text("Baseline's leak share: none (evidence -5.2 nats");
    window.open_scores("Leakage");
    window.click("C");
    let is_doubted = |text: &&String| text.contains(" into image ") && text.ends_with("a letter habit");
    assert_eq!(window.texts().iter().filter(is_doubted).count(), 2);

    window.click("L");
    window.click("Model: ");
    window.enter("Hub id or folder", &tiny("internvl"));
    window.click("Run");
    window.set("λ", 0.9);
    window.settle();
    let expected = &traces("internvl")["leak"];
    let share = |method: &str| expected[method]["share"].as_f64().unwrap();
    window.text(&format!("L {:.1}", share("baseline")));
    window.text(&format!("L_focus {:.1}", share("focus")));
    let (before, jobs) = (window.text("FOCUS's leak share"), window.jobs());
    window.set("Exact α", 0.4004);
    window.settle();
    window.text("at α 0.4");
    assert_eq!(window.jobs(), jobs);
    window.set("α", 1.0);
    window.0.step();
    let after = window.text("FOCUS's leak share");
    assert!(after != before && after.contains("evidence"), "{after}");

    let about_second = expected["baseline"]["by_question"][1].as_f64().unwrap();
    window.text(&format!("Image 1 into image 2: L {about_second:+.1}"));
}

#[test]
fn a_folder_is_scanned_and_a_pair_opens() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = open(folder.path(), &[]);
    window.click("Data");
    window.click("Scan unlabelled photos");
    window.enter("Photos or scan", &tiny("images"));
    let out = folder.path().join("scan");
    window.write("Scan folder", out.to_str().unwrap());
    window.click("Scan the photos");
    let scan = Scan::read(&out).unwrap();
    assert_eq!((scan.pairs.len(), window.count("Open pair")), (3, 3));
    window.click("Open pair 1");
    let (pair, shown) = (&scan.pairs[0], window.shown());
    let names: Vec<String> = shown.request.pictures.iter().map(|picture| picture.name.clone()).collect();
    assert_eq!(names, pair.candidate.photos.map(|photo| scan.name(photo)));
    assert!(pair.answers[pair.worst_question()].token_ids.starts_with(&shown.reply(Side::Baseline)));
    window.click("Scores");
    window.text(&format!("Baseline's leak share: {}.", pair.leak.text()));
    window.drop_files(&[out]);
    assert_eq!(window.count("Open pair"), 3);
}
