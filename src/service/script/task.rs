//! A script's tasks. Each is about its job's pictures, in their order.

use super::audit::AuditWork;
use super::choices::Keywords;
use crate::analysis::{DEFAULT_BAND, Exchange, MeasuredPair, ProbeRequest, Request, WordChoice};
use crate::control::Control;
use crate::error::{Error, Result, fail, misuse};
use crate::figure::{Figure, Width};
use crate::overwrite::{Outputs, Replace};
use crate::picture::Picture;
use crate::receipts::Receipts;
use crate::report::figures::{Scale, checked_figure, figure_of, pair_figure, traced_figure};
use crate::report::{checked_json, probe_json, run_json, traced_json};
use crate::service::client::Client;
use crate::service::composed::{ReplyToTrace, TraceOrder};
use crate::service::queries::{Describe, NextLogits};
use crate::service::wire::CompareOptions;
use crate::store::{Run, View};
use serde::Deserialize;
use serde_json::{Value, json};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(Deserialize)]
pub struct ScriptTask {
    work: Work,
    /// The result comes with its figure.
    #[serde(default)]
    draws: bool,
    settings: Keywords,
    #[serde(default)]
    prompt: String,
    system: Option<String>,
    #[serde(default)]
    turns: Vec<Exchange>,
    /// The images that the question is about, from 1.
    #[serde(default)]
    asked: Vec<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Work {
    Compare { reply_start: String, top: NonZeroUsize, save: Option<PathBuf>, force: bool },
    Probe { captions: Option<[String; 2]>, merged: Option<String>, fixed_order: bool },
    Trace { reply: Option<String>, word: Option<String>, band: Option<NonZeroUsize>, heads: bool },
    Check { reply: Option<String>, part_images: Vec<usize> },
    NextLogits { prefix: Vec<u32> },
    Audit(AuditWork),
}

impl ScriptTask {
    pub fn read(body: &Value) -> Result<Self> {
        serde_path_to_error::deserialize(body).map_err(|fault| {
            let path = fault.path().to_string();
            Error::Usage(format!("{} is wrong: {}", path.rsplit('.').next().unwrap_or_default(), fault.inner()))
        })
    }

    pub fn run(self, pictures: Vec<Picture>, client: &mut Client, control: &Control) -> Result<Value> {
        let Self { work, draws, settings, prompt, system, turns, asked } = self;
        let with_figure = |result: Value, figure: &dyn Fn() -> Option<Figure>| {
            let svg = draws.then(figure).flatten().map(|figure| figure.svg(Width::default())).transpose()?;
            Ok::<_, Error>(json!({"result": result, "svg": svg}))
        };
        let model = client.ask(&Describe, control)?;
        let choices = settings.choices()?;
        if let Work::Audit(audit) = &work {
            let (result, figure) = audit.run(choices, system, &model.defaults, client, control)?;
            return with_figure(result, &|| Some(figure.clone()));
        }
        let settings = choices.resolve(&model.defaults)?;
        let request = Request { pictures, system, turns, prompt, settings, ..Request::default() };
        let mut request = request.with_markers_numbered().about(&asked)?;
        match work {
            Work::Compare { reply_start, top, save, force } => {
                request.start.text = reply_start;
                request.check()?;
                let outputs = Outputs::new(Receipts::of_user(), Replace::forced_if(force))
                    .sparing(Picture::paths(&request.pictures));
                outputs.check_all(&save)?;
                client.keep(CompareOptions { top: top.get(), ..CompareOptions::default() });
                let mut run = Run::new(client.ask(&request, control)?);
                client.add_verdict(&mut run, control)?;
                if draws || save.is_some() {
                    client.add_plots(&mut run, control)?;
                }
                save.map_or(Ok(()), |path| run.save(&path, &outputs))?;
                let figure = || figure_of(&run, View::Compare, None, Scale::default());
                let mut report = with_figure(run_json(&run, top.get()), &figure)?;
                report["passes"] = run.comparison.recipe.pass_names().collect();
                Ok(report)
            }
            Work::Probe { captions, merged, fixed_order } => {
                let Ok(pictures) = request.pictures.try_into() else {
                    misuse!("the probe takes exactly two images; give two");
                };
                let captions = captions.map_or([None, None], |captions| captions.map(Some));
                let request = ProbeRequest {
                    pictures,
                    system: request.system,
                    captions,
                    merged,
                    fixed_order,
                    settings: request.settings,
                };
                let alpha = request.settings.alpha();
                let (probe, leaks) = client.measure_pair(&request, control)?;
                let result = probe_json(&probe, &leaks, alpha, &model.info);
                let (pictures, probe) = (request.pictures, probe.into());
                let measured = MeasuredPair { pair: [0, 1], pictures, model: model.info, probe, leaks, alpha };
                with_figure(result, &|| Some(pair_figure(&measured)))
            }
            Work::Trace { reply, word, band, heads } => {
                request.check()?;
                let reply = ReplyToTrace::given_or_own(reply, "reply")?;
                let word = word.map_or(WordChoice::MostTelling, WordChoice::Named);
                let order = TraceOrder { request, reply, word, band: band.unwrap_or(DEFAULT_BAND), with_heads: heads };
                let traced = client.trace_reply(order, control)?;
                with_figure(traced_json(&traced), &|| Some(traced_figure(&traced)))
            }
            Work::Check { reply, part_images } => {
                request.check()?;
                let checked =
                    client.check(request, ReplyToTrace::given_or_own(reply, "reply")?, &part_images, control)?;
                with_figure(checked_json(&checked), &|| Some(checked_figure(&checked)))
            }
            Work::Audit(_) => fail!("internal error: an audit has no question of its own"),
            Work::NextLogits { prefix } => {
                let max_tokens = request.settings.options.max_tokens;
                let mut report = json!(client.ask(&NextLogits { request, prefix }, control)?);
                report["max_tokens"] = max_tokens.into();
                Ok(report)
            }
        }
    }
}
