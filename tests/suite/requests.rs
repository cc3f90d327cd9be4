//! Chat requests in every form: what they ask, their fixes, and their logs.

use crate::chat_servers::{colour_of, leaky};
use crate::common::*;
use crate::stand_in::{Response, StandIn, completion};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::path::Path;

const QUESTION: &str = "What color is the second image?";

fn digits(name: &str) -> String {
    BASE64_STANDARD.encode(std::fs::read(case(&format!("requests/{name}"))).unwrap())
}

fn embedded(name: &str) -> Value {
    json!({"type": "image_url", "image_url": {"url": format!("data:image/png;base64,{}", digits(name)), "detail": "low"}})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// One question about a.png and b.png, with the system prompt "Be brief.".
fn forms() -> Vec<Value> {
    let system = json!({"role": "system", "content": "Be brief."});
    let user = |content: Value| json!({"role": "user", "content": content});
    let both = [digits("a.png"), digits("b.png")];
    let input_image = |name| json!({"type": "input_image", "image_url": embedded(name)["image_url"]["url"]});
    let openai = json!({"model": "m", "messages": [system, user(json!([embedded("a.png"), embedded("b.png"), text(QUESTION)]))]});
    vec![
        json!({"custom_id": "7", "body": openai}),
        openai,
        json!({"model": "m", "instructions": "Be brief.", "input": [user(json!([input_image("a.png"), input_image("b.png"), {"type": "input_text", "text": QUESTION}]))]}),
        json!({"model": "m", "stream": false, "messages": [system, {"role": "user", "content": QUESTION, "images": both}]}),
        json!({"model": "m", "system": "Be brief.", "prompt": QUESTION, "images": both}),
        json!([
            system,
            user(json!([{"type": "image", "path": "a.png"}, {"type": "image", "image": "b.png"}, text(QUESTION)]))
        ]),
        json!({"images": ["a.png", "b.png"], "messages": [system, user(json!([{"type": "image"}, {"type": "image"}, text(QUESTION)]))]}),
        json!({"images": ["a.png", "b.png"], "messages": [system, user(format!("<image><image>{QUESTION}").into())]}),
    ]
}

fn save(folder: &Path, request: &Value) {
    std::fs::write(folder.join("request.json"), format!("{request:#}")).unwrap();
}

fn checked(folder: &Path, arguments: &[&str]) -> Value {
    run_json(folder, &[&["check", "--model", &tiny("qwen2_5_vl"), "--max-tokens=3"], arguments].concat())
}

#[test]
fn every_form_asks_what_the_flags_ask() {
    let temporary = copy_of("../cases/requests");
    let folder = temporary.path();
    let typed = checked(folder, &["a.png", "b.png", "--prompt", QUESTION, "--system=Be brief."]);
    for form in forms() {
        save(folder, &form);
        let read = checked(folder, &["request.json"]);
        assert_eq!((&read["prompt_ids"], &read["tokens"]), (&typed["prompt_ids"], &typed["tokens"]), "{form}");
    }
    let labelled = checked(folder, &[&case("requests/openai.json")]);
    assert_eq!(
        (&labelled["prompt"], &labelled["asked"]),
        (&json!("Image 1:{1}Image 2:{2}What colour is the shape in Image 2?"), &json!([2]))
    );
}

/// Its fields' names, and those of its first image.
fn shape(request: &Value) -> Vec<String> {
    let names = |value: &Value| Vec::from_iter(value.as_object().into_iter().flatten().map(|(name, _)| name.clone()));
    let request = request.get("body").unwrap_or(request);
    let last = request
        .get("messages")
        .or(request.get("input"))
        .unwrap_or(request)
        .as_array()
        .and_then(|all| all.last())
        .unwrap_or(&Value::Null);
    let image = last["content"].as_array().into_iter().flatten().rfind(|part| part.get("text").is_none());
    let mut all = [names(request), names(last), image.map_or(Vec::new(), names)].concat();
    all.retain(|name| name != "instructions");
    all
}

#[test]
fn a_fix_is_in_the_form_that_came_in_and_does_not_leak() {
    let temporary = copy_of("../cases/requests");
    let folder = temporary.path();
    for server in [leaky(true), leaky(false)] {
        for form in forms() {
            save(folder, &form);
            let first = run_json(folder, &["check", "request.json", "--fix=fixed.json", "--endpoint", &server.address]);
            assert_eq!((&first["answer"], &first["fix"]["written"]), (&json!("It is red."), &json!(true)));
            assert_eq!(shape(&read_json(folder.join("fixed.json"))), shape(&form));
            let again = run_json(folder, &["check", "fixed.json", "--fail-on-leak", "--endpoint", &server.address]);
            assert_eq!(again["answer"], "It is blue.");
            assert_eq!(
                server.received().last().unwrap().body["messages"][0],
                json!({"role": "system", "content": "Be brief."})
            );
        }
    }
    assert_fails(folder, &["check", "request.json", "--fix=request.json", "--force"], &["inputs"]);
}

#[test]
fn a_question_about_each_image_is_fixed_by_a_request_for_each() {
    let temporary = copy_of("../cases/requests");
    let folder = temporary.path();
    let asking = ["check", "a.png", "b.png", "--prompt=Describe each image.", "--fix=fixed.jsonl"];
    succeed(folder, &[&asking[..], &["--endpoint", &leaky(false).address]].concat());
    let requests = json_lines(folder.join("fixed.jsonl"));
    let contents = Vec::from_iter(requests.iter().map(|request| list(&request["messages"][0]["content"])));
    assert_eq!(
        Vec::from_iter(contents.iter().map(|parts| (parts.len(), parts[1]["text"].as_str()))),
        [(2, Some("Describe the image.")); 2]
    );
    assert_ne!(contents[0][0], contents[1][0]);
}

#[test]
fn a_follow_up_with_a_new_image_is_judged_without_the_earlier_answer() {
    let temporary = copy_of("../cases/requests");
    let folder = temporary.path();
    let messages = json!([
        {"role": "user", "content": [embedded("a.png"), text("What color is it?")]},
        {"role": "assistant", "content": "Red."},
        {"role": "user", "content": [embedded("b.png"), text("And this one?")]},
    ]);
    save(folder, &json!({"messages": messages}));
    let here = checked(folder, &["request.json", "--reply=Red."]);
    assert_eq!(here["alone_requests"], json!([{"images": [2], "prompt": "{1}What color is it?"}]));
    let typed = checked(
        folder,
        &["a.png", "b.png", "--turn", "What color is it?", "Red.", "--prompt={2}And this one?", "--reply=Red."],
    );
    assert_eq!(here["tokens"], typed["tokens"]);
    // Its own copy pass is this question, which has no earlier answer to repeat.
    let copied = checked(folder, &["b.png", "b.png", "--prompt=What color is it?", "--reply=Red."]);
    assert_eq!(here["tokens"][0]["copies"][1], copied["tokens"][0]["log_probability"]);

    let repeating = StandIn::start(|request| {
        let earlier = list(&request.body["messages"]).iter().find(|message| message["role"] == "assistant");
        let own = colour_of(request.pictures().last().unwrap());
        completion(earlier.map_or(own, |message| message["content"].as_str().unwrap()), |_| ())
    });
    let served = run_json(folder, &["check", "request.json", "--endpoint", &repeating.address]);
    assert_eq!(served["finding"]["sentence"], "The server took “Red” from image 1, though you asked about image 2.");
}

#[test]
fn a_requests_text_places_no_image() {
    let (folder, server) = (tempfile::tempdir().unwrap(), leaky(false));
    let said = r#"Is x^{2} or <image> in the second image? Reply as {"a": {1}}"#;
    save(folder.path(), &json!([{"role": "user", "content": [embedded("a.png"), embedded("b.png"), text(said)]}]));
    succeed(folder.path(), &["check", "request.json", "--endpoint", &server.address]);
    let sent = &server.received()[0];
    assert_eq!((sent.text(), sent.pictures().len()), (said.to_owned(), 2));
}

#[test]
fn an_image_on_the_web_is_fetched_only_on_the_users_say() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let site = StandIn::start(|_| Response {
        status: 200,
        headers: String::new(),
        body: std::fs::read(case("requests/b.png")).unwrap(),
    });
    let on_the_web = json!({"type": "image_url", "image_url": {"url": format!("{}/b.png?token=secret", site.address)}});
    let request = json!({"messages": [{"role": "user", "content": [embedded("a.png"), on_the_web, text(QUESTION)]}]});
    save(folder, &request);
    let (server, model) = (leaky(false), tiny("qwen2_5_vl"));
    assert_fails(
        folder,
        &["check", "request.json", "--endpoint", &server.address],
        &["b.png is on the web", "--fetch-images"],
    );
    assert_fails(folder, &["eval", "request.json", "--out=out", "--model", &model], &["--fetch-images"]);
    assert!(site.received().is_empty() && server.received().is_empty());
    assert_eq!(checked(folder, &["request.json", "--fetch-images"])["images"][1], "b.png");
    assert_eq!(evaluate(folder, "request.json", "out", &["--fetch-images"])["rows"]["scored"], 1);
    assert!(!read_json(folder.join("out/eval.json")).to_string().contains("fetch"));
}

