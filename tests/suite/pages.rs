//! Each page of a TIFF or a PDF, and each frame of an animation or a video, is an image.

use crate::common::*;
use leakscope::internal::*;
use serde_json::{Value, json};
use tiff::encoder::{TiffEncoder, colortype::RGB8};
use tiff::tags::Tag;

/// As Pillow reads pages.tif.
const PAGES: [([u32; 2], [u8; 3]); 3] = [([64, 48], [255, 0, 0]), ([48, 64], [0, 0, 255]), ([56, 56], [0, 128, 0])];

fn sizes_and_middles(pictures: &[Picture]) -> Vec<([u32; 2], [u8; 3])> {
    let describe = |picture: &Picture| {
        let (width, height) = picture.pixels.dimensions();
        ([width, height], picture.pixels.get_pixel(width / 2, height / 2).0)
    };
    pictures.iter().map(describe).collect()
}

#[test]
fn a_command_takes_every_page_and_its_copy_names_the_file_once() {
    let temporary = copy_of("../cases/tables");
    let folder = temporary.path();
    let model = tiny("smolvlm");
    let result = run_json(
        folder,
        &["compare", "pages.tif", "a.png", "--prompt=Q", "--max-tokens=2", "--model", &model, "--save=run"],
    );
    assert_eq!(result["images"], json!(["pages.tif, page 1", "pages.tif, page 2", "pages.tif, page 3", "a.png"]));
    let mut comparison = open_own_run(folder, "run").comparison;
    assert_eq!(sizes_and_middles(&comparison.request.pictures[..3]), PAGES);
    let again: Value =
        serde_json::from_str(&shell(folder, &format!("{} --json", CommandLine::compare(&comparison)))).unwrap();
    assert_eq!(again["steps"], result["steps"]);
    comparison.request.pictures.swap(0, 1);
    let swapped: Value =
        serde_json::from_str(&shell(folder, &format!("{} --json", CommandLine::compare(&comparison)))).unwrap();
    assert_eq!(list(&swapped["images"])[..2], [json!("pages.tif, page 2"), json!("pages.tif, page 1")]);
    assert_fails(folder, &["probe", "pages.tif", "a.png", "--model=none"], &["exactly two"]);
}

#[test]
fn a_row_takes_every_page_or_says_why_not() {
    let temporary = copy_of("../cases/tables");
    let folder = temporary.path();
    let rows = |name: &str| {
        let output = command(folder, &["eval", name, "--preview", "--json"]).output().unwrap();
        list(&serde_json::from_slice::<Value>(&output.stdout).unwrap()["preview"]).to_vec()
    };
    let row = &rows("tiff-row.jsonl")[0];
    assert_eq!((list(&row["images"]).len(), &row["questions"][0]["images"]), (3, &json!([1, 2, 3])));
    std::fs::copy(folder.join("pages.tif"), folder.join("pages.png")).unwrap();
    let questions =
        "images,question,answer\npages.tif,<image>Q,x\npages.tif|a.png,<image> or <image>?,x\npages.png,Q,x\n";
    std::fs::write(folder.join("q.csv"), questions).unwrap();
    std::fs::write(folder.join("p.csv"), "image_0,image_1,caption_0,caption_1\npages.tif,a.png,x,y\n").unwrap();
    let [leading, doubtful, misnamed, pair] = &[rows("q.csv"), rows("p.csv")].concat()[..] else { panic!("four rows") };
    assert_eq!(list(&leading["images"]).len(), 3);
    assert!([doubtful, misnamed, pair].iter().all(|row| row["error"].as_str().unwrap().contains("pages")));
    assert_says(Picture::open(&folder.join("pages.tif")), &["has 3 pages"]);
}

#[test]
fn a_thumbnail_is_no_page_and_too_many_pages_are_refused() {
    let pages_of = |kinds: &[u32]| {
        let mut file = std::io::Cursor::new(Vec::new());
        let mut encoder = TiffEncoder::new(&mut file).unwrap();
        for (&kind, level) in kinds.iter().zip(0u8..) {
            let mut image = encoder.new_image::<RGB8>(1, 1).unwrap();
            image.encoder().write_tag(Tag::NewSubfileType, kind).unwrap();
            image.write_data(&[level; 3]).unwrap();
        }
        let pages = Picture::pages_from_bytes("a.tif", None, file.into_inner());
        pages.map(|pages| pages.iter().map(|page| page.pixels[(0, 0)][0]).collect::<Vec<_>>())
    };
    assert_eq!((pages_of(&[2, 1, 2, 1]), pages_of(&[1, 0])), (Ok(vec![0, 2]), Ok(vec![1])));
    assert_says(pages_of(&[0; 65]), &["limit of 64"]);
}

