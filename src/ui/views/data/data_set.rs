//! A data set: start a run, and read its figures.

use super::data_preview::DataPreview;
use super::data_rows::DataRows;
use super::encoding;
use crate::analysis::Settings;
use crate::batch::eval::{Approach, EvalRequest, Task};
use crate::dataset::{AnswerForm, Encoding, Layout, ReadingOptions};
use crate::error::Error;
use crate::figure::Figure;
use crate::method::{Domain, MethodSpec, Parameter, Values};
use crate::report::CommandLine;
use crate::report::figures::{further_tables, scores_figure};
use crate::service::LongRun;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{Dialog, DiskTask, Scores, typed_paths};
use crate::ui::drawing::{choice, empty_state, line_field, note, path_field, present_figure, warning};
use crate::ui::views::bars::place::{long_run_note, long_run_start};
use egui::{ComboBox, DragValue, TextureHandle, Ui};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use strum::VariantArray;

#[derive(Default)]
pub struct DataSet {
    path: String,
    setup: Option<Setup>,
    /// A table that waits for its encoding, with why it could not be read.
    undecoded: Option<(PathBuf, Error)>,
    scores: Option<Arc<Scores>>,
    figure: Figure,
    more_tables: Figure,
    rows: DataRows,
    pub preview: DataPreview,
}

struct Setup {
    data: PathBuf,
    layout: Layout,
    task: Task,
    out: String,
    /// 0 is all.
    limit: usize,
    category: String,
    reading: ReadingOptions,
    with_chain: bool,
}

impl DataSet {
    pub fn open_data(&mut self, data: PathBuf, layout: Layout, encoding: Option<Encoding>) {
        let task = Task::fitting(layout)[0];
        let mut setup = Setup {
            data,
            layout,
            task,
            out: String::new(),
            limit: 0,
            category: String::new(),
            reading: ReadingOptions { encoding, ..ReadingOptions::default() },
            with_chain: false,
        };
        setup.name_folder();
        self.setup = Some(setup);
        self.undecoded = None;
        self.scores = None;
        self.preview.forget();
    }

    pub fn ask_for_encoding(&mut self, data: PathBuf, cause: Error) {
        *self = Self { undecoded: Some((data, cause)), ..Self::default() };
    }

    pub fn is_about(&self, folder: &Path) -> bool {
        match &self.setup {
            Some(setup) => typed_paths(&setup.out) == [folder],
            None => self.scores.as_ref().is_some_and(|scores| scores.folder == folder),
        }
    }

    pub fn open_scores(&mut self, scores: Arc<Scores>) {
        self.setup.take_if(|setup| typed_paths(&setup.out).first() != Some(&scores.folder));
        self.undecoded = None;
        self.rows.open(&scores.results.plan.data);
        self.figure = scores_figure(&scores.results, &scores.report, &scores.rows);
        self.more_tables = further_tables(&scores.results, &scores.report);
        self.scores = Some(scores);
    }

    /// The data, and then its results.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.setup.iter().map(|setup| &*setup.data).chain(self.scores.iter().map(|scores| &*scores.folder))
    }

    pub fn add_previews(&mut self, data: &Path, row: usize, previews: Vec<TextureHandle>) {
        self.rows.add_previews(data, row, previews);
    }

    fn figures(&self, ui: &mut Ui, context: &ViewContext, scores: &Scores) {
        if let Some((tuned, _)) = &scores.results.tuning {
            let chosen: Vec<String> =
                tuned.methods.iter().map(|(approach, values)| format!("{} at {values}", approach.label())).collect();
            if ui.button(format!("Adopt the tuned settings: {}", chosen.join("; "))).clicked() {
                context.send(Command::AdoptMethods(scores.results.plan.clone().into()));
            }
        }
        present_figure(ui, context, self.figure.clone());
        ui.collapsing("More tables", |ui| present_figure(ui, context, self.more_tables.clone()));
        context.sheet().commands.push(CommandLine::report(&scores.folder));
    }

    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        ui.horizontal(|ui| {
            ui.label("Open");
            let hint = "A data file or folder, or a results folder; then Enter";
            if let Some(path) = path_field(ui, &mut self.path, hint, "Data or results") {
                context.send(Command::Disk(DiskTask::OpenFolder(path)));
            }
            for (name, dialog) in [("File…", Dialog::Open), ("Folder…", Dialog::DataFolder)] {
                if ui.button(name).clicked() {
                    context.send(Command::Ask(dialog));
                }
            }
        });
        if let Some(setup) = &mut self.setup {
            setup.show(ui, context);
        }
        match self.scores.clone() {
            Some(scores) => {
                self.figures(ui, context, &scores);
                ui.separator();
                self.rows.show(ui, context, &scores);
            }
            None if let Some(setup) = &self.setup => self.preview.show(ui, context, setup.rows(context)),
            None if let Some((data, cause)) = &self.undecoded => {
                warning(ui, format!("{cause}."));
                ui.horizontal(|ui| encoding::menu(ui, context, data, None));
            }
            None => empty_state(
                ui,
                "One pair is an anecdote. Open a data set.",
                "It gives L, C or accuracy with intervals, and the case behind each figure. A CSV or workbook with the columns \
                image_0, image_1, caption_0 and caption_1 will do. So will Winoground, VisMin, Mantis-Eval, MuirBench, NLVR2, BLINK, \
                MMIU, MIRB and MVBench, as downloaded. With words_0 and words_1, the describe task also judges the answers.",
            ),
        }
    }
}