#[test]
fn what_cannot_be_checked_is_refused_by_its_place() {
    let folder = tempfile::tempdir().unwrap();
    let question = json!({"role": "user", "content": [embedded("a.png"), text(QUESTION)]});
    for (messages, words) in [
        (json!([question, {"role": "tool", "content": "1"}]), &["message 2", "\"tool\""][..]),
        (json!([{"role": "user", "content": [{"type": "video_url"}]}]), &["message 1", "video_url"]),
        (json!([{"role": "user", "content": [{"type": "image"}, text("?")]}]), &["image 1 has no data"]),
        (json!([{"role": "user", "content": "Hello"}]), &["no image"]),
        (json!([{"role": "assistant", "content": [embedded("a.png")]}]), &["holds an image"]),
        (json!("Hello"), &["no `messages`"]),
    ] {
        save(folder.path(), &json!({"messages": messages}));
        assert_fails(folder.path(), &["check", "request.json", "--model=none"], &[&["request.json"], words].concat());
    }
    std::fs::write(folder.path().join("log.jsonl"), format!("{0}\n{0}\n", json!([question]))).unwrap();
    assert_fails(folder.path(), &["check", "log.jsonl"], &["leakscope eval"]);
    assert_fails(folder.path(), &["check", &case("requests/a.png")], &["--prompt"]);
}

