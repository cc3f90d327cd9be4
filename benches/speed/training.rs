//! A step of `teach` against PyTorch with PEFT, on the same batch.

use crate::measure::*;
use crate::written_examples::{WrittenExample, examples};
use leakscope::internal::*;
use std::path::Path;
use std::process::Command;

const IMAGES: usize = 8;
const ROUNDS: usize = 7;
/// As in tools/oracle/training_peer.py.
const RATE: f64 = 1e-4;
const EXAMPLES_FILE: &str = "examples.json";

/// A set of the largest usual size, with two questions about each place, and two prompts that must not change.
fn write_batch(folder: &Path) {
    let save = |picture: Picture| {
        picture.pixels.save(folder.join(&picture.name)).unwrap();
        folder.join(&picture.name).display().to_string()
    };
    let images = Vec::from_iter(crops(IMAGES).into_iter().map(save));
    let example = |images: &[String], prompt: String, length: u32, place: Option<usize>| {
        let target =
            |token: u32| Target { token, likely: vec![(token, 0.6), (token + 1, 0.2), (token + 2, 0.1)], place: None };
        let reference =
            place.zip(prompt.find(char::is_numeric)).map(|(place, digit)| Reference { place, end: digit + 1 });
        WrittenExample {
            reference,
            images: images.to_vec(),
            prompt,
            reply: (0..length).map(|at| target(500 + 7 * at)).collect(),
            weight: 1.0,
        }
    };
    let mut batch = Vec::new();
    for place in 0..IMAGES {
        batch.push(example(&images, format!("Describe image {} in one short sentence.", place + 1), 12, Some(place)));
        batch.push(example(
            &images,
            format!("Does photo {} contain a cat? Answer yes or no.", place + 1),
            1,
            Some(place),
        ));
    }
    batch.push(example(&images[..1], "What does the image show?".into(), 12, None));
    batch.push(example(&[], "Write one sentence about the sea.".into(), 20, None));
    std::fs::write(folder.join(EXAMPLES_FILE), serde_json::to_string(&batch).unwrap()).unwrap();
}

/// Answers as the peer does, in a process of its own, since a peak never falls.
pub fn serve(folder: &Path) {
    let written: Vec<WrittenExample> =
        serde_json::from_slice(&std::fs::read(folder.join(EXAMPLES_FILE)).unwrap()).unwrap();
    let mut session = session();
    let batch = examples(&written, folder, &mut session);
    let (mut trainer, mut loss) =
        (Trainer::new(&session.engine.model, 0, std::slice::from_ref(&batch), &Control::default()).unwrap(), 0.0);
    for line in std::io::stdin().lines() {
        let answer = match line.unwrap().as_str() {
            "step" => seconds(|| loss = trainer.step(&batch, RATE, &Control::default()).unwrap().reply.into()),
            "loss" => loss,
            _ => memory_bytes("self", "VmHWM").unwrap(),
        };
        println!("{answer}");
    }
}

pub fn measure() {
    let folder = tempfile::tempdir().unwrap();
    write_batch(folder.path());
    let mut sides = [
        Peer::of(Command::new(std::env::current_exe().unwrap()).arg("training-alone").arg(folder.path())),
        Peer::of(python("tools.oracle.training_peer").arg(DEFAULT_MODEL).arg(folder.path().join(EXAMPLES_FILE))),
    ];
    let mut both = |work: &str| sides.each_mut().map(|side| side.measure(work));
    // Both have loaded before the first step is timed.
    both("loss");
    let mut losses = Vec::new();
    let step = || {
        let seconds = both("step");
        losses.push(both("loss"));
        seconds
    };
    speed_row("A training step on 8 images", medians(ROUNDS, step).into(), 1.0);
    let [ours, theirs] = both("memory");
    let ratio = format!("{:.2}× the memory", ours / theirs);
    row("Peak memory of training", [&gigabytes(ours), &gigabytes(theirs), &ratio], "at most 1×", ours <= theirs);
    for (step, [ours, theirs]) in (1..).zip(losses) {
        let texts = [format!("{ours:.4}"), format!("{theirs:.4}"), format!("{:+.3}%", 100.0 * (ours / theirs - 1.0))];
        let is_equal = (ours / theirs - 1.0).abs() < 1e-3;
        row(&format!("The loss of step {step}"), texts.each_ref().map(String::as_str), "equal to 0.1%", is_equal);
    }
}
