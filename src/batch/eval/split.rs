//! Which rows are tuned on.

use super::evaluation::Evaluation;
use super::search::{Search, SearchRow};
use crate::error::Result;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Split {
    /// The rows' keys, which groups and copies share.
    pub keys: BTreeSet<String>,
    pub rows: usize,
    /// The place of a row that was tuned on with other images than it has now.
    pub changed: Option<String>,
}

impl Split {
    /// A tenth, by the seed, unless it `takes_all`.
    pub fn drawn(Evaluation { plan, dataset, .. }: &Evaluation, takes_all: bool) -> Result<Self> {
        let mut groups = BTreeMap::new();
        for row in plan.select(dataset) {
            let key = row?.key();
            let draw = *blake3::hash(format!("{} {key}", plan.settings.options.seed).as_bytes()).as_bytes();
            *groups.entry((draw, key)).or_insert(0) += 1;
        }
        let wanted = if takes_all { plan.rows } else { plan.rows.div_ceil(10) };
        let mut split = Self::default();
        for ((_, key), size) in groups {
            if split.rows < wanted {
                split.keys.insert(key);
                split.rows += size;
            }
        }
        Ok(split)
    }

    /// The one that was `started` with. A new draw would differ, since a mended image gives its row another key.
    pub fn resumed(Evaluation { plan, dataset, .. }: &Evaluation, started: &Search) -> Result<Self> {
        let done: BTreeMap<usize, &SearchRow> = started.done.iter().map(|old| (old.row, old)).collect();
        let mut split = Self { keys: started.rows.clone(), ..Self::default() };
        for row in plan.select(dataset) {
            let row = row?;
            let key = row.key();
            let is_unchanged = |old: &SearchRow| {
                split.keys.contains(&key) && old.images_hash.as_ref().is_none_or(|hash| row.has_images(hash))
            };
            match done.get(&row.number) {
                Some(old) if old.error.is_some() => _ = split.keys.insert(key.clone()),
                Some(old) if !is_unchanged(old) => split.changed = Some(row.place),
                _ => {}
            }
            split.rows += usize::from(split.keys.contains(&key));
        }
        Ok(split)
    }
}
