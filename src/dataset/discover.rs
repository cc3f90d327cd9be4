//! Finds a data set's files in the folder that a download leaves.

use super::files::{Dataset, EXTENSIONS};
use super::layout::Layout;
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
        () if EXTENSIONS.contains(&extension(&path).as_str()) => vec![path],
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
    let split_in = |name: String| {
        let mut words =
            name.split(|letter: char| !letter.is_alphabetic()).map(|word| word.replace("validation", "val"));
        words.find(|word| !word.is_empty() && splits.contains(&word.as_str()))
    };
    let split = names.into_iter().find_map(split_in).unwrap_or_default();
    splits.iter().position(|known| *known == split).unwrap_or(0)
}

/// A download may hold the same rows in two formats, and several splits. The least wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    split: usize,
    is_text: bool,
}

pub fn in_folder(folder: &Path) -> Result<Dataset> {
    let mut files = data_files(folder, DEPTH);
    files.sort();
    let mut found = Vec::new();
    let mut problems = Vec::new();
    for file in files {
        match Layout::of(&file) {
            Ok(layout) => found.push((layout, file)),
            // Leaving out one damaged shard would change the score unseen.
            Err(error) if extension(&file) == "parquet" => return Err(error),
            Err(error) => problems.push((file, error)),
        }
    }
    let rank = |(layout, file): &(Layout, PathBuf)| Rank {
        split: split_rank(*layout, file),
        is_text: extension(file) != "parquet",
    };
    let Some(best) = found.iter().map(rank).min() else {
        fail!(
            "{} holds no data set; give its parquet, JSON or CSV file{}",
            folder.display(),
            problems.first().map_or(String::new(), |(_, error)| format!(". {error}"))
        );
    };
    found.retain(|entry| rank(entry) == best);
    let (layout, first) = &found[0];
    let is_parquet = !best.is_text;
    let has_a_file_for_each_task = matches!(layout, Layout::Mirb | Layout::MvBench | Layout::Blink | Layout::Mmiu);
    let is_lost_task = |file: &PathBuf| {
        file.parent() == first.parent() && extension(file) == extension(first) && !file.ends_with("dataset_info.json")
    };
    if let Some((_, error)) = problems.into_iter().find(|(file, _)| has_a_file_for_each_task && is_lost_task(file)) {
        return Err(error);
    }
    // Shards are named like test-00000-of-00002.parquet.
    let series = |file: &Path| {
        file.file_stem().map(|stem| stem.to_string_lossy().split(char::is_numeric).next().map(String::from))
    };
    let belongs = |other: &Layout, file: &Path| {
        other == layout && (has_a_file_for_each_task || (is_parquet && series(file) == series(first)))
    };
    if let Some((_, other)) = found[1..].iter().find(|(other, file)| !belongs(other, file)) {
        fail!(
            "{} holds more than one data set ({} and {}); name the file",
            folder.display(),
            first.display(),
            other.display()
        );
    }
    Ok(Dataset { layout: *layout, files: found.into_iter().map(|(_, file)| file).collect() })
}
