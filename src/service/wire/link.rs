//! A running `leakscope serve` at the end of a pipe. Threads move the bytes, so that every wait can be cancelled.

use super::descendants::stop_with_descendants;
use super::framing::{Counted, MAX_REPLY_BYTES, excerpt, read_greeting, read_message};
use super::messages::{ALIVE_SECONDS, News, Reply};
use super::remote::Remote;
use crate::control::{Control, Progress};
use crate::error::{Context, Error, Result, fail, misuse};
use crate::system::variable;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};
use std::io::{BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(10);
const SILENCE_SECONDS: u64 = 60;
/// The time that the command gets to end by itself, which lets `srun` give its node back.
const GRACE: Duration = Duration::from_secs(3);
const KEPT_STDERR_BYTES: usize = 2000;

/// What has crossed a link.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Traffic {
    pub sent_messages: u64,
    pub sent_bytes: u64,
    pub received_bytes: u64,
}

enum Heard {
    /// The greeting has come, after this banner.
    Greeting(String),
    Reply(Reply),
    Fault(Error),
}

/// The server's last sign of life.
#[derive(Clone, Copy, Default)]
struct Beat {
    number: u64,
    received_bytes: u64,
}

pub struct Link {
    remote: Remote,
    child: Child,
    /// Dropping it closes the server's input.
    outbox: Option<Sender<Vec<u8>>>,
    inbox: Receiver<Heard>,
    stderr: Arc<Mutex<Vec<u8>>>,
    stderr_reader: JoinHandle<()>,
    sent: Traffic,
    received_bytes: Arc<AtomicU64>,
    beat: Arc<Mutex<Beat>>,
    silence_seconds: u64,
    /// What was printed before the greeting. `None` until that has come.
    pub banner: Option<String>,
}

impl Link {
    pub fn start(remote: &Remote) -> Result<Self> {
        remote.check()?;
        let silence_seconds = silence_seconds()?;
        let mut command = remote.command();
        let program = command.get_program().display().to_string();
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let child = child.context(|| format!("cannot start {program}; install it and put it on the PATH"));
        let mut child = child.map_err(|cause| Error::Disconnected(cause.to_string()))?;
        let (Some(mut input), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            fail!("{program} started without its pipes");
        };
        let (outbox, unsent) = unbounded::<Vec<u8>>();
        std::thread::spawn(move || unsent.iter().try_for_each(|bytes| input.write_all(&bytes)));
        let (heard, inbox) = unbounded();
        let received_bytes = Arc::<AtomicU64>::default();
        let output = Counted(output, received_bytes.clone());
        let beat = Arc::<Mutex<Beat>>::default();
        let latest = beat.clone();
        std::thread::spawn(move || listen(output, &heard, &latest).or_else(|fault| heard.send(Heard::Fault(fault))));
        let stderr = Arc::<Mutex<Vec<u8>>>::default();
        let tail = stderr.clone();
        Ok(Self {
            remote: remote.clone(),
            child,
            outbox: Some(outbox),
            inbox,
            stderr,
            stderr_reader: std::thread::spawn(move || keep_tail(errors, &tail)),
            sent: Traffic::default(),
            received_bytes,
            beat,
            silence_seconds,
            banner: None,
        })
    }

    /// The wait has no time limit, since a queue or a password can take long. After a cancel it can be taken up again.
    pub fn wait_for_greeting(&mut self, control: &Control) -> Result<()> {
        let mut shown = None;
        while self.banner.is_none() {
            let said = self.last_words(1);
            if shown.replace(said.clone()).as_ref() != Some(&said) {
                let stage = format!("Connecting to {}{said}", self.remote.place());
                control.pass_on(Progress { stage, fraction: 0.0, is_urgent: !said.is_empty() });
            }
            if let Some(Heard::Greeting(banner)) = self.poll(control)? {
                self.banner = Some(banner);
            }
        }
        Ok(())
    }

    /// A broken pipe shows in `receive`, with its cause.
    pub fn send(&mut self, message: Vec<u8>) {
        self.sent.sent_messages += 1;
        self.sent.sent_bytes += message.len() as u64;
        if let Some(outbox) = &self.outbox {
            let _ = outbox.send(message);
        }
    }

