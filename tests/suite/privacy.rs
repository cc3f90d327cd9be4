//! What is written unasked is private, and what is shared holds nothing that its owner cannot see.

use crate::common::*;
use leakscope::internal::*;
use std::io::Read;
use std::path::Path;

const SECRET: &str = "a secret";

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|part| part == text.as_bytes())
}

#[test]
fn a_run_file_holds_each_images_pixels_and_nothing_else() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let names = [
        "jpeg-420.jpg",
        "jpeg-orientation-1.jpg",
        "jpeg-orientation-6.jpg",
        "jpeg-cmyk.jpg",
        "jpeg-xmp.jpg",
        "png-late-exif.png",
        "png-rgba.png",
        "webp-xmp.webp",
        "tiff-xmp.tiff",
        "gif-animated.gif",
    ];
    for name in names {
        let mut file = std::fs::read(root("tests/fixtures/pictures").join(name)).unwrap();
        if name.ends_with("jpg") {
            let comment = [&[0xFF, 0xFE, 0, 2 + SECRET.len() as u8], SECRET.as_bytes()].concat();
            file.splice(2..2, comment);
        }
        std::fs::write(folder.join(name), [&file, SECRET.as_bytes()].concat()).unwrap();
    }
    let flags = ["--prompt=Which?", "--max-tokens=1", "--method=isolate", "--save=run.leakscope", "--model"];
    succeed(folder, &[&["compare"], &names[..], &flags, &[&tiny("smolvlm")]].concat());
    let mut archive = zip::ZipArchive::new(std::fs::File::open(folder.join("run.leakscope")).unwrap()).unwrap();
    let stored = open_run(&folder.join("run.leakscope")).unwrap().comparison.request.pictures;
    for ((name, picture), number) in names.into_iter().zip(stored).zip(1..) {
        let pillows = root("tests/fixtures/pictures").join(name).with_extension("expected.png");
        assert!(picture.pixels == image::open(pillows).unwrap().into_rgb8(), "{name}");
        let mut file = Vec::new();
        archive.by_name(&format!("images/{number}")).unwrap().read_to_end(&mut file).unwrap();
        assert!([SECRET, "Exif", "eXIf", "Orientation"].iter().all(|text| !holds(&file, text)), "{name}");
        assert!(!image::load_from_memory(&file).unwrap().color().has_alpha(), "{name}");
        assert!(number > 2 || file.starts_with(&[0xFF, 0xD8]), "{name} takes more room than it needs");
    }
}

#[test]
fn shared_files_hold_no_absolute_path_and_the_command_still_runs_here() {
    let temporary = tempfile::Builder::new().prefix("private place").tempdir().unwrap();
    let folder = &dunce::canonicalize(temporary.path()).unwrap();
    let whole = |name: &str| folder.join(name).to_str().unwrap().to_owned();
    photos(folder, 3);
    std::fs::write(folder.join("photos/broken.png"), "no image").unwrap();
    let rows = format!(
        "images,question,answer\nphotos/0.png,Q,x\nphotos/broken.png,Q,x\n{},Q,x\n",
        root("gone.png").display()
    );
    std::fs::write(folder.join("q.csv"), rows).unwrap();
    let [first, second, model, adapter] =
        [whole("photos/0.png"), whole("photos/1.png"), tiny("smolvlm"), tiny("adapters/smolvlm")];
    let with_model =
        |arguments: &[&str]| succeed(folder, &[arguments, &["--model", &model, "--adapter", &adapter]].concat());
    let asking = [&*first, &second, "--prompt=Which?", "--max-tokens=2"];
    with_model(
        &[&["sweep", "--word=a", "--save=sweep.leakscope", "--out=sweep.svg", "--out=sweep.csv"], &asking[..]].concat(),
    );
    with_model(&[&["controls", "--save=controls.leakscope", "--out=controls.svg"], &asking[..]].concat());
    with_model(&[&["chain", "--save=chain.leakscope"], &asking[..]].concat());
    with_model(&["eval", &whole("q.csv"), "--out=."]);
    with_model(&["scan", &whole("photos"), "--out=.", "--pairs=1", "--force"]);
    succeed(folder, &["report", ".", "--out=scores.svg"]);
    let exports = ["a.json", "a.csv", "a.svg", "a.html"];
    exports.iter().for_each(|file| _ = succeed(folder, &["export", "chain.leakscope", "--out", file]));
    let others = "sweep.leakscope controls.leakscope chain.leakscope sweep.svg sweep.csv controls.svg report.json report.md \
        report.tex report.csv scores.svg scan.html";
    for file in others.split_whitespace().chain(exports) {
        let bytes = std::fs::read(folder.join(file)).unwrap();
        assert!(!holds(&bytes, "private place") && !holds(&bytes, "fixtures"), "{file}");
        assert!(!holds(&bytes, env!("CARGO_MANIFEST_DIR")), "{file}");
    }
    assert!(holds(&std::fs::read(folder.join("report.md")).unwrap(), "gone.png"));

    std::fs::rename(folder.join("sweep.leakscope"), folder.join("renamed.leakscope")).unwrap();
    let run = open_own_run(folder, "renamed.leakscope");
    let elsewhere = tempfile::tempdir().unwrap();
    let again = shell(elsewhere.path(), &format!("{} --json", CommandLine::compare(&run.comparison)));
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&again).unwrap()["steps"],
        comparison_json(&run.comparison, 5)["steps"]
    );
    let sweep = &run.studies.sweeps[0];
    assert_eq!((&sweep.model.name, sweep.request.pictures[0].path.as_deref()), (&model, Some(Path::new(&first))));
}

#[cfg(unix)]
pub fn assert_is_private(path: &Path) {
    use std::os::unix::fs::PermissionsExt;
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    path.read_dir().into_iter().flatten().for_each(|entry| assert_is_private(&entry.unwrap().path()));
}

#[cfg(unix)]
#[test]
fn own_folders_are_private_and_a_folder_of_others_is_left_open() {
    use std::os::unix::fs::PermissionsExt;
    let temporary = copy_of("images");
    let folder = temporary.path();
    shell(
        folder,
        "umask 022; mkdir -p config/recovery; echo {} > config/settings.json; echo > config/recovery/old.workspace",
    );
    let compare = format!("leakscope compare tall.png --prompt Q --max-tokens 1 --model '{}'", tiny("smolvlm"));
    shell(folder, &format!("umask 022; {compare} --save run.leakscope"));
    ["config", "cache"].into_iter().for_each(|own| assert_is_private(&folder.join(own)));
    assert_eq!(folder.join("cache/encodings").read_dir().unwrap().count(), 2);

    shell(folder, &format!("umask 022; mkdir scratch; touch scratch/theirs; LEAKSCOPE_CACHE=scratch {compare}"));
    assert_is_private(&folder.join("scratch/encodings"));
    let modes =
        ["scratch", "run.leakscope"].map(|name| folder.join(name).metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o755, 0o644]);
}
