//! The audit: its questions, its figures, its folders, and the servers' faults that it must expose.

use crate::common::*;
use crate::stand_in::{Response, StandIn, completion, failure, without_every_second};
use leakscope::internal::*;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

fn spec(images: &[usize], rows: usize) -> AuditSpec {
    AuditSpec { images: images.into(), rows, ..AuditSpec::default() }
}

fn rows(spec: AuditSpec) -> Vec<Row> {
    Dataset::planted(Generator::new(spec, None).unwrap()).rows().map(Result::unwrap).collect()
}

fn audit_of(server: &StandIn, folder: &Path, out: &str, flags: &[&str]) -> Value {
    run_json(folder, &[&["audit", "--out", out, "--endpoint", &server.address], flags].concat())
}

fn count(figure: &Value) -> f64 {
    (figure["value"].as_f64().unwrap() * figure["n"].as_f64().unwrap() / 100.0).round()
}

#[test]
fn every_question_is_read_as_it_is_meant_and_no_two_images_share_a_fact() {
    let picture = picture("wide.png");
    for seed in 0..3 {
        for row in rows(AuditSpec { seed, ..spec(&[2, 3, 8, 12, 32], 400) }) {
            let Ok(Case::Planted(planted)) = row.case else { panic!("{}", row.id) };
            let images = planted.images.len();
            let asked =
                Request { pictures: vec![picture.clone(); images], prompt: planted.prompt.clone(), ..request() }
                    .asked();
            let meant = planted.place.map_or(Vec::from_iter(0..images), |place| vec![place]);
            assert_eq!((asked.images, asked.is_each), (meant, planted.place.is_none()), "{}", planted.prompt);
            assert_eq!(BTreeSet::from_iter(planted.facts.concat()).len(), planted.facts.concat().len(), "{}", row.id);
        }
    }
}

#[test]
fn the_usual_audit_is_balanced_and_a_shorter_one_is_its_start() {
    let all = rows(AuditSpec::default());
    let mut by_kind_and_count: BTreeMap<_, usize> = BTreeMap::new();
    let mut by_place: BTreeMap<_, usize> = BTreeMap::new();
    let mut equal_sizes = 0;
    for row in &all {
        let Ok(Case::Planted(planted)) = &row.case else { panic!() };
        *by_kind_and_count.entry((row.category.clone(), planted.images.len())).or_default() += 1;
        *by_place.entry((planted.images.len(), planted.place)).or_default() += 1;
        equal_sizes += usize::from(planted.has_equal_sizes.unwrap());
    }
    assert_eq!(Vec::from_iter(by_kind_and_count.into_values()), [8; 27]);
    assert!(by_place.iter().all(|(&(images, place), &asked)| asked == if place.is_some() { 64 / images } else { 8 }));
    assert_eq!(equal_sizes, all.len() / 2);
    let keys = |rows: &[Row]| Vec::from_iter(rows.iter().take(30).map(|row| row.case.as_ref().unwrap().images_hash()));
    assert_eq!(keys(&rows(spec(&[2, 4, 8], 30))), keys(&all));
    assert_ne!(keys(&rows(AuditSpec { seed: 1, ..AuditSpec::default() })), keys(&all));
}

#[test]
fn a_server_that_drops_every_second_image_is_exposed() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, flags) = (temporary.path(), ["--images=2", "--rows=36", "--method=alone"]);
    let sound = audit_of(&StandIn::reading(spec(&[2], 36), |all| all), folder, "sound", &flags);
    assert_eq!(["right", "leaked"].map(|score| count(&sound["methods"]["baseline"][score])), [36.0, 0.0]);
    assert!(sound["finding"].as_str().unwrap().starts_with("stand-in took no other image's fact in the 36 questions"));

    let faulty = audit_of(&StandIn::reading(spec(&[2], 36), without_every_second), folder, "faulty", &flags);
    // Each of eight kinds asks twice about either place. A thing that is there and is denied is lost, and no leak.
    let by_place =
        |place: &str| ["right", "leaked", "lost"].map(|score| count(&faulty["by_place"][place]["baseline"][score]));
    assert_eq!([by_place("1"), by_place("2")], [[16.0, 0.0, 0.0], [0.0, 14.0, 16.0]]);
    assert_eq!(faulty["places_read"]["2"]["2"], json!({"n": 12, "read": [12, 0], "none": 0}));
    assert_eq!(count(&faulty["by_kind"]["each"]["baseline"]["lost"]), 4.0);
    assert_eq!((count(&faulty["methods"]["alone"]["right"]), &faulty["ranking"]), (36.0, &json!(["alone"])));

    let paired = run_json(folder, &["report", "sound", "faulty", "--out=both.pdf"]);
    let difference = &paired["difference"]["methods"]["baseline"];
    assert_eq!(["right", "leaked"].map(|score| count(&difference[score])), [-20.0, 14.0]);
    assert!(paired["finding"].as_str().unwrap().starts_with("A (stand-in) mixes images up less than B"));
    assert!(folder.join("both.pdf").exists() && paired["fault"].is_null());
}

#[test]
fn fused_neighbours_are_laid_at_the_servers_door() {
    let fusing = |mut all: Vec<Picture>| {
        all.dedup_by_key(|picture| picture.pixels.dimensions());
        all
    };
    let temporary = tempfile::tempdir().unwrap();
    let (folder, flags) = (temporary.path(), ["--images=2", "--rows=36"]);
    audit_of(&StandIn::reading(spec(&[2], 36), fusing), folder, "server", &flags);
    audit_of(&StandIn::reading(spec(&[2], 36), |all| all), folder, "here", &flags);
    // A random model reads nothing, so a sound server's rows stand for those of a model here.
    edit_json(folder.join("here/eval.json"), |plan| plan["server"] = Value::Null);
    let paired = run_json(folder, &["report", "here", "server"]);
    assert_eq!(paired["fault"]["blame"], "server");
    assert!(
        paired["finding"].as_str().unwrap().contains("only where neighbouring images have equal sizes"),
        "{paired}"
    );
    assert_eq!(paired["difference"]["by_sizes"]["unequal"]["baseline"]["right"]["value"], 0.0);
}