#[test]
fn a_log_is_ranked_by_the_verdicts_of_check() {
    let temporary = copy_of("../cases/tables");
    let folder = temporary.path();
    let request = |(images, place): ([&str; 2], &str)| {
        let question = text(&format!("Describe the {place} image."));
        json!({"model": "m", "messages": [{"role": "user", "content": [{"type": "image", "path": images[0]}, {"type": "image", "path": images[1]}, question]}]})
    };
    let sets = [["a.png", "b.png"], ["b.png", "c.png"], ["c.png", "a.png"]];
    let log = Vec::from_iter(sets.into_iter().flat_map(|images| [(images, "first"), (images, "second")]).map(request));
    std::fs::write(folder.join("log.jsonl"), log.iter().map(|line| format!("{line}\n")).collect::<String>() + "{cut\n")
        .unwrap();
    assert_fails(folder, &["tune", "log.jsonl", "--out", "tuned"], &["log.jsonl has no right answers"]);
    let report = evaluate(folder, "log.jsonl", "out", &["--max-tokens=8"]);
    assert_eq!(
        (&report["task"], &report["rows"]["scored"], &report["rows"]["bad"]),
        (&json!("check"), &json!(6), &json!(1))
    );
    let mut expected = Vec::new();
    for (row, line) in (1..).zip(&log) {
        save(folder, line);
        let words =
            run_json(folder, &["check", "request.json", "--model", &tiny("qwen2_5_vl"), "--max-tokens=8"])["words"]
                .clone();
        expected.extend(
            list(&words).iter().filter_map(|word| word["leak_nats"].as_f64()).reduce(f64::max).map(|nats| (row, nats)),
        );
    }
    expected.sort_by(|a, b| b.1.total_cmp(&a.1));
    let ranked =
        list(&report["ranking"]).iter().map(|own| (own["row"].as_u64().unwrap(), own["leak_nats"].as_f64().unwrap()));
    assert!(expected.len() > 1, "{report}");
    assert_eq!(Vec::from_iter(ranked), expected);
}

#[test]
fn rows_of_trl_and_ms_swift_are_scored() {
    let folder = tempfile::tempdir().unwrap();
    for (file, rows, question, answer) in [
        ("tables/trl.jsonl", 2, "What colour is the shape in Image 2?", "Right   blue"),
        ("tables/swift-grpo.jsonl", 1, "{1}{2}Is the second shape blue?", "Right   Yes"),
    ] {
        let preview = succeed(folder.path(), &["eval", &case(file), "--preview"]);
        assert!(preview.contains(question) && preview.contains(answer) && !preview.contains("warning"), "{preview}");
        assert_eq!(
            evaluate(folder.path(), &case(file), file, &[])["methods"]["baseline"]["scores"]["accuracy"]["n"],
            rows
        );
    }
}
