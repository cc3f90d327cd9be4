//! Adapters, the chain and synthesis, against tools/fixtures/extras.py.

use crate::common::*;
use leakscope::internal::*;
use serde_json::json;
use std::path::Path;

#[test]
fn an_adapter_on_every_linear_layer_matches_peft_in_every_family() {
    for (family, expected) in &adapter_logits() {
        let error = |session: &mut Session| {
            let logits: Vec<f32> =
                compare(session, &request()).steps[0].logits.rows().iter().flat_map(|row| row[..40].to_vec()).collect();
            largest_difference(&logits, &numbers(expected))
        };
        for backend in [cpu(), Backend::plain_cpu(candle_core::DType::F32)] {
            assert!(
                error(&mut with_adapter(&tiny(family), &tiny(&format!("adapters/{family}")), backend).unwrap()) < 1e-3,
                "{family}"
            );
        }
        assert!(error(&mut session(family)) > 0.5);
    }
}

#[test]
fn an_adapter_for_another_model_is_refused_by_name() {
    assert_says(with_adapter(&tiny("onevision"), &tiny("adapters/smolvlm"), cpu()), &["is for smolvlm", "onevision"]);
    assert_says(with_adapter(&tiny("smolvlm"), &tiny("images"), cpu()), &["not a PEFT adapter"]);
    for (field, value, word) in
        [("base_model_name_or_path", json!("owner/onevision"), "does not fit"), ("use_dora", json!(true), "use_dora")]
    {
        let (copy, model) = (copy_of("adapters/smolvlm"), if field == "use_dora" { "smolvlm" } else { "onevision" });
        edit_json(copy.path().join("adapter_config.json"), |config| config[field] = value);
        assert_says(with_adapter(&tiny(model), copy.path().to_str().unwrap(), cpu()), &[word]);
    }
}

#[test]
fn a_tuned_models_chain_is_followed_and_saved() {
    let folder = tempfile::tempdir().unwrap();
    let (images, model, adapter) =
        ([tiny("images/wide.png"), tiny("images/tall.png")], tiny("smolvlm"), tiny("adapters/taught"));
    let start = [
        "chain",
        &images[0],
        &images[1],
        "--prompt",
        "Is it red?",
        "--model",
        &model,
        "--adapter",
        &adapter,
        "--method",
        "baseline",
    ];
    let chain = run_json(folder.path(), &[&start[..], &["--save", "run.leakscope"]].concat());
    assert_eq!(
        (&chain["fallback"], &chain["steps"][0]["images"], &chain["steps"][1]["stop"]),
        (&json!(false), &json!([2]), &json!(true))
    );
    let stored = open_own_run(folder.path(), "run.leakscope").chain.unwrap();
    assert_eq!(stored.text(), read_json(tiny("expected/extras.json"))["chain"]);
    assert_eq!(chain_json(&stored), chain);
    let cut = run_json(folder.path(), &[&start[..], &["--max-steps", "1"]].concat());
    assert_eq!((cut["steps"].as_array().unwrap().len(), &cut["reached_limit"]), (1, &json!(true)));
}

#[test]
fn an_untuned_model_is_asked_about_each_image_alone() {
    let (mut session, control) = (session("smolvlm"), Control::default());
    let pictures = ["wide.png", "tall.png", "large.png"].map(picture).to_vec();
    let mut request =
        ChainRequest::new(pictures.clone(), "Which of these shows a box, and what colour?", request().settings);
    let chain = session.chain(&request, &control).unwrap();
    let odds: Vec<f32> = pictures
        .chunks(1)
        .map(|picture| {
            session
                .yes_or_no(None, picture, "Does this image show a box?", &request.settings.plain(), &control)
                .unwrap()
        })
        .collect();
    let best = 1 + (0..3).max_by(|&a, &b| odds[a].total_cmp(&odds[b])).unwrap();
    assert!(chain.fallback && chain.notes()[0].contains("each image"));
    assert_eq!(chain.steps.iter().filter_map(|step| step.yes_odds).collect::<Vec<_>>(), odds);
    assert_eq!((chain.picked, &chain.steps[3].images), (Some(best), &vec![best]));

    let other = best % 3;
    request.given = chain.edited(other, ChainStep { answer: "yes, surely".into(), ..chain.steps[other].clone() });
    assert_eq!(session.chain(&request, &control).unwrap().steps[3].images, [other + 1]);
    request.given = chain.edited(3, ChainStep { images: vec![1, 2], ..chain.steps[3].clone() });
    let step = session.chain(&request, &control).unwrap().steps.remove(3);
    let direct =
        Request { pictures: pictures[..2].to_vec(), prompt: step.question.clone(), ..crate::common::request() };
    assert!(step.edited && step.method == Method::Focus && !step.answer.is_empty());
    assert!(compare(&mut session, &direct).text().trim().starts_with(&step.answer));
}

