//! The map of heads, and heads in recipes and in the attention.

use crate::common::*;
use crate::traces::{TOLERANCE, ask, request_of};
use candle_core::DType;
use leakscope::internal::*;
use serde_json::json;

fn recipe_with(edit: &str) -> Result<OwnRecipe, leakscope::Error> {
    OwnRecipe::parse(&format!("version = 1\nname = 'mine'\npass = [{{weight = 1, edit = [{{{edit}}}]}}]"), "it")
}

#[test]
fn every_familys_map_is_that_of_transformers_with_our_kernels_and_with_candles() {
    for (family, backend) in FAMILIES.into_iter().flat_map(|own| [(own, cpu()), (own, Backend::plain_cpu(DType::F32))])
    {
        let (expected, mut session) = (traces(family), load(tiny(family), backend, &in_memory()).unwrap());
        let (request, reply) =
            (request_of(&expected), session.split_reply(expected["reply"].as_str().unwrap()).unwrap());
        for map in list(&expected["head_maps"]) {
            let site = HeadSite { step: parse(&map["token"]), image: parse::<usize>(&map["image"]) - 1 };
            let trace = ask(&mut session, &request, &reply, TracePart::Heads(site));
            let error = heads_error(&trace_json(&trace, &[], None, DEFAULT_BAND)["head_maps"][0], map);
            assert!(error < TOLERANCE, "{family}: {error}");
            let cut = HeadCut { site, heads: parse(&map["strongest"]) };
            let together =
                ask(&mut session, &request, &reply, TracePart::HeadsTogether(cut.clone())).change_under(&cut);
            assert!((together.unwrap() - parse::<f32>(&map["change_of_strongest"])).abs() < TOLERANCE, "{family}");
        }
    }
}

#[test]
fn named_heads_are_cut_and_read_as_in_transformers() {
    let control = &Control::default();
    for family in FAMILIES {
        let (all, mut session) = (traces(family), session(family));
        let (expected, request) = (&all["some_heads"], request_of(&all));
        let heads: Vec<Head> = parse(&expected["heads"]);
        let reply = session.split_reply(all["reply"].as_str().unwrap()).unwrap();
        let settings = with_recipe(&request.settings.with_length(4), OwnRecipe::cutting_heads(&heads, 1, &[1]));
        let cutting = request.with(settings);
        let lines = session.read(&request, &cutting.plan().unwrap().passes(), &reply, &Tap::LogProbabilities, control);
        let [intact, cut] = &lines.unwrap().concat()[..] else { panic!("two passes") };
        let change = Vec::from_iter(cut.iter().zip(intact).map(|(cut, intact)| cut - intact));
        assert!(largest_difference(&change, &numbers(&expected["change"])) < TOLERANCE, "{family}");
        assert_eq!(json!(compare(&mut session, &cutting).tokens()), expected["reply"], "{family}");

        let attention = session.attention(&request, &[], &Pass::baseline(3), &HeadChoice::Named(heads), control);
        assert!(largest_difference(&attention.unwrap().weights, &numbers(&expected["attention"])) < 1e-4, "{family}");
    }
}

#[test]
fn a_recipe_of_heads_follows_the_asked_image() {
    let heads = [Head { layer: 1, index: 0 }];
    let cut_images = |recipe: &OwnRecipe, asked: usize| {
        let passes = recipe.plan(Images::of(3, &[asked])).unwrap().passes();
        Vec::from_iter(passes[1].edits.iter().map(|edit| json!(edit)["source"]["image"].as_u64().unwrap()))
    };
    let of_a_leak = OwnRecipe::cutting_heads(&heads, 1, &[0]);
    assert_eq!([0, 2].map(|asked| cut_images(&of_a_leak, asked)), [[1, 2], [0, 1]]);
    assert_eq!(cut_images(&OwnRecipe::cutting_heads(&heads, 0, &[0]), 2), [2]);
    assert_eq!(cut_images(&OwnRecipe::cutting_heads(&heads, 1, &[]), 2), [1]);
    assert_eq!(OwnRecipe::parse(&of_a_leak.toml(), "it").unwrap(), of_a_leak);
}

