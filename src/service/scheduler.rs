//! Each frame: take in what has arrived, and give the model the most urgent job.

use super::ahead::MainView;
use super::answers::{AnswerCache, Missing};
use super::long_run::LongRun;
use super::queries::{Load, ModelFacts, Preload, Prepare, Survey};
use super::query::{Answer, Query};
use super::wire::Remote;
use super::worker::{Job, Running, Wake, Worker};
use crate::analysis::{ChainRequest, Request, Settings};
use crate::engine::CacheLimits;
use crate::error::{Error, Result};
use crate::model::ModelSpec;
use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

const ANSWER_BYTES: usize = 512 << 20;

/// What a front wants in one frame, beside what its views `need`.
pub struct Agenda {
    pub main: MainView,
    /// The comparison of `main` is on screen whole, from this model.
    pub is_answered: bool,
    /// The model follows the inputs.
    pub is_live: bool,
    /// The model does not follow the inputs yet, but is likely to.
    pub expects_run: bool,
    pub chain: Option<ChainRequest>,
    pub computes_ahead: bool,
    /// A remote model sends these words' logits with the likely tokens'.
    pub watched: Vec<String>,
}

/// What a front must act on. Other answers and failures wait in the cache for the view that asked.
pub enum Arrival {
    Loaded(Arc<ModelFacts>),
    Comparison,
    /// Loading or the main comparison failed, or the link was lost.
    Stopped(Error),
    LongRun(PathBuf, Result<()>),
}

#[derive(PartialEq)]
enum ModelState {
    Unloaded,
    Loading,
    Ready,
}

/// Only the user opens a link, since a remote command may claim a GPU.
#[derive(PartialEq)]
enum LinkState {
    Closed,
    Connecting,
    Open,
}

/// Runs whenever nothing on screen waits for the model.
pub struct Background {
    pub run: LongRun,
    pub settings: Settings,
}

pub struct Scheduler {
    spec: ModelSpec,
    remote: Option<Remote>,
    link: LinkState,
    model: ModelState,
    /// The model as it was last loaded. These facts and its answers outlive a lost link.
    facts: Option<Arc<ModelFacts>>,
    /// The user has asked for this model, which may also be loaded ahead of that.
    is_asked_for: bool,
    worker: Worker,
    pub answers: AnswerCache,
    /// What this frame's views asked for and did not get, most urgent first.
    pub(super) needs: RefCell<Vec<Query>>,
    pub background: Option<Background>,
    main_request: Option<Request>,
    is_ahead: bool,
}

impl Scheduler {
    pub fn new(spec: ModelSpec, remote: Option<Remote>, limits: CacheLimits, wake: Wake) -> Self {
        Self {
            spec,
            model: ModelState::Unloaded,
            facts: None,
            is_asked_for: false,
            worker: Worker::spawn(wake, limits, remote.clone()),
            remote,
            link: LinkState::Closed,
            answers: AnswerCache::new(ANSWER_BYTES),
            needs: RefCell::default(),
            background: None,
            main_request: None,
            is_ahead: false,
        }
    }

    pub fn set_model(&mut self, spec: ModelSpec) {
        self.spec = spec;
        self.model = ModelState::Unloaded;
        self.facts = None;
        self.is_asked_for = false;
        self.answers.clear();
    }

    pub fn set_remote(&mut self, remote: Option<Remote>) {
        self.remote = remote;
        self.set_model(self.spec.clone());
        self.disconnect();
    }

    pub fn may_connect(&self) -> bool {
        self.link != LinkState::Closed
    }

    pub fn is_connecting(&self) -> bool {
        self.link == LinkState::Connecting
    }

    pub fn connect(&mut self) {
        if self.remote.is_some() && self.link == LinkState::Closed {
            self.link = LinkState::Connecting;
        }
    }

