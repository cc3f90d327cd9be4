//! Each layout against the scores of tools/fixtures/data_sets.py, and users' own files.

use crate::common::*;
use leakscope::internal::Case;
use leakscope::internal::*;
use serde_json::{Value, json};

fn check(name: &str, expected: &Value) {
    let folder = tempfile::tempdir().unwrap();
    let flags = ["--task", expected["task"].as_str().unwrap(), "--lambda", "0.9"];
    let report = evaluate(folder.path(), &data(expected["path"].as_str().unwrap()), "out", &flags);
    assert_eq!(report["rows"]["bad"], expected["bad"], "{name}: {}", report["bad_rows"]);
    let rows: Vec<Value> =
        json_lines(folder.path().join("out/rows.jsonl")).into_iter().filter(|row| row["error"].is_null()).collect();
    for (method, expected) in expected["methods"].as_object().unwrap() {
        assert_eq!(rows.len(), expected["rows"].as_array().unwrap().len(), "{name}");
        for (row, expected) in rows.iter().zip(expected["rows"].as_array().unwrap()) {
            let verdict = &row["scored"]["verdicts"][method];
            assert_eq!(verdict["answer"], expected["answer"], "{name}, {method}, row {}", row["row"]);
            // Any other prompt or pixel would move this, even where the letter stays.
            if let Some(mass) = expected["mass"].as_f64().filter(|_| method == "baseline") {
                assert!(
                    (verdict["letter_mass"].as_f64().unwrap() / mass - 1.0).abs() < 1e-3,
                    "{name}, row {}",
                    row["row"]
                );
            }
        }
        let actual = &report["methods"][method];
        let scores = expected["scores"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(score, value)| (&actual["scores"][score]["value"], value));
        for (actual, expected) in scores.chain([(&actual["official"]["score"]["value"], &expected["official"])]) {
            assert!(
                (actual.as_f64().unwrap_or(-999.0) - expected.as_f64().unwrap_or(-999.0)).abs() < 1e-6,
                "{name}, {method}: {actual} for {expected}"
            );
        }
    }
}

const VIDEO: &str = "mvbench-moving_count";

#[test]
fn every_layout_has_the_scores_of_transformers() {
    let layouts = read_json(tiny("expected/data.json"));
    assert_eq!(layouts.as_object().unwrap().len(), 14);
    layouts
        .as_object()
        .unwrap()
        .iter()
        .filter(|(name, _)| *name != VIDEO)
        .for_each(|(name, expected)| check(name, expected));
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_video_gives_the_frames_in_the_middles_of_its_segments() {
    check(VIDEO, &read_json(tiny("expected/data.json"))[VIDEO]);
}

#[test]
fn a_missing_ffmpeg_is_named_before_any_work() {
    let folder = tempfile::tempdir().unwrap();
    let output = command(folder.path(), &["eval", &data("mvbench"), "--out", "out", "--model", "none"])
        .env("PATH", "")
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("videos need ffmpeg") && !folder.path().join("out").exists()
    );
}

#[test]
fn the_leakage_table_is_the_probes_mean_with_clips_similarity() {
    let folder = tempfile::tempdir().unwrap();
    let report = evaluate(folder.path(), &data("own/pairs.csv"), "all", &["--lambda", "0.9"]);
    let expected = &read_json(tiny("expected/data.json"))["pairs"]["methods"];
    for (field, method, score) in [
        ("acc_s", "baseline", "accuracy_alone"),
        ("acc_m", "baseline", "accuracy"),
        ("r_s", "baseline", "merged_alone"),
        ("r_m", "baseline", "merged"),
        ("c", "baseline", "c"),
        ("c_focus", "focus", "c"),
    ] {
        assert!(
            largest_difference(&numbers(&report["leakage"][field]), &numbers(&expected[method]["scores"][score]))
                < 1e-4
        );
    }
    let accuracies = |method: &str| {
        expected[method]["rows"].as_array().unwrap().iter().map(|row| row["scores"]["accuracy"].as_f64().unwrap())
    };
    let fixed = accuracies("focus").zip(accuracies("baseline")).filter(|(focus, baseline)| focus > baseline).count();
    assert_eq!(report["methods"]["focus"]["fixed"], fixed);

    let row = json!({"image_0": tiny("images/wide.png"), "image_1": tiny("images/tall.png"), "caption_0": "a", "caption_1": "b"});
    std::fs::write(folder.path().join("one.jsonl"), row.to_string()).unwrap();
    let arguments = ["eval", "one.jsonl", "--out", "one", "--model", &tiny("smolvlm"), "--similarity", &tiny("clip")];
    let similarity = numbers(&run_json(folder.path(), &arguments)["leakage"]["similarity"]);
    assert!(largest_difference(&similarity, &numbers(&read_json(tiny("expected/extras.json"))["clip"])) < 1e-4);
}

#[test]
fn a_category_is_kept_alone() {
    let folder = tempfile::tempdir().unwrap();
    let report = evaluate(folder.path(), &data("vismin"), "out", &["--task", "match", "--category", "Object"]);
    assert_eq!((&report["rows"]["scored"], report["by_category"].as_object().unwrap().len()), (&json!(4), 1));
    let request = EvalRequest::new(data("vismin").into(), "none".into(), Settings::default());
    assert_says(
        Evaluation::prepare(EvalRequest { category: Some("x".into()), ..request }, &Control::default()),
        &["counting", "object"],
    );
}

