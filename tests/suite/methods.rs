//! Labels, contrast, delimiter scaling and isolation, from the library and from each command.

use crate::common::*;
use leakscope::internal::*;
use serde_json::{Value, json};
use std::path::Path;

const TOLERANCE: f32 = 1e-3;

fn method(name: &str) -> Settings {
    starting(&request().settings, name)
}

fn compare_command(folder: &Path, flags: &[&str]) -> Value {
    let (wide, tall, model) = (tiny("images/wide.png"), tiny("images/tall.png"), tiny("qwen2_vl"));
    let start =
        ["compare", &wide, &tall, "--prompt", "Describe the first image.", "--max-tokens", "8", "--model", &model];
    run_json(folder, &[&start[..], flags].concat())
}

#[test]
fn every_family_matches_transformers() {
    for family in FAMILIES {
        let expected = read_json(tiny(&format!("expected/{family}-methods.json")));
        let mut session = session(family);
        for case in list(&expected["cases"]) {
            let request = Request {
                pictures: parse::<Vec<String>>(&case["images"]).iter().map(|name| picture(name)).collect(),
                prompt: parse(&expected["prompt"]),
                settings: parse(&case["settings"]),
                ..Request::default()
            };
            let error = decoding_error(&comparison_json(&compare(&mut session, &request), 3), case);
            assert!(error < TOLERANCE, "{family} {} is off by {error}", case["settings"]);
            let effect = |step: &Value| (numbers(&step["final"])[0] - numbers(&step["baseline"])[0]).abs();
            // A positive gain hardly acts on two layers. The real model's test has one.
            let is_sharp = list(&case["steps"]).iter().any(|step| effect(step) > 10.0 * TOLERANCE);
            let is_faint = case["settings"]["method"] == "delimiter" && case["settings"]["gain"] == 8.0;
            assert!(is_sharp || is_faint, "{family} {} tests nothing", case["settings"]);
        }
    }
}

#[test]
fn only_masks_need_further_encodings() {
    for (name, passes) in [("contrast", 2), ("delimiter", 1), ("isolate", 1)] {
        let mut session = session("smolvlm");
        let request = request().with(varied(&method(name), json!({"labels": true})));
        let whole = compare(&mut session, &request);
        assert_eq!(session.engine.work.encodings, 2);
        assert_eq!(json!(request.answer_cost().unwrap()), json!({"passes": passes, "encodings": 2}));
        let alone = session.answer(&request, &Control::default()).unwrap();
        assert_eq!(
            (&alone.trace.reply, &alone.trace.prompt_ids[..]),
            (&whole.reply(Side::Method), &whole.prompt_ids[..])
        );
    }
    assert_eq!(json!(request().answer_cost().unwrap()), json!({"passes": 3, "encodings": 4}));
}

#[test]
fn contrasts_marks_are_where_the_answer_changes_within_the_cutoff() {
    let mut session = session("qwen2_vl");
    let start = compare(&mut session, &request().with(method("contrast")));
    let marks = start.alpha_marks();
    assert!(!marks.is_empty());
    for mark in marks {
        let alpha = mark.alpha + if mark.alpha > 1.0 { 1e-3 } else { -1e-3 };
        let fresh = compare(&mut session, &request().with(varied(&method("contrast"), json!({"alpha": alpha}))));
        assert_eq!(fresh.tokens()[mark.step], mark.token);
        assert!(fresh.tokens().starts_with(&start.at_alpha(alpha).unwrap().tokens()));
        let baseline = &fresh.steps[mark.step].logits.rows()[0];
        assert!(baseline.iter().all(|logit| (baseline[mark.token as usize] - logit).exp() >= 0.1));
    }
}

#[test]
fn letters_are_contrasted_without_a_cutoff() {
    let request = ProbeRequest { settings: varied(&method("contrast"), json!({"labels": true})), ..probe_request() };
    let mut session = session("qwen2_vl");
    let probe = session.probe(&request, &Control::default()).unwrap();
    let plain = session.probe(&probe_request(), &Control::default()).unwrap();
    for (question, plain) in probe.questions.iter().zip(&plain.questions) {
        assert_eq!(question.letters.prompt_ids == plain.letters.prompt_ids, !question.together);
        if let [baseline, swapped] = question.letters.logits.values().collect::<Vec<_>>()[..] {
            let expected: Vec<f32> = baseline.iter().zip(swapped).map(|(own, other)| 2.0 * own - other).collect();
            assert!(question.together && largest_difference(&probe.mixed(question, 1.0), &expected) < 1e-5);
        }
    }
    assert!(!format!("{}{:?}", probe.summary(1.0), probe.warnings(1.0)).to_lowercase().contains("focus"));
}

