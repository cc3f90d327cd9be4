//! System prompts and follow-up turns in the window.

use super::*;

#[track_caller]
fn assert_shows_request(window: &Window, request: &Request) {
    assert_eq!(window.shown().request, *request);
    assert!(everything(&window.shown()) == everything(&compare(&mut session("smolvlm"), request)));
    assert_eq!(window.count("Out of date"), 0);
}

fn follow_up(answer: String) -> Request {
    let turns = vec![Exchange { question: request().prompt, answer: answer.trim().into() }];
    Request { turns, prompt: "And the other?".into(), ..request() }
}

#[test]
fn either_answer_can_be_followed_up_and_taken_back() {
    let (mut window, _folder) = after_a_run();
    let first = window.shown();
    assert_ne!(first.text(), first.baseline_text());
    for (name, answer) in [("Baseline", first.baseline_text()), ("FOCUS", first.text())] {
        window.click("Follow up ▾");
        window.click(&format!("Follow up on {name}"));
        window.text("These are the answers of turn 1. Type your follow-up");
        window.text(&format!("Model: {}", answer.trim()));
        assert!(window.control("Prompt text").is_focused());
        window.write("Prompt text", "And the other?");
        window.click("Run");
        assert_shows_request(&window, &follow_up(answer));
        window.click("Go back to turn 1");
        assert_shows_request(&window, &request());
    }
    window.click("Undo");
    assert_shows_request(&window, &follow_up(first.text()));
}

#[test]
fn a_system_prompt_reaches_the_answers_and_the_score_and_is_saved_with_the_turns() {
    let (mut window, folder) = after_a_run();
    let answer = window.shown().text();
    window.click("Follow up ▾");
    window.click("Follow up on FOCUS");
    window.write("Prompt text", "And the other?");
    window.click("Add a system prompt");
    window.write("System prompt text", "Be brief.");
    window.click("Run");
    let expected = Request { system: Some("Be brief.".into()), ..follow_up(answer) };
    assert_shows_request(&window, &expected);

    let file = folder.path().join("talk.leakscope");
    window.click("Save");
    window.enter("File to write", file.to_str().unwrap());
    assert_eq!(open_run(&file).unwrap().probe.unwrap().1.system, expected.system);
    // Fresh settings, with the receipt that says where the file's model is.
    let other = tempfile::tempdir().unwrap();
    std::fs::copy(folder.path().join("written.txt"), other.path().join("written.txt")).unwrap();
    let mut window = open(other.path(), &[file]);
    assert_eq!(window.shown().request, expected);
    assert_eq!(window.control("System prompt text").value().unwrap(), "Be brief.");
    window.text(&format!("You: {}", request().prompt));
    window.text("Leakage score C ");
    assert_eq!(window.count("Out of date"), 0);

    window.click("Remove the system prompt");
    window.text("Out of date");
    window.click("Run");
    assert_shows_request(&window, &Request { system: None, ..expected });
}
