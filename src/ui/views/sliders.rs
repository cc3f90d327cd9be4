//! The selected method's own controls: λ with its ready values, α with its breakpoints, and the rest.

use super::widgets::{named, note};
use crate::analysis::Settings;
use crate::method::{Layers, MAX_ALPHA, MAX_GAIN, Parameter};
use crate::service::{LAMBDA_STEPS, lambda_at};
use crate::ui::state::State;
use egui::{DragValue, Rect, Role, Sense, Slider, SliderClamping, Ui, pos2, vec2};

const WIDTH: f32 = 212.0;
const LAMBDA_HELP: &str = "λ is how much noise covers a masked image: 0 leaves it clean, and 1 hides it completely.";
const GAIN_HELP: &str =
    "What the state of the markers around the images is multiplied by, after each chosen layer. 1 changes nothing.";
const LAYERS_HELP: &str = "The layers of the language model in which the method acts, from 0.";
const GAIN_END: f64 = 20.0;

/// A slider starts at 0.
struct Scale<'a> {
    name: &'a str,
    meaning: &'a str,
    help: &'a str,
    /// From 0 to 1.
    steps: f64,
    end: f64,
    /// What can be typed.
    most: f64,
}

/// Draws a slider with room for marks below it, and returns where the mark for a value goes.
fn slider(
    ui: &mut Ui,
    value: &mut f64,
    Scale { name, meaning, help, steps, end, most }: Scale,
) -> impl Fn(f64) -> Rect + use<> {
    ui.label(format!("{name}  {meaning}")).on_hover_text(help);
    ui.spacing_mut().slider_width = WIDTH;
    let mut moved = *value;
    let response = ui.add(
        Slider::new(&mut moved, 0.0..=end)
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
    moved = tap.map_or(moved, |at| egui::remap(at.x, travel, 0.0..=end as f32).into());
    if response.changed() || tap.is_some() {
        // Dividing gives the same number as typing it, which multiplying by the step does not.
        *value = (moved.clamp(0.0, end) * steps).round() / steps;
    }
    let typed = DragValue::new(value)
        .range(0.0..=most)
        .clamp_existing_to_range(false)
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
    ui.add_space(9.0);

    move |value| {
        Rect::from_center_size(pos2(egui::lerp(travel, (value / end) as f32), rail.bottom() + 5.0), vec2(7.0, 10.0))
    }
}

pub fn show(ui: &mut Ui, state: &mut State) {
    let settings = state.settings();
    let has_dots = settings.takes(Parameter::Lambda) && lambda(ui, state);
    let has_ticks = settings.takes(Parameter::Alpha) && alpha(ui, state);
    let own = &mut state.preferences.settings;
    if let Some(mut gain) = settings.gain {
        let scale = Scale {
            name: "Gain",
            meaning: "of the images' markers",
            help: GAIN_HELP,
            steps: 2.0,
            end: GAIN_END,
            most: MAX_GAIN,
        };
        _ = slider(ui, &mut gain, scale);
        own.gain = if Some(gain) == settings.gain { own.gain } else { Some(gain) };
    }
    if settings.takes(Parameter::Layers) {
        match state.service.loaded() {
            Some(model) => {
                own.layers = layers(ui, Layers::within(settings.layers, model.depth), model.depth).or(own.layers)
            }
            None => {
                _ = note(
                    ui,
                    format!(
                        "Layers: {}. Run the model to change them.",
                        settings.layers.map_or("all".into(), |band| band.to_string())
                    ),
                )
            }
        }
    }
    if settings.takes(Parameter::Target) {
        ui.horizontal(|ui| {
            let label = ui.label("Target image").on_hover_text("The image that the question is about.");
            let target = DragValue::new(own.target.get_or_insert(1)).range(1..=state.inputs.pictures.len().max(1));
            ui.add(target.speed(0.05).update_while_editing(false)).labelled_by(label.id);
        });
    }
    if settings.takes(Parameter::Cutoff) {
        ui.checkbox(&mut own.cutoff, "Cut-off")
            .on_hover_text("Drop tokens under a tenth of the baseline's best probability.");
    }
    let lacks_ticks = settings.takes(Parameter::Alpha) && !settings.is_greedy();
    let legend = [
        (has_dots, "Dots: λ is ready."),
        (has_ticks, "Ticks: the answer changes."),
        (lacks_ticks, "No ticks while sampling."),
    ];
    note(ui, legend.iter().filter(|(applies, _)| *applies).map(|(_, text)| *text).collect::<Vec<_>>().join(" ") + " ");
}

/// Gives the band if the user moved one of its ends.
fn layers(ui: &mut Ui, band: Layers, depth: usize) -> Option<Layers> {
    ui.spacing_mut().slider_width = WIDTH;
    let mut moved = |name: &str, mut layer: usize| {
        let label = ui.label(name).on_hover_text(LAYERS_HELP);
        ui.add(Slider::new(&mut layer, 0..=depth - 1)).labelled_by(label.id).changed().then_some(layer)
    };
    let first = moved("First layer", band.first).map(|first| Layers { first, last: band.last.max(first) });
    let last = moved("Last layer", band.last).map(|last| Layers { first: band.first.min(last), last });
    first.or(last)
}

/// Returns whether it has dots.
fn lambda(ui: &mut Ui, state: &mut State) -> bool {
    let scale = Scale {
        name: "λ",
        meaning: "mask strength",
        help: LAMBDA_HELP,
        steps: LAMBDA_STEPS.into(),
        end: 1.0,
        most: 1.0,
    };
    let place = slider(ui, &mut state.preferences.settings.lambda, scale);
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
    !ready.is_empty()
}

/// Returns whether it has ticks.
fn alpha(ui: &mut Ui, state: &mut State) -> bool {
    let settings = state.settings();
    let definition = settings.method.definition();
    let help = format!("The token is chosen from {}.", definition.formula);
    let end = f64::from(settings.alpha_end());
    let scale = Scale {
        name: "α",
        meaning: definition.alpha_meaning,
        help: &help,
        steps: Settings::ALPHA_STEPS.into(),
        end,
        most: MAX_ALPHA,
    };
    let place = slider(ui, &mut state.preferences.settings.alpha, scale);
    state.choose_shown();
    let mut has_marks = false;
    if let Some(shown) = state.shown.clone().filter(|_| state.is_current()) {
        let alpha = shown.comparison.settings().alpha;
        for (index, mark) in shown.marks.iter().enumerate().filter(|(_, mark)| mark.alpha <= end) {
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
                state.selected.step = Some(mark.step);
            }
            has_marks = true;
        }
    }
    has_marks
}
