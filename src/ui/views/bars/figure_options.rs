//! The export dialog's choice of width and panels, with a preview.

use crate::figure::{Figure, Format, Width};
use crate::ui::context::ViewContext;
use crate::ui::drawing::{choice, note, print_preview, warning};
use egui::{ScrollArea, Ui};
use strum::VariantArray;

/// The height of the text on a usual page.
const PAGE_INCHES: f32 = 9.0;

pub struct FigureOptions {
    figure: Figure,
    format: Format,
    left_out: Vec<&'static str>,
    caution: Option<&'static str>,
}

impl FigureOptions {
    /// The options for what the open view shows.
    pub fn of(context: &ViewContext, format: Format) -> Self {
        let is_working = context.runner.service.running().is_some() && !context.runner.service.is_ahead();
        let caution = match () {
            () if context.sheet().is_stale => {
                Some("Some of this is out of date. It is written with the inputs and settings that made it.")
            }
            () if is_working => Some("The model is still working. This is the view as it was when you chose Export."),
            () => None,
        };
        Self { figure: context.sheet().figure.clone(), format, left_out: Vec::new(), caution }
    }

    pub fn chosen(&self) -> Figure {
        self.figure.only(|name| !self.left_out.contains(&name))
    }

    pub fn dialog_width(&self, ui: &Ui) -> f32 {
        let wanted = if self.format == Format::Csv { 560.0 } else { Width::TwoColumns.inner_points() + 24.0 };
        wanted.min(ui.ctx().content_rect().width() - 40.0)
    }

    fn panel_choice(&mut self, ui: &mut Ui) {
        let names = self.figure.names();
        for &name in &names {
            let mut is_kept = !self.left_out.contains(&name);
            let is_last = is_kept && self.left_out.len() + 1 == names.len();
            ui.add_enabled(!is_last, egui::Checkbox::new(&mut is_kept, name));
            self.left_out.retain(|&other| other != name);
            self.left_out.extend((!is_kept).then_some(name));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        if let Some(caution) = self.caution {
            warning(ui, caution);
        }
        ui.horizontal_wrapped(|ui| self.panel_choice(ui));
        if self.format == Format::Csv {
            note(ui, "One line for each value in these panels, unrounded.");
            return;
        }
        let width = context.editor.preferences.figure_width;
        let room = (ui.ctx().content_rect().height() - 250.0).max(100.0);
        let area = ScrollArea::both().max_height(room).min_scrolled_height(room).auto_shrink(false);
        let height = area.show(ui, |ui| print_preview(ui, context, &self.chosen(), width.inner_points())).inner;
        ui.horizontal(|ui| {
            context.edit_preferences(|own| {
                _ = choice(ui, &mut own.figure_width, Width::VARIANTS, |width| width.name().into())
            });
            let inches = height / width.inner_points() * width.inches();
            note(ui, format!("{} in wide, and about {inches:.1} in high.", width.inches()));
            if inches > PAGE_INCHES {
                warning(ui, "That is more than a page; leave out a panel.");
            }
        });
    }
}
