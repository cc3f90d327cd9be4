//! Users' own methods.

use crate::common::*;
use leakscope::internal::*;
use serde_json::json;

fn example_path(name: &str) -> String {
    root(&format!("assets/recipes/{name}.toml")).to_str().unwrap().to_owned()
}

fn example(name: &str) -> OwnRecipe {
    OwnRecipe::parse(&std::fs::read_to_string(example_path(name)).unwrap(), name).unwrap()
}

fn with_passes(passes: &str) -> String {
    format!("version = 1\nname = 'mine'\npass = [{passes}]")
}

fn final_logits(comparison: &Comparison) -> Vec<f32> {
    let mixed = comparison.steps.iter().flat_map(|step| step.logits.mixed(comparison.settings().alpha()));
    mixed.map(|logit| logit.max(-1e9)).collect()
}

#[test]
fn the_built_in_methods_can_be_written_as_recipes() {
    let mut session = session("qwen2_vl");
    let pictures = ["wide.png", "tall.png", "large.png"].map(picture);
    for (name, images, mask) in ["focus", "vcd", "contrast"].into_iter().flat_map(|name| {
        [(name, 1, Mask::Paper), (name, 2, Mask::Paper), (name, 3, Mask::Paper), (name, 2, Mask::Authors)]
    }) {
        let settings = varied(&Settings::default(), json!({"mask": mask, "lambda": 0.6, "max_tokens": 4}));
        let request = Request { pictures: pictures[..images].to_vec(), ..request() };
        let built_in = compare(&mut session, &request.with(starting(&settings, name)));
        let written = compare(&mut session, &request.with(with_recipe(&settings, example(name))));
        assert!(final_logits(&built_in) == final_logits(&written), "{name} on {images}");
        assert!(!written.settings().summary().contains("FOCUS"));
    }
}

#[test]
fn passes_see_and_edit_what_they_declare() {
    let passes = "{images = [2, 2], masked = [1], weight = 2},\
        {name = 'blind', for_each = 'image', weight_per_alpha = -1, times = 'mean', edit = [\
            {kind = 'knockout', span = 'own', readers = 'reply', layers = [1, 1]},\
            {kind = 'scale', span = 'delimiters', gain = 3}]},\
        {images = 'reversed', weight = -1}";
    let recipe = OwnRecipe::parse(&with_passes(passes), "it").unwrap();
    let view = |image: usize, cover: &str| json!({"image": image, "cover": cover});
    let in_order = [view(0, "clean"), view(1, "clean")];
    let blind = |image: usize| {
        let cut = json!({"kind": "knockout", "source": {"image": image}, "readers": "reply", "layers": {"start": 1, "end": 2}});
        let scaling =
            json!({"kind": "scale", "span": "delimiters", "gain": 3.0, "layers": {"start": 0, "end": usize::MAX}});
        json!({"name": format!("blind{}", image + 1), "views": in_order, "edits": [cut, scaling], "weight": {"constant": 0.0, "per_alpha": -0.5}})
    };
    let unedited = |name: &str, views, constant: f64| json!({"name": name, "views": views, "edits": [], "weight": {"constant": constant, "per_alpha": 0.0}});
    let expected = json!([
        unedited("baseline", in_order.clone(), 0.0),
        unedited("pass_1", [view(1, "masked"), view(1, "clean")], 2.0),
        blind(0),
        blind(1),
        unedited("pass_3", [view(1, "clean"), view(0, "clean")], -1.0),
    ]);
    assert_eq!(json!(recipe.plan(Images::of(2, &[])).unwrap())["passes"], expected);
    for text in [recipe.toml(), json!(recipe).to_string()] {
        assert_eq!(OwnRecipe::parse(&text, "it").unwrap(), recipe);
    }
}

