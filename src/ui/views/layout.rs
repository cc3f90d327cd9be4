//! Where each panel goes, and what each tab holds.

use super::answers::Answers;
use super::attention::AttentionView;
use super::attribution::AttributionView;
use super::chain::ChainView;
use super::controls::ControlsView;
use super::data_set::DataSet;
use super::distribution::Distribution;
use super::images::Images;
use super::leakage::LeakageView;
use super::matrix::Matrix;
use super::pixels::PixelsView;
use super::recipe::RecipePanel;
use super::save::SaveDialog;
use super::scan::ScanView;
use super::sidebar::Sidebar;
use super::sweep::Sweep;
use super::synthesis::SynthesisView;
use super::tab::Tab;
use super::top_bar::TopBar;
use super::trace::TraceView;
use super::{images, status, widgets};
use crate::method::Pass;
use crate::ui::folders::Contents;
use crate::ui::state::State;
use egui::{CentralPanel, Panel, ScrollArea, Ui};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Explanation {
    #[default]
    Attribution,
    Attention,
    Pixels,
}

#[derive(Default)]
pub struct Views {
    pub tab: Tab,
    pub save: SaveDialog,
    pub recipe: RecipePanel,

    explanation: Explanation,
    /// The pass of "Where it looked" and "What it saw", as its row.
    pass: usize,
    top_bar: TopBar,
    images: Images,
    sidebar: Sidebar,
    pixels: PixelsView,
    answers: Answers,
    distribution: Distribution,
    trace: TraceView,
    attribution: AttributionView,
    attention: AttentionView,
    leakage: LeakageView,
    matrix: Matrix,
    sweep: Sweep,
    controls: ControlsView,
    data_set: DataSet,
    /// The Data set tab shows the scan of unlabelled photos.
    pub is_on_scan: bool,
    scan: ScanView,
    chain: ChainView,
    /// The Chain tab shows the training data.
    is_on_synthesis: bool,
    synthesis: SynthesisView,
}

impl Views {
    /// Goes to its tab if the user `is_asking` for it.
    pub fn open_folder(&mut self, contents: Contents, is_asking: bool) {
        if is_asking {
            self.is_on_synthesis = matches!(contents, Contents::Synthesis(_));
            self.is_on_scan = matches!(contents, Contents::Photos(..) | Contents::Scan(_));
            self.tab = if self.is_on_synthesis { Tab::Chain } else { Tab::DataSet };
        }
        match contents {
            Contents::Data(path, layout) => self.data_set.open_data(path, layout),
            Contents::Scores(scores) if is_asking || self.data_set.is_about(&scores.folder) => {
                self.data_set.open_scores(scores)
            }
            Contents::Photos(folder, count) => self.scan.open_photos(&folder, count),
            Contents::Scan(scan) if is_asking || self.scan.is_about(&scan.folder) => self.scan.open(scan),
            Contents::Synthesis(synthesis) if is_asking || self.synthesis.is_about(&synthesis.folder) => {
                self.synthesis.open(synthesis)
            }
            // The user has turned to another folder.
            _ => {}
        }
    }

    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        Panel::top("top").show(ui, |ui| self.top_bar.show(ui, state, &mut self.tab, &mut self.save));
        Panel::bottom("status").show(ui, |ui| status::show(ui, state));
        Panel::left("inputs").resizable(false).exact_size(312.0).show(ui, |ui| {
            ScrollArea::vertical().show(ui, |ui| {
                self.images.show(ui, state);
                self.sidebar.show(ui, state);
            });
        });
        // After the sliders, so that they act in the frame in which they move.
        state.choose_shown();
        CentralPanel::default_margins().show(ui, |ui| {
            status::notices(ui, state);
            ScrollArea::vertical()
                .id_salt(self.tab.to_string())
                .auto_shrink(false)
                .show(ui, |ui| self.show_tab(ui, state));
        });
        self.controls.keep_running(state);
        if std::mem::take(&mut self.answers.wants_recipe) | std::mem::take(&mut self.sidebar.wants_recipe) {
            self.recipe.open(state);
        }
        self.recipe.show(ui.ctx(), state);
        self.save.show(ui.ctx(), state);
        images::drop_hint(ui.ctx());
    }

    fn show_tab(&mut self, ui: &mut Ui, state: &mut State) {
        match self.tab {
            Tab::Compare => {
                self.sidebar.focuses_prompt |= self.answers.show(ui, state, self.tab);
                if let Some(rival) = self.distribution.show(ui, state) {
                    self.attribution.rival = Some(rival);
                    self.tab = Tab::Explain;
                    self.explanation = Explanation::Attribution;
                }
                if let Some(shown) = state.shown.clone() {
                    ui.separator();
                    self.leakage.show(ui, state, false);
                    // Last, since all else on screen comes sooner than the other methods' L.
                    state.other_answers(&shown.comparison, true);
                }
            }
            Tab::Trace => {
                self.sidebar.focuses_prompt |= self.answers.show(ui, state, self.tab);
                self.trace.show(ui, state);
            }
            Tab::Explain => {
                self.sidebar.focuses_prompt |= self.answers.show(ui, state, self.tab);
                self.explain(ui, state);
            }
            Tab::Leakage => {
                self.leakage.show(ui, state, true);
                self.matrix.show(ui, state);
            }
            Tab::Sweep => self.sweep.show(ui, state),
            Tab::Controls => self.controls.show(ui, state),
            Tab::DataSet => {
                ui.horizontal(|ui| {
                    ui.selectable_value(&mut self.is_on_scan, false, "Score labelled rows");
                    ui.selectable_value(&mut self.is_on_scan, true, "Scan unlabelled photos");
                });
                if self.is_on_scan {
                    self.scan.show(ui, state);
                } else {
                    self.data_set.show(ui, state);
                }
            }
            Tab::Chain => {
                ui.horizontal(|ui| {
                    ui.selectable_value(&mut self.is_on_synthesis, false, "Answer in steps");
                    ui.selectable_value(&mut self.is_on_synthesis, true, "Training data");
                });
                if self.is_on_synthesis {
                    self.synthesis.show(ui, state);
                } else if self.chain.show(ui, state) {
                    self.tab = Tab::Compare;
                }
            }
        }
    }

    fn explain(&mut self, ui: &mut Ui, state: &mut State) {
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.explanation, Explanation::Attribution, "Margin split");
            ui.selectable_value(&mut self.explanation, Explanation::Attention, "Where it looked");
            ui.selectable_value(&mut self.explanation, Explanation::Pixels, "What it saw");
        });
        if self.explanation == Explanation::Attribution {
            return self.attribution.show(ui, state);
        }
        let passes: Vec<Pass> = state.request().recipe().passes();
        self.pass = self.pass.min(passes.len() - 1);
        ui.horizontal_wrapped(|ui| {
            ui.label("Pass");
            for (row, pass) in passes.iter().enumerate() {
                let name = widgets::symbol(ui, &pass.name.to_string());
                ui.selectable_value(&mut self.pass, row, name).on_hover_text(pass.description());
            }
        });
        match self.explanation {
            Explanation::Attention => self.attention.show(ui, state, &passes[self.pass]),
            _ => self.pixels.show(ui, state, &passes[self.pass]),
        }
    }
}