#[test]
fn flags_choose_the_method_and_a_copied_command_repeats_it() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let recipe = root("assets/recipes/edits.toml");
    for (flags, settings) in [
        (&["--labels"][..], json!({"method": "focus", "labels": true, "alpha": 0.4})),
        (&["--method", "contrast"], json!({"labels": false, "alpha": 1.0, "cutoff": true})),
        (&["--method", "contrast", "--alpha", "0.4", "--labels"], json!({"labels": true, "alpha": 0.4})),
        (&["--method", "delimiter"], json!({"gain": 8.0, "layers": [0, 3]})),
        (&["--method", "delimiter", "--gain", "-3", "--layers", "0"], json!({"gain": -3.0, "layers": [0, 0]})),
        (&["--method", "isolate"], json!({"method": "isolate", "layers": null})),
        (&["--recipe", recipe.to_str().unwrap()], json!({"method": "recipe", "alpha": 0.5, "cutoff": true})),
    ] {
        let first = compare_command(folder, &[flags, &["--save", "run.leakscope"]].concat());
        settings.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&first["settings"][name], value));
        let words =
            shlex::split(&CommandLine::compare(&open_own_run(folder, "run.leakscope").comparison).to_string()).unwrap();
        let again = run_json(folder, &words[1..].iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!((&again["steps"], &again["settings"]), (&first["steps"], &first["settings"]));
        for file in ["run.html", "run.svg", "run.csv"] {
            stdout(command(folder, &["export", "run.leakscope", "--out", file]).output().unwrap());
            let text = std::fs::read_to_string(folder.join(file)).unwrap();
            assert_eq!(text.contains("FOCUS"), first["settings"]["method"] == "focus", "{flags:?} {file}");
        }
    }
    let (image, model) = (tiny("images/wide.png"), tiny("smolvlm"));
    for (flags, words) in [
        (&["--gain", "2"][..], &["gain goes with", "delimiter"][..]),
        (&["--method", "contrast", "--layers", "0-1"], &["layers goes with"]),
        (&["--method", "isolate", "--layers", "3-1"], &["first layer"]),
        (&["--method", "isolate", "--layers", "7-9"], &["layers 0 to 1"]),
        (&["--method", "delimiter", "--gain", "nan"], &["gain is NaN"]),
        (&["--method", "recipe"], &["--recipe"]),
    ] {
        assert_fails(folder, &[&["compare", &image, "--prompt", "Hi", "--model", &model], flags].concat(), words);
    }
}

#[test]
fn one_eval_holds_methods_with_and_without_labels() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, pairs) = (temporary.path(), data("own/pairs.csv"));
    let run = |out: &str, flags: &[&str]| {
        evaluate(folder, &pairs, out, &[&["--task", "describe", "--max-tokens", "4", "--limit", "2"], flags].concat());
        json_lines(folder.join(out).join("rows.jsonl")).remove(1)["scored"]["verdicts"].take()
    };
    let together =
        run("all", &["--method", "contrast,contrast+labels,labels,focus+lambda=0.6,isolate,delimiter+gain=-2"]);
    let labelled = run("labelled", &["--method", "contrast", "--labels", "--alpha", "1"]);
    assert_eq!(together["contrast+labels"], labelled["contrast"]);
    assert_eq!(together["baseline+labels"]["leak"], labelled["baseline"]["leak"]);
    assert_ne!(together["contrast+labels"]["leak"], together["contrast"]["leak"]);
    assert_eq!(together["focus+lambda=0.6"], run("focus", &["--method", "focus", "--lambda", "0.6"])["focus"]);
    assert_eq!(together["delimiter+gain=-2"], run("gain", &["--method", "delimiter", "--gain", "-2"])["delimiter"]);
    let report = std::fs::read_to_string(folder.join("all/report.md")).unwrap();
    assert!(
        report.contains("| Contrast + labels |") && report.contains("Lee, Park") && report.contains("leakscope's own")
    );
    let again =
        ["eval", &pairs, "--out", "focus", "--model", &tiny("qwen2_5_vl"), "--task", "describe", "--max-tokens", "4"];
    let flags = ["--limit", "2", "--method", "focus", "--lambda", "0.6", "--labels"];
    assert_fails(folder, &[&again[..], &flags].concat(), &["was started with", "labels"]);
}

