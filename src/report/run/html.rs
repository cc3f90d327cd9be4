//! One self-contained report: no scripts, and nothing fetched.

use crate::analysis::{Comparison, Probe, StepTable};
use crate::error::Result;
use crate::method::Choice;
use crate::overwrite::FileKind;
use crate::picture::shrink_to_fit;
use crate::store::Run;
use super::figure;
use super::command::command_line;
use super::markup::{data_url, escape};

pub const KIND: FileKind = FileKind {
    name: "a report",
    recognises: |start| String::from_utf8_lossy(start).contains("<title>leakscope report</title>"),
};

const STYLE: &str = "body{font:15px/1.5 system-ui,sans-serif;max-width:60em;margin:2em auto;padding:0 1em;color:#111;background:#fff}\
    svg{max-width:100%;height:auto}figure{display:inline-block;margin:0 1em 1em 0}img{max-height:14em}\
    td,th{padding:.15em .8em;text-align:right}th:first-child{text-align:left}tr:nth-child(even){background:#f4f4f4}\
    table{border-collapse:collapse}.text,pre{white-space:pre-wrap;overflow-wrap:anywhere}";

fn row(heading: &str, tag: &str, cells: impl Iterator<Item = String>) -> String {
    format!(
        "<tr><th>{}</th>{}</tr>\n",
        escape(heading),
        cells.map(|cell| format!("<{tag}>{}</{tag}>", escape(&cell))).collect::<String>()
    )
}

fn text(heading: &str, text: &str) -> String {
    format!("<p class=\"text\"><b>{}:</b> {}</p>\n", escape(heading), escape(text.trim()))
}

fn leakage(probe: &Probe, alpha: f64) -> String {
    let (score, mut html) = (probe.leakage(alpha, None), String::from("<h2>Leakage</h2>\n"));
    for caption in &probe.captions {
        html += &text(if caption.drafted { "Caption, drafted by the model" } else { "Caption" }, &caption.text);
    }
    html += &text("Merged", &probe.merged);
    html += &format!("<table>{}", row("% of choices", "th", Choice::ALL.iter().map(|choice| choice.name().into())));
    for (name, tally) in
        [("alone", score.alone), ("together", score.together), (probe.settings.method.label(), score.focus)]
    {
        html += &row(name, "td", tally.shares().values().iter().map(|share| format!("{share:.1}")));
    }
    html += &format!("</table><p>{}</p>\n", score.summary());
    html + &probe.warnings(alpha).iter().map(|warning| text("Warning", warning)).collect::<String>()
}

fn step(comparison: &Comparison, index: usize, scale_matched: bool) -> String {
    let (vocabulary, table) =
        (&comparison.vocabulary, StepTable::new(comparison, index, comparison.settings().alpha, scale_matched, 8));
    let headings =
        table.columns.iter().map(|column| column.label() + if column.approximate { " (approximate)" } else { "" });
    let mut rows = row("token", "th", headings);
    for (at, &token) in table.tokens.iter().enumerate() {
        let cells =
            table.columns.iter().map(|column| format!("{:.3} ({:.2})", column.probabilities[at], column.logits[at]));
        rows += &row(&vocabulary.label(token), "td", cells);
    }
    let chosen = escape(&vocabulary.label(comparison.steps[index].token));
    format!("<details><summary>Step {}: {chosen}</summary><table>{rows}</table></details>\n", index + 1)
}

pub fn report(run: &Run, figure_step: usize, scale_matched: bool) -> Result<String> {
    let (comparison, settings) = (&run.comparison, run.comparison.settings());
    let mut body = String::new();
    for (number, picture) in (1..).zip(&comparison.request.pictures) {
        let (url, name) = (data_url(&shrink_to_fit(&picture.pixels, 512))?, escape(&picture.name));
        body += &format!(
            "<figure><img src=\"{url}\" alt=\"Image {number}\"><figcaption>{number}. {name}</figcaption></figure>\n"
        );
    }
    body += &text("Prompt", &comparison.request.prompt);
    body += &text("Baseline", &comparison.baseline_text());
    body += &text(settings.method.label(), &comparison.text());
    body += &text(
        "Model",
        &format!("{}, revision {}", comparison.model, comparison.model.revision.as_deref().unwrap_or("unknown")),
    );
    body += &text("Settings", &settings.summary());
    body += &figure::svg(run, figure_step, scale_matched)?;
    body.extend(run.probe.iter().map(|(_, probe)| leakage(probe, settings.alpha)));
    if let Some(chain) = &run.chain {
        body += &format!("<h2>Chain</h2>\n<pre>{}</pre>\n<p>{}</p>\n", escape(&chain.text()), chain.notes().join(" "));
    }
    let scale = if scale_matched { "scale-matched" } else { "the sum, as sampled" };
    body += &format!("<h2>Every step</h2>\n<p>Probability (logit) in each pass; f_final is {scale}.</p>\n");
    body.extend((0..comparison.steps.len()).map(|index| step(comparison, index, scale_matched)));
    body += &format!("<h2>To reproduce</h2>\n<pre>{}</pre>\n", escape(&command_line(comparison)));
    Ok(format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><title>leakscope report</title>\
         <style>{STYLE}</style></head>\n<body><h1>leakscope report</h1>\n{body}</body></html>\n"
    ))
}
