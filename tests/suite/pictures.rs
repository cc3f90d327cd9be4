//! What users bring. The expected pixels are Pillow's, from tools/fixtures/pictures.py.

use crate::common::*;
use leakscope::internal::*;

fn fixtures() -> Vec<std::path::PathBuf> {
    let files = ["pictures", "cases/pictures"].map(|name| image_files(&root("tests/fixtures").join(name)).unwrap());
    files.concat().into_iter().filter(|path| path.with_extension("expected.png").exists()).collect()
}

fn first_page(path: &std::path::Path) -> Result<Picture, leakscope::Error> {
    Ok(Picture::open_pages(path)?.remove(0))
}

#[test]
fn formats_orientations_and_colour_types_give_pillows_pixels() {
    let wrong = |path: &std::path::PathBuf| {
        let expected = image::open(path.with_extension("expected.png")).unwrap().into_rgb8();
        match first_page(path) {
            Ok(picture) if picture.pixels == expected => None,
            Ok(picture) => Some(format!(
                "{path:?}: {:?}",
                picture.pixels.iter().zip(expected.iter()).map(|(a, b)| a.abs_diff(*b)).max()
            )),
            Err(error) => Some(error.to_string()),
        }
    };
    assert!(fixtures().len() >= 56);
    assert_eq!(fixtures().iter().filter_map(wrong).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn files_are_read_by_content_under_any_name_and_in_natural_order() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["猫 10.JPG", "猫 2.gif", "é🐈", ".hidden.png"] {
        std::fs::copy(tiny("images/wide.png"), folder.path().join(name)).unwrap();
    }
    std::fs::write(folder.path().join("notes.txt"), "not an image").unwrap();
    let pictures: Vec<_> =
        image_files(folder.path()).unwrap().iter().map(|path| Picture::open(path).unwrap()).collect();
    assert_eq!(
        pictures.iter().map(|picture| picture.name.as_str()).collect::<Vec<_>>(),
        ["é🐈", "猫 2.gif", "猫 10.JPG"]
    );
    assert_eq!(pictures, vec![picture("wide.png"); 3]);
}

#[test]
fn unreadable_files_are_named_with_their_cause() {
    let read = |bytes: &[u8]| Picture::from_bytes("photo.png", bytes.to_vec());
    assert_says(read(b""), &["photo.png", "empty"]);
    assert_says(read(b"<html>"), &["photo.png", "not an image"]);
    assert_says(read(b"\0\0\0\x18ftypheic\0\0\0\0"), &["photo.png", "HEIC", "convert"]);
    assert_says(read(b"\0\0\0\x1cftypavif\0\0\0\0"), &["AVIF"]);
    assert_says(Picture::open("absent.png".as_ref()), &["absent.png"]);
    for path in fixtures() {
        let (bytes, whole) = (std::fs::read(&path).unwrap(), first_page(&path).unwrap());
        for length in [12, bytes.len() / 2, bytes.len() * 3 / 4] {
            // An animation may have its first frame whole.
            match read(&bytes[..length]) {
                Ok(picture) => assert!(picture == whole, "{path:?} cut at {length}"),
                error => assert_says(error, &["photo.png"]),
            }
        }
    }
}

#[test]
fn a_large_photo_works_and_a_huge_one_is_refused_from_its_header() {
    let large = Picture::from_image("large", image::GrayImage::new(8660, 5774).into()).unwrap();
    assert_eq!(large.thumbnail.dimensions(), (320, 213));
    assert_eq!(compare(&mut session("smolvlm"), &Request { pictures: vec![large], ..request() }).steps.len(), 8);
    let mut bitmap = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(1, 1).write_to(&mut bitmap, image::ImageFormat::Bmp).unwrap();
    let mut bitmap = bitmap.into_inner();
    bitmap[18..26].copy_from_slice(&[15_000u32.to_le_bytes(); 2].concat());
    assert_says(Picture::from_bytes("huge.bmp", bitmap), &["huge.bmp", "200 megapixels"]);
}
