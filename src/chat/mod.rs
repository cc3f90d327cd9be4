//! Chat requests and chat servers: what is sent, the verdict on a server's answer, and fixes. See docs/requests.md.

mod by_probabilities;
mod by_words;
mod copies;
mod endpoint;
mod fault;
mod fix;
mod opened;
mod reply;
mod sending;
mod server_check;
mod writing;

pub use endpoint::{Endpoint, EndpointSpec, KEY_VARIABLE, SERVER_TOKENS};
pub use fault::{Fault, TokenCounts};
pub use fix::{Fix, Outcome, Tried, remedies};
pub use opened::{OpenedRequest, Origin};
pub use reply::Reply;
pub use sending::{Sending, needs_no_weights};
pub use server_check::{Evidence, ServerCheck};
