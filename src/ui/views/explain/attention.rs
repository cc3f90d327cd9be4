//! Where the model looked when it chose the selected token.

use super::heads::HeadsField;
use crate::analysis::{Attention, HeadChoice};
use crate::figure::Figure;
use crate::method::{Layers, Pass};
use crate::model::Head;
use crate::report::CommandLine;
use crate::report::figures::attention_chart;
use crate::service::{Demand, MapAttention, Missing};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{missing, present_figure};
use crate::ui::views::answers::distribution::step_picker;
use egui::{Button, DragValue, Ui};
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub struct AttentionView {
    /// The figure, with the attention that it shows and the token that its heading names.
    drawn: Option<(Arc<Attention>, u32, Figure)>,
    /// The first and the last layer; `None` is all.
    layers: Option<[usize; 2]>,
    heads: HeadsField,
}

impl AttentionView {
    fn choose_layers(&mut self, ui: &mut Ui, depth: usize) -> Range<usize> {
        let all = [0, depth.saturating_sub(1)];
        let [mut first, mut last] = self.layers.unwrap_or(all).map(|layer| layer.min(all[1]));
        let label = ui.label("From layer");
        ui.add(DragValue::new(&mut first).range(0..=all[1]).speed(0.1)).labelled_by(label.id);
        last = last.max(first);
        let label = ui.label("to layer");
        ui.add(DragValue::new(&mut last).range(0..=all[1]).speed(0.1)).labelled_by(label.id);
        first = first.min(last);
        let resets = ui.add_enabled(self.layers.is_some(), Button::new("All layers")).clicked();
        self.layers = Some([first, last]).filter(|&layers| layers != all && !resets);
        first..last + 1
    }

    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext, pass: &Pass) {
        let Some((shown, _)) = context.screen.shown_step().filter(|_| context.results.is_current()) else {
            return missing(ui, context, Missing::Waiting, "the attention");
        };
        let comparison = &shown.comparison;
        let Some(depth) = context.runner.service.loaded().map(|model| model.depth) else {
            return missing(ui, context, Missing::Waiting, "the attention");
        };
        let (side, step) = context.screen.selection.place(comparison);
        let row = ui.horizontal_wrapped(|ui| {
            step_picker(ui, context, comparison, side, step);
            let heads = match &context.screen.heads[..] {
                [] => HeadChoice::Layers(self.choose_layers(ui, depth)),
                named => HeadChoice::Named(named.into()),
            };
            self.heads.show(ui, context);
            if matches!(heads, HeadChoice::Named(_)) && ui.button("All heads").clicked() {
                context.send(Command::SelectHeads(Vec::new()));
            }
            heads
        });
        let (heads, answer) = (row.inner, comparison.answer(side));
        let prefix = answer[..step].to_vec();
        let query =
            MapAttention { request: comparison.request.for_passes(), prefix, pass: pass.clone(), heads: heads.clone() };
        let attention = match context.results.ask(query, Demand::Need) {
            Ok(attention) => attention,
            Err(why) => return missing(ui, context, why, "the attention"),
        };
        let token = answer[step];
        self.drawn.take_if(|(drawn, named, _)| !Arc::ptr_eq(drawn, &attention) || *named != token);
        let figure =
            || Figure::default().with("attention", attention_chart(comparison, (side, step), pass, &heads, &attention));
        let (.., figure) = self.drawn.get_or_insert_with(|| (attention.clone(), token, figure()));
        present_figure(ui, context, figure.clone());
        let request = comparison.reaching(&context.editor.judged(&comparison.request), side, step);
        let command = CommandLine::answering("explain", &request, &comparison.model).with("step", step + 1);
        context.sheet().commands.push(
            match heads {
                HeadChoice::Layers(layers) => {
                    command.with("attention-layers", Layers { first: layers.start, last: layers.end - 1 })
                }
                HeadChoice::Named(heads) => command.with("attention-heads", Head::list(&heads).replace(' ', "")),
            }
            .with("attention", &pass.name),
        );
    }
}
