//! Work that is done before Run, and the baseline's answer before the method's.

use crate::common::*;
use leakscope::Error;
use leakscope::internal::*;
use serde_json::json;

fn spec(name: String) -> ModelSpec {
    ModelSpec { name, device: DeviceChoice::Cpu, ..ModelSpec::default() }
}

#[test]
fn what_was_prepared_leaves_only_the_question_to_read() {
    for family in FAMILIES {
        let (mut host, control) = (Host::new(spec(tiny(family)), in_memory()), Control::default());
        let request = request().with(request().settings.with_length(1));
        let untyped = Request { prompt: String::new(), ..request.clone() };
        host.answer(&Prepare::baseline(&untyped).into(), &control, &mut |_| {}).unwrap();
        assert_eq!(host.session(&control).unwrap().engine.work.encodings, 2);
        host.answer(&Prepare::every_pass(&untyped).into(), &control, &mut |_| {}).unwrap();

        let prepared = host.session(&control).unwrap();
        let before = prepared.engine.work;
        assert!(everything(&compare(prepared, &request)) == everything(&compare(&mut session(family), &request)));
        let prompt = request.estimate(prepared.checkpoint()).unwrap().prompt;
        let after_images = prompt.ids.len() - 1 - prompt.images[1].tokens.last().unwrap();
        let after = prepared.engine.work;
        assert!(after.encodings == 4 && after.tokens - before.tokens <= 4 * after_images, "{family}");
    }
}

#[test]
fn the_baseline_is_whole_before_a_masked_image_is_encoded() {
    let (mut session, control) = (session("smolvlm"), Control::default());
    let expected = compare(&mut crate::common::session("smolvlm"), &request());
    let stop_once_whole = |partial: &Comparison| {
        assert!(partial.steps.is_empty());
        if partial.baseline == expected.baseline {
            control.cancel();
        }
    };
    assert!(matches!(session.compare_baseline_first(&request(), &control, stop_once_whole), Err(Error::Cancelled)));
    assert_eq!(session.engine.work.encodings, 2);
}

/// Gives the result, and how often it was seen without a step.
fn watched(client: &mut Client, request: &Request) -> (Comparison, usize) {
    client.keep(CompareOptions { baseline_first: true, ..CompareOptions::default() });
    let mut early = 0;
    let mut on_step = |partial: &Comparison| early += usize::from(partial.steps.is_empty());
    let answer = client.answer(&request.clone().into(), &Control::default(), &mut on_step).unwrap();
    (Comparison::clone(&Request::own(&answer).unwrap()), early)
}

#[test]
fn the_order_changes_no_result_and_is_kept_for_when_it_helps() {
    let start = ReplyStart { tokens: vec![70], text: String::new() };
    let sampled =
        Request { start, ..request().with(varied(&request().settings, json!({"temperature": 1.5, "seed": 3}))) };
    let mut client = Client::new(spec(tiny("smolvlm")), None, in_memory());
    let new_prompt = Request { prompt: "And the second?".into(), ..request() };
    for (request, is_early) in [(request(), true), (sampled, true), (new_prompt, false)] {
        let (actual, early) = watched(&mut client, &request);
        assert!(everything(&actual) == everything(&compare(&mut session("smolvlm"), &request)));
        assert_eq!(early, if is_early { actual.baseline.len() } else { 0 });
    }
}

#[cfg(unix)]
#[test]
fn a_remote_baseline_comes_first_too() {
    let folder = tempfile::tempdir().unwrap();
    let mut client = Client::new(spec(tiny("smolvlm")), Some(Remote::Command(serving(folder.path()))), in_memory());
    let (actual, early) = watched(&mut client, &request());
    let expected = compare(&mut session("smolvlm"), &request());
    assert_eq!(
        (actual.baseline_text(), actual.text(), early),
        (expected.baseline_text(), expected.text(), expected.baseline.len())
    );
}
