//! A question's options, in each form that tables give them.

use super::*;

#[test]
fn options_are_found_wherever_they_are_and_none_vanishes() {
    assert_eq!(
        each(&of_case("choices.jsonl"), "prompt"),
        json!(["Which colour is shared?\nA. blue\nB. red\nC. green\nAnswer with the letter."])
    );
    assert_eq!(each(&of_case("base64.tsv"), "options"), json!([["blue", "red"]]));
    assert_eq!(list(&of_case("base64.tsv")["preview"][0]["images"]).len(), 2);
    assert_eq!(each(&of_case("python-escapes.csv"), "options")[0], json!(["café au lait", "b\tc", "x"]));
    assert_eq!(each(&of_case("empty-option.csv"), "options"), json!(["bad", "bad", "bad", "bad"]));
    assert_warns(&of_case("empty-option.csv"), &["4 rows", "line 2", "option B is empty"]);
    for header in ["A,B,C,D", "Option A,Option B,Option C,Option D", "choice1,choice2,choice3,choice4"] {
        let rows = ["x,y,NA,", "x,y,None,None", "x,,y,z", "x,NaN,y,z", "x,y,z,None"]
            .map(|cells| format!("a.png,Q,A,{cells}\n"));
        let read = of_file("q.csv", &format!("image,question,answer,{header}\n{}", rows.concat()), &[]);
        assert_eq!(each(&read, "options"), json!([["x", "y"], ["x", "y"], "bad", "bad", ["x", "y", "z", "None"]]));
        assert_warns(&read, &["such as None", "line 6"]);
    }
    let rows = [
        json!({"B": "y", "A": "x"}),
        json!({"label": ["A", "B"], "text": ["x", "y"]}),
        json!("c(\"x\", \"y\")"),
        json!("['x' ... 'y']"),
    ]
    .map(|options| format!("{}\n", json!({"images": "a.png", "question": "Q", "options": options, "answer": "B"})));
    assert_eq!(
        each(&of_file("q.jsonl", &rows.concat(), &[]), "options"),
        json!([["x", "y"], ["x", "y"], ["x", "y"], "bad"])
    );
}

#[test]
fn options_keep_their_own_letters() {
    let forms = [
        json!("Options:\nA. x\nB. y"),
        json!("(a) x|(b) y"),
        json!("|x|y|"),
        json!(["x", "y", "nan", "nan"]),
        json!({"label": ["B", "A"], "text": ["y", "x"]}),
        json!([{"label": "A", "text": "x"}, {"label": "B", "text": "y"}]),
    ];
    let rest = json!({"images": "a.png", "question": "Q", "answer": "B"});
    assert_eq!(each(&of_rows("options", &forms, rest.clone()), "options"), json!(vec![["x", "y"]; 6]));
    let forms =
        [json!("A. a|b\nmore\nB. c"), json!(["A.M.", "B.C."]), json!(["B. y", "A. x"]), json!("A. x\nB. y\nD. z")];
    assert_eq!(
        each(&of_rows("options", &forms, rest), "options"),
        json!([["a|b\nmore", "c"], ["A.M.", "B.C."], "bad", "bad"])
    );

    let run_on = [json!("A. red; dark B. blue")];
    assert_warns(&of_rows("options", &run_on, json!({"images": "a.png", "question": "Q", "answer": "B"})), &["places"]);

    let rest = json!({"images": "a.png", "question": "Q\nA. x\nB. y", "answer": "B. y"});
    let read = of_rows("options", &[json!(["x", "y"]), Value::Null], rest);
    assert_eq!(each(&read, "prompt")[0], "Q\nA. x\nB. y\nAnswer with the letter.");
    assert_eq!(each(&read, "right"), json!([["B"], ["B. y", "B", "y"]]));
    let answers = [json!("P(A|B)"), json!([{"answer": "x"}, {"answer": "y"}])];
    let read = of_rows("answer", &answers, json!({"images": "a.png", "question": "Q"}));
    assert_eq!(each(&read, "right"), json!([["P(A|B)"], ["x", "y"]]));
}

#[test]
fn missing_values_are_empty_cells() {
    for name in ["missing-values.csv", "bare-nan.jsonl"] {
        let options = each(&of_case(name), "options");
        assert_eq!([&options[0][2], &options[1][2]], ["both things", "an oval and a dark field"]);
    }
    let read = of_file(
        "q.csv",
        "images,question,options,answer\na.png,Q,NA,NA\na.png,Q,EU|NA,NA\na.png,nan,,x\na.png,Q,None,None\n",
        &[],
    );
    assert_eq!(each(&read, "right"), json!(["bad", ["B"], "bad", ["None"]]));
}