    /// Time is counted in polls and beats, so that a suspension of this program is not held against the link.
    pub fn receive(&mut self, control: &Control) -> Result<Reply> {
        let limit = self.silence_seconds;
        let mut silence = Duration::ZERO;
        let mut last_advance = *locked(&self.beat);
        while silence.as_secs() < limit {
            let before = self.traffic().received_bytes;
            if let Some(Heard::Reply(reply)) = self.poll(control)? {
                return Ok(reply);
            }
            silence = if self.traffic().received_bytes == before { silence + POLL } else { Duration::ZERO };
            let beat = *locked(&self.beat);
            if beat.received_bytes != last_advance.received_bytes || beat.received_bytes >= self.sent.sent_bytes {
                last_advance = beat;
            } else if (beat.number - last_advance.number) * ALIVE_SECONDS >= limit {
                return Err(self.failure(&format!("nothing has reached it for {limit} s")));
            }
        }
        Err(self.failure(&format!("nothing has come for {limit} s")))
    }

    fn poll(&mut self, control: &Control) -> Result<Option<Heard>> {
        control.check()?;
        match self.inbox.recv_timeout(POLL) {
            Ok(Heard::Fault(fault)) => Err(self.failure(&fault.to_string())),
            Ok(heard) => Ok(Some(heard)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(self.ending()),
        }
    }

    pub fn traffic(&self) -> Traffic {
        Traffic { received_bytes: self.received_bytes.load(Ordering::Relaxed), ..self.sent }
    }

    pub fn failure(&self, cause: &str) -> Error {
        let place = self.remote.place();
        Error::Disconnected(match self.banner {
            None => format!("cannot connect to {place}: {cause}"),
            Some(_) => format!("the link to {place} was lost: {cause}. Run again to reconnect"),
        })
    }

    /// The error for an output that has ended.
    fn ending(&mut self) -> Error {
        self.outbox = None;
        wait_until(|| self.stderr_reader.is_finished() && !self.is_running());
        let status = self.child.try_wait().ok().flatten();
        let cause = match (&self.banner, status) {
            (None, _) => self.remote.diagnosis(status.and_then(|status| status.code()), &self.printed()),
            (Some(_), Some(status)) => format!("its command ended with {status}"),
            (Some(_), None) => "its pipe was closed".into(),
        };
        self.failure(&(cause + &self.last_words(2)))
    }

    fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    fn printed(&self) -> String {
        String::from_utf8_lossy(&locked(&self.stderr)).into_owned()
    }

    /// The last `count` lines of stderr, to end a sentence with. A usage text may have followed the error.
    fn last_words(&self, count: usize) -> String {
        let printed = self.printed();
        let lines: Vec<&str> = printed.lines().filter(|line| !line.trim().is_empty()).collect();
        let error = lines.iter().rposition(|line| line.starts_with("error: ")).map(|place| &lines[place..=place]);
        match error.unwrap_or(&lines[lines.len().saturating_sub(count)..]) {
            [] => String::new(),
            last => format!(" (it said {})", Vec::from_iter(last.iter().map(|line| excerpt(line))).join(" and ")),
        }
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn silence_seconds() -> Result<u64> {
    let Some(text) = variable("LEAKSCOPE_LINK_TIMEOUT") else { return Ok(SILENCE_SECONDS) };
    match text.parse() {
        Ok(seconds) if seconds > ALIVE_SECONDS => Ok(seconds),
        _ => misuse!("LEAKSCOPE_LINK_TIMEOUT is {text}; give a whole number of seconds above {ALIVE_SECONDS}"),
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.outbox = None;
        if self.banner.is_some() {
            wait_until(|| !self.is_running());
        }
        if self.is_running() {
            stop_with_descendants(self.child.id());
            wait_until(|| !self.is_running());
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Waits until `holds`, but no longer than `GRACE`.
fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() && start.elapsed() < GRACE {
        std::thread::sleep(POLL);
    }
}

fn listen(output: impl Read, heard: &Sender<Heard>, beat: &Mutex<Beat>) -> Result<()> {
    let mut output = BufReader::new(output);
    let Some(banner) = read_greeting(&mut output)? else { return Ok(()) };
    let mut sent = heard.send(Heard::Greeting(banner));
    while sent.is_ok()
        && let Some(reply) = read_message::<Reply>(&mut output, MAX_REPLY_BYTES)?
    {
        // In the inbox, these would pile up while nothing is asked.
        if let News::Alive { received_bytes } = reply.news {
            let mut beat = locked(beat);
            *beat = Beat { number: beat.number + 1, received_bytes };
        } else {
            sent = heard.send(Heard::Reply(reply));
        }
    }
    Ok(())
}

fn keep_tail(mut stderr: impl Read, tail: &Mutex<Vec<u8>>) {
    let mut block = [0; KEPT_STDERR_BYTES];
    while let Ok(length @ 1..) = stderr.read(&mut block) {
        let mut tail = locked(tail);
        tail.extend(&block[..length]);
        let excess = tail.len().saturating_sub(KEPT_STDERR_BYTES);
        tail.drain(..excess);
    }
}
