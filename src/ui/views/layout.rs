//! Where each panel goes, and what each tab holds.

use super::answers;
use super::answers::distribution::Distribution;
use super::answers::fix::FixDialog;
use super::answers::panel::AnswersPanel;
use super::answers::score_line::ScoreLine;
use super::bars::preferences::SettingsDialog;
use super::bars::save::SaveDialog;
use super::bars::status;
use super::bars::tab::{Tab, Tabs, view_tabs};
use super::bars::top_bar::TopBar;
use super::chains::chain::ChainView;
use super::chains::synthesis::SynthesisView;
use super::data::audit::AuditView;
use super::data::data_set::DataSet;
use super::data::scan::ScanView;
use super::data::teach::TeachView;
use super::explain::attention::AttentionView;
use super::explain::heads::HeadsView;
use super::explain::margin;
use super::explain::pixels::PixelsView;
use super::explain::trace::TraceView;
use super::inputs::enlarged::Enlarged;
use super::inputs::examples;
use super::inputs::fetch::FetchDialog;
use super::inputs::images::{self, Images};
use super::inputs::recipe::RecipePanel;
use super::inputs::sidebar::Sidebar;
use super::studies::controls;
use super::studies::leakage::LeakageView;
use super::studies::matrix::MatrixView;
use super::studies::sweep::SweepView;
use crate::figure::Style;
use crate::method::{Pass, Recipe};
use crate::report::figures::{images_figure, settings_figure};
use crate::store::View;
use crate::ui::context::ViewContext;
use crate::ui::disk::{Contents, Occasion};
use crate::ui::drawing::{GAP, MARGIN, Sheet, colour, palette, text_job, toggles, with_hint};
use crate::ui::state::storable;
use egui::{CentralPanel, Color32, Frame, Id, Panel, ScrollArea, Ui, UiBuilder, vec2};
use std::path::PathBuf;

const SIDEBAR_WIDTH: f32 = 280.0;

#[derive(Default)]
pub struct Views {
    pub tabs: Tabs,
    top_bar: TopBar,
    pub images: Images,
    pub save: SaveDialog,
    pub settings: SettingsDialog,
    pub enlarged: Enlarged,
    pub recipe: RecipePanel,
    pub fix: FixDialog,
    pub fetch: FetchDialog,
    pub audit: AuditView,
    pub data_set: DataSet,
    /// The pass of "Where it looked" and "What it saw", as its row.
    pass: usize,
    pub sidebar: Sidebar,
    pixels: PixelsView,
    answers: AnswersPanel,
    score_line: ScoreLine,
    distribution: Distribution,
    trace: TraceView,
    heads: HeadsView,
    attention: AttentionView,
    leakage: LeakageView,
    matrix: MatrixView,
    sweep: SweepView,
    scan: ScanView,
    teach: TeachView,
    chain: ChainView,
    synthesis: SynthesisView,
}

fn has_answers(view: View) -> bool {
    matches!(Tab::of(view), Tab::Compare | Tab::Trace)
}

impl Views {
    pub fn open_folder(&mut self, contents: Contents, occasion: Occasion) {
        let is_new = occasion != Occasion::Refreshed;
        let is_audit = contents.view() == View::Audit;
        match contents {
            Contents::Scores(scores) if is_audit && (is_new || self.audit.is_about(&scores.folder)) => {
                self.audit.open(scores)
            }
            Contents::Data(path, layout, encoding) => self.data_set.open_data(path, layout, encoding),
            Contents::Undecoded(path, cause) => self.data_set.ask_for_encoding(path, cause),
            Contents::Scores(scores) if !is_audit && (is_new || self.data_set.is_about(&scores.folder)) => {
                self.data_set.open_scores(scores)
            }
            Contents::Photos(folder, count) => self.scan.open_photos(&folder, count),
            Contents::Scan(scan) if is_new || self.scan.is_about(&scan.folder) => self.scan.open(scan),
            Contents::Synthesis(synthesis) if is_new || self.synthesis.is_about(&synthesis.folder) => {
                self.synthesis.open(synthesis)
            }
            Contents::Teaching(teaching) if is_new || self.teach.is_about(&teaching.folder) => {
                self.teach.open(*teaching)
            }
            // The user has turned to another folder.
            _ => {}
        }
    }

    /// The folders that are open.
    pub fn folders(&self) -> Vec<PathBuf> {
        let open =
            self.data_set.folders().chain(self.audit.folder()).chain(self.scan.folder()).chain(self.synthesis.folder());
        open.chain(self.teach.folder()).filter_map(storable).collect()
    }

    /// Whether a dialog has the keyboard.
    pub fn has_dialog(&self) -> bool {
        self.save.is_open() || self.settings.is_open || self.fix.is_open || self.enlarged.is_open()
    }

