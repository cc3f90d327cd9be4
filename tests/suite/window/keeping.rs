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
    assert_shows(&window, Settings { lambda: 0.55, noise: Noise::Gaussian, seed: u64::MAX, ..request().settings });
}

#[test]
fn settings_of_version_1_open_and_damaged_ones_are_set_aside() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("settings.json");
    std::fs::copy(root("tests/fixtures/formats/settings-v1.json"), &file).unwrap();
    let mut window = open(folder.path(), &[image("wide.png"), image("tall.png")]);
    window.write("Prompt text", &request().prompt);
    window.click("Run");
    assert_shows(&window, Settings { mask: Mask::Authors, lambda: 0.75, alpha: 0.1, seed: 7, ..request().settings });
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
    window.click("CSV…");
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
    let before = window.shown().tokens();
    window.click(&window.text("Above α"));
    assert_ne!(window.shown().tokens(), before);
    window.text("Saved in run-v1.leakscope");
    assert_eq!(window.count("Cannot"), 0);
}

#[test]
fn the_models_answer_replaces_a_longer_stored_one() {
    let folder = tempfile::tempdir().unwrap();
    let (file, longer) =
        (folder.path().join("run.leakscope"), request().with(Settings { max_tokens: 12, ..request().settings }));
    Run::new(Comparison { request: request(), ..compare(&mut session("smolvlm"), &longer) }).save(&file).unwrap();
    let mut window = open(folder.path(), &[file]);
    window.click("Run");
    assert_shows(&window, request().settings);
}

#[test]
fn a_crash_leaves_the_run_and_a_clean_exit_does_not() {
    let (mut window, folder) = after_a_run();
    let runs = |folder: &Path| -> Vec<PathBuf> {
        let files = folder.join("recovery").read_dir().unwrap().map(|file| file.unwrap().path());
        files.filter(|path| Run::is_run_file(path)).collect()
    };
    window.until("autosaved", |_| !runs(folder.path()).is_empty());
    // What a killed process leaves: the file, and nobody holding its lock.
    let crashed = tempfile::tempdir().unwrap();
    std::fs::create_dir(crashed.path().join("recovery")).unwrap();
    std::fs::copy(&runs(folder.path())[0], crashed.path().join("recovery/run-1.leakscope")).unwrap();
    let recovered = open(crashed.path(), &[]);
    recovered.text("did not close properly");
    assert_eq!(recovered.shown().tokens(), window.shown().tokens());

    open(folder.path(), &[]).text("Recorded example");
    drop(window);
    assert!(runs(folder.path()).is_empty());
}
