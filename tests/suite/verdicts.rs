//! Copy passes, `check`, and the methods gate and alone, against tools/fixtures/verdicts.py.

use crate::common::*;
use leakscope::internal::*;
use serde_json::{Value, json};
use std::path::Path;

const TOLERANCE: f32 = 0.001;

fn recorded(family: &str) -> Value {
    read_json(tiny(&format!("expected/{family}-verdicts.json")))
}

/// Three images of unlike sizes.
fn trio() -> [String; 3] {
    ["tall", "large", "wide"].map(|name| tiny(&format!("images/{name}.png")))
}

fn arguments<'a>(command: &'a str, images: &'a [String], model: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
    [command, "--model", model].into_iter().chain(images.iter().map(String::as_str)).chain(flags.to_vec()).collect()
}

#[track_caller]
fn on_trio(folder: &Path, command: &str, family: &str, flags: &[&str]) -> Value {
    run_json(folder, &arguments(command, &trio(), &tiny(family), flags))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn about_trio(prompt: &str) -> Request {
    Request { pictures: ["tall.png", "large.png", "wide.png"].map(picture).into(), prompt: prompt.into(), ..request() }
}

#[test]
fn copy_passes_match_transformers_in_every_family() {
    let folder = tempfile::tempdir().unwrap();
    for family in FAMILIES {
        let expected = recorded(family);
        let given = ["--prompt", text(&expected["prompt"]), "--reply", text(&expected["reply"]), "--max-tokens", "2"];
        for (detail, expected) in [("low", &expected), ("native", &expected["native"])] {
            let actual = on_trio(folder.path(), "check", family, &[&given[..], &["--detail", detail]].concat());
            assert!(copies_error(&actual, expected) < TOLERANCE, "{family} {detail}");
        }
        let several = on_trio(folder.path(), "trace", family, &[&given[..4], &["--asked", "1,3"]].concat());
        let nearest = list(&several["copy_passes"]).iter().find(|own| own["copied"] == json!([1, 3])).unwrap();
        let [ours, theirs] = [nearest, &expected["nearest"]].map(|own| numbers(&own["log_probabilities"]));
        assert!(largest_difference(&ours, &theirs) < TOLERANCE, "{family}");
    }
}

#[test]
fn each_part_is_read_without_the_earlier_ones_in_every_family() {
    for family in FAMILIES {
        let expected = recorded(family)["parts"].take();
        let reply: Vec<u32> = parse(&expected["reply_ids"]);
        let request = about_trio(text(&expected["prompt"]));
        let (trace, judgement) = session(family).judge(&request, &reply, &Control::default()).unwrap();
        assert!(largest_difference(&trace.log_probabilities, &numbers(&expected["log_probabilities"])) < TOLERANCE);
        assert_eq!(judgement.outline.claims.len(), 3);
        for (image, (claim, part)) in judgement.outline.claims.iter().zip(list(&expected["parts"])).enumerate() {
            let tokens = &claim.passage.tokens;
            assert_eq!(
                (&claim.images[..], json!([tokens.start, tokens.end - 1])),
                (&[image][..], part["tokens"].clone())
            );
            for (copied, line) in list(&part["copies"]).iter().enumerate() {
                let ours = &trace.copy(&[copied], &claim.passage).unwrap().log_probabilities;
                assert!(largest_difference(ours, &numbers(line)) < TOLERANCE, "{family}");
            }
        }
    }
}

#[test]
fn the_gate_and_the_image_alone_match_transformers_in_every_family() {
    for family in FAMILIES {
        let (expected, mut session) = (recorded(family), session(family));
        for method in ["gate", "alone"] {
            let request = about_trio(text(&expected["prompt"]));
            let comparison = compare(&mut session, &request.with(starting(&request.settings, method).with_length(4)));
            assert_eq!(json!(comparison.tokens()), expected[method]["token_ids"], "{family} {method}");
            let chosen = comparison.steps.iter().map(|step| step.logits.mixed(0.0)[step.token as usize]);
            assert!(largest_difference(&Vec::from_iter(chosen), &numbers(&expected[method]["logits"])) < TOLERANCE);
            assert_eq!(
                comparison.baseline,
                compare(&mut session, &request.with(request.settings.with_length(4))).baseline
            );
        }
        let unknown = about_trio("Why?");
        assert_says(unknown.with(starting(&unknown.settings, "gate")).check(), &["needs the asked images", "--asked"]);
    }
}

#[test]
fn a_question_about_each_image_is_one_request_for_each() {
    let mut session = session("qwen2_5_vl");
    let each = about_trio("Describe each image.");
    let each = each.with(starting(&each.settings, "alone"));
    let line = |(number, picture): (usize, &Picture)| {
        let single = Request { pictures: vec![picture.clone()], prompt: "Describe the image.".into(), ..request() };
        format!("Image {number}: {}", compare(&mut session, &single).baseline_text())
    };
    let expected = (1..).zip(&each.pictures).map(line).collect::<Vec<_>>().join("\n");
    let comparison = compare(&mut session, &each);
    assert_eq!(comparison.text(), expected);
    assert_eq!(comparison.at_alpha(0.9).unwrap().tokens(), comparison.tokens());
    assert_eq!(session.answer(&each, &Control::default()).unwrap().text(), expected);
    assert_eq!(each.answer_cost().unwrap().passes, 3);
    let forced = Request { start: ReplyStart { tokens: Vec::new(), text: "A".into() }, ..each };
    assert_says(session.compare(&forced, &Control::default(), |_| {}), &["one request for each", "forced start"]);
}

#[test]
fn the_chains_answer_about_each_image_has_them_all() {
    let folder = tempfile::tempdir().unwrap();
    let chain = on_trio(folder.path(), "chain", "smolvlm", &["--prompt", "Describe each image.", "--max-tokens", "4"]);
    let line = |step: &Value| format!("Image {}: {}", step["images"][0], text(&step["answer"]));
    assert_eq!(chain["seen_images"], json!([1, 2, 3]));
    assert_eq!(chain["answer"], list(&chain["steps"]).iter().map(line).collect::<Vec<_>>().join("\n"));
}

#[test]
fn the_verdict_encodes_nothing_and_a_check_masks_nothing() {
    let mut client = Client::new(ModelSpec { name: tiny("smolvlm"), ..ModelSpec::default() }, None, in_memory());
    client
        .check(about_trio("Describe the second image."), ReplyToTrace::Text("A box.".into()), &[], &Control::default())
        .unwrap();
    assert_eq!(client.here().unwrap().session(&Control::default()).unwrap().engine.work.encodings, 3);
}

#[test]
fn the_exit_code_follows_the_verdict_only_when_asked_to() {
    let folder = tempfile::tempdir().unwrap();
    let has_leak =
        |family: &&str| list(&recorded(family)["tokens"]).iter().any(|token| !token["leaked_from"].is_null());
    let (images, model) = (trio(), tiny(FAMILIES.into_iter().find(has_leak).unwrap()));
    let run = |images: &[String], prompt: &str, flags: &[&str]| {
        let flags = [&["--prompt", prompt, "--reply", "A red box.", "--max-tokens", "2"], flags].concat();
        let output = command(folder.path(), &arguments("check", images, &model, &flags)).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let second = "Describe the second image.";
    let (code, printed) = run(&images, second, &["--fail-on-leak"]);
    assert!(
        code == 3 && ["The reply took", "Image 2 alone", "leaked word"].iter().all(|own| printed.contains(own)),
        "{printed}"
    );
    assert_eq!(run(&images, second, &[]).0, 0);
    // Copies of one image cannot leak into each other.
    assert_eq!(run(&[images[0].clone(), images[0].clone()], second, &["--fail-on-leak", "--fail-on-unknown"]).0, 0);
    let (code, printed) = run(&images, "What is it?", &["--fail-on-leak"]);
    assert!(code == 0 && printed.contains("no all-clear") && printed.contains("--asked"), "{printed}");
    assert_eq!(run(&images, "What is it?", &["--fail-on-unknown"]).0, 4);
    let (code, printed) = run(&images, second, &["--part-images", "1"]);
    assert!(code == 2 && printed.contains("0 parts"), "{printed}");
}

#[test]
fn the_json_has_the_parts_and_takes_a_correction() {
    let folder = tempfile::tempdir().unwrap();
    let flags = ["--prompt", "Describe each image.", "--reply", "Image 1: a box. Image 3: a cat.", "--max-tokens", "2"];
    let images_of =
        |checked: &Value| Value::from_iter(list(&checked["parts"]).iter().map(|part| part["images"].clone()));
    let checked = on_trio(folder.path(), "check", "qwen2_vl", &flags);
    assert_eq!((images_of(&checked), &checked["asked"]), (json!([[1], [3]]), &json!([1, 2, 3])));
    assert_eq!(checked["alone_requests"][2], json!({"images": [3], "prompt": "Describe the image."}));
    let corrected = on_trio(folder.path(), "check", "qwen2_vl", &[&flags[..], &["--part-images", "1,2"]].concat());
    assert_eq!((images_of(&corrected), &corrected["parts"][1]["corrected"]), (json!([[1], [2]]), &json!(true)));
}

/// Lines of marks of this height, like letters, on white.
pub fn page(letter_height: u32) -> image::RgbImage {
    let is_ink = |x: u32, y: u32| {
        x % letter_height < letter_height / 2
            && y % (3 * letter_height) < letter_height
            && !(x / letter_height).is_multiple_of(6)
    };
    image::RgbImage::from_fn(600, 600, |x, y| image::Rgb([if is_ink(x, y) { 0 } else { 255 }; 3]))
}

#[test]
fn a_page_that_low_detail_has_shrunk_is_not_cleared() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.png");
    page(10).save(&path).unwrap();
    let images = [path.to_str().unwrap().to_owned(), path.to_str().unwrap().to_owned()];
    let check = |images: &[String], detail| {
        let flags = ["--prompt", "What is on page 2?", "--reply", "A box.", "--max-tokens", "2", "--detail", detail];
        run_json(folder.path(), &arguments("check", images, &tiny("smolvlm"), &flags))
    };
    let low = check(&images, "low");
    assert_eq!((&low["shrunk_pages"], &low["finding"]["verdict"]), (&json!([2]), &json!("unknown")));
    assert!(text(&low["finding"]["sentence"]).contains("text in image 2 too small to read"));
    assert_eq!(check(&images, "native")["finding"]["verdict"], "not_leaked");
    let photos = ["chelsea", "coffee"].map(|name| root(&format!("assets/{name}.png")).to_str().unwrap().to_owned());
    assert_eq!(check(&photos, "low")["shrunk_pages"], json!([]));
}

#[test]
fn a_data_sets_question_that_names_no_image_is_answered_as_by_the_baseline() {
    let folder = tempfile::tempdir().unwrap();
    let scores = evaluate(
        folder.path(),
        &data("own/questions.jsonl"),
        "out",
        &["--answers", "letter", "--method", "gate,alone"],
    );
    let plain = evaluate(
        folder.path(),
        &data("own/questions.jsonl"),
        "plain",
        &["--answers", "letter", "--method", "baseline"],
    );
    let rows = |scores: &Value, method: &str| scores["methods"][method]["scores"]["accuracy"]["n"].as_u64().unwrap();
    assert_eq!([rows(&scores, "gate"), rows(&scores, "alone")], [rows(&plain, "baseline"); 2]);
}
