//! Where each panel goes, and what each tab holds.

use super::answers::distribution::Distribution;
use super::answers::fix::FixDialog;
use super::answers::{self, answer_rows::AnswerRows};
use super::bars::save::SaveDialog;
use super::bars::status;
use super::bars::tab::{Tab, Tabs, view_picker};
use super::bars::top_bar::TopBar;
use super::chains::chain::ChainView;
use super::chains::synthesis::SynthesisView;
use super::data::audit::AuditView;
use super::data::data_set::DataSet;
use super::data::scan::ScanView;
use super::data::teach::TeachView;
use super::explain::attention::AttentionView;
use super::explain::margin;
use super::explain::pixels::PixelsView;
use super::explain::trace::TraceView;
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
use crate::report::CommandLine;
use crate::report::figures::{images_figure, settings_figure};
use crate::store::View;
use crate::ui::context::ViewContext;
use crate::ui::disk::{Contents, Occasion};
use crate::ui::drawing::Sheet;
use crate::ui::drawing::text_job;
use crate::ui::state::storable;
use egui::{CentralPanel, Id, Panel, ScrollArea, Ui, UiBuilder};
use std::path::PathBuf;

#[derive(Default)]
pub struct Views {
    pub tabs: Tabs,
    top_bar: TopBar,
    pub images: Images,
    pub save: SaveDialog,
    pub recipe: RecipePanel,
    pub fix: FixDialog,
    pub fetch: FetchDialog,
    pub audit: AuditView,
    pub data_set: DataSet,
    /// The pass of "Where it looked" and "What it saw", as its row.
    pass: usize,
    pub sidebar: Sidebar,
    pixels: PixelsView,
    answer_rows: AnswerRows,
    distribution: Distribution,
    trace: TraceView,
    attention: AttentionView,
    leakage: LeakageView,
    matrix: MatrixView,
    sweep: SweepView,
    scan: ScanView,
    teach: TeachView,
    chain: ChainView,
    synthesis: SynthesisView,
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

    /// The bars and the panel on the left.
    pub fn show_panels(&mut self, ui: &mut Ui, context: &ViewContext) {
        self.tabs.note(context.screen.view);
        Panel::top("top").show(ui, |ui| self.top_bar.show(ui, context, &self.tabs));
        Panel::bottom("status").show(ui, |ui| status::show(ui, context));
        Panel::left("inputs").resizable(false).exact_size(312.0).show(ui, |ui| {
            ScrollArea::vertical().show(ui, |ui| {
                self.images.show(ui, context);
                self.sidebar.show(ui, context);
            });
        });
        // At the bottom, so that they move nothing.
        if !context.notices.0.is_empty() && !self.save.is_open() {
            Panel::bottom("notices").resizable(false).show(ui, |ui| status::notices(ui, context));
        }
    }

    /// The open view, and the dialogs above it.
    pub fn show_centre(&mut self, ui: &mut Ui, context: &ViewContext) {
        *context.sheet() = Sheet::default();
        CentralPanel::default_margins().show(ui, |ui| {
            // Its own id, or a notice that appears would renumber the fields and take their focus.
            ui.scope_builder(UiBuilder::new().scope_id(Id::unique("view")), |ui| {
                let area = ScrollArea::vertical().id_salt(Tab::of(context.screen.view).to_string()).auto_shrink(false);
                area.show(ui, |ui| self.show_view(ui, context));
            });
        });
        self.recipe.show(ui.ctx(), context);
        self.fix.show(ui.ctx(), context);
        self.fetch.show(ui.ctx(), context);
        self.save.show(ui.ctx(), context);
        images::drop_hint(ui.ctx());
    }

    fn show_view(&mut self, ui: &mut Ui, context: &ViewContext) {
        let view = context.screen.view;
        match (&context.runner.server, view) {
            (None, _) | (_, View::Audit | View::Teach) => {}
            (Some(server), View::Compare) => return answers::server::show(ui, context, server),
            (Some(server), _) => return answers::server::needs_the_weights(ui, context, server),
        }
        let has_answers = matches!(Tab::of(view), Tab::Compare | Tab::Trace | Tab::Explain);
        if has_answers {
            answers::panel::show(ui, context, &mut self.answer_rows);
        }
        if matches!(Tab::of(view), Tab::Explain | Tab::Test | Tab::DataSet | Tab::Chain) {
            view_picker(ui, context);
        }
        match view {
            View::Compare => self.compare(ui, context),
            View::Trace => self.trace.show(ui, context),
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
        if let Some((shown, _)) = context.screen.shown_step().filter(|_| has_answers) {
            context.sheet().extend(settings_figure(&shown.comparison.model, &shown.comparison.settings().summary()));
        }
    }

    fn compare(&mut self, ui: &mut Ui, context: &ViewContext) {
        self.distribution.show(ui, context);
        let Some(comparison) = context.screen.comparison() else { return };
        ui.separator();
        self.leakage.show(ui, context);
        // Last, since all else on screen comes sooner than the other methods' L.
        let others = context.results.other_answers(comparison, context.results.demand_after(comparison));
        if let Some(measured) = &context.screen.measured {
            let with_leaks = others.iter().filter(|other| other.leak.is_some());
            context.sheet().commands.extend(with_leaks.map(|other| CommandLine::probe(measured, &other.settings)));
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
            for (row, pass) in passes.iter().enumerate() {
                let name = pass.name.to_string();
                let text = text_job(&name, Style::BODY.with_symbols(), ui.visuals().text_color());
                ui.selectable_value(&mut self.pass, row, text).on_hover_text(pass.description());
            }
        });
        passes.swap_remove(self.pass)
    }
}
