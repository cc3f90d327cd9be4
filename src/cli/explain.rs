//! `leakscope explain`

use super::answering::{AnsweringArguments, chosen_step};
use super::figures::{FigureArguments, as_text};
use super::terminal::Terminal;
use crate::analysis::{Comparison, HeadChoice, Side};
use crate::error::{Result, misuse};
use crate::figure::{Figure, widened};
use crate::method::{Layers, Pass, Sight};
use crate::model::Head;
use crate::report::figures::{attention_chart, margin_chart, question_figure, settings_figure};
use crate::report::question_json;
use crate::service::{CompareOptions, Describe, MapAttention};
use serde_json::{Value, json};
use std::num::NonZeroUsize;

#[derive(clap::Args)]
pub struct ExplainArguments {
    /// The step of the method's answer, from 1 [default: where the answers part]
    #[arg(long, value_name = "N")]
    step: Option<NonZeroUsize>,
    /// The token that the margin is taken over [default: the runner-up]
    #[arg(long, value_name = "ID")]
    rival: Option<u32>,
    /// Show where this pass looked, such as baseline or f_1, in place of the margin
    #[arg(long, value_name = "PASS", conflicts_with = "rival")]
    attention: Option<String>,
    /// The layers that attention is averaged over, from 0 [default: all]
    #[arg(long, value_name = "FIRST-LAST", requires = "attention")]
    attention_layers: Option<Layers>,
    /// Average over these heads instead, each as LAYER.HEAD from 0, such as 21.8,23.0
    #[arg(
        long,
        value_name = "HEADS",
        value_delimiter = ',',
        requires = "attention",
        conflicts_with = "attention_layers"
    )]
    attention_heads: Vec<Head>,
    #[command(flatten)]
    figure: FigureArguments,
    #[command(flatten)]
    answering: AnsweringArguments,
}

fn named_pass(name: &str, passes: Vec<Pass>) -> Result<Pass> {
    let names: Vec<String> = passes.iter().map(|pass| pass.name.to_string()).collect();
    match passes.into_iter().find(|pass| pass.name.to_string() == name) {
        Some(pass) => Ok(pass),
        None => misuse!("there is no pass {name:?}; give --attention one of: {}", names.join(" ")),
    }
}

fn margin(comparison: &Comparison, step: usize, wanted: Option<u32>) -> Result<(Figure, Value)> {
    let alpha = comparison.settings().alpha();
    let Some(rival) =
        comparison.rival_at(step, wanted, alpha).filter(|&rival| wanted.is_none_or(|wanted| wanted == rival))
    else {
        misuse!(
            "--rival must be a token of the model other than the chosen one; `leakscope compare --json` lists some"
        );
    };
    let split = comparison.steps[step].logits.attribute(comparison.steps[step].token, rival, alpha);
    let json = split.map(|split| {
        let terms: serde_json::Map<_, _> =
            split.terms.iter().map(|(pass, value)| (pass.to_string(), json!(value))).collect();
        json!({"rival_id": rival, "terms": terms, "remainder": split.remainder, "margin": split.margin()})
    });
    Ok((Figure::default().with_any("margin", margin_chart(comparison, step, rival, alpha)), json.into()))
}

pub fn run(
    ExplainArguments { step, rival, attention, attention_layers, attention_heads, figure, answering }: &ExplainArguments,
) -> Result<()> {
    let request = answering.request()?;
    figure.check(&request.pictures, None)?;
    let passes = request.plan()?.passes();
    let pass = attention.as_ref().map(|name| named_pass(name, passes)).transpose()?;
    let terminal = Terminal::new();
    let kept = CompareOptions { tokens: Vec::from_iter(*rival), ..CompareOptions::default() };
    let (mut client, comparison) = answering.compare(&request, kept, &terminal)?;
    let step = chosen_step(*step, &comparison)?;
    let mut json = question_json(&comparison.request, &comparison.model);
    json["step"] = (step + 1).into();
    json["token_id"] = comparison.steps[step].token.into();
    let result = if let Some(pass) = pass {
        let Layers { first, last } = Layers::within(*attention_layers, client.ask(&Describe, &terminal.control)?.depth);
        let prefix = comparison.tokens()[..step].to_vec();
        let heads = match &attention_heads[..] {
            [] => HeadChoice::Layers(first..last + 1),
            named => HeadChoice::Named(named.into()),
        };
        let query = MapAttention { request: comparison.request.clone(), prefix, pass, heads };
        let map = client.ask(&query, &terminal.control)?;
        let share =
            |(place, view): (usize, &Sight)| json!({"image": view.image + 1, "share": widened(map.share(place))});
        let shares: Value = query.pass.views.iter().enumerate().map(share).collect();
        json["attention"] = json!({"pass": query.pass.name, "images": shares});
        match &query.heads {
            HeadChoice::Layers(_) => json["attention"]["layers"] = json!([first, last]),
            HeadChoice::Named(heads) => json["attention"]["heads"] = json!(heads),
        }
        Figure::default()
            .with("attention", attention_chart(&comparison, (Side::Method, step), &query.pass, &query.heads, &map))
    } else {
        let (result, fields) = margin(&comparison, step, *rival)?;
        json["margin"] = fields;
        result
    };
    let result = result.and(settings_figure(&comparison.model, &comparison.settings().summary()));
    let printed = terminal.finish(if answering.run.json { json.to_string() } else { as_text(&result) });
    printed.and(figure.write(&question_figure(&request).and(result), &request.pictures))
}
