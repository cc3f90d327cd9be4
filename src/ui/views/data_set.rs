//! The Data set tab: start a run, and read its figures.

use super::data_rows::DataRows;
use super::leakage::shares;
use super::widgets::{choice, colour, field, named, note, path_field, warning};
use crate::analysis::{Settings, Values};
use crate::batch::eval::{Approach, EvalRequest, Group, Metric, Task, Totals};
use crate::dataset::Layout;
use crate::method::{Parameter, PassName};
use crate::report::{Table, pass_colour};
use crate::service::LongRun;
use crate::ui::files;
use crate::ui::files::{Dialog, typed_paths};
use crate::ui::folders::Scores;
use crate::ui::state::State;
use egui::{Button, DragValue, Grid, ScrollArea, TextEdit, Ui};
use egui_plot::{Legend, MarkerShape, Plot, Points};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// More points than this would slow the frame, so the plot takes every n-th.
const MAX_POINTS: usize = 1500;

#[derive(Default)]
pub struct DataSet {
    path: String,
    setup: Option<Setup>,
    scores: Option<Arc<Scores>>,
    rows: DataRows,
}

struct Setup {
    data: PathBuf,
    layout: Layout,
    task: Task,
    out: String,
    /// 0 is all.
    limit: usize,
    category: String,
    with_chain: bool,
}

impl DataSet {
    pub fn open_data(&mut self, data: PathBuf, layout: Layout) {
        let task = if layout.has_pairs() { Task::Leakage } else { Task::Qa };
        let mut setup =
            Setup { data, layout, task, out: String::new(), limit: 0, category: String::new(), with_chain: false };
        setup.name_folder();
        self.setup = Some(setup);
        self.scores = None;
    }

    pub fn is_about(&self, folder: &Path) -> bool {
        match &self.setup {
            Some(setup) => typed_paths(&setup.out) == [folder],
            None => self.scores.as_ref().is_some_and(|scores| scores.folder == folder),
        }
    }

    pub fn open_scores(&mut self, scores: Arc<Scores>) {
        self.setup.take_if(|setup| typed_paths(&setup.out).first() != Some(&scores.folder));
        self.rows.forget_order();
        self.scores = Some(scores);
    }

    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        ui.horizontal(|ui| {
            ui.heading("Data set");
            if let Some(path) = path_field(
                ui,
                &mut self.path,
                "A data file or folder, or a results folder; then Enter",
                "Data or results",
            ) {
                state.files.send(files::Task::OpenFolder(path));
            }
            for (name, dialog) in [("File…", Dialog::Open), ("Folder…", Dialog::DataFolder)] {
                if ui.button(name).clicked() {
                    state.files.ask(dialog);
                }
            }
        });
        if let Some(setup) = &mut self.setup {
            setup.show(ui, state);
        }
        match self.scores.clone() {
            Some(scores) => {
                figures(ui, state, &scores);
                ui.separator();
                self.rows.show(ui, state, &scores);
            }
            None if self.setup.is_some() => {}
            None => {
                ui.label("One pair is an anecdote. Open a data set to get L, C or accuracy with intervals, and the case behind each figure.");
                note(
                    ui,
                    "A CSV with the columns image_0, image_1, caption_0 and caption_1 will do. So will Winoground, VisMin, Mantis-Eval, MuirBench, NLVR2, BLINK, MMIU, MIRB and MVBench, as downloaded. With words_0 and words_1, the describe task also judges the answers.",
                );
            }
        }
    }
}

impl Setup {
    fn name_folder(&mut self) {
        let stem = self.data.file_stem().unwrap_or_default().display();
        self.out = self.data.with_file_name(format!("{stem}-{}", self.task)).display().to_string();
    }

