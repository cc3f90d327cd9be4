//! No trained weight is left out or taken for an older one, and a thinking model is scored on its answer.

use crate::common::*;
use candle_core::Tensor;
use leakscope::Error;
use leakscope::internal::*;
use serde_json::json;
use std::path::Path;
use tempfile::TempDir;

const ADAPTER: &str = "adapters/qwen2_5_vl";
const SIDE_FILE: &str = "non_lora_state_dict.bin";

/// Against the first logits of transformers with PEFT.
#[track_caller]
fn assert_is(session: Result<Session, Error>, name: &str) {
    let expected = &read_json(case("models/expected-logits.json"))[name];
    let request = Request {
        pictures: ["a", "b"].map(|name| Picture::open(case(&format!("models/{name}.png")).as_ref()).unwrap()).into(),
        settings: varied(&Settings::default(), json!({"detail": Detail::Native, "max_tokens": 1})),
        ..request()
    };
    let comparison = compare(&mut session.unwrap(), &request);
    assert_eq!(json!(comparison.prompt_ids[..]), expected["prompt_ids"]);
    let (ours, theirs) = (&comparison.steps[0].logits.rows()[0], numbers(&expected["logits"]));
    assert!(largest_difference(ours, &theirs[..ours.len()]) < 1e-3);
}

fn adapter_with(file: &str, name: &str) -> TempDir {
    let adapter = copy_of(ADAPTER);
    std::fs::create_dir(adapter.path().join("vision_tower")).unwrap();
    std::fs::copy(case(&format!("models/{file}")), adapter.path().join(name)).unwrap();
    adapter
}

fn on_qwen(adapter: &TempDir) -> Result<Session, Error> {
    with_adapter(&tiny("qwen2_5_vl"), adapter.path().to_str().unwrap(), cpu())
}

#[test]
fn an_adapter_in_the_models_folder_is_applied() {
    let model = copy_of("qwen2_5_vl");
    for file in ["adapter_config.json", "adapter_model.safetensors"] {
        std::fs::copy(tiny(&format!("{ADAPTER}/{file}")), model.path().join(file)).unwrap();
    }
    let name = model.path().to_str().unwrap();
    assert_is(load(name, cpu(), &in_memory()), "adapter-inside");
    assert_is(with_adapter(name, name, cpu()), "adapter-inside");
    let second = copy_of(ADAPTER);
    edit_json(second.path().join("adapter_config.json"), |settings| settings["base_model_name_or_path"] = json!(""));
    assert_says(with_adapter(name, second.path().to_str().unwrap(), cpu()), &["an adapter of its own"]);
    std::fs::remove_file(model.path().join("adapter_config.json")).unwrap();
    assert_says(load(name, cpu(), &in_memory()), &["adapter_model.safetensors would go unused"]);
}

#[test]
fn weights_beside_an_adapter_are_loaded() {
    for name in [SIDE_FILE, "non_lora_trainables.bin"] {
        assert_is(on_qwen(&adapter_with(SIDE_FILE, name)), "side-weights");
    }
    let adapter = copy_of(ADAPTER);
    let tower = candle_core::pickle::read_all(case(&format!("models/{SIDE_FILE}"))).unwrap();
    let as_swift =
        |(name, tensor): (String, Tensor)| (name.replace("base_model.model.", "").replace(".base_layer", ""), tensor);
    candle_core::safetensors::save(&tower.into_iter().map(as_swift).collect(), adapter.path().join("vit.safetensors"))
        .unwrap();
    assert_is(on_qwen(&adapter), "side-weights");

    let pickled = adapter_with("adapter_model.bin", "adapter_model.bin");
    assert_is(on_qwen(&pickled), "adapter-inside");
    std::fs::remove_file(pickled.path().join("adapter_model.safetensors")).unwrap();
    assert_is(on_qwen(&pickled), "adapter-inside");
}

