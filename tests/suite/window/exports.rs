//! A file holds what its view shows, and a copied command gives it again.

use super::*;
use resvg::usvg::roxmltree::Document;
use serde_json::Value;

fn export_as(window: &mut Window, entry: &str, path: &Path) -> Vec<u8> {
    window.click("Export");
    window.click(entry);
    window.enter("File to write", path.to_str().unwrap());
    let file = std::fs::read(path).unwrap_or_else(|_| panic!("no {path:?}: {:?}", window.texts()));
    std::fs::remove_file(path).unwrap();
    file
}

fn values(window: &mut Window, folder: &Path) -> Vec<Vec<String>> {
    csv_rows(&export_as(window, "CSV of its values", &folder.join("view.csv")))
}

fn svg(window: &mut Window, folder: &Path) -> String {
    String::from_utf8(export_as(window, "SVG figure", &folder.join("view.svg"))).unwrap()
}

fn svg_text(svg: &str) -> String {
    let document = Document::parse(svg).unwrap();
    document
        .descendants()
        .filter(|node| node.is_text() && node.ancestors().any(|above| above.has_tag_name("text")))
        .map(|node| node.text().unwrap())
        .collect::<String>()
        .replace('\n', " ")
}

#[track_caller]
fn assert_exports(window: &mut Window, folder: &Path, panel: &str, words: &str) {
    let panels: Vec<String> = values(window, folder).into_iter().map(|row| row[0].clone()).collect();
    assert!(panels.iter().any(|name| name == panel), "{panel}: {panels:?}");
    assert_eq!(panels.iter().any(|name| name == "distribution"), panel == "distribution");
    let text = svg_text(&svg(window, folder));
    assert!(text.contains(words), "{words}: {text}");
    assert!(export_as(window, "PDF figure", &folder.join("view.pdf")).starts_with(b"%PDF-"));
}

#[test]
fn every_view_of_a_run_exports_itself() {
    let (mut window, folder) = after_a_run();
    window.enter("Watch a word", "cat");
    for (clicks, panel, words) in [
        (&["Add a method", "Try every method"][..], "distribution", "Isolation"),
        (&["Trace"], "map", "Logit lens"),
        (&["Heads"], "heads", "when one head cannot read"),
        (&["Margin split"], "margin", "Remainder"),
        (&["Where it looked"], "attention", "of the attention"),
        (&["What it saw"], "tiles", "tile 1 of 1"),
        (&["Scores"], "matrix", "for every pair"),
        (&["Scores", "Sweep", "The word", "Run the sweep"], "sweep", "The probability of “cat”"),
        (&["Controls", "Run the controls"], "reruns", "order swapped"),
        (&["Chain", "Run the chain"], "steps", "Final answer"),
    ] {
        clicks.iter().for_each(|name| window.click(name));
        assert_exports(&mut window, folder.path(), panel, words);
    }
}

#[test]
fn every_view_of_a_folder_exports_itself() {
    let folder = copy_of("../data/own");
    let folder = folder.path();
    evaluate(folder, "pairs.csv", "scores", &["--limit", "3"]);
    let model = tiny("smolvlm");
    run_json(folder, &["scan", &tiny("images"), "--out", "scanned", "--model", &model]);
    run_json(folder, &["synth", &tiny("images"), "--out", "chains", "--model", &model]);
    let mut window = open(folder, &[]);
    for (name, panel, words) in
        [("scores", "plots", "A row's C"), ("scanned", "pairs", "Pair 1"), ("chains", "summary", "profiled")]
    {
        window.drop_files(&[folder.join(name)]);
        assert_exports(&mut window, folder, panel, words);
        shell(folder, &window.copied_command());
    }
}

#[test]
fn a_figure_has_the_shown_scale_step_and_watched_words() {
    let (mut window, folder) = after_a_run();
    window.enter("Watch a word", "zebra crossing");
    window.click("FOCUS step 3:");
    window.click("Logits");
    let shown = window.shown();
    let (token, logits) = (shown.steps[2].token, shown.steps[2].logits.rows());
    let rows = values(&mut window, folder.path());
    let find = |label: &str| {
        rows.iter().find(|row| row[1].trim_start_matches('\'') == label && row[2] == "f_2").unwrap().clone()
    };
    let chosen = find(&shown.vocabulary.label(token));
    assert_eq!((chosen[3].parse::<f32>().unwrap(), chosen[5].as_str()), (logits[2][token as usize], "logit"));
    assert!(
        window
            .text("zebra crossing in f_2")
            .ends_with(&format!("{:.4}", find("zebra crossing")[3].parse::<f32>().unwrap()))
    );

    let figure = svg(&mut window, folder.path());
    assert!(svg_text(&figure).contains(&chosen[4]) && svg_text(&figure).contains("Step 3"));
    assert!(!figure.contains("f_final") && figure.contains(">final</tspan>") && figure.contains(">noise</tspan>"));
}

