use super::*;

#[test]
fn settings_survive_a_restart() {
    let (mut window, folder) = after_a_run();
    window.set("λ", 0.55);
    window.click("More settings");
    window.click("gaussian");
    window.write("Seed value", "18446744073709551615");
    drop(window);
    let mut window = open(folder.path(), &[image("wide.png"), image("tall.png")]);
    window.write("Prompt text", &request().prompt);
    window.click("Run");
    assert_shows(
        &window,
        varied(&request().settings, json!({"lambda": 0.55, "noise": Noise::Gaussian, "seed": u64::MAX})),
    );
}

#[test]
fn settings_of_version_1_open_and_damaged_ones_are_set_aside() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("settings.json");
    std::fs::copy(root("tests/fixtures/formats/settings-v1.json"), &file).unwrap();
    let mut window = open(folder.path(), &[image("wide.png"), image("tall.png")]);
    window.write("Prompt text", &request().prompt);
    window.click("Run");
    assert_shows(
        &window,
        varied(&request().settings, json!({"mask": Mask::Authors, "lambda": 0.75, "alpha": 0.1, "seed": 7})),
    );
    drop(window);

    std::fs::write(&file, "{\"version\": 99}").unwrap();
    open(folder.path(), &[]).text("newer leakscope");
    assert_eq!(read_json(folder.path().join("settings.unread.json"))["version"], 99);
}

#[test]
fn a_saved_run_opens_by_drop_and_from_the_recent_files_without_its_model() {
    let (mut window, folder) = after_a_run();
    let (file, saved) = (folder.path().join("kept.leakscope"), window.shown());
    for button in ["Write", "Replace"] {
        window.click("Save");
        window.enter("File to write", file.to_str().unwrap());
        if button == "Replace" {
            window.text("That file exists");
            window.click(button);
        }
        window.text("Wrote ");
    }
    window.click("Export");
    window.click("CSV of every step");
    window.enter("File to write", folder.path().join("table").to_str().unwrap());
    assert!(std::fs::read_to_string(folder.path().join("table.csv")).unwrap().starts_with("step,"));
    drop(window);

    let mut window = open(folder.path(), &[]);
    window.click("Open");
    window.click("kept.leakscope");
    assert_eq!(window.shown().tokens(), saved.tokens());

    let other = tempfile::tempdir().unwrap();
    let mut window = open(other.path(), &[]);
    window.drop_files(&[root("tests/fixtures/formats/run-v1.leakscope")]);
    window.text("Saved in run-v1.leakscope");
    window.click(&window.text("Above α"));
    window.text("the rest needs the model");
    assert_eq!(window.count("Cannot"), 0);
}

#[test]
fn the_models_answer_replaces_a_longer_stored_one() {
    let folder = tempfile::tempdir().unwrap();
    let (file, longer) = (folder.path().join("run.leakscope"), request().with(request().settings.with_length(12)));
    Run::new(Comparison { request: request(), ..compare(&mut session("smolvlm"), &longer) })
        .save(&file, &Outputs::new(Receipts::beside_settings(Some(folder.path())), Replace::OnlyOurs))
        .unwrap();
    let mut window = open(folder.path(), &[file]);
    window.click("Run");
    assert_shows(&window, request().settings);
}

#[test]
fn quitting_keeps_the_inputs_the_results_the_pins_and_the_selection() {
    let (mut window, folder) = after_a_run();
    window.open_scores("Leakage");
    window.enter("Caption of image 1", "a red square");
    window.click("Compare");
    window.enter("Watch a word", "cat");
    for name in ["Pin", "FOCUS step 3:", "Scores", "Controls", "Run the controls", "Leakage", "Compare"] {
        window.click(name);
    }
    let of_results = |window: &mut Window| {
        let is_result = |text: &String| {
            [" step ", "Step 3 of", "Pinned", "leak share", "C_focus", "soft C"].iter().any(|part| text.contains(part))
        };
        let in_tab = |tab| {
            window.click(tab);
            window.texts().into_iter().filter(is_result).collect::<Vec<_>>()
        };
        ["Scores", "Compare"].map(in_tab)
    };
    let before = of_results(&mut window);
    let file = folder.path().join("kept.leakscope");
    window.click("Save");
    window.enter("File to write", file.to_str().unwrap());
    let elsewhere = tempfile::tempdir().unwrap();
    assert_eq!(of_results(&mut open(elsewhere.path(), &[file])), before);
    drop(window);

    let mut window = open(folder.path(), &[]);
    assert_eq!((of_results(&mut window), window.count("Out of date")), (before, 0));
    window.click("Scores");
    assert_eq!(window.control("Caption of image 1").value().unwrap(), "a red square");
    window.open_scores("Controls");
    window.drop_files(&[image("large.png")]);
    window.write("Prompt text", "Not run yet");
    drop(window);

    let mut window = open(folder.path(), &[]);
    assert_eq!(window.control("Prompt text").value().unwrap(), "Not run yet");
    for text in ["Image 3: large.png", "order swapped", "Out of date: the images and the prompt changed."] {
        window.text(text);
    }
    // Not where the last photo came from.
    window.click("Save");
    assert_eq!(window.control("File to write").value().unwrap(), folder.path().join("run.leakscope").to_str().unwrap());
}

