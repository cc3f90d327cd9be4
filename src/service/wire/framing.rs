//! A greeting, and then a line of JSON for each message. Nothing is read beyond its limit.

use super::messages::{PROTOCOL, Reply};
use crate::error::{Context, Error, Result, fail};
use crate::system::format_bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub const MAX_ORDER_BYTES: u64 = 16_000_000;
pub const MAX_REPLY_BYTES: u64 = 256_000_000;
pub const MAX_PICTURE_BYTES: u64 = 256_000_000;
const MAX_BANNER_BYTES: u64 = 64_000;
const GREETING: &str = "leakscope serve: protocol ";
const QUOTED_CHARACTERS: usize = 160;

/// Adds up what is read through it.
pub struct Counted<R>(pub R, pub Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.fetch_add(length as u64, Ordering::Relaxed);
        Ok(length)
    }
}

pub fn greeting() -> String {
    format!("{GREETING}{PROTOCOL}, version {}\n", env!("CARGO_PKG_VERSION"))
}

/// The start of foreign text, on one line.
pub fn excerpt(text: &str) -> String {
    let words = Vec::from_iter(text.split_whitespace().take(QUOTED_CHARACTERS)).join(" ");
    let end = if words.chars().count() > QUOTED_CHARACTERS { "…" } else { "" };
    format!("“{}{end}”", String::from_iter(words.chars().take(QUOTED_CHARACTERS)))
}

/// Gives what came before the greeting, such as a login banner. `None` if the input ended first.
pub fn read_greeting(input: &mut impl BufRead) -> Result<Option<String>> {
    let mut input = input.take(MAX_BANNER_BYTES);
    let mut banner = String::new();
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line).unwrap_or(0) == 0 {
            if input.limit() > 0 {
                return Ok(None);
            }
            fail!("it prints other text without end ({}); it must start `leakscope serve`", excerpt(&banner));
        }
        let line = String::from_utf8_lossy(&line);
        let Some((before, own)) = line.split_once(GREETING) else {
            banner += &line;
            continue;
        };
        if own.split(',').next() != Some(&PROTOCOL.to_string()) {
            fail!(
                "its leakscope speaks protocol {}, and this one protocol {PROTOCOL}, version {}; install the same \
                 release on both",
                own.trim(),
                env!("CARGO_PKG_VERSION")
            );
        }
        if own.ends_with("\r\n") {
            fail!("it runs leakscope in a terminal, which garbles pictures; leave out ssh's -t or srun's --pty");
        }
        return Ok(Some(banner + before));
    }
}

/// `None` at the end of the input, also within a line.
pub fn read_message<T: DeserializeOwned>(input: &mut impl BufRead, limit_bytes: u64) -> Result<Option<T>> {
    let mut line = Vec::new();
    let length = input.take(limit_bytes).read_until(b'\n', &mut line).unwrap_or(0);
    if !line.ends_with(b"\n") {
        if length as u64 == limit_bytes {
            fail!("a message is over the limit of {}", format_bytes(limit_bytes));
        }
        return Ok(None);
    }
    let foreign = || format!("{} is no message of leakscope's protocol", excerpt(&String::from_utf8_lossy(&line)));
    serde_json::from_slice(&line).context(foreign)
}

pub fn check_picture(name: &str, bytes: u64) -> Result<()> {
    if bytes > MAX_PICTURE_BYTES {
        fail!(
            "{name} is over the limit of {} for an image that is sent; scale it down",
            format_bytes(MAX_PICTURE_BYTES)
        );
    }
    Ok(())
}

/// `None` if the input ends first.
pub fn read_picture(input: &mut impl Read, name: &str, bytes: u64) -> Result<Option<Vec<u8>>> {
    check_picture(name, bytes)?;
    let mut file = Vec::new();
    let length = input.take(bytes).read_to_end(&mut file).unwrap_or(0);
    Ok((length as u64 == bytes).then_some(file))
}

pub fn line(message: &impl Serialize, limit_bytes: u64) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message).context(|| "cannot encode a message")?;
    line.push(b'\n');
    if line.len() as u64 > limit_bytes {
        let [size, limit] = [line.len() as u64, limit_bytes].map(format_bytes);
        fail!("a message of {size} is over the limit of {limit}; use less text, fewer images or low detail");
    }
    Ok(line)
}

/// A reply that cannot be sent becomes its job's failure, so that the link stays.
pub fn reply_line(reply: &Reply) -> Vec<u8> {
    let failure = |cause: Error| line(&Reply { id: reply.id, news: cause.into() }, u64::MAX);
    line(reply, MAX_REPLY_BYTES).or_else(failure).unwrap_or_default()
}
