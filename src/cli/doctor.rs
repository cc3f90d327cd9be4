//! `leakscope doctor`

use super::machine::MachineArguments;
use super::terminal::{Terminal, one_line, table};
use crate::compute::Precision;
use crate::error::{Result, fail};
use crate::service::{CheckedDevice, Client, Diagnose, Diagnosis};
use crate::system::format_bytes;

pub fn run(arguments: &MachineArguments) -> Result<()> {
    let terminal = Terminal::new();
    let mut client = arguments.client(Precision::Exact);
    let diagnosis = client.ask(&Diagnose, &terminal.control)?;
    let mut link = "";
    if let Client::Far(host) = &client {
        if let Some(warning) = host.warning() {
            terminal.warn(&warning);
        }
        link = "The link works. This is the remote machine:\n";
    }
    terminal.finish(if arguments.json {
        serde_json::json!(diagnosis).to_string()
    } else {
        link.to_owned() + &readable(&diagnosis)
    })?;
    match diagnosis.failure {
        Some(failure) => fail!("{failure}"),
        None if diagnosis.passed => Ok(()),
        None => fail!(
            "the check failed; report it with the text above. Meanwhile, on a GPU, try LEAKSCOPE_FUSED_ATTENTION=0, \
             LEAKSCOPE_GPU_DTYPE=f32 or --device cpu"
        ),
    }
}

fn readable(diagnosis: &Diagnosis) -> String {
    let Diagnosis { version, features, system, processor, threads, variables, device, failure, passed } = diagnosis;
    let features = if features.is_empty() { "no GPU support".into() } else { features.join(" and ") };
    let mut lines = vec![
        format!("leakscope {version}, built with {features}"),
        format!("{system}; {processor}, {threads} threads"),
    ];
    lines.extend(variables.iter().map(|(name, value)| format!("{name}={value}")));
    lines.extend(failure.iter().map(|failure| format!("Did not start: {}", one_line(failure))));
    lines.extend(device.iter().map(checks));
    lines.extend(passed.then(|| "\nPassed.".into()));
    lines.join("\n")
}

fn checks(device: &CheckedDevice) -> String {
    let CheckedDevice { name, hardware, tolerance, .. } = device;
    let hardware = hardware.as_ref().map_or(String::new(), |hardware| format!(", {hardware}"));
    let attention = if device.fused_attention { ", with fused attention" } else { "" };
    let reference = if device.is_gpu { "the CPU" } else { "candle's own ops" };
    let mut rows = vec![["op", "result", "error"].map(String::from).to_vec()];
    for check in &device.checks {
        let result = if check.passed { "ok" } else { "FAILED" };
        rows.push(vec![
            check.op.clone(),
            result.into(),
            check.error.map_or("none".into(), |error| format!("{error:.1e}")),
        ]);
    }
    let failures =
        device.checks.iter().filter_map(|check| Some(format!("\n{}: {}", check.op, check.failure.as_ref()?)));
    format!(
        "Device: {name}{hardware}{attention}; {} free\n\nEach op against {reference}. The error is the largest difference \
         over the largest value, and may be {tolerance:.1e}.\n{}{}",
        format_bytes(device.free_bytes),
        table(&rows, 2),
        failures.collect::<String>()
    )
}
