//! What reaches the terminal from a table.

use super::*;

#[test]
fn users_text_cannot_steer_the_terminal() {
    let folder = copy_of("../cases/tables");
    let row = |image, name: &str| json!({"id": name, "category": name, "images": image, "question": "\u{1B}[2J\r", "options": ["x", "y"], "answer": "A"});
    let rows =
        [row("a.png", "\u{1B}]0;x\u{7}\nforged"), row("a.png", "\u{9B}31m\u{202E}"), row("\u{1B}[1m.png", "a\nforged")];
    write_json(&folder.path().join("q.json"), json!(rows));
    for flags in
        [&["--preview"][..], &["--out", "out"], &["--out", "out", "--json"], &["--out", "none", "--category", "\u{1B}"]]
    {
        let model = tiny("smolvlm");
        let arguments = [&["eval", "q.json", "--model", &model], flags].concat();
        let output = command(folder.path(), &arguments).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(printed.contains("forged") && !printed.contains("\nforged"), "{printed}");
        assert!(
            !printed.contains(|letter: char| (letter.is_control() && letter != '\n') || letter == '\u{202E}'),
            "{printed}"
        );
    }
    assert_eq!(run_json(folder.path(), &["report", "out"]), read_json(folder.path().join("out/report.json")));
}

#[test]
fn a_closed_stderr_keeps_the_exit_code() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status =
        command(tempfile::tempdir().unwrap().path(), &["eval", "absent.csv", "--preview"]).stderr(writer).status();
    assert_eq!(status.unwrap().code(), Some(1));
}