#[test]
fn starting_with_other_files_keeps_the_earlier_work() {
    let (window, folder) = after_a_run();
    drop(window);
    let mut window = open(folder.path(), &[image("large.png")]);
    window.write("Prompt text", "Another");
    window.click("Open");
    window.click("Earlier work: Describe the first image. (wide.png, tall.png)");
    assert_eq!(window.shown().request, request());
    for name in ["Open", "Recorded example: Description"] {
        window.click(name);
    }
    window.text("Image 1: chelsea.png");
    window.click("Open");
    assert_eq!(window.count("Earlier work: "), 2);
}

fn with_leftover(source: &Path, name: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("recovery")).unwrap();
    std::fs::copy(source, folder.path().join("recovery").join(name)).unwrap();
    folder
}

#[test]
fn a_crash_leaves_the_work_and_a_second_window_leaves_it_alone() {
    let (mut window, folder) = after_a_run();
    let kept = || {
        let mut files = folder.path().join("recovery").read_dir().unwrap().map(|file| file.unwrap().path());
        let is_whole =
            |path: &PathBuf| Workspace::open(path).is_ok_and(|own| own.run.is_some_and(|run| run.comparison.finished));
        files.find(|path| path.extension().is_some_and(|end| end == "workspace") && is_whole(path))
    };
    window.until("autosaved", |_| kept().is_some());
    // What a killed process leaves: the file, and nobody holding its lock.
    let crashed = with_leftover(&kept().unwrap(), "run-1.workspace");
    assert_eq!(open(crashed.path(), &[]).shown().tokens(), window.shown().tokens());
    open(folder.path(), &[]).text("Image 1: chelsea.png");
}

#[test]
fn stored_work_of_every_version_opens_and_damaged_work_is_set_aside() {
    let formats = root("tests/fixtures/formats");
    let folder = with_leftover(&formats.join("run-v1.leakscope"), "run-1.leakscope");
    open(folder.path(), &[]).text("did not close properly");

    let folder = with_leftover(&formats.join("work-v3.workspace"), "run-1.workspace");
    open(folder.path(), &[]).text("Audit with seed 0, n = 36 questions");

    let folder = with_leftover(&formats.join("work-v2-pins.workspace"), "run-1.workspace");
    std::fs::copy(formats.join("settings-v5-figures.json"), folder.path().join("settings.json")).unwrap();
    let mut window = open(folder.path(), &[]);
    for text in ["Image 3: large.png", "FOCUS step 8:", "Pinned: ", "Stop watching cat"] {
        window.text(text);
    }
    window.click("Scores");
    assert_eq!(window.control("Caption of image 1").value().unwrap(), "a red square");
    window.click("Export");
    window.click("SVG figure");
    window.text("3.25 in wide");
    assert!(window.control("File to write").value().unwrap().starts_with("figures"));

    let folder = with_leftover(&formats.join("recipe-v1.toml"), "run-1.workspace");
    open(folder.path(), &[]).text("kept as");
    assert!(folder.path().join("recovery/run-1.unread").exists());
}

#[test]
fn a_mistyped_path_stays_in_its_field_and_its_error_goes_once_it_is_mended() {
    let (mut window, _folder) = after_a_run();
    let cases = [
        ("Compare", "Path", tiny("images/large.png"), ""),
        ("Data", "Data or results", data("own/pairs.csv"), "pairs.csv"),
    ];
    for (tab, field, path, left) in cases {
        window.click(tab);
        window.enter(field, &format!("{path}typo"));
        assert!(window.control(field).is_focused() && window.control(field).value().unwrap().ends_with("typo"));
        assert_eq!(window.count("Dismiss"), 1);
        (0..4).for_each(|_| window.key(egui::Key::Backspace));
        window.key(egui::Key::Enter);
        assert!(
            window.count("typo") + window.count("Dismiss") == 0
                && window.control(field).value().unwrap().ends_with(left)
        );
    }
    window.text("Image 3: large.png");
}
