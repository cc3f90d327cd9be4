//! What the verdict, L and the map add, against the cold comparison that they follow, and what a cold check takes.

use crate::measure::*;
use leakscope::internal::*;

const ROUNDS: usize = 5;

fn encodings(client: &mut Client) -> usize {
    client.here().unwrap().session(&Control::default()).unwrap().engine.work.encodings
}

fn clear_memory(client: &mut Client) {
    client.here().unwrap().session(&Control::default()).unwrap().engine.clear_memory();
}

pub fn measure() {
    let spec = ModelSpec { device: DeviceChoice::Cpu, ..ModelSpec::default() };
    let client = &mut Client::new(spec, None, CacheLimits { folder: None, ..CacheLimits::default() });
    let control = &Control::default();
    let pictures = photos().map(|path| Picture::open(&path).unwrap());
    let request = request(pictures.to_vec(), PROMPT);
    let captions = ["A cat.".into(), "A cup of coffee.".into()];
    let leak = LeakRequest::new(pictures, None, captions, request.settings.clone()).for_baseline();
    let mut times: [Vec<f64>; 8] = Default::default();
    let mut new_encodings = 0;
    for _ in 0..ROUNDS {
        clear_memory(client);
        let check = seconds(|| client.check(request.clone(), ReplyToTrace::Baseline, &[], control).unwrap());
        clear_memory(client);
        let comparison: Comparison = client.ask(&request, control).unwrap();
        let before = encodings(client);
        let mut trace = |side, part| client.ask(&comparison.trace_request(side, part), control).unwrap();
        let copies =
            seconds(|| Side::BOTH.map(|side| trace(side, request.outline_of_side(&comparison, side).copies())));
        let mut sources = Vec::new();
        let tints = seconds(|| sources.extend(Side::BOTH.map(|side| trace(side, TracePart::Sources))));
        let mut rows = sources[0].further_parts(&[], DEFAULT_BAND, None);
        rows.retain(|part| matches!(part, TracePart::Knockouts(_)));
        let map = seconds(|| rows.into_iter().map(|row| trace(Side::Baseline, row)).collect::<Vec<_>>());
        let site = Word::most_telling(&sources[0].words()).unwrap().head_site();
        let heads = seconds(|| trace(Side::Baseline, TracePart::Heads(site)));
        let alone = TracedAnswer(request.with(request.alone_settings().unwrap()));
        let alone = seconds(|| client.ask(&alone, control).unwrap());
        let share = seconds(|| client.ask(&leak, control).unwrap());
        new_encodings += encodings(client) - before;
        let round = [comparison.seconds, check, copies, tints, alone, map, heads, share];
        times.iter_mut().zip(round).for_each(|(times, time)| times.push(time));
    }
    let [cold, check, copies, tints, alone, map, heads, share] = times.map(|times| quantile(times, 0.5));
    let against_cold = |work: &str, seconds: f64, most_percent: f64| {
        let ratio = format!("{:.0}% of a cold comparison ({})", 100.0 * seconds / cold, time(cold));
        row(
            work,
            [&time(seconds), "", &ratio],
            &format!("at most {most_percent}%"),
            100.0 * seconds / cold <= most_percent,
        );
    };
    against_cold("The verdict on both answers: copy passes", copies, 20.0);
    against_cold("The sources of both answers' words", tints, 15.0);
    against_cold("The verdict and the sources together", copies + tints, 20.0);
    against_cold("The image alone", alone, 20.0);
    against_cold("A cold check", check, 70.0);
    against_cold("The whole knockout map", map, 100.0);
    against_cold("The map of heads", heads, 200.0);
    against_cold("The baseline's L", share, 100.0);
    row("Encodings for all but the check", [&new_encodings.to_string(), "", ""], "none", new_encodings == 0);
}

/// All that `leakscope trace` computes, for a reply of ten times the length.
pub fn measure_a_long_reply() {
    const SENTENCE: &str = "A tabby cat with green eyes sits beside a red cup of coffee on a wooden table. ";
    let (mut session, control, request) = (session(), Control::default(), example());
    let reply = session.split_reply(&SENTENCE.repeat(40)).unwrap();
    let mut whole_trace = |tokens: usize| {
        let mut part = |part| session.trace(&TraceRequest::new(&request, &reply[..tokens], part), &control).unwrap();
        let sources = part(TracePart::Sources);
        sources
            .further_parts(&sources.words(), DEFAULT_BAND, sources.words().last())
            .into_iter()
            .map(part)
            .collect::<Vec<_>>()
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