    /// The bars and the panel on the left.
    pub fn show_panels(&mut self, ui: &mut Ui, context: &ViewContext) {
        self.tabs.note(context.screen.view);
        let panel = Frame::new().fill(colour(palette(ui).panel));
        let bar = panel.inner_margin(vec2(MARGIN, 3.0));
        Panel::top("top").frame(bar).show(ui, |ui| self.top_bar.show(ui, context, &self.tabs));
        Panel::bottom("status").frame(bar).show(ui, |ui| status::show(ui, context));
        Panel::left("inputs").frame(panel.inner_margin(MARGIN)).resizable(false).exact_size(SIDEBAR_WIDTH).show(
            ui,
            |ui| {
                ScrollArea::vertical().show(ui, |ui| {
                    examples::show(ui, context);
                    self.images.show(ui, context);
                    self.sidebar.show(ui, context);
                });
            },
        );
        // At the bottom, so that they move nothing.
        if !context.notices.0.is_empty() && !self.save.is_open() {
            let frame = panel.inner_margin(vec2(MARGIN, GAP));
            Panel::bottom("notices").frame(frame).resizable(false).show(ui, |ui| status::notices(ui, context));
        }
    }

    /// The open view, and the dialogs above it.
    pub fn show_centre(&mut self, ui: &mut Ui, context: &ViewContext) {
        *context.sheet() = Sheet::default();
        let frame = Frame::new().fill(colour(palette(ui).paper)).inner_margin(vec2(MARGIN, GAP));
        CentralPanel::default().frame(frame).show(ui, |ui| {
            // Its own id, or a notice that appears would renumber the fields and take their focus.
            ui.scope_builder(UiBuilder::new().scope_id(Id::unique("view")), |ui| self.show_tab(ui, context));
        });
        self.recipe.show(ui.ctx(), context);
        self.fix.show(ui.ctx(), context);
        self.fetch.show(ui.ctx(), context);
        self.enlarged.show(ui.ctx(), context);
        self.settings.show(ui.ctx(), context);
        self.save.show(ui.ctx(), context);
        images::drop_hint(ui.ctx());
    }

    /// The view scrolls between its tabs and, in Compare, the leakage score.
    fn show_tab(&mut self, ui: &mut Ui, context: &ViewContext) {
        let (view, is_local) = (context.screen.view, context.runner.server.is_none());
        view_tabs(ui, context);
        let shown = context.screen.shown_step().filter(|_| is_local);
        let has_score = view == View::Compare && shown.is_some();
        let room = ui.available_height() - if has_score { self.score_line.height } else { 0.0 };
        // Each example starts at its verdict.
        let page = (view.to_string(), context.results.example().map(|example| example.to_string()));
        ScrollArea::vertical().id_salt(page).auto_shrink(false).max_height(room).show(ui, |ui| {
            ui.add_space(GAP);
            self.show_view(ui, context)
        });
        if has_score {
            self.score_line.show(ui, context);
        }
        if let Some((shown, _)) = shown.filter(|_| has_answers(view)) {
            context.sheet().extend(settings_figure(&shown.comparison.model, &shown.comparison.settings().summary()));
        }
    }

    fn show_view(&mut self, ui: &mut Ui, context: &ViewContext) {
        let view = context.screen.view;
        match (&context.runner.server, view) {
            (None, _) | (_, View::Audit | View::Teach) => {}
            (Some(server), View::Compare) => return answers::server::show(ui, context, server),
            (Some(server), _) => return answers::server::needs_the_weights(ui, context, server),
        }
        if has_answers(view) {
            self.answers.show(ui, context);
            if context.screen.shown_step().is_none() && view != View::Pixels {
                return;
            }
        }
        match view {
            View::Compare => self.distribution.show(ui, context),
            View::Trace => self.trace.show(ui, context),
            View::Heads => self.heads.show(ui, context),
            View::Margin => margin::show(ui, context),
            View::Attention => {
                let pass = self.pick_pass(ui, context);
                self.attention.show(ui, context, &pass);
            }
            View::Pixels => {
                let pass = self.pick_pass(ui, context);
                self.pixels.show(ui, context, &pass);
            }
            View::Leakage => self.pairs(ui, context),
            View::Sweep => self.sweep.show(ui, context),
            View::Controls => controls::show(ui, context),
            View::Audit => self.audit.show(ui, context),
            View::Teach => self.teach.show(ui, context),
            View::DataSet => self.data_set.show(ui, context),
            View::Scan => self.scan.show(ui, context),
            View::Chain => self.chain.show(ui, context),
            View::Synthesis => self.synthesis.show(ui, context),
        }
    }

    fn pairs(&mut self, ui: &mut Ui, context: &ViewContext) {
        if context.editor.inputs.pictures.len() > 1 {
            context.sheet().extend(images_figure(&context.editor.inputs.pictures));
        }
        self.leakage.show(ui, context);
        self.matrix.show(ui, context);
    }

    fn pick_pass(&mut self, ui: &mut Ui, context: &ViewContext) -> Pass {
        let request = context.editor.request();
        let mut passes = request.plan().unwrap_or(Recipe::baseline(request.pictures.len())).passes();
        self.pass = self.pass.min(passes.len() - 1);
        ui.horizontal_wrapped(|ui| {
            ui.label("Pass");
            let name = |pass: &Pass| text_job(&pass.name.to_string(), Style::BODY.with_symbols(), Color32::PLACEHOLDER);
            let options = passes.iter().enumerate().map(|(row, pass)| (name(pass), row == self.pass));
            for (row, toggle) in toggles(ui, options).into_iter().enumerate() {
                if with_hint(toggle, &passes[row].description()).clicked() {
                    self.pass = row;
                }
            }
        });
        passes.swap_remove(self.pass)
    }
}
