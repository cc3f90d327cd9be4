//! By what route each word of a reply came from its image. See docs/leakage.md.

pub mod copies;
pub mod heads;
pub mod knockout;
pub mod measure;
pub mod measured;
pub mod traced;

pub use copies::{Claim, CopyLine, LEAK_NATS, Passage, Rule, UNLIKELY};
pub use heads::{HeadCut, HeadMap, HeadSite};
pub use knockout::{Knockout, Reader};
pub use measure::TraceRequest;
pub use measured::{CutReply, DEFAULT_BAND, Lens, LensLayer, Regions, Standing, Trace, TracePart};
pub use traced::{TracedReply, WordChoice};