    pub fn disconnect(&mut self) {
        self.link = LinkState::Closed;
        self.worker.restart(self.remote.clone());
        self.answers.forget(&Survey.into());
        self.model = ModelState::Unloaded;
    }

    pub fn spec(&self) -> &ModelSpec {
        &self.spec
    }

    pub fn loaded(&self) -> Option<&ModelFacts> {
        self.facts.as_deref()
    }

    /// Whether the model can answer now.
    pub fn is_ready(&self) -> bool {
        self.model == ModelState::Ready
    }

    pub fn is_loading(&self) -> bool {
        self.model == ModelState::Loading
    }

    pub fn is_asked_for(&self) -> bool {
        self.is_asked_for
    }

    /// Nothing else starts a download.
    pub fn load(&mut self) {
        self.is_asked_for = true;
        self.connect();
        if !self.is_ready() {
            self.model = ModelState::Loading;
        }
    }

    pub fn stop_loading(&mut self) {
        if self.is_loading() {
            self.model = ModelState::Unloaded;
        }
    }

    pub fn running(&self) -> Option<&Running> {
        self.worker.running.as_ref()
    }

    pub fn is_on_long_run(&self) -> bool {
        self.running().is_some_and(|running| running.order.job.query().is_none())
    }

    /// Whether all that runs is for a Run to come, or for values of λ that the slider has not reached.
    pub fn is_ahead(&self) -> bool {
        self.is_ahead && self.running().is_some()
    }

    /// The λ of the running query, if it has one.
    pub fn running_lambda(&self) -> Option<f64> {
        match self.running()?.order.job.query()? {
            Query::Compare(request) => Some(request.settings.lambda()),
            Query::Probe(request) => Some(request.settings.lambda()),
            Query::Leak(request) => Some(request.settings.lambda()),
            _ => None,
        }
    }

    pub fn jobs_started(&self) -> u64 {
        self.worker.orders_given
    }

    pub fn receive(&mut self) -> Vec<Arrival> {
        let mut arrivals = Vec::new();
        for (order, result) in self.worker.poll() {
            if let Err(lost @ Error::Disconnected(_)) = result {
                self.disconnect();
                arrivals.push(Arrival::Stopped(lost));
                break;
            }
            if self.is_connecting() {
                self.link = LinkState::Open;
            }
            if order.spec != self.spec {
                continue;
            }
            match order.job {
                Job::Query(query) => {
                    arrivals.extend(result.transpose().and_then(|result| self.take_in(*query, result)))
                }
                Job::Long(run, _) => {
                    self.background.take_if(|background| background.run == run);
                    arrivals.push(Arrival::LongRun(run.folder().to_owned(), result.map(drop)));
                }
            }
        }
        arrivals
    }

    fn take_in(&mut self, query: Query, result: Result<Answer>) -> Option<Arrival> {
        let is_main = matches!(&query, Query::Compare(request) if Some(request) == self.main_request.as_ref());
        match result {
            Ok(Answer::Load(facts) | Answer::Preload(facts)) => {
                // A new link can lead to another device, or to other weights.
                if self.loaded().is_some_and(|before| before.info != facts.info) {
                    self.answers.clear();
                }
                self.model = ModelState::Ready;
                self.facts = Some(facts.clone());
                self.answers.forget(&Survey.into());
                self.answers.forget_failures();
                Some(Arrival::Loaded(facts))
            }
            Err(error) if is_main || query == Load.into() => Some(Arrival::Stopped(error)),
            result => {
                let arrival = matches!(result, Ok(Answer::Compare(_))).then_some(Arrival::Comparison);
                self.answers.insert(query, result.map_err(|error| error.to_string()));
                arrival
            }
        }
    }

