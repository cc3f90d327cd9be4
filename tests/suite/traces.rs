//! Sources, knockouts, the lens, regions, L and pooled C.

use crate::common::*;
use leakscope::internal::*;
use serde_json::{Value, json};
use std::num::NonZeroUsize;

pub const TOLERANCE: f32 = 0.001;

pub fn request_of(expected: &Value) -> Request {
    let pictures = list(&expected["images"]).iter().map(|name| picture(name.as_str().unwrap())).collect();
    Request { pictures, prompt: parse(&expected["prompt"]), ..request() }
}

pub fn ask(session: &mut Session, request: &Request, reply: &[u32], part: TracePart) -> Trace {
    session.trace(&TraceRequest::new(request, reply, part), &Control::default()).unwrap()
}

fn pair() -> [String; 2] {
    [tiny("images/wide.png"), tiny("images/tall.png")]
}

#[test]
fn every_family_traces_as_transformers_does() {
    for family in FAMILIES {
        let (expected, mut session) = (traces(family), session(family));
        let request = request_of(&expected);
        let reply = session.split_reply(expected["reply"].as_str().unwrap()).unwrap();
        let mut trace = ask(&mut session, &request, &reply, TracePart::Sources);
        let rest = [TracePart::Lenses((0..reply.len()).collect())].into_iter().chain((0..3).map(TracePart::Regions));
        for part in trace.further_parts(&trace.words(), NonZeroUsize::MIN, None).into_iter().chain(rest) {
            trace.merge(&ask(&mut session, &request, &reply, part));
        }
        let error = trace_error(&trace_json(&trace, &[1], None, NonZeroUsize::MIN), &expected);
        assert!(error < TOLERANCE, "{family}: {error}");
        assert_eq!(session.engine.work.encodings, 3, "no masked image is encoded");

        let four_tokens = request.with(request.settings.with_length(4));
        let cut = CutReply::new(trace.in_all_layers(1, Reader::Reply), &four_tokens);
        let written = ask(&mut session, &request, &reply, TracePart::Reply(cut.clone()));
        assert_eq!(json!(written.cut_reply(&cut)), expected["cut_reply"], "{family}");
    }
}

#[test]
fn every_family_and_method_has_the_leak_share_of_transformers() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = pair();
    for family in FAMILIES {
        let (expected, model) = (&traces(family)["leak"], tiny(family));
        let start = [
            "probe",
            &first,
            &second,
            "--model",
            &model,
            "--lambda",
            "0.9",
            "--caption",
            "a red square",
            "--caption",
            "a blue circle",
        ];
        for method in ["focus", "targeted", "vcd"] {
            let probe = run_json(folder.path(), &[&start[..], &["--method", method]].concat());
            check_leak(&probe["leak"], &expected["baseline"]);
            check_leak(&probe["leak_method"], &expected[method]);
        }
    }
}

#[test]
fn tracing_and_the_baselines_share_encode_nothing_and_evict_nothing() {
    let mut session = session("smolvlm");
    let comparison = compare(&mut session, &request());
    let (encodings, cached) = (session.engine.work.encodings, session.engine.cached_bytes());
    let sources = ask(&mut session, &request(), &comparison.reply(Side::Baseline), TracePart::Sources);
    for part in sources.further_parts(&sources.words(), NonZeroUsize::MIN, sources.words().first()) {
        ask(&mut session, &request(), &sources.reply, part);
    }
    assert_eq!(session.engine.cached_bytes(), cached);
    let leak = LeakRequest::new(probe_request().pictures, None, ["a box".into(), "a dot".into()], request().settings);
    session.leak(&leak.for_baseline(), &Wording::default(), &Control::default()).unwrap();
    assert_eq!(session.engine.work.encodings, encodings);
}

#[test]
fn a_words_source_is_the_image_that_costs_a_token_most() {
    // In transformers' changes for the real model, "cat" loses 7.0 nats without image 1, "cup" 6.6 without image 2, and no other token 2.
    let expected = read_json(root("tests/fixtures/oracle/trace.json"));
    let tokens = list(&expected["tokens"]);
    let pieces: Value = tokens
        .iter()
        .map(|token| (token["id"].to_string(), json!(token["text"].as_str().unwrap().as_bytes())))
        .collect();
    let knockout = |knockout: &Value| {
        let [first, last]: [usize; 2] = parse(&knockout["layers"]);
        let image = parse::<usize>(&knockout["image"]) - 1;
        json!({"image": image, "reader": knockout["into"], "layers": {"start": first, "end": last + 1}, "change": knockout["change"]})
    };
    let trace: Trace = parse(&json!({
        "prompt_ids": [], "images": 2, "depth": 30, "lenses": [], "regions": [], "cut_replies": [],
        "reply": tokens.iter().map(|token| token["id"].clone()).collect::<Value>(),
        "log_probabilities": tokens.iter().map(|token| token["log_probability"].clone()).collect::<Value>(),
        "knockouts": list(&expected["knockouts"]).iter().map(knockout).collect::<Value>(),
        "vocabulary": {"pieces": pieces, "special": [], "stop": []},
    }));
    let sourced: Vec<_> = trace.words().into_iter().filter_map(|word| Some((word.source()?, word.text))).collect();
    assert_eq!(sourced, [(0, "cat".into()), (1, "cup".into())]);
}

