//! Queries, the cache of their answers, and long runs between them.

use crate::common::*;
use leakscope::Error;
use leakscope::internal::*;
use serde_json::json;
use std::sync::{Arc, OnceLock};

const MEGABYTE: usize = 1 << 20;

fn host() -> Host {
    Host::new(ModelSpec { name: tiny("smolvlm"), device: DeviceChoice::Cpu, ..ModelSpec::default() }, in_memory())
}

/// One of each kind, but for those about the machine.
pub fn every_query() -> Vec<Query> {
    let request = Request { system: Some("Be brief.".into()), turns: turns(&json!([["Why?", "So."]])), ..request() };
    let pass = Pass { edits: parse(&experiments("smolvlm")["edits"][12]), ..Pass::focused(1, 2) };
    let word = ScoreWord {
        request: request.clone(),
        recipe: request.plan().unwrap().into(),
        prefix: vec![70],
        tokens: vec![71, 72],
    };
    let cut = Knockout { image: 1, reader: Reader::Question, layers: 0..1 };
    let step = StepRequest {
        request: request.clone(),
        recipe: word.recipe.clone(),
        prefix: vec![70],
        token: 71,
        wanted: vec![72],
    };
    let copies = request.outline(&Default::default(), &[70, 71], false).copies();
    vec![
        step.into(),
        AskOtherModel { model: OtherModel { name: tiny("internvl"), adapter: None }, request: request.clone() }.into(),
        TraceRequest::new(&request, &[70, 71], TracePart::Heads(HeadSite { step: 1, image: 0 })).into(),
        TraceRequest::new(&request, &[70, 71], copies).into(),
        Decode(vec![70, 71]).into(),
        NextLogits { request: request.clone(), prefix: vec![70] }.into(),
        Describe.into(),
        Load.into(),
        Preload.into(),
        Prepare::every_pass(&request).into(),
        EstimateCost(request.clone()).into(),
        ShowPixels { request: request.clone(), pass: pass.clone() }.into(),
        SplitWord("box".into()).into(),
        request.clone().into(),
        TracedAnswer(request.clone()).into(),
        probe_request().into(),
        ChainRequest::new(request.pictures.clone(), "Which?", request.settings.clone()).into(),
        RunControls { request: request.clone(), pair: Some(Box::new(probe_request())) }.into(),
        word.into(),
        SweepRun { request: request.clone(), subject: Subject::Answer, alphas: vec![1.0 / 3.0] }.into(),
        MapAttention { request: request.clone(), prefix: vec![70], pass, heads: HeadChoice::Layers(0..1) }.into(),
        SplitReply("A box.".into()).into(),
        BaselineReply(request.clone()).into(),
        TraceRequest::new(&request, &[70, 71], TracePart::Reply(CutReply::new(cut, &request))).into(),
        LeakRequest::new(probe_request().pictures, None, ["a".into(), "b".into()], request.settings).into(),
    ]
}

#[test]
fn queries_survive_json_with_pictures_as_digests() {
    let mut host = host();
    for query in every_query() {
        let text = json!(query).to_string();
        assert!(text.len() < 1500, "{text}");
        let read = Query::from_json(&json!(query), query.pictures()).unwrap();
        assert_eq!(read, query);
        host.answer(&read, &Control::default(), &mut |_| {}).unwrap();
    }
    assert_says(Query::from_json(&json!(Query::from(request())), &[picture("wide.png")]), &["picture", "is unknown"]);
}

fn ask_into(answers: &mut AnswerCache, host: &mut Host, query: impl Into<Query>) {
    let query = query.into();
    let answer = host.answer(&query, &Control::default(), &mut |_| {}).unwrap();
    answers.insert(query, Ok(answer));
}

#[test]
fn the_comparison_on_screen_outlives_newer_answers() {
    let (mut host, mut answers) = (host(), AnswerCache::new(3 * MEGABYTE));
    let shown = request();
    ask_into(&mut answers, &mut host, shown.clone());
    // The window asks for it once, and then draws it in every frame.
    answers.comparison(&shown).unwrap();
    for word in 0..20 {
        answers.next_frame(&shown.pictures);
        ask_into(&mut answers, &mut host, SplitWord(word.to_string()));
    }
    assert!(answers.has_comparison(&shown));
    assert!(!answers.has(&SplitWord("0".into()).into()) && answers.bytes() <= 3 * MEGABYTE);
}