impl Setup {
    fn name_folder(&mut self) {
        let stem = self.data.file_stem().unwrap_or_default().display();
        self.out = self.data.with_file_name(format!("{stem}-{}", self.task)).display().to_string();
    }

    /// All that decides which rows are asked, and how.
    fn rows(&self, context: &ViewContext) -> EvalRequest {
        EvalRequest {
            system: context.editor.inputs.system.clone(),
            task: Some(self.task),
            category: Some(self.category.trim().to_owned()).filter(|category| !category.is_empty()),
            limit: Some(self.limit).filter(|&limit| limit > 0),
            reading: self.reading,
            ..EvalRequest::new(self.data.clone(), PathBuf::new(), Settings::default())
        }
    }

    fn choose_answer_form(&mut self, ui: &mut Ui) {
        let name = |form: Option<AnswerForm>| form.map_or("letter, else text".into(), |form| form.to_string());
        let label = ui.label("Answers").on_hover_text("How the answers name an option, as --answers says it. index0 counts the options from 0, and index1 from 1.");
        let menu = ComboBox::from_id_salt("answers").selected_text(name(self.reading.answers)).show_ui(ui, |ui| {
            for form in [None].into_iter().chain(AnswerForm::VARIANTS.iter().copied().map(Some)) {
                ui.selectable_value(&mut self.reading.answers, form, name(form));
            }
        });
        menu.response.labelled_by(label.id);
    }

    fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        ui.horizontal_wrapped(|ui| {
            ui.label(format!("{} ({}). Task", self.data.file_name().unwrap_or_default().display(), self.layout.name()));
            if choice(ui, &mut self.task, Task::fitting(self.layout), |task| task.to_string()) {
                self.name_folder();
            }
            let label = ui.label("Row limit");
            let limit = DragValue::new(&mut self.limit)
                .custom_formatter(|rows, _| if rows == 0.0 { "none".into() } else { rows.to_string() });
            ui.add(limit).labelled_by(label.id);
            line_field(ui, &mut self.category, "every category", 110.0, "Category");
            if self.layout.takes_answer_forms() {
                self.choose_answer_form(ui);
                ui.checkbox(&mut self.reading.any_answer, "Any listed answer").on_hover_text(
                    "Where an answer lists several options or numbers, any one of them is right, as with --any-answer.",
                );
            }
            if self.reading.encoding.is_some() {
                encoding::menu(ui, context, &self.data, self.reading.encoding);
            }
            if self.task == Task::Check {
                ui.checkbox(&mut self.reading.fetches_images, "Fetch images from the web");
            } else if !self.task.asks_about_each_image() {
                ui.checkbox(&mut self.with_chain, "Also score the chain");
            }
        });
        ui.horizontal(|ui| {
            if let Some(out) = long_run_start(ui, context, "Score the rows", &mut self.out, "Results folder") {
                let with_chain = self.with_chain && !self.task.asks_about_each_image();
                let own_values = self.own_methods(context);
                let usual = [Approach::FOCUS, Approach::VCD].into_iter().chain(with_chain.then_some(Approach::CHAIN));
                let methods = usual.chain(own_values.keys().copied()).filter(|_| self.task != Task::Check).collect();
                let request = EvalRequest {
                    out,
                    methods,
                    own_values,
                    fixed_order: context.editor.preferences.fixed_order,
                    settings: context.editor.focus_settings(),
                    ..self.rows(context)
                };
                context.send(Command::StartLongRun(LongRun::evaluate(request), context.editor.focus_settings()));
            }
        });
        long_run_note(ui, context, "eval");
        let own: Vec<String> = self.own_methods(context).keys().map(|approach| approach.label()).collect();
        let own = if own.is_empty() { "any method that you add there".into() } else { own.join(", ") };
        match self.task {
            Task::Check => note(ui, "Checks the baseline's answer to each request, and ranks the leaks."),
            _ => note(ui, format!("Scores the baseline, FOCUS and the VCD variant, and from Compare: {own}.")),
        };
        ui.separator();
    }

    /// The methods of the Compare tab beside FOCUS that the task can score, each with its values.
    fn own_methods(&self, context: &ViewContext) -> BTreeMap<Approach, Values> {
        let shared = context.editor.focus_settings().spec;
        let fits = |own: &MethodSpec| {
            self.task != Task::Check
                && (self.task.asks_about_each_image() || !own.takes(Parameter::Target))
                && own.recipe_in_use().is_none_or(|used| Some(used) == shared.own_recipe.as_ref())
        };
        let with_values = |own: MethodSpec| {
            let values = own.effective().values;
            let departs =
                |parameter: Parameter| parameter.is_searched() || values.get(parameter) != shared.values.get(parameter);
            let is_kept = |parameter: Parameter| {
                own.takes(parameter) && parameter.domain() != Domain::Image && departs(parameter)
            };
            (Approach::of(own.method, own.labels), values.only(is_kept))
        };
        let methods = context.editor.methods().into_iter().filter(fits).map(with_values);
        methods.filter(|(approach, _)| *approach != Approach::FOCUS).collect()
    }
}
