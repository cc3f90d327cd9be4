//! The switch to int8, and the exact check of its result.

use super::*;

#[test]
fn one_click_checks_a_rounded_result_exactly() {
    let (mut window, _folder) = after_a_run();
    assert_eq!(window.count("Check exactly"), 0);
    window.click("Model: ");
    window.click("int8");
    window.text("Out of date: the precision (was exact) changed");
    window.click("Run");
    let mut int8 = load(tiny("smolvlm"), Backend::int8(DotIsa::best()), &in_memory()).unwrap();
    assert!(everything(&window.shown()) == everything(&compare(&mut int8, &request())));
    window.text("smolvlm in int8");
    assert!(window.copied_command().contains("--precision=int8"));

    window.click("Check exactly");
    assert_shows(&window, request().settings);
    assert!(window.text("Pinned: ").contains("in int8"));
    assert_eq!(window.count("Model: smolvlm, int8"), 0);
}

#[test]
fn settings_and_run_files_bring_their_precision() {
    let folder = tempfile::tempdir().unwrap();
    let formats = root("tests/fixtures/formats");
    std::fs::copy(formats.join("settings-v5.json"), folder.path().join("settings.json")).unwrap();
    let mut window = open(folder.path(), &[]);
    window.text(", int8 ▾");
    window.drop_files(&[formats.join("run-v6-studies.leakscope")]);
    assert_eq!(window.count(", int8 ▾") + window.count("Out of date"), 0);
    window.drop_files(&[formats.join("run-v6.leakscope")]);
    assert_eq!((window.count(", int8 ▾"), window.count("Check exactly")), (1, 1));
}

#[test]
fn the_exact_check_keeps_a_branch() {
    let (mut window, _folder) = after_a_run();
    window.click("Model: ");
    window.click("int8");
    window.click("Run");
    let before = window.shown();
    let step = before.first_difference().unwrap();
    window.click(&format!("Continue from {}", before.vocabulary.label(before.baseline[step])));
    let branched = window.shown().request;
    window.click("Check exactly");
    assert_eq!((window.shown().request, window.shown().model.precision), (branched, Precision::Exact));
}

#[test]
fn an_answers_l_is_that_of_its_own_precision() {
    // With these the tiny model has the evidence for an L.
    let captions = ["a cup of coffee on a saucer", "a cat sits on the table"];
    let pair = request().pictures.try_into().unwrap();
    let question = LeakRequest::new(pair, None, captions.map(String::from), request().settings);
    let int8 = load(tiny("smolvlm"), Backend::int8(DotIsa::best()), &in_memory()).unwrap();
    let [exact, rounded] = [session("smolvlm"), int8].map(|mut session| {
        let leak = session.leak_at_one_alpha(&question, &Wording::default(), &Control::default()).unwrap();
        format!("FOCUS has L {:.1}", leak.share().unwrap())
    });
    assert_ne!(exact, rounded);

    let (mut window, _folder) = after_a_run();
    window.write_captions([captions[0], captions[1]]);
    assert_eq!(window.text("FOCUS has L "), exact);
    window.click("Model: ");
    window.click("int8");
    window.click("Run");
    assert_eq!(window.text("FOCUS has L "), rounded);
    for name in ["Compare", "Check exactly", "Scores"] {
        window.click(name);
    }
    assert_eq!(window.text("FOCUS has L "), exact);
}
