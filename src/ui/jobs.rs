//! What the window can ask of the model. A job holds all that its output depends on, so it is also the output's key.

use crate::analysis::{Attention, Chain, ChainRequest, Comparison, Continuation, Controls, Estimate, ModelSpec, Probe, ProbeRequest, Request, Session, Settings};
use crate::batch::eval::{EvalRequest, Evaluation};
use crate::batch::synth::SynthRequest;
use crate::compute::Backend;
use crate::control::Control;
use crate::engine::CacheLimits;
use crate::error::{Result, fail};
use crate::method::Pass;
use crate::model::Checkpoint;
use std::sync::Arc;
use super::textures::TileTexture;

#[derive(Debug, Clone, PartialEq)]
pub enum Job {
    Load,
    Estimate(Request),
    Pixels(Request, Pass),
    Compare(Request),
    /// A comparison of which only the text is kept.
    Answer(Request),
    Probe(ProbeRequest),
    SplitWord(String),
    Continuation {
        request: Request,
        prefix: Vec<u32>,
        tokens: Vec<u32>,
    },
    /// A word's probability under the method at each α.
    WordSweep {
        request: Request,
        prefix: Vec<u32>,
        tokens: Vec<u32>,
        alphas: Vec<f64>,
    },
    Attention {
        request: Request,
        prefix: Vec<u32>,
        pass: Pass,
    },
    Controls(Request, Option<ProbeRequest>),
    Chain(ChainRequest),
    Evaluate(Box<EvalRequest>),
    Synthesise(SynthRequest),
}

impl Job {
    /// Where a long run writes its results.
    pub fn folder(&self) -> Option<std::path::PathBuf> {
        match self {
            Self::Evaluate(request) => Some(request.out.clone()),
            Self::Synthesise(request) => Some(request.out.clone()),
            _ => None,
        }
    }

    pub fn needs_weights(&self) -> bool {
        !matches!(self, Self::Estimate(_) | Self::Pixels(..))
    }
}

#[derive(Clone)]
pub enum Output {
    /// The model's defaults, and its revision.
    Loaded(Settings, Option<String>),
    Estimate(Arc<Estimate>),
    Pixels(Arc<Vec<Vec<TileTexture>>>),
    Comparison(Arc<Comparison>),
    Answer {
        text: String,
        is_baseline: bool,
    },
    Probe(Arc<Probe>),
    Tokens(Vec<u32>),
    Continuation(Continuation),
    Probabilities(Vec<f32>),
    Attention(Arc<Attention>),
    Controls(Arc<Controls>),
    Chain(Arc<Chain>),
    /// The results are in the job's folder.
    Written,
    Failed(String),
}

impl Output {
    pub fn size_bytes(&self) -> usize {
        // Every job keeps its pictures alive, so none is free.
        const LEAST: usize = 1 << 19;
        LEAST.max(match self {
            Self::Comparison(comparison) => comparison.size_bytes(),
            Self::Continuation(word) => word.steps.iter().map(|step| step.size_bytes()).sum(),
            Self::Pixels(images) => images.iter().flatten().map(|tile| 4 * (tile.size.x * tile.size.y) as usize).sum(),
            _ => 0,
        })
    }
}

/// The worker's side: the model, or before it is loaded, its checkpoint.
pub struct Runner {
    pub limits: CacheLimits,
    pub context: egui::Context,
    pub spec: ModelSpec,
    pub session: Option<Session>,
    pub checkpoint: Option<Checkpoint>,
}

impl Runner {
    fn checkpoint(&mut self, control: &Control) -> Result<&Checkpoint> {
        if let Some(session) = &self.session {
            return Ok(session.checkpoint());
        }
        let checkpoint = match self.checkpoint.take() {
            Some(checkpoint) => checkpoint,
            None => self.spec.checkpoint(&Backend::new(self.spec.device)?, false, control)?,
        };
        Ok(self.checkpoint.insert(checkpoint))
    }

    fn session(&mut self) -> Result<&mut Session> {
        match &mut self.session {
            Some(session) => Ok(session),
            None => fail!("the model is not loaded; press Run"),
        }
    }

    pub fn run(
        &mut self,
        spec: &ModelSpec,
        job: &Job,
        control: &Control,
        on_step: impl FnMut(&Comparison),
    ) -> Result<Output> {
        if *spec != self.spec {
            // The old model goes first, since two may not fit.
            (self.spec, self.session, self.checkpoint) = (spec.clone(), None, None);
        }
        Ok(match job {
            Job::Load => {
                if self.session.is_none() {
                    self.session = Some(Session::open(spec, &self.limits, control)?);
                }
                Output::Loaded(self.session()?.defaults(), self.session()?.info.revision.clone())
            }
            Job::Estimate(request) => Output::Estimate(request.estimate(self.checkpoint(control)?)?.into()),
            Job::Pixels(request, pass) => {
                let images = request.tiles_seen(self.checkpoint(control)?, *pass)?;
                let upload = |tiles: &Vec<_>| tiles.iter().map(|tile| TileTexture::new(&self.context, tile)).collect();
                Output::Pixels(Arc::new(images.iter().map(upload).collect()))
            }
            Job::Compare(request) => Output::Comparison(self.session()?.compare(request, control, on_step)?.into()),
            Job::Answer(request) => {
                let result = self.session()?.compare(request, control, |_| {})?;
                Output::Answer { text: result.text(), is_baseline: result.first_difference().is_none() }
            }
            Job::Probe(request) => Output::Probe(self.session()?.probe(request, control)?.into()),
            Job::SplitWord(text) => Output::Tokens(self.session()?.split_word(text)?),
            Job::Continuation { request, prefix, tokens } => {
                Output::Continuation(self.session()?.continuation(request, prefix, tokens, control)?)
            }
            Job::WordSweep { request, prefix, tokens, alphas } => {
                let word = self.session()?.continuation(request, prefix, tokens, control)?;
                let probability = |&alpha: &f64| Some(word.log_probabilities(alpha, false)?.last()?.exp());
                Output::Probabilities(alphas.iter().filter_map(probability).collect())
            }
            Job::Attention { request, prefix, pass } => {
                Output::Attention(self.session()?.attention(request, prefix, *pass, control)?.into())
            }
            Job::Chain(request) => Output::Chain(self.session()?.chain(request, control)?.into()),
            Job::Evaluate(request) => Evaluation::prepare(*request.clone(), control)?
                .run(self.session()?, control)
                .map(|_| Output::Written)?,
            Job::Synthesise(request) => request.run(self.session()?, None, control).map(|_| Output::Written)?,
            Job::Controls(request, pair) => {
                Output::Controls(self.session()?.controls(request, pair.as_ref(), control)?.into())
            }
        })
    }
}
