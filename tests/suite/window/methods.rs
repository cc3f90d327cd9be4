//! Several methods' answers in the Compare tab.

use super::*;

fn start_of(name: &str, labels: bool) -> Settings {
    varied(&starting(&request().settings, name), json!({"labels": labels, "target": 1}))
}

#[test]
fn every_method_gets_a_row_and_a_selected_one_its_passes() {
    let (mut window, folder) = after_a_run();
    assert_eq!(window.count("Show the passes of "), 3);
    window.click("Add a method");
    window.click("Try every method");
    assert_eq!((window.count("Show the passes of "), window.count(" has L ")), (11, 0));
    window.click("Scores");
    assert_eq!((window.count(" has L "), window.count("has L …")), (11, 0));
    window.text("Contrast + labels costs 2 passes, 2 encodings");
    window.text("FOCUS costs 3 passes, 4 encodings");
    window.click("Compare");
    assert_shows(&window, request().settings);
    let row = |window: &Window, name: &str| -> Vec<String> {
        window.texts().into_iter().filter(|text| text.starts_with(&format!("{name} step "))).collect()
    };
    let names = ["Baseline", "Baseline + labels", "FOCUS", "Contrast + labels", "Isolation"];
    let before = names.map(|name| row(&window, name));

    window.click("Show the passes of Contrast + labels");
    assert_shows(&window, start_of("contrast", true));
    assert!(window.count("f_rot1") > 0 && window.count("f_noise") == 0 && window.count("mask strength") == 0);
    window.text("with Contrast with labels ");
    assert_eq!(window.count("with FOCUS "), 0);
    // Plotted or not, a row has the same words and sources.
    for (name, before) in names.into_iter().zip(before) {
        assert!(!before.is_empty() && row(&window, name).iter().zip(&before).all(|(now, then)| now == then), "{name}");
    }
    window.set("α", 1.75);
    window.settle();
    assert_shows(&window, varied(&start_of("contrast", true), json!({"alpha": 1.75})));

    window.click("Show the passes of Delimiter scaling");
    window.set("Gain", 3.0);
    window.set("Last layer", 0.0);
    window.settle();
    let layers = Some(Layers { first: 0, last: 0 });
    assert_shows(&window, varied(&start_of("delimiter", false), json!({"gain": 3.0, "layers": layers})));
    window.click("Remove Delimiter scaling");
    assert_shows(&window, request().settings);
    window.click("Show the passes of Contrast + labels");
    assert_eq!((window.shown().settings().alpha(), window.count("Show the passes of ")), (1.75, 10));

    let path = folder.path().join("many.leakscope");
    window.click("Scores");
    window.click("Save");
    window.enter("File to write", path.to_str().unwrap());
    let is_of_a_row = |text: &String| text.contains(" step ") || text.contains(" has L ");
    let of_rows = |window: &mut Window| {
        ["Compare", "Scores"].map(|tab| {
            window.click(tab);
            window.texts().into_iter().filter(is_of_a_row).collect::<Vec<_>>()
        })
    };
    let elsewhere = tempfile::tempdir().unwrap();
    assert_eq!(of_rows(&mut open(elsewhere.path(), &[path])), of_rows(&mut window));
}

#[test]
fn other_asked_images_rerun_only_a_method_that_reads_them() {
    let (mut window, folder) = after_a_run();
    let before = window.shown();
    window.click("Asked about image 2");
    // Steps are equal only if they share their logits.
    assert!(window.shown() == before && window.count("Out of date") == 0);

    let recipe = folder.path().join("copies.toml");
    std::fs::write(&recipe, "version = 1\nname = 'copies'\npass = [{weight = 1, images = 'asked'}]").unwrap();
    window.drop_files(&[recipe]);
    window.click("Asked about image 1");
    let seen =
        |window: &Window| Vec::from_iter(window.shown().recipe.terms[1].pass.views.iter().map(|view| view.image));
    assert_eq!(seen(&window), [1, 1]);
    assert!(window.copied_command().contains("--asked=2"));
    window.click("Take the asked images from the prompt");
    assert_eq!(seen(&window), [0, 0]);
}

#[test]
fn a_long_answer_shows_several_lines() {
    let folder = tempfile::tempdir().unwrap();
    let settings = json!({"precompute": false, "settings": {"max_tokens": 64}});
    let mut window =
        Window::open(folder.path(), Some(&tiny("internvl")), &[image("wide.png"), image("tall.png")], settings);
    window.write("Prompt text", &request().prompt);
    window.click("Run");
    let [first, last, next] =
        ["Baseline step 1:", "Baseline step 64:", "FOCUS step 1:"].map(|name| window.control(name).rect());
    assert!(first.bottom() <= last.top() && last.bottom() <= next.top(), "{first:?} {last:?} {next:?}");
}

#[test]
fn a_recipe_is_written_in_the_window_or_dropped_on_it() {
    let (mut window, folder) = after_a_run();
    window.click("Add a method");
    window.click("Your own recipe…");
    let text = "version = 1\nname = 'swap'\npass = [{images = [2, 1], weight = 1}]";
    window.write("Recipe text", &text.replace("weight", "wait"));
    window.text("pass 1, wait: unknown field");
    window.write("Recipe text", text);
    let path = folder.path().join("swap.toml");
    window.write("Recipe file", path.to_str().unwrap());
    window.click("Write it");
    assert_eq!(std::fs::read_to_string(path).unwrap(), text);
    window.click("Use this recipe");
    let swapped = Request { pictures: request().pictures.into_iter().rev().collect(), ..request() };
    assert_eq!(window.shown().tokens(), compare(&mut session("smolvlm"), &swapped).baseline);

    window.drop_files(&[root("assets/recipes/edits.toml")]);
    window.text("f_blind");
    assert_eq!((window.count("Show the passes of Recipe"), window.shown().settings().alpha()), (2, 0.5));
}

#[test]
fn the_sweep_and_the_data_set_follow_the_selected_method() {
    let (mut window, folder) = after_a_run();
    window.click("Add a method");
    window.click("Contrast");
    window.open_scores("Sweep");
    window.click("Run the sweep");
    assert_eq!((window.count("labels, α ") - window.count("At "), window.count("not computed")), (22, 0));
    window.click("labels, α 1.6: ");
    assert_shows(&window, varied(&start_of("contrast", true), json!({"alpha": 1.6})));
    window.click("Method: ");
    window.click("Delimiter scaling");
    window.click("Run the sweep");
    window.click("gain 4, layers 0-0: ");
    assert_eq!((window.shown().settings().spec.values.number(Parameter::Gain), window.count("not computed")), (4.0, 0));

    window.click("Data");
    window.enter("Data or results", &data("own/pairs.csv"));
    window.click("match");
    window.write("Results folder", folder.path().join("out").to_str().unwrap());
    window.click("Score the rows");
    let methods = &read_json(folder.path().join("out/report.json"))["methods"];
    assert!(methods["contrast+labels"]["settings"]["alpha"] == 1.6 && methods["contrast"]["settings"]["alpha"] == 1.0);
    window.click("Model: ");
    window.text("hardly tell “first” from “second”");
}

#[test]
fn settings_of_version_5_open_with_their_recipe() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(root("tests/fixtures/formats/settings-v5-recipe.json"), folder.path().join("settings.json")).unwrap();
    let window = open(folder.path(), &[image("wide.png"), image("tall.png")]);
    window.text("Method: Recipe “boost image 1”");
    window.text("Labels are leakscope's own");
}
