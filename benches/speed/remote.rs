//! What crosses the link to a remote model, and what the link costs beside a model in the same program.

use crate::measure::*;
use leakscope::internal::*;

const RUNS: usize = 5;

fn traffic(client: &Client) -> Traffic {
    if let Client::Far(host) = client { host.traffic() } else { Traffic::default() }
}

pub fn measure() {
    let cache = tempfile::tempdir().unwrap();
    let line = format!("LEAKSCOPE_CACHE='{}' '{}' serve", cache.path().display(), env!("CARGO_BIN_EXE_leakscope"));
    let spec = ModelSpec { device: DeviceChoice::Cpu, ..ModelSpec::default() };
    let limits = CacheLimits { folder: None, ..CacheLimits::default() };
    let [mut far, mut near] =
        [Some(Remote::Command(line)), None].map(|remote| Client::new(spec.clone(), remote, limits.clone()));
    let control = Control::default();
    let pictures: Vec<Picture> = photos().iter().map(|path| Picture::open(path).unwrap()).collect();
    // The example's answer ends early, and this one fills its 24 tokens.
    let prompt = "Describe the first image in detail.";
    let comparison = far.ask(&request(pictures.clone(), prompt), &control).unwrap();
    let Traffic { sent_messages, sent_bytes, received_bytes } = traffic(&far);
    let picture_bytes: u64 = pictures.iter().map(|picture| picture.file.len() as u64).sum();
    let bytes = sent_bytes + received_bytes - picture_bytes;
    let whole = near.ask(&request(pictures.clone(), prompt), &control).unwrap().size_bytes();
    let steps = comparison.steps.len();
    let figures = [
        format!("{} kB", bytes / 1000),
        format!("{} kB of full logits", whole / 1000),
        format!("{:.3}×", bytes as f64 / whole as f64),
    ];
    let work = format!("A remote comparison of {steps} tokens, beyond its pictures");
    row(&work, figures.each_ref().map(String::as_str), "under 1 MB", bytes < 1_000_000 && steps == 24);
    let queries = sent_messages - pictures.len() as u64;
    row("Its round trips", [&queries.to_string(), "", ""], "none for a token", queries == 1);

    let mut times = [Vec::new(), Vec::new()];
    for run in 0..RUNS {
        let request = request(pictures.clone(), &format!("Question {run}: {prompt}"));
        for (client, times) in [&mut far, &mut near].into_iter().zip(&mut times) {
            times.push(seconds(|| client.ask(&request, &control).unwrap()));
        }
    }
    let [far, near] = times.map(|times| quantile(times, 0.5));
    let figures = [time(far), format!("{} in the same program", time(near)), format!("{:.2}× the time", far / near)];
    row("A new prompt through a pipe", figures.each_ref().map(String::as_str), "at most 1.25×", far / near <= 1.25);
}
