//! The selected method's own controls: λ with its ready values, α with its breakpoints, and the rest.

use crate::analysis::Side;
use crate::method::{Declaration, Domain, LAMBDA_STEPS, Layers, MethodSpec, Parameter, Value};
use crate::service::lambda_at;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{self, GAP, bold, labelled_number, named, note};
use egui::{DragValue, Rect, Role, Sense, Slider, SliderClamping, Ui, pos2, vec2};

/// The room for a slider's number, with the gap before it.
const NUMBER_WIDTH: f32 = 62.0;
const LAMBDA_MARKS: &str = "A dot under the slider marks a value that is ready, and needs no wait.";
const ALPHA_MARKS: &str = "A tick under the slider marks a value at which the answer changes.";

/// Draws a slider with room for marks below it, and returns where the mark for a value goes.
fn slider(
    ui: &mut Ui,
    context: &ViewContext,
    spec: &MethodSpec,
    parameter: Parameter,
    most: f64,
    steps: f64,
) -> impl Fn(f64) -> Rect + use<> {
    let Declaration { label: name, mut meaning, help, .. } = parameter.declaration();
    let mut help = help.to_owned();
    if parameter == Parameter::Alpha {
        meaning = spec.method.definition().alpha_meaning;
        help += &format!(" The token is chosen from {}.", spec.method.definition().formula);
    }
    let marks = [(Parameter::Lambda, LAMBDA_MARKS), (Parameter::Alpha, ALPHA_MARKS)];
    help.extend(marks.iter().filter(|(own, _)| *own == parameter).map(|(_, marks)| format!("\n\n{marks}")));
    let end = spec.slider_end(parameter);
    let mut value = spec.values.number(parameter);
    ui.horizontal(|ui| {
        ui.label(bold(name));
        ui.label(meaning);
        drawing::help(ui, &help);
    });
    ui.add_space(-GAP);
    ui.spacing_mut().slider_width = ui.available_width() - NUMBER_WIDTH;
    let mut moved = value;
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
        value = (moved.clamp(0.0, end) * steps).round() / steps;
    }
    let typed = DragValue::new(&mut value)
        .range(0.0..=most)
        .clamp_existing_to_range(false)
        .speed(0.005)
        .min_decimals(2)
        .max_decimals(4)
        .update_while_editing(false);
    let typed = ui
        .new_child(
            egui::UiBuilder::new().max_rect(Rect::from_min_size(
                rail.right_top() + vec2(GAP, 0.0),
                vec2(NUMBER_WIDTH - GAP, rail.height()),
            )),
        )
        .add(typed);
    ui.ctx().accesskit_node_builder(typed.id, |node| node.set_label(format!("Exact {name}")));
    if value != spec.values.number(parameter) {
        context.send(Command::SetValue(parameter, Some(value.into())));
    }
    ui.add_space(GAP);

    move |value| {
        Rect::from_center_size(pos2(egui::lerp(travel, (value / end) as f32), rail.bottom() + 3.0), vec2(7.0, 8.0))
    }
}

/// A control for each of the method's parameters. Those with names to choose from are under "More settings".
pub fn show(ui: &mut Ui, context: &ViewContext) {
    let settings = context.editor.settings();
    let spec = &settings.spec;
    for parameter in spec.parameters() {
        let Declaration { label, help, domain, .. } = parameter.declaration();
        let set = |value| context.send(Command::SetValue(parameter, value));
        match domain {
            Domain::Number { most, slider_steps, .. } => {
                let place = slider(ui, context, spec, parameter, most, slider_steps.into());
                match parameter {
                    Parameter::Lambda => ready_dots(ui, context, place),
                    Parameter::Alpha if !settings.is_greedy() => _ = note(ui, "No ticks while sampling."),
                    Parameter::Alpha => answer_ticks(ui, context, place),
                    _ => {}
                }
            }
            Domain::Layers => {
                let band = spec.values.layers(parameter);
                let Some(depth) = context.runner.service.loaded().map(|model| model.depth) else {
                    let band = band.map_or("all".into(), |band| band.to_string());
                    note(ui, format!("{label}: {band}. Run the model to change them."));
                    continue;
                };
                if let Some(moved) = layers(ui, Layers::within(band, depth), depth, help) {
                    set(Some(Value::Layers(moved)));
                }
            }
            Domain::Image => {
                let mut number = spec.values.image(parameter).unwrap_or(1);
                let picker = DragValue::new(&mut number).range(1..=context.editor.inputs.pictures.len().max(1));
                if labelled_number(ui, label, help, picker.speed(0.05)).changed() {
                    set(Some(Value::Image(number)));
                }
            }
            Domain::Switch => {
                let mut is_on = spec.values.is_on(parameter);
                if ui.checkbox(&mut is_on, label).on_hover_text(help).changed() {
                    set(is_on.then_some(Value::On));
                }
            }
            Domain::Names(_) => {}
        }
    }
}

