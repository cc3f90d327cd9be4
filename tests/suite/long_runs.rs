//! Resuming, shards, reports and tuning.

use crate::common::*;
use leakscope::internal::*;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::Path;

/// Pairs over the fixture's images. Row 3 is bad.
fn write_pairs(folder: &Path, name: &str, rows: std::ops::Range<usize>) {
    let row = |row: usize| {
        let image = |side: usize| data(&format!("own/{}.png", if row == 3 { 99 } else { (row + side) % 8 }));
        let category = ["=1+1 & <b>_|", "plain"][row % 2];
        json!({"id": format!("r{row}"), "image_0": image(0), "image_1": image(3), "caption_0": format!("{row} boxes"), "caption_1": "an oval", "category": category})
    };
    std::fs::write(folder.join(name), rows.map(|number| format!("{}\n", row(number))).collect::<String>()).unwrap();
}

#[test]
fn a_killed_run_and_three_shards_each_equal_one_whole_run() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, model) = (temporary.path(), tiny("qwen2_5_vl"));
    write_pairs(folder, "pairs.jsonl", 0..40);
    let whole = evaluate(folder, "pairs.jsonl", "whole", &[]);
    assert_eq!((&whole["rows"]["scored"], &whole["bad_rows"][0]["id"]), (&json!(39), &json!("r3")));
    assert!(whole["bad_rows"][0]["error"].as_str().unwrap().contains("line 4: cannot read"));

    let arguments = ["eval", "pairs.jsonl", "--out", "killed", "--model", &model, "--similarity", "tower"];
    let (mut child, rows) = (command(folder, &arguments).spawn().unwrap(), folder.join("killed/rows.jsonl"));
    let written = || std::fs::read_to_string(&rows).unwrap_or_default();
    while written().lines().count() < 3 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    // Whenever the kill came, leave rows to do and a line that is cut off.
    let whole_lines: String = written().split_inclusive('\n').filter(|line| line.ends_with('\n')).take(30).collect();
    std::fs::write(&rows, whole_lines + "{\"row\": 9").unwrap();
    assert_fails(folder, &["report", "killed"], &["rows to go"]);
    assert_fails(folder, &[&arguments[..], &["--alpha", "0.5"]].concat(), &["alpha 0.4, not 0.5"]);
    assert_eq!(evaluate(folder, "pairs.jsonl", "killed", &[]), whole);
    assert_eq!(written(), std::fs::read_to_string(folder.join("whole/rows.jsonl")).unwrap());

    for shard in [3, 1] {
        evaluate(folder, "pairs.jsonl", &format!("shards/{shard}"), &["--shard", &format!("{shard}/3")]);
    }
    assert_fails(folder, &["report", "shards/1", "shards/3"], &["Missing shards: 2/3"]);
    assert_fails(folder, &["report", "shards/1", "shards/1"], &["twice"]);
    assert_fails(folder, &["report", "shards/1", "whole"], &["not a shard"]);
    evaluate(folder, "pairs.jsonl", "shards/2", &["--shard", "2/3"]);
    assert_eq!(run_json(folder, &["report", "shards/2", "shards/3", "shards/1"]), whole);
    assert_eq!(run_json(folder, &["report", "shards"]), whole);

    write_pairs(folder, "pairs.jsonl", 1..41);
    assert_fails(folder, &arguments, &["other data", "pairs.jsonl"]);
}

#[test]
fn shards_with_another_tokenizer_template_or_preprocessor_neither_merge_nor_resume() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    write_pairs(folder, "pairs.jsonl", 4..6);
    evaluate(folder, "pairs.jsonl", "first", &["--shard", "1/2"]);
    type Change = fn(&mut Value);
    let changes: [(&str, &str, Change); 4] = [
        ("tokenizer", "tokenizer.json", |file| _ = file["model"]["merges"].as_array_mut().unwrap().pop()),
        ("chat template", "chat_template.json", |file| {
            file["chat_template"] = file["chat_template"].as_str().unwrap().replace("helpful", "curt").into();
        }),
        ("preprocessor", "preprocessor_config.json", |file| file["image_mean"][0] = 0.1.into()),
        // Only written anew, in another folder.
        ("same", "preprocessor_config.json", |_| {}),
    ];
    for (name, file, change) in changes {
        let model = copy_of("qwen2_5_vl");
        edit_json(model.path().join(file), change);
        let eval = ["eval", "pairs.jsonl", "--similarity", "tower", "--model", model.path().to_str().unwrap()];
        run_json(folder, &[&eval[..], &["--shard", "2/2", "--out", name]].concat());
        if name == "same" {
            assert_eq!(run_json(folder, &["report", "first", name])["complete"], true);
        } else {
            assert_fails(folder, &["report", "first", name], &["not a shard", &format!("it has another {name} ")]);
            assert_fails(folder, &[&eval[..], &["--shard", "1/2", "--out", "first"]].concat(), &["started with", name]);
        }
    }

    // A shard of version 1 cannot be compared, which is said, and does not hide a difference between others.
    edit_json(folder.join("first/eval.json"), |plan| {
        plan["version"] = 1.into();
        plan.as_object_mut().unwrap().remove("processing");
    });
    assert!(
        run_json(folder, &["report", "first", "tokenizer"])["warnings"][0].as_str().unwrap().contains("not compared")
    );
    assert_fails(folder, &["report", "first", "same", "tokenizer"], &["not a shard"]);
}

