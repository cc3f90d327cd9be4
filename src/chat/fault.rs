//! Whether a mix-up is the model's or the server's, when the same model also runs here.

use serde::{Deserialize, Serialize};

/// Templates and markers differ by a few tokens between programs.
const SPARE_TOKENS: f64 = 8.0;
const SPARE_SHARE: f64 = 0.1;

/// A prompt's tokens with all its images, and with only the asked ones.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TokenCounts {
    pub together: usize,
    pub alone: usize,
}

impl TokenCounts {
    /// Whether the server gives an image as many tokens as the model does `here`.
    pub fn reads_like(self, here: Self) -> bool {
        self.alone.abs_diff(here.alone) as f64 <= SPARE_TOKENS + SPARE_SHARE * here.alone as f64
    }

    /// Whether the `others` images, which are not sent alone, lack over half an image's tokens on this server.
    pub fn lacks_an_image(self, here: Self, others: usize) -> bool {
        let added = |counts: Self| counts.together as f64 - counts.alone as f64;
        self.reads_like(here) && added(self) < added(here) * (1.0 - 0.5 / others.max(1) as f64) - SPARE_TOKENS
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Blame {
    Model,
    Server,
    Both,
    Neither,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Fault {
    pub blame: Blame,
    pub sentence: String,
}

impl Fault {
    /// `evidence` are the sentences that the two findings rest on. `None` is what could not be told.
    pub fn of(model_leaks: Option<bool>, server_adds: Option<bool>, evidence: &[String]) -> Self {
        let (blame, opening) = match (model_leaks, server_adds) {
            (Some(true), Some(true)) => (Blame::Both, "The fault is both the server's and the model's."),
            (_, Some(true)) => (Blame::Server, "The fault is the server's."),
            (Some(true), Some(false)) => (Blame::Model, "The fault is the model's: it leaks without the server too."),
            (Some(true), None) => (
                Blame::Model,
                "The model leaks without the server too. Whether the server adds to that cannot be told.",
            ),
            (Some(false), Some(false)) => (Blame::Neither, "Neither the model nor the server was found at fault."),
            _ => (Blame::Unknown, "Whose fault it is cannot be told."),
        };
        Self {
            blame,
            sentence: [opening].into_iter().chain(evidence.iter().map(String::as_str)).collect::<Vec<_>>().join(" "),
        }
    }
}

#[test]
fn a_missing_image_shows_in_the_count() {
    // An image has 67 tokens here, and the server's template three more.
    let here = TokenCounts { together: 20 + 4 * 67, alone: 20 + 67 };
    let server = |images: usize, tokens: usize| TokenCounts { together: 23 + images * tokens, alone: 23 + tokens };
    assert!(!server(4, 67).lacks_an_image(here, 3));
    assert!(server(3, 67).lacks_an_image(here, 3));
    assert!(!server(4, 30).reads_like(here) && !server(4, 30).lacks_an_image(here, 3));
}