#[test]
fn a_wrong_recipe_is_refused_by_its_field() {
    for (text, words) in [
        ("name = 'mine'".to_owned(), &["version", "1"][..]),
        ("version = 2".into(), &["version", "update"]),
        ("version = 1\nname = ".into(), &["TOML", "line 2"]),
        ("{\"version\": 1,}".into(), &["JSON", "line 1"]),
        ("version = 1\nname = 'mine'".into(), &["missing field `pass`"]),
        ("version = 1\nname = ' '\npass = [{weight = 1}]".into(), &["name: use"]),
        (with_passes(""), &["pass: give"]),
        (with_passes("{}"), &["weight: every pass has 0"]),
        (with_passes("{weight = 1}, {wieght = 1}"), &["pass 2, wieght"]),
        (with_passes("{weight = '1 + alpha'}"), &["pass 1, weight"]),
        (with_passes("{weight = nan}"), &["pass 1, weight"]),
        (with_passes("{weight_per_alpha = 1e9}"), &["pass 1, weight_per_alpha"]),
        (with_passes("{weight = 1, images = [0, 1]}"), &["pass 1, images", "from 1"]),
        (with_passes("{weight = 1, images = 'swapped'}"), &["pass 1, images", "reversed"]),
        (with_passes("{weight = 1, masked = 'others'}"), &["pass 1, masked", "for_each"]),
        (with_passes("{weight = 1, name = 'f_noise'}"), &["pass 1, name", "another pass"]),
        (with_passes("{weight = 1, name = 'a'}, {name = 'a'}"), &["pass 1, name", "same"]),
        (with_passes("{weight = 1, edit = [{kind = 'knockout', span = 'image 1'}]}"), &["pass 1, edit 1, readers"]),
        (with_passes("{weight = 1, edit = [{kind = 'scale', span = 'cat', gain = 2}]}"), &["pass 1, edit 1, span"]),
        (
            with_passes("{weight = 1, edit = [{kind = 'scale', span = 'all', gain = 2, layers = [3, 1]}]}"),
            &["edit 1, layers"],
        ),
    ] {
        assert_says(OwnRecipe::parse(&text, "mine.toml"), &[&["mine.toml"], words].concat());
    }
    for (passes, words) in [
        ("{weight = 1, images = [3, 2, 1]}", &["pass 1, images", "3 places"][..]),
        ("{weight = 1, masked = [3]}", &["pass 1, masked"]),
        ("{weight = 1, edit = [{kind = 'scale', span = 'image 3', gain = 2}]}", &["pass 1, edit 1, span"]),
        ("{weight = 1}, {weight = -1, images = [1, 2]}", &["weights cancel"]),
    ] {
        let recipe = OwnRecipe::parse(&with_passes(passes), "it").unwrap();
        assert_says(request().with(with_recipe(&request().settings, recipe)).check(), words);
    }
}

fn three_images(prompt: &str, passes: &str) -> Request {
    let settings = with_recipe(&request().settings, OwnRecipe::parse(&with_passes(passes), "it").unwrap());
    let pictures = ["wide.png", "tall.png", "large.png"].map(picture).into();
    Request { pictures, prompt: prompt.into(), settings, ..request() }
}

#[test]
fn the_asked_images_come_from_the_prompt_or_the_user() {
    let cut = |image| format!("{{kind = 'knockout', span = 'image {image}', readers = 'reply'}}");
    let gate = "{weight = 1, edit = [{kind = 'knockout', span = 'unasked', readers = 'reply'}]}";
    for (named, listed) in [
        ("{weight = 1, masked = 'unasked'}", "{weight = 1, masked = [1, 3]}".to_owned()),
        ("{weight = 1, masked = 'asked'}", "{weight = 1, masked = [2]}".into()),
        ("{weight = 1, images = 'asked'}", "{weight = 1, images = [2, 2, 2]}".into()),
        ("{weight = 1, images = 'unasked'}", "{weight = 1, images = [1, 1, 3]}".into()),
        (gate, format!("{{weight = 1, edit = [{}, {}]}}", cut(1), cut(3))),
        (
            "{weight = 1, for_each = 'unasked', images = 'own'}",
            "{name = 'pass_1.1', weight = 1, images = [1, 1, 1]}, {name = 'pass_1.3', weight = 1, images = [3, 3, 3]}"
                .into(),
        ),
    ] {
        let expected = three_images("Why?", &listed).plan().unwrap();
        assert_eq!(three_images("Describe the second image.", named).plan().unwrap(), expected, "{named}");
        let overruled = three_images("Describe the first image.", named).about(&[2]).unwrap();
        assert_eq!(overruled.plan().unwrap(), expected, "{named}");
        assert_says(three_images("Why?", named).check(), &["does not say which images", "--asked"]);
    }
}

