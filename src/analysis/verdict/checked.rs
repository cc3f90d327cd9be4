//! One answer with its verdict, and what the image alone gets.

use super::finding::Finding;
use super::judgement::Judgement;
use crate::analysis::{MethodAnswer, Request, Trace};
use crate::model::ModelInfo;

pub struct Checked {
    pub request: Request,
    pub model: ModelInfo,
    pub trace: Trace,
    pub judgement: Judgement,
    /// `None` if the asked images are unknown, or if the question needs them all at once.
    pub alone: Option<MethodAnswer>,
    pub finding: Finding,
}
