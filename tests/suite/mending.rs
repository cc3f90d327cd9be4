//! Long runs whose files or images changed between two sittings.

use crate::common::*;
use crate::exact_shortlist::exact_shortlist;
use leakscope::internal::*;
use serde_json::{Value, json};
use std::path::Path;

/// Each row has an image file of its own.
fn write_questions(folder: &Path, rows: usize) {
    let row = |row: usize| {
        std::fs::copy(data(&format!("own/{}.png", row % 8)), folder.join(format!("{row}.png"))).unwrap();
        format!("{row}.png,Is it {row}?,yes|no,A\n")
    };
    std::fs::write(
        folder.join("q.csv"),
        format!("images,question,options,answer\n{}", (1..=rows).map(row).collect::<String>()),
    )
    .unwrap();
}

fn edit_lines(path: &Path, edit: impl FnOnce(&mut Vec<&str>)) {
    let text = std::fs::read_to_string(path).unwrap();
    let mut lines = text.split_inclusive('\n').collect();
    edit(&mut lines);
    std::fs::write(path, lines.concat()).unwrap();
}

#[test]
fn lost_repeated_and_shuffled_lines_are_mended() {
    let folder = tempfile::tempdir().unwrap();
    write_questions(folder.path(), 6);
    let whole = evaluate(folder.path(), "q.csv", "out", &[]);
    let path = folder.path().join("out/rows.jsonl");
    let written = std::fs::read_to_string(&path).unwrap();
    let edits: [fn(&mut Vec<&str>); 4] = [
        |lines| _ = lines.remove(2),
        |lines| *lines = vec![lines[1], lines[3]],
        |lines| lines.insert(3, lines[1]),
        |lines| lines.reverse(),
    ];
    for edit in edits {
        edit_lines(&path, edit);
        assert_eq!(evaluate(folder.path(), "q.csv", "out", &[]), whole);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), written);
    }
}

#[test]
fn rows_that_an_earlier_release_misread_are_not_mixed_with_new_ones() {
    let folder = tempfile::tempdir().unwrap();
    let model = tiny("qwen2_5_vl");
    let choices = case("tables/choices.jsonl");
    evaluate(folder.path(), &choices, "choices", &[]);
    // As when the options were dropped, and a written reply was scored.
    edit_json(folder.path().join("choices/rows.jsonl"), |row| {
        row["scored"]["verdicts"]["baseline"]["letter_mass"] = Value::Null
    });
    edit_lines(&folder.path().join("choices/rows.jsonl"), |lines| lines.push("\n"));
    assert_fails(
        folder.path(),
        &["eval", &choices, "--out", "choices", "--model", &model],
        &["read otherwise", "another folder"],
    );

    evaluate(folder.path(), &data("mmiu"), "mmiu", &[]);
    edit_json(folder.path().join("mmiu/eval.json"), |plan| plan["version"] = 1.into());
    assert!(
        run_json(folder.path(), &["report", "mmiu"])["warnings"].to_string().contains("prompts for MMIU were wrong")
    );
    assert_fails(folder.path(), &["eval", &data("mmiu"), "--out", "mmiu", "--model", &model], &["another folder"]);
}

