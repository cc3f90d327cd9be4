//! Two audits on the questions that both have answered.

use crate::batch::eval::approach::Approach;
use crate::batch::eval::interval::{Figure, Kind, Moments};
use crate::batch::eval::plan::EvalPlan;
use crate::batch::eval::request::Task;
use crate::batch::eval::results::Results;
use crate::batch::eval::row_result::{RowResult, Scored};
use crate::batch::eval::verdict::Metric;
use crate::chat::TokenCounts;
use crate::error::{Result, fail};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Each score in the first audit, in the second, and the second minus the first.
#[derive(Debug, Clone, Default)]
pub struct Differences(BTreeMap<Metric, [Moments; 3]>);

/// One question's prompt in both audits.
pub struct CountedPrompt {
    pub tokens: [TokenCounts; 2],
    pub images: usize,
    pub has_equal_sizes: Option<bool>,
}

type ByApproach = BTreeMap<Approach, Differences>;

pub struct Paired {
    pub audits: [Results; 2],
    pub rows: usize,
    pub all: ByApproach,
    pub by_images: BTreeMap<usize, ByApproach>,
    pub by_kind: BTreeMap<String, ByApproach>,
    pub by_equal_sizes: BTreeMap<bool, ByApproach>,
    pub prompts: Vec<CountedPrompt>,
}

impl Differences {
    pub fn add(&mut self, metric: Metric, [first, second]: [f64; 2], group: Option<&str>) {
        for (moments, value) in self.0.entry(metric).or_default().iter_mut().zip([first, second, second - first]) {
            moments.add(value, group);
        }
    }

    pub fn figures(&self, metric: Metric) -> Option<[Figure; 3]> {
        let [first, second, difference] = self.0.get(&metric)?;
        Some([first.figure(Kind::Binary), second.figure(Kind::Binary), difference.figure(Kind::BinaryGain)])
    }

    pub fn metrics(&self) -> impl Iterator<Item = Metric> {
        self.0.keys().copied()
    }
}

fn add(totals: &mut ByApproach, [first, second]: [&Scored; 2], group: Option<&str>) {
    for (&approach, verdict) in &first.verdicts {
        for (&metric, &own) in &verdict.scores {
            let Some(other) = second.score_if_any(approach, metric) else { continue };
            totals.entry(approach).or_default().add(metric, [own, other], group);
        }
    }
}

/// The folders at `paths`, by the run that they are shards of. Empty unless all are audits.
fn runs(paths: &[PathBuf]) -> Result<Vec<Vec<PathBuf>>> {
    if paths.iter().any(|path| Results::folders(path).is_empty()) {
        return Ok(Vec::new());
    }
    let mut runs: Vec<(EvalPlan, Vec<PathBuf>)> = Vec::new();
    for folder in paths.iter().flat_map(|path| Results::folders(path)) {
        let mut plan = EvalPlan::read(&folder)?;
        if plan.task != Task::Audit {
            return Ok(Vec::new());
        }
        plan.shard.index = 1;
        match runs.iter_mut().find(|(own, _)| plan.shard.count > 1 && own.identity() == plan.identity()) {
            Some((_, folders)) => folders.push(folder),
            None => runs.push((plan, vec![folder])),
        }
    }
    Ok(runs.into_iter().map(|(_, folders)| folders).collect())
}

impl Paired {
    /// `None` unless `paths` hold several audits.
    pub fn read(paths: &[PathBuf]) -> Result<Option<Self>> {
        let (first, second) = match &runs(paths)?[..] {
            [] | [_] => return Ok(None),
            [first, second] => (first.clone(), second.clone()),
            all => fail!("these folders hold {} audits; give two at a time", all.len()),
        };
        let mut rows: BTreeMap<String, RowResult> = BTreeMap::new();
        let mut others = Vec::new();
        let audits = [
            Results::read(&first, |row| drop(rows.insert(row.id.clone(), row)))?,
            Results::read(&second, |row| others.push(row))?,
        ];
        let mut paired = Self {
            audits,
            rows: 0,
            all: BTreeMap::new(),
            by_images: BTreeMap::new(),
            by_kind: BTreeMap::new(),
            by_equal_sizes: BTreeMap::new(),
            prompts: Vec::new(),
        };
        for other in &others {
            if let Some((own, theirs)) =
                rows.get(&other.id).and_then(|own| own.scored.as_ref()).zip(other.scored.as_ref())
                && (&own.images_hash, &own.text) == (&theirs.images_hash, &theirs.text)
            {
                paired.add(other, [own, theirs]);
            }
        }
        if paired.rows == 0 {
            let [first, second] = [&first[0], &second[0]].map(|folder| folder.display());
            fail!(
                "{first} and {second} have answered no question in common; give both audits the same --seed and --images"
            );
        }
        Ok(Some(paired))
    }

    fn add(&mut self, row: &RowResult, both: [&Scored; 2]) {
        let (group, images) = (row.group.as_deref(), both[0].images);
        let has_equal_sizes = both[0].planted.as_ref().and_then(|own| own.has_equal_sizes);
        self.rows += 1;
        add(&mut self.all, both, group);
        add(self.by_images.entry(images).or_default(), both, group);
        add(self.by_kind.entry(row.category.clone().unwrap_or_default()).or_default(), both, group);
        if let Some(are_equal) = has_equal_sizes {
            add(self.by_equal_sizes.entry(are_equal).or_default(), both, group);
        }
        if let [Some(first), Some(second)] = both.map(|own| own.planted.as_ref()?.tokens) {
            self.prompts.push(CountedPrompt { tokens: [first, second], images, has_equal_sizes });
        }
    }
}
