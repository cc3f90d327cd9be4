//! A figure's plots, as egui_plot draws them.

use super::theme::{colour, font};
use crate::figure::{Axes, Axis, Marker, Notation, Palette, Series, Style, TICK_HEIGHT, TICK_WIDTH, Ticks};
use egui::{Id, Pos2, Rangef, Rect, Sense, StrokeKind, Ui, UiBuilder};
use egui_plot::{
    AxisHints, Bar, BarChart, GridInput, GridMark, HoverPosition, Line, LineStyle, MarkerShape, Plot, PlotBounds,
    PlotUi, Points,
};

/// What the pointer has made of a plot.
pub struct Handled {
    /// The part of the axis across that is in sight.
    pub shown: Rangef,
    /// The place across that was clicked.
    pub clicked: Option<f32>,
}

fn coordinates(point: &Pos2) -> [f64; 2] {
    [point.x.into(), point.y.into()]
}

fn add_series(plot: &mut PlotUi, name: &str, series: &Series) {
    let all = |points: &[Pos2]| points.iter().map(coordinates).collect::<Vec<_>>();
    match series {
        Series::Bars { ends, thickness } => {
            let bar = |&(end, fill): &(Pos2, _)| {
                Bar::new(end.y.into(), end.x.into())
                    .width((*thickness).into())
                    .fill(colour(fill))
                    .stroke(egui::Stroke::NONE)
            };
            plot.bar_chart(BarChart::new("", ends.iter().map(bar).collect()).horizontal().allow_hover(false));
        }
        Series::Line(points, stroke) => {
            let style = if stroke.is_dashed { LineStyle::dashed_dense() } else { LineStyle::Solid };
            plot.line(
                Line::new("", all(points))
                    .color(colour(stroke.colour))
                    .width(stroke.width)
                    .style(style)
                    .allow_hover(false),
            );
        }
        Series::Points(points, marker, fill) => {
            let shape = match marker {
                Marker::Circle => MarkerShape::Circle,
                Marker::Diamond => MarkerShape::Diamond,
            };
            plot.points(
                Points::new(name, all(points))
                    .shape(shape)
                    .radius(marker.radius())
                    .color(colour(*fill))
                    .allow_hover(!name.is_empty()),
            );
        }
    }
}

/// Draws a plot that has no axes of its own, and that the pointer cannot move.
pub fn inert(ui: &mut Ui, id: Id, area: Rect, bounds: Rect, series: &[Series]) {
    let plot = Plot::new(id).width(area.width()).height(area.height()).min_size(area.size()).sense(Sense::hover());
    let plot =
        plot.show_axes(false).show_grid(false).show_background(false).show_x(false).show_y(false).show_crosshair(false);
    let plot = plot
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_double_click_reset(false);
    plot.show(&mut ui.new_child(UiBuilder::new().max_rect(area)), |plot| {
        plot.set_plot_bounds(PlotBounds::from_min_max(coordinates(&bounds.min), coordinates(&bounds.max)));
        series.iter().for_each(|series| add_series(plot, "", series));
    });
}

fn grid_marks(input: &GridInput, ticks: impl Fn(Rangef) -> Ticks) -> Vec<GridMark> {
    let Ticks { step, places } = ticks(Rangef::new(input.bounds.0 as f32, input.bounds.1 as f32));
    places.into_iter().map(|place| GridMark { value: place.into(), step_size: step.into() }).collect()
}

fn labelled(hints: AxisHints<'static>, axis: Axis, room: f32, palette: &Palette) -> Vec<AxisHints<'static>> {
    let text = move |mark: GridMark, _: &_| axis.tick_text(mark.value as f32, mark.step_size as f32);
    // The ticks are far enough apart already, so no label fades.
    let hints = hints.formatter(text).min_thickness(room).label_spacing(0.0..=1.0);
    vec![hints.tick_label_color(colour(palette.weak)).tick_label_font(font(Style::NOTE.size, false))]
}

fn hint(axes: &Axes, position: &HoverPosition) -> Option<String> {
    let (HoverPosition::NearDataPoint { position: at, .. } | HoverPosition::Elsewhere { position: at }) = *position;
    let distance = |(place, _): &&(f32, String)| (place - at.x as f32).abs();
    match (axes.hints.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))), position) {
        (Some((_, hint)), _) => Some(hint.clone()),
        (None, HoverPosition::NearDataPoint { plot_name, .. }) => {
            Some(format!("{plot_name}: {:.3}, {:.1}", at.x, at.y))
        }
        (None, HoverPosition::Elsewhere { .. }) => None,
    }
}

/// Draws a plot with its axes, which the pointer can zoom and move. Those of one `group` and range move together.
pub fn with_axes(ui: &mut Ui, palette: &Palette, id: Id, group: Id, area: Rect, axes: &Axes) -> Handled {
    let Axes { across, up, .. } = *axes;
    // Bars have a row each, and their hints come from the chart.
    let has_rows = up.notation == Notation::Unmarked;
    let whole =
        area.with_min_x(area.left() - if has_rows { 0.0 } else { TICK_WIDTH }).with_max_y(area.bottom() + TICK_HEIGHT);
    // A plot remembers its zoom by its id, and must forget it when its range changes.
    let bits = |axis: Axis| [axis.range.min, axis.range.max].map(f32::to_bits);
    let plot = Plot::new(id)
        .id(id.with([across, up].map(bits)))
        .link_axis(group.with(bits(across)), [true, false])
        .width(whole.width())
        .height(whole.height())
        .default_x_bounds(across.range.min.into(), across.range.max.into())
        .default_y_bounds(up.range.min.into(), up.range.max.into())
        .show_axes([true, !has_rows])
        .custom_x_axes(labelled(AxisHints::new_x(), across, TICK_HEIGHT, palette))
        .custom_y_axes(labelled(AxisHints::new_y(), up, TICK_WIDTH, palette))
        .x_grid_spacer(move |input| grid_marks(&input, |shown| across.ticks_across(shown, area.width())))
        .y_grid_spacer(move |input| grid_marks(&input, |shown| up.ticks_up(shown, area.height())))
        .grid_spacing(1.0..=2.0)
        .grid_color(colour(palette.rule).gamma_multiply(0.6))
        .show_background(false)
        .sense(Sense::CLICK | Sense::DRAG)
        .allow_zoom([true, !has_rows])
        .allow_drag([true, !has_rows])
        .allow_boxed_zoom(!has_rows)
        // The wheel alone scrolls the view.
        .allow_scroll(false)
        .show_x(!has_rows)
        .show_y(!has_rows)
        .show_crosshair(false)
        .label_formatter(|position| hint(axes, position));
    let shown = plot.show(&mut ui.new_child(UiBuilder::new().max_rect(whole)), |plot| {
        axes.series.iter().for_each(|(name, series)| add_series(plot, name, series));
    });
    ui.painter().rect_stroke(area, 0.0, (1.0, colour(palette.rule)), StrokeKind::Outside);
    let bounds = shown.transform.bounds().range_x();
    let pointer = shown.response.interact_pointer_pos().filter(|_| shown.response.clicked());
    Handled {
        shown: Rangef::new(*bounds.start() as f32, *bounds.end() as f32),
        clicked: pointer.map(|at| shown.transform.value_from_position(at).x as f32),
    }
}