#[test]
fn tuning_resumes_after_bad_rows_are_mended() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let model = tiny("qwen2_5_vl");
    let arguments = ["tune", "q.csv", "--out", "out", "--model", &model, "--noises", "uniform", "--lambdas", "0.5"];
    let rows_in = |name: &str| json_lines(folder.join("out").join(name));
    let numbers =
        |name| rows_in(name).iter().map(|row| row["row"].as_u64().unwrap()).collect::<std::collections::BTreeSet<_>>();
    write_questions(folder, 30);
    (1..=30).for_each(|row| std::fs::write(folder.join(format!("{row}.png")), "damaged").unwrap());
    assert_fails(folder, &arguments, &["no row could be tuned on", "run again"]);
    let tuned_on = numbers("search.jsonl");

    let kept_bad = [*tuned_on.first().unwrap(), (1..).find(|row| !tuned_on.contains(row)).unwrap()];
    write_questions(folder, 30);
    kept_bad.iter().for_each(|row| std::fs::remove_file(folder.join(format!("{row}.png"))).unwrap());
    assert_eq!(run_json(folder, &arguments)["rows"], json!({"planned": 27, "scored": 26, "bad": 1, "weak": 26}));

    write_questions(folder, 30);
    let report = run_json(folder, &arguments);
    assert_eq!((&report["rows"]["scored"], numbers("search.jsonl")), (&json!(27), tuned_on.clone()));
    assert!(numbers("rows.jsonl").is_disjoint(&tuned_on));

    std::fs::copy(tiny("images/wide.png"), folder.join(format!("{}.png", tuned_on.last().unwrap()))).unwrap();
    assert_fails(folder, &arguments, &["has changed since it was tuned on"]);
}

/// Two MVBench rows, whose clip is a folder with a single frame.
fn write_clip(folder: &Path, frame: &str) {
    std::fs::create_dir_all(folder.join("video/clip")).unwrap();
    std::fs::copy(tiny(frame), folder.join("video/clip/1.png")).unwrap();
    let row = |text| json!({"video": "clip", "question": text, "candidates": ["x", "y"], "answer": "y"});
    std::fs::write(folder.join("clips.json"), json!([row("Is it x?"), row("Is it y?")]).to_string()).unwrap();
}

#[test]
fn a_video_that_changed_under_its_name_stops_a_resume() {
    let model = tiny("qwen2_5_vl");
    let evaluating = ["eval", "clips.json", "--out", "out", "--model", &model];
    let tuning = ["tune", "clips.json", "--out", "out", "--model", &model, "--noises", "uniform", "--lambdas", "0.5"];
    for (arguments, cause) in [(&evaluating[..], "since it was scored"), (&tuning[..], "since it was tuned on")] {
        let folder = tempfile::tempdir().unwrap();
        write_clip(folder.path(), "images/tall.png");
        let first = run_json(folder.path(), arguments);
        write_clip(folder.path(), "images/wide.png");
        assert_fails(folder.path(), arguments, &["has changed", cause]);
        write_clip(folder.path(), "images/tall.png");
        assert_eq!(run_json(folder.path(), arguments), first);
    }
}

#[test]
fn a_video_that_was_stored_by_its_name_resumes() {
    let folder = tempfile::tempdir().unwrap();
    write_clip(folder.path(), "images/tall.png");
    let first = evaluate(folder.path(), "clips.json", "out", &[]);
    // The hash of a row with this clip, as version 6 computed it.
    let stored = blake3::hash(blake3::hash(b"Some(\"clip\") None None None").as_bytes()).to_hex();
    let path = folder.path().join("out/rows.jsonl");
    let mut rows = json_lines(path.clone());
    rows.iter_mut().for_each(|row| row["scored"]["images_hash"] = stored[..16].into());
    std::fs::write(&path, rows.iter().map(|row| format!("{row}\n")).collect::<String>()).unwrap();
    assert_eq!(evaluate(folder.path(), "clips.json", "out", &[]), first);
}

fn synthesise(folder: &Path, model: &str) -> Synthesis {
    std::fs::create_dir_all(folder.join("images")).unwrap();
    (0..4).for_each(|image| {
        _ = std::fs::copy(data(&format!("own/{image}.png")), folder.join(format!("images/{image}.png")))
    });
    run_json(folder, &["synth", "images", "--out", "out", "--count", "1", "--model", model]);
    Synthesis::read(&folder.join("out")).unwrap()
}