#[test]
fn wrong_heads_are_refused_with_the_remedy() {
    let cut = "kind = 'knockout', span = 'image 2', readers = 'reply'";
    assert_eq!(recipe_with(&format!("{cut}, heads = [[1, 10]]")), recipe_with(&format!("{cut}, heads = ['1.10']")));
    for (edit, words) in [
        (format!("{cut}, heads = [1.10]"), ["edit 1, heads 1", "in quotes"]),
        (format!("{cut}, heads = ['1']"), ["edit 1, heads 1", "such as 21.8"]),
        (format!("{cut}, heads = []"), ["edit 1, heads", "name 1 to"]),
        (format!("{cut}, heads = ['1.0'], layers = [0, 1]"), ["edit 1, layers", "leave this out"]),
        ("kind = 'scale', span = 'reply', gain = 2, heads = ['1.0']".into(), ["edit 1, heads", "only a knockout"]),
    ] {
        assert_says(recipe_with(&edit), &words);
    }
    for head in ["2.0", "0.4"] {
        let settings = with_recipe(&request().settings, recipe_with(&format!("{cut}, heads = ['{head}']")).unwrap());
        let refused = session("smolvlm").compare(&request().with(settings), &Control::default(), |_| {});
        assert_says(refused, &[&format!("no head {head}"), "layers 0 to 1, each with the heads 0 to 3"]);
    }
}

#[test]
fn the_command_prints_the_map_and_writes_a_recipe_that_the_audit_scores() {
    let (folder, expected, model) = (tempfile::tempdir().unwrap(), traces("smolvlm"), tiny("smolvlm"));
    let folder = folder.path();
    let images = Vec::from_iter(
        list(&expected["images"]).iter().map(|name| tiny(&format!("images/{}", name.as_str().unwrap()))),
    );
    let question =
        [&images[0], &images[1], &images[2], "--prompt", expected["prompt"].as_str().unwrap(), "--model", &model];
    let trace = [&["trace"], &question[..], &["--reply", "A red box.", "--word", "box"]].concat();
    assert!(run_json(folder, &trace)["heads"].is_null());
    let trace = [&trace[..], &["--heads", "--save-recipe", "heads.toml", "--save", "run.leakscope"]].concat();
    let heads = &run_json(folder, &trace)["heads"];
    let printed = succeed(folder, &trace);
    let last_layer = Vec::from_iter(numbers(&heads["change"][1]).iter().map(|change| format!("{change:+.2}")));
    assert!(printed.lines().any(|line| line.split_whitespace().skip(1).eq(&last_layer)), "{printed}");

    succeed(folder, &["export", "run.leakscope", "--view", "heads", "--out", "heads.csv"]);
    let cells = csv_rows(&std::fs::read(folder.join("heads.csv")).unwrap());
    let cell = cells.iter().find(|row| row[1] == "head 2" && row[2] == "1").unwrap();
    assert_eq!(-cell[3].parse::<f32>().unwrap(), numbers(&heads["change"][1])[2]);

    let recipe = OwnRecipe::parse(&std::fs::read_to_string(folder.join("heads.toml")).unwrap(), "it").unwrap();
    assert_eq!(json!(recipe), heads["recipe"]);
    let audit = ["audit", "--out=audit", "--images=2", "--rows=3", "--recipe=heads.toml", "--model", &model];
    assert_eq!(run_json(folder, &audit)["methods"]["recipe"]["right"]["n"], 3);

    let attention =
        [&["explain"], &question[..], &["--attention=baseline", "--attention-heads=0.1,1.0", "--step=1"]].concat();
    let shares = &run_json(folder, &attention)["attention"];
    assert_eq!((&shares["heads"], list(&shares["images"]).len()), (&json!(["0.1", "1.0"]), 3));
}
