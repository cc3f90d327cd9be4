//! `leakscope serve`. One thread reads orders, one answers them, and one writes, so that a cancel is always heard.

use super::client::Client;
use super::queries::SplitWord;
use super::query::{Answer, Query};
use super::script::ScriptTask;
use super::wire::{
    ALIVE_SECONDS, CompareOptions, Counted, Job, MAX_ORDER_BYTES, News, Order, Reply, Sent, SparseStep, greeting,
    read_message, read_picture, reply_line,
};
use crate::analysis::Step;
use crate::control::Control;
use crate::error::{Result, catch_panic, fail};
use crate::picture::{MAX_PICTURES, Picture};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use std::collections::HashMap;
use std::io::{BufReader, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

const MAX_HELD_PICTURES: usize = 4 * MAX_PICTURES;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const ALIVE_INTERVAL: Duration = Duration::from_secs(ALIVE_SECONDS);
/// The time that the model's thread gets to stop, and to close a link of its own.
const STOP_GRACE: Duration = Duration::from_secs(8);

struct Received {
    order: Order,
    /// A picture's file.
    payload: Vec<u8>,
    control: Control,
}

/// Returns when either pipe closes.
pub fn serve(input: impl Read + Send + 'static, output: impl Write + Send + 'static, client: Client) -> Result<()> {
    let (orders, queue) = unbounded();
    let (replies, unsent) = unbounded();
    let (ended, first_ending) = bounded(2);
    let (is_working, stopped) = bounded::<()>(0);
    let received_bytes = Arc::<AtomicU64>::default();
    let input = Counted(input, received_bytes.clone());
    let (outbox, reader_ended) = (replies.clone(), ended.clone());
    std::thread::spawn(move || reader_ended.send(read_orders(input, &orders, &outbox)));
    std::thread::spawn(move || ended.send(write_replies(output, &unsent, &received_bytes).or(Ok(()))));
    std::thread::spawn(move || {
        Server { client, pictures: HashMap::new(), replies }.work(&queue);
        drop(is_working);
    });
    let result = first_ending.recv().unwrap_or(Ok(()));
    let _ = stopped.recv_timeout(STOP_GRACE);
    result
}

fn read_orders(input: impl Read, orders: &Sender<Received>, replies: &Sender<Reply>) -> Result<()> {
    let mut input = BufReader::new(input);
    let mut running = Control::default();
    let mut pass_on = || -> Result<()> {
        while let Some(order) = read_message(&mut input, MAX_ORDER_BYTES)? {
            let mut payload = Vec::new();
            match &order {
                Order::Picture { name, bytes, .. } => match read_picture(&mut input, name, *bytes)? {
                    Some(file) => payload = file,
                    None => break,
                },
                Order::Forget { .. } => {}
                Order::Cancel => running.cancel(),
                Order::Ask(job) | Order::Report(job) => {
                    running.cancel();
                    let (id, replies) = (Some(job.id), replies.clone());
                    running =
                        Control::new(move |progress| _ = replies.send(Reply { id, news: News::Progress(progress) }));
                }
            }
            let _ = orders.send(Received { order, payload, control: running.clone() });
        }
        Ok(())
    };
    let result = pass_on();
    running.cancel();
    result
}

/// A download reports thousands of times, so only the latest progress of each interval is written.
fn write_replies(mut output: impl Write, replies: &Receiver<Reply>, received_bytes: &AtomicU64) -> std::io::Result<()> {
    let mut write = |bytes: &[u8]| output.write_all(bytes).and_then(|()| output.flush());
    write(greeting().as_bytes())?;
    let mut progress = None;
    let mut last_tick = Instant::now();
    loop {
        match replies.recv_timeout(PROGRESS_INTERVAL) {
            Ok(reply @ Reply { news: News::Progress(_), .. }) => progress = Some(reply),
            Ok(reply) => write(&reply_line(&reply))?,
            Err(error) if error.is_disconnected() => return Ok(()),
            Err(_) => {}
        }
        let interval = if progress.is_some() { PROGRESS_INTERVAL } else { ALIVE_INTERVAL };
        if last_tick.elapsed() >= interval {
            let alive =
                Reply { id: None, news: News::Alive { received_bytes: received_bytes.load(Ordering::Relaxed) } };
            write(&reply_line(&progress.take().unwrap_or(alive)))?;
            last_tick = Instant::now();
        }
    }
}

struct Server {
    client: Client,
    /// The pages of the file in each slot.
    pictures: HashMap<u64, Result<Vec<Picture>>>,
    replies: Sender<Reply>,
}

impl Server {
    fn work(mut self, queue: &Receiver<Received>) {
        for Received { order, payload, control } in queue {
            match order {
                Order::Picture { slot, name, path, .. } if self.pictures.len() < MAX_HELD_PICTURES => {
                    self.pictures.insert(slot, catch_panic(|| Picture::pages_from_bytes(&name, path, payload)));
                }
                Order::Forget { slot } => _ = self.pictures.remove(&slot),
                Order::Picture { .. } | Order::Cancel => {}
                Order::Ask(job) => self.reply(&job, &control, Self::answer),
                Order::Report(job) => self.reply(&job, &control, |server, job, pictures, control| {
                    ScriptTask::read(&job.body)?.run(pictures, &mut server.client, control).map(News::Report)
                }),
            }
        }
    }

    fn reply(
        &mut self,
        job: &Job,
        control: &Control,
        work: fn(&mut Self, &Job, Vec<Picture>, &Control) -> Result<News>,
    ) {
        let news = catch_panic(|| {
            control.check()?;
            let pictures = job.pictures.iter().map(|slot| self.pages(*slot)).collect::<Result<Vec<_>>>()?.concat();
            self.client.use_model(&job.model);
            work(self, job, pictures, control)
        });
        let _ = self.replies.send(Reply { id: Some(job.id), news: news.unwrap_or_else(News::from) });
    }

    fn pages(&self, slot: u64) -> Result<Vec<Picture>> {
        let Some(pages) = self.pictures.get(&slot) else {
            fail!("there is no picture in slot {slot}; send it first, and keep no more than {MAX_HELD_PICTURES}");
        };
        pages.clone()
    }

    fn answer(&mut self, job: &Job, pictures: Vec<Picture>, control: &Control) -> Result<News> {
        let query = Query::from_json(&job.body, &pictures)?;
        let mut kept = job.kept.clone();
        for word in job.kept.words.iter().filter(|_| matches!(query, Query::Compare(_))) {
            kept.tokens.extend(self.client.ask(&SplitWord(word.clone()), control)?);
        }
        self.client.keep(kept.clone());
        let mut sent = Sent::default();
        let answer = self.client.answer(&query, control, &mut |partial| {
            let _ =
                self.replies.send(Reply { id: Some(job.id), news: News::Growth(sent.growth(partial, &kept).into()) });
        })?;
        Ok(match (answer, query) {
            (Answer::Compare(comparison), _) => News::Growth(sent.growth(&comparison, &kept).into()),
            (Answer::ScoreWord(word), Query::ScoreWord(query)) => {
                let steps =
                    word.tokens.iter().zip(&word.steps).map(|(&token, logits)| Step { token, logits: logits.clone() });
                let alpha = query.request.settings.alpha();
                News::Word(steps.map(|step| SparseStep::of(&step, alpha, &CompareOptions::default())).collect())
            }
            (answer, _) => News::Answer(answer),
        })
    }
}
