//! Checkpoints and adapters as fine-tuning leaves them. tools/fixtures/fine_tunes.py recorded what PEFT makes of them.

use crate::common::*;
use leakscope::internal::*;
use serde_json::{Value, json};
use std::path::Path;

fn expected() -> Value {
    read_json(tiny("expected/fine-tunes.json"))
}

#[track_caller]
pub fn check_first_step(session: &mut Session, expected: &Value) {
    let comparison = compare(session, &Request { prompt: parse(&expected["prompt"]), ..request() });
    assert_eq!(json!(comparison.prompt_ids[..]), expected["prompt_ids"], "{}", expected["adapter"]);
    let logits: Vec<f32> = comparison.steps[0].logits.rows().iter().flat_map(|row| row[..40].to_vec()).collect();
    let error = largest_difference(&logits, &numbers(&expected["logits"]));
    assert!(error < 1e-3, "{}: {error}", expected["adapter"]);
}

fn overlaid(model: &str, file: &str) -> tempfile::TempDir {
    let copy = copy_of(model);
    std::fs::copy(case(file), copy.path().join(Path::new(file).file_name().unwrap())).unwrap();
    copy
}

#[test]
fn dora_saved_modules_and_an_adapters_own_files_match_peft() {
    let expected = expected();
    assert_eq!(list(&expected["adapters"]).len(), 8);
    for expected in list(&expected["adapters"]) {
        let [model, adapter] = ["model", "adapter"].map(|field| tiny(expected[field].as_str().unwrap()));
        for backend in [cpu(), Backend::plain_cpu(candle_core::DType::F32)] {
            check_first_step(&mut with_adapter(&model, &adapter, backend).unwrap(), expected);
        }
    }
}

#[test]
fn templates_may_call_pythons_methods_and_have_windows_line_ends() {
    let model = overlaid("qwen2_5_vl", "models/template-strip/chat_template.json");
    let expected = &expected()["template-strip"];
    check_first_step(&mut load(model.path(), cpu(), &in_memory()).unwrap(), expected);
    let template: String = parse(&read_json(model.path().join("chat_template.json"))["chat_template"]);
    let longer = "('x.' + part.get('text')).removeprefix('x').partition('.')[2].rsplit('|', 1)[0].strip()";
    let template = template.replace("part['text'].strip()", longer).replace('\n', "\r\n");
    std::fs::write(model.path().join("chat_template.jinja"), template).unwrap();
    check_first_step(&mut load(model.path(), cpu(), &in_memory()).unwrap(), expected);
}

#[test]
fn a_template_gets_what_transformers_gives_it() {
    let (model, expected) = (copy_of("qwen2_5_vl"), &expected()["preamble"]);
    let template: String = parse(&read_json(model.path().join("chat_template.json"))["chat_template"]);
    let settings = json!({"chat_template": parse::<String>(&expected["text"]) + &template});
    std::fs::write(model.path().join("processor_config.json"), settings.to_string()).unwrap();
    check_first_step(&mut load(model.path(), cpu(), &in_memory()).unwrap(), expected);
    edit_json(model.path().join("tokenizer_config.json"), |settings| settings["add_prefix_space"] = true.into());
    assert_says(load(model.path(), cpu(), &in_memory()), &["add_prefix_space"]);
}

#[test]
fn added_words_are_tokens() {
    let model = overlaid("qwen2_5_vl", "models/added-tokens/tokenizer.json");
    let checkpoint =
        Checkpoint::open(model.path().to_str().unwrap(), None, true, &cpu(), false, &Control::default()).unwrap();
    let request = Request {
        pictures: ["a", "b"]
            .map(|name| Picture::open(case(&format!("models/added-tokens/{name}.png")).as_ref()).unwrap())
            .into(),
        prompt: "Which <part> has a weldseam?".into(),
        settings: varied(&Settings::default(), json!({"detail": Detail::Native})),
        ..Request::default()
    };
    let ids = &request.estimate(&checkpoint).unwrap().prompt.ids;
    assert!(ids.len() == 126 && ids.contains(&301) && ids.contains(&302), "{ids:?}");
}

