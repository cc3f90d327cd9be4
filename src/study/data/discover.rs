//! Finds a data set's files in the folder that a download leaves.

use super::{Dataset, Layout};
use crate::error::{Result, fail};
use std::path::{Path, PathBuf};

const DEPTH: usize = 3;

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn data_files(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let within = |path: PathBuf| match () {
        () if super::EXTENSIONS.contains(&extension(&path).as_str()) => vec![path],
        () if depth > 1 && path.is_dir() => data_files(&path, depth - 1),
        () => Vec::new(),
    };
    entries.flat_map(|entry| within(entry.path())).collect()
}

/// Lower is preferred. BLINK's test answers are hidden, and NLVR2 is reported on dev.
fn split_rank(layout: Layout, path: &Path) -> usize {
    let splits = if matches!(layout, Layout::Blink | Layout::Nlvr2) {
        ["val", "dev", "test", "", "train"]
    } else {
        ["test", "", "val", "dev", "train"]
    };
    let names = path.iter().rev().take(2).map(|name| name.to_string_lossy().to_lowercase());
    let word = |name: String| {
        name.split(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default().replace("validation", "val")
    };
    let split = names.map(word).find(|word| !word.is_empty() && splits.contains(&word.as_str())).unwrap_or_default();
    splits.iter().position(|known| *known == split).unwrap_or(0)
}

pub fn in_folder(folder: &Path) -> Result<Dataset> {
    let mut files = data_files(folder, DEPTH);
    files.sort();
    let (mut found, mut problem) = (Vec::new(), None);
    for file in files {
        match Layout::of(&file) {
            Ok(layout) => found.push((layout, file)),
            // Leaving out one damaged shard would change the score unseen.
            Err(error) if extension(&file) == "parquet" => return Err(error),
            Err(error) => problem = problem.or(Some(error)),
        }
    }
    // A download may hold the same rows in two formats, and several splits.
    let rank = |(layout, file): &(Layout, PathBuf)| (extension(file) != "parquet", split_rank(*layout, file));
    let Some(best) = found.iter().map(rank).min() else {
        fail!(
            "{} holds no data set; give its parquet, JSON or CSV file{}",
            folder.display(),
            problem.map_or(String::new(), |error| format!(". {error}"))
        );
    };
    found.retain(|entry| rank(entry) == best);
    let (layout, first) = &found[0];
    let is_whole = !best.0 || matches!(layout, Layout::Mirb | Layout::MvBench);
    if let Some((_, other)) = found[1..].iter().find(|(other, _)| other != layout || !is_whole) {
        fail!(
            "{} holds more than one data set ({} and {}); name the file",
            folder.display(),
            first.display(),
            other.display()
        );
    }
    Ok(Dataset { layout: *layout, files: found.into_iter().map(|(_, file)| file).collect() })
}
