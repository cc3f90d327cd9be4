//! What tints, L and the map add, against the cold comparison that they follow.

use crate::measure::*;
use leakscope::internal::*;

const ROUNDS: usize = 3;

pub fn measure() {
    let (mut session, control) = (session(), Control::default());
    let pictures = photos().map(|path| Picture::open(&path).unwrap());
    let request = request(pictures.to_vec(), PROMPT);
    let captions = ["A cat.".into(), "A cup of coffee.".into()];
    let leak = LeakRequest::new(pictures, None, captions, request.settings.clone()).for_baseline();
    let mut times: [Vec<f64>; 4] = Default::default();
    let mut new_encodings = 0;
    for _ in 0..ROUNDS {
        session.engine.clear_memory();
        let comparison = session.compare(&request, &control, |_| {}).unwrap();
        let mut trace = |side, part| session.trace(&comparison.trace_request(side, part), &control).unwrap();
        let mut sources = Vec::new();
        let tints = seconds(|| sources.extend(Side::BOTH.map(|side| trace(side, TracePart::Sources))));
        let mut rows = sources[0].further_parts(DEFAULT_BAND, None);
        rows.retain(|part| matches!(part, TracePart::Knockouts(_)));
        let map = seconds(|| rows.into_iter().map(|row| trace(Side::Baseline, row)).collect::<Vec<_>>());
        let before = session.engine.work.encodings;
        let share = seconds(|| session.leak(&leak, &Wording::default(), &control).unwrap());
        new_encodings += session.engine.work.encodings - before;
        times.iter_mut().zip([comparison.seconds, tints, map, share]).for_each(|(times, time)| times.push(time));
    }
    let [cold, tints, map, share] = times.map(|times| quantile(times, 0.5));
    let against_cold = |work: &str, ours: String, seconds: f64, aim: &str, reached: bool| {
        let ratio = format!("{:.0}% of a cold comparison ({})", 100.0 * seconds / cold, time(cold));
        row(work, [&ours, "", &ratio], aim, reached);
    };
    against_cold("The sources of both answers' words", time(tints), tints, "at most 15%", tints <= 0.15 * cold);
    against_cold("The whole knockout map", time(map), map, "under 100%", map < cold);
    let ours = format!("{}, {new_encodings} encodings", time(share));
    against_cold("The baseline's L", ours, share, "no encoding", new_encodings == 0);
}

/// All that `leakscope trace` computes, for a reply of ten times the length.
pub fn measure_a_long_reply() {
    const SENTENCE: &str = "A tabby cat with green eyes sits beside a red cup of coffee on a wooden table. ";
    let (mut session, control, request) = (session(), Control::default(), example());
    let reply = session.split_reply(&SENTENCE.repeat(40)).unwrap();
    let mut whole_trace = |tokens: usize| {
        let mut part = |part| session.trace(&TraceRequest::new(&request, &reply[..tokens], part), &control).unwrap();
        let sources = part(TracePart::Sources);
        sources.further_parts(DEFAULT_BAND, sources.words().last()).into_iter().map(part).collect::<Vec<_>>()
    };
    // The images are encoded once, for both.
    whole_trace(2);
    let [short, long] = [64, 640].map(|tokens| seconds(|| whole_trace(tokens)));
    let ratio = format!("{:.1}× the time", long / short);
    row(
        "A whole trace of 640 tokens, against one of 64",
        [&time(long), &time(short), &ratio],
        "at most 15×",
        long <= 15.0 * short,
    );
}