#[test]
fn adapter_settings_that_are_not_implemented_are_refused() {
    assert_says(
        with_adapter(&tiny("smolvlm"), &case("models/pissa-adapter"), cpu()),
        &["init_lora_weights", "pissa", "merge"],
    );
    for (name, value) in [
        ("init_lora_weights", json!("olora")),
        ("init_lora_weights", json!("of_tomorrow")),
        ("use_tomorrows_lora", json!(true)),
        ("alpha_pattern", json!({"q_proj": 4})),
        ("trainable_token_indices", json!([1])),
    ] {
        let adapter = copy_of("adapters/smolvlm");
        edit_json(adapter.path().join("adapter_config.json"), |config| config[name] = value);
        assert_says(with_adapter(&tiny("smolvlm"), adapter.path().to_str().unwrap(), cpu()), &[name, "merge"]);
    }
}

#[test]
fn an_adapter_for_a_copy_of_the_model_loads_with_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("Qwen2.5-VL");
    std::fs::rename(copy_of("qwen2_5_vl").keep(), &model).unwrap();
    for base in [
        "unsloth/qwen2.5-vl-unsloth-bnb-4bit",
        "unsloth/Qwen2.5-VL-bnb-4bit",
        "/cache/modelscope/hub/Qwen/Qwen2___5-VL",
    ] {
        let adapter = copy_of("adapters/qwen2_5_vl");
        edit_json(adapter.path().join("adapter_config.json"), |config| config["base_model_name_or_path"] = base.into());
        let question = ["compare", &tiny("images/wide.png"), "--prompt", "Hi", "--max-tokens", "1", "--json"];
        let mut compare = command(folder.path(), &question);
        let output = compare.arg("--model").arg(&model).arg("--adapter").arg(adapter.path()).output().unwrap();
        let warning = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && warning.contains("warning") && warning.contains(base), "{warning}");
    }
}

#[test]
fn an_adapters_template_for_text_alone_gives_way_with_a_warning() {
    let adapter = copy_of("adapters/qwen2_5_vl");
    std::fs::copy(tiny("text/chat_template.jinja"), adapter.path().join("chat_template.jinja")).unwrap();
    let mut session = with_adapter(&tiny("qwen2_5_vl"), adapter.path().to_str().unwrap(), cpu()).unwrap();
    assert!(session.checkpoint().warnings[0].contains("places no images"));
    assert_eq!(json!(compare(&mut session, &request()).prompt_ids[..]), expected()["adapters"][0]["prompt_ids"]);
}

#[test]
fn a_merged_internvl_needs_no_preprocessor_file() {
    let without = |model| {
        let copy = copy_of(model);
        std::fs::remove_file(copy.path().join("preprocessor_config.json")).unwrap();
        load(copy.path(), cpu(), &in_memory())
    };
    let [merged, whole] = [without("internvl-original").unwrap(), session("internvl-original")]
        .map(|mut session| everything(&compare(&mut session, &request())));
    assert_eq!(merged, whole);
    assert_says(without("qwen2_vl"), &["preprocessor_config.json", "copy it"]);
}

#[test]
fn model_settings_that_are_not_implemented_are_refused() {
    let with = |model, file, section, name: &str, value: Value| {
        let copy = copy_of(model);
        edit_json(copy.path().join(file), |config| config.pointer_mut(section).unwrap()[name] = value);
        Architecture::read(copy.path(), None)
    };
    for (model, file, section, name, value) in [
        ("qwen2_vl", "config.json", "", "final_logit_softcapping", json!(30.0)),
        ("qwen2_vl", "config.json", "", "layer_types", json!(["full_attention", "sliding_attention"])),
        ("qwen2_5_vl", "config.json", "/rope_scaling", "mrope_interleaved", json!(true)),
        ("smolvlm", "config.json", "/text_config", "partial_rotary_factor", json!(0.5)),
        ("onevision", "config.json", "", "multimodal_projector_bias", json!(false)),
        ("internvl-original", "config.json", "", "use_thumbnail", json!(false)),
        ("smolvlm", "preprocessor_config.json", "", "do_normalize", json!(false)),
        ("qwen2_vl", "preprocessor_config.json", "", "rescale_factor", json!(1.0)),
        ("internvl", "preprocessor_config.json", "/size", "height", json!(28)),
    ] {
        assert_says(with(model, file, section, name, value), &[file, name]);
    }
    for (name, value) in [("unsloth_fixed", json!(true)), ("use_tomorrows_trick", json!(false))] {
        assert_eq!(with("qwen2_vl", "config.json", "", name, value).unwrap().warnings, [""; 0]);
    }
    assert!(
        with("qwen2_vl", "config.json", "", "note", json!("mine")).unwrap().warnings[0].contains("note is \"mine\"")
    );
}
