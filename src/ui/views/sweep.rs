//! The Sweep tab: what to sweep, its grid, and the answers in the selected and the hovered cell.

use super::drawn::{dimmed, draw, present_figure};
use super::study::{starter, tell_changes};
use super::widgets::{choice, note};
use crate::analysis::{Subject, Sweep};
use crate::figure::{Figure, Target};
use crate::report::Command;
use crate::report::figures::{cell_chart, question_figure, sweep_figure};
use crate::system::counted;
use crate::ui::state::{State, Study};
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
    asked: Vec<usize>,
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
    fn choose_subject(&mut self, ui: &mut Ui, state: &State) -> Option<Subject> {
        let watched = &state.inputs.watched;
        let words = (0..watched.len()).map(Choice::Word);
        let choices: Vec<Choice> = [Choice::Answer]
            .into_iter()
            .chain(words)
            .chain((state.inputs.pictures.len() > 1).then_some(Choice::Leakage))
            .collect();
        if !choices.contains(&self.choice) {
            self.choice = Choice::Answer;
        }
        choice(ui, &mut self.choice, &choices, |choice| match choice {
            Choice::Answer => "The answer".into(),
            Choice::Word(index) => format!("The word “{}”", watched[index]),
            Choice::Leakage => format!("C with {}", state.settings().label()),
        });
        match self.choice {
            Choice::Answer => Some(Subject::Answer),
            Choice::Word(index) => {
                state.selection().map(|(shown, step)| Subject::word(&watched[index], &shown.comparison, step))
            }
            Choice::Leakage => {
                state.probe_request(state.pair).map(|probe| Subject::Leakage { pair: state.pair, probe: probe.into() })
            }
        }
    }

    pub fn show(&mut self, ui: &mut Ui, state: &mut State) {
        let heading = ui.horizontal_wrapped(|ui| {
            ui.heading("Sweep");
            self.choose_subject(ui, state)
        });
        let Some(subject) = heading.inner else {
            ui.weak("Press Run first: a word is swept at the selected step of the answer.");
            return;
        };
        let found = state.sweep(&subject);
        let current = found.as_ref().filter(|(sweep, changes)| changes.is_empty() && sweep.is_of(&subject));
        let runs = Sweep::runs_for(&state.settings(), &subject, state.service.loaded().map(|model| model.depth));
        ui.horizontal_wrapped(|ui| match current.map(|(sweep, _)| sweep.runs() - sweep.runs_done()) {
            Some(0) => _ = note(ui, "Click a cell to set the sliders. Watch a word in Compare to sweep it too."),
            Some(left) => starter(
                ui,
                state,
                Study::Sweep(subject),
                "Resume the sweep",
                &format!("{} to go.", counted(left, "run")),
            ),
            None => {
                let size = runs.map_or("One run for each cell".into(), |runs| counted(runs, "run"));
                starter(
                    ui,
                    state,
                    Study::Sweep(subject),
                    "Run the sweep",
                    &format!("{size} of the model. You can stop it, and go on later."),
                );
            }
        });
        if let Some((sweep, changes)) = found {
            let is_stale = tell_changes(ui, &changes);
            dimmed(ui, state, is_stale, |ui, state| self.grid(ui, state, &sweep));
        }
    }

    fn figure(&mut self, sweep: &Arc<Sweep>, asked: &[usize], selected: Option<(usize, usize)>) -> Figure {
        self.graded.take_if(|old| !Arc::ptr_eq(&old.sweep, sweep) || old.asked != asked || old.selected != selected);
        let grade = || Graded {
            sweep: sweep.clone(),
            asked: asked.to_vec(),
            selected,
            figure: sweep_figure(sweep, asked, selected),
        };
        self.graded.get_or_insert_with(grade).figure.clone()
    }

    fn grid(&mut self, ui: &mut Ui, state: &mut State, sweep: &Arc<Sweep>) {
        let request = &sweep.request;
        let asked = state.asked_images(request);
        let selected = sweep.cell_of(state.settings());
        let settings = selected.map_or(request.settings, |(row, column)| sweep.over(row, column, request.settings));
        state.sheet.extend(question_figure(request));
        state.sheet.commands.push(Command::sweep(sweep, settings).asked(request, &asked));
        let drawn = present_figure(ui, state, self.figure(sweep, &asked, selected));
        if let Some(Target::Cell { row, column }) = drawn.pointed_at() {
            cell_chart(sweep, (row, column), &asked)
                .filter(|_| selected != Some((row, column)))
                .inspect(|chart| _ = draw(ui, state, chart));
        }
        if let Some(Target::Cell { row, column }) =
            drawn.clicked().filter(|_| request.settings.method == state.settings().method)
        {
            let step = state.selected.step;
            // Labels make another row in Compare, which is then given these values.
            state.select_method(sweep.over(row, column, state.preferences.settings));
            state.preferences.settings = sweep.over(row, column, state.preferences.settings);
            state.selected.step = step;
        }
    }
}