    fn show(&mut self, ui: &mut Ui, state: &mut State) {
        ui.horizontal_wrapped(|ui| {
            ui.label(format!("{} ({}). Task", self.data.file_name().unwrap_or_default().display(), self.layout.name()));
            let tasks =
                if self.layout.has_pairs() { &[Task::Leakage, Task::Describe, Task::Match][..] } else { &[Task::Qa] };
            if choice(ui, &mut self.task, tasks, |task| task.to_string()) {
                self.name_folder();
            }
            let label = ui.label("Row limit");
            let limit = DragValue::new(&mut self.limit)
                .custom_formatter(|rows, _| if rows == 0.0 { "none".into() } else { rows.to_string() });
            ui.add(limit).labelled_by(label.id);
            field(
                ui,
                TextEdit::singleline(&mut self.category).hint_text("every category").desired_width(110.0),
                "Category",
            );
            if !self.task.asks_about_each_image() {
                ui.checkbox(&mut self.with_chain, "Also score the chain");
            }
        });
        ui.horizontal(|ui| {
            let button = ui.add_enabled(state.service.background.is_none(), Button::new("Score the rows"));
            let pressed = button
                .on_hover_text(
                    "With the model, the system prompt and the settings on the left. A run that was stopped resumes.",
                )
                .clicked();
            ui.label("into");
            field(ui, TextEdit::singleline(&mut self.out).desired_width(f32::INFINITY), "Results folder");
            if let Some(out) = typed_paths(&self.out).pop().filter(|_| pressed) {
                let with_chain = self.with_chain && !self.task.asks_about_each_image();
                let own_values = self.own_methods(state);
                let usual = [Approach::FOCUS, Approach::VCD].into_iter().chain(with_chain.then_some(Approach::CHAIN));
                let request = EvalRequest {
                    system: state.inputs.system.clone(),
                    task: Some(self.task),
                    methods: usual.chain(own_values.keys().copied()).collect(),
                    own_values,
                    category: Some(self.category.trim().to_owned()).filter(|category| !category.is_empty()),
                    limit: Some(self.limit).filter(|&limit| limit > 0),
                    fixed_order: state.preferences.fixed_order,
                    ..EvalRequest::new(self.data.clone(), out, state.focus_settings())
                };
                state.start_background(LongRun::evaluate(request), state.focus_settings());
            }
        });
        let own: Vec<String> = self.own_methods(state).keys().map(|approach| approach.label()).collect();
        let own = if own.is_empty() { "any method that you add there".into() } else { own.join(", ") };
        note(ui, format!("Scores the baseline, FOCUS and the VCD variant, and from Compare: {own}."));
        ui.separator();
    }

    /// The methods of the Compare tab beside FOCUS that the task can score, each with its values.
    fn own_methods(&self, state: &State) -> BTreeMap<Approach, Values> {
        let recipe = state.focus_settings().own_recipe;
        let fits = |own: &Settings| {
            (self.task.asks_about_each_image() || !own.takes(Parameter::Target))
                && own.recipe_in_use().is_none_or(|used| Some(used) == recipe)
        };
        let with_values = |own: Settings| (Approach::of(own.method, own.labels), Values::of(&own));
        state
            .methods()
            .into_iter()
            .filter(fits)
            .map(with_values)
            .filter(|(approach, _)| *approach != Approach::FOCUS)
            .collect()
    }
}

fn table(ui: &mut Ui, table: &Table) {
    ui.strong(&table.title);
    ScrollArea::horizontal().id_salt(&table.title).show(ui, |ui| {
        Grid::new(&table.title).striped(true).spacing([14.0, 2.0]).show(ui, |ui| {
            for cells in table.texts(str::to_owned) {
                cells.into_iter().for_each(|cell| _ = ui.label(cell));
                ui.end_row();
            }
        });
    });
}

