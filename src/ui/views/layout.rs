//! Where each panel goes, and what each tab holds.

use super::answers::Answers;
use super::attention::AttentionView;
use super::chain::ChainView;
use super::data_set::DataSet;
use super::distribution::Distribution;
use super::images::Images;
use super::leakage::LeakageView;
use super::matrix::MatrixView;
use super::pixels::PixelsView;
use super::recipe::RecipePanel;
use super::save::SaveDialog;
use super::scan::ScanView;
use super::sidebar::Sidebar;
use super::sweep::SweepView;
use super::synthesis::SynthesisView;
use super::tab::{Tab, Tabs, view_picker};
use super::top_bar::TopBar;
use super::trace::TraceView;
use super::{controls, images, margin, status, widgets};
use crate::figure::Style;
use crate::method::Pass;
use crate::report::Command;
use crate::report::figures::{images_figure, settings_figure};
use crate::store::View;
use crate::ui::folders::Contents;
use crate::ui::preferences::storable;
use crate::ui::sheet::Sheet;
use crate::ui::state::State;
use crate::ui::tasks::Occasion;
use egui::{CentralPanel, Id, Panel, ScrollArea, Ui, UiBuilder};
use std::path::PathBuf;

#[derive(Default)]
pub struct Views {
    pub tabs: Tabs,
    pub top_bar: TopBar,
    pub images: Images,
    pub save: SaveDialog,
    pub recipe: RecipePanel,
    pub data_set: DataSet,
    /// The pass of "Where it looked" and "What it saw", as its row.
    pass: usize,
    sidebar: Sidebar,
    pixels: PixelsView,
    answers: Answers,
    distribution: Distribution,
    trace: TraceView,
    attention: AttentionView,
    leakage: LeakageView,
    matrix: MatrixView,
    sweep: SweepView,
    scan: ScanView,
    chain: ChainView,
    synthesis: SynthesisView,
}

impl Views {
    /// Goes to its view if the user asked for it.
    pub fn open_folder(&mut self, state: &mut State, contents: Contents, occasion: Occasion) {
        if occasion == Occasion::Asked {
            state.view = match contents {
                Contents::Data(..) | Contents::Undecoded(..) | Contents::Scores(_) => View::DataSet,
                Contents::Photos(..) | Contents::Scan(_) => View::Scan,
                Contents::Synthesis(_) => View::Synthesis,
            };
            state.preferences.remember_folder_of(contents.path());
        }
        let is_new = occasion != Occasion::Refreshed;
        match contents {
            Contents::Data(path, layout, encoding) => self.data_set.open_data(path, layout, encoding),
            Contents::Undecoded(path, cause) => self.data_set.ask_for_encoding(path, cause),
            Contents::Scores(scores) if is_new || self.data_set.is_about(&scores.folder) => {
                self.data_set.open_scores(scores)
            }
            Contents::Photos(folder, count) => self.scan.open_photos(&folder, count),
            Contents::Scan(scan) if is_new || self.scan.is_about(&scan.folder) => self.scan.open(scan),
            Contents::Synthesis(synthesis) if is_new || self.synthesis.is_about(&synthesis.folder) => {
                self.synthesis.open(synthesis)
            }
            // The user has turned to another folder.
            _ => {}
        }
    }

