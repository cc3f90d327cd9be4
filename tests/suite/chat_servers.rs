//! `check --endpoint` against servers that lack something, or misbehave. scripts/check_server.sh has a real one.

use crate::common::*;
use crate::stand_in::{Received, Response, StandIn, completion, failure, without_every_second};
use leakscope::internal::*;
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const PROMPT: &str = "What color is the second image?";

/// The colour of a.png, b.png or c.png, as it is in their middles.
pub fn colour_of(picture: &Picture) -> &'static str {
    let middle = picture.pixels.get_pixel(picture.pixels.width() / 2, picture.pixels.height() / 2).0;
    ["red", "green", "blue"][(0..3).max_by_key(|&channel| middle[channel]).unwrap()]
}

/// Names the first image's colour, whichever is asked for. With `follows_labels`, those make it name the last.
pub fn leaky(follows_labels: bool) -> StandIn {
    StandIn::start(move |request| {
        let pictures = request.pictures();
        let is_helped = follows_labels && request.text().contains("The second image:");
        completion(&format!("It is {}.", colour_of(&pictures[if is_helped { pictures.len() - 1 } else { 0 }])), |_| ())
    })
}

fn checking(server: &StandIn, folder: &Path) -> Command {
    let images = ["requests/a.png", "requests/b.png"].map(case);
    command(folder, &["check", &images[0], &images[1], "--prompt", PROMPT, "--endpoint", &server.address])
}

fn check(server: &StandIn, flags: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    serde_json::from_str(&stdout(checking(server, folder.path()).args(flags).arg("--json").output().unwrap())).unwrap()
}

fn leaks(result: &Value) -> Vec<Value> {
    let leaked = list(&result["words"]).iter().filter(|word| word["leaked"] == true);
    leaked.map(|word| json!([word["text"], word["source"], word["leak_nats"]])).collect()
}

#[test]
fn without_probabilities_the_words_are_the_evidence_and_no_number_is_made_up() {
    let result = check(&leaky(false), &[]);
    assert_eq!((&result["evidence"], &result["finding"]["verdict"]), (&json!("text"), &json!("leaked")));
    assert_eq!((leaks(&result), &result["alone"]), (vec![json!(["red", 1, null])], &json!("It is blue.")));
    assert_eq!(check(&leaky(false), &["--reply=Blue."])["finding"]["verdict"], "not_leaked");
    // No image's answer has this word, so it is neither marked nor cleared.
    let unexplained = check(&leaky(false), &["--reply=It is purple."]);
    assert_eq!(
        (&unexplained["finding"]["verdict"], &unexplained["finding"]["not_judged"]),
        (&json!("unknown"), &json!(["unconfirmed"]))
    );
}

#[test]
fn a_yes_that_only_the_images_together_get_has_leaked() {
    let server = StandIn::start(|request| {
        let pictures = request.pictures();
        completion(if pictures.first() == pictures.last() { "No." } else { "Yes." }, |_| ())
    });
    assert_eq!(leaks(&check(&server, &[])), [json!(["Yes", null, null])]);
    assert_eq!(check(&server, &["--reply=Yes."])["finding"]["verdict"], "unknown");
}

/// Writes "So red" as given, and "Well …" for copies. After "So", a copy gives its own colour −0.5 and the other −6.5.
fn scoring(request: &Received, continues: bool) -> Response {
    let colours = Vec::from_iter(request.pictures().iter().map(colour_of));
    let is_forced = continues && list(&request.body["messages"]).last().unwrap()["role"] == "assistant";
    let step = |best: &str, rival: &str, own: f64| {
        let tokens = [json!({"token": best, "logprob": -0.5}), json!({"token": rival, "logprob": own})];
        json!({"token": best, "logprob": -0.5, "top_logprobs": tokens})
    };
    let (opening, other) = if colours == ["red", "blue"] { ("So", "Well") } else { ("Well", "So") };
    let colour = format!(" {}", colours[0]);
    let steps = [step(opening, other, -1.0), step(&colour, if colours[0] == "red" { " blue" } else { " red" }, -6.5)];
    completion(&format!("{opening}{colour}"), |json| {
        json["choices"][0]["logprobs"] = json!({"content": steps[usize::from(is_forced)..]});
        // A server that starts a new turn adds that turn's markers.
        let added = if is_forced { 1 } else { 6 * (list(&request.body["messages"]).len() - 1) };
        json["usage"] = json!({"prompt_tokens": 100 + added});
    })
}

#[test]
fn a_server_that_does_not_continue_a_reply_is_not_taken_to() {
    let continuing = check(&StandIn::start(|request| scoring(request, true)), &[]);
    assert_eq!(
        (&continuing["evidence"], leaks(&continuing)),
        (&json!("log_probabilities"), vec![json!(["red", 1, 6.0])])
    );
    let restarting = check(&StandIn::start(|request| scoring(request, false)), &[]);
    assert_eq!((&restarting["evidence"], leaks(&restarting)), (&json!("text"), vec![json!(["red", 1, null])]));
}

#[test]
fn a_server_that_refuses_probabilities_is_asked_without() {
    let server = StandIn::start(|request| match request.body["logprobs"] == true {
        true => failure(422, "", "Unsupported fields"),
        false => completion(&format!("<think>Red or blue?</think>{}", colour_of(&request.pictures()[0])), |_| ()),
    });
    assert_eq!(leaks(&check(&server, &[])), [json!(["red", 1, null])]);
}

