//! `<image>` and `<image 2>` place images wherever a question is typed.

use crate::common::*;
use leakscope::{Inspector, Options};
use serde_json::Value;

fn result(command: &str, flags: &[&str]) -> Value {
    let folder = copy_of("images");
    let model = tiny("smolvlm");
    run_json(folder.path(), &[&[command, "wide.png", "tall.png", "--max-tokens=2", "--model", &model], flags].concat())
}

#[test]
fn markers_place_images_as_braces_do() {
    for (marked, braced) in [
        ("Image 1: <image> Image 2: <image> Describe image 2.", "Image 1: {1} Image 2: {2} Describe image 2."),
        ("Is <image 2> like <Image_1>?", "Is {2} like {1}?"),
        ("And <image>?", "And {2}?"),
    ] {
        for (command, field) in [("compare", "prompt_ids"), ("trace", "asked"), ("chain", "steps")] {
            let [ours, expected] = [marked, braced].map(|prompt| result(command, &["--prompt", prompt])[field].take());
            assert!(ours == expected && !ours.is_null(), "{command}: {marked}");
        }
    }
    let in_turns = |first, second| result("compare", &["--turn", first, "A.", "--prompt", second])["prompt_ids"].take();
    assert_eq!(in_turns("What is <image>?", "And <image>?"), in_turns("What is {1}?", "And {2}?"));

    let mut inspector = Inspector::open(&tiny("smolvlm")).unwrap();
    let images = [tiny("images/wide.png"), tiny("images/tall.png")];
    let mut ids =
        |prompt| inspector.compare(&images, prompt, &Options::default().max_tokens(1)).unwrap()["prompt_ids"].take();
    assert_eq!(ids("Is <image 2> red?"), ids("Is {2} red?"));
}

#[test]
fn an_escaped_marker_is_text_and_markers_that_do_not_fit_are_refused() {
    let checkpoint = session("smolvlm");
    let rendered = |prompt: &str| {
        let request = leakscope::internal::Request { prompt: prompt.into(), ..request() }.with_markers_numbered();
        let prompt = request.estimate(checkpoint.checkpoint()).unwrap().prompt;
        (prompt.text.clone(), prompt.images.iter().map(|placed| placed.image).collect::<Vec<_>>())
    };
    let (text, order) = rendered(r"What is \<image 1> in \<b>?");
    assert!(text.contains(r"What is <image 1> in \<b>?") && order == [0, 1], "{text}");

    let folder = copy_of("images");
    for (prompt, words) in [
        ("<image><image><image>", "3 <image> markers and only 2"),
        ("<image 3>", "marker for image 3"),
        ("<image> or {2}?", "number them all"),
    ] {
        assert_fails(folder.path(), &["compare", "wide.png", "tall.png", "--prompt", prompt, "--model=none"], &[words]);
    }
    std::fs::write(folder.path().join("t.json"), r#"{"short": "<image>{question}"}"#).unwrap();
    assert_fails(folder.path(), &["eval", &data("own/questions.jsonl"), "--preview", "--template=t.json"], &["marker"]);
}
