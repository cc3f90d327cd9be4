//! The adapter's matrices: their start, their place in the decoder, and PEFT's files.

use super::adam::{Parameter, Parameters};
use crate::compute::ops::Linear;
use crate::error::{Context, Result};
use crate::method::Draws;
use crate::model::{ADAPTER_FILES, ADAPTER_SETTINGS, Checkpoint, LayerUpdate, ModelInfo, TextConfig};
use crate::system::write_atomically;
use candle_core::{DType, Device, Tensor};
use serde_json::json;
use std::collections::HashMap;
use std::path::Path;

/// Also the most places in a set.
pub const RANK: usize = 16;
/// PEFT's `lora_alpha`, over the rank.
const SCALE: usize = 2;
/// As a share of PEFT's start. Whitening enlarges what stays of it in the directions that no photo reaches.
const START_SIZE: f32 = 0.03;
/// A guided matrix must grow large, and moves this many times as fast.
const GUIDED_GAIN: f64 = 8.0;
const PROJECTIONS: [&str; 4] = ["q_proj", "k_proj", "v_proj", "o_proj"];

/// The adapter's matrices, by their names within the decoder.
pub type Matrices = HashMap<String, Tensor>;

/// The inputs and outputs of each trained projection.
pub fn sizes(config: &TextConfig) -> [(usize, usize); 4] {
    let (hidden, queries, shared) =
        (config.hidden_size, config.heads.query_width(), config.heads.key_value_width() / 2);
    [(hidden, queries), (hidden, shared), (hidden, shared), (queries, hidden)]
}

/// The names of a projection's two matrices, down and up, within the decoder.
pub fn names(layer: usize, projection: &str) -> [String; 2] {
    ["A", "B"].map(|half| format!("layers.{layer}.self_attn.{projection}.lora_{half}.weight"))
}

/// Whether this update carries places, as `guidance` teaches it. The earlier layers work out which place is meant.
pub fn is_guided(layer: usize, layers: usize, projection: &str) -> bool {
    layer >= layers / 2 && PROJECTIONS[..2].contains(&projection)
}

/// The first matrix is uniform, and the second is zero.
pub fn start(config: &TextConfig, seed: u64, device: &Device) -> Result<Parameters> {
    let mut draws = (0..).map(|draw| 2.0 * Draws::without_image(seed).uniform(draw) - 1.0);
    let mut parameters = Parameters::new();
    for layer in 0..config.num_hidden_layers {
        for (projection, (inputs, outputs)) in PROJECTIONS.into_iter().zip(sizes(config)) {
            let values = draws.by_ref().take(RANK * inputs).map(|draw| draw * START_SIZE / (inputs as f32).sqrt());
            let [down, up] = names(layer, projection);
            parameters.insert(down, Parameter::new(&Tensor::from_vec(values.collect(), (RANK, inputs), device)?)?);
            parameters.insert(up, Parameter::new(&Tensor::zeros((outputs, RANK), DType::F32, device)?)?);
        }
    }
    Ok(parameters)
}

/// A first matrix is its parameter times the whitening of its input.
pub fn matrices(parameters: &Parameters, whitening: &[[Tensor; 2]]) -> Result<Matrices> {
    let mut matrices = Matrices::new();
    for (layer, [of_input, of_mixed]) in whitening.iter().enumerate() {
        for (projection, of_own_input) in PROJECTIONS.into_iter().zip([of_input, of_input, of_input, of_mixed]) {
            let [down, up] = names(layer, projection);
            let whitened = Linear::of_tensor(of_own_input.t()?).differentiable()?.forward(&parameters[&down].value)?;
            let gain = if is_guided(layer, whitening.len(), projection) { GUIDED_GAIN } else { 1.0 };
            matrices.extend([(up.clone(), parameters[&up].value.as_tensor().clone()), (down, (whitened * gain)?)]);
        }
    }
    Ok(matrices)
}

pub fn update_of(matrices: &Matrices, layer: usize) -> Result<LayerUpdate> {
    let [queries, keys, values, [down, up]] =
        PROJECTIONS.map(|projection| names(layer, projection).map(|name| &matrices[&name]));
    let joint = [queries, keys, values];
    let on_diagonal = |(index, [_, up]): (usize, &[&Tensor; 2])| up.pad_with_zeros(1, index * RANK, (2 - index) * RANK);
    let ups = joint.iter().enumerate().map(on_diagonal).collect::<Result<Vec<_>, _>>()?;
    let downs = Tensor::cat(&joint.map(|[down, _]| down), 0)?;
    Ok(LayerUpdate {
        qkv: [(downs * SCALE as f64)?, Tensor::cat(&ups, 0)?],
        output: [(down * SCALE as f64)?, up.clone()],
    })
}

pub fn write_tensors(path: &Path, tensors: &HashMap<String, Tensor>) -> Result<()> {
    let for_pytorch = HashMap::from([("format".into(), "pt".into())]);
    let bytes =
        safetensors::serialize(tensors, Some(for_pytorch)).context(|| format!("cannot write {}", path.display()))?;
    write_atomically(path, &bytes)
}

/// The settings come last, since they make the folder an adapter.
pub fn write_adapter(matrices: Matrices, checkpoint: &Checkpoint, model: &ModelInfo, folder: &Path) -> Result<()> {
    let module = checkpoint.family.conventions().decoder_module;
    let named = matrices.into_iter().map(|(name, matrix)| (format!("base_model.model.{module}.{name}"), matrix));
    write_tensors(&folder.join(ADAPTER_FILES[0]), &named.collect())?;
    let settings = json!({
        "peft_type": "LORA",
        "base_model_name_or_path": model.without_folders().name.split('@').next(),
        "revision": model.revision,
        "r": RANK,
        "lora_alpha": SCALE * RANK,
        "lora_dropout": 0.0,
        "bias": "none",
        "target_modules": format!(r"{}\.layers\.\d+\.self_attn\.[qkvo]_proj", module.replace('.', r"\.")),
        "inference_mode": true,
    });
    write_atomically(&folder.join(ADAPTER_SETTINGS), format!("{settings:#}\n").as_bytes())
}