/// Gives the band if the user moved one of its ends.
fn layers(ui: &mut Ui, band: Layers, depth: usize, help: &str) -> Option<Layers> {
    ui.spacing_mut().slider_width = ui.available_width() - NUMBER_WIDTH;
    let mut moved = |name: &str, mut layer: usize| {
        let label = ui.label(name).on_hover_text(help);
        ui.add(Slider::new(&mut layer, 0..=depth - 1)).labelled_by(label.id).changed().then_some(layer)
    };
    let first = moved("First layer", band.first).map(|first| Layers { first, last: band.last.max(first) });
    let last = moved("Last layer", band.last).map(|last| Layers { first: band.first.min(last), last });
    first.or(last)
}

/// Marks the values of λ that have been computed.
fn ready_dots(ui: &mut Ui, context: &ViewContext, place: impl Fn(f64) -> Rect) {
    let main = context.results.main_view();
    let ready: Vec<f64> = (0..=LAMBDA_STEPS)
        .map(lambda_at)
        .filter(|&lambda| main.lacks_at(lambda, &context.runner.service.answers).is_none())
        .collect();
    for &lambda in &ready {
        let rect = place(lambda);
        let name = format!("λ {lambda:.2} is ready");
        ui.painter().circle_filled(rect.center(), 2.5, ui.visuals().weak_text_color());
        if named(ui.interact(rect, ui.scope_id().with(&name), Sense::CLICK), Role::Button, &name)
            .on_hover_text(&name)
            .clicked()
        {
            context.send(Command::SetValue(Parameter::Lambda, Some(lambda.into())));
        }
    }
}

/// Marks the values of α at which the answer changes.
fn answer_ticks(ui: &mut Ui, context: &ViewContext, place: impl Fn(f64) -> Rect) {
    let Some(shown) = context.screen.shown.as_ref().filter(|_| context.results.is_current()) else { return };
    let settings = shown.comparison.settings();
    let marks =
        Vec::from_iter(shown.marks.iter().filter(|mark| mark.alpha <= settings.spec.slider_end(Parameter::Alpha)));
    for (index, mark) in marks.iter().enumerate() {
        let rect = place(mark.alpha);
        let is_above = mark.alpha > settings.alpha();
        let side = if is_above { "Above" } else { "Below" };
        let token = shown.comparison.vocabulary.label(mark.token);
        let name = format!("{side} α {:.4}, step {} becomes {token}", mark.alpha, mark.step + 1);
        ui.painter().vline(rect.center().x, rect.y_range(), (1.5, ui.visuals().weak_text_color()));
        let tick = named(ui.interact(rect, ui.scope_id().with(index), Sense::CLICK), Role::Button, &name);
        if tick.on_hover_text(&name).clicked() {
            let beyond = if is_above { (mark.alpha * 1e4).floor() + 1.0 } else { (mark.alpha * 1e4).ceil() - 1.0 };
            context.send(Command::SetValue(Parameter::Alpha, Some((beyond.max(0.0) / 1e4).into())));
            context.select_step(Side::Method, mark.step);
        }
    }
}
