//! The chosen token's margin over a rival, split by image.

use super::distribution::{fixed_plot, step_picker};
use super::widgets::{colour, named, note, paint_picture};
use crate::method::PassName;
use crate::report::pass_colour;
use crate::ui::state::State;
use egui::{Align2, FontId, Rect, RichText, Role, Sense, Ui, vec2};
use egui_plot::{Bar, BarChart, PlotBounds, VLine};

const ROW: f32 = 44.0;
const LABEL_WIDTH: f32 = 210.0;

/// One bar, in logits.
struct Share {
    name: String,
    pass: Option<PassName>,
    value: f64,
}

#[derive(Default)]
pub struct AttributionView {
    pub rival: Option<u32>,
}

impl AttributionView {
    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        let Some((shown, step)) = state.selection() else { return };
        let comparison = &shown.comparison;
        let alpha = state.plotted_alpha();
        let chosen = comparison.steps[step].token;
        let logits = &comparison.steps[step].logits;
        let vocabulary = &comparison.vocabulary;
        let mut rivals = shown.table(step, alpha, state.preferences.scale_matched).tokens.clone();
        let watched =
            state.inputs.watched.clone().into_iter().filter_map(|text| state.word_tokens(&text)?.first().copied());
        for token in watched.collect::<Vec<_>>().into_iter().chain(logits.rival(chosen, alpha)) {
            rivals.extend(Some(token).filter(|token| !rivals.contains(token) && logits.column(*token).is_some()));
        }
        rivals.retain(|&token| token != chosen);
        let Some(mut rival) = self.rival.filter(|token| rivals.contains(token)).or(logits.rival(chosen, alpha)) else {
            return;
        };
        ui.horizontal_wrapped(|ui| {
            step_picker(ui, state, &shown, step);
            ui.label(format!("Why {} rather than", vocabulary.label(chosen)));
            for &token in &rivals {
                if ui.selectable_value(&mut rival, token, RichText::new(vocabulary.label(token)).monospace()).clicked()
                {
                    self.rival = Some(token);
                }
            }
        });
        let Some(split) = logits.attribute(chosen, rival, alpha) else { return };
        let term = |(pass, value): &(PassName, f64)| {
            let name = match pass {
                PassName::Focused(image) => format!("Image {}", image + 1),
                PassName::Baseline => "All images together".into(),
                other => {
                    let own = comparison.recipe.terms.iter().find(|term| term.pass.name == *other);
                    own.map_or(other.to_string(), |term| term.pass.gloss())
                }
            };
            Share { name, pass: Some(pass.clone()), value: *value }
        };
        let mut rows: Vec<Share> = split.terms.iter().map(term).collect();
        let has_noise = comparison.recipe.row_of(&PassName::Noise).is_some();
        let remainder =
            Share { name: "Remainder (all masked)".into(), pass: Some(PassName::Noise), value: split.remainder };
        rows.extend(has_noise.then_some(remainder));
        rows.push(Share { name: "Margin (their sum)".into(), pass: None, value: split.margin() });
        let reach = rows.iter().map(|row| row.value.abs()).fold(0.1, f64::max) * 1.05;

        ui.add_space(6.0);
        let size = vec2((ui.available_width() - LABEL_WIDTH - 16.0).min(640.0), ROW * rows.len() as f32);
        let plot = ui.horizontal_top(|ui| {
            let (labels, _) = ui.allocate_exact_size(vec2(LABEL_WIDTH, size.y), Sense::hover());
            for (row, Share { name, pass, value }) in rows.iter().enumerate() {
                let rect = Rect::from_min_size(labels.min + vec2(0.0, ROW * row as f32), vec2(LABEL_WIDTH, ROW));
                if let Some(PassName::Focused(image)) = *pass {
                    let place = Rect::from_min_size(rect.min + vec2(64.0, 2.0), vec2(60.0, ROW - 4.0));
                    paint_picture(ui, state, place, &comparison.request.pictures[image], image, None);
                }
                let font = FontId::proportional(13.5);
                let ink = ui.visuals().text_color();
                ui.painter().text(rect.left_center(), Align2::LEFT_CENTER, name, font.clone(), ink);
                ui.painter().text(rect.right_center(), Align2::RIGHT_CENTER, format!("{value:+.2}"), font, ink);
                let exact = format!("{name}: {value:+.4} logits");
                named(ui.interact(rect, ui.scope_id().with(row), Sense::hover()), Role::Label, &exact)
                    .on_hover_text(&exact);
            }
            let bar = |(row, Share { pass, value, .. }): (usize, &Share)| {
                Bar::new(-(row as f64) - 0.5, *value).width(0.55).fill(colour(pass_colour(pass.as_ref())))
            };
            let chart = BarChart::new("margin", rows.iter().enumerate().map(bar).collect());
            let ink = ui.visuals().weak_text_color();
            let bounds = PlotBounds::from_min_max([-reach, -(rows.len() as f64)], [reach, 0.0]);
            let plot = fixed_plot("attribution".into(), size).show(ui, |plot| {
                plot.set_plot_bounds(bounds);
                plot.bar_chart(chart.horizontal().allow_hover(false));
                plot.vline(VLine::new("zero", 0.0).color(ink));
            });
            plot.response.rect
        });
        for (token, anchor, shift) in [(rival, Align2::RIGHT_TOP, -12.0), (chosen, Align2::LEFT_TOP, 12.0)] {
            let text = format!("favours {}", vocabulary.label(token));
            ui.painter().text(
                plot.inner.center_bottom() + vec2(shift, 2.0),
                anchor,
                text,
                FontId::proportional(13.0),
                ui.visuals().text_color(),
            );
        }
        ui.add_space(26.0);
        let terms = match has_noise {
            true => {
                "An image's term is how much further apart the two tokens are when that image is clean than when all are masked. \
                The remainder is what the masked pass contributes: the text, and whatever shows through the masks."
            }
            false => "A pass's term is how far apart the two tokens are in that pass, times its weight.",
        };
        let cutoff = if logits.is_cut_off(rival) {
            " This rival is under the cut-off, so it loses whatever its margin."
        } else {
            ""
        };
        note(
            ui,
            format!(
                "In logits. {terms} The split is exact, but it is of the margin over one rival, and not the word's source: the Trace tab has that.{cutoff}"
            ),
        );
    }
}
