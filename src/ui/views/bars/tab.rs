//! The tabs, and the views that each holds.

use crate::store::View;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::tab;
use egui::Ui;
use strum::VariantArray;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, VariantArray)]
pub enum Tab {
    Compare,
    Trace,
    Scores,
    Test,
    Data,
    Chain,
}

impl Tab {
    pub fn of(view: View) -> Self {
        let holds = |tab: &Self| tab.views().iter().any(|&(own, _)| own == view);
        Self::VARIANTS.iter().copied().find(holds).unwrap_or(Self::Compare)
    }

    /// Its views, with their names where it has several.
    fn views(self) -> &'static [(View, &'static str)] {
        match self {
            Self::Compare => &[(View::Compare, "")],
            Self::Trace => &[
                (View::Trace, "Route"),
                (View::Heads, "Heads"),
                (View::Margin, "Margin split"),
                (View::Attention, "Where it looked"),
                (View::Pixels, "What it saw"),
            ],
            Self::Scores => &[(View::Leakage, "Leakage"), (View::Sweep, "Sweep"), (View::Controls, "Controls")],
            Self::Test => &[(View::Audit, "Audit the model"), (View::Teach, "Teach the leak away")],
            Self::Data => &[(View::DataSet, "Score labelled rows"), (View::Scan, "Scan unlabelled photos")],
            Self::Chain => &[(View::Chain, "Answer in steps"), (View::Synthesis, "Training data")],
        }
    }
}

#[derive(Default)]
pub struct Tabs {
    /// The last view of each tab that was open.
    seen: Vec<View>,
}

impl Tabs {
    pub fn note(&mut self, view: View) {
        self.seen.retain(|&other| Tab::of(other) != Tab::of(view));
        self.seen.push(view);
    }

    /// The view that `tab` opens with.
    pub fn view_of(&self, tab: Tab) -> View {
        self.seen.iter().copied().find(|&view| Tab::of(view) == tab).unwrap_or(tab.views()[0].0)
    }
}

pub fn main_tabs(ui: &mut Ui, context: &ViewContext, tabs: &Tabs) {
    ui.spacing_mut().item_spacing.x = 0.0;
    for &own in Tab::VARIANTS {
        if tab(ui, &own.to_string(), own == Tab::of(context.screen.view)).clicked() {
            context.send(Command::Show(tabs.view_of(own)));
        }
    }
}

/// The open tab's views, if it has several.
pub fn view_tabs(ui: &mut Ui, context: &ViewContext) {
    let views @ [_, _, ..] = Tab::of(context.screen.view).views() else { return };
    let row = ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        for &(view, name) in views {
            if tab(ui, name, view == context.screen.view).clicked() {
                context.send(Command::Show(view));
            }
        }
    });
    let rule = ui.visuals().widgets.noninteractive.bg_stroke;
    ui.painter().hline(ui.max_rect().x_range(), row.response.rect.bottom() + 0.5, rule);
}