fn figures(ui: &mut Ui, state: &mut State, scores: &Scores) {
    let report = &scores.report;
    let plan = &scores.results.plan;
    note(ui, report.heading.join(" "));
    if let Some((tuned, _)) = &scores.results.tuning {
        let chosen: Vec<String> =
            tuned.methods.iter().map(|(approach, values)| format!("{} at {values}", approach.label())).collect();
        if ui.button(format!("Adopt the tuned settings: {}", chosen.join("; "))).clicked() {
            state.adopt_methods(plan);
            state.resume();
        }
    }
    let shown = match scores.results.summary.all.methods.get(&Approach::BASELINE) {
        Some(baseline) if plan.task == Task::Leakage => {
            let values = |totals: &Totals, metrics: [Metric; 3]| {
                metrics.map(|metric| totals.figure(plan.task, metric, false).value)
            };
            let methods = scores
                .results
                .summary
                .all
                .methods
                .iter()
                .map(|(approach, totals)| (approach.label(), values(totals, Metric::CHOICES)));
            ui.horizontal_top(|ui| {
                ui.vertical(|ui| {
                    shares(
                        ui,
                        400.0,
                        &[("alone".to_owned(), values(baseline, Metric::CHOICES_ALONE))]
                            .into_iter()
                            .chain(methods)
                            .collect::<Vec<_>>(),
                    );
                    headlines(ui, &scores.results.summary.all);
                });
                scatter(ui, scores);
            });
            0
        }
        _ if plan.task == Task::Describe => report.tables.len().min(4),
        _ => 2,
    };
    report.tables.iter().take(shown).for_each(|each| table(ui, each));
    note(ui, report.notes.join(" "));
    report.warnings.iter().for_each(|text| warning(ui, text));
    ui.collapsing("More tables", |ui| report.tables.iter().skip(shown).for_each(|each| table(ui, each)));
}

/// Each method's figures, under the baseline's.
fn headlines(ui: &mut Ui, all: &Group) {
    let figures = [("L", Metric::LeakShare), ("C", Metric::C), ("Pooled C", Metric::PooledC)];
    Grid::new("headlines").spacing([14.0, 2.0]).show(ui, |ui| {
        ui.weak("");
        figures.into_iter().for_each(|(name, _)| _ = ui.weak(name));
        ui.end_row();
        for (approach, totals) in &all.methods {
            ui.label(approach.label());
            for (name, metric) in figures {
                let figure = totals.has(metric, false).then(|| totals.figure(Task::Leakage, metric, false));
                let text = figure.map_or("none".into(), |figure| figure.text(metric.is_difference(), 1));
                named(ui.strong(&text), egui::Role::Label, format!("{}'s {name} {text}", approach.label()));
            }
            ui.end_row();
        }
    });
}

fn scatter(ui: &mut Ui, scores: &Scores) {
    let rows =
        scores.rows.iter().step_by(scores.rows.len().div_ceil(MAX_POINTS).max(1)).filter_map(|row| row.scored.as_ref());
    let points = |approach| {
        rows.clone()
            .filter_map(|row| Some([row.similarity?, 100.0 * row.score(approach, Metric::C)]))
            .collect::<Vec<_>>()
    };
    let plot = Plot::new("C against similarity")
        .height(210.0)
        .x_axis_label(scores.results.similarity_name())
        .y_axis_label("A row's C");
    // A single row would leave the axis without a scale.
    let first = rows.clone().find_map(|row| row.similarity).unwrap_or(0.5);
    let plot = plot.include_x(first - 0.005).include_x(first + 0.005);
    let response = plot.legend(Legend::default()).allow_scroll(false).include_y(0.0).show(ui, |plot| {
        let series = [
            (Approach::BASELINE, MarkerShape::Circle, 5.5, pass_colour(Some(&PassName::Baseline))),
            (Approach::FOCUS, MarkerShape::Diamond, 4.5, pass_colour(None)),
        ];
        for (approach, shape, radius, ink) in series {
            plot.points(Points::new(approach.label(), points(approach)).shape(shape).radius(radius).color(colour(ink)));
        }
    });
    named(response.response, egui::Role::Image, "Each row's C against its images' similarity");
}
