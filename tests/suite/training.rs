//! Training against PyTorch with PEFT, as tools/fixtures/training.py recorded it.

use crate::common::*;
use crate::fine_tunes::check_first_step;
use crate::written_examples::{WrittenExample, examples};
use candle_core::{DType, Device, Tensor};
use leakscope::internal::*;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

fn expected() -> Value {
    read_json(tiny("expected/training.json"))
}

fn tensors(path: impl AsRef<Path>) -> HashMap<String, Tensor> {
    candle_core::safetensors::load(path, &Device::Cpu).unwrap()
}

/// The length of the difference, over that of `expected`.
fn relative_error(actual: &Tensor, expected: &Tensor) -> f32 {
    let length = |tensor: &Tensor| tensor.sqr().unwrap().sum_all().unwrap().to_scalar::<f32>().unwrap().sqrt();
    length(&(actual - expected).unwrap()) / length(expected)
}

fn batch(step: &Value, session: &mut Session) -> Vec<Example> {
    examples(&parse::<Vec<WrittenExample>>(&step["examples"]), tiny("").as_ref(), session)
}

/// Takes the recorded steps. Gives each step's losses, and the last step's gradients.
fn train(trainer: &mut Trainer, session: &mut Session) -> (Vec<f32>, BTreeMap<String, Tensor>) {
    let (mut losses, mut gradients) = (Vec::new(), BTreeMap::new());
    for step in list(&expected()["steps"]) {
        let (examples, control) = (batch(step, session), Control::default());
        gradients = trainer.gradients(&examples, &control).unwrap().1;
        let own = trainer.step(&examples, step["rate"].as_f64().unwrap(), &control).unwrap();
        losses.extend([own.reply, own.code, own.attention, own.stillness, own.drift]);
    }
    (losses, gradients)
}

fn new_trainer(session: &mut Session) -> Trainer {
    let samples = [0, 1].map(|step| batch(&expected()["steps"][step], session));
    Trainer::new(&session.engine.model, parse(&expected()["seed"]), &samples, &Control::default()).unwrap()
}

#[test]
fn gradients_five_steps_and_the_written_adapter_match_peft() {
    for family in FAMILIES {
        let expected = &expected()["families"][family];
        let (their_gradients, their_adapter): (HashMap<_, _>, HashMap<_, _>) =
            tensors(tiny(&format!("expected/{family}-training.safetensors")))
                .into_iter()
                .partition(|(name, _)| name.starts_with("gradient of"));
        for backend in Isa::available().into_iter().map(Backend::cpu).chain([Backend::plain_cpu(DType::F32)]) {
            let case = format!("{family} on {}", backend.label());
            let mut session = load(tiny(family), backend, &in_memory()).unwrap();
            let mut trainer = new_trainer(&mut session);
            let (losses, gradients) = train(&mut trainer, &mut session);
            assert!(largest_difference(&losses, &numbers(&expected["losses"])) < 1e-3, "{case}: {losses:?}");
            assert_eq!(gradients.len(), their_gradients.len());
            for (name, gradient) in &gradients {
                let (_, theirs) = their_gradients.iter().find(|(own, _)| own.ends_with(name)).unwrap();
                let error = relative_error(gradient, theirs);
                assert!(error < 1e-3, "{case}, the gradient of {name}: {error}");
            }
            let folder = tempfile::tempdir().unwrap();
            trainer.write_adapter(session.checkpoint(), &session.info, folder.path()).unwrap();
            let adapter = tensors(folder.path().join("adapter_model.safetensors"));
            assert_eq!(BTreeSet::from_iter(adapter.keys()), BTreeSet::from_iter(their_adapter.keys()));
            for (name, matrix) in &adapter {
                let error = relative_error(matrix, &their_adapter[name]);
                assert!(error < 1e-3, "{case}, {name}: {error}");
            }
            check_first_step(
                &mut with_adapter(&tiny(family), folder.path().to_str().unwrap(), cpu()).unwrap(),
                expected,
            );
        }
    }
}

/// f16 has three digits, and a tenth leaves room for their errors to add up.
#[test]
fn gradients_in_sixteen_bits_are_near_those_in_f32() {
    for family in FAMILIES {
        let [half, full] = [Backend::plain_cpu(DType::F16), cpu()].map(|backend| {
            let mut session = load(tiny(family), backend, &in_memory()).unwrap();
            let examples = batch(&expected()["steps"][0], &mut session);
            let (_, gradients) = new_trainer(&mut session).gradients(&examples, &Control::default()).unwrap();
            Tensor::cat(&Vec::from_iter(gradients.values().map(|own| own.flatten_all().unwrap())), 0).unwrap()
        });
        assert!(relative_error(&half, &full) < 0.1, "{family}: {}", relative_error(&half, &full));
    }
}

#[test]
fn the_number_of_threads_changes_no_bit_of_an_adapter() {
    let [one, three] = [1, 3].map(|threads| {
        let folder = tempfile::tempdir().unwrap();
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut session = session("qwen3_vl");
            let mut trainer = new_trainer(&mut session);
            train(&mut trainer, &mut session);
            trainer.write_adapter(session.checkpoint(), &session.info, folder.path()).unwrap();
        });
        std::fs::read(folder.path().join("adapter_model.safetensors")).unwrap()
    });
    assert!(one == three);
}