#[test]
fn tuning_searches_each_methods_own_parameters() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, pairs, model) = (temporary.path(), data("own/pairs.csv"), tiny("qwen2_5_vl"));
    let start = [&*pairs, "--model", &model, "--similarity", "tower", "--limit", "3"];
    let flags = ["--out", "tuned", "--method", "contrast+labels,delimiter,isolate", "--gains", "-8,1"];
    let output = command(folder, &[&["tune"], &start[..], &flags, &["--json"]].concat()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("at least 30 rows"));
    let report: Value = serde_json::from_str(&stdout(output)).unwrap();
    assert!(report["warnings"].to_string().contains("at least 30 rows") && report["tuning"]["lambda"].is_number());
    let tuned_row = report["tuning"]["rows"][0]["row"].as_u64().unwrap() as usize - 1;
    for (name, fields, points) in
        [("contrast+labels", &["alpha"][..], 11), ("delimiter", &["gain", "layers"], 6), ("isolate", &["layers"], 3)]
    {
        let search = &report["tuning"]["methods"][name];
        let grid = list(&search["grid"]);
        assert!(grid.len() == points && grid[0].as_object().unwrap().len() == fields.len() + 1, "{search}");
        assert!(grid.iter().all(|point| point["score"]["value"].as_f64() <= search["score"]["value"].as_f64()));
        fields.iter().for_each(|field| assert_eq!(report["methods"][name]["settings"][field], search[field]));
        // A point's score is what eval gives with those values.
        let last = &grid[points - 1];
        let value = |field: &&str| {
            format!("+{field}={}", numbers(&last[field]).iter().map(f32::to_string).collect::<Vec<_>>().join("-"))
        };
        let named = name.to_owned() + &fields.iter().map(value).collect::<String>();
        run_json(folder, &[&["eval"], &start[..], &["--out", name, "--method", &named]].concat());
        let row = &json_lines(folder.join(name).join("rows.jsonl"))[tuned_row];
        let accuracy = 100.0 * numbers(&row["scored"]["verdicts"][&named]["scores"]["accuracy"])[0];
        assert!((accuracy - numbers(&last["score"]["value"])[0]).abs() < 1e-3, "{named}");
    }
}

#[test]
fn controls_try_no_seeds_where_nothing_is_random() {
    let mut session = session("smolvlm");
    let controls =
        session.controls(&request().with(method("contrast")), Some(&probe_request()), &Control::default()).unwrap();
    assert!(controls.seeds.is_empty() && controls.swapped.is_some() && controls.ordinals.is_none());
    assert!(controls.sentence().starts_with("Contrast") && controls.sentence().contains("seeds were not tried"));
    let sampled = request().with(varied(&method("contrast"), json!({"temperature": 0.5})));
    assert_eq!(session.controls(&sampled, None, &Control::default()).unwrap().seeds.len(), 3);
}

#[test]
fn a_chains_step_with_several_images_uses_the_method() {
    let mut session = session("qwen2_vl");
    let labelled = varied(&method("contrast"), json!({"labels": true}));
    let targeted = varied(&method("targeted"), json!({"target": 2}));
    for (settings, direct) in
        [(labelled.clone(), labelled), (method("isolate"), method("isolate")), (method("targeted"), targeted)]
    {
        let question = "What is in the second image?";
        let mut chain = ChainRequest::new(request().pictures, "Describe them.", settings.clone());
        chain.given = vec![ChainStep::asking(question.into(), [0, 1])];
        let steps = session.chain(&chain, &Control::default()).unwrap().steps;
        let expected = compare(&mut session, &Request { prompt: question.into(), ..request().with(direct) });
        assert!(!steps[0].answer.is_empty() && expected.text().trim().starts_with(&steps[0].answer));
        assert_eq!((steps[0].method, steps[0].labels), (settings.spec.method, settings.spec.labels));
        assert_eq!((steps[1].method, steps[1].labels), (Method::Baseline, false));
    }
}

#[test]
fn a_chain_says_which_images_it_asked_about() {
    let mut session = session("smolvlm");
    let pictures = ["wide.png", "tall.png", "large.png"].map(picture).to_vec();
    for (question, max_steps, asked, unseen) in [
        ("What is in the second image?", 6, "about image 2 alone.", Some("No step saw images 1 and 3.")),
        ("What differs?", 2, "about images 1 and 2 and", Some("No step saw image 3.")),
        ("What differs?", 3, "about each image and", None),
    ] {
        let request = ChainRequest { max_steps, ..ChainRequest::new(pictures.clone(), question, request().settings) };
        let notes = session.chain(&request, &Control::default()).unwrap().notes();
        assert!(notes[0].contains(asked) && notes.get(1).map(String::as_str) == unseen, "{notes:?}");
    }
}

#[test]
fn what_was_stored_with_methods_and_recipes_opens_whole() {
    let (folder, formats) = (tempfile::tempdir().unwrap(), root("tests/fixtures/formats"));
    let recipe = OwnRecipe::parse(&std::fs::read_to_string(formats.join("recipe-v1.toml")).unwrap(), "it").unwrap();
    let run = open_run(&formats.join("run-v6-recipe.leakscope")).unwrap();
    assert_eq!(
        (run.comparison.settings().spec.own_recipe.as_ref(), run.comparison.settings().spec.labels),
        (Some(&recipe), true)
    );
    assert_eq!(*run.comparison.recipe, recipe.plan(Images::of(2, &[])).unwrap());
    export(&run, &folder.path().join("run.json"), ExportOptions::default(), &Outputs::default()).unwrap();
    let others = read_json(folder.path().join("run.json"))["other_answers"].take();
    assert!(list(&others).len() > 2 && list(&others).iter().all(|other| other["leak"]["evidence"].is_array()));

    let synthesis = Synthesis::read(&formats.join("synth-v3-evidence")).unwrap();
    assert!(synthesis.kept().count() > 0 && synthesis.kept().all(|record| record.evidence[0][0].source.is_some()));
}