#[test]
fn a_fix_is_the_remedy_that_worked_on_the_server() {
    for (follows_labels, best, images) in [(true, "labels", 2), (false, "alone", 1)] {
        let (folder, server) = (tempfile::tempdir().unwrap(), leaky(follows_labels));
        let printed = stdout(checking(&server, folder.path()).args(["--fix=fixed.json", "--json"]).output().unwrap());
        assert_eq!(serde_json::from_str::<Value>(&printed).unwrap()["fix"]["best"], best);
        let fixed = read_json(folder.path().join("fixed.json"));
        assert!(
            server
                .received()
                .iter()
                .any(|sent| sent.body["messages"] == fixed["messages"] && sent.pictures().len() == images)
        );
    }
    let folder = tempfile::tempdir().unwrap();
    let comparing = [
        "check",
        &case("requests/a.png"),
        &case("requests/b.png"),
        "--prompt=Which image is darker?",
        "--fix=fixed.json",
    ];
    let printed = succeed(folder.path(), &[&comparing[..], &["--endpoint", &leaky(false).address]].concat());
    assert!(
        printed.contains("No remedy can be shown to work") && !folder.path().join("fixed.json").exists(),
        "{printed}"
    );
}

#[test]
fn a_dropped_image_shows_in_the_count_of_the_same_model_here() {
    let model = tiny("smolvlm");
    let tokens_of = |images: usize| {
        let pictures = vec![picture("wide.png"); images];
        let request = Request { pictures, prompt: PROMPT.into(), ..request() };
        request.estimate(session("smolvlm").checkpoint()).unwrap().prompt.ids.len()
    };
    let counts = [tokens_of(1), tokens_of(8)];
    let of_an_image = (counts[1] - counts[0]) / 7;
    let fault = |arrive: fn(Vec<Picture>) -> Vec<Picture>| {
        let server = StandIn::start(move |request| {
            let tokens = counts[0] + of_an_image * (arrive(request.pictures()).len() - 1);
            completion("Blue.", |json| json["usage"] = json!({"prompt_tokens": tokens}))
        });
        let more = vec![case("requests/c.png"); 6];
        let flags =
            [Vec::from_iter(more.iter().map(String::as_str)), vec!["--same-as", &model, "--max-tokens=3"]].concat();
        check(&server, &flags)["fault"].clone()
    };
    let (dropping, sound) = (fault(without_every_second), fault(|all| all));
    assert!(["server", "both"].contains(&dropping["blame"].as_str().unwrap()), "{dropping}");
    assert!(dropping["sentence"].as_str().unwrap().contains("drops or fuses images"));
    assert!(sound["sentence"].as_str().unwrap().contains("every image arrived"), "{sound}");
}

#[test]
fn a_busy_server_gets_the_pause_that_it_asks_for() {
    let times = Arc::new(Mutex::new(Vec::new()));
    let noted = times.clone();
    let server = StandIn::start(move |_| {
        let mut times = noted.lock().unwrap();
        times.push(Instant::now());
        if times.len() == 1 { failure(429, "Retry-After: 1\r\n", "Busy") } else { completion("Blue.", |_| ()) }
    });
    assert_eq!(check(&server, &[])["answer"], "Blue.");
    let times = times.lock().unwrap();
    assert!(times[1] - times[0] >= Duration::from_secs(1));
}

#[test]
fn no_more_requests_run_at_once_than_are_allowed() {
    let [running, most] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
    let noted = most.clone();
    let server = StandIn::start(move |_| {
        noted.fetch_max(running.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        std::thread::sleep(Duration::from_millis(40));
        running.fetch_sub(1, Ordering::SeqCst);
        completion("Blue.", |_| ())
    });
    let more = vec![case("requests/c.png"); 6];
    check(
        &server,
        &[Vec::from_iter(more.iter().map(String::as_str)), vec!["--reply=Purple.", "--concurrency=2"]].concat(),
    );
    assert!(server.received().len() > 8 && most.load(Ordering::SeqCst) <= 2);
}

#[test]
fn the_key_and_the_images_go_only_where_the_user_said() {
    let (temporary, elsewhere) = (tempfile::tempdir().unwrap(), leaky(false));
    let folder = temporary.path();
    let refusing = StandIn::start(|request| failure(401, "", &format!("Wrong key in {}", request.head)));
    let output = checking(&refusing, folder).env("LEAKSCOPE_API_KEY", "secret-1").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(refusing.received()[0].head.contains("Bearer secret-1"));
    assert!(message.contains("LEAKSCOPE_API_KEY") && !message.contains("secret-1"), "{message}");

    let location = format!("Location: {}/v1/chat/completions\r\n", elsewhere.address);
    let redirecting = StandIn::start(move |_| failure(307, &location, ""));
    assert!(!checking(&redirecting, folder).output().unwrap().status.success());

    let named = leaky(false);
    let mut request = read_json(case("requests/openai.json"));
    (request["api_base"], request["endpoint"]) = (elsewhere.address.clone().into(), elsewhere.address.clone().into());
    std::fs::write(folder.join("request.json"), request.to_string()).unwrap();
    let mut from_a_request = command(folder, &["check", "request.json", "--endpoint", &named.address]);
    from_a_request
        .env("OPENAI_API_KEY", "secret-2")
        .env("http_proxy", &elsewhere.address)
        .env_remove("no_proxy")
        .env_remove("NO_PROXY");
    stdout(from_a_request.output().unwrap());
    assert!(named.received().iter().all(|sent| !sent.head.contains("secret") && sent.body.get("api_base").is_none()));

    let mut auditing = command(folder, &["audit", "--out=out", "--rows=1", "--endpoint", &named.address]);
    stdout(auditing.env("LEAKSCOPE_API_KEY", "secret-3").output().unwrap());
    for file in folder.join("out").read_dir().unwrap().flatten().filter(|entry| entry.path().is_file()) {
        assert!(!std::fs::read_to_string(file.path()).unwrap().contains("secret-3"));
    }
    assert!(elsewhere.received().is_empty());
}
