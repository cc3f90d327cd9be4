//! Records the first start's examples from the real model: `cargo run --release --example record_example`.

use leakscope::Error;
use leakscope::internal::*;
use std::path::Path;

const EXAMPLES: [(&str, &str); 3] = [
    ("description", "Describe the first image in one sentence."),
    ("yes-or-no", "Is there a cat in the second image? Answer yes or no."),
    ("list", "Make a bullet list of the objects in the first image."),
];

fn main() -> Result<(), Error> {
    let assets = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets");
    let picture = |name: &str| Picture::open(&assets.join(name));
    let pictures = [picture("chelsea.png")?, picture("coffee.png")?];
    let spec = ModelSpec { device: DeviceChoice::Cpu, ..ModelSpec::default() };
    let mut client = Client::new(spec, None, CacheLimits { folder: None, ..CacheLimits::default() });
    for (name, prompt) in EXAMPLES {
        let path = assets.join(format!("examples/{name}.leakscope"));
        record(&mut client, &pictures, prompt)?.save(&path, &Outputs::new(Receipts::None, Replace::Anything))?;
    }
    Ok(())
}

fn record(client: &mut Client, pictures: &[Picture; 2], prompt: &str) -> Result<Run, Error> {
    let control = &Control::default();
    let settings = client.ask(&Load, control)?.defaults.for_focus();
    let request = Request {
        pictures: pictures.to_vec(),
        prompt: prompt.into(),
        settings: settings.clone(),
        ..Request::default()
    };
    let mut run = Run::new(client.ask(&request, control)?);
    client.add_verdict(&mut run, control)?;
    for side in Side::BOTH {
        let (Some(trace), words) = (run.trace(side), run.words(side)) else { continue };
        // Without the model, the example still answers a click on any word or asked image.
        let for_any_click =
            [TracePart::EveryCopy, TracePart::Lenses(words.iter().map(|word| word.key_token).collect())];
        let every_region = (0..pictures.len()).map(TracePart::Regions);
        let telling = words.iter().filter(|word| word.comes_from_images()).chain(Word::most_telling(&words));
        let heads = telling.map(|word| TracePart::Heads(word.head_site()));
        let parts = trace.further_parts(&words, DEFAULT_BAND, None).into_iter().chain(for_any_click);
        for part in parts.chain(every_region).chain(heads) {
            run.traces.push(client.ask(&run.comparison.trace_request(side, part), control)?.into());
        }
        for index in 0..run.comparison.answer(side).len() {
            client.add_plots_at(&mut run, side, index, control)?;
        }
    }
    let probe = ProbeRequest {
        pictures: pictures.clone(),
        system: None,
        captions: [None, None],
        merged: None,
        fixed_order: false,
        settings: settings.clone(),
    };
    let probe = client.ask(&probe, control)?;
    let leak = probe.leak_request(pictures, settings.alpha());
    run.leaks.baseline = Some(client.ask(&leak.clone().for_baseline(), control)?.into());
    run.leaks.method = Some(client.ask(&leak.clone().along_slider(), control)?.into());
    for other in &mut run.others {
        other.leak = client.ask(&leak.clone().under(&other.settings), control)?.first();
    }
    println!("{}\n{}\n{:?}", run.comparison.baseline_text(), run.comparison.text(), probe.captions);
    run.probe = Some(([0, 1], probe.into()));
    Ok(run)
}
