use leakscope::internal::*;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const FAMILIES: [&str; 5] = ["smolvlm", "qwen2_vl", "qwen2_5_vl", "internvl", "onevision"];

pub fn root(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn tiny(path: &str) -> String {
    root("tests/fixtures/tiny").join(path).to_str().unwrap().to_owned()
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

pub fn edit_json(path: PathBuf, edit: impl FnOnce(&mut Value)) {
    let mut value = read_json(&path);
    edit(&mut value);
    std::fs::write(path, value.to_string()).unwrap();
}

pub fn parse<T: serde::de::DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

pub fn copy_of(model: &str) -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in std::fs::read_dir(tiny(model)).unwrap().flatten() {
        std::fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    copy
}

pub fn in_memory() -> CacheLimits {
    CacheLimits { folder: None, ..CacheLimits::default() }
}

pub fn cpu() -> Backend {
    Backend::new(DeviceChoice::Cpu).unwrap()
}

pub fn load(folder: impl AsRef<Path>, backend: Backend, limits: &CacheLimits) -> Result<Session, leakscope::Error> {
    let checkpoint = Checkpoint::open(folder.as_ref().to_str().unwrap(), &backend, false, &Control::default())?;
    Session::load(checkpoint, backend, limits, &Control::default())
}

pub fn session(model: &str) -> Session {
    load(tiny(model), cpu(), &in_memory()).unwrap()
}

pub fn picture(name: &str) -> Picture {
    Picture::open(Path::new(&tiny(&format!("images/{name}")))).unwrap()
}

pub fn request() -> Request {
    Request {
        pictures: vec![picture("wide.png"), picture("tall.png")],
        prompt: "Describe the first image.".into(),
        settings: Settings { max_tokens: 8, ..Settings::default() },
        ..Request::default()
    }
}

pub fn probe_request() -> ProbeRequest {
    ProbeRequest {
        pictures: [picture("wide.png"), picture("tall.png")],
        system: None,
        captions: [Some("a red square".into()), Some("a blue circle".into())],
        merged: None,
        fixed_order: false,
        settings: Settings::default(),
    }
}

pub fn compare(session: &mut Session, request: &Request) -> Comparison {
    session.compare(request, &Control::default(), |_| {}).unwrap()
}

/// Both answers and every logit, for exact comparison.
pub fn everything(comparison: &Comparison) -> (Vec<u32>, Vec<u32>, Vec<f32>) {
    let logits = comparison.steps.iter().flat_map(|step| step.logits.rows().concat());
    (comparison.baseline.clone(), comparison.tokens(), logits.collect())
}

pub fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    assert!(!a.is_empty());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

/// Every number in a JSON value, in order.
pub fn numbers(value: &Value) -> Vec<f32> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        value => value.as_f64().map(|number| number as f32).into_iter().collect(),
    }
}

/// Holds `probe --json` against the oracle's.
pub fn check_probe(actual: &Value, expected: &Value, tolerance: f32) {
    let questions = |probe: &Value| probe["questions"].as_array().unwrap().clone();
    assert_eq!(questions(actual).len(), questions(expected).len());
    for (actual, expected) in questions(actual).iter().zip(&questions(expected)) {
        for field in ["image", "together", "order", "prompt_ids"] {
            assert_eq!(actual[field], expected[field], "{field}");
        }
        for (pass, logits) in expected["logits"].as_object().unwrap() {
            assert!(largest_difference(&numbers(&actual["logits"][pass]), &numbers(logits)) < tolerance, "{pass}");
        }
    }
    for figure in ["acc_s", "acc_m", "r_s", "r_m", "c", "c_focus", "soft_c"] {
        assert!(largest_difference(&numbers(&actual[figure]), &numbers(&expected[figure])) < 0.06, "{figure}");
    }
}

/// The real binary, in `folder`, with its own cache and settings there and no display.
pub fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_leakscope"));
    command.args(arguments).current_dir(folder).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command.env("LEAKSCOPE_CACHE", folder.join("cache")).env("LEAKSCOPE_CONFIG", folder.join("config"));
    command
}

#[track_caller]
pub fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn run_json(folder: &Path, arguments: &[&str]) -> Value {
    serde_json::from_str(&stdout(command(folder, arguments).arg("--json").output().unwrap())).unwrap()
}

#[track_caller]
pub fn assert_says<T>(result: Result<T, leakscope::Error>, words: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

pub fn data(path: &str) -> String {
    root("tests/fixtures/data").join(path).to_str().unwrap().to_owned()
}

pub fn json_lines(path: PathBuf) -> Vec<Value> {
    std::fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
pub fn evaluate(folder: &Path, data: &str, out: &str, flags: &[&str]) -> Value {
    run_json(
        folder,
        &[&["eval", data, "--out", out, "--model", &tiny("qwen2_5_vl"), "--similarity", "tower"], flags].concat(),
    )
}

/// What tools/fixtures/experiments.py recorded from transformers.
pub fn experiments(family: &str) -> Value {
    read_json(tiny(&format!("expected/{family}-experiments.json")))
}

/// From pairs of a question and its answer.
pub fn turns(pairs: &Value) -> Vec<Exchange> {
    parse::<Vec<(String, String)>>(pairs).into_iter().map(|(question, answer)| Exchange { question, answer }).collect()
}

#[track_caller]
pub fn assert_fails(folder: &Path, arguments: &[&str], words: &[&str]) {
    let output = command(folder, arguments).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && words.iter().all(|word| message.contains(word)), "{message}");
}
