//! `leakscope scan`

use crate::common::*;
use leakscope::internal::*;
use serde_json::Value;
use std::path::Path;

fn scan(folder: &Path, out: &str, flags: &[&str]) -> Value {
    run_json(folder, &[&["scan", "photos", "--out", out, "--model", &tiny("internvl")], flags].concat())
}

#[test]
fn pairs_are_ranked_by_the_probes_l_and_a_scan_resumes() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    photos(folder, 6);
    let (name, escaped) =
        if cfg!(windows) { ("5 &.png", "5 &amp;.png") } else { ("5 <b>&.png", "5 &lt;b&gt;&amp;.png") };
    std::fs::rename(folder.join("photos/5.png"), folder.join("photos").join(name)).unwrap();
    std::fs::write(folder.join("photos/broken.png"), "not an image").unwrap();
    let whole = scan(folder, "whole", &[]);
    let pairs = list(&whole["pairs"]);
    assert!((6..=12).contains(&pairs.len()) && whole["complete"] == true);
    assert!(whole["bad_images"][0].as_str().unwrap().contains("broken.png"));
    let shares: Vec<Option<f64>> = pairs.iter().map(|pair| pair["leak"]["share"].as_f64()).collect();
    assert!(shares.is_sorted_by(|a, b| a >= b) && shares[0].is_some(), "{shares:?}");
    let [first, second]: [String; 2] = parse(&pairs[0]["images"]);
    let probe = run_json(folder, &["probe", &first, &second, "--model", &tiny("internvl")]);
    assert_eq!((&probe["leak"], &probe["captions"][1]["text"]), (&pairs[0]["leak"], &pairs[0]["captions"][1]));

    let page = std::fs::read_to_string(folder.join("whole/scan.html")).unwrap();
    assert_eq!(page.matches("<img src=\"data:image/png").count(), 2 * pairs.len());
    assert!(page.contains(escaped));

    let few = scan(folder, "parts", &["--pairs", "2"]);
    let mut kinds: Vec<String> = list(&few["pairs"]).iter().map(|pair| parse(&pair["distance"])).collect();
    kinds.sort();
    assert_eq!(kinds, ["far", "near"]);
    let journal = folder.join("parts/scanned.jsonl");
    // A line that was computed again would lose this space. The last line was cut off by a kill.
    let stored = format!(" {}", std::fs::read_to_string(&journal).unwrap());
    std::fs::write(&journal, format!("{stored}{{\"photos\":")).unwrap();
    assert_eq!(scan(folder, "parts", &[]), whole);
    assert!(std::fs::read_to_string(&journal).unwrap().starts_with(&stored));

    assert_fails(
        folder,
        &["scan", "photos", "--out", "parts", "--model", &tiny("smolvlm")],
        &["was started with the model", &tiny("internvl"), &tiny("smolvlm")],
    );
    std::fs::create_dir(folder.join("mine")).unwrap();
    std::fs::write(folder.join("mine/scan.html"), "my page").unwrap();
    assert_fails(folder, &["scan", "photos", "--out", "mine"], &["scan.html", "left as it is"]);
}

#[test]
fn a_mended_photo_is_read_and_a_changed_one_is_named() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let photo = |name: &str| folder.join("photos").join(name);
    photos(folder, 5);
    let sound = std::fs::read(photo("2.png")).unwrap();
    std::fs::write(photo("2.png"), &sound[..40]).unwrap();
    for out in ["mended", "converted", "released", "also released"] {
        assert_eq!(list(&scan(folder, out, &[])["bad_images"]).len(), 1);
    }
    for out in ["released", "also released"] {
        edit_json(folder.join(out).join("scan.json"), |plan| _ = plan.as_object_mut().unwrap().remove("image_hashes"));
    }
    std::fs::write(photo("2.png"), &sound).unwrap();
    assert_eq!(scan(folder, "released", &[]), scan(folder, "fresh", &[]));
    assert_eq!(scan(folder, "mended", &[]), scan(folder, "fresh", &[]));
    std::fs::rename(photo("2.png"), photo("2 again.png")).unwrap();
    assert_eq!(scan(folder, "converted", &[]), scan(folder, "fresh", &[]));

    let again = ["scan", "photos", "--out", "mended", "--model", &tiny("internvl")];
    std::fs::copy(data("own/7.png"), photo("new.png")).unwrap();
    assert_fails(folder, &again, &["new.png was not there"]);
    std::fs::rename(photo("new.png"), photo("3.png")).unwrap();
    assert_fails(folder, &again, &["3.png has changed"]);
    assert_fails(folder, &[&again[..3], &["also released"], &again[4..]].concat(), &["3.png has changed"]);
}

#[test]
fn model_calls_grow_linearly_with_the_photos() {
    for count in [4, 8] {
        let folder = tempfile::tempdir().unwrap();
        photos(folder.path(), count);
        let limits = CacheLimits { folder: Some(folder.path().join("cache")), ..CacheLimits::default() };
        let mut session = load(tiny("smolvlm"), cpu(), &limits).unwrap();
        let request = ScanRequest {
            folder: folder.path().join("photos"),
            out: folder.path().join("out"),
            pairs: None,
            system: None,
        };
        let control = Control::default();
        let scan = request.prepare(&control).unwrap().run(&mut session, &Settings::default(), &control).unwrap();
        assert!(scan.pairs.len() <= 2 * count);
        // A caption for each photo, and for each pair two answers and eight passes for L. An answer takes three passes
        // for its sources and two for its verdict, and one more to name the source of a leak.
        let for_sources = session.cost.passes - count - 20 * scan.pairs.len();
        assert!(session.engine.work.encodings == count && for_sources <= 2 * scan.pairs.len());
    }
}
