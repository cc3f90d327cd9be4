//! Where each word of a reply comes from, and by what route. See docs/leakage.md.

mod finding;
mod knockout;
mod measure;
mod measured;
mod traced;
mod words;

pub use finding::{Finding, Verdict};
pub use knockout::{Knockout, Reader};
pub use measure::TraceRequest;
pub use measured::{CutReply, DEFAULT_BAND, Lens, LensLayer, Part, Regions, Standing, Trace};
pub use traced::{TracedReply, WordChoice};
pub use words::{SOURCE_NATS, Word};
