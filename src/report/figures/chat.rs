//! A server's answer with its evidence, and the remedies that were tried.

use super::verdict::finding_chart;
use crate::analysis::{Agreement, Verdict, capitalised, image_list, source_name};
use crate::chat::{Evidence, Fault, Fix, Reply, ServerCheck, Tried};
use crate::figure::{Entry, Figure, Paragraph, Stack, Style, Table, widened};

fn said(text: &str, is_cut: bool) -> Entry {
    Entry::of(&format!("{}{}", text.trim(), if is_cut { " [cut]" } else { "" }))
}

fn answers(checked: &ServerCheck) -> Table {
    let row = |name: String, reply: &Reply| vec![Entry::of(&name), said(&reply.text, reply.is_cut)];
    let alone =
        checked.alone.iter().map(|(sent, reply)| row(format!("{} alone", capitalised(&image_list(sent))), reply));
    let copies = checked.copies.iter().map(|(copied, reply)| row(format!("Copies of {}", image_list(copied)), reply));
    Table::headed(["Sent", "Answer"], [row("As given".into(), &checked.answer)].into_iter().chain(alone).chain(copies))
}

fn leaked_words(ServerCheck { judgement, evidence, .. }: &ServerCheck) -> Option<Table> {
    let leaks = judgement.words.iter().filter_map(|word| Some((word, word.leak?)));
    let rows = Vec::from_iter(leaks.map(|(word, leak)| {
        let loss = Entry { number: Some(widened(leak.nats)), ..Entry::of(&format!("{:.1}", leak.nats)) };
        vec![Entry::of(&format!("“{}”", word.text)), Entry::of(&source_name(word.source())), loss]
    }));
    (*evidence == Evidence::LogProbabilities && !rows.is_empty())
        .then(|| Table::headed(["Word", "Leaked from", "Nats lost, at least"], rows))
}

pub fn server_figure(checked: &ServerCheck, fault: Option<&Fault>) -> Figure {
    Figure::default()
        .with("finding", finding_chart(&checked.finding))
        .with_any("finding", fault.map(|fault| Paragraph::bold(&fault.sentence)))
        .with("answers", answers(checked))
        .with_any("words", leaked_words(checked))
        .with("settings", Paragraph::note(format!("{} {}.", checked.evidence.sentence(), checked.model)))
}

fn tried_row(fix: &Fix, tried: &Tried) -> Vec<Entry> {
    let leak = match tried.verdict() {
        Some(Verdict::NotLeaked) => Entry::of("stopped"),
        Some(Verdict::Leaked) => Entry::styled("leaked", Style::WARNING),
        Some(Verdict::Unknown) => Entry::styled("unknown", Style::WARNING),
        None => Entry::styled("error", Style::WARNING),
    };
    let kept = match fix.agreement(tried) {
        Some(Agreement::Whole) => Entry::of("yes"),
        Some(Agreement::Part) => Entry::styled("in part", Style::WARNING),
        Some(Agreement::Nothing) => Entry::styled("no", Style::WARNING),
        None => Entry::of("unknown"),
    };
    let name = Entry::styled(&fix.name(tried), if fix.works(tried) { Style::BOLD } else { Style::BODY });
    let needs = Entry::of(if tried.runs_on_any_server() { "any server" } else { "the weights" });
    let answer = tried.outcome.as_ref().map_or_else(|cause| Entry::of(cause), |own| said(&own.answer, own.is_cut));
    vec![name, leak, kept, needs, answer]
}

pub fn fix_figure(fix: &Fix) -> Figure {
    let rows = fix.tried.iter().map(|tried| tried_row(fix, tried));
    let table = Table::headed(["Remedy", "Leak", "Same as alone", "Needs", "Answer"], rows);
    Figure::default()
        .with("fix", Stack::of(Paragraph::bold(fix.sentence())).and_all((!fix.tried.is_empty()).then_some(table)))
}
