//! A parameter is declared once. Each of these goes through every declaration, so a new one is covered as it is.

use crate::common::*;
use leakscope::internal::*;
use serde_json::{Value, json};

/// Each method with each of its parameters, and a value that is not its start, as it is typed and as it is printed.
fn cases() -> Vec<(Method, Parameter, String, Value)> {
    let case = |method, parameter: Parameter| {
        let (typed, printed) = match parameter.domain() {
            Domain::Number { .. } => ("0.75", json!(0.75)),
            Domain::Names(names) => (names[1], json!(names[1])),
            Domain::Layers => ("1-1", json!([1, 1])),
            Domain::Image => ("2", json!(2)),
            Domain::Switch => ("", json!(true)),
        };
        (method, parameter, typed.to_owned(), printed)
    };
    let of = |method: Method| method.definition().parameters.iter().map(move |&parameter| case(method, parameter));
    Method::built_in().flat_map(of).collect()
}

fn compare_with(flags: &[&str]) -> Vec<String> {
    let [wide, tall, model] = ["images/wide.png", "images/tall.png", "smolvlm"].map(tiny);
    let start = ["compare", &wide, &tall, "--prompt", "Describe the first image.", "--model", &model];
    [&start[..], &["--max-tokens", "2"], flags].concat().into_iter().map(String::from).collect()
}

fn words(arguments: &[String]) -> Vec<&str> {
    arguments.iter().map(String::as_str).collect()
}

#[test]
fn a_value_reaches_the_result_the_run_file_the_summary_and_the_copied_command() {
    assert!(Parameter::all().all(|parameter| cases().iter().any(|case| case.1 == parameter)));
    for (method, parameter, typed, printed) in cases() {
        let folder = tempfile::tempdir().unwrap();
        let flag = format!("--{parameter}{}{typed}", if typed.is_empty() { "" } else { "=" });
        let arguments = compare_with(&["--method", &method.to_string(), &flag, "--save", "run.leakscope"]);
        let result = run_json(folder.path(), &words(&arguments));
        assert_eq!(result["settings"][parameter.to_string()], printed, "{method} {flag}");

        let stored = open_own_run(folder.path(), "run.leakscope").comparison;
        assert!(stored.settings().summary().contains(&parameter.phrase(&typed)), "{method} {flag}");
        let again = shell(folder.path(), &format!("{} --json", CommandLine::compare(&stored)));
        assert_eq!(serde_json::from_str::<Value>(&again).unwrap()["steps"], result["steps"], "{method} {flag}");
    }
}

#[test]
fn a_value_that_the_method_ignores_is_refused_with_the_methods_that_read_it() {
    let folder = tempfile::tempdir().unwrap();
    for (flag, owner) in [("--gain=2", "delimiter"), ("--layers=0-0", "delimiter or isolate"), ("--cutoff", "vcd")] {
        assert_fails(folder.path(), &words(&compare_with(&[flag])), &["goes with the method", owner]);
    }
}

#[test]
fn a_method_runs_only_the_passes_that_it_needs() {
    for (name, passes, encodings) in [
        ("baseline", &["baseline"][..], 2),
        ("vcd", &["baseline", "f_noise"], 4),
        ("targeted", &["baseline", "f_1", "f_noise"], 4),
    ] {
        let mut session = session("smolvlm");
        let comparison = compare(&mut session, &request().with(starting(&request().settings, name)));
        assert_eq!(Vec::from_iter(comparison.recipe.pass_names()), passes);
        assert_eq!(session.engine.work.encodings, encodings, "{name}");
        assert_eq!(comparison.baseline, compare(&mut session, &request()).baseline);
    }
    let printed = succeed(tempfile::tempdir().unwrap().path(), &words(&compare_with(&["--method", "baseline"])));
    let answers = printed.split("\n\n").next().unwrap();
    assert!(answers.starts_with("Baseline") && answers.lines().count() == 1, "{printed}");
}

#[test]
fn the_log_says_what_happened_and_keeps_the_prompt_out() {
    let folder = tempfile::tempdir().unwrap();
    let stderr = |flags: &[&str]| {
        let output = command(folder.path(), &words(&compare_with(flags))).env_remove("RUST_LOG").output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let log = stderr(&["--verbose"]);
    for part in [env!("CARGO_PKG_VERSION"), "loading", "smolvlm", "encoded", "Compare on 2 images"] {
        assert!(log.contains(part), "{part}: {log}");
    }
    assert!(!log.contains("Describe the"), "{log}");
    assert!(stderr(&["--verbose", "--reply-tokens", "999999"]).contains(": the forced token 999999"));
    assert!(!stderr(&[]).contains("leakscope::"));
}
