//! The model's thread. The newest job replaces a waiting one and cancels a running one.

use crate::analysis::{Comparison, ModelSpec};
use crate::control::{Control, Progress};
use crate::engine::CacheLimits;
use crate::error::{Result, catch_panic};
use crossbeam_channel::{Receiver, Sender, unbounded};
use super::jobs::{Job, Output, Runner};

/// On a core that they share, the window's thread then gets nine tenths.
#[cfg(target_os = "linux")]
const NICENESS: i32 = 10;

#[derive(Clone)]
pub struct Order {
    number: u64,
    pub spec: ModelSpec,
    pub job: Job,
    control: Control,
}

enum Message {
    Progress(u64, Progress),
    Partial(u64, Box<Comparison>),
    Done(Box<Order>, Result<Output>),
}

pub struct Running {
    pub order: Order,
    pub progress: Option<Progress>,
    /// A comparison's tokens so far.
    pub partial: Option<Comparison>,
}

pub struct Worker {
    orders: Sender<Order>,
    sender: Sender<Message>,
    messages: Receiver<Message>,
    context: egui::Context,
    pub running: Option<Running>,
    pub orders_given: u64,
}

impl Worker {
    pub fn spawn(context: &egui::Context, limits: CacheLimits) -> Self {
        let ((orders, queue), (sender, messages)) = (unbounded::<Order>(), unbounded());
        let mut runner =
            Runner { limits, context: context.clone(), spec: ModelSpec::default(), session: None, checkpoint: None };
        let send = notifier(&sender, context);
        spawn_in_background(move || {
            while let Ok(order) = queue.recv() {
                let order = queue.try_iter().last().unwrap_or(order);
                let on_step = |partial: &Comparison| send(Message::Partial(order.number, partial.clone().into()));
                let result = catch_panic(|| runner.run(&order.spec, &order.job, &order.control, on_step));
                send(Message::Done(order.into(), result));
            }
        });
        Self { orders, sender, messages, context: context.clone(), running: None, orders_given: 0 }
    }

    pub fn start(&mut self, spec: &ModelSpec, job: Job) {
        self.cancel();
        self.orders_given += 1;
        let (number, send) = (self.orders_given, notifier(&self.sender, &self.context));
        let control = Control::new(move |progress| send(Message::Progress(number, progress)));
        let order = Order { number, spec: spec.clone(), job, control };
        let _ = self.orders.send(order.clone());
        self.running = Some(Running { order, progress: None, partial: None });
    }

    pub fn cancel(&mut self) {
        if let Some(running) = self.running.take() {
            running.order.control.cancel();
        }
    }

    /// Takes in what has arrived, and returns the jobs that ended.
    pub fn poll(&mut self) -> Vec<(Order, Result<Output>)> {
        let mut ended = Vec::new();
        for message in self.messages.try_iter() {
            match (message, &mut self.running) {
                (Message::Progress(number, progress), Some(running)) if running.order.number == number => {
                    running.progress = Some(progress)
                }
                (Message::Partial(number, partial), Some(running)) if running.order.number == number => {
                    running.partial = Some(*partial)
                }
                (Message::Done(order, result), running) => {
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

fn notifier(sender: &Sender<Message>, context: &egui::Context) -> impl Fn(Message) + use<> {
    let (sender, context) = (sender.clone(), context.clone());
    move |message| {
        let _ = sender.send(message);
        // Drawing competes with the model for the cores, so progress is drawn at a modest rate.
        context.request_repaint_after(std::time::Duration::from_millis(50));
    }
}
