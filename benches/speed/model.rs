//! The rows that need no window.

use crate::measure::*;
use leakscope::internal::*;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

const ROUNDS: usize = 5;
const TOWER_LAYERS: f64 = 12.0;

/// The medians of ours and the peer's, taken in turns.
fn in_turns(peer: &mut Peer, work: &str, mut ours: impl FnMut() -> f64) -> (f64, f64) {
    let (theirs, ours) = (0..ROUNDS).map(|_| (peer.measure(work), ours())).unzip();
    (quantile(ours, 0.5), quantile(theirs, 0.5))
}

fn speed_row(work: &str, (ours, theirs): (f64, f64), aim: f64) {
    let ratio = format!("{:.2}× the speed", theirs / ours);
    row(work, [&time(ours), &time(theirs), &ratio], &format!("{aim}×"), theirs / ours >= aim);
}

pub fn against(peer: &mut Peer) {
    peer.measure("cold");
    let (their_peak, control) = (peer.measure("memory"), Control::default());
    let (mut session, first) = (session(), request(photos().map(|path| Picture::open(&path).unwrap()).into(), PROMPT));
    let cold = |session: &mut Session| {
        session.engine.clear_memory();
        seconds(|| session.compare(&first, &control, |_| {}).unwrap())
    };
    speed_row("Cold comparison, empty caches", in_turns(peer, "cold", || cold(&mut session)), 1.5);

    let (tile, theirs) = in_turns(peer, "tile", || {
        session.engine.clear_memory();
        seconds(|| session.embedding(&first.pictures[0], Detail::Low, &control).unwrap())
    });
    let ratio = format!("{:.2}× the time", tile / theirs);
    row(
        "One tile through the vision tower",
        [&time(tile), &time(theirs), &ratio],
        "at most 1.25×",
        tile / theirs <= 1.25,
    );

    let mut token = 1000;
    let step = in_turns(peer, "step", || {
        let message = Message::plain(None, &first.pictures, PROMPT);
        let (_, mut rows) = session.start(&message, &first.settings, &first.recipe().passes(), &control).unwrap();
        // A new token each time, so that no cache answers.
        let mut step = || {
            token += 1;
            seconds(|| session.engine.step(&mut rows, &[token; 4], &control).unwrap())
        };
        quantile((0..11).map(|_| step()).collect(), 0.5)
    });
    speed_row("One decoding step, all passes", step, 3.0);

    let second = Request { prompt: OTHER_PROMPT.into(), ..first.clone() };
    let new_prompt = in_turns(peer, "prompt", || {
        cold(&mut session);
        seconds(|| session.compare(&second, &control, |_| {}).unwrap())
    });
    speed_row("A new prompt on the same images", new_prompt, 8.0);

    let cancel_after = |milliseconds: u64| {
        session.engine.clear_memory();
        let control = Control::default();
        std::thread::scope(|scope| {
            let work = scope.spawn(|| session.compare(&first, &control, |_| {}).is_err());
            std::thread::sleep(Duration::from_millis(milliseconds));
            control.cancel();
            seconds(|| assert!(work.join().unwrap()))
        })
    };
    let (worst, layer) =
        (quantile((1..=20).map(|trial| trial * 97).map(cancel_after).collect(), 1.0), tile / TOWER_LAYERS);
    row("Cancel, the slowest of 20", [&time(worst), "", ""], &format!("one layer ({})", time(layer)), worst <= layer);

    let peak = peak_memory(|command, _| {
        command.arg("compare").args(photos()).args(["--prompt", PROMPT, "--max-tokens", "24"])
    });
    let ratio = format!("{:.2}× the memory", peak / their_peak);
    row(
        "Peak memory of `compare`",
        [&gigabytes(peak), &gigabytes(their_peak), &ratio],
        "at most 0.6×",
        peak <= 0.6 * their_peak,
    );
}

/// Of the real binary, in an empty folder and with an empty cache.
fn peak_memory(arguments: impl for<'a> FnOnce(&'a mut Command, &Path) -> &'a mut Command) -> f64 {
    let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new(env!("CARGO_BIN_EXE_leakscope")));
    arguments(&mut command, folder.path())
        .args(["--device", "cpu"])
        .current_dir(&folder)
        .env("LEAKSCOPE_CACHE", folder.path());
    let (mut child, mut peak) = (command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(), 0.0);
    while let Some(bytes) = memory_bytes(&child.id().to_string(), "VmHWM") {
        peak = bytes;
        std::thread::sleep(Duration::from_millis(2));
    }
    assert!(child.wait().unwrap().success());
    peak
}

pub fn many_rows() {
    let [few, many] = [1_000, 10_000].map(|rows| {
        peak_memory(|command, folder| {
            let image = |number: usize| root(&format!("tests/fixtures/data/own/{}.png", number % 8));
            let pair = |row| serde_json::json!({"image_0": image(row), "image_1": image(row + 1), "caption_0": row, "caption_1": "a"});
            std::fs::write(folder.join("pairs.jsonl"), (0..rows).map(|row| format!("{}\n", pair(row))).collect::<String>()).unwrap();
            command.args(["eval", "pairs.jsonl", "--task", "match", "--out", "out", "--model"]).arg(root("tests/fixtures/tiny/smolvlm"))
        })
    });
    let ours = format!("{:.1} MB and {:.1} MB", few / 1e6, many / 1e6);
    row(
        "Peak memory of `eval` at 1,000 and 10,000 rows, tiny model",
        [&ours, "", ""],
        "flat (within 10%)",
        many < 1.1 * few,
    );
}

pub fn many_images(count: usize) {
    let mut session = session();
    let result = session.compare(&request(crops(count), PROMPT), &Control::default(), |_| {}).unwrap();
    let (encodings, peak) = (session.engine.work.encodings, memory_bytes("self", "VmHWM").unwrap());
    let ours = format!("{encodings} encodings, {}, {}", time(result.seconds), gigabytes(peak));
    row(
        &format!("{count} images, one run"),
        [&ours, "", ""],
        "2N encodings, under 6 GB",
        encodings == 2 * count && peak < 6e9,
    );
}
