//! Records the first launch's example from the real model: `cargo run --release --example record_example`.

use leakscope::Error;
use leakscope::internal::*;
use std::path::Path;

fn main() -> Result<(), Error> {
    let assets = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets");
    let picture = |name: &str| Picture::open(&assets.join(name));
    let pictures = [picture("chelsea.png")?, picture("coffee.png")?];
    let spec = ModelSpec { device: DeviceChoice::Cpu, ..ModelSpec::default() };
    let mut client = Client::new(spec, None, CacheLimits { folder: None, ..CacheLimits::default() });
    let control = &Control::default();
    let settings = client.ask(&Load, control)?.defaults;
    let prompt = "Describe the first image in one sentence.".into();
    let request = Request { pictures: pictures.to_vec(), prompt, settings: settings.clone(), ..Request::default() };
    let mut run = Run::new(client.ask(&request, control)?);
    for side in Side::BOTH {
        let sources = client.ask(&run.comparison.trace_request(side, TracePart::Sources), control)?;
        let every_lens = [TracePart::Lenses(sources.words().iter().map(|word| word.key_token).collect())];
        let every_region = (0..pictures.len()).map(TracePart::Regions);
        for part in sources.further_parts(DEFAULT_BAND, None).into_iter().chain(every_lens).chain(every_region) {
            run.traces.push(client.ask(&run.comparison.trace_request(side, part), control)?.into());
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
    let leak = probe.leak_request(&pictures, settings.alpha());
    run.leaks.baseline = Some(client.ask(&leak.clone().for_baseline(), control)?.into());
    run.leaks.method = Some(client.ask(&leak.along_slider(), control)?.into());
    println!("{}\n{}\n{:?}", run.comparison.baseline_text(), run.comparison.text(), probe.captions);
    run.probe = Some(([0, 1], probe.into()));
    run.save(&assets.join("example.leakscope"), &Outputs::new(Receipts::None, Replace::Anything))
}
