//! The window on a model at the end of a pipe.

use super::*;

fn connected(folder: &Path) -> Window {
    let mut window = open(folder, &[image("wide.png"), image("tall.png")]);
    window.write("Prompt text", &request().prompt);
    window.click("Model: ");
    window.click("Remote command");
    window.write("Shell line", &serving(folder));
    window.click("Connect");
    window.text("That machine");
    window.key(egui::Key::Escape);
    window
}

/// Every text of each view, and of the studies that it offers.
fn tour(window: &mut Window) -> Vec<Vec<String>> {
    window.click("Run");
    window.enter("Watch a word", "zebra crossing");
    window.enter("Watch a word", "7");
    let clicks = [
        "Compare",
        "Trace",
        "Heads",
        "Margin split",
        "Where it looked",
        "What it saw",
        "Scores",
        "Controls",
        "Sweep",
        "Chain",
    ];
    let texts_after = |name: &str| {
        window.click(name);
        let is_about_place =
            |text: &String| text.starts_with("CPU (") || text == "Remote" || text.contains("long runs stay");
        window.texts().into_iter().filter(|text| !is_about_place(text)).collect()
    };
    clicks.map(texts_after).into()
}

#[test]
fn every_view_shows_what_it_does_locally() {
    let [near, far] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let mut local = open(near.path(), &[image("wide.png"), image("tall.png")]);
    local.write("Prompt text", &request().prompt);
    let mut remote = connected(far.path());
    for (remote, local) in tour(&mut remote).into_iter().zip(tour(&mut local)) {
        let differing: Vec<_> = remote.iter().zip(&local).filter(|(remote, local)| remote != local).take(3).collect();
        assert_eq!((differing, remote.len()), (Vec::new(), local.len()));
    }
    assert!(far.path().join("far-cache/encodings").exists());
}

#[test]
fn alpha_stays_local_and_cancel_stops_the_stream() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = connected(folder.path());
    window.click("Run");
    let jobs = window.jobs();
    window.set("Exact α", 0.400001);
    window.settle();
    assert_eq!((window.jobs(), window.shown().settings().alpha()), (jobs, 0.400001));
    assert!(window.copied_command().contains("--remote-command="));

    window.click("More settings");
    window.set("Length", 8000.0);
    window.until("streaming", |window| window.shown().steps.len() > 8);
    window.click("Cancel");
    assert!(!window.shown().finished && window.count("Not connected") == 0);
}

#[test]
fn a_lost_link_keeps_the_work_and_only_run_connects_again() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = connected(folder.path());
    window.click("Run");
    let before = window.shown();
    kill_server(folder.path());
    window.set("λ", 0.5);
    window.settle();
    window.text("was lost");
    window.set("λ", 0.6);
    window.settle();
    window.text("Not connected");
    assert!(everything(&window.shown()) == everything(&before) && !folder.path().join("pid").exists());

    window.click("Run");
    let expected = compare(&mut session("smolvlm"), &request().with(request().settings.with(Parameter::Lambda, 0.6)));
    assert_eq!((window.shown().tokens(), window.count("was lost")), (expected.tokens(), 0));
}

#[test]
fn only_the_settings_hold_the_command_and_a_start_does_not_run_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = connected(folder.path());
    window.click("Run");
    let run_file = folder.path().join("kept.leakscope");
    window.click("Save");
    window.enter("File to write", run_file.to_str().unwrap());
    drop(window);
    let holds_command = |path: &Path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains("far-cache");
    let workspaces: Vec<PathBuf> =
        folder.path().join("recovery").read_dir().unwrap().flatten().map(|file| file.path()).collect();
    assert!(holds_command(&folder.path().join("settings.json")) && !holds_command(&run_file));
    assert!(!workspaces.is_empty() && !workspaces.iter().any(|path| holds_command(path)));

    std::fs::remove_file(folder.path().join("pid")).unwrap();
    let mut window = open(folder.path(), &[run_file, data("own/pairs.csv").into()]);
    window.text("Not connected");
    window.text("run `leakscope eval` on it");
    window.click("Compare");
    assert!(!folder.path().join("pid").exists());
}

#[test]
fn a_link_that_never_comes_can_be_cancelled() {
    let folder = tempfile::tempdir().unwrap();
    let settings = json!({"remote": {"command": "echo 'job 7 queued' >&2; cat"}});
    let mut window = Window::open(folder.path(), Some(&tiny("smolvlm")), &[], settings);
    window.press("Run");
    window.until("waiting", |window| window.count("Connecting to the remote machine (it said “job 7 queued”)") == 1);
    window.click("Cancel");
    window.text("Not connected");
}

#[test]
fn settings_of_version_5_open_with_their_host() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(root("tests/fixtures/formats/settings-v5-host.json"), folder.path().join("settings.json")).unwrap();
    let mut window = open(folder.path(), &[]);
    window.click("Model: ");
    assert_eq!(window.control("Host name").value().unwrap(), "user@gpu.invalid");
    window.text("Not connected; Run connects");
}