#[test]
fn a_pass_of_copies_is_the_baseline_on_those_copies() {
    for family in FAMILIES {
        let mut session = session(family);
        let request = three_images("Describe the second image.", "{weight = 1, images = 'asked'}");
        let copied = compare(&mut session, &request);
        let plain = Request { pictures: vec![picture("tall.png"); 3], ..request.with(request.settings.plain()) };
        assert!(final_logits(&copied) == final_logits(&compare(&mut session, &plain)), "{family}");
    }
}

#[test]
fn a_pair_is_scored_with_the_plan_of_each_question() {
    let recipe = "{weight = 1, masked = 'unasked'}, {weight_per_alpha = -1, masked = 'all'}";
    let recipe = OwnRecipe::parse(&with_passes(recipe), "it").unwrap();
    let [written, built_in] = [with_recipe(&request().settings, recipe), starting(&request().settings, "targeted")]
        .map(|settings| {
            session("smolvlm").probe(&ProbeRequest { settings, ..probe_request() }, &Control::default()).unwrap()
        });
    assert_eq!(
        (written.leakage(0.4, None).soft_c_focus(), &written.questions),
        (built_in.leakage(0.4, None).soft_c_focus(), &built_in.questions)
    );
    assert_ne!(written.recipes[0], written.recipes[1]);
}

#[test]
fn a_recipe_works_in_every_command_that_takes_a_method() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let (wide, tall, model, recipe) =
        (tiny("images/wide.png"), tiny("images/tall.png"), tiny("qwen2_vl"), example_path("contrast"));
    let pairs = data("own/pairs.csv");
    let both = |start: &[&str]| {
        let start = [start, &["--model", &model]].concat();
        [["--method", "contrast"], ["--recipe", &recipe]].map(|flags| run_json(folder, &[&start[..], &flags].concat()))
    };
    let [built_in, written] =
        both(&["probe", &wide, &tall, "--caption", "a red square", "--caption", "a blue circle", "--labels"]);
    assert!(built_in["questions"] == written["questions"] && built_in["leak_method"] == written["leak_method"]);
    let taught = [
        "chain",
        &wide,
        &tall,
        "--prompt",
        "Is it red?",
        "--adapter",
        &tiny("adapters/taught"),
        "--model",
        &tiny("smolvlm"),
    ];
    assert_eq!(run_json(folder, &[&taught[..], &["--recipe", &recipe]].concat())["steps"][1]["method"], "recipe");
    for name in ["eval", "tune"] {
        let flags = ["--out", name, "--task", "match", "--limit", "4", "--method", "contrast", "--recipe", &recipe];
        let report = run_json(folder, &[&[name, &pairs, "--model", &model], &flags[..]].concat());
        let [built_in, written] = ["contrast", "recipe"].map(|method| &report["methods"][method]);
        assert!(
            built_in["scores"] == written["scores"] && built_in["settings"]["alpha"] == written["settings"]["alpha"]
        );
        assert_eq!(
            run_json(folder, &["report", name])["methods"]["recipe"]["settings"]["recipe"]["name"],
            "minus rotations"
        );
    }
}

#[test]
fn a_recipes_names_stay_text_in_exports() {
    let text = "version = 1\nname = '<i>x'\npass = [{name = '=<b>_1', images = 'reversed', weight = 1}]";
    let settings = with_recipe(&request().settings, OwnRecipe::parse(text, "it").unwrap());
    let run = Run::new(compare(&mut session("smolvlm"), &request().with(settings)));
    let folder = tempfile::tempdir().unwrap();
    let [csv, svg, html] = ["run.csv", "run.svg", "run.html"].map(|name| {
        export(&run, &folder.path().join(name), ExportOptions::default(), &Outputs::default()).unwrap();
        std::fs::read_to_string(folder.path().join(name)).unwrap()
    });
    assert!(csv.contains(",'=<b>_1,") && !csv.contains(",=<b>"));
    assert!([svg, html].iter().all(|page| !page.contains("<i>") && !page.contains("=<b>")));
}