    /// Those that are open.
    pub fn folders(&self) -> Vec<PathBuf> {
        let open = self.data_set.folders().chain(self.scan.folder()).chain(self.synthesis.folder());
        open.filter_map(storable).collect()
    }

    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        self.tabs.note(state.view);
        Panel::top("top").show(ui, |ui| self.top_bar.show(ui, state, &self.tabs, &mut self.save));
        Panel::bottom("status").show(ui, |ui| status::show(ui, state));
        Panel::left("inputs").resizable(false).exact_size(312.0).show(ui, |ui| {
            ScrollArea::vertical().show(ui, |ui| {
                self.images.show(ui, state);
                self.sidebar.show(ui, state);
            });
        });
        // At the bottom, so that they move nothing.
        if !state.notices.0.is_empty() && !self.save.is_open() {
            Panel::bottom("notices").resizable(false).show(ui, |ui| status::notices(ui, state));
        }
        // After the sliders, so that they act in the frame in which they move.
        state.choose_shown();
        state.sheet = Sheet::default();
        CentralPanel::default_margins().show(ui, |ui| {
            // Its own id, or a notice that appears would renumber the fields and take their focus.
            ui.scope_builder(UiBuilder::new().scope_id(Id::unique("view")), |ui| {
                let area = ScrollArea::vertical().id_salt(Tab::of(state.view).to_string()).auto_shrink(false);
                area.show(ui, |ui| self.show_view(ui, state));
            });
        });
        if std::mem::take(&mut self.answers.wants_recipe) | std::mem::take(&mut self.sidebar.wants_recipe) {
            self.recipe.open(state);
        }
        self.recipe.show(ui.ctx(), state);
        self.save.show(ui.ctx(), state);
        images::drop_hint(ui.ctx());
    }

    fn show_view(&mut self, ui: &mut Ui, state: &mut State) {
        let view = state.view;
        let has_answers = matches!(Tab::of(view), Tab::Compare | Tab::Trace | Tab::Explain);
        if has_answers {
            self.sidebar.focuses_prompt |= self.answers.show(ui, state, view);
        }
        if matches!(Tab::of(view), Tab::Explain | Tab::DataSet | Tab::Chain) {
            view_picker(ui, state);
        }
        match view {
            View::Compare => self.compare(ui, state),
            View::Trace => self.trace.show(ui, state),
            View::Margin => margin::show(ui, state),
            View::Attention => {
                let pass = self.pick_pass(ui, state);
                self.attention.show(ui, state, &pass);
            }
            View::Pixels => {
                let pass = self.pick_pass(ui, state);
                self.pixels.show(ui, state, &pass);
            }
            View::Leakage => self.pairs(ui, state),
            View::Sweep => self.sweep.show(ui, state),
            View::Controls => controls::show(ui, state),
            View::DataSet => self.data_set.show(ui, state),
            View::Scan => self.scan.show(ui, state),
            View::Chain => self.chain.show(ui, state),
            View::Synthesis => self.synthesis.show(ui, state),
        }
        if let Some((shown, _)) = state.selection().filter(|_| has_answers) {
            state.sheet.extend(settings_figure(&shown.comparison.model, &shown.comparison.settings().summary()));
        }
    }

    fn compare(&mut self, ui: &mut Ui, state: &mut State) {
        self.distribution.show(ui, state);
        let Some(shown) = state.shown.clone() else { return };
        ui.separator();
        self.leakage.show(ui, state, false);
        // Last, since all else on screen comes sooner than the other methods' L.
        let others = state.other_answers(&shown.comparison, true);
        if let Some(measured) = state.measured.clone() {
            let with_leaks = others.iter().filter(|other| other.leak.is_some());
            state.sheet.commands.extend(with_leaks.map(|other| Command::probe(&measured, &other.settings)));
        }
    }

    fn pairs(&mut self, ui: &mut Ui, state: &mut State) {
        if state.inputs.pictures.len() > 1 {
            state.sheet.extend(images_figure(&state.inputs.pictures));
        }
        self.leakage.show(ui, state, true);
        self.matrix.show(ui, state);
    }

    fn pick_pass(&mut self, ui: &mut Ui, state: &State) -> Pass {
        let request = state.request();
        let images = request.pictures.len();
        let fits = request.settings.check_fit(images).is_ok();
        let mut passes: Vec<Pass> = if fits { request.recipe().passes() } else { vec![Pass::baseline(images)] };
        self.pass = self.pass.min(passes.len() - 1);
        ui.horizontal_wrapped(|ui| {
            ui.label("Pass");
            for (row, pass) in passes.iter().enumerate() {
                let name = pass.name.to_string();
                let text = widgets::text_job(&name, Style::BODY.with_symbols(), ui.visuals().text_color());
                ui.selectable_value(&mut self.pass, row, text).on_hover_text(pass.description());
            }
        });
        passes.swap_remove(self.pass)
    }
}