#[test]
fn any_other_weights_file_is_refused_and_a_trainers_state_is_not() {
    for name in [
        "mm_projector.bin",
        "tower.pt",
        "adapter_model.bin",
        "resampler.bin",
        "optimized.pth.tar",
        "tower.pkl",
        "vision_tower/model.bin",
    ] {
        assert_says(on_qwen(&adapter_with(SIDE_FILE, name)), &[name.rsplit('/').next().unwrap(), "would go unused"]);
    }
    let model = copy_of("qwen2_5_vl");
    std::fs::copy(case(&format!("models/{SIDE_FILE}")), model.path().join("pytorch_model.bin")).unwrap();
    assert_says(load(model.path(), cpu(), &in_memory()), &["pytorch_model.bin", "would go unused"]);

    let adapter = copy_of(ADAPTER);
    for name in [
        "optimizer.pt",
        "scheduler.pt",
        "rng_state_3.pth",
        "training_args.bin",
        "scaler.pt",
        "log.pkl",
        "._a.safetensors",
    ] {
        std::fs::write(adapter.path().join(name), "state").unwrap();
    }
    assert_is(on_qwen(&adapter), "adapter-inside");
    let whole = std::fs::read(case(&format!("models/{SIDE_FILE}"))).unwrap();
    for length in [0, 100, whole.len() - 30] {
        std::fs::write(adapter.path().join(SIDE_FILE), &whole[..length]).unwrap();
        assert_says(on_qwen(&adapter), &[SIDE_FILE, "save it as safetensors"]);
    }
}

/// Negates one small tensor of the tower, and keeps the file's size and time.
fn change_in_secret(weights: &Path) {
    let time = weights.metadata().unwrap().modified().unwrap();
    let mut file = std::fs::read(weights).unwrap();
    let (header_bytes, header) = safetensors::SafeTensors::read_metadata(&file).unwrap();
    let (_, info) = header.tensors().into_iter().find(|(name, _)| name.ends_with("post_layernorm.weight")).unwrap();
    let (start, end) = info.data_offsets;
    let value_bytes = info.dtype.bitsize() / 8;
    file[8 + header_bytes..][start..end].chunks_mut(value_bytes).for_each(|value| value[value_bytes - 1] ^= 0x80);
    std::fs::write(weights, file).unwrap();
    std::fs::File::options().write(true).open(weights).unwrap().set_modified(time).unwrap();
}

#[test]
fn changed_weights_of_the_same_size_and_time_are_other_weights() {
    let (model, cache) = (copy_of("smolvlm"), tempfile::tempdir().unwrap());
    let limits = CacheLimits { folder: Some(cache.path().into()), ..CacheLimits::default() };
    let run = |model: &Path, limits| {
        let mut session = load(model, cpu(), limits).unwrap();
        (everything(&compare(&mut session, &request())), session.engine.work.encodings)
    };
    let before = run(model.path(), &limits);
    assert!(run(tiny("smolvlm").as_ref(), &limits) == (before.0.clone(), 0));
    let eval = ["eval", &data("own/questions.jsonl"), "--out=out", "--model", model.path().to_str().unwrap()];
    succeed(cache.path(), &eval);

    change_in_secret(&model.path().join("model.safetensors"));
    let (after, uncached) = (run(model.path(), &limits), in_memory());
    assert!(after == run(model.path(), &uncached) && after.0 != before.0);
    // In a large model the samples would miss the change.
    let samples =
        Checkpoint::open(eval[4], None, true, &cpu(), false, &Control::default()).unwrap().content_hash().unwrap();
    edit_json(cache.path().join("out/eval.json"), |plan| plan["model_hash"] = samples.into());
    assert_fails(cache.path(), &eval, &["other weights", eval[4]]);
}

#[test]
fn a_thinking_block_is_closed_and_every_result_says_so() {
    let with_opening = |opening: &str| {
        let model = copy_of("qwen3_vl");
        edit_json(model.path().join("chat_template.json"), |settings| {
            settings["chat_template"] = json!(parse::<String>(&settings["chat_template"]) + opening);
        });
        let arguments = ["compare", &tiny("images/tall.png"), "--prompt=Q", "--max-tokens=2", "--model=.", "--json"];
        let output = command(model.path(), &arguments).output().unwrap();
        let is_told = String::from_utf8_lossy(&output.stderr).contains("thinking block is closed");
        let result: serde_json::Value = serde_json::from_str(&stdout(output)).unwrap();
        assert_eq!(result["settings"]["thinking_closed"] == true, is_told);
        (result["prompt_ids"].clone(), result["steps"].clone(), is_told)
    };
    let (ids, steps, is_told) = with_opening(r"{{ '<think>\n\n</think>\n\n' }}");
    assert!(!is_told && ids != with_opening("").0);
    let switched =
        r"{% if enable_thinking is defined and enable_thinking is false %}{{ '<think>\n\n</think>\n\n' }}{% endif %}";
    for opening in [r"{{ '<think>\n' }}", "<think>", switched] {
        assert!(with_opening(opening) == (ids.clone(), steps.clone(), true), "{opening}");
    }
}
