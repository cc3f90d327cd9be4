//! The right answer: its forms, its doubts and its scores.

use super::*;

#[test]
fn answers_are_read_in_their_forms_and_an_index_must_be_declared() {
    assert_eq!(each(&of_case("answer-forms.jsonl"), "right"), json!(vec![["B"]; 6]));
    assert_eq!(each(&of_case("float-answer.csv"), "right"), json!([["A"], ["B"], ["C"], "bad"]));
    assert_eq!(each(&of_case("answer-list.csv"), "right"), json!([["red", "crimson"], ["red", "crimson"], ["red"]]));
    let read =
        of_file("q.csv", "images,question,options,answer\na.png,Q,x|y|z,B. x\na.png,Q,x|y|z,A|z\n", &["--any-answer"]);
    assert_eq!(each(&read, "right"), json!(["bad", ["A", "C"]]));

    let indexes = case("tables/index-answer.jsonl");
    assert_eq!(each(&preview(&indexes, &[]), "right"), json!([["A"], "bad"]));
    assert_warns(&preview(&indexes, &[]), &["may be its index", "--answers"]);
    for (form, right) in [("index0", "B"), ("index1", "A")] {
        let read = preview(&indexes, &["--answers", form]);
        assert_eq!((each(&read, "right"), &read["warnings"]), (json!([[right], [right]]), &json!([])));
    }
    let folder = tempfile::tempdir().unwrap();
    assert_fails(folder.path(), &["eval", &indexes, "--out", "out"], &["may be its index", "--answers"]);
    evaluate(folder.path(), &indexes, "out", &["--answers", "index1"]);
    let again = ["eval", &indexes, "--out", "out", "--model", &tiny("qwen2_5_vl"), "--answers", "index0"];
    assert_fails(folder.path(), &again, &["started with answers"]);
}

#[test]
fn a_doubt_about_the_right_answer_stops_a_run_unless_other_rows_settle_it() {
    let folder = copy_of("../cases/tables");
    for (rows, flag, stops) in [
        ("1|2|3,2", "", true),
        ("1|2|3,2\na.png,Q,x|y,y", "", false),
        ("B|A,A", "", true),
        ("B|A,A\na.png,Q,x|y,y", "", true),
        ("B|A,A\na.png,Q,x|y,B", "", false),
        (",\"[2, 1]\"", "", true),
        (",\"[2, 1]\"", "--any-answer", false),
        (",\"[2, 1]\"", "--answers=text", false),
        (",\"[2, 2, 3]\"", "", false),
        (",B", "", true),
        (",B", "--answers=letter", false),
        (",B\na.png,Q,,cat", "", false),
    ] {
        std::fs::write(folder.path().join("q.csv"), format!("images,question,options,answer\na.png,Q,{rows}\n"))
            .unwrap();
        let arguments = ["eval", "q.csv", "--out=out", "--model=none", flag];
        let words = if stops { "are in doubt" } else { "none is neither a folder" };
        assert_fails(folder.path(), &arguments[..5 - usize::from(flag.is_empty())], &[words]);
    }
}

#[test]
fn several_right_options_are_not_taken_for_any_one() {
    assert_warns(&of_case("multiselect.jsonl"), &["cannot be scored", "select all", "--any-answer"]);
    let rest = json!({"images": "a.png", "question": "Welche?", "options": ["x", "y", "z"]});
    let answers =
        [json!("A|C"), json!(["x", "z"]), json!("['A', 'B']"), json!("A, C"), json!(["A", "x"]), json!(["C"])];
    assert_eq!(each(&of_rows("answer", &answers, rest), "right"), json!(["bad", "bad", "bad", "bad", ["A"], ["C"]]));
    let listed = json!({"images": "a.png", "question": "Which?\nA. x\nB. y\nC. z"});
    assert_eq!(each(&of_rows("answer", &[json!(["A", "C"])], listed), "right"), json!(["bad"]));
}

#[test]
fn a_written_reply_has_an_exact_and_a_lenient_score_and_categories_ignore_case() {
    let folder = copy_of("../cases/tables");
    let write = |answers: [&str; 2]| {
        let row = |(answer, category): (&str, &str)| {
            json!({"images": "a.png", "question": "Hue?", "answer": answer, "category": category}).to_string() + "\n"
        };
        std::fs::write(
            folder.path().join("q.jsonl"),
            answers.into_iter().zip(["Hues", "hues"]).map(row).collect::<String>(),
        )
        .unwrap();
    };
    write(["blue|red", "blue"]);
    std::fs::write(folder.path().join("wording.json"), r#"{"short": "{question}"}"#).unwrap();
    // This adapter was taught to say "Red." about this image.
    std::fs::copy(tiny("images/tall.png"), folder.path().join("a.png")).unwrap();
    let model = ["--model", &tiny("smolvlm"), "--adapter", &tiny("adapters/taught"), "--template", "wording.json"];
    let report = run_json(folder.path(), &[&["eval", "q.jsonl", "--out", "out"], &model[..]].concat());
    let scores = &report["methods"]["baseline"]["scores"];
    assert_eq!([&scores["accuracy"]["value"], &scores["lenient_accuracy"]["value"]], [50.0, 50.0]);
    assert_eq!(report["by_category"].as_object().unwrap().keys().collect::<Vec<_>>(), ["Hues"]);
    assert!(std::fs::read_to_string(folder.path().join("out/report.md")).unwrap().contains("Lenient accuracy"));
}
