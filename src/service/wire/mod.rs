//! The protocol of `leakscope serve`, and the way to a model that answers in it. See docs/remote.md.

mod descendants;
mod far;
mod framing;
mod link;
mod messages;
mod remote;
mod sparse;

pub use far::FarHost;
pub use framing::{Counted, MAX_ORDER_BYTES, greeting, read_message, read_picture, reply_line};
pub use link::Traffic;
pub use messages::{ALIVE_SECONDS, Job, News, Order, Reply};
pub use remote::Remote;
pub use sparse::{CompareOptions, Sent, SparseStep};
