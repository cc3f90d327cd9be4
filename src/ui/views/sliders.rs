//! λ with its ready values, and α with its breakpoints.

use super::widgets::{named, note};
use crate::analysis::Settings;
use crate::method::MAX_ALPHA;
use crate::service::{LAMBDA_STEPS, lambda_at};
use crate::ui::state::State;
use egui::{Rect, Role, Sense, Slider, SliderClamping, Ui, pos2, vec2};

const WIDTH: f32 = 216.0;
const LAMBDA_HELP: &str = "λ is how much noise covers a masked image: 0 leaves it clean, and 1 hides it completely.";
const ALPHA_HELP: &str =
    "α is how much of the all-masked pass is subtracted, to take away what the model would say without looking.";

/// Draws a slider from 0 to 1 with room for marks below it, and returns where the mark for a value goes.
fn slider(
    ui: &mut Ui,
    value: &mut f64,
    name: &str,
    meaning: &str,
    help: &str,
    steps: f64,
    most: f64,
) -> impl Fn(f64) -> Rect + use<> {
    ui.label(format!("{name}  {meaning}")).on_hover_text(help);
    ui.spacing_mut().slider_width = WIDTH;
    let mut moved = *value;
    let response = ui.add(
        Slider::new(&mut moved, 0.0..=1.0)
            .clamping(SliderClamping::Never)
            .step_by(1.0 / steps)
            .min_decimals(2)
            .max_decimals(4)
            .show_value(false),
    );
    ui.ctx().accesskit_node_builder(response.id, |node| node.set_label(name));
    let rail = response.rect;
    let radius = response.rect.height() / 2.5;
    let travel = rail.x_range().shrink(match ui.visuals().handle_shape {
        egui::style::HandleShape::Circle => radius,
        egui::style::HandleShape::Rect { aspect_ratio } => radius * aspect_ratio,
    });
    // egui's slider misses a tap that starts and ends within one frame.
    let tap = response
        .hover_pos()
        .filter(|_| ui.input(|input| input.pointer.primary_pressed() && input.pointer.primary_released()));
    moved = tap.map_or(moved, |at| egui::remap(at.x, travel, 0.0..=1.0).into());
    if response.changed() || tap.is_some() {
        // Dividing gives the same number as typing it, which multiplying by the step does not.
        *value = (moved.clamp(0.0, 1.0) * steps).round() / steps;
    }
    let typed = egui::DragValue::new(value)
        .range(0.0..=most)
        .speed(0.005)
        .min_decimals(2)
        .max_decimals(4)
        .update_while_editing(false);
    let typed = ui
        .new_child(
            egui::UiBuilder::new()
                .max_rect(Rect::from_min_size(rail.right_top() + vec2(10.0, 0.0), vec2(60.0, rail.height()))),
        )
        .add(typed);
    ui.ctx().accesskit_node_builder(typed.id, |node| node.set_label(format!("Exact {name}")));
    ui.add_space(6.0);

    move |value| Rect::from_center_size(pos2(egui::lerp(travel, value as f32), rail.bottom() + 5.0), vec2(7.0, 10.0))
}

pub fn show(ui: &mut Ui, state: &mut State) {
    let place =
        slider(ui, &mut state.preferences.settings.lambda, "λ", "mask strength", LAMBDA_HELP, LAMBDA_STEPS.into(), 1.0);
    let main = state.main_view();
    let ready: Vec<f64> = (0..=LAMBDA_STEPS)
        .map(lambda_at)
        .filter(|&lambda| main.lacks_at(lambda, &state.service.answers).is_none())
        .collect();
    for &lambda in &ready {
        let rect = place(lambda);
        let name = format!("λ {lambda:.2} is ready");
        ui.painter().circle_filled(rect.center(), 2.5, ui.visuals().hyperlink_color);
        if named(ui.interact(rect, ui.scope_id().with(&name), Sense::CLICK), Role::Button, &name)
            .on_hover_text(&name)
            .clicked()
        {
            state.preferences.settings.lambda = lambda;
        }
    }

    let place = slider(
        ui,
        &mut state.preferences.settings.alpha,
        "α",
        "noise subtraction",
        ALPHA_HELP,
        Settings::ALPHA_STEPS.into(),
        MAX_ALPHA,
    );
    state.choose_shown();
    let mut has_marks = false;
    if let Some(shown) = state.shown.clone().filter(|_| state.is_current()) {
        let alpha = shown.comparison.settings().alpha;
        for (index, mark) in shown.marks.iter().enumerate().filter(|(_, mark)| mark.alpha <= 1.0) {
            let rect = place(mark.alpha);
            let is_above = mark.alpha > alpha;
            let token = shown.comparison.vocabulary.label(mark.token);
            let name = format!(
                "{} α {:.4}, step {} becomes {token}",
                if is_above { "Above" } else { "Below" },
                mark.alpha,
                mark.step + 1
            );
            ui.painter().vline(rect.center().x, rect.y_range(), (2.0, ui.visuals().warn_fg_color));
            if named(ui.interact(rect, ui.scope_id().with(index), Sense::CLICK), Role::Button, &name)
                .on_hover_text(&name)
                .clicked()
            {
                let beyond = if is_above { (mark.alpha * 1e4).floor() + 1.0 } else { (mark.alpha * 1e4).ceil() - 1.0 };
                state.preferences.settings.alpha = beyond.max(0.0) / 1e4;
                state.step = Some(mark.step);
            }
            has_marks = true;
        }
    }
    let legend = [(!ready.is_empty(), "Dots: λ is ready."), (has_marks, "Ticks: the answer changes.")];
    note(ui, legend.map(|(applies, text)| if applies { text } else { "" }).join(" ").trim_start().to_owned() + " ");
}
