//! Whether the files that are read together are one whole series, such as test-00000-of-00002.parquet and its fellow.

use super::table::kind_of_file;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The number of files that the series of `file` should have, if its name says so.
fn series_length(file: &Path) -> Option<usize> {
    let (stem, _) = kind_of_file(file);
    stem.rsplit_once("-of-").and_then(|(_, rest)| rest.split('-').next()?.parse().ok())
}

/// Warns of missing shards and of several series. The latter are expected where there is a file `for_each_task`.
pub fn warnings(files: &[PathBuf], for_each_task: bool) -> Vec<String> {
    let mut by_series: BTreeMap<_, Vec<&PathBuf>> = BTreeMap::new();
    for file in files {
        by_series.entry((file.parent(), series_length(file))).or_default().push(file);
    }
    let name = |file: &Path| file.file_name().unwrap_or_default().display().to_string();
    let mut warnings = Vec::new();
    for ((_, length), found) in &by_series {
        if let Some(length) = length.filter(|&length| found.len() < length) {
            let (first, found) = (name(found[0]), found.len());
            warnings.push(format!("Only {found} of the {length} shards of {first} are there; download the others."));
        }
    }
    // Shards are numbered from 0 or 1, with zeros in front.
    let is_a_shard = |file: &PathBuf| name(file).contains("00") || name(file).contains("part");
    if !for_each_task && files.len() > 1 && (by_series.len() > 1 || !files.iter().all(is_a_shard)) {
        warnings.push(format!(
            "{} files are read as one data set, though they do not look like one series of shards. If they are not, \
             give one file or its own folder.",
            files.len()
        ));
    }
    warnings
}
