//! Records the first launch's example from the real model: `cargo run --release --example record_example`.

use leakscope::Error;
use leakscope::internal::*;
use std::path::Path;
use std::sync::Arc;

fn main() -> Result<(), Error> {
    let assets = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets");
    // Without paths, the file says nothing of the machine that recorded it.
    let picture = |name: &str| Picture::from_bytes(name, None, Picture::open(&assets.join(name))?.file.clone());
    let pictures = [picture("chelsea.png")?, picture("coffee.png")?];
    let (spec, control) = (ModelSpec { device: DeviceChoice::Cpu, ..ModelSpec::default() }, Control::default());
    let mut session = Session::open(&spec, &CacheLimits { folder: None, ..CacheLimits::default() }, &control)?;
    let settings = Settings::defaults_for(session.checkpoint(), session.backend());
    let prompt = "Describe the first image in one sentence.".into();
    let request = Request { pictures: pictures.to_vec(), prompt, settings, ..Request::default() };
    let comparison = session.compare(&request, &control, |_| {})?;
    let probe =
        ProbeRequest { pictures, system: None, captions: [None, None], merged: None, fixed_order: false, settings };
    let probe = session.probe(&probe, &control)?;
    println!("{}\n{}\n{:?}", comparison.baseline_text(), comparison.text(), probe.captions);
    Run { probe: Some(([0, 1], Arc::new(probe))), ..Run::new(comparison) }.save(&assets.join("example.leakscope"))
}
