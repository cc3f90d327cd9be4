//! The sweep: what to sweep, its grid, and the answers in the selected and the hovered cell.

use super::study::{starter, tell_changes};
use crate::analysis::{Subject, Sweep};
use crate::figure::{Figure, Target};
use crate::report::CommandLine;
use crate::report::figures::{cell_chart, question_figure, sweep_figure};
use crate::system::counted;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{choice, dimmed, draw, empty_state, note, present_figure};
use crate::ui::state::Study;
use egui::Ui;
use std::sync::Arc;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Choice {
    #[default]
    Answer,
    Word(usize),
    Leakage,
}

/// Grading every cell's answer takes too long for each frame.
struct Graded {
    sweep: Arc<Sweep>,
    selected: Option<(usize, usize)>,
    figure: Figure,
}

#[derive(Default)]
pub struct SweepView {
    choice: Choice,
    graded: Option<Graded>,
}

impl SweepView {
    /// `None` for a word, until there is an answer for it to stand in.
    fn choose_subject(&mut self, ui: &mut Ui, context: &ViewContext) -> Option<Subject> {
        let watched = &context.editor.inputs.watched;
        let words = (0..watched.len()).map(Choice::Word);
        let choices: Vec<Choice> = [Choice::Answer]
            .into_iter()
            .chain(words)
            .chain((context.editor.inputs.pictures.len() > 1).then_some(Choice::Leakage))
            .collect();
        if !choices.contains(&self.choice) {
            self.choice = Choice::Answer;
        }
        choice(ui, &mut self.choice, &choices, |choice| match choice {
            Choice::Answer => "The answer".into(),
            Choice::Word(index) => format!("The word “{}”", watched[index]),
            Choice::Leakage => format!("C with {}", context.editor.settings().spec.label()),
        });
        match self.choice {
            Choice::Answer => Some(Subject::Answer),
            Choice::Word(index) => {
                context.screen.shown_step().map(|(shown, step)| Subject::word(&watched[index], &shown.comparison, step))
            }
            Choice::Leakage => context
                .editor
                .probe_request()
                .map(|probe| Subject::Leakage { pair: context.editor.inputs.pair(), probe: probe.into() }),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext) {
        let heading = ui.horizontal_wrapped(|ui| {
            ui.heading("Sweep");
            self.choose_subject(ui, context)
        });
        let Some(subject) = heading.inner else {
            ui.weak("Press Run first: a word is swept at the selected step of the answer.");
            return;
        };
        let found = context.results.sweep(&subject);
        let current = found.as_ref().filter(|(sweep, changes)| changes.is_empty() && sweep.is_of(&subject));
        let depth = context.runner.service.loaded().map(|model| model.depth);
        let runs = Sweep::runs_for(&context.editor.settings(), &subject, depth);
        let study = Study::Sweep(subject);
        ui.horizontal_wrapped(|ui| match current.map(|(sweep, _)| sweep.runs() - sweep.runs_done()) {
            Some(0) => _ = note(ui, "Click a cell to set the sliders. Watch a word in Compare to sweep it too."),
            Some(left) => starter(ui, context, study, "Resume the sweep", &format!("{} to go.", counted(left, "run"))),
            None => {
                let runs = runs.map_or("One run for each cell".into(), |runs| counted(runs, "run"));
                let size = format!("{runs} of the model. You can stop it, and go on later.");
                starter(ui, context, study, "Run the sweep", &size);
            }
        });
        if let Some((sweep, changes)) = found {
            let is_stale = tell_changes(ui, &changes);
            dimmed(ui, context, is_stale, |ui| self.grid(ui, context, &sweep));
        } else {
            empty_state(ui, "No sweep yet", "Run it to see the result at every setting of the sliders, in one grid.");
        }
    }

    fn figure(&mut self, sweep: &Arc<Sweep>, selected: Option<(usize, usize)>) -> Figure {
        self.graded.take_if(|old| !Arc::ptr_eq(&old.sweep, sweep) || old.selected != selected);
        let grade = || Graded { sweep: sweep.clone(), selected, figure: sweep_figure(sweep, selected) };
        self.graded.get_or_insert_with(grade).figure.clone()
    }

    fn grid(&mut self, ui: &mut Ui, context: &ViewContext, sweep: &Arc<Sweep>) {
        let request = &sweep.request;
        let selected = sweep.cell_of(&context.editor.settings());
        let settings =
            selected.map_or(request.settings.clone(), |(row, column)| sweep.over(row, column, &request.settings));
        context.sheet().extend(question_figure(request));
        context.sheet().commands.push(CommandLine::sweep(sweep, request.with(settings)));
        let drawn = present_figure(ui, context, self.figure(sweep, selected));
        if let Some(Target::Cell { row, column }) = drawn.pointed_at()
            && selected != Some((row, column))
            && let Some(chart) = cell_chart(sweep, (row, column))
        {
            draw(ui, context, &chart);
        }
        if let Some(Target::Cell { row, column }) =
            drawn.clicked().filter(|_| request.settings.spec.method == context.editor.settings().spec.method)
        {
            context.send(Command::SelectCell(sweep.over(row, column, &context.editor.preferences.settings).spec));
        }
    }
}
