//! Where the answers are from, or why they no longer belong to the inputs.

use crate::analysis::Comparison;
use crate::compute::Precision;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::Origin;
use crate::ui::drawing::{note, warning};
use egui::{Button, Ui};

/// `None` for the loaded model's own result.
fn origin<'a>(context: &'a ViewContext, comparison: &Comparison) -> Option<&'a Origin> {
    context.screen.opened.as_ref().filter(|_| comparison.steps[0].logits.is_stored()).map(|opened| &opened.origin)
}

/// What stored logits can still say after a move of α.
fn first_change(context: &ViewContext, comparison: &Comparison) -> Option<String> {
    let alpha = context.editor.settings().alpha();
    let moved = comparison.at_alpha(alpha).filter(|moved| context.results.is_current() && !moved.finished)?;
    let token = comparison.vocabulary.label(moved.steps.last()?.token);
    let recorded = comparison.settings().alpha();
    Some(format!(
        "Out of date: these are for α {recorded}. At α {alpha}, step {} becomes {token}, and the rest needs the model. Press Run.",
        moved.steps.len()
    ))
}

fn why_stale(context: &ViewContext, comparison: &Comparison) -> Option<String> {
    if context.editor.is_following_up(&comparison.request) {
        let next =
            if context.runner.is_live { "Answering the follow-up…" } else { "Type your follow-up and press Run." };
        return Some(format!("These are the answers of turn {}. {next}", context.editor.inputs.turns.len()));
    }
    let Some(sentence) = context.results.changes().sentence() else {
        return (!comparison.finished && !context.runner.is_live)
            .then(|| "The answer is unfinished. Press Run to decode the rest.".into());
    };
    Some(match origin(context, comparison) {
        _ if context.runner.is_live => format!("{sentence} Updating…"),
        Some(_) => first_change(context, comparison).unwrap_or(format!("{sentence} That needs the model: press Run.")),
        None => format!("{sentence} Press Run to update it."),
    })
}

pub fn show(ui: &mut Ui, context: &ViewContext, comparison: &Comparison) {
    if let Some(why) = why_stale(context, comparison) {
        return warning(ui, why);
    }
    let origin = match origin(context, comparison) {
        Some(Origin::Example(_)) => "Recorded example, from ".into(),
        Some(Origin::File(path)) => format!("Saved in {}, from ", path.file_name().unwrap_or_default().display()),
        Some(Origin::Recovered) => "Recovered, from ".into(),
        Some(Origin::Workspace) => "Kept, from ".into(),
        None => String::new(),
    };
    let turn = match comparison.request.turns.len() {
        0 => String::new(),
        earlier => format!("; turn {}, where both answers continue from the same earlier ones", earlier + 1),
    };
    let help = format!("{}\n{}\n{}", comparison.request.prompt, comparison.model, comparison.settings().summary());
    note(ui, format!("{origin}{}{turn}", comparison.model.short_label())).on_hover_text(help);
    if comparison.model.precision != Precision::Exact {
        let check = ui.add_enabled(comparison.finished, Button::new("Check exactly"));
        let help =
            "int8 rounds, which can change an answer. This pins the result, and computes it again without rounding.";
        if check.on_hover_text(help).clicked() {
            context.send(Command::CheckExactly);
        }
    }
}
