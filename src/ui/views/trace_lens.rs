//! The traced token's rank and probability after each layer, beside its rival's.

use super::widgets::{colour, named, note};
use crate::analysis::{Lens, LensLayer, Standing, Trace};
use crate::report::pass_colour;
use egui::{Color32, Response, RichText, Role, Ui};
use egui_plot::{GridInput, GridMark, Line, LineStyle, Plot, PlotUi};

const HEIGHT: f32 = 108.0;

fn plot(ui: &Ui, name: &str) -> Plot<'static> {
    let plot =
        Plot::new(name).height(HEIGHT).width(ui.available_width() - 12.0).y_axis_label(name).y_axis_min_width(66.0);
    let plot = plot
        .show_grid([false, true])
        .grid_color(ui.visuals().weak_text_color().gamma_multiply(0.4))
        .show_x(false)
        .show_y(false)
        .show_crosshair(false);
    plot.allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false).allow_axis_zoom_drag(false)
}

/// Draws both lines, and gives the layer under the pointer.
fn lines(plot: &mut PlotUi, layers: &[LensLayer], inks: [Color32; 2], height: fn(Standing) -> f64) -> Option<usize> {
    let points = |of: fn(&LensLayer) -> Standing| {
        (0..).zip(layers).map(|(index, layer)| [f64::from(index), height(of(layer))]).collect::<Vec<_>>()
    };
    plot.line(
        Line::new("rival", points(|layer| layer.rival)).color(inks[1]).width(1.5).style(LineStyle::dashed_dense()),
    );
    plot.line(Line::new("token", points(|layer| layer.token)).color(inks[0]).width(2.5));
    plot.pointer_coordinate().map(|at| (at.x.round().max(0.0) as usize).min(layers.len() - 1))
}

pub fn show(ui: &mut Ui, trace: &Trace, lens: &Lens) {
    let layers = &lens.layers;
    let [token, rival] = [trace.reply[lens.step], lens.rival].map(|id| trace.vocabulary.label(id));
    let inks = [colour(pass_colour(None)), ui.visuals().weak_text_color()];
    let summary = match layers.iter().rposition(|layer| layer.token.rank > 1) {
        Some(last) if last + 1 == layers.len() => format!("It ends at rank {}.", layers[last].token.rank),
        behind => format!("It leads from layer {} on.", behind.map_or(0, |layer| layer + 1)),
    };
    ui.horizontal_wrapped(|ui| {
        ui.strong("Logit lens");
        ui.label(RichText::new(format!("━ {token}")).color(inks[0]).strong());
        ui.label(RichText::new(format!("╌ its rival {rival}")).color(inks[1]));
        ui.label(summary);
    });
    let describe = |index: usize| {
        let layer = &layers[index];
        let text =
            |standing: Standing| format!("rank {}, probability {:.3}", standing.rank, standing.log_probability.exp());
        let best = trace.vocabulary.label(layer.best);
        format!(
            "After layer {index}\n{token}: {}\n{rival}: {}\nThe best is {best}",
            text(layer.token),
            text(layer.rival)
        )
    };
    let annotate = |response: Response, hovered: Option<usize>, name: &str| {
        let response = named(response, Role::Image, format!("The lens's {name}. {}", describe(layers.len() - 1)));
        hovered.map(|layer| response.on_hover_text_at_pointer(describe(layer)))
    };
    let powers_of_ten = |input: GridInput| {
        let marks = (0..6).map(|power| GridMark { value: -f64::from(power), step_size: 2.0 });
        marks.filter(|mark| mark.value >= input.bounds.0).collect()
    };
    let ranks = plot(ui, "rank")
        .show_axes([false, true])
        .include_y(0.2)
        .include_y(-1.0)
        .y_grid_spacer(powers_of_ten)
        .y_axis_formatter(|mark, _| format!("{:.0}", 10f64.powf(-mark.value)))
        .show(ui, |plot| lines(plot, layers, inks, |standing| -(standing.rank.max(1) as f64).log10()));
    annotate(ranks.response, ranks.inner, "ranks");
    let halves = |_| [0.0, 0.5, 1.0].map(|value| GridMark { value, step_size: 1.0 }).into();
    let probabilities = plot(ui, "probability")
        .include_y(0.0)
        .include_y(1.0)
        .y_grid_spacer(halves)
        .y_axis_formatter(|mark, _| format!("{:.1}", mark.value))
        .show(ui, |plot| lines(plot, layers, inks, |standing| standing.log_probability.exp().into()));
    annotate(probabilities.response, probabilities.inner, "probabilities");
    note(ui, "The state after each layer (across), read as if it were the last.");
}
