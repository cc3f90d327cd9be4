//! What `sweep` and `controls` share: their flags, and the files that they write.

use super::answering::AnsweringArguments;
use super::captions::{CaptionArguments, pair};
use super::figures::FigureArguments;
use crate::analysis::{ProbeRequest, Request};
use crate::control::Control;
use crate::error::Result;
use crate::figure::Figure;
use crate::report::figures::question_figure;
use crate::service::Client;
use crate::store::Run;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct StudyArguments {
    /// The two images that the leakage questions are about [default: 1,2]
    #[arg(long, value_name = "K,K")]
    pair: Option<String>,
    #[command(flatten)]
    captions: CaptionArguments,
    #[command(flatten)]
    figure: FigureArguments,
    /// Also write a run file, which the window opens with these results
    #[arg(long, value_name = "RUN_FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    pub answering: AnsweringArguments,
}

impl StudyArguments {
    /// Also checks where the files are to go, before the work.
    pub fn request(&self) -> Result<Request> {
        let request = self.answering.request()?;
        self.figure.check(&request.pictures, self.save.as_ref())?;
        Ok(request)
    }

    /// The probe of the chosen pair. `None` with one image.
    pub fn probe(&self, request: &Request) -> Result<Option<([usize; 2], ProbeRequest)>> {
        let pair = self.pair.as_ref().map_or(Ok([0, 1]), |text| pair(text, "--pair", request.pictures.len()))?;
        Ok(self.captions.pairs(request)?.probe(pair).map(|probe| (pair, probe)))
    }

    /// `result` under its question, and the run file. Each is written even if the other fails.
    pub fn write(&self, result: Figure, mut run: Run, client: &mut Client, control: &Control) -> Result<()> {
        let request = &run.comparison.request;
        let written = self.figure.write(&question_figure(request).and(result), &request.pictures);
        let outputs = self.figure.force.outputs(&request.pictures);
        let saved = self
            .save
            .as_ref()
            .map_or(Ok(()), |path| client.add_verdict(&mut run, control).and(run.save(path, &outputs)));
        written.and(saved)
    }
}
