use super::*;
use egui::Key;

#[test]
fn the_first_launch_shows_the_recorded_example() {
    let folder = tempfile::tempdir().unwrap();
    let window = Window::open(folder.path(), None, &[], json!({}));
    let expected = read_json(root("tests/fixtures/oracle/tuned-start.json"));
    assert_eq!(window.shown().baseline_text(), expected["baseline"]["text"]);
    assert_eq!(window.shown().text(), expected["focus"]["text"]);
    for text in
        ["Recorded example", "Image 1: chelsea.png", "Image 2: coffee.png", "Leakage score C ", "tuned on 20 pairs"]
    {
        window.text(text);
    }
}

#[test]
fn drop_run_and_move_both_sliders() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = open(folder.path(), &[]);
    window.drop_files(&[image("wide.png"), image("tall.png")]);
    window.write("Prompt text", &request().prompt);
    window.click("Run");
    let settings = request().settings;
    assert_shows(&window, settings.clone());

    let jobs = window.jobs();
    window.set("α", 0.4001);
    window.set("Exact α", 0.400001);
    window.settle();
    assert_eq!((window.jobs(), window.shown().settings().alpha()), (jobs, 0.400001));

    let before = window.shown().tokens();
    window.set("α", 1.0);
    window.settle();
    assert_ne!(window.shown().tokens(), before);
    assert_shows(&window, settings.with(Parameter::Alpha, 1.0));

    [0.1, 0.7, 0.5].into_iter().for_each(|lambda| window.set("λ", lambda));
    window.settle();
    assert_shows(&window, varied(&settings, json!({"alpha": 1.0, "lambda": 0.5})));

    window.click("Use the paper's setting");
    assert_shows(&window, varied(&settings, json!({"lambda": 0.3, "alpha": 0.4, "temperature": 0.2})));
}

#[test]
fn a_lambda_computed_while_idle_needs_no_model() {
    let (mut window, _folder) = after_a_run();
    assert_eq!(window.count("0 is ready"), 1);
    window.click("Settings");
    window.click("Compute ahead while idle");
    assert!(window.count(" is ready") > 10);
    window.click("Compute ahead while idle");
    window.key(Key::Escape);
    let jobs = window.jobs();
    window.click("λ 0.60 is ready");
    assert_eq!(window.jobs(), jobs);
    assert_shows(&window, request().settings.with(Parameter::Lambda, 0.6));
}

#[test]
fn cancel_stops_the_answer_and_run_finishes_it() {
    let (mut window, _folder) = after_a_run();
    window.click("More settings");
    window.set("Length", 8000.0);
    window.until("streaming", |window| window.shown().steps.len() > 8);
    window.click("Cancel");
    assert!(!window.shown().finished);
    window.text("unfinished");
    window.set("Length", 8.0);
    window.click("Run");
    assert_shows(&window, request().settings);
}

#[test]
fn errors_are_shown_and_nothing_is_lost() {
    let (mut window, folder) = after_a_run();
    let broken = folder.path().join("broken.png");
    std::fs::write(&broken, "not an image").unwrap();
    window.drop_files(&[broken, image("large.png")]);
    window.text("broken.png");
    window.click("Remove image 3");

    let model = copy_of("smolvlm");
    std::fs::write(model.path().join("model.safetensors"), "cut off").unwrap();
    window.click("Model: ");
    window.enter("Hub id or folder", model.path().to_str().unwrap());
    window.click("Run");
    window.text("model.safetensors is damaged");
    assert_eq!(window.shown().request, request());

    window.click("Model: ");
    window.enter("Hub id or folder", &tiny("smolvlm"));
    window.click("Run");
    assert_shows(&window, request().settings);
    assert_eq!(window.count("is damaged"), 0);
}

