//! The tabs, and the views that each holds.

use crate::store::View;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use egui::Ui;
use strum::VariantArray;

#[derive(Debug, Clone, Copy, PartialEq, strum::Display, VariantArray)]
pub enum Tab {
    Compare,
    Trace,
    Explain,
    Leakage,
    Sweep,
    Controls,
    Test,
    #[strum(to_string = "Data set")]
    DataSet,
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
            Self::Trace => &[(View::Trace, "")],
            Self::Explain => {
                &[(View::Margin, "Margin split"), (View::Attention, "Where it looked"), (View::Pixels, "What it saw")]
            }
            Self::Leakage => &[(View::Leakage, "")],
            Self::Sweep => &[(View::Sweep, "")],
            Self::Controls => &[(View::Controls, "")],
            Self::Test => &[(View::Audit, "Audit the model"), (View::Teach, "Teach the leak away")],
            Self::DataSet => &[(View::DataSet, "Score labelled rows"), (View::Scan, "Scan unlabelled photos")],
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

/// The choice among the open tab's views.
pub fn view_picker(ui: &mut Ui, context: &ViewContext) {
    ui.horizontal(|ui| {
        for &(view, name) in Tab::of(context.screen.view).views() {
            if ui.selectable_label(view == context.screen.view, name).clicked() {
                context.send(Command::Show(view));
            }
        }
    });
}