#[test]
fn an_animation_gives_its_frames_and_makes_a_bad_row() {
    let temporary = copy_of("../pictures");
    let folder = temporary.path();
    for name in ["gif-animated.gif", "png-animated.png", "webp-animated.webp"] {
        let [first, second] = &Picture::open_pages(&folder.join(name)).unwrap()[..] else { panic!("{name}") };
        assert_eq!(second.name, format!("{name}, frame 2"));
        // tools/fixtures/pictures.py inverts the second frame. A GIF's palette rounds the colours.
        let sums = first.pixels.iter().zip(second.pixels.iter()).map(|(&a, &b)| u32::from(a) + u32::from(b));
        let mean_error = sums.map(|sum| sum.abs_diff(255)).sum::<u32>() / first.pixels.len() as u32;
        assert!(mean_error <= if name.ends_with("gif") { 16 } else { 0 }, "{name}: {mean_error}");
        std::fs::write(folder.join("q.csv"), format!("images,question,answer\n{name},Q,x\n")).unwrap();
        let output = command(folder, &["eval", "q.csv", "--preview", "--json"]).output().unwrap();
        let error = serde_json::from_slice::<Value>(&output.stdout).unwrap()["preview"][0]["error"].to_string();
        assert!(error.contains(name) && error.contains("2 pages or frames"), "{error}");
    }
    let frames_of = |count: usize| {
        let mut file = Vec::new();
        let frames = (0..count).map(|_| image::Frame::new(image::RgbaImage::new(1, 1)));
        image::codecs::gif::GifEncoder::new(&mut file).encode_frames(frames).unwrap();
        Picture::pages_from_bytes("a.gif", None, file)
    };
    assert_eq!((frames_of(1).unwrap()[0].name.as_str(), frames_of(64).unwrap().len()), ("a.gif", 64));
    assert_says(frames_of(65), &["a.gif", "limit of 64"]);
}

#[test]
fn a_marker_that_may_mean_a_file_or_a_page_is_refused() {
    let folder = copy_of("../cases/tables");
    for (prompt, files, words) in [
        ("Doc: <image 1> Photo: <image 2>", 2, "a file or a page"),
        ("Doc: <image> Photo: <image>", 2, "a file or a page"),
        ("Photo: <image 4>", 2, "none is neither"),
        ("Photo: {2}", 2, "none is neither"),
        ("<image>Which page?", 1, "none is neither"),
    ] {
        let arguments = ["compare", "--model=none", "--prompt", prompt, "pages.tif", "a.png"];
        assert_fails(folder.path(), &arguments[..4 + files], &[words]);
    }
}

#[test]
fn what_an_earlier_release_stored_stays_one_image() {
    let path = std::path::PathBuf::from(case("tables/pages.tif"));
    let stored = Picture::from_bytes("pages.tif", std::fs::read(&path).unwrap()).unwrap();
    let on_a_server = Picture::pages_from_bytes("pages.tif", None, stored.file.clone()).unwrap();
    assert_eq!(sizes_and_middles(&on_a_server), PAGES[..1]);
    assert_eq!(Picture::reopen(&path).unwrap(), stored);
}

/// The channel that is strongest in the middle of each.
fn main_channels(pictures: &[Picture]) -> Vec<usize> {
    let strongest = |(_, middle): ([u32; 2], [u8; 3])| (0..3).max_by_key(|&channel| middle[channel]).unwrap();
    sizes_and_middles(pictures).into_iter().map(strongest).collect()
}

#[test]
fn pages_of_a_pdf_or_a_tiff_are_chosen_after_its_name() {
    let pages = Picture::open_pages(case("pictures/pages.pdf").as_ref()).unwrap();
    // Its pages are those of pages.tif, with a point for each pixel, and 150 pixels go to 72 points.
    let sizes = Vec::from_iter(sizes_and_middles(&pages).into_iter().map(|(size, _)| size));
    assert_eq!(sizes, PAGES.map(|(size, _)| size.map(|points| points * 150 / 72)));
    assert_eq!(main_channels(&pages), [0, 2, 1]);
    assert_eq!(
        Picture::open_pages(case("pictures/pages.pdf#2,1").as_ref()).unwrap(),
        [pages[1].clone(), pages[0].clone()]
    );
    assert_eq!(sizes_and_middles(&Picture::open_pages(case("tables/pages.tif#2-3").as_ref()).unwrap()), PAGES[1..]);
    assert_says(Picture::open_pages(case("tables/pages.tif#4").as_ref()), &["pages.tif", "from 1 to 3"]);
    let whole = std::fs::read(case("pictures/pages.pdf")).unwrap();
    assert_says(Picture::pages_from_bytes("cut.pdf", None, whole[..20].to_vec()), &["cut.pdf", "damaged"]);

    let temporary = copy_of("../cases/pictures");
    let row = json!({"images": ["pages.pdf#2", "pages.pdf#1"], "question": "Which is red?", "answer": "2"});
    std::fs::write(temporary.path().join("rows.jsonl"), row.to_string()).unwrap();
    assert_eq!(
        evaluate(temporary.path(), "rows.jsonl", "out", &[])["by_images"]["2"]["baseline"]["scores"]["accuracy"]["n"],
        1
    );
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_video_opens_as_frames_that_its_seconds_choose() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("clip.mp4");
    // A second each of red, green and blue.
    let colours = "color=red:32x32:d=1[r];color=lime:32x32:d=1[g];color=blue:32x32:d=1[b];[r][g][b]concat=3";
    stdout(std::process::Command::new("ffmpeg").args(["-filter_complex", colours]).arg(&path).output().unwrap());
    let frames = Picture::open_pages(&path).unwrap();
    assert_eq!(main_channels(&frames), [0, 0, 0, 1, 1, 2, 2, 2]);
    assert_eq!(Picture::open_pages(frames[3].path.as_ref().unwrap()).unwrap(), frames[3..4]);
    assert_eq!(main_channels(&Picture::open_pages(&folder.path().join("clip.mp4#2.5,0.5")).unwrap()), [2, 0]);
    assert_eq!(
        main_channels(&Picture::pages_from_bytes("clip.mp4#1.5", None, std::fs::read(&path).unwrap()).unwrap()),
        [1]
    );
    assert_says(Picture::open_pages(&folder.path().join("clip.mp4#9")), &["3.00 s"]);
    // It has one frame a second, each of which is on show until the next.
    let mut slow = Picture::open_pages(case("pictures/clip.mp4").as_ref()).unwrap();
    slow.dedup();
    assert_eq!(slow.len(), 3);
}
