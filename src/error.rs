//! The one error type. Its messages are written for users: what failed, and what to do.

use std::cell::Cell;
use std::fmt::Display;
use std::sync::Once;

/// Why something could not be done.
#[derive(Debug, Clone, PartialEq, thiserror::Error, strum::EnumDiscriminants)]
#[strum_discriminants(name(FailureKind), vis(pub(crate)), derive(serde::Serialize, serde::Deserialize))]
#[strum_discriminants(serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Error {
    /// The work was stopped on request.
    #[error("cancelled")]
    Cancelled,
    /// A setting or argument is not allowed.
    #[error("{0}")]
    Usage(String),
    /// Anything else, such as an unreadable file or a failed download.
    #[error("{0}")]
    Failed(String),
    /// The device ran out of memory.
    #[error(
        "the device ran out of memory, so leakscope's caches were emptied; run again with fewer images, low detail, \
         a smaller model or the cpu device"
    )]
    OutOfMemory,
    /// The link to a model on another machine could not be made, or was lost.
    #[doc(hidden)]
    #[error("{0}")]
    Disconnected(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::error::Error::Failed(format!($($message)*))) };
}
macro_rules! misuse {
    ($($message:tt)*) => { return Err($crate::error::Error::Usage(format!($($message)*))) };
}
pub(crate) use {fail, misuse};

pub trait Context<T> {
    /// Puts what was being done in front of a foreign error.
    fn context<S: Display>(self, doing: impl FnOnce() -> S) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context<S: Display>(self, doing: impl FnOnce() -> S) -> Result<T> {
        self.map_err(|cause| Error::Failed(format!("{}: {cause}", doing())))
    }
}

/// Runs `work`, and turns a panic in it into an error.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    unwinding(work).unwrap_or_else(|cause| fail!("internal error: {cause}"))
}

/// Runs another package's decoder on a user's file. Its panic is the file's fault: `blame` words that, and nothing is printed.
pub fn blame_panic<T>(blame: impl FnOnce(String) -> Error, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static IS_DECODING: Cell<bool> = const { Cell::new(false) });
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if !IS_DECODING.get() {
                usual(panic);
            }
        }));
    });
    let was_decoding = IS_DECODING.replace(true);
    let result = unwinding(decode);
    IS_DECODING.set(was_decoding);
    result.unwrap_or_else(|cause| Err(blame(format!("the decoder gave up: {cause}"))))
}

fn unwinding<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no details").to_owned()
    })
}
