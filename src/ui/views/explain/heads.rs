//! Which attention heads carry the traced word, and the answer without them.

use super::trace::with_traced_word;
use crate::analysis::{Comparison, HeadCut, HeadMap, Side, TracePart, Word};
use crate::figure::{Paragraph, Target};
use crate::method::OwnRecipe;
use crate::model::Head;
use crate::report::figures::{Answer, answers_chart, chosen_heads_sentence, heads_chart, heads_sentence};
use crate::store::View;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{line_field, main_button, missing, note, present, warning};
use egui::{Button, Ui};

/// The selected heads as text, which can be typed too.
#[derive(Default)]
pub struct HeadsField {
    /// What is being typed. It counts once the field is left.
    typed: Option<String>,
}

#[derive(Default)]
pub struct HeadsView {
    field: HeadsField,
}

impl HeadsField {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let mut text = self.typed.take().unwrap_or_else(|| Head::list(&context.screen.heads));
        let field = line_field(ui, &mut text, "Heads, such as 21.8, 23.0", 220.0, "Chosen heads");
        match Head::parse_list(&text) {
            _ if field.has_focus() => self.typed = Some(text),
            Ok(heads) if heads != context.screen.heads => context.send(Command::SelectHeads(heads)),
            Ok(_) => {}
            Err(remedy) => {
                warning(ui, format!("{remedy}."));
                self.typed = Some(text);
            }
        }
    }
}

impl HeadsView {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        with_traced_word(ui, context, &["heads"], |ui, comparison, side, word| {
            let site = word.head_site();
            match context.results.trace(comparison, side, TracePart::Heads(site)) {
                Ok(trace) => {
                    if let Some(map) = trace.head_map(site) {
                        self.map(ui, context, map, word);
                        outcome(ui, context, comparison, side, map, word);
                    }
                }
                Err(why) => missing(ui, context, why, "the map of heads"),
            }
        });
    }

    fn map(&mut self, ui: &mut Ui, context: &ViewContext, map: &HeadMap, word: &Word) {
        let selected = &context.screen.heads;
        let select = |mut heads: Vec<Head>| {
            heads.sort();
            context.send(Command::SelectHeads(heads));
        };
        if let Some(Target::Cell { row, column }) =
            present(ui, context, "heads", heads_chart(map, word, selected)).clicked()
        {
            let clicked = Head { layer: column, index: row };
            let others = selected.iter().copied().filter(|&head| head != clicked);
            select(others.chain(Some(clicked).filter(|head| !selected.contains(head))).collect());
        }
        ui.horizontal_wrapped(|ui| {
            let strongest = map.strongest();
            if ui
                .add_enabled(!strongest.is_empty(), Button::new(format!("Select the {} strongest", strongest.len())))
                .clicked()
            {
                select(strongest);
            }
            self.field.show(ui, context);
            if selected.is_empty() {
                note(ui, "Click heads to cut them together.");
            } else if ui.button("Clear").clicked() {
                select(Vec::new());
            }
        });
    }
}

/// What the selected heads do together: to the word, and to the whole answer.
fn outcome(ui: &mut Ui, context: &ViewContext, comparison: &Comparison, side: Side, map: &HeadMap, word: &Word) {
    let (results, heads) = (context.results, &context.screen.heads);
    if heads.is_empty() {
        present(ui, context, "heads", Paragraph::plain(heads_sentence(map, word)));
        return;
    }
    let cut = HeadCut { site: map.site, heads: heads.clone() };
    let is_the_strongest =
        map.strongest().len() == heads.len() && map.strongest().iter().all(|head| heads.contains(head));
    let together =
        || results.trace(comparison, side, TracePart::HeadsTogether(cut.clone())).map(|trace| trace.change_under(&cut));
    match if is_the_strongest { Ok(Some(map.change_of_strongest)) } else { together() } {
        Ok(Some(change)) => {
            _ = present(ui, context, "heads", Paragraph::plain(chosen_heads_sentence(map, word, heads, change)))
        }
        Ok(None) => {}
        Err(why) => return missing(ui, context, why, "what these heads do"),
    }
    let asked = context.editor.judged(&comparison.request).asked_images();
    let recipe = OwnRecipe::cutting_heads(heads, map.site.image, &asked);
    let settings = comparison.settings().with_spec(comparison.settings().spec.switched_to_recipe(recipe));
    let request = results.request_under(comparison, settings.clone());
    match results.other_answer(comparison, &settings) {
        Ok(answer) => {
            let judgement = results.judgement_of(comparison, &request, answer.trace.clone()).ok();
            let mut answer = Answer::other(&request, &answer, comparison.forced).judged(judgement.as_ref());
            answer.label = "With the cut".into();
            present(ui, context, "cut", answers_chart(&[answer]));
        }
        Err(why) => missing(ui, context, why, "the answer without these heads"),
    }
    ui.horizontal_wrapped(|ui| {
        let help = "Makes this cut a method, with a row in Compare. The Test tab can then score it on other images.";
        if ui.add(main_button(ui, "Keep as a recipe")).on_hover_text(help).clicked() {
            context.send(Command::SelectMethod(settings.spec.clone()));
            context.send(Command::Show(View::Compare));
            let news = format!(
                "{} is now the selected method. One answer proves little: audit it in the Test tab.",
                settings.spec.label()
            );
            context.send(Command::Tell(news));
        }
        if ui.button("See where they looked").clicked() {
            context.select_step(side, word.key_token);
            context.send(Command::Show(View::Attention));
        }
    });
}