#[test]
fn twins_and_rows_of_one_sentence_do_not_count_as_independent() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    for (name, groups) in [("muirbench", 2.0), ("nlvr2", 3.0)] {
        evaluate(folder, &data(name), name, &[]);
        let mut rows = json_lines(folder.join(name).join("rows.jsonl"));
        assert_eq!(rows.iter().map(|row| row["group"].to_string()).collect::<BTreeSet<_>>().len() as f64, groups);
        rows.iter_mut().for_each(|row| row["scored"]["verdicts"]["baseline"]["scores"]["accuracy"] = 1.0.into());
        std::fs::write(
            folder.join(name).join("rows.jsonl"),
            rows.iter().map(|row| format!("{row}\n")).collect::<String>(),
        )
        .unwrap();
        let accuracy = &run_json(folder, &["report", name])["methods"]["baseline"]["scores"]["accuracy"];
        // With every one of n right, Wilson's interval starts at n / (n + z²).
        let expected = 100.0 * groups / (groups + 1.959964f64.powi(2));
        assert!((accuracy["interval"][0].as_f64().unwrap() - expected).abs() < 1e-3, "{accuracy}");
        assert_eq!(accuracy["n"], rows.len());
    }
}

#[test]
fn reports_keep_users_text_as_text_and_record_the_template() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    write_pairs(folder, "pairs.jsonl", 0..2);
    std::fs::write(folder.join("wording.json"), "\u{FEFF}{\"image\": \"Where is {caption}?\"}").unwrap();
    let plain = evaluate(folder, "pairs.jsonl", "plain", &["--task", "match"]);
    let report = evaluate(folder, "pairs.jsonl", "out", &["--task", "match", "--template", "wording.json"]);
    assert_eq!(report["wording"]["image"], "Where is {caption}?");
    assert_ne!(report["methods"]["focus"]["cost"], plain["methods"]["focus"]["cost"]);
    let file = |format: &str| std::fs::read_to_string(folder.join(format!("out/report.{format}"))).unwrap();
    assert_eq!(read_json(folder.join("out/report.json")), report);
    assert!(file("csv").contains("Image by category,'=1+1 & <b>_|,FOCUS,"));
    assert!(file("md").contains("| =1+1 \\& \\<b\\>\\_\\| |"));
    assert!(file("tex").contains("=1+1 \\& $<$b$>$\\_$|$ & 1 &"));
}

#[test]
fn results_of_version_1_open() {
    let folder = root("tests/fixtures/formats/eval-v1");
    let report = run_json(tempfile::tempdir().unwrap().path(), &["report", folder.to_str().unwrap()]);
    let stored = read_json(folder.join("report.json"));
    assert_eq!(report["leakage"], stored["leakage"]);
    assert_eq!(Tuned::read(&folder).unwrap().unwrap().first.number(Parameter::Lambda), stored["tuning"]["lambda"]);
}

fn tune(folder: &Path, data: &str, out: &str, flags: &[&str]) -> Value {
    let model = tiny("qwen2_5_vl");
    let start = [
        "tune",
        data,
        "--out",
        out,
        "--model",
        &model,
        "--similarity",
        "tower",
        "--noises",
        "uniform,impulse",
        "--lambdas",
        "0.3,1",
    ];
    run_json(folder, &[&start[..], flags].concat())
}

