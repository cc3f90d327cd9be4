use crate::common::*;
use leakscope::internal::*;
use serde_json::{Value, json};

fn arguments(command: &str, flags: &[&str]) -> Vec<String> {
    let start = [command.into(), tiny("images/wide.png"), tiny("images/tall.png"), "--model".into(), tiny("smolvlm")];
    start.into_iter().chain(flags.iter().map(|flag| flag.to_string())).collect()
}

fn words(arguments: &[String]) -> Vec<&str> {
    arguments.iter().map(String::as_str).collect()
}

fn timeless(mut result: Value) -> Value {
    result["seconds"].take();
    result
}

#[test]
fn the_command_line_and_the_library_give_the_same_json() {
    let folder = tempfile::tempdir().unwrap();
    let mut inspector = leakscope::Inspector::open(&tiny("smolvlm")).unwrap();
    let (images, options) =
        ([tiny("images/wide.png"), tiny("images/tall.png")], leakscope::Options::default().lambda(0.5));
    let flags = ["--prompt", "Which?", "--lambda", "0.5", "--max-tokens", "4"];
    let printed = run_json(folder.path(), &words(&arguments("compare", &flags)));
    assert_eq!(printed["settings"]["method"], "focus");
    assert_eq!(printed["steps"][0]["candidates"].as_array().unwrap().len(), 5);
    assert_eq!(
        timeless(printed),
        timeless(inspector.compare(&images, "Which?", &options.clone().max_tokens(4)).unwrap())
    );

    let flags = ["--caption", "a", "--caption", "b", "--lambda", "0.5"];
    let printed = run_json(folder.path(), &words(&arguments("probe", &flags)));
    assert_eq!(printed, inspector.probe(images, Some(["a", "b"]), &options).unwrap());
}

#[test]
fn readable_output_has_the_results() {
    let folder = tempfile::tempdir().unwrap();
    let print = |arguments: &[&str]| stdout(command(folder.path(), arguments).output().unwrap());
    let text = print(&words(&arguments("compare", &["--prompt", "Which?", "--target", "2", "--max-tokens", "3"])));
    assert!(text.contains("Targeted") && text.contains("f_noise") && !text.contains("FOCUS"));
    let text = print(&words(&arguments("probe", &[])));
    assert!(text.contains("[drafted by the model]") && text.contains("from 6 questions"));
    assert!(print(&["models"]).contains(DEFAULT_MODEL));
    assert_eq!(run_json(folder.path(), &["models"])["models"][0]["id"], json!(DEFAULT_MODEL));
}

#[test]
fn wrong_usage_exits_with_2_and_other_failures_with_1() {
    let folder = tempfile::tempdir().unwrap();
    let compare = |flags: &[&str]| arguments("compare", &[&["--prompt", "Which?"], flags].concat());
    for (arguments, code, word) in [
        (arguments("compare", &[]), 2, "--prompt"),
        (arguments("compare", &["--prompt", " "]), 2, "empty"),
        (compare(&["--lambda", "1.5"]), 2, "from 0 to 1"),
        (compare(&["--alpha", "NaN"]), 2, "alpha"),
        (compare(&["--target", "3"]), 2, "from 1 to 2"),
        (arguments("probe", &["--caption", "one"]), 2, "twice"),
        (compare(&["missing é.png"]), 1, "missing é.png"),
        (compare(&["--max-tokens", "99999"]), 1, "context"),
        (vec!["export".into(), tiny("images/wide.png"), "--out".into(), "a.json".into()], 1, "not a run file"),
        #[cfg(not(feature = "cuda"))]
        (compare(&["--device", "cuda"]), 1, "--features cuda"),
        #[cfg(target_os = "linux")]
        (vec![], 1, "leakscope compare"),
    ] {
        let output = command(folder.path(), &words(&arguments)).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{message}");
        assert!(message.contains(word) && !message.contains("panicked") && output.stdout.is_empty(), "{message}");
    }
}

#[cfg(unix)]
#[test]
fn a_copied_command_reproduces_its_run() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("it's 猫 $HOME.png");
    std::os::unix::fs::symlink(tiny("images/wide.png"), &path).unwrap();
    let request = Request {
        part_images: Vec::new(),
        pictures: vec![Picture::open(&path).unwrap(), picture("tall.png")],
        system: Some("--be 'brief'".into()),
        turns: turns(&json!([["-- {1}?", "-1"], ["--json", ""]])),
        prompt: "-x \"$(touch run)\" `id` 'a'\n{2}".into(),
        asked: Some(vec![0]),
        start: ReplyStart { tokens: vec![70], text: " the".into() },
        settings: varied(
            &request().settings,
            json!({"mask": Mask::Authors, "noise": Noise::Impulse, "seed": 9, "temperature": 0.7}),
        ),
    };
    let comparison = compare(&mut session("smolvlm"), &request);
    let printed =
        serde_json::from_str(&shell(folder.path(), &format!("{} --json", CommandLine::compare(&comparison)))).unwrap();
    assert_eq!(timeless(printed), timeless(comparison_json(&comparison, 5)));
}

#[test]
fn patterns_that_no_shell_expanded_name_images_and_other_text_stays() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["b[1].png", "a[1].png", "a1.png", ".c[1].png"] {
        std::fs::copy(tiny("images/wide.png"), folder.path().join(name)).unwrap();
    }
    let flags = ["--prompt", "*", "--max-tokens", "1", "--model", &tiny("smolvlm")];
    let result = run_json(folder.path(), &[&["compare", "*[1].png", "a[1].png"], &flags[..]].concat());
    assert_eq!(result["images"], serde_json::json!(["a[1].png", "b[1].png", "a[1].png"]));
    assert_eq!(result["prompt"], "*");
    assert_fails(folder.path(), &[&["compare", "*.jpg"], &flags[..]].concat(), &["cannot read *.jpg"]);
}