#[test]
fn a_synthesis_finds_a_lost_pair_and_refuses_a_lost_profile() {
    let folder = tempfile::tempdir().unwrap();
    let model = tiny("smolvlm");
    let pairs = |synthesis: Synthesis| {
        synthesis.connections.iter().map(|each| each.pair).collect::<std::collections::BTreeSet<_>>()
    };
    let whole = pairs(synthesise(folder.path(), &model));
    edit_lines(&folder.path().join("out/connections.jsonl"), |lines| _ = lines.remove(1));
    assert_eq!(pairs(synthesise(folder.path(), &model)), whole);
    edit_lines(&folder.path().join("out/profiles.jsonl"), |lines| _ = lines.remove(1));
    assert_fails(
        folder.path(),
        &["synth", "images", "--out", "out", "--model", &model],
        &["profiles.jsonl has lost a line"],
    );
}

#[test]
fn a_synthesis_takes_in_a_mended_image() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    photos(folder, 4);
    std::fs::write(folder.join("photos/1.png"), "damaged").unwrap();
    let arguments = ["synth", "photos", "--out", "out", "--count", "1", "--model", &tiny("smolvlm")];
    let before = run_json(folder, &arguments);
    assert_eq!((list(&before["bad_images"]).len(), &before["pairs"]), (1, &json!(3)));
    std::fs::copy(data("own/1.png"), folder.join("photos/1.png")).unwrap();
    let after = run_json(folder, &arguments);
    assert_eq!((&after["bad_images"], &after["pairs"]), (&json!([]), &json!(6)));
}

#[test]
fn the_training_files_name_a_model_that_loads_and_ask_as_we_do() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = dunce::canonicalize(temporary.path()).unwrap();
    std::fs::rename(copy_of("internvl").keep(), folder.join("model")).unwrap();
    let mut synthesis = synthesise(&folder, "model");
    let recipe = || std::fs::read_to_string(folder.join("out/lora.yaml")).unwrap();
    assert!(recipe().contains(&format!("model_name_or_path: {}\n", json!(folder.join("model")))));
    assert!(recipe().contains("template: \"intern_vl\"\ndefault_system: \"\"\n"));

    let stored = Synthesis::read(&root("tests/fixtures/formats/synth-v3")).unwrap();
    synthesis.records = vec![stored.records[0].clone()];
    let record = &mut synthesis.records[0];
    (record.images, record.dropped, record.question, record.answer) = (vec![1, 0], None, "Which?".into(), "Red".into());
    synthesis.plan.model.name = "owner/model@v2".into();
    synthesis.plan.model.revision = Some("0123".into());
    std::fs::remove_file(folder.join("out/lora.yaml")).unwrap();
    synthesis.write_training_files(Replace::OnlyOurs).unwrap();
    assert!(recipe().contains("model_name_or_path: \"owner/model\"\nmodel_revision: \"0123\"\n"));
    let asked = json_lines(folder.join("out/train.jsonl"))[0]["messages"][0]["content"].clone();
    assert!(asked.as_str().unwrap().starts_with("<image>\n<image>\nWhich?\n"));
    for name in ["out/train.jsonl", "out/llava.json"] {
        let question = &run_json(&folder, &["eval", name, "--preview"])["preview"][0]["questions"][0];
        assert_eq!(
            [&question["prompt"], &question["right"][0]],
            ["{1}{2}Which?\nAnswer with one word, number or letter.", "Red"]
        );
    }
}

#[test]
fn many_images_get_nearly_the_exact_shortlist_with_progress() {
    let value = |seed: usize, axis: usize| (step_seed(seed as u64, axis) % 1000) as f32;
    let embedding =
        |image: usize| (0..24).map(|axis| value(image % 30, axis) + 0.5 * value(1000 + image, axis)).collect();
    let profiles: Vec<Profile> =
        (0..700).map(|image| Profile { embedding: embedding(image), ..Profile::default() }).collect();
    let (sender, stages) = std::sync::mpsc::channel();
    let found = shortlist(&profiles, &Control::new(move |progress| _ = sender.send(progress.stage))).unwrap();
    assert!(stages.try_iter().any(|stage| stage.contains("similar images")));
    assert_eq!(found, shortlist(&profiles, &Control::default()).unwrap());
    let exact = exact_shortlist(&profiles);
    assert!(exact.iter().filter(|pair| found.contains_key(*pair)).count() * 100 >= exact.len() * 99);
}
