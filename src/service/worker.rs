//! The model's thread. The newest job replaces a waiting one and cancels a running one.

use super::client::Client;
use super::long_run::LongRun;
use super::query::{Answer, Query};
use super::wire::{CompareOptions, Remote};
use crate::analysis::{Comparison, Settings};
use crate::control::{Control, Progress};
use crate::engine::CacheLimits;
use crate::error::{Error, Result, catch_panic};
use crate::model::ModelSpec;
use crossbeam_channel::{Receiver, Sender, unbounded};
use std::sync::Arc;

/// At this niceness, the window's thread gets nine tenths of a core that it shares with the model.
#[cfg(target_os = "linux")]
const NICENESS: i32 = 10;

/// Called from the model's thread whenever there is something to take in.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

#[derive(Clone, PartialEq)]
pub enum Job {
    Query(Box<Query>),
    Long(LongRun, Box<Settings>),
}

impl Job {
    pub fn query(&self) -> Option<&Query> {
        if let Self::Query(query) = self { Some(query) } else { None }
    }

    /// A long run has no answer: its results are in its folder.
    fn run(
        &self,
        client: &mut Client,
        control: &Control,
        on_step: &mut dyn FnMut(&Comparison),
    ) -> Result<Option<Answer>> {
        match self {
            Self::Query(query) => client.answer(query, control, on_step).map(Some),
            Self::Long(run, settings) => run.advance(settings, client.here()?, control).map(|()| None),
        }
    }
}

#[derive(Clone)]
pub struct Order {
    number: u64,
    pub spec: ModelSpec,
    pub job: Job,
    kept: CompareOptions,
    control: Control,
}

enum News {
    Progress(u64, Progress),
    Partial(u64, Box<Comparison>),
    Done(Box<Order>, Result<Option<Answer>>),
}

pub struct Running {
    pub order: Order,
    pub progress: Option<Progress>,
    /// A comparison's tokens so far.
    pub partial: Option<Comparison>,
}

pub struct Worker {
    orders: Sender<Order>,
    sender: Sender<News>,
    messages: Receiver<News>,
    wake: Wake,
    limits: CacheLimits,
    /// The options of the jobs to come.
    pub kept: CompareOptions,
    pub running: Option<Running>,
    pub orders_given: u64,
}

impl Worker {
    pub fn spawn(wake: Wake, limits: CacheLimits, remote: Option<Remote>) -> Self {
        let (orders, queue) = unbounded::<Order>();
        let (sender, messages) = unbounded();
        let mut client = Client::new(ModelSpec::default(), remote, limits.clone());
        let send = notifier(&sender, &wake);
        spawn_in_background(move || {
            while let Ok(order) = queue.recv() {
                let order = queue.try_iter().last().unwrap_or(order);
                let mut on_step = |partial: &Comparison| send(News::Partial(order.number, partial.clone().into()));
                client.use_model(&order.spec);
                client.keep(order.kept.clone());
                let result = catch_panic(|| order.job.run(&mut client, &order.control, &mut on_step));
                // Nobody waits for a cancelled order, and a stopped long run holds its folder until it is dropped.
                if !matches!(result, Err(Error::Cancelled)) {
                    send(News::Done(order.into(), result));
                }
            }
        });
        let kept = CompareOptions { baseline_first: true, ..CompareOptions::default() };
        Self { orders, sender, messages, wake, limits, kept, running: None, orders_given: 0 }
    }

    /// The old thread ends, and takes its model or its link with it.
    pub fn restart(&mut self, remote: Option<Remote>) {
        let orders_given = self.orders_given;
        let kept = self.kept.clone();
        *self = Self::spawn(self.wake.clone(), self.limits.clone(), remote);
        self.orders_given = orders_given;
        self.kept = kept;
    }

    pub fn start(&mut self, spec: &ModelSpec, job: Job) {
        self.cancel();
        self.orders_given += 1;
        let number = self.orders_given;
        let send = notifier(&self.sender, &self.wake);
        let control = Control::new(move |progress| send(News::Progress(number, progress)));
        let order = Order { number, spec: spec.clone(), job, kept: self.kept.clone(), control };
        let _ = self.orders.send(order.clone());
        self.running = Some(Running { order, progress: None, partial: None });
    }

    pub fn cancel(&mut self) {
        if let Some(running) = self.running.take() {
            running.order.control.cancel();
        }
    }

    /// Takes in what has arrived, and returns the jobs that ended.
    pub fn poll(&mut self) -> Vec<(Order, Result<Option<Answer>>)> {
        let mut ended = Vec::new();
        for message in self.messages.try_iter() {
            match (message, &mut self.running) {
                (News::Progress(number, progress), Some(running)) if running.order.number == number => {
                    running.progress = Some(progress)
                }
                (News::Partial(number, partial), Some(running)) if running.order.number == number => {
                    running.partial = Some(*partial)
                }
                (News::Done(order, result), running) => {
                    running.take_if(|running| running.order.number == order.number);
                    ended.push((*order, result));
                }
                _ => {}
            }
        }
        ended
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.cancel();
    }
}

/// Runs `work`, and the kernels that it starts, on threads that give way to the window's.
fn spawn_in_background(work: impl FnOnce() + Send + 'static) {
    let pool = rayon::ThreadPoolBuilder::new().start_handler(|_| {
        // Elsewhere this would lower the whole process.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(NICENESS);
    });
    match pool.build() {
        Ok(pool) => pool.spawn(work),
        Err(_) => drop(std::thread::spawn(work)),
    }
}

fn notifier(sender: &Sender<News>, wake: &Wake) -> impl Fn(News) + use<> {
    let sender = sender.clone();
    let wake = wake.clone();
    move |news| {
        let _ = sender.send(news);
        wake();
    }
}