#[test]
fn images_come_by_path_paste_and_folder_and_can_be_reordered() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = open(folder.path(), &[image("wide.png")]);
    window.write("Prompt text", "What is it?");
    window.click("Run");
    assert_eq!(window.shown().steps[0].logits.rows().len(), 3);
    window.text("needs two images");

    window.enter("Path", &format!("\"{}\"", image("tall.png").display()));
    window.0.event(egui::Event::PasteImage(egui::ColorImage::filled([3, 2], egui::Color32::RED).into()));
    window.settle();
    window.drag("Enlarge image 1", "Enlarge image 2");
    window.click("Run");
    let names: Vec<String> = window.shown().request.pictures.iter().map(|picture| picture.name.clone()).collect();
    assert_eq!(names, ["tall.png", "wide.png", "pasted.png"]);

    window.drop_files(&[image("")]);
    window.text("Image 6: wide.png");
    window.drop_files(&vec![image("wide.png"); 60]);
    window.text("limit of 64");
    assert_eq!(window.count("Remove image"), 6);
}

#[test]
fn tokens_and_arrow_keys_select_a_step_with_its_exact_values() {
    let (mut window, _folder) = after_a_run();
    window.click("FOCUS step 3:");
    window.click("Model: ");
    window.key(Key::Escape);
    assert_eq!((window.count("Hub id or folder"), window.count("follow the sliders")), (0, 1));
    window.key(Key::ArrowRight);
    window.text("Step 4 of 8");
    let shown = window.shown();
    let (token, logits) = (shown.steps[3].token, shown.steps[3].logits.rows());
    let label = shown.vocabulary.label(token);
    let [base, first, second, noise] = [0, 1, 2, 3].map(|pass| logits[pass][token as usize]);
    for (pass, logit) in [("baseline", base), ("f_1", first), ("f_2", second), ("f_noise", noise)] {
        assert!(window.text(&format!("{label} in {pass}:")).ends_with(&format!("logit {logit:.4}")));
    }
    let plotted = |window: &Window| -> f32 {
        window.text(&format!("{label} in f_final:")).rsplit(' ').next().unwrap().parse().unwrap()
    };
    assert!((plotted(&window) - (first + second - 0.8 * noise)).abs() < 1e-3);
    window.click("Scale-matched");
    assert!((plotted(&window) - (first + second - 0.8 * noise) / 2.0).abs() < 1e-3);
}

#[test]
fn the_score_follows_captions_and_sliders() {
    let (mut window, _folder) = after_a_run();
    window.click("Details");
    assert_eq!(window.count("drafted by the model"), 2);
    window.write_captions(["a red square", "a blue circle"]);
    assert_eq!(window.count("drafted by the model"), 0);
    let probe = session("smolvlm").probe(&probe_request(), &Control::default()).unwrap();
    for alpha in [0.4, 1.0] {
        window.set("α", alpha);
        window.settle();
        let score = probe.leakage(alpha, None);
        window.text(&format!("C_focus {:+.1}", score.c_focus()));
        window.text(&format!("soft C {:+.1}", score.soft_c()));
    }
}

#[test]
fn the_selected_token_of_a_long_answer_scrolls_into_view() {
    let folder = tempfile::tempdir().unwrap();
    let settings = serde_json::json!({"precompute": false, "settings": {"max_tokens": 700}});
    let mut window = Window::open(folder.path(), Some(&tiny("smolvlm")), &[tiny("images/wide.png").into()], settings);
    window.write("Prompt text", "Describe it.");
    window.click("More settings");
    window.write("Forced start", &" W".repeat(700));
    window.click("Run");
    // Out of sight a token is no control, so each answer is also given whole.
    let whole = window.texts().iter().filter(|text| text.matches('W').count() >= 350).count();
    assert_eq!((window.count("FOCUS step 700:"), whole), (0, 2));
    let is_in_view =
        |window: &Window| window.control("FOCUS step 700:").rect().center().y < window.control("Pin").rect().top();
    (1..700).for_each(|_| window.press("Next step"));
    window.0.run_steps(5);
    assert!(is_in_view(&window));
}
