//! A checkpoint with its weights in memory.

use super::checkpoint::Checkpoint;
use super::decoder::Decoder;
use super::family::Tower;
use super::memory::Room;
use super::weights::Weights;
use crate::compute::{Backend, Precision};
use crate::control::Control;
use crate::error::Result;
use crate::system::read_file;
use serde::Serialize;

pub struct Model {
    pub checkpoint: Checkpoint,
    pub backend: Backend,
    pub tower: Box<dyn Tower>,
    pub decoder: Decoder,
    pub fingerprint: Fingerprint,
}

/// Changes whenever an image's features may. Part of every key on disk.
#[derive(Serialize)]
pub struct Fingerprint {
    program_version: &'static str,
    backend: String,
    precision: Precision,
    adapter: Option<[u8; 32]>,
    config: [u8; 32],
    preprocessor: String,
    /// `Weights::digest`
    pub weights: String,
}

impl Model {
    pub fn load(checkpoint: Checkpoint, backend: Backend, control: &Control) -> Result<Self> {
        let folder = &checkpoint.folder;
        let mut weights = Weights::open(folder, &backend, control)?;
        checkpoint.check_no_file_is_unused(control)?;
        if let Some(adapter) = checkpoint.adapter.clone() {
            weights.add_adapter(adapter, checkpoint.text.may_tie)?;
        }
        Room::on(&backend).check_fits(&checkpoint.name, weights.resident_bytes(), checkpoint.text.head_values())?;
        let tower = backend.scoped(|| checkpoint.family.load_tower(&weights, checkpoint.text.hidden_size))?;
        let decoder = backend.scoped(|| Decoder::load(&weights, &checkpoint.text))?;
        weights.check_adapter_was_used()?;
        let fingerprint = Fingerprint {
            program_version: env!("CARGO_PKG_VERSION"),
            backend: backend.label(),
            precision: backend.precision(),
            adapter: checkpoint.adapter.as_ref().filter(|own| own.reaches_beyond_the_decoder()).map(|own| own.digest),
            config: blake3::hash(&read_file(&folder.join("config.json"))?).into(),
            preprocessor: checkpoint.processing.preprocessor.clone(),
            weights: weights.digest(),
        };
        Ok(Self { checkpoint, backend, tower, decoder, fingerprint })
    }
}