#[test]
fn what_a_model_cannot_read_is_no_leak_and_no_all_clear() {
    let temporary = tempfile::tempdir().unwrap();
    // It names every word of the pool, and so always holds other images' facts.
    let words = Vec::from_iter(rows(spec(&[4], 8)).into_iter().flat_map(|row| match row.case {
        Ok(Case::Planted(planted)) => planted.facts.concat(),
        _ => Vec::new(),
    }));
    let server = StandIn::start(move |_| completion(&words.join(" "), |_| ()));
    let report = audit_of(&server, temporary.path(), "out", &["--images=4", "--rows=8"]);
    let baseline = &report["methods"]["baseline"];
    assert_eq!((count(&baseline["leaked"]), &baseline["leaked_of_readable"]), (0.0, &Value::Null));
    assert!(report["finding"].as_str().unwrap().ends_with("so whether it leaks cannot be told."));
}

#[test]
fn failed_and_cut_replies_are_errors_and_are_asked_again() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let mended = is_mended.clone();
    let server = StandIn::start(move |request| match request.pictures().len() {
        4 if !mended.load(Ordering::Relaxed) => failure(400, "", "At most 2 images may be provided"),
        8 if !mended.load(Ordering::Relaxed) => {
            completion("The", |json| json["choices"][0]["finish_reason"] = "length".into())
        }
        _ => completion("Nothing.", |_| ()),
    });
    let temporary = tempfile::tempdir().unwrap();
    let first = audit_of(&server, temporary.path(), "out", &["--rows=12"]);
    assert_eq!((&first["rows"]["bad"], &first["methods"]["baseline"]["right"]["n"]), (&json!(8), &json!(4)));
    let causes = first["bad_rows"].to_string();
    assert!(causes.contains("At most 2 images") && causes.contains("--max-tokens"));
    assert!(first["finding"].as_str().unwrap().contains("8 questions ended in an error"));
    is_mended.store(true, Ordering::Relaxed);
    assert_eq!(audit_of(&server, temporary.path(), "out", &["--rows=12"])["rows"]["scored"], 12);
    let elsewhere = StandIn::start(|_| completion("Nothing.", |_| ()));
    assert_fails(
        temporary.path(),
        &["audit", "--out=out", "--rows=12", "--endpoint", &elsewhere.address],
        &["was started with server"],
    );
    assert_fails(
        temporary.path(),
        &["audit", "--out=new", "--method=focus", "--endpoint", &server.address],
        &["weights"],
    );
    assert!(elsewhere.received().is_empty());
}

#[test]
fn a_broken_reply_is_one_error_and_a_server_without_vision_stops_the_audit() {
    let temporary = tempfile::tempdir().unwrap();
    let breaking = StandIn::start(|request| match request.pictures().len() {
        4 => Response { status: 200, headers: "Content-Length: 9999\r\n".into(), body: b"{".into() },
        _ => completion("Nothing.", |_| ()),
    });
    let rows = &audit_of(&breaking, temporary.path(), "broken", &["--rows=5"])["rows"];
    assert_eq!((&rows["scored"], &rows["bad"]), (&json!(4), &json!(1)));
    let blind = StandIn::start(|_| failure(400, "", "image input is not supported"));
    assert_fails(
        temporary.path(),
        &["audit", "--out=blind", "--endpoint", &blind.address],
        &["every question so far", "not supported"],
    );
    assert_eq!(json_lines(temporary.path().join("blind/rows.jsonl")).len(), 12);
}

#[test]
fn shards_and_a_resumed_audit_give_the_rows_of_a_whole_one() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, model) = (temporary.path(), tiny("smolvlm"));
    photos(folder, 3);
    let arguments = ["audit", "--model", &model, "--images=2,3", "--rows=14", "--max-tokens=3", "--photos=photos"];
    let arguments = [&arguments[..], &["--method=labels,focus,targeted,gate", "--verdicts"]].concat();
    let audit = |flags: &[&str]| run_json(folder, &[&arguments[..], flags].concat());
    let whole = audit(&["--out=whole"]);
    assert_eq!((&whole["rows"]["scored"], &whole["by_kind"]["photo"]["gate"]["right"]["n"]), (&json!(14), &json!(4)));
    let journal = std::fs::read_to_string(folder.join("whole/rows.jsonl")).unwrap();
    std::fs::write(folder.join("whole/rows.jsonl"), &journal[..journal.len() / 2]).unwrap();
    assert_eq!(audit(&["--out=whole"]), whole);
    assert_eq!(std::fs::read_to_string(folder.join("whole/rows.jsonl")).unwrap(), journal);
    assert_eq!(audit(&["--out=parts/1", "--shard=1/2"])["rows"]["scored"], 8);
    audit(&["--out=parts/2", "--shard=2/2"]);
    assert_eq!(run_json(folder, &["report", "parts", "--out=figure.svg"]), whole);
    assert_fails(folder, &[&arguments[..], &["--out=whole", "--seed=1"]].concat(), &["seed 0, not 1"]);
    audit(&["--out=other", "--seed=1"]);
    assert_fails(folder, &["report", "whole", "other"], &["same --seed"]);
}
