//! `eval --task describe`, and L over a data set.

use crate::common::*;
use serde_json::{Value, json};
use std::path::Path;

const CAPTIONS: [&str; 2] = ["a red square", "a blue circle"];
const PAIRS: [[&str; 2]; 4] =
    [["wide.png", "tall.png"], ["tall.png", "large.png"], ["large.png", "wide.png"], ["tall.png", "wide.png"]];

fn images(row: usize) -> [String; 2] {
    PAIRS[row].map(|name| tiny(&format!("images/{name}")))
}

fn write_rows(folder: &Path, name: &str, words: impl Fn(usize) -> [Value; 2]) {
    let line = |row: usize| {
        let ([image_0, image_1], [words_0, words_1]) = (images(row), words(row));
        let fields = json!({"image_0": image_0, "image_1": image_1, "caption_0": CAPTIONS[0], "caption_1": CAPTIONS[1], "words_0": words_0, "words_1": words_1});
        format!("{fields}\n")
    };
    std::fs::write(folder.join(name), (0..PAIRS.len()).map(line).collect::<String>()).unwrap();
}

fn describe(folder: &Path, data: &str, out: &str, flags: &[&str]) -> Value {
    let model = tiny("qwen2_vl");
    let start = [
        "eval",
        data,
        "--out",
        out,
        "--model",
        &model,
        "--task",
        "describe",
        "--method",
        "focus",
        "--max-tokens",
        "24",
        "--lambda",
        "0.9",
    ];
    run_json(folder, &[&start[..], flags].concat())
}

fn answers(row: &Value, method: &str) -> Vec<Value> {
    list(&row["scored"]["verdicts"][method]["free_answers"]).to_vec()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[track_caller]
fn assert_figure(figure: &Value, values: &[f64]) {
    assert_eq!(figure["n"], values.len());
    assert!((figure["value"].as_f64().unwrap() - mean(values)).abs() < 1e-4, "{figure} {values:?}");
}

#[test]
fn descriptions_agree_with_compare_and_trace_and_add_up() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, model) = (temporary.path(), tiny("qwen2_vl"));
    write_rows(folder, "plain.jsonl", |_| [Value::Null, Value::Null]);
    let report = describe(folder, "plain.jsonl", "plain", &[]);
    assert!(report["warnings"].to_string().contains("Rows without words_0 and words_1"));
    assert!(report["methods"]["baseline"]["scores"]["right"].is_null());
    let rows = json_lines(folder.join("plain/rows.jsonl"));
    check_leak_of(&rows[0], "baseline");
    check_leak_of(&rows[0], "focus");

    let (mut leaked, mut reply_losses) = (Vec::new(), Vec::new());
    for (index, row) in rows.iter().enumerate() {
        let [first, second] = images(index);
        let mut with_a_leak = 0.0;
        for (image, ordinal) in ["first", "second"].into_iter().enumerate() {
            let prompt = format!("Describe the {ordinal} image in one sentence.");
            let ask = |verb| {
                run_json(
                    folder,
                    &[
                        verb,
                        &first,
                        &second,
                        "--model",
                        &model,
                        "--prompt",
                        &prompt,
                        "--max-tokens",
                        "24",
                        "--lambda",
                        "0.9",
                    ],
                )
            };
            let (comparison, trace) = (ask("compare"), ask("trace"));
            for method in ["baseline", "focus"] {
                assert_eq!(answers(row, method)[image]["text"], comparison[method]["text"].as_str().unwrap().trim());
            }
            let words: Vec<&Value> = list(&trace["words"]).iter().filter(|word| word["leaked"] == true).collect();
            assert_eq!(
                answers(row, "baseline")[image]["leaked_words"],
                words.iter().map(|word| word["text"].clone()).collect::<Value>()
            );
            with_a_leak += 50.0 * f64::from(!words.is_empty());
            let most_leaked =
                words.iter().max_by(|a, b| numbers(&a["leak_nats"])[0].total_cmp(&numbers(&b["leak_nats"])[0]));
            reply_losses.extend(most_leaked.and_then(|word| word["loss"].as_f64()));
        }
        leaked.push(with_a_leak);
    }
    assert!(reply_losses.len() > 1);
    assert_figure(&report["methods"]["baseline"]["scores"]["leaked_word"], &leaked);
    assert_figure(&report["route"]["both"]["reply"], &reply_losses);
    let shares: Vec<f64> = rows
        .iter()
        .filter_map(|row| Some(100.0 * row["scored"]["verdicts"]["baseline"]["scores"]["leak_share"].as_f64()?))
        .collect();
    assert_figure(&report["methods"]["baseline"]["scores"]["leak_share"], &shares);
}

