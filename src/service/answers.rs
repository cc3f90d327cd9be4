//! The window's one store of results: the model's answers, and those of the opened run, under the same queries.
//! Beyond a limit, the model's answers that were on screen longest ago are dropped.

use super::query::{Answer, Listed, Query};
use super::recorded::answers_in;
use crate::analysis::{Comparison, Request};
use crate::model::ModelInfo;
use crate::picture::Picture;
use crate::store::Run;
use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;

/// What the smallest answer counts for, which bounds their number: they are searched in every frame.
const LEAST_BYTES: usize = 1 << 19;

/// Why an answer is not there. A failure is the greater, since it matters more to the user.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Missing {
    Waiting,
    Failed(String),
}

impl Missing {
    pub fn cause(self) -> Option<String> {
        if let Self::Failed(cause) = self { Some(cause) } else { None }
    }
}

pub type Arrived<T> = Result<Arc<T>, Missing>;

struct Entry {
    query: Query,
    answer: Result<Answer, String>,
    bytes: usize,
    last_frame: Cell<u64>,
}

pub struct AnswerCache {
    /// Oldest first, as of the last trim.
    entries: Vec<Entry>,
    /// The opened run's model and answers. They stand in until the model gives its own, and are never dropped.
    recorded: Option<(ModelInfo, Vec<(Query, Answer)>)>,
    limit_bytes: usize,
    frame: u64,
    /// The query of the comparison that was last handed out, which is the one on screen.
    on_screen: Option<Query>,
    /// The user's pictures, which are in memory whatever is dropped here.
    in_use: Vec<Picture>,
}

impl AnswerCache {
    pub fn new(limit_bytes: usize) -> Self {
        Self { entries: Vec::new(), recorded: None, limit_bytes, frame: 0, on_screen: None, in_use: Vec::new() }
    }

    pub fn next_frame(&mut self, in_use: &[Picture]) {
        if let Some(entry) = self.entries.iter().find(|entry| Some(&entry.query) == self.on_screen.as_ref()) {
            entry.last_frame.set(self.frame + 1);
        }
        self.frame += 1;
        if !self.in_use.iter().map(Picture::address).eq(in_use.iter().map(Picture::address)) {
            self.in_use = in_use.to_vec();
            self.trim();
        }
    }

    pub fn record(&mut self, run: &Run) {
        self.recorded = Some((run.comparison.model.clone(), answers_in(run)));
    }

    pub fn forget_recorded(&mut self) {
        self.recorded = None;
    }

    /// The opened run's answers, if its model `is_wanted`.
    pub fn recorded(&self, is_wanted: impl Fn(&ModelInfo) -> bool) -> &[(Query, Answer)] {
        self.recorded.as_ref().filter(|(model, _)| is_wanted(model)).map_or(&[], |(_, answers)| answers)
    }

    pub fn get<Q: Listed>(&self, query: &Query) -> Arrived<Q::Answer> {
        let entry = self.entries.iter().find(|entry| entry.query == *query).ok_or(Missing::Waiting)?;
        entry.last_frame.set(self.frame);
        match &entry.answer {
            Ok(answer) => Q::own(answer).ok_or(Missing::Waiting),
            Err(message) => Err(Missing::Failed(message.clone())),
        }
    }

    pub fn has(&self, query: &Query) -> bool {
        self.entries.iter().any(|entry| entry.query == *query)
    }

    pub fn insert(&mut self, query: Query, answer: Result<Answer, String>) {
        self.forget(&query);
        let bytes = answer.as_ref().map_or(0, Answer::size_bytes).max(LEAST_BYTES);
        self.entries.push(Entry { query, answer, bytes, last_frame: self.frame.into() });
        self.trim();
    }

    /// What this frame or the last one showed stays, even beyond the limit.
    fn trim(&mut self) {
        self.entries.sort_by_key(|entry| entry.last_frame.get());
        while self.bytes() > self.limit_bytes && self.entries[0].last_frame.get() + 1 < self.frame {
            self.entries.remove(0);
        }
    }

    /// The size of the answers, and of the pictures that only their queries keep alive.
    pub fn bytes(&self) -> usize {
        let mut counted: HashSet<usize> = self.in_use.iter().map(Picture::address).collect();
        let pictures = self.entries.iter().flat_map(|entry| entry.query.pictures());
        let picture_bytes: usize =
            pictures.filter(|picture| counted.insert(picture.address())).map(Picture::size_bytes).sum();
        picture_bytes + self.entries.iter().map(|entry| entry.bytes).sum::<usize>()
    }

    /// Whether two more comparisons like the one on screen would leave a quarter free.
    pub fn has_room_ahead(&self) -> bool {
        let shown = self.entries.iter().find(|entry| Some(&entry.query) == self.on_screen.as_ref());
        shown.is_some_and(|shown| self.bytes() + 2 * shown.bytes <= self.limit_bytes / 4 * 3)
    }

    pub fn forget_failures(&mut self) {
        self.entries.retain(|entry| entry.answer.is_ok());
    }

    pub fn forget(&mut self, query: &Query) {
        self.entries.retain(|entry| entry.query != *query);
    }

    pub fn forget_comparisons(&mut self) {
        self.entries.retain(|entry| !matches!(entry.query, Query::Compare(_)));
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.on_screen = None;
    }

    /// The furthest that stored comparisons get towards `request` without the model. It is taken to be on screen.
    pub fn comparison(&mut self, request: &Request) -> Option<Comparison> {
        let reached = self.entries.iter().filter_map(|entry| match &entry.answer {
            Ok(Answer::Compare(stored)) if stored.request.has_same_passes(request) => {
                Some((stored.at_alpha(request.settings.alpha())?, entry))
            }
            _ => None,
        });
        let (best, entry) = reached.max_by_key(|(result, _)| (result.finished, result.steps.len()))?;
        entry.last_frame.set(self.frame);
        self.on_screen = Some(entry.query.clone());
        Some(best)
    }

    /// The model's own answers. Each counts as shown if `is_wanted` takes it.
    pub fn find_all<T>(&self, is_wanted: impl Fn(&Query, &Answer) -> Option<T>) -> Vec<T> {
        let found = |entry: &Entry| {
            let found = is_wanted(&entry.query, entry.answer.as_ref().ok()?)?;
            entry.last_frame.set(self.frame);
            Some(found)
        };
        self.entries.iter().filter_map(found).collect()
    }

    /// The comparison that was computed for `request`, at its α or another.
    pub fn stored_comparison(&self, request: &Request) -> Option<&Comparison> {
        self.entries.iter().find_map(|entry| match &entry.answer {
            Ok(Answer::Compare(stored)) if stored.request.has_same_passes(request) => Some(&**stored),
            _ => None,
        })
    }

    /// Whether a comparison at some α is stored, or has failed.
    pub fn has_comparison(&self, request: &Request) -> bool {
        self.entries
            .iter()
            .any(|entry| matches!(&entry.query, Query::Compare(stored) if stored.has_same_passes(request)))
    }
}
