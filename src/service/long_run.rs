//! An evaluation, a scan, a synthesis or a teaching that the model works on between queries.

use super::host::Host;
use super::teaching::Teaching;
use crate::analysis::Settings;
use crate::batch::DerivedFiles;
use crate::batch::eval::{Answerer, EvalRequest, Evaluation, Scoring};
use crate::batch::scan::{Scan, ScanRequest, Scanner};
use crate::batch::synth::{SynthRequest, Synthesiser};
use crate::batch::teach::TeachRequest;
use crate::control::Control;
use crate::error::{Result, catch_panic, fail};
use crate::overwrite::Replace;
use crate::report::Report;
use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

const CANCEL_CHECK_INTERVAL: Duration = Duration::from_millis(10);

enum Stage {
    /// The run's data is being read and hashed, on a thread that no query interrupts.
    Reading(Receiver<Result<Stage>>),
    Evaluation(Box<Evaluation>, DerivedFiles),
    Scoring(Box<Scoring>, DerivedFiles),
    Scan(Box<Scanner>, DerivedFiles),
    Synthesis(Box<Synthesiser>),
    Teaching(Box<Teaching>),
}

struct Shared {
    folder: PathBuf,
    reading: Control,
    stage: Mutex<Stage>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.reading.cancel();
    }
}

/// Clones are one run. Dropping the last stops it and frees its folder, from which it can be resumed.
#[derive(Clone)]
pub struct LongRun(Arc<Shared>);

impl PartialEq for LongRun {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl LongRun {
    pub fn evaluate(request: EvalRequest) -> Self {
        Self::spawn(request.out.clone(), |control| {
            let files = Report::files_for(&request, Replace::OnlyOurs)?;
            Ok(Stage::Evaluation(Evaluation::prepare(request, control)?.into(), files))
        })
    }

    pub fn scan(request: ScanRequest) -> Self {
        Self::spawn(request.out.clone(), |control| {
            let files = Scan::files_in(&request.out, Replace::OnlyOurs)?;
            Ok(Stage::Scan(request.prepare(control)?.into(), files))
        })
    }

    pub fn synthesise(request: SynthRequest) -> Self {
        Self::spawn(request.out.clone(), |control| Ok(Stage::Synthesis(request.prepare(control)?.into())))
    }

    pub fn teach(request: TeachRequest) -> Self {
        Self::spawn(request.out.clone(), |control| Ok(Stage::Teaching(Teaching::prepare(request, control)?.into())))
    }

    fn spawn(folder: PathBuf, prepare: impl FnOnce(&Control) -> Result<Stage> + Send + 'static) -> Self {
        let reading = Control::default();
        let control = reading.clone();
        let (sender, receiver) = bounded(1);
        std::thread::spawn(move || drop(sender.send(catch_panic(|| prepare(&control)))));
        Self(Arc::new(Shared { folder, reading, stage: Mutex::new(Stage::Reading(receiver)) }))
    }

    /// Where it writes its results.
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// Works until the run is finished or `control` is cancelled. `settings` count from the first call that has a model.
    pub fn advance(&self, settings: &Settings, host: &mut Host, control: &Control) -> Result<()> {
        let mut stage = self.0.stage.lock().unwrap_or_else(PoisonError::into_inner);
        loop {
            *stage = match &mut *stage {
                Stage::Reading(receiver) => wait(receiver, control)?,
                Stage::Evaluation(evaluation, files) => {
                    evaluation.plan.settings = settings.clone();
                    Stage::Scoring(
                        evaluation.start(&Answerer::Here(host.session(control)?), control)?.into(),
                        files.clone(),
                    )
                }
                Stage::Scoring(scoring, files) => {
                    return scoring
                        .finish(&mut Answerer::Here(host.session(control)?), control)?
                        .report()
                        .write_into(files);
                }
                Stage::Scan(scanner, files) => {
                    return scanner.run(host.session(control)?, settings, control)?.write_page(files);
                }
                Stage::Synthesis(synthesiser) => {
                    synthesiser.request.settings = settings.clone();
                    return synthesiser.run(host.session(control)?, None, control).map(drop);
                }
                Stage::Teaching(teaching) => return teaching.run(host, control).map(drop),
            };
        }
    }
}

fn wait(receiver: &Receiver<Result<Stage>>, control: &Control) -> Result<Stage> {
    control.report("Reading the data", 0, 1);
    loop {
        control.check()?;
        match receiver.recv_timeout(CANCEL_CHECK_INTERVAL) {
            Ok(prepared) => return prepared,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => fail!("the data could not be read; start the run again"),
        }
    }
}
