//! The Test tab.

use super::*;
use crate::stand_in::{StandIn, without_every_second};

fn start_audit(window: &mut Window, out: &Path, rows: f64) {
    window.click("Test");
    window.write("Numbers of images", "2");
    window.set("Questions", rows);
    window.write("Audit folder", out.to_str().unwrap());
    window.click("Run the audit");
}

#[test]
fn an_audit_runs_in_the_window_and_a_failure_opens_in_compare() {
    let folder = tempfile::tempdir().unwrap();
    let (mut window, out) = (open(folder.path(), &[image("wide.png")]), folder.path().join("audit"));
    start_audit(&mut window, &out, 3.0);
    let report = run_json(folder.path(), &["report", "audit"]);
    assert_eq!(window.text("cannot be told"), report["finding"]);
    assert!(window.copied_command().starts_with("leakscope report"));
    window.click("Wrong alone too (3)");
    window.click("Open question 2");
    let (row, shown) = (json_lines(out.join("rows.jsonl")).remove(1), window.shown());
    assert_eq!((json!(shown.request.prompt), shown.request.pictures.len()), (row["scored"]["text"].clone(), 2));
    assert_eq!(
        shown.vocabulary.decode(&shown.reply(Side::Baseline)).trim(),
        row["scored"]["verdicts"]["baseline"]["answer"]
    );
    drop(window);
    let mut reopened = open(folder.path(), &[]);
    reopened.click("Test");
    assert_eq!(reopened.text("cannot be told"), report["finding"]);
}

#[test]
fn a_servers_audit_is_compared_and_its_address_is_never_asked_from_the_folder() {
    let spec = AuditSpec { images: vec![2], rows: 8, ..AuditSpec::default() };
    let (sound, faulty) = (StandIn::reading(spec.clone(), |all| all), StandIn::reading(spec, without_every_second));
    let folder = tempfile::tempdir().unwrap();
    succeed(folder.path(), &["audit", "--out=sound", "--images=2", "--rows=8", "--endpoint", &sound.address]);
    let mut window = open(folder.path(), &[image("wide.png")]);
    window.use_server(&faulty.address);
    start_audit(&mut window, &folder.path().join("faulty"), 8.0);
    assert!(window.text("took another image's fact").contains("in 4 of the 8 questions"));
    window.enter("Audit to compare with", folder.path().join("sound").to_str().unwrap());
    assert!(window.text("B minus A is").contains("A leaked in 4 and B in 0"));
    drop(window);

    let asked = faulty.received().len();
    let mut window = open(folder.path(), &[folder.path().join("faulty")]);
    window.click("Open question");
    assert_eq!((window.shown().model.name, faulty.received().len()), (tiny("smolvlm"), asked));
}
