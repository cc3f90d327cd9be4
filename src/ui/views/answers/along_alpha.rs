//! One token's probability across α, with the choice of that token.

use crate::analysis::{Comparison, Side, Spot, StepTable};
use crate::method::{ALPHA_STEPS, Parameter, StepLogits};
use crate::report::figures::{ALONG_ALPHA_HELP, AlongAlpha};
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{bold, help, menu, menu_entry, present};
use egui::{Button, Ui};
use std::sync::Arc;

#[derive(Default)]
pub struct AlongAlphaView {
    /// The token that the user chose, after the place that it was chosen at.
    chosen: Option<((Side, usize), u32)>,
    /// The last curve, after its logits, its last α and whether it is scale-matched.
    drawn: Option<(Arc<StepLogits>, (f64, bool), AlongAlpha)>,
}

impl AlongAlphaView {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext,
        comparison: &Comparison,
        spot: &Spot,
        table: &StepTable,
    ) {
        let (place, alpha) = ((spot.side, spot.index), context.results.plotted_alpha());
        let token =
            self.chosen.filter(|(own, _)| *own == place).map_or(AlongAlpha::usual_token(spot), |(_, token)| token);
        let scale = (AlongAlpha::end(comparison, alpha), context.editor.preferences.scale_matched);
        self.drawn.take_if(|(logits, own, along)| {
            !Arc::ptr_eq(logits, &spot.step.logits) || (*own, along.token) != (scale, token)
        });
        if self.drawn.is_none() {
            let along = AlongAlpha::new(comparison, spot, token, scale.0, scale.1);
            self.drawn = along.map(|along| (spot.step.logits.clone(), scale, along));
        }
        let Some((.., along)) = &self.drawn else { return };
        let label = |token: u32| spot.vocabulary_of(token).label(token);
        ui.horizontal(|ui| {
            ui.label(bold("The probability of"));
            let (button, _) = menu(&label(token)).ui(ui, |ui| {
                for &other in &table.tokens {
                    if menu_entry(ui, Button::selectable(other == token, label(other)), "") {
                        self.chosen = Some((place, other));
                    }
                }
            });
            ui.ctx().accesskit_node_builder(button.id, |node| node.set_label("Token across α"));
            ui.label(bold("as α moves"));
            help(ui, &format!("{ALONG_ALPHA_HELP} Click the plot to set α."));
        });
        context.sheet().add("alpha", AlongAlpha::heading(&label(token)));
        let drawn = present(ui, context, "alpha", along.chart(&label(token), alpha));
        if let Some(place) = drawn.clicked_place.filter(|_| context.results.is_current()) {
            let steps = f64::from(ALPHA_STEPS);
            let alpha = (f64::from(place).clamp(0.0, scale.0) * steps).round() / steps;
            context.send(Command::SetValue(Parameter::Alpha, Some(alpha.into())));
        }
    }
}
