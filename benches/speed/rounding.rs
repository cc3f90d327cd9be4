//! What int8 changes, on the first pairs of the file that `PAIRS` names.

use crate::measure::*;
use leakscope::internal::*;
use serde::Deserialize;
use std::path::Path;

const COUNT: usize = 20;

#[derive(Deserialize)]
struct Pair {
    image_0: String,
    image_1: String,
    caption_0: String,
    caption_1: String,
}

#[derive(Default)]
struct Changes {
    /// For each step, of each pass.
    pass_nats: Vec<f64>,
    /// For each step.
    final_nats: Vec<f64>,
    /// The baseline's, and FOCUS's.
    share_points: [Vec<f64>; 2],
    /// Shares for which only one of the two had the evidence.
    lone_shares: usize,
    equal_answers: [usize; 2],
}

fn log_probabilities(logits: &[f32]) -> Vec<f64> {
    let largest = f64::from(logits.iter().copied().fold(f32::MIN, f32::max));
    let log_total = logits.iter().map(|&logit| (f64::from(logit) - largest).exp()).sum::<f64>().ln() + largest;
    logits.iter().map(|&logit| f64::from(logit) - log_total).collect()
}

/// KL(exact ‖ rounded).
fn divergence(exact: &[f32], rounded: &[f32]) -> f64 {
    log_probabilities(exact).into_iter().zip(log_probabilities(rounded)).map(|(p, q)| p.exp() * (p - q)).sum()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl Changes {
    fn add_answers(&mut self, [exact, int8]: &mut [Session; 2], request: &Request) {
        let compare =
            |session: &mut Session, request: &Request| session.compare(request, &Control::default(), |_| {}).unwrap();
        let expected = compare(exact, request);
        let free = compare(int8, request);
        for (count, side) in self.equal_answers.iter_mut().zip(Side::BOTH) {
            *count += usize::from(free.answer(side) == expected.answer(side));
        }
        // On the exact answer's tokens, so that both distributions follow one text.
        let start = ReplyStart { tokens: expected.tokens(), text: String::new() };
        let forced = compare(int8, &Request { start, ..request.clone() });
        for (exact, rounded) in expected.steps.iter().zip(&forced.steps) {
            let passes = exact.logits.rows().iter().zip(rounded.logits.rows());
            self.pass_nats.extend(passes.map(|(exact, rounded)| divergence(exact, rounded)));
            let [exact, rounded] = [exact, rounded].map(|step| step.logits.mixed(request.settings.alpha()));
            self.final_nats.push(divergence(&exact, &rounded));
        }
    }

    fn add_shares(&mut self, sessions: &mut [Session; 2], of_focus: &LeakRequest) {
        for (points, request) in self.share_points.iter_mut().zip([&of_focus.clone().for_baseline(), of_focus]) {
            let share = |session: &mut Session| {
                session.leak_at_one_alpha(request, &Wording::default(), &Control::default()).unwrap().share()
            };
            match sessions.each_mut().map(share) {
                [Some(exact), Some(rounded)] => points.push((exact - rounded).abs()),
                [None, None] => {}
                _ => self.lone_shares += 1,
            }
        }
    }

    fn print(&self, name: &str) {
        let (nats, final_nats) = (mean(&self.pass_nats), mean(&self.final_nats));
        let ours = format!("{nats:.4} for a pass; {final_nats:.4} for f_final");
        row(&format!("Mean KL of int8 from exact, {name}"), [&ours, "", ""], "at most 0.002 for a pass", nats <= 0.002);
        let [baseline, focus] = self.share_points.each_ref().map(|points| {
            format!("{:.2} (at most {:.2}, over {})", mean(points), quantile(points.clone(), 1.0), points.len())
        });
        let ours = format!("baseline {baseline}; FOCUS {focus}; {} gained or lost", self.lone_shares);
        let is_reached = self.share_points.iter().all(|points| mean(points) < 1.0);
        row("Its mean change of L, in points", [&ours, "", ""], "under 1", is_reached);
        let [baseline, focus] = self.equal_answers.map(|count| 100 * count / COUNT);
        println!("| Its answers that equal the exact ones | baseline {baseline}%; FOCUS {focus}% |  |  |  |  |");
    }
}

fn measure_on(file: &Path, int8: Session) {
    let pairs: Vec<Pair> =
        std::fs::read_to_string(file).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(pairs.len() >= COUNT, "{} has fewer than {COUNT} pairs", file.display());
    let folder = file.parent().unwrap();
    let name = format!("{} on {}", folder.file_name().unwrap_or_default().display(), int8.engine.model.backend.label());
    let mut sessions = [session(), int8];
    let mut changes = Changes::default();
    for Pair { image_0, image_1, caption_0, caption_1 } in pairs.into_iter().take(COUNT) {
        let pictures = [image_0, image_1].map(|image| Picture::open(&folder.join(image)).unwrap());
        let request = request(pictures.to_vec(), PROMPT);
        changes.add_answers(&mut sessions, &request);
        changes.add_shares(&mut sessions, &LeakRequest::new(pictures, None, [caption_0, caption_1], request.settings));
    }
    changes.print(&name);
}

pub fn measure() {
    let Some(files) = std::env::var_os("PAIRS") else {
        return row("What int8 changes", ["not measured: set PAIRS to a pairs.jsonl", "", ""], "", false);
    };
    for file in std::env::split_paths(&files) {
        measure_on(&file, session_in(Precision::Int8));
        // AVX2's tower rounds more coarsely.
        if let Some(int8) = session_on_avx2(Precision::Int8) {
            measure_on(&file, int8);
        }
    }
}
