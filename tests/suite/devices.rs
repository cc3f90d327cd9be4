//! What can be shown about GPUs without one: their code path on the CPU, and `leakscope doctor`.

use crate::common::*;
use candle_core::DType;
use leakscope::internal::*;
use serde_json::json;

fn plain(model: &str, dtype: DType) -> Session {
    load(tiny(model), Backend::plain_cpu(dtype), &in_memory()).unwrap()
}

#[test]
fn steps_append_to_their_cache_and_outgrow_it_without_a_change() {
    const STEPS: usize = 300;
    let start = ReplyStart { tokens: (0..STEPS as u32).map(|step| 70 + step % 50).collect(), text: String::new() };
    let request = Request { start, settings: varied(&Settings::default(), json!({"max_tokens": STEPS})), ..request() };
    for family in ["smolvlm", "qwen2_5_vl"] {
        let mut session = plain(family, DType::F32);
        let (.., logits) = everything(&compare(&mut session, &request));
        let (.., expected) = everything(&compare(&mut crate::common::session(family), &request));
        assert!(largest_difference(&logits, &expected) < 1e-3);
        // A cache has room for 128 tokens.
        assert_eq!(session.engine.work.gatherings, 3);
    }
}

#[test]
fn a_cache_is_gathered_again_only_when_its_batch_changes() {
    let mut session = plain("smolvlm", DType::F32);
    let comparison = compare(&mut session, &request().with(request().settings.with_length(40)));
    assert!(comparison.first_difference().is_some() && comparison.steps.len() > 20);
    // At the start, where the answers part, and where one of them ends.
    assert!(session.engine.work.gatherings <= 3, "{:?}", session.engine.work);
}

/// The bound is that of the f16 test of the families: far less than what a mask does to logits.
#[test]
fn knockouts_and_scaling_run_in_sixteen_bits() {
    let start = ReplyStart { tokens: vec![70, 71, 72, 73], text: String::new() };
    for family in FAMILIES {
        for method in ["isolate", "delimiter", "contrast"] {
            let settings = varied(&starting(&Settings::default(), method), json!({"max_tokens": 4}));
            let request = Request { start: start.clone(), settings, ..request() };
            let [half, full] =
                [plain(family, DType::F16), session(family)].map(|mut own| everything(&compare(&mut own, &request)).2);
            assert!(largest_difference(&half, &full) < 0.3, "{family} {method}");
        }
    }
}

#[test]
fn the_memory_check_can_be_overridden() {
    let allowed =
        |checks_memory| ModelSpec { checks_memory, ..ModelSpec::default() }.backend().map(|own| Room::on(&own));
    let petabyte = 1_000_000_000_000_000;
    assert_says(allowed(true).unwrap().check_fits("it", petabyte, 0), &["is free", "--no-memory-check"]);
    assert_eq!(allowed(false).unwrap().check_fits("it", petabyte, 0), Ok(()));
}

#[test]
fn doctor_reports_every_op_and_a_device_that_does_not_start() {
    let folder = tempfile::tempdir().unwrap();
    let report = run_json(folder.path(), &["doctor", "--device", "cpu"]);
    let checks = list(&report["device"]["checks"]);
    assert!(report["passed"] == true && checks.len() > 10);
    assert!(checks.iter().all(|check| check["error"].as_f64().unwrap() < 1e-4));

    let absent = if cfg!(feature = "metal") { "cuda" } else { "metal" };
    let output = command(folder.path(), &["doctor", "--device", absent]).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        printed.contains(&format!("Did not start: this build has no {absent} support")) && !printed.contains("Passed")
    );
}