    fn most_urgent(&mut self, agenda: &Agenda) -> Option<Query> {
        let needs = self.needs.take();
        let can_run = agenda.is_live && self.is_ready();
        let chain = agenda.chain.clone().map(Query::from).filter(|chain| !self.answers.has(chain));
        let is_answered = agenda.is_answered && self.answers.has_comparison(&agenda.main.request);
        if self.remote.is_some() && !self.may_connect() {
            None
        } else if self.remote.is_some() && !self.answers.has(&Survey.into()) {
            Some(Survey.into())
        } else if self.is_loading() {
            Some(Load.into())
        } else if chain.is_some() {
            chain
        } else if can_run && !is_answered {
            Some(agenda.main.request.clone().into())
        } else {
            needs.into_iter().find(|query| can_run || !query.needs_weights())
        }
    }

    /// The next step towards a Run. It starts no download and opens no link. What fails here fails again on Run, which says why.
    fn preparation(&mut self, agenda: &Agenda) -> Option<Query> {
        let request = &agenda.main.request;
        let is_reachable = self.remote.is_none() || self.link == LinkState::Open;
        let is_wanted = agenda.computes_ahead && agenda.expects_run && !agenda.is_live && !request.pictures.is_empty();
        // Without the check, a model that is too large may stop the program.
        if !is_wanted || !is_reachable || !self.spec.checks_memory {
            return None;
        }
        if !self.is_ready() {
            return matches!(self.answers.get::<Preload>(&Preload.into()), Err(Missing::Waiting))
                .then(|| Preload.into());
        }
        let stages = [Prepare::baseline(request), Prepare::every_pass(request)].map(Query::from);
        stages.into_iter().find(|stage| matches!(self.answers.get::<Prepare>(stage), Err(Missing::Waiting)))
    }

    /// Ends a frame.
    pub fn schedule(&mut self, agenda: Agenda) {
        self.keep_watched(&agenda);
        let as_job = |query: Query| Job::Query(query.into());
        let background = self.background.as_ref().map(|long| Job::Long(long.run.clone(), long.settings.clone().into()));
        let preparation = self.preparation(&agenda).map(as_job);
        let urgent = self.most_urgent(&agenda).map(as_job).or(background);
        self.is_ahead = urgent.is_none();
        let may_go_ahead = agenda.computes_ahead && agenda.is_live && self.is_ready();
        let next_lambda = || may_go_ahead.then(|| agenda.main.next_ahead(&self.answers)).flatten().map(as_job);
        match urgent.or(preparation).or_else(next_lambda) {
            Some(wanted) if self.is_on(&wanted) => {}
            Some(wanted) => self.worker.start(&self.spec, wanted),
            None => self.worker.cancel(),
        }
        self.answers.next_frame(&agenda.main.request.pictures);
        self.main_request = Some(agenda.main.request);
    }

    /// A remote model's comparisons lack a word that is watched only now. Its caches make them quick to get again.
    fn keep_watched(&mut self, agenda: &Agenda) {
        if self.remote.is_none() || !agenda.is_live || !self.is_ready() {
            return;
        }
        if agenda.watched.iter().any(|word| !self.worker.kept.words.contains(word)) {
            self.worker.cancel();
            self.answers.forget_comparisons();
        }
        self.worker.kept.words.clone_from(&agenda.watched);
    }

    fn is_on(&self, wanted: &Job) -> bool {
        let Some(running) = self.running().filter(|running| running.order.spec == self.spec) else { return false };
        let is_decoding = running.partial.as_ref().is_some_and(|partial| !partial.steps.is_empty());
        match (running.order.job.query(), wanted.query()) {
            // These do what the wanted job would start with.
            (Some(Query::Preload(_)), Some(Query::Load(_))) => true,
            (Some(Query::Prepare(old)), Some(Query::Compare(new))) => *old == Prepare::baseline(new),
            // α plays no part until decoding starts, and a restart would lose the image that is being encoded.
            (Some(Query::Compare(old)), Some(Query::Compare(new))) if self.is_ahead || !is_decoding => {
                old.has_same_passes(new)
            }
            _ => running.order.job == *wanted,
        }
    }
}