/// The first row has the pair and the captions of the fixture.
fn check_leak_of(row: &Value, method: &str) {
    let share = 100.0 * row["scored"]["verdicts"][method]["scores"]["leak_share"].as_f64().unwrap();
    assert!((share - traces("qwen2_vl")["leak"][method]["share"].as_f64().unwrap()).abs() < 0.05);
}

#[test]
fn words_judge_the_answers_and_shards_equal_the_whole() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    write_rows(folder, "plain.jsonl", |_| [Value::Null, Value::Null]);
    describe(folder, "plain.jsonl", "plain", &[]);
    let rows = json_lines(folder.join("plain/rows.jsonl"));
    // A random model's whole answer serves as the phrase that names a subject.
    let said = |row: usize, image: usize| {
        answers(&rows[row], "baseline")[image]["text"].as_str().unwrap().replace([',', ';', '|', '\n', '\r'], " ")
    };
    assert_eq!(said(1, 0), said(1, 1));
    write_rows(folder, "words.jsonl", |row| match row {
        0 => [json!(["zebra", said(0, 0)]), json!(format!("okapi, {}", said(0, 1)))],
        1 => [json!("zebra"), json!(said(1, 0))],
        2 => [json!("zebra|okapi"), json!("giraffe")],
        _ => [json!("zebra"), Value::Null],
    });
    let report = describe(folder, "words.jsonl", "whole", &[]);
    let judged = json_lines(folder.join("whole/rows.jsonl"));
    let names =
        |row: usize| answers(&judged[row], "baseline").iter().map(|answer| answer["names"].clone()).collect::<Value>();
    assert_eq!(
        [0, 1, 2].map(names),
        [json!(["right", "right"]), json!(["other", "right"]), json!(["neither", "neither"])]
    );
    assert!(report["bad_rows"][0]["error"].as_str().unwrap().contains("only one of words_0 and words_1"));
    let baseline = &report["methods"]["baseline"];
    for (metric, values) in [
        ("right", [100.0, 50.0, 0.0]),
        ("merged", [0.0; 3]),
        ("other", [0.0, 50.0, 0.0]),
        ("neither", [0.0, 0.0, 100.0]),
    ] {
        assert_figure(&baseline["scores"][metric], &values);
    }
    let marked = |row: usize, image: usize| {
        100.0 * f64::from(answers(&judged[row], "baseline")[image]["leaked_words"] != json!([]))
    };
    assert_figure(&baseline["marked"]["right"], &[marked(0, 0), marked(0, 1), marked(1, 1)]);
    assert_figure(&baseline["marked"]["wrong"], &[marked(1, 0)]);

    for shard in ["1/2", "2/2"] {
        describe(folder, "words.jsonl", &format!("shards/{}", &shard[..1]), &["--shard", shard]);
    }
    assert_eq!(run_json(folder, &["report", "shards"]), report);
    let whole = std::fs::read_to_string(folder.join("whole/rows.jsonl")).unwrap();
    std::fs::write(folder.join("whole/rows.jsonl"), &whole[..whole.len() / 2]).unwrap();
    assert_eq!(describe(folder, "words.jsonl", "whole", &[]), report);
    assert_fails(folder, &["eval", "words.jsonl", "--out", "other", "--max-tokens", "5"], &["--task describe"]);
}

#[test]
fn the_leakage_task_has_the_probes_l_and_pooled_c() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, model) = (temporary.path(), tiny("qwen2_vl"));
    write_rows(folder, "pairs.jsonl", |_| [Value::Null, Value::Null]);
    let report = run_json(folder, &["eval", "pairs.jsonl", "--out", "out", "--model", &model, "--similarity", "tower"]);
    let probes: Vec<Value> = (0..PAIRS.len())
        .map(images)
        .map(|[first, second]| {
            run_json(
                folder,
                &["probe", &first, &second, "--model", &model, "--caption", CAPTIONS[0], "--caption", CAPTIONS[1]],
            )
        })
        .collect();
    for (field, pointer) in [
        ("leak_share", "/leak/share"),
        ("leak_share_focus", "/leak_method/share"),
        ("pooled_c", "/pooled/c"),
        ("pooled_c_focus", "/pooled/c_focus"),
    ] {
        let values: Vec<f64> = probes.iter().filter_map(|probe| probe.pointer(pointer).unwrap().as_f64()).collect();
        assert!((report["leakage"][field].as_f64().unwrap() - mean(&values)).abs() < 1e-4, "{field}");
        assert_eq!(report["leakage"]["intervals"][field].is_array(), values.len() > 1, "{field}");
    }
    assert!(report["warnings"].to_string().contains("not clearly above chance"));
    let shares = ["accuracy", "distractor", "merged"]
        .map(|metric| numbers(&report["methods"]["baseline"]["scores"][metric]["interval"]));
    assert!(shares.iter().all(|ends| ends[0] < 33.3 && 33.4 < ends[1]), "{shares:?}");
    assert!(report["warnings"].to_string().contains("C is at chance for: Baseline"));
}