#[test]
fn pooled_c_takes_one_choice_over_the_rotations_and_a_habit_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let ([first, second], model) = (pair(), tiny("smolvlm"));
    let arguments =
        ["probe", &first, &second, "--model", &model, "--caption", "a red square", "--caption", "a blue circle"];
    let probe = run_json(folder.path(), &arguments);
    // From transformers' letter logits in expected/smolvlm.json. Summed by option, those of one image alone favour the
    // target and the merged caption, and those of both the target and the distractor. Alone, B is always the highest.
    let pooled = &probe["pooled"];
    assert_eq!(
        ["acc_s", "r_s", "acc_m", "r_m", "c"].map(|field| pooled[field].as_f64().unwrap()),
        [50.0, 50.0, 50.0, 0.0, -50.0]
    );
    assert!(
        probe["warnings"].to_string().contains("With one image the baseline chose the letter B in 6 of 6"),
        "{probe}"
    );
    let fixed = run_json(folder.path(), &[&arguments[..], &["--fixed-order"]].concat());
    assert!(fixed["pooled"].is_null() && fixed["leak"] == probe["leak"]);
}

#[test]
fn the_command_traces_a_given_reply_or_the_baselines_and_saves_it() {
    let folder = tempfile::tempdir().unwrap();
    let (mut expected, model) = (traces("qwen2_5_vl"), tiny("qwen2_5_vl"));
    let images: Vec<String> =
        list(&expected["images"]).iter().map(|name| tiny(&format!("images/{}", name.as_str().unwrap()))).collect();
    let prompt: String = parse(&expected["prompt"]);
    let start = ["trace", &images[0], &images[1], &images[2], "--model", &model, "--prompt", &prompt];
    let with = |flags: &[&'static str]| [&start[..], flags].concat();
    let given =
        with(&["--reply", "A red box.", "--band", "1", "--word", "RED", "--asked", "3,1", "--save", "given.leakscope"]);
    let trace = run_json(folder.path(), &given);
    let red = list(&trace["words"]).iter().find(|word| word["text"] == "red").unwrap();
    expected["lens"] = json!([expected["lens"][red["key_token"].as_u64().unwrap() as usize]]);
    expected["regions"] = json!([expected["regions"][trace["regions"][0]["image"].as_u64().unwrap() as usize - 1]]);
    assert!(trace_error(&trace, &expected) < TOLERANCE);
    assert_eq!(trace["asked"], json!([1, 3]));

    stdout(command(folder.path(), &["export", "given.leakscope", "--out", "given.json"]).output().unwrap());
    let export = read_json(folder.path().join("given.json"));
    for field in ["tokens", "words", "lens", "regions", "asked"] {
        assert_eq!(export["traces"]["baseline"][field], trace[field], "{field}");
    }

    let own = run_json(folder.path(), &with(&["--max-tokens", "6"]));
    let request = request_of(&expected).with(varied(&Settings::default(), json!({"max_tokens": 6})));
    let ids: Vec<u32> = list(&own["tokens"]).iter().map(|token| parse(&token["id"])).collect();
    assert_eq!(
        (ids, &own["asked"]),
        (compare(&mut session("qwen2_5_vl"), &request).reply(Side::Baseline), &json!([2]))
    );
    // With fewer layers than a band, each image has its four readers and one band.
    assert_eq!(list(&own["knockouts"]).len(), 15);
    let text = stdout(command(folder.path(), &with(&["--reply", "A red box."])).output().unwrap());
    assert!(
        ["image 3 from the question", "rank (probability)", "% across"].iter().all(|part| text.contains(part)),
        "{text}"
    );

    assert_fails(folder.path(), &with(&["--reply", " "]), &["--reply is empty"]);
    assert_fails(folder.path(), &with(&["--band", "0"]), &["--band"]);
    assert_fails(folder.path(), &with(&["--asked", "4"]), &["image 4", "1 to 3"]);
    assert_fails(folder.path(), &with(&["--reply", "A red box.", "--word", "cat"]), &["no word \"cat\"", "A red box"]);
}
