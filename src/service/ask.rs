//! What makes a type a query.

use super::host::Host;
use crate::analysis::Comparison;
use crate::control::Control;
use crate::error::Result;
use crate::picture::Picture;

/// What a query has while it is answered.
pub struct Call<'a> {
    pub host: &'a mut Host,
    pub control: &'a Control,
    /// Sees a comparison grow.
    pub on_step: &'a mut dyn FnMut(&Comparison),
}

/// A request with a typed answer. It holds all that its answer depends on but the model, so it is its own cache key.
pub trait Ask {
    type Answer;
    const NEEDS_WEIGHTS: bool = true;

    fn answer(&self, call: Call) -> Result<Self::Answer>;

    /// Those that it names by digest.
    fn pictures(&self) -> &[Picture] {
        &[]
    }

    /// Of an answer that can be large.
    fn size_bytes(_answer: &Self::Answer) -> usize {
        0
    }
}

impl Host {
    pub fn ask<Q: Ask>(&mut self, query: &Q, control: &Control) -> Result<Q::Answer> {
        query.answer(Call { host: self, control, on_step: &mut |_| {} })
    }
}
