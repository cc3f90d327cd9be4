//! Opens whatever the user drops, pastes or types.

use super::folders;
use super::tasks::{Event, Occasion, Origin, Reporter};
use crate::chat::OpenedRequest;
use crate::dataset::{ChatRequest, is_data_file, read_text};
use crate::error::{Context, Result, fail};
use crate::method::OwnRecipe;
use crate::picture::{MAX_PICTURES, PageChoice, Picture, count_in_file, expand_folders, image_files};
use crate::store::Run;
use crate::system::{extension, path_in_address};
use std::path::{Path, PathBuf};

/// A file with too many pages opens with these.
const FIRST_PAGES: &str = "1-8";

/// JSON may be a data set too, so it counts only if it reads as a recipe.
fn is_recipe_file(path: &Path) -> bool {
    const MAX_BYTES: u64 = 1 << 16;
    let ending = extension(path);
    let is_small = || path.metadata().is_ok_and(|file| file.len() < MAX_BYTES);
    ending == "toml" || (ending == "json" && is_small() && read_text(path).is_ok_and(|text| OwnRecipe::is_one(&text)))
}

/// JSON that ends in an answer is a data set's row, unless it is a bare list of messages.
fn is_request_file(path: &Path) -> bool {
    const MAX_BYTES: u64 = 100_000_000;
    let is_request =
        |json: serde_json::Value| ChatRequest::is_unanswered(&json) || (json.is_array() && ChatRequest::is_one(&json));
    extension(path) == "json"
        && path.metadata().is_ok_and(|file| file.len() < MAX_BYTES)
        && ChatRequest::json_in(path).is_ok_and(is_request)
}

fn opening_of(request: ChatRequest) -> Result<Event> {
    Ok(match request.web_addresses().is_empty() {
        true => Event::Request(OpenedRequest::of(request).context(|| "cannot use the request")?.into()),
        false => Event::NeedsFetching(request.into()),
    })
}

fn open_pages(path: &Path, report: &Reporter) -> Result<Vec<Picture>> {
    let count = count_in_file(path);
    if count <= MAX_PICTURES {
        return Picture::open_pages(path);
    }
    let name = path.file_name().unwrap_or_default().display();
    report.send(Event::News(format!(
        "{name} has {count} pages, so only {FIRST_PAGES} are open. Choose others under the images."
    )));
    choose_pages(path, FIRST_PAGES)
}

/// Without any `typed` choice, the whole file is meant.
pub fn choose_pages(file: &Path, typed: &str) -> Result<Vec<Picture>> {
    match typed.trim() {
        "" => Picture::open_pages(file),
        choice if PageChoice::parse(choice).is_some() => {
            Picture::open_pages(&PageChoice::path_of(file, choice.replace(' ', "")))
        }
        other => fail!("{other:?} chooses no pages; type numbers and ranges, such as 1,3-5"),
    }
}

/// Paths, or the JSON of a chat request.
pub fn open_typed(text: &str, report: &Reporter) -> Result<()> {
    let paths = typed_paths(text);
    if !text.trim_start().starts_with(['{', '[']) || paths.iter().any(|path| path.exists()) {
        open(&paths, report);
        return Ok(());
    }
    let json = serde_json::from_str(text).context(|| "the pasted text is not one request in JSON")?;
    report.send(opening_of(ChatRequest::of(&json, Path::new("")).context(|| "cannot use the pasted request")?)?);
    Ok(())
}

/// Each bad file is named, and the others are kept.
pub fn open(paths: &[PathBuf], report: &Reporter) {
    let (runs, others): (Vec<PathBuf>, Vec<PathBuf>) = paths.iter().cloned().partition(|path| Run::is_run_file(path));
    for path in runs {
        report.problem(
            Run::open(&path, &report.receipts).map(|run| report.send(Event::Run(run.into(), Origin::File(path)))),
        );
    }
    let (recipes, others): (Vec<PathBuf>, Vec<PathBuf>) = others.into_iter().partition(|path| is_recipe_file(path));
    for path in recipes {
        report.problem(read_text(&path).map(|text| report.send(Event::Recipe(path, text))));
    }
    let (requests, others): (Vec<PathBuf>, Vec<PathBuf>) = others.into_iter().partition(|path| is_request_file(path));
    for path in requests {
        report.problem(ChatRequest::read(&path).and_then(opening_of).map(|event| report.send(event)));
    }
    let is_data = |path: &PathBuf| is_data_file(path) || (folders::is_output(path) && image_files(path).is_err());
    let (data, others): (Vec<PathBuf>, Vec<PathBuf>) = others.into_iter().partition(is_data);
    for path in data {
        report.problem(folders::read(&path).map(|contents| report.send(Event::Folder(contents, Occasion::Asked))));
    }
    let files: Vec<PathBuf> =
        others.chunks(1).filter_map(|path| report.problem(expand_folders(path))).flatten().collect();
    if files.len() > MAX_PICTURES {
        return report.send(Event::Problem(
            report.topic,
            format!("{} images are over the limit of {MAX_PICTURES}; choose fewer", files.len()),
        ));
    }
    let pictures: Vec<Picture> =
        files.iter().filter_map(|path| report.problem(open_pages(path, report))).flatten().collect();
    if !pictures.is_empty() {
        report.send(Event::Pictures(pictures));
    }
}

pub fn paste(report: &Reporter) -> Result<()> {
    let mut clipboard = arboard::Clipboard::new().context(|| "cannot reach the clipboard; use the path field")?;
    if let Some(paths) = clipboard.get().file_list().ok().filter(|paths| !paths.is_empty()) {
        open(&paths, report);
    } else if let Ok(image) = clipboard.get_image() {
        report.send(pasted([image.width, image.height], image.bytes.into_owned())?);
    } else if let Ok(text) = clipboard.get_text() {
        open_typed(&text, report)?;
    } else {
        fail!("the clipboard holds no image; copy an image or its file first");
    }
    Ok(())
}

pub fn pasted([width, height]: [usize; 2], rgba: Vec<u8>) -> Result<Event> {
    let Some(image) = image::RgbaImage::from_raw(width as u32, height as u32, rgba) else {
        fail!("the clipboard's image is damaged; copy it again");
    };
    Ok(Event::Pictures(vec![Picture::from_image("pasted.png", image.into())?]))
}

/// One path a line, as people type them or file managers copy them: quoted, under `~`, or as `file://` addresses.
pub fn typed_paths(text: &str) -> Vec<PathBuf> {
    let path = |line: &str| match (path_in_address(line), line.strip_prefix("~/").zip(dirs::home_dir())) {
        (Some(address), _) => percent_encoding::percent_decode_str(address).decode_utf8_lossy().as_ref().into(),
        (_, Some((rest, home))) => home.join(rest),
        _ => line.into(),
    };
    text.lines().map(|line| line.trim().trim_matches(['"', '\''])).filter(|line| !line.is_empty()).map(path).collect()
}