#[test]
fn the_dialog_sets_the_width_and_the_panels_and_explains_a_bad_path() {
    let (mut window, folder) = after_a_run();
    let pixels = |window: &mut Window| {
        image::load_from_memory(&export_as(window, "PNG figure", &folder.path().join("a.png"))).unwrap()
    };
    assert_eq!(pixels(&mut window).width(), 4050);
    for name in ["Export", "SVG figure", "One column", "distribution"] {
        window.click(name);
    }
    window.enter("File to write", folder.path().join("nowhere/a.svg").to_str().unwrap());
    window.text("nowhere");
    assert!(window.control("File to write").is_focused());
    window.enter("File to write", folder.path().join("a.svg").to_str().unwrap());
    let figure = std::fs::read_to_string(folder.path().join("a.svg")).unwrap();
    assert!(
        figure.contains("width=\"3.25in\"") && !figure.contains("all others") && figure.contains("Leakage score C")
    );
    assert_eq!(figure.matches("@font-face").count(), 2);
    assert_eq!((window.count("nowhere"), pixels(&mut window).width()), (0, 1950));
}

#[test]
fn a_copied_study_writes_the_values_that_the_window_shows() {
    let (mut window, folder) = after_a_run();
    let folder = folder.path();
    window.open_scores("Leakage");
    window.enter("Caption of image 1", "-it's \"red\"");
    window.enter("Merged caption", "both");
    window.click("Compare");
    window.enter("Watch a word", "cat");
    window.click("FOCUS step 3:");
    for (clicks, panel) in [
        (&["Trace", "Margin split"][..], "margin"),
        (&["Where it looked"], "attention"),
        (&["Scores", "Sweep", "The word", "Run the sweep"], "sweep"),
        (&["C with FOCUS", "Run the sweep"], "sweep"),
        (&["Controls", "Run the controls"], "verdict"),
        (&["Leakage", "soft C", "with FOCUS"], "matrix"),
    ] {
        clicks.iter().for_each(|name| window.click(name));
        shell(folder, &(window.copied_command() + " --out again.csv"));
        let of_panel = |rows: Vec<Vec<String>>| rows.into_iter().filter(|row| row[0] == panel).collect::<Vec<_>>();
        let again = of_panel(csv_rows(&std::fs::read(folder.join("again.csv")).unwrap()));
        assert!(!again.is_empty());
        assert_eq!(again, of_panel(values(&mut window, folder)));
    }
}

#[test]
fn a_copied_comparison_gives_every_answer_and_c_and_a_copied_trace_its_word() {
    let (mut window, folder) = after_a_run();
    window.write_captions(["a red square", "a blue circle"]);
    window.click("Compare");
    window.click("Add a method");
    window.click("Try every method");
    let results = |window: &mut Window| -> Vec<Value> {
        let commands = window.copied_command().replace(" &&\n", " --json &&\n") + " --json";
        shell(folder.path(), &commands).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let (answers, score): (Vec<Value>, Vec<Value>) =
        results(&mut window).into_iter().partition(|own| own["steps"].is_array());
    window.text(&format!("with FOCUS {:+.1}", score[0]["c_focus"].as_f64().unwrap()));
    window.click("Scores");
    let probes = Vec::from_iter(results(&mut window).into_iter().filter(|result| result["c"].is_number()));
    assert_eq!((answers.len(), score.len(), probes.len()), (10, 1, 10));
    assert_eq!(answers[0]["focus"]["text"], window.shown().text());
    check_probe(&probes[0], &read_json(tiny("expected/smolvlm.json"))["probe"], 1e-3);
    window.text(&format!("C_focus {:+.1}", probes[0]["c_focus"].as_f64().unwrap()));

    window.click("Trace");
    window.click("FOCUS step 3:");
    let trace = &results(&mut window)[0];
    let ids: Vec<u32> = list(&trace["tokens"]).iter().map(|token| parse(&token["id"])).collect();
    assert_eq!(ids, window.shown().reply(Side::Method));
}
