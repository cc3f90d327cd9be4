//! A model on another machine. The first query connects, and so does the next one after a lost link.

use super::framing::{MAX_ORDER_BYTES, check_picture, excerpt, line};
use super::link::{Link, Traffic};
use super::messages::{Job, News, Order, Reply};
use super::remote::Remote;
use super::sparse::{CompareOptions, SparseStep};
use crate::analysis::{Comparison, Continuation};
use crate::control::Control;
use crate::error::{Context, Error, Result};
use crate::model::ModelSpec;
use crate::picture::{MAX_PICTURES, Picture};
use crate::service::queries::ScoreWord;
use crate::service::query::{Answer, Query};
use lru::LruCache;
use std::sync::Arc;

/// Beyond either limit, the server is told to forget the pictures that were used longest ago.
const HELD_PICTURES: usize = 2 * MAX_PICTURES;
const HELD_BYTES: usize = 2 << 30;

pub struct FarHost {
    pub spec: ModelSpec,
    pub kept: CompareOptions,
    remote: Remote,
    connection: Option<Connection>,
}

struct Connection {
    link: Link,
    /// The pictures that the server has, by digest.
    held: LruCache<[u8; 32], Held>,
    /// The answer to `Describe`, which cannot change while the link lasts. A script needs it for every token.
    described: Option<(ModelSpec, Answer)>,
    /// The last number that a slot or a job got.
    last_number: u64,
}

struct Held {
    slot: u64,
    bytes: usize,
}

impl FarHost {
    pub fn new(spec: ModelSpec, remote: Remote) -> Self {
        Self { spec, kept: CompareOptions::default(), remote, connection: None }
    }

    /// What has crossed the link since it last connected.
    pub fn traffic(&self) -> Traffic {
        self.connection.as_ref().map(|connection| connection.link.traffic()).unwrap_or_default()
    }

    pub fn answer(&mut self, query: &Query, control: &Control, on_step: &mut dyn FnMut(&Comparison)) -> Result<Answer> {
        control.check()?;
        let described = self.connection.as_ref().and_then(|connection| connection.described.as_ref());
        if let Some((_, facts)) =
            described.filter(|(spec, _)| *spec == self.spec && matches!(query, Query::Describe(_)))
        {
            return Ok(facts.clone());
        }
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => Connection {
                link: Link::start(&self.remote)?,
                held: LruCache::unbounded(),
                described: None,
                last_number: 0,
            },
        };
        let mut answer = self.send(&mut connection, query, control).and_then(|id| {
            let answer = self.receive(&mut connection.link, id, query, control, on_step);
            if matches!(answer, Err(Error::Cancelled)) {
                connection.send(&Order::Cancel, &[])?;
            }
            answer
        });
        self.connection = Some(connection).filter(|_| !matches!(answer, Err(Error::Disconnected(_))));
        if let Ok(Answer::Describe(facts) | Answer::Load(facts) | Answer::Preload(facts)) = &mut answer {
            Arc::make_mut(facts).warnings.extend(self.warning());
            if let Some(connection) = &mut self.connection {
                connection.described = Some((self.spec.clone(), Answer::Describe(facts.clone())));
            }
        }
        answer
    }

    /// Gives the job's id.
    fn send(&self, connection: &mut Connection, query: &Query, control: &Control) -> Result<u64> {
        connection.link.wait_for_greeting(control)?;
        let pictures = connection.slots_of(query.pictures(), control)?;
        let body = serde_json::to_value(query).context(|| "cannot encode the query")?;
        let id = connection.next_number();
        connection
            .send(&Order::Ask(Job { id, model: self.spec.clone(), pictures, kept: self.kept.clone(), body }), &[])?;
        Ok(id)
    }

    fn receive(
        &self,
        link: &mut Link,
        job: u64,
        query: &Query,
        control: &Control,
        on_step: &mut dyn FnMut(&Comparison),
    ) -> Result<Answer> {
        let mut so_far = None;
        loop {
            let Reply { id, news } = link.receive(control)?;
            let misfit = || link.failure("an answer does not fit its query; install the same release on both machines");
            match (news, query) {
                // What a cancelled job still sent.
                _ if id != Some(job) => {}
                (News::Progress(progress), _) => control.pass_on(progress),
                (News::Growth(growth), Query::Compare(request)) => {
                    let comparison = growth.added_to(so_far.take(), request).ok_or_else(misfit)?;
                    if comparison.finished {
                        return Ok(Answer::Compare(comparison.into()));
                    }
                    on_step(so_far.insert(comparison));
                }
                (News::Word(steps), Query::ScoreWord(word)) => return continuation(word, steps).ok_or_else(misfit),
                (News::Answer(answer), _) if query.takes(&answer) => return Ok(answer),
                (News::Failed(failure), _) => return Err(failure.into_error(self.remote.place())),
                _ => return Err(misfit()),
            }
        }
    }

    /// A warning about the present link's login banner.
    pub fn warning(&self) -> Option<String> {
        let banner = self.connection.as_ref()?.link.banner.as_ref().filter(|banner| !banner.trim().is_empty())?;
        Some(format!(
            "A login banner on {} was skipped: {}. To be rid of this, have the shell's start-up files print only in a \
             terminal.",
            self.remote.place(),
            excerpt(banner)
        ))
    }
}

fn continuation(word: &ScoreWord, steps: Vec<SparseStep>) -> Option<Answer> {
    let steps = steps.into_iter().map(|step| Some(step.into_step(&word.recipe)?.logits)).collect::<Option<_>>()?;
    Some(Answer::ScoreWord(Continuation { tokens: word.tokens.clone(), steps }.into()))
}

impl Connection {
    fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    fn send(&mut self, order: &Order, payload: &[u8]) -> Result<()> {
        self.link.send([&line(order, MAX_ORDER_BYTES)?, payload].concat());
        Ok(())
    }

    /// The slots of `pictures`. Those that the server lacks are sent.
    fn slots_of(&mut self, pictures: &[Picture], control: &Control) -> Result<Vec<u64>> {
        let mut slots = Vec::new();
        for picture in pictures {
            if let Some(held) = self.held.get(&picture.digest) {
                slots.push(held.slot);
                continue;
            }
            let (slot, bytes) = (self.next_number(), picture.file.len() as u64);
            check_picture(&picture.name, bytes)?;
            control.report("Sending the images", slots.len(), pictures.len());
            self.send(&Order::Picture { slot, name: picture.name.clone(), path: None, bytes }, &picture.file)?;
            self.held.put(picture.digest, Held { slot, bytes: picture.size_bytes() });
            slots.push(slot);
        }
        while self.holds_too_much()
            && self.held.peek_lru().is_some_and(|(_, oldest)| !slots.contains(&oldest.slot))
            && let Some((_, Held { slot, .. })) = self.held.pop_lru()
        {
            self.send(&Order::Forget { slot }, &[])?;
        }
        Ok(slots)
    }

    fn holds_too_much(&self) -> bool {
        self.held.len() > HELD_PICTURES || self.held.iter().map(|(_, held)| held.bytes).sum::<usize>() > HELD_BYTES
    }
}