#[test]
fn pictures_that_only_the_cache_keeps_alive_count_against_its_limit() {
    let (mut host, mut answers) = (host(), AnswerCache::new(8 * MEGABYTE));
    let of_three_megabytes = |level: u8| {
        let pixels = image::RgbImage::from_pixel(1024, 1024, image::Rgb([level; 3]));
        Request { pictures: vec![Picture::from_image("plain", pixels.into()).unwrap()], ..request() }
    };
    let requests: Vec<Request> = (0..6).map(of_three_megabytes).collect();
    for request in &requests {
        answers.next_frame(&request.pictures);
        ask_into(&mut answers, &mut host, EstimateCost(request.clone()));
    }
    let kept: Vec<bool> = requests.iter().map(|request| answers.has(&EstimateCost(request.clone()).into())).collect();
    // The last picture is the user's, and costs the cache nothing. One more fits beside the answers.
    assert_eq!(kept, [false, false, false, false, true, true]);
}

/// A control that cancels itself when a stage that starts with `stage` is reported.
pub fn cancelling_at(stage: &'static str) -> Control {
    let own: Arc<OnceLock<Control>> = Arc::default();
    let known = own.clone();
    let control = Control::new(move |progress| {
        if progress.stage.starts_with(stage) {
            known.wait().cancel();
        }
    });
    own.get_or_init(|| control.quiet());
    control
}

#[cfg(unix)]
#[test]
fn a_long_run_keeps_the_interactive_caches_and_goes_on_without_reading_again() {
    let folder = copy_of("../data/own");
    let settings = Settings::default();
    let long_run = |out: &str| {
        let request = EvalRequest::new(folder.path().join("pairs.csv"), folder.path().join(out), settings.clone());
        LongRun::evaluate(EvalRequest { similarity: "tower".into(), ..request })
    };
    let (mut host, control) = (host(), Control::default());
    long_run("whole").advance(&settings, &mut host, &control).unwrap();

    host.answer(&request().into(), &control, &mut |_| {}).unwrap();
    let run = long_run("interrupted");
    assert_eq!(run.advance(&settings, &mut host, &cancelling_at("Row 4")), Err(Error::Cancelled));
    let before = host.session(&control).unwrap().engine.work;
    host.answer(&request().into(), &control, &mut |_| {}).unwrap();
    assert_eq!(host.session(&control).unwrap().engine.work, before);

    // Hashing the data, or the image of a row that is done, would now fail.
    for name in ["pairs.csv", "0.png"] {
        std::fs::remove_file(folder.path().join(name)).unwrap();
    }
    run.advance(&settings, &mut host, &control).unwrap();
    let rows = |out: &str| json_lines(folder.path().join(out).join("rows.jsonl"));
    assert_eq!(rows("interrupted").len(), 7);
    assert_eq!(rows("interrupted"), rows("whole"));
}

#[test]
fn a_stopped_long_run_frees_its_folder_and_opening_a_row_can_be_cancelled() {
    let folder = copy_of("../data/own");
    let out = folder.path().join("out");
    let request = EvalRequest::new(folder.path().join("pairs.csv"), out.clone(), Settings::default());
    let request = EvalRequest { similarity: "tower".into(), ..request };
    let mut host = host();
    for stage in ["Row 2", "Row 3"] {
        let stopped = LongRun::evaluate(request.clone()).advance(&request.settings, &mut host, &cancelling_at(stage));
        assert_eq!(stopped, Err(Error::Cancelled));
    }
    let rows = json_lines(out.join("rows.jsonl"));
    assert_eq!(rows.len(), 2);
    let (plan, quitting) = (parse::<EvalPlan>(&read_json(out.join("eval.json"))), Control::default());
    quitting.cancel();
    assert_eq!(plan.inputs(&parse(&rows[0]), &quitting).err(), Some(Error::Cancelled));
}