fn read(bytes: &[u8]) -> Result<Vec<String>, leakscope::Error> {
    let file = tempfile::NamedTempFile::with_suffix(".csv").unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    let text = |row: leakscope::internal::Row| match row.case {
        Ok(Case::Pair(pair)) => pair.captions.join("/"),
        Ok(Case::Question(question)) => {
            format!("{} {:?} {:?}", question.images.len(), question.options, question.answer)
        }
        Ok(other) => other.text(),
        Err(cause) => cause.to_string(),
    };
    open_data(file.path())?.rows().map(|row| row.map(text)).collect()
}

#[test]
fn a_file_reads_the_same_however_a_spreadsheet_saved_it() {
    let plain = "image_0,image_1,caption_0,caption_1\na.png,b.png,\"café, hot\",\"two\nlines\"\n";
    let semicolons =
        "Image 0; IMAGE_1 ;Caption_0;caption_1;;\r\n;;;\r\n\r\na.png;b.png;café, hot;\"two\r\nlines\";;\r\n;;;\r\n";
    let tabs = plain.replace(",\"", "\t\"").replace(",image", "\timage").replace(",c", "\tc").replace(",b", "\tb");
    let utf16: Vec<u8> = format!("\u{FEFF}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{FEFF}{plain}"),
        format!("My pairs, in 2 parts\n\n{semicolons}"),
        format!("sep=;\n{semicolons}"),
        plain.replace('\n', "\r"),
    ];
    for bytes in texts.into_iter().map(String::into_bytes).chain([plain.into(), utf16]) {
        assert_eq!(read(&bytes).unwrap(), ["café, hot/two\nlines"], "{}", String::from_utf8_lossy(&bytes));
    }
    let questions = read(b"images,question,options,answer\na.png|b.png,Q,x; y,y\n\"[\"\"a.png\"\"]\",Q,,7\n").unwrap();
    let printed =
        read(b"images\tquestion\toptions\tanswer\n['a.png' 'b.png']\tQ\t[\"a dog's\", 'y']\tA\na.png\tQ\tx, y\tA\n")
            .unwrap();
    assert!(printed[0].starts_with("2 [\"a dog's\", \"y\"]") && printed[1].contains("only one option"));
    assert_eq!(
        questions,
        ["2 [\"x\", \"y\"] Letter { right: [1], count: 2 }", "1 [] Text { accepted: [\"7\"], kind: Short }"]
    );
}

#[test]
fn what_does_not_fit_is_named() {
    assert_says(read(b"left,right,text\na,b,c\n"), &["left, right, text", "image_0, image_1, caption_0, caption_1"]);
    assert_says(read(b"image_0,image_1,caption_0,caption_1\r\na,b,c,\"d\r\na.png,b.png,c,d\r\n"), &["quote on line 2"]);
    assert_says(read(b""), &["empty"]);
    assert_says(read(b"PAR1 cut off"), &["damaged"]);
    assert_says(read(b"PK\x03\x04"), &["save it as CSV"]);
    assert_says(read(b"image_0,image_1,caption_0,caption_1,Image_0\n"), &["two columns"]);
    let rows = read(b"image_0,image_1,caption_0,caption_1\na,b,red, hot,blue\na,b,c\na,b,c,d\n").unwrap();
    assert!(rows[0].contains("more cells") && rows[1].contains("caption_1") && rows[2] == "c/d");
}

#[test]
fn a_folder_gives_one_whole_split_or_a_message() {
    let folder = copy_of("../data/own");
    let copy = |from: &str, to: &str| std::fs::copy(data(from), folder.path().join(to)).unwrap();
    assert_says(open_data(folder.path()), &["more than one data set"]);
    copy("vismin/test.parquet", "x_train.parquet");
    copy("own/pairs.csv", "x_test.csv");
    assert_eq!(open_data(folder.path()).unwrap().files, [folder.path().join("x_test.csv")]);

    let tasks = copy_of("../data/mvbench/json");
    std::fs::write(tasks.path().join("cut.json"), "[{\"video").unwrap();
    assert_says(open_data(tasks.path()), &["cut.json"]);
}

#[test]
fn braces_in_a_benchmark_are_text() {
    let folder = tempfile::tempdir().unwrap();
    let row = |text| json!({"question": text, "question_type": "", "images": [tiny("images/tall.png")], "options": ["a", "b"], "answer": "A"});
    std::fs::write(folder.path().join("a.json"), json!([row("<image> x^{1}"), row("<image> x^{7}")]).to_string())
        .unwrap();
    assert_eq!(evaluate(folder.path(), "a.json", "out", &[])["rows"]["scored"], 2);
    let rows = json_lines(folder.path().join("out/rows.jsonl"));
    assert_eq!(rows[0]["scored"]["verdicts"]["focus"]["cost"], rows[1]["scored"]["verdicts"]["focus"]["cost"]);
}
