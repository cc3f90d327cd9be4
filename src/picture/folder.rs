//! From paths, patterns and folders to images.

use super::common::MAX_PICTURES;
use super::decode::format_of;
use super::decoded::Picture;
use crate::error::{Context, Result, fail};
use crate::system::extension;
use glob::MatchOptions;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Files that are images by name or by content, with `2.png` before `10.png`. Hidden files are left out.
pub fn image_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().context(|| format!("cannot list {}", folder.display()))?;
    let mut files: Vec<PathBuf> = entries
        .flatten()
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        .map(|entry| entry.path())
        .filter(|path| path.is_file() && looks_like_image(path))
        .collect();
    if files.is_empty() {
        fail!("{} holds no images; choose a folder that has them directly inside", folder.display());
    }
    files.sort_by_cached_key(|path| (natural_key(&path.to_string_lossy()), path.clone()));
    Ok(files)
}

/// The shells of Windows leave `*.png` to the program. A path that exists, or matches nothing, stays as it is.
pub fn expand_patterns(paths: &[PathBuf]) -> Vec<PathBuf> {
    let options =
        MatchOptions { case_sensitive: !cfg!(windows), require_literal_leading_dot: true, ..MatchOptions::new() };
    let expand = |path: &PathBuf| {
        let pattern = path.to_str().filter(|text| text.contains(['*', '?']) && !path.exists());
        let found = pattern.and_then(|pattern| glob::glob_with(&pattern.replace('[', "[[]"), options).ok());
        let found: Vec<PathBuf> = found.into_iter().flatten().flatten().collect();
        if found.is_empty() { vec![path.clone()] } else { found }
    };
    paths.iter().flat_map(expand).collect()
}

/// `paths`, with each pattern replaced by its matches, and each folder by its images.
pub fn expand_folders(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let expand = |path: &PathBuf| if path.is_dir() { image_files(path) } else { Ok(vec![path.clone()]) };
    Ok(expand_patterns(paths).iter().map(expand).collect::<Result<Vec<_>>>()?.concat())
}

/// Every page of every file that `paths` stand for. All are read, so that all bad ones are named at once.
pub fn open_pictures(paths: &[PathBuf]) -> Result<Vec<Picture>> {
    let paths = expand_folders(paths)?;
    let mut pictures = Vec::new();
    let mut problems = Vec::new();
    for (done, path) in paths.iter().enumerate() {
        let at_least = pictures.len() + paths.len() - done;
        check_count(at_least)?;
        match Picture::open_pages(path) {
            Ok(pages) => pictures.extend(pages),
            Err(error) => problems.push(error.to_string()),
        }
    }
    if !problems.is_empty() {
        fail!("{}", problems.join("\nerror: "));
    }
    check_count(pictures.len()).map(|()| pictures)
}

fn check_count(images: usize) -> Result<()> {
    if images > MAX_PICTURES {
        fail!("{images} images are over the limit of {MAX_PICTURES}; give fewer");
    }
    Ok(())
}

fn looks_like_image(path: &Path) -> bool {
    ["heic", "heif"].contains(&extension(path).as_str()) || image::ImageFormat::from_path(path).is_ok() || {
        let mut start = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(32).read_to_end(&mut start));
        read.is_ok() && format_of(&start).is_some()
    }
}

fn natural_key(name: &str) -> String {
    let characters: Vec<char> = name.to_lowercase().chars().collect();
    let runs = characters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| match String::from_iter(run) {
        digits if run[0].is_ascii_digit() => format!("{digits:0>20}"),
        text => text,
    })
    .collect()
}
