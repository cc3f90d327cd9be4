//! Tables that are easily misread, as `eval --preview` shows them and as they are scored.

use crate::common::*;
use serde_json::{Value, json};
use std::path::Path;

fn preview(path: &str, flags: &[&str]) -> Value {
    let arguments = [&["eval", path, "--preview", "--json", "--limit", "9", "--model", "no/model"], flags].concat();
    let output = command(tempfile::tempdir().unwrap().path(), &arguments).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

fn of_case(name: &str) -> Value {
    preview(&case(&format!("tables/{name}")), &[])
}

/// In a folder with a.png and b.png.
fn of_file(name: &str, content: &str, flags: &[&str]) -> Value {
    let folder = copy_of("../cases/tables");
    std::fs::write(folder.path().join(name), content).unwrap();
    preview(folder.path().join(name).to_str().unwrap(), flags)
}

/// A field of each row's first question, or else the row's error.
fn each(preview: &Value, field: &str) -> Value {
    let of_row = |row: &Value| if row["error"].is_null() { row["questions"][0][field].clone() } else { json!("bad") };
    list(&preview["preview"]).iter().map(of_row).collect()
}

#[track_caller]
fn assert_warns(result: &Value, words: &[&str]) {
    let has_all = |warning: &Value| words.iter().all(|word| warning.as_str().unwrap().contains(word));
    assert!(list(&result["warnings"]).iter().any(has_all), "{}", result["warnings"]);
}

#[test]
fn options_are_found_wherever_they_are_and_none_vanishes() {
    assert_eq!(
        each(&of_case("choices.jsonl"), "prompt"),
        json!(["Which colour is shared?\nA. blue\nB. red\nC. green\nAnswer with the letter."])
    );
    assert_eq!(each(&of_case("base64.tsv"), "options"), json!([["blue", "red"]]));
    assert_eq!(list(&of_case("base64.tsv")["preview"][0]["images"]).len(), 2);
    assert_eq!(each(&of_case("python-escapes.csv"), "options")[0], json!(["café au lait", "b\tc", "x"]));
    assert_eq!(each(&of_case("empty-option.csv"), "options"), json!(["bad", "bad", "bad", "bad"]));
    assert_warns(&of_case("empty-option.csv"), &["4 rows", "line 2", "option B is empty"]);
    for header in ["A,B,C,D", "Option A,Option B,Option C,Option D", "choice1,choice2,choice3,choice4"] {
        let rows = ["x,y,NA,", "x,y,None,None", "x,,y,z", "x,NaN,y,z", "x,y,z,None"]
            .map(|cells| format!("a.png,Q,A,{cells}\n"));
        let read = of_file("q.csv", &format!("image,question,answer,{header}\n{}", rows.concat()), &[]);
        assert_eq!(each(&read, "options"), json!([["x", "y"], ["x", "y"], "bad", "bad", ["x", "y", "z", "None"]]));
        assert_warns(&read, &["such as None", "line 6"]);
    }
    let rows = [
        json!({"B": "y", "A": "x"}),
        json!({"label": ["A", "B"], "text": ["x", "y"]}),
        json!("c(\"x\", \"y\")"),
        json!("['x' ... 'y']"),
    ]
    .map(|options| format!("{}\n", json!({"images": "a.png", "question": "Q", "options": options, "answer": "B"})));
    assert_eq!(
        each(&of_file("q.jsonl", &rows.concat(), &[]), "options"),
        json!([["x", "y"], ["x", "y"], ["x", "y"], "bad"])
    );
}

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

fn of_rows(field: &str, values: &[Value], rest: Value) -> Value {
    let row = |value: &Value| {
        let mut row = rest.clone();
        row[field] = value.clone();
        format!("{row}\n")
    };
    of_file("q.jsonl", &values.iter().map(row).collect::<String>(), &[])
}

#[test]
fn options_keep_their_own_letters() {
    let forms = [
        json!("Options:\nA. x\nB. y"),
        json!("(a) x|(b) y"),
        json!("|x|y|"),
        json!(["x", "y", "nan", "nan"]),
        json!({"label": ["B", "A"], "text": ["y", "x"]}),
        json!([{"label": "A", "text": "x"}, {"label": "B", "text": "y"}]),
    ];
    let rest = json!({"images": "a.png", "question": "Q", "answer": "B"});
    assert_eq!(each(&of_rows("options", &forms, rest.clone()), "options"), json!(vec![["x", "y"]; 6]));
    let forms =
        [json!("A. a|b\nmore\nB. c"), json!(["A.M.", "B.C."]), json!(["B. y", "A. x"]), json!("A. x\nB. y\nD. z")];
    assert_eq!(
        each(&of_rows("options", &forms, rest), "options"),
        json!([["a|b\nmore", "c"], ["A.M.", "B.C."], "bad", "bad"])
    );

    let run_on = [json!("A. red; dark B. blue")];
    assert_warns(&of_rows("options", &run_on, json!({"images": "a.png", "question": "Q", "answer": "B"})), &["places"]);

    let rest = json!({"images": "a.png", "question": "Q\nA. x\nB. y", "answer": "B. y"});
    let read = of_rows("options", &[json!(["x", "y"]), Value::Null], rest);
    assert_eq!(each(&read, "prompt")[0], "Q\nA. x\nB. y\nAnswer with the letter.");
    assert_eq!(each(&read, "right"), json!([["B"], ["B. y", "B", "y"]]));
    let answers = [json!("P(A|B)"), json!([{"answer": "x"}, {"answer": "y"}])];
    let read = of_rows("answer", &answers, json!({"images": "a.png", "question": "Q"}));
    assert_eq!(each(&read, "right"), json!([["P(A|B)"], ["x", "y"]]));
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
fn a_folder_says_when_its_files_are_not_one_whole_series() {
    for (names, words) in [
        (["test-00000-of-00003.parquet", "test-00002-of-00003.parquet"], "Only 2 of the 3 shards"),
        (["v1.parquet", "v2.parquet"], "do not look like one series"),
        (["old.parquet", "new.json"], "new.json beside it is not"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        names.iter().for_each(|name| _ = std::fs::copy(data("vismin/test.parquet"), folder.path().join(name)));
        assert_warns(&preview(folder.path().to_str().unwrap(), &[]), &[words]);
    }
}

#[test]
fn missing_values_are_empty_cells() {
    for name in ["missing-values.csv", "bare-nan.jsonl"] {
        let options = each(&of_case(name), "options");
        assert_eq!([&options[0][2], &options[1][2]], ["both things", "an oval and a dark field"]);
    }
    let read = of_file(
        "q.csv",
        "images,question,options,answer\na.png,Q,NA,NA\na.png,Q,EU|NA,NA\na.png,nan,,x\na.png,Q,None,None\n",
        &[],
    );
    assert_eq!(each(&read, "right"), json!(["bad", ["B"], "bad", ["None"]]));
}

#[test]
fn answers_are_read_in_their_forms_and_an_index_must_be_declared() {
    assert_eq!(each(&of_case("answer-forms.jsonl"), "right"), json!(vec![["B"]; 6]));
    assert_eq!(each(&of_case("float-answer.csv"), "right"), json!([["A"], ["B"], ["C"], "bad"]));
    assert_eq!(each(&of_case("answer-list.csv"), "right"), json!([["red", "crimson"], ["red", "crimson"], ["red"]]));
    let read =
        of_file("q.csv", "images,question,options,answer\na.png,Q,x|y|z,B. x\na.png,Q,x|y|z,A|z\n", &["--any-answer"]);
    assert_eq!(each(&read, "right"), json!(["bad", ["A", "C"]]));

    let indexes = case("tables/index-answer.jsonl");
    assert_eq!(each(&preview(&indexes, &[]), "right"), json!([["A"], "bad"]));
    assert_warns(&preview(&indexes, &[]), &["may be its index", "--answers"]);
    for (form, right) in [("index0", "B"), ("index1", "A")] {
        let read = preview(&indexes, &["--answers", form]);
        assert_eq!((each(&read, "right"), &read["warnings"]), (json!([[right], [right]]), &json!([])));
    }
    let folder = tempfile::tempdir().unwrap();
    assert_fails(folder.path(), &["eval", &indexes, "--out", "out"], &["may be its index", "--answers"]);
    evaluate(folder.path(), &indexes, "out", &["--answers", "index1"]);
    let again = ["eval", &indexes, "--out", "out", "--model", &tiny("qwen2_5_vl"), "--answers", "index0"];
    assert_fails(folder.path(), &again, &["started with answers"]);
}

#[test]
fn a_doubt_about_the_right_answer_stops_a_run_unless_other_rows_settle_it() {
    let folder = copy_of("../cases/tables");
    for (rows, flag, stops) in [
        ("1|2|3,2", "", true),
        ("1|2|3,2\na.png,Q,x|y,y", "", false),
        ("B|A,A", "", true),
        ("B|A,A\na.png,Q,x|y,y", "", true),
        ("B|A,A\na.png,Q,x|y,B", "", false),
        (",\"[2, 1]\"", "", true),
        (",\"[2, 1]\"", "--any-answer", false),
        (",\"[2, 1]\"", "--answers=text", false),
        (",\"[2, 2, 3]\"", "", false),
        (",B", "", true),
        (",B", "--answers=letter", false),
        (",B\na.png,Q,,cat", "", false),
    ] {
        std::fs::write(folder.path().join("q.csv"), format!("images,question,options,answer\na.png,Q,{rows}\n"))
            .unwrap();
        let arguments = ["eval", "q.csv", "--out=out", "--model=none", flag];
        let words = if stops { "are in doubt" } else { "none is neither a folder" };
        assert_fails(folder.path(), &arguments[..5 - usize::from(flag.is_empty())], &[words]);
    }
}

#[test]
fn several_right_options_are_not_taken_for_any_one() {
    assert_warns(&of_case("multiselect.jsonl"), &["cannot be scored", "select all", "--any-answer"]);
    let rest = json!({"images": "a.png", "question": "Welche?", "options": ["x", "y", "z"]});
    let answers =
        [json!("A|C"), json!(["x", "z"]), json!("['A', 'B']"), json!("A, C"), json!(["A", "x"]), json!(["C"])];
    assert_eq!(each(&of_rows("answer", &answers, rest), "right"), json!(["bad", "bad", "bad", "bad", ["A"], ["C"]]));
    let listed = json!({"images": "a.png", "question": "Which?\nA. x\nB. y\nC. z"});
    assert_eq!(each(&of_rows("answer", &[json!(["A", "C"])], listed), "right"), json!(["bad"]));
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
fn a_users_table_is_not_taken_for_a_benchmark() {
    assert_eq!(of_case("spatial.parquet")["data"]["layout"], "questions");
    for (columns, cells) in [
        ("id,category,question_type,images,question,options", "1,c,spatial,a.png"),
        ("question_type,images,question,options", "short,a.png"),
        ("image_list,question,options", "a.png"),
        ("image_1,prompt,choices", "a.png"),
    ] {
        let read = of_file("q.csv", &format!("{columns},answer\n{cells},Is {{1}} red?,x|y,B\n"), &[]);
        assert_eq!(
            (&read["data"]["layout"], each(&read, "options")),
            (&json!("questions"), json!([["x", "y"]])),
            "{columns}"
        );
    }
}

#[test]
fn text_that_is_not_unicode_needs_its_encoding() {
    let temporary = copy_of("../cases/tables");
    let folder = temporary.path();
    let marked = ["\u{FEFF}".as_bytes(), "images,question,answer\na.png,Où,x\n".as_bytes()].concat();
    std::fs::write(folder.join("marked.csv"), marked).unwrap();
    let unmarked: Vec<u8> = "images,question,answer\na.png,Q,x\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(folder.join("unmarked.csv"), unmarked).unwrap();
    for (name, encoding, question) in [
        ("cyrillic.csv", "windows-1251", "Что на первом фото\n"),
        ("mac.csv", "macintosh", "Où est le café\n"),
        ("chinese.csv", "gbk", "第一张图片里有什么\n"),
        ("unmarked.csv", "utf-16le", "Q\n"),
        ("marked.csv", "gbk", "Où\n"),
    ] {
        let read = preview(folder.join(name).to_str().unwrap(), &["--encoding", encoding]);
        assert!(each(&read, "prompt")[0].as_str().unwrap().starts_with(question), "{read}");
        if name != "marked.csv" {
            assert_fails(folder, &["eval", name, "--out=out"], &[name, "is not UTF-8", "--encoding"]);
        }
    }
    assert_fails(folder, &["eval", "mac.csv", "--preview", "--encoding=euc-kr"], &["line 2", "is not EUC-KR"]);
    assert_fails(folder, &["eval", "mac.csv", "--preview", "--encoding=morse"], &["no encoding", "windows-1252"]);
    assert_eq!(evaluate(folder, "cyrillic.csv", "out", &["--encoding=cp1251"])["data"]["encoding"], "windows-1251");
    assert_fails(
        folder,
        &["eval", "cyrillic.csv", "--out=out", "--encoding=koi8-r", "--model", &tiny("qwen2_5_vl")],
        &["encoding"],
    );

    std::fs::create_dir(folder.join("splits")).unwrap();
    std::fs::copy(folder.join("cyrillic.csv"), folder.join("splits/test.csv")).unwrap();
    std::fs::copy(folder.join("marked.csv"), folder.join("splits/train.csv")).unwrap();
    assert_fails(folder, &["eval", "splits", "--preview"], &["test.csv", "--encoding"]);
}

#[test]
fn a_file_of_two_encodings_is_refused_at_its_line() {
    let folder = tempfile::tempdir().unwrap();
    assert_fails(folder.path(), &["eval", &case("tables/stray-byte.csv"), "--preview"], &["line 3", "UTF-8"]);
}

#[test]
fn unused_columns_are_named_if_they_seem_to_matter() {
    let read =
        of_file("q.csv", "images,question,answer,hint,optons,licence,image_url,context\na.png,Q,B,h,x|y,MIT,u,\n", &[]);
    assert_eq!(read["unused_columns"], json!(["hint", "image_url", "licence", "optons"]));
    assert_eq!(list(&read["warnings"]).len(), 3);
    for words in ["column hint", "column optons", "no options were found"] {
        assert_warns(&read, &[words, "q.csv, line 2"]);
    }
    for name in ["blink", "mantis", "mirb", "muirbench", "nlvr2", "vismin", "winoground", "own/pairs.csv"] {
        assert_eq!(preview(&data(name), &[])["warnings"], json!([]), "{name}");
    }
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
fn a_written_reply_has_an_exact_and_a_lenient_score_and_categories_ignore_case() {
    let folder = copy_of("../cases/tables");
    let write = |answers: [&str; 2]| {
        let row = |(answer, category): (&str, &str)| {
            json!({"images": "a.png", "question": "Hue?", "answer": answer, "category": category}).to_string() + "\n"
        };
        std::fs::write(
            folder.path().join("q.jsonl"),
            answers.into_iter().zip(["Hues", "hues"]).map(row).collect::<String>(),
        )
        .unwrap();
    };
    write(["blue|red", "blue"]);
    std::fs::write(folder.path().join("wording.json"), r#"{"short": "{question}"}"#).unwrap();
    // This adapter was taught to say "Red." about this image.
    std::fs::copy(tiny("images/tall.png"), folder.path().join("a.png")).unwrap();
    let model = ["--model", &tiny("smolvlm"), "--adapter", &tiny("adapters/taught"), "--template", "wording.json"];
    let report = run_json(folder.path(), &[&["eval", "q.jsonl", "--out", "out"], &model[..]].concat());
    let scores = &report["methods"]["baseline"]["scores"];
    assert_eq!([&scores["accuracy"]["value"], &scores["lenient_accuracy"]["value"]], [50.0, 50.0]);
    assert_eq!(report["by_category"].as_object().unwrap().keys().collect::<Vec<_>>(), ["Hues"]);
    assert!(std::fs::read_to_string(folder.path().join("out/report.md")).unwrap().contains("Lenient accuracy"));
}

fn write_json(path: &Path, value: Value) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, value.to_string()).unwrap();
}

#[test]
fn benchmarks_are_read_as_by_their_authors() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let read = |name: &str| preview(folder.join(name).to_str().unwrap(), &[]);
    let image = [data("own/0.png")];

    let statement = json!({"identifier": "dev-1-0-0", "sentence": "S", "label": "True"});
    for name in ["dev", "test1", "balanced/balanced_dev", "unbalanced/unbalanced_dev"] {
        write_json(&folder.join(format!("nlvr2/{name}.json")), statement.clone());
    }
    assert_eq!(read("nlvr2")["data"]["files"], json!(["dev.json"]));

    let row = |task| json!({"task": task, "question": "Q", "context": "Choose.\nA: x \nB: y", "options": "A: x\nB: y", "output": "B", "input_image_path": image});
    write_json(&folder.join("mmiu/all.json"), json!([row("visual_ordering"), row("face_retrieval")]));
    let prompts =
        ["Choose.\nA: x \nB: y\nQ\nAnswer with the letter.", "Q\nChoose.\nA: x \nB: y\nAnswer with the letter."];
    assert_eq!(each(&read("mmiu"), "prompt"), json!(prompts));

    for name in ["arxiv", "count_concat", "food"] {
        write_json(
            &folder.join(format!("mirb/{name}.json")),
            json!([{"questions": "Q", "answers": "B", "images": image}]),
        );
    }
    write_json(&folder.join("mirb/plot_text.json"), json!([{"questions": "Q", "answers": "B"}]));
    assert_eq!(each(&read("mirb"), "prompt"), json!(["Q\nAnswer with the paper title.", "Q\nAnswer with the letter."]));

    let patched = folder.join("mvbench/video/data0613/star/Charades_v1_480/clip");
    std::fs::create_dir_all(&patched).unwrap();
    std::fs::copy(&image[0], patched.join("1.png")).unwrap();
    let row = json!({"video": "clip", "question": "Q", "candidates": ["x", "y"], "answer": "y"});
    write_json(&folder.join("mvbench/json/action_sequence.json"), json!([row]));
    assert_eq!(each(&read("mvbench"), "right"), json!([["B"]]));
}

#[test]
fn rotated_questions_of_vlmevalkit_count_together() {
    let folder = copy_of("../cases/tables");
    let rows = "index\timage_path\tquestion\thint\tA\tB\tanswer\n1\ta.png\tx^{1}?\tH\tx\tx\tA\n1000001\ta.png\tx^{1}?\tH\tx\tx\tB\n";
    std::fs::write(folder.path().join("kit.tsv"), rows).unwrap();
    assert_eq!(
        each(&of_file("kit.tsv", rows, &[]), "prompt")[0],
        "Hint: H\nx^{1}?\nA. x\nB. x\nAnswer with the letter."
    );
    // The two prompts are equal, so whichever letter the model picks is right in just one.
    let baseline = &evaluate(folder.path(), "kit.tsv", "out", &[])["methods"]["baseline"];
    assert_eq!([&baseline["scores"]["accuracy"]["value"], &baseline["official"]["score"]["value"]], [50.0, 0.0]);
}

#[test]
fn users_text_cannot_steer_the_terminal() {
    let folder = copy_of("../cases/tables");
    let row = |image, name: &str| json!({"id": name, "category": name, "images": image, "question": "\u{1B}[2J\r", "options": ["x", "y"], "answer": "A"});
    let rows =
        [row("a.png", "\u{1B}]0;x\u{7}\nforged"), row("a.png", "\u{9B}31m\u{202E}"), row("\u{1B}[1m.png", "a\nforged")];
    write_json(&folder.path().join("q.json"), json!(rows));
    for flags in
        [&["--preview"][..], &["--out", "out"], &["--out", "out", "--json"], &["--out", "none", "--category", "\u{1B}"]]
    {
        let model = tiny("smolvlm");
        let arguments = [&["eval", "q.json", "--model", &model], flags].concat();
        let output = command(folder.path(), &arguments).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(printed.contains("forged") && !printed.contains("\nforged"), "{printed}");
        assert!(
            !printed.contains(|letter: char| (letter.is_control() && letter != '\n') || letter == '\u{202E}'),
            "{printed}"
        );
    }
    assert_eq!(run_json(folder.path(), &["report", "out"]), read_json(folder.path().join("out/report.json")));
}

#[test]
fn a_closed_stderr_keeps_the_exit_code() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status =
        command(tempfile::tempdir().unwrap().path(), &["eval", "absent.csv", "--preview"]).stderr(writer).status();
    assert_eq!(status.unwrap().code(), Some(1));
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