fn ids(rows: &[Value]) -> BTreeSet<String> {
    rows.iter().map(|row| row["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn tuning_takes_the_most_accurate_setting_and_reports_on_other_rows() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    write_pairs(folder, "pairs.jsonl", 4..34);
    let report = tune(folder, "pairs.jsonl", "out", &[]);
    let (tuning, rest) = (&report["tuning"], json_lines(folder.join("out/rows.jsonl")));
    let used = ids(tuning["rows"].as_array().unwrap());
    assert!(used.len() == 3 && rest.len() == 27 && used.is_disjoint(&ids(&rest)));
    let scores: Vec<f64> =
        tuning["grid"].as_array().unwrap().iter().map(|point| point["score"]["value"].as_f64().unwrap()).collect();
    let best = tuning["score"]["value"].as_f64().unwrap();
    assert!(
        scores.len() == 44 && scores.iter().all(|&score| score <= best) && scores.iter().any(|&score| score < best)
    );
    assert!(["noise", "lambda", "alpha"].iter().all(|name| report["settings"][name] == tuning[name]));
    assert_eq!(std::fs::read_to_string(folder.join("out/report.md")).unwrap().matches("Ablation of").count(), 3);
    assert_eq!(tune(folder, "pairs.jsonl", "out", &[]), report);
    assert_eq!(run_json(folder, &["report", "out"]), report);
    assert_ne!(
        ids(tune(folder, "pairs.jsonl", "seeded", &["--seed", "1"])["tuning"]["rows"].as_array().unwrap()),
        used
    );

    // Two rows of the validation file are in the data too.
    write_pairs(folder, "validation.jsonl", 32..36);
    let report = tune(folder, "pairs.jsonl", "apart", &["--validation", "validation.jsonl"]);
    assert_eq!((&report["rows"]["scored"], &report["tuning"]["score"]["n"]), (&json!(28), &json!(4)));
    let point = &report["tuning"]["grid"][40];
    let alone = evaluate(
        folder,
        "validation.jsonl",
        "point",
        &["--noise", "impulse", "--lambda", "1", "--alpha", &point["alpha"].to_string()],
    );
    assert_eq!(alone["methods"]["focus"]["scores"]["accuracy"], point["score"]);
}

#[test]
fn twins_stay_on_one_side_of_the_split() {
    let folder = tempfile::tempdir().unwrap();
    let used = ids(tune(folder.path(), &data("muirbench"), "out", &[])["tuning"]["rows"].as_array().unwrap());
    assert!([["0", "3"], ["1", "2"]].iter().any(|twins| used.iter().eq(twins)));
}

#[test]
fn a_bad_row_is_tried_again() {
    let folder = copy_of("../data/own");
    let whole = evaluate(folder.path(), "pairs.csv", "whole", &[]);
    std::fs::remove_file(folder.path().join("2.png")).unwrap();
    assert_eq!(evaluate(folder.path(), "pairs.csv", "out", &[])["rows"]["bad"], 2);
    std::fs::copy(data("own/2.png"), folder.path().join("2.png")).unwrap();
    assert_eq!(evaluate(folder.path(), "pairs.csv", "out", &[]), whole);
}

#[test]
fn a_changed_image_is_neither_resumed_over_nor_opened_as_its_row() {
    let (temporary, model) = (copy_of("../data/own"), tiny("qwen2_5_vl"));
    let folder = temporary.path();
    let whole = evaluate(folder, "pairs.csv", "out", &[]);
    let (plan, row): (EvalPlan, _) =
        (parse(&read_json(folder.join("out/eval.json"))), parse(&json_lines(folder.join("out/rows.jsonl"))[0]));
    std::fs::copy(data("own/5.png"), folder.join("0.png")).unwrap();
    let arguments = ["eval", "pairs.csv", "--out", "out", "--model", &model, "--similarity", "tower"];
    assert_fails(folder, &arguments, &["an image of pairs.csv, line 2 has changed"]);
    assert_says(plan.inputs(&row, &Control::default()), &["have changed"]);
    std::fs::copy(data("own/0.png"), folder.join("0.png")).unwrap();
    assert_eq!(evaluate(folder, "pairs.csv", "out", &[]), whole);
    assert_eq!(plan.inputs(&row, &Control::default()).unwrap().pictures.len(), 2);
}

#[test]
fn reading_the_data_can_be_cancelled() {
    let (request, control) =
        (EvalRequest::new(data("own/pairs.csv").into(), "out".into(), Settings::default()), Control::default());
    control.cancel();
    assert_eq!(Evaluation::prepare(request, &control).err(), Some(leakscope::Error::Cancelled));
}