#[test]
fn eval_scores_the_chain() {
    let folder = tempfile::tempdir().unwrap();
    for (name, task) in [("winoground", "match"), ("mantis", "qa"), ("muirbench", "qa"), ("blink", "qa")] {
        let report = evaluate(folder.path(), &data(name), name, &["--task", task, "--method", "chain"]);
        assert_eq!(report["rows"]["bad"], 0);
        assert!(
            report["methods"]["chain"]["cost"]["passes"].as_u64()
                > report["methods"]["baseline"]["cost"]["passes"].as_u64()
        );
    }
    let (mut session, plan) =
        (session("qwen2_5_vl"), Results::read(&[folder.path().join("winoground")], drop).unwrap().plan);
    for row in json_lines(folder.path().join("winoground/rows.jsonl")) {
        let inputs = plan.inputs(&parse(&row), &Control::default()).unwrap();
        let mut letter = |caption: &String| {
            let question = format!("Does this image match the caption \"{caption}\"?");
            let [first, second] = [0, 1].map(|image| {
                session
                    .yes_or_no(
                        None,
                        &inputs.pictures[image..=image],
                        &question,
                        &plan.settings.plain(),
                        &Control::default(),
                    )
                    .unwrap()
            });
            if first >= second { 'A' } else { 'B' }
        };
        assert_eq!(
            row["scored"]["verdicts"]["chain"]["answer"].as_str().unwrap()[2..],
            inputs.captions.iter().map(&mut letter).collect::<String>()
        );
    }
}

#[test]
fn a_text_only_model_matches_transformers_and_is_refused_for_images() {
    let (expected, control) = (&read_json(tiny("expected/extras.json"))["text"], Control::default());
    let mut text = Session::open_for_text(&tiny("text"), &session("smolvlm"), &control).unwrap();
    let (prompt, rows) = text
        .start(&Message::plain(None, &[], &request().prompt), &request().settings, &[Pass::baseline(0)], &control)
        .unwrap();
    assert_eq!(json!(prompt.ids), expected["prompt_ids"]);
    assert!(largest_difference(&rows[0].logits[..40], &numbers(&expected["logits"])) < 1e-3);
    assert_says(load(tiny("text"), cpu(), &in_memory()), &["qwen2", "not supported"]);
}

fn synthesis_of(folder: &Path, images: usize) -> SynthRequest {
    std::fs::create_dir(folder.join("images")).unwrap();
    for number in 0..images as u32 {
        let pixel =
            |x: u32, y: u32| image::Rgb([x * number, y * 40 + number * 7, number * 31].map(|level| level as u8));
        image::RgbImage::from_fn(12, 12, pixel).save(folder.join(format!("images/{number}.png"))).unwrap();
    }
    SynthRequest {
        folder: folder.join("images"),
        out: folder.join("out"),
        count: None,
        settings: Settings::default(),
        replace: Replace::OnlyOurs,
    }
}

