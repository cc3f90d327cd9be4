//! A model at the end of a pipe.

mod faults;
mod results;
#[cfg(target_os = "linux")]
mod ssh;

use crate::common::*;
use leakscope::Error;
use leakscope::internal::*;
use std::path::Path;

fn far(line: &str) -> Client {
    let spec = ModelSpec { name: tiny("smolvlm"), device: DeviceChoice::Cpu, ..ModelSpec::default() };
    Client::new(spec, Some(Remote::Command(line.into())), in_memory())
}

fn traffic(client: &Client) -> Traffic {
    let Client::Far(host) = client else { panic!("a near model has no link") };
    host.traffic()
}

/// What every interactive command prints with `flags`, but for its time.
fn outputs(folder: &Path, flags: &[&str], prepare: impl Fn(&mut std::process::Command)) -> Vec<String> {
    let [wide, tall, model] = ["images/wide.png", "images/tall.png", "smolvlm"].map(tiny);
    let question = ["--prompt", "Describe the first image.", "--max-tokens", "6"];
    let commands: [(&str, &[&str], &[&str]); 12] = [
        ("compare", &question, &["--top", "70", "--watch", "zebra crossing", "--watch", "7", "--json"]),
        ("compare", &question, &["--method", "contrast", "--labels", "--temperature", "0.7", "--seed", "3"]),
        ("compare", &question, &["--recipe", "edits.toml", "--reply-start", "A", "--json"]),
        ("explain", &question, &["--rival", "201", "--json"]),
        ("explain", &question, &["--attention", "f_1", "--json"]),
        ("trace", &question, &["--json"]),
        ("sweep", &question, &["--method", "delimiter", "--json"]),
        ("controls", &question, &["--json"]),
        ("chain", &question, &["--json"]),
        ("probe", &[], &["--json"]),
        ("probe", &[], &["--method", "contrast", "--json"]),
        ("matrix", &[], &["--json"]),
    ];
    std::fs::copy(root("assets/recipes/edits.toml"), folder.join("edits.toml")).unwrap();
    let output = |(name, question, more): (&str, &[&str], &[&str])| {
        let mut command = command(folder, &[&[name, &wide, &tall, "--model", &model], question, more, flags].concat());
        prepare(&mut command);
        let printed = stdout(command.output().unwrap());
        match serde_json::from_str::<serde_json::Value>(&printed) {
            Ok(mut result) => {
                result["seconds"] = 0.into();
                result.to_string()
            }
            Err(_) => printed.lines().filter(|line| !line.ends_with(" s")).collect(),
        }
    };
    commands.map(output).into()
}
