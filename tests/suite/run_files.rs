//! Run files, and what is exported from them.

use crate::common::*;
use leakscope::internal::*;
use std::io::{Cursor, Read, Write};

fn run_of(prompt: &str) -> Run {
    let mut session = session("smolvlm");
    let mut run = Run::new(compare(
        &mut session,
        &Request {
            system: Some(prompt.into()),
            turns: vec![Exchange { question: prompt.into(), answer: prompt.into() }],
            prompt: prompt.into(),
            ..request()
        },
    ));
    let probe = ProbeRequest { captions: [Some(prompt.into()), Some("other".into())], ..probe_request() };
    run.probe = Some(([0, 1], session.probe(&probe, &Control::default()).unwrap().into()));
    run
}

fn with_manifest(file: &[u8], edit: impl Fn(&mut serde_json::Value)) -> Vec<u8> {
    let (mut old, mut new) =
        (zip::ZipArchive::new(Cursor::new(file)).unwrap(), zip::ZipWriter::new(Cursor::new(Vec::new())));
    for index in 0..old.len() {
        let (mut entry, mut bytes) = (old.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        if index == 0 {
            let mut manifest = serde_json::from_slice(&bytes).unwrap();
            edit(&mut manifest);
            bytes = manifest.to_string().into();
        }
        new.start_file(entry.name().unwrap(), zip::write::SimpleFileOptions::default()).unwrap();
        new.write_all(&bytes).unwrap();
    }
    new.finish().unwrap().into_inner()
}

#[test]
fn a_round_trip_keeps_the_results_and_every_alpha() {
    let run = run_of("Déjà 猫 🙂?");
    let opened = Run::from_bytes(&run.to_bytes().unwrap()).unwrap();
    assert_eq!(comparison_json(&opened.comparison, 5), comparison_json(&run.comparison, 5));
    assert_eq!((&opened.comparison.request, &opened.probe), (&run.comparison.request, &run.probe));
    for (stored, full) in opened.comparison.steps.iter().zip(&run.comparison.steps) {
        assert!(stored.logits.is_stored());
        for alpha in (0..=200).map(|step| f64::from(step) / 20.0) {
            assert_eq!(stored.logits.greedy(alpha), full.logits.greedy(alpha));
        }
    }
    assert!(opened.to_bytes().unwrap() == run.to_bytes().unwrap());
}

#[test]
fn version_1_opens_whole() {
    let path = root("tests/fixtures/formats/run-v1.leakscope");
    let (run, expected) = (open_run(&path).unwrap(), read_json(root("tests/fixtures/oracle/two-images.json")));
    assert_eq!(run.comparison.text(), expected["focus"]["text"]);
    assert_eq!(run.comparison.request.pictures[1], Picture::open(&root("assets/coffee.png")).unwrap());
    assert_eq!(run.probe.unwrap().1.questions.len(), 12);
    assert!(path.metadata().unwrap().len() < 10_000_000);
}

#[test]
fn version_6_opens_with_its_turns() {
    let run = open_run(&root("tests/fixtures/formats/run-v6-turns.leakscope")).unwrap();
    let Comparison { request, recipe, prompt_ids, steps, .. } = run.comparison;
    let expected = &experiments("smolvlm")["conversations"][3];
    assert_eq!(request.system, parse(&expected["system"]));
    assert_eq!(request.turns, turns(&expected["turns"]));
    assert_eq!(serde_json::json!(prompt_ids), expected["prompt_ids"]);
    let names: Vec<String> = recipe.passes().iter().map(|pass| pass.name.to_string()).collect();
    assert_eq!(names, ["baseline", "f_1", "f_2", "f_noise"]);
    assert_eq!(steps.len(), 3);
    assert_eq!(run.probe.unwrap().1.system, request.system);
    assert_eq!(run.watched[0].text, "box");
    assert_eq!(run.chain.unwrap().system, request.system);
}

#[test]
fn a_run_with_passes_of_its_own_is_stored_and_exported_by_their_names() {
    let file = with_manifest(&Run::new(compare(&mut session("smolvlm"), &request())).to_bytes().unwrap(), |run| {
        let pass = &mut run["recipe"]["passes"][2];
        pass["name"] = "f_<turned>".into();
        pass["views"].as_array_mut().unwrap().reverse();
        pass["edits"] = experiments("smolvlm")["edits"][1].clone();
    });
    let run = Run::from_bytes(&file).unwrap();
    assert_eq!(Run::from_bytes(&run.to_bytes().unwrap()).unwrap().comparison.recipe, run.comparison.recipe);
    let folder = tempfile::tempdir().unwrap();
    for (name, written) in [
        ("a.json", "\"f_<turned>\":"),
        ("a.csv", ",f_<turned>,"),
        ("a.svg", "&#60;turned&#62;"),
        ("a.html", "f_&lt;turned&gt;"),
    ] {
        export(&run, &folder.path().join(name), ExportOptions::default(), &Outputs::default()).unwrap();
        assert!(std::fs::read_to_string(folder.path().join(name)).unwrap().contains(written), "{name}");
    }
}

#[test]
fn newer_damaged_and_oversized_files_are_explained() {
    let file = run_of("Which?").to_bytes().unwrap();
    assert_says(Run::from_bytes(&with_manifest(&file, |run| run["version"] = 99.into())), &["version 99", "update"]);
    assert_says(Run::from_bytes(&with_manifest(&file, |run| run["steps"][0]["ids"][0] = 9999.into())), &["damaged"]);
    assert_says(Run::from_bytes(&with_manifest(&file, |run| run["probe"][0][1] = 2.into())), &["damaged"]);
    let passes: [fn(&mut serde_json::Value); 4] = [
        |passes| passes[1]["views"][0]["image"] = 2.into(),
        |passes| passes[1]["name"] = "f_3".into(),
        |passes| passes[0]["name"] = "f_other".into(),
        |passes| _ = passes.as_array_mut().unwrap().pop(),
    ];
    for damage in passes {
        assert_says(Run::from_bytes(&with_manifest(&file, |run| damage(&mut run["recipe"]["passes"]))), &["damaged"]);
    }
    let without_a_pass = |run: &mut serde_json::Value| {
        run["probe"][1]["questions"][11]["letters"]["logits"].as_object_mut().unwrap().remove("f_2");
    };
    assert_says(Run::from_bytes(&with_manifest(&file, without_a_pass)), &["damaged"]);
    assert_says(Run::from_bytes(&file[..file.len() / 2]), &["damaged"]);
    let mut flipped = file.clone();
    flipped[file.len() / 2] ^= 1;
    assert_says(Run::from_bytes(&flipped), &["damaged"]);
    let huge = tempfile::NamedTempFile::new().unwrap();
    huge.as_file().set_len(2_000_000_001).unwrap();
    assert_says(open_run(huge.path()), &["limit of 2 GB"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_during_saving_leaves_the_old_file() {
    use std::os::unix::process::ExitStatusExt;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.leakscope");
    run_of("Old").save(&path, &Outputs::default()).unwrap();
    // The kernel kills the process when its write passes the size limit. The cache's folder cannot be made.
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "ulimit -c 0; ulimit -f 8; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_leakscope"), "compare"]);
    shell.args([&tiny("images/wide.png"), "--prompt", "New", "--model", &tiny("smolvlm"), "--force", "--save"]);
    shell.arg(&path).env("LEAKSCOPE_CONFIG", path.join("none"));
    assert!(shell.env("LEAKSCOPE_CACHE", path.join("none")).output().unwrap().status.signal().is_some());
    assert_eq!(folder.path().read_dir().unwrap().count(), 2, "the kill came while the new file was written");
    assert_eq!(open_run(&path).unwrap().comparison.request.prompt, "Old");
}

#[test]
fn users_text_stays_text_in_every_export() {
    let prompt = "=1+1 <script>alert(\"x\")</script> & 'y'";
    let (folder, run) = (tempfile::tempdir().unwrap(), run_of(prompt));
    run.save(&folder.path().join("run.leakscope"), &Outputs::default()).unwrap();
    let exported = |name: &str| {
        stdout(command(folder.path(), &["export", "run.leakscope", "--out", name]).output().unwrap());
        std::fs::read(folder.path().join(name)).unwrap()
    };
    let json: serde_json::Value = serde_json::from_slice(&exported("a.json")).unwrap();
    assert_eq!((&json["prompt"], &json["steps"]), (&prompt.into(), &comparison_json(&run.comparison, 5)["steps"]));

    let rows: Vec<_> = csv::Reader::from_reader(&exported("a.csv")[..]).into_records().map(Result::unwrap).collect();
    assert!(rows[0][11].starts_with(&format!("System: {prompt}\nEarlier question: ")));
    assert!(rows.len() >= 8 * 5 * 5 && rows.iter().all(|row| row[8] == format!("'{prompt}")));

    let svg = String::from_utf8(exported("a.svg")).unwrap();
    let document = resvg::usvg::roxmltree::Document::parse(&svg).unwrap();
    assert!(document.descendants().any(|node| node.text().is_some_and(|text| text.contains(prompt))));
    assert!(document.descendants().all(|node| !node.has_tag_name("script")));

    let html = String::from_utf8(exported("a.html")).unwrap();
    assert!(html.contains("&lt;script&gt;") && !html.contains("<script") && !html.contains("src=\"http"));

    let figure = image::load_from_memory(&exported("a.PNG")).unwrap().into_luma8();
    // The last line holds only text.
    assert!(figure.width() > 1500 && figure.rows().rev().take(80).flatten().any(|pixel| pixel[0] < 100));
}

#[test]
fn version_6_opens_with_its_traces() {
    let run = open_run(&root("tests/fixtures/formats/run-v6-traces.leakscope")).unwrap();
    let expected = traces("internvl");
    let trace = run.trace(Side::Baseline).unwrap();
    let stored = trace_json(&trace, &run.asked_images(), None, std::num::NonZeroUsize::MIN);
    assert!(trace_error(&stored, &expected) < 0.001);
    assert_eq!(
        (&stored["asked"], &stored["cut_replies"][0]["knockout"]["image"]),
        (&serde_json::json!([1, 3]), &2.into())
    );
    let (_, probe) = run.probe.as_ref().unwrap();
    let probe = probe_json(probe, &run.leaks, 0.4, &run.comparison.model);
    check_leak(&probe["leak"], &expected["leak"]["baseline"]);
    check_leak(&probe["leak_method"], &expected["leak"]["focus"]);
}

#[test]
fn a_trace_that_does_not_fit_its_run_is_refused() {
    let file = std::fs::read(root("tests/fixtures/formats/run-v6-traces.leakscope")).unwrap();
    for (pointer, value) in [
        ("/traces/0/knockouts/0/change", serde_json::json!([0.5])),
        ("/traces/0/regions/0/blocks/0/alone", serde_json::json!([])),
        ("/traces/0/lenses/0/step", 99.into()),
        ("/traces/0/depth", 0.into()),
        ("/traces/0/images", 4.into()),
        ("/asked", serde_json::json!([3])),
    ] {
        let damaged = with_manifest(&file, |manifest| *manifest.pointer_mut(pointer).unwrap() = value.clone());
        assert_says(Run::from_bytes(&damaged), &["damaged"]);
    }
}

#[test]
fn version_6_opens_with_its_studies() {
    let file = std::fs::read(root("tests/fixtures/formats/run-v6-studies.leakscope")).unwrap();
    let run = Run::from_bytes(&file).unwrap();
    assert_eq!((run.selection.step, run.pins.len(), run.captions.own[&0].as_str()), (Some(2), 1, "a red square"));
    assert_eq!((run.studies.sweeps[0].runs_done(), run.studies.matrices[0].readings.len()), (11, 1));
    assert_eq!(run.studies.controls.unwrap().controls.original.answer, run.comparison.text());
    let damaged = with_manifest(&file, |manifest| manifest["captions"]["own"]["7"] = "x".into());
    assert_says(Run::from_bytes(&damaged), &["damaged"]);
}
