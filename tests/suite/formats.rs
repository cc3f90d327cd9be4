//! The newest version of each stored format opens with what that version added.

use crate::common::*;
use leakscope::internal::*;
use std::path::PathBuf;

fn stored(name: &str) -> PathBuf {
    root("tests/fixtures/formats").join(name)
}

#[test]
fn a_run_file_of_version_7_has_its_pages() {
    let request = open_run(&stored("run-v7.leakscope")).unwrap().comparison.request;
    assert_eq!(request.pictures, Picture::open_pages(case("tables/pages.tif").as_ref()).unwrap());
    assert_eq!(request.pictures[1].page.map(|page| (page.number, page.of)), Some((2, 3)));
    assert_eq!(request.prompt, "Is {2} blue?");
}

#[test]
fn results_of_version_7_keep_how_their_data_was_read() {
    let report = run_json(tempfile::tempdir().unwrap().path(), &["report", stored("eval-v7").to_str().unwrap()]);
    assert_eq!(report["methods"], read_json(stored("eval-v7/report.json"))["methods"]);
    let reading = EvalPlan::read(&stored("eval-v7")).unwrap().reading;
    assert_eq!((reading.any_answer, reading.encoding), (true, "windows-1251".parse().ok()));
}

#[test]
fn long_runs_know_their_weights_only_from_the_version_that_added_them() {
    let weights = EvalPlan::read(&stored("eval-v7")).unwrap().weights;
    let (scan, synthesis) = (Scan::read(&stored("scan-v3")).unwrap(), Synthesis::read(&stored("synth-v4")).unwrap());
    assert!(weights.is_some() && scan.plan.weights == weights && scan.pairs.len() == 1);
    assert_eq!(serde_json::json!(synthesis.plan.weights), serde_json::json!([weights, weights]));
    assert_eq!(Scan::read(&stored("scan-v2")).unwrap().plan.weights, None);
}

#[test]
fn an_audit_of_version_7_has_its_report_and_its_questions() {
    let report = run_json(tempfile::tempdir().unwrap().path(), &["report", stored("audit-v7").to_str().unwrap()]);
    assert_eq!(report, read_json(stored("audit-v7/report.json")));
    // Its failures open in Compare only while today's questions are the same.
    let plan = EvalPlan::read(&stored("audit-v7")).unwrap();
    assert_eq!(plan.dataset().unwrap().fingerprint(&Control::default()).unwrap(), plan.data_hash);
}

#[test]
fn a_taught_folder_of_version_1_has_its_report() {
    let report = Taught::read(&stored("teach-v1")).unwrap().report();
    assert_eq!(report.json, read_json(stored("teach-v1/teaching/report.json")));
    assert!(with_adapter(&tiny("smolvlm"), stored("teach-v1").to_str().unwrap(), cpu()).is_ok());
}
