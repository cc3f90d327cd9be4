//! A row's text and images, and where each stands in the prompt.

use super::*;

#[test]
fn numbered_markers_place_images() {
    let read = of_case("numbered-markers.jsonl");
    assert!(each(&read, "prompt")[0].as_str().unwrap().starts_with("Is {2} brighter than {1}?"));
    assert_eq!(each(&read, "options")[1], json!(["{2}", "{1}"]));
    let rows = ["<Image_1> <img0>", "<|image_0|>", "<image 2>", "<image> <image 1>"]
        .map(|text| format!("a.png,b.png,{text},x\n"));
    let prompts =
        each(&of_file("q.csv", &format!("image_0,image_1,question,answer\n{}", rows.concat()), &[]), "prompt");
    let starts: Vec<&str> =
        list(&prompts).iter().map(|prompt| prompt.as_str().unwrap().lines().next().unwrap()).collect();
    assert_eq!(starts, ["{2} {1}", "{1}", "bad", "bad"]);
}

#[test]
fn formulas_place_no_images_and_strange_markers_are_named() {
    let rest = json!({"images": "a.png|b.png", "answer": "x"});
    let read = of_rows("question", &[json!("<image><image>Is <image 2> red?"), json!("<img>a.png</img>")], rest);
    assert!(each(&read, "prompt")[0].as_str().unwrap().starts_with("{1}{2}Is image 2 red?"));
    assert_warns(&read, &["marker stays text", "line 2"]);

    let folder = copy_of("../cases/tables");
    let rows = ["1", "7"].map(|number| format!("a.png,x^{{{number}}} \\frac{{a}}{{{number}}},x|y,A\n"));
    std::fs::write(folder.path().join("q.csv"), format!("images,question,options,answer\n{}", rows.concat())).unwrap();
    evaluate(folder.path(), "q.csv", "out", &[]);
    let rows = json_lines(folder.path().join("out/rows.jsonl"));
    assert_eq!(rows[0]["scored"]["verdicts"]["focus"]["cost"], rows[1]["scored"]["verdicts"]["focus"]["cost"]);
}

#[test]
fn no_part_of_a_message_vanishes() {
    assert!(
        each(&of_case("value-parts.jsonl"), "prompt")[0].as_str().unwrap().contains("What colour is the second shape?")
    );
    let parts = [
        json!({"type": "text", "content": "Q"}),
        json!({"type": "input_text", "text": "Q", "image": null}),
        json!({"type": "text", "question": "Q"}),
        json!({"type": "text", "text": {"value": "Q"}}),
        json!({"type": "image", "text": "Q"}),
    ];
    let turns = parts.map(|part| json!([{"role": "user", "content": [part]}, {"role": "assistant", "content": "x"}]));
    let asked = "Q\nAnswer with one word, number or letter.";
    assert_eq!(
        each(&of_rows("messages", &turns, json!({"images": ["a.png"]})), "prompt"),
        json!([asked, asked, "bad", "bad", "bad"])
    );
}

#[test]
fn conversations_are_questions() {
    let asked = "{1}{2}Which colour?\nAnswer with one word, number or letter.";
    assert_eq!(
        of_case("sharegpt.json")["preview"][0]["questions"],
        json!([{"images": [1, 2], "prompt": asked, "options": [], "right": ["red"]}])
    );
    let said = |from: &str, value: &str| json!({"from": from, "value": value});
    let turns = [
        said("system", "Be brief."),
        said("human", "<image>\n<image>\nWhich colour?"),
        said("gpt", "red"),
        said("human", "<image>And?"),
        said("gpt", "No"),
    ];
    let read =
        of_file("c.json", &json!([{"image": ["a.png", "b.png", "c.png"], "conversations": turns}]).to_string(), &[]);
    assert_eq!((each(&read, "prompt"), &read["preview"][0]["system"]), (json!([asked]), &json!("Be brief.")));
    assert_eq!(list(&read["preview"][0]["images"]).len(), 2);
    assert_warns(&read, &["Only the first question"]);
}

#[test]
fn an_image_that_would_vanish_or_move_and_text_in_iso_2022_are_refused() {
    let folder = copy_of("../cases/tables");
    let refuses = |name: &str, text: &str, words: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        assert_fails(folder.path(), &["eval", name, "--out=out", "--model=none"], &[words]);
    };
    refuses("q.csv", "image,image_2,question,answer\na.png,b.png,Q,cat\n", "image_2 is not used");
    refuses("q.csv", "images,question,answer\na.png,\x1b$B$3$l\x1b(B,cat\n", "--encoding");
    let parts = json!([{"type": "image", "index": 1}, {"type": "text", "text": "Q"}, {"type": "image", "index": 0}]);
    let messages = json!([{"role": "user", "content": parts}, {"role": "assistant", "content": "yes"}]);
    let row = json!({"images": ["a.png", "b.png"], "messages": messages});
    std::fs::write(folder.path().join("q.jsonl"), row.to_string()).unwrap();
    assert_fails(folder.path(), &["eval", "q.jsonl", "--preview"], &["do not ascend"]);
}
