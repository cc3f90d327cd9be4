//! The rows about the window. A frame's time covers the app, the accessibility tree and tessellation, but no GPU.

use crate::driver::Window;
use crate::measure::*;
use leakscope::internal::{Comparison, DEFAULT_MODEL, Picture};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const FRAME: f64 = 0.016;

fn frame(window: &mut Window) -> f64 {
    seconds(|| {
        window.0.step();
        window.0.ctx.tessellate(window.0.output().shapes.clone(), 1.0)
    })
}

fn slide(window: &mut Window, slider: &str, value: f64) -> f64 {
    window.control(slider).set_value_accesskit(value);
    frame(window)
}

pub fn measure() {
    sliders();
    tracing();
    frames();
}

fn saved_crops(folder: &Path, count: usize) -> Vec<PathBuf> {
    let save = |picture: &Picture| {
        std::fs::write(folder.join(&picture.name), &picture.file).unwrap();
        folder.join(&picture.name)
    };
    crops(count).iter().map(save).collect()
}

/// In a new window, which has loaded no model when the images are dropped.
fn first_word_seconds(head_start: Duration) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let mut window = Window::open(folder.path(), Some(DEFAULT_MODEL), &[], json!({"settings": {"max_tokens": 24}}));
    window.start_drop(&saved_crops(folder.path(), 2));
    let dropped = Instant::now();
    window.until("the images", |window| window.count("Image 2: 1.png") > 0);
    window.write("Prompt text", PROMPT);
    while dropped.elapsed() < head_start {
        frame(&mut window);
        std::thread::sleep(Duration::from_millis(16));
    }
    seconds(|| {
        window.press("Run");
        window.until("a word", |window| window.0.state().has_baseline_word());
    })
}

pub fn first_word() {
    let (mut session, request) = (session(), request(crops(2), PROMPT));
    let [cold, ahead, at_once] = medians(5, || {
        [
            cold_seconds(&mut session, &request),
            first_word_seconds(Duration::from_secs(10)),
            first_word_seconds(Duration::ZERO),
        ]
    });
    let of_cold = |seconds: f64| format!("{:.2}× the time", seconds / cold);
    let work = "From Run to the baseline's first word, images added 10 s before";
    row(work, [&time(ahead), &time(cold), &of_cold(ahead)], "at most 0.2× a cold comparison", ahead <= cold / 5.0);
    println!(
        "| The same at once, loading included | {} | {} | {} |  |  |",
        time(at_once),
        time(cold),
        of_cold(at_once)
    );
}

fn sliders() {
    let folder = tempfile::tempdir().unwrap();
    let settings = json!({"precompute": false, "settings": {"max_tokens": 24}});
    let mut window = Window::open(folder.path(), Some(DEFAULT_MODEL), &photos(), settings);
    window.write("Prompt text", PROMPT);
    window.click("Run");
    let lambdas = [0.8, 0.85, 0.9];
    for lambda in lambdas {
        window.set("λ", lambda);
        window.settle();
    }
    for (work, slider, values) in
        [("α moved, no token changed", "α", [0.31, 0.29, 0.3]), ("λ moved to a ready value", "λ", lambdas)]
    {
        let jobs = window.jobs();
        let median =
            quantile(values.repeat(7).into_iter().map(|value| slide(&mut window, slider, value)).collect(), 0.5);
        let calls = window.jobs() - jobs;
        let ours = format!("{}, {calls} model calls", time(median));
        row(work, [&ours, "", ""], "no call, under 16 ms", calls == 0 && median < FRAME);
    }
    let mut resident = Vec::new();
    for turn in 0..600 {
        let (slider, value) =
            if turn % 2 == 0 { ("α", (turn * 37 % 101) as f64 / 100.0) } else { ("λ", lambdas[turn % 3]) };
        window.set(slider, value);
        window.settle();
        resident.extend(memory_bytes("self", "VmRSS"));
    }
    let (before, after) = (resident[399], resident[599]);
    let ours = format!("{} to {}", gigabytes(before), gigabytes(after));
    row(
        "Memory over 200 slider moves, after 400 that fill the caches",
        [&ours, "", ""],
        "flat (within 5%)",
        after < 1.05 * before,
    );
}

/// From Run until the sources, the probe, L, the maps, the lens and the regions have all arrived.
fn tracing() {
    let folder = tempfile::tempdir().unwrap();
    let settings = json!({"precompute": false, "settings": {"max_tokens": 24}});
    let mut window = Window::open(folder.path(), Some(DEFAULT_MODEL), &photos(), settings);
    window.write("Prompt text", PROMPT);
    window.press("Run");
    let is_answered = |shown: &Comparison| shown.finished && !shown.steps[0].logits.is_stored();
    window.until("both answers", |window| window.0.state().shown().is_some_and(is_answered));
    let mut times = Vec::new();
    for tab in ["Compare", "Trace", "Heads", "Scores"] {
        window.press(tab);
        while !window.0.state().is_idle() {
            times.push(frame(&mut window));
            std::thread::sleep(Duration::from_millis(16));
        }
    }
    let slow = quantile(times, 0.99);
    row(
        "A frame while tints, L, the trace and the heads are computed; 99th percentile, by the clock",
        [&time(slow), "", ""],
        "under 16 ms",
        slow < FRAME,
    );
}

fn frames() {
    let folder = tempfile::tempdir().unwrap();
    let paths = saved_crops(folder.path(), 8);
    let mut window = Window::open(folder.path(), Some(DEFAULT_MODEL), &paths, json!({"settings": {"max_tokens": 300}}));
    window.write("Prompt text", PROMPT);
    // The model would stop sooner, so the start of its reply is forced.
    window.click("More settings");
    window.write("Forced start", &" a cat and a cup of coffee,".repeat(32));
    window.press("Run");
    window.until("256 tokens", |window| window.0.state().shown().is_some_and(|shown| shown.steps.len() >= 256));
    let (mut by_the_clock, mut on_the_processor) = (Vec::new(), Vec::new());
    for index in 0..600 {
        if window.0.state().is_idle() {
            window.set("λ", f64::from(index % 10) / 20.0);
        }
        let before = thread_seconds();
        by_the_clock.push(frame(&mut window));
        on_the_processor.push(thread_seconds() - before);
        std::thread::sleep(Duration::from_millis(16));
    }
    for (work, times) in [
        ("A frame while the model runs, 8 images, 256 tokens; 99th percentile, by the clock", by_the_clock),
        ("The same frames, in the UI thread's processor time", on_the_processor),
    ] {
        let slow = quantile(times, 0.99);
        row(work, [&time(slow), "", ""], "under 16 ms", slow < FRAME);
    }
}
