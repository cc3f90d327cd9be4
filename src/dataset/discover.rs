//! From a path to the data set that is there: a file, or the files in the folder that a download leaves.

use super::files::{Dataset, ReadingOptions};
use super::layout::Layout;
use super::shards;
use super::table::{EXTENSIONS, kind_of_file};
use super::text_file::{Encoding, TextFile};
use crate::error::{Context, Result, fail};
use crate::system::{entries, extension};
use std::path::{Path, PathBuf};

const DEPTH: usize = 3;

pub fn is_data_file(path: &Path) -> bool {
    EXTENSIONS.contains(&kind_of_file(path).1.as_str())
}

/// Whether `path` is, or holds, a table in text that needs another encoding.
pub fn is_undecodable(path: &Path, encoding: Option<Encoding>) -> bool {
    if path.is_dir() {
        return data_files(path, DEPTH).iter().any(|file| file.is_file() && is_undecodable(file, encoding));
    }
    let is_text = ["jsonl", "json", "csv", "tsv", "ndjson"].contains(&kind_of_file(path).1.as_str());
    is_text && matches!(TextFile { path: path.to_owned(), encoding }.first_undecodable_line(), Ok(Some(_)))
}

fn data_files(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let is_hidden = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().starts_with('.');
    let within = |path: PathBuf| match () {
        () if is_data_file(&path) => vec![path],
        () if depth > 1 && path.is_dir() => data_files(&path, depth - 1),
        () => Vec::new(),
    };
    entries(folder).filter(|path| !is_hidden(path)).flat_map(within).collect()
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
        let short = |word| match word {
            "validation" | "valid" => "val",
            "training" => "train",
            "testing" => "test",
            word => word,
        };
        let mut words = name.split(|letter: char| !letter.is_alphabetic()).map(short).map(String::from);
        words.find(|word| !word.is_empty() && splits.contains(&word.as_str()))
    };
    let split = names.into_iter().find_map(split_in).unwrap_or_default();
    splits.iter().position(|known| *known == split).unwrap_or(0)
}

/// A file that is made from the data set's own, and is not part of it.
fn is_derived(layout: Layout, file: &Path) -> bool {
    let (stem, ending) = kind_of_file(file);
    let is_mapped = ending == "arrow" && stem.starts_with("cache-");
    is_mapped
        || match layout {
            Layout::Nlvr2 => stem.contains("balanced"),
            Layout::Mirb => stem.ends_with("_concat") || stem.ends_with("_text"),
            Layout::VlmEvalKit => stem.ends_with("_local"),
            _ => false,
        }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Format {
    Parquet,
    Text,
    Arrow,
    /// Packed, or a workbook. It is often the source of a text file beside it.
    Other,
}

impl Format {
    fn of(file: &Path) -> Self {
        match extension(file).as_str() {
            "parquet" => Self::Parquet,
            "jsonl" | "json" | "csv" | "tsv" => Self::Text,
            "arrow" => Self::Arrow,
            _ => Self::Other,
        }
    }
}

/// A download may hold the same rows in two formats, and several splits. The least wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_derived: bool,
    split: usize,
    format: Format,
}

fn is_a_shard(file: &Path) -> bool {
    let (stem, ending) = kind_of_file(file);
    ending == "parquet" || (ending == "arrow" && stem.contains("-of-"))
}

impl Dataset {
    /// A file, or a folder in which one data set's files are found.
    pub fn open(path: &Path, options: ReadingOptions) -> Result<Self> {
        let path = std::path::absolute(path)
            .and_then(|path| path.metadata().map(|_| path))
            .context(|| format!("cannot read {}", path.display()))?;
        if path.is_dir() {
            in_folder(&path, options)
        } else {
            let layout = Layout::of(&path, options.encoding)?;
            Ok(Self { layout, files: vec![path], options, warnings: Vec::new(), generator: None })
        }
    }
}

fn in_folder(folder: &Path, options: ReadingOptions) -> Result<Dataset> {
    let mut files = data_files(folder, DEPTH);
    files.sort();
    let mut found = Vec::new();
    let mut problems = Vec::new();
    for file in files {
        match Layout::of(&file, options.encoding) {
            Ok(layout) => found.push((layout, file)),
            // Leaving out one damaged shard would change the score unseen.
            Err(error) if is_a_shard(&file) => return Err(error),
            Err(error) => problems.push((file, error)),
        }
    }
    let rank = |(layout, file): &(Layout, PathBuf)| Rank {
        is_derived: is_derived(*layout, file),
        split: split_rank(*layout, file),
        format: Format::of(file),
    };
    let Some(best) = found.iter().map(rank).min() else {
        fail!(
            "{} holds no data set; give its parquet, JSON or CSV file{}",
            folder.display(),
            problems.first().map_or(String::new(), |(_, error)| format!(". {error}"))
        );
    };
    let (found, others): (Vec<_>, Vec<_>) = found.into_iter().partition(|entry| rank(entry) == best);
    let (layout, first) = &found[0];
    let has_a_file_for_each_task = matches!(layout, Layout::Mirb | Layout::MvBench | Layout::Blink | Layout::Mmiu);
    let is_lost_task = |file: &PathBuf| {
        file.parent() == first.parent()
            && extension(file) == extension(first)
            && !file.ends_with("dataset_info.json")
            && !is_derived(*layout, file)
    };
    // A test split that cannot be decoded must not give way to the training split beside it.
    let might_have_won =
        |file: &PathBuf| split_rank(*layout, file) < best.split && is_undecodable(file, options.encoding);
    let is_missed = |file: &PathBuf| (has_a_file_for_each_task && is_lost_task(file)) || might_have_won(file);
    if let Some((_, error)) = problems.into_iter().find(|(file, _)| is_missed(file)) {
        return Err(error);
    }
    // Shards are named like test-00000-of-00002.parquet.
    let series = |file: &Path| {
        file.file_stem().map(|stem| stem.to_string_lossy().split(char::is_numeric).next().map(String::from))
    };
    let belongs = |other: &Layout, file: &Path| {
        let comes_in_shards = matches!(best.format, Format::Parquet | Format::Arrow);
        other == layout && (has_a_file_for_each_task || (comes_in_shards && series(file) == series(first)))
    };
    if let Some((_, other)) = found[1..].iter().find(|(other, file)| !belongs(other, file)) {
        fail!(
            "{} holds more than one data set ({} and {}); name the file",
            folder.display(),
            first.display(),
            other.display()
        );
    }
    let files: Vec<PathBuf> = found.iter().map(|(_, file)| file.clone()).collect();
    let mut warnings = shards::warnings(&files, has_a_file_for_each_task);
    // A file of the same name in another format is taken for a copy.
    let is_a_rival = |other: &&(Layout, PathBuf)| {
        Rank { format: best.format, ..rank(other) } == best
            && !has_a_file_for_each_task
            && kind_of_file(&other.1).0 != kind_of_file(first).0
    };
    if let Some((_, rival)) = others.iter().find(is_a_rival) {
        let [read, rival] = [first, rival].map(|file| file.file_name().unwrap_or_default().display());
        warnings.push(format!("{read} is read, and {rival} beside it is not. If that is the one, name the file."));
    }
    Ok(Dataset { layout: *layout, files, options, warnings, generator: None })
}
