//! The window on a tiny model.

mod auditing;
mod driver;
mod exports;
mod first_screen;
mod follow_ups;
mod heads;
mod honesty;
mod inputs;
mod keeping;
mod legibility;
mod looks;
mod main_job;
mod methods;
mod other_model;
mod precision;
mod preparing;
#[cfg(unix)]
mod remote;
mod requests;
mod studies;
mod teaching;
mod tracing;
mod verdicts;
mod views;

use crate::common::*;
use driver::Window;
use leakscope::internal::*;
use serde_json::json;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

impl Window {
    /// Opens one of the Scores tab's views.
    fn open_scores(&mut self, view: &str) {
        self.click("Scores");
        self.click(view);
    }

    /// It leaves the view with the scores open.
    fn write_captions(&mut self, captions: [&str; 2]) {
        self.open_scores("Leakage");
        self.enter("Caption of image 1", captions[0]);
        self.enter("Caption of image 2", captions[1]);
    }
}

fn image(name: &str) -> PathBuf {
    tiny(&format!("images/{name}")).into()
}

fn open(folder: &Path, paths: &[PathBuf]) -> Window {
    let settings = json!({"precompute": false, "settings": {"max_tokens": 8}});
    Window::open(folder, Some(&tiny("smolvlm")), paths, settings)
}

fn example() -> (Window, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Window::open(folder.path(), None, &[], json!({})), folder)
}

/// The window after it has run `request()`.
fn after_a_run() -> (Window, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let mut window = open(folder.path(), &[image("wide.png"), image("tall.png")]);
    window.write("Prompt text", &request().prompt);
    window.click("Run");
    (window, folder)
}

#[track_caller]
fn assert_shows(window: &Window, settings: Settings) {
    let expected = compare(&mut session("smolvlm"), &request().with(settings));
    assert!(window.shown().finished && window.count("Out of date") == 0, "{:?}", window.texts());
    assert_eq!(window.shown().request, expected.request);
    assert!(everything(&window.shown()) == everything(&expected));
}