#[test]
fn model_calls_grow_linearly_with_the_images() {
    for images in [10, 100] {
        let (folder, mut session) = (tempfile::tempdir().unwrap(), session("smolvlm"));
        let synthesis = SynthRequest { count: Some(images / 10), ..synthesis_of(folder.path(), images) }
            .prepare(&Control::default())
            .and_then(|ready| ready.run(&mut session, None, &Control::default()))
            .unwrap();
        // An image has 4 profile calls and proposes 3 pairs, each of 1 + 3 calls. A path has at most 8, and 0.6 are tried for each image.
        assert!((images * 4..=images * 21).contains(&session.cost.passes), "{} calls", session.cost.passes);
        assert!((images * 3 / 2..=images * 3).contains(&synthesis.connections.len()));
        assert_eq!(session.engine.work.encodings, images);
    }
}

#[test]
fn a_stopped_synthesis_resumes_to_the_same_files() {
    let (folder, mut session, control) = (tempfile::tempdir().unwrap(), session("smolvlm"), Control::default());
    let request = SynthRequest { count: Some(1), ..synthesis_of(folder.path(), 5) };
    std::fs::write(folder.path().join("images/bad.png"), "no image").unwrap();
    let whole =
        request.clone().prepare(&Control::default()).and_then(|ready| ready.run(&mut session, None, &control)).unwrap();
    assert!(whole.bad_images()[0].contains("bad.png") && !whole.records.is_empty());
    let (calls, stages) = (
        std::mem::take(&mut session.cost).passes,
        ["connections.jsonl", "relations.jsonl", "records.jsonl"].map(|name| request.out.join(name)),
    );
    let before = stages.clone().map(|path| std::fs::read(path).unwrap());
    std::fs::write(&stages[0], &before[0][..before[0].len() / 2]).unwrap();
    stages[1..].iter().for_each(|path| std::fs::remove_file(path).unwrap());
    request.clone().prepare(&Control::default()).and_then(|ready| ready.run(&mut session, None, &control)).unwrap();
    assert!(stages.map(|path| std::fs::read(path).unwrap()) == before && session.cost.passes < calls - 20);
    let reseeded = SynthRequest { settings: varied(&request.settings, json!({"seed": 1})), ..request.clone() };
    assert_says(
        reseeded.prepare(&Control::default()).and_then(|ready| ready.run(&mut session, None, &control)),
        &["seed 0, not 1"],
    );
    std::fs::copy(request.folder.join("1.png"), request.folder.join("0.png")).unwrap();
    assert_says(
        request.clone().prepare(&Control::default()).and_then(|ready| ready.run(&mut session, None, &control)),
        &["0.png has changed"],
    );

    let arguments = [
        "synth",
        "images",
        "--out",
        "other",
        "--count",
        "1",
        "--model",
        &tiny("smolvlm"),
        "--text-model",
        &tiny("text"),
    ];
    assert_eq!(run_json(folder.path(), &arguments)["source"]["text_model"], tiny("text"));
}

#[test]
fn version_1_gives_both_trainers_formats_without_the_rejected_records() {
    let folder = copy_of("../formats/synth-v1");
    Synthesis::read(folder.path()).unwrap().write_training_files(Replace::OnlyOurs).unwrap();
    let (train, llava) = (json_lines(folder.path().join("train.jsonl")), read_json(folder.path().join("llava.json")));
    assert_eq!(train.iter().map(|record| record["id"].clone()).collect::<Vec<_>>(), [1]);
    assert_eq!(
        train[0]["messages"][1]["content"],
        "Step 1\nQuestion: In the second image, what is in the cup?\nImages: 2\nAnswer: Coffee.\nFinal answer: Coffee."
    );
    for (prompt, images) in [
        (&train[0]["messages"][0]["content"], &train[0]["images"]),
        (&llava[0]["conversations"][0]["value"], &llava[0]["image"]),
    ] {
        assert_eq!(
            (prompt.as_str().unwrap().matches("<image>").count(), images),
            (2, &json!(["assets/chelsea.png", "assets/coffee.png"]))
        );
    }
    assert_eq!((&train[0]["source"]["written_by"], &train[0]["source"]["seed"]), (&json!("model"), &json!(0)));
    assert_eq!(
        read_json(folder.path().join("dataset_info.json"))["leakscope_chains"]["tags"]["user_tag"],
        train[0]["messages"][0]["role"]
    );
}
