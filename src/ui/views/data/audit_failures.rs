//! An audit's failures. A click opens one in Compare.

use crate::analysis::image_list;
use crate::batch::eval::{Approach, Metric, RowResult};
use crate::system::counted;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{DiskTask, Scores};
use crate::ui::drawing::{choice, named, pager, with_hint};
use egui::{Button, Role, Ui};

const PAGE_ROWS: usize = 6;
const QUOTED_CHARACTERS: usize = 60;

#[derive(Clone, Copy, Default, PartialEq)]
enum Failure {
    #[default]
    Leaked,
    /// Right alone, and wrong among other images without a fact of theirs.
    Wrong,
    Unreadable,
    Error,
}

#[derive(Default)]
pub struct Failures {
    kind: Failure,
    approach: Option<Approach>,
    page: usize,
}

impl Failure {
    const ALL: [Self; 4] = [Self::Leaked, Self::Wrong, Self::Unreadable, Self::Error];

    fn of(row: &RowResult, approach: Approach) -> Option<Self> {
        let Some(scored) = &row.scored else { return Some(Self::Error) };
        let holds = |metric| scored.score_if_any(approach, metric).map(|score| score > 0.0);
        match () {
            () if holds(Metric::Right)? => None,
            () if holds(Metric::Leaked)? => Some(Self::Leaked),
            () if holds(Metric::Lost)? => Some(Self::Wrong),
            () => Some(Self::Unreadable),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Leaked => "Leaked",
            Self::Wrong => "Wrong only among others",
            Self::Unreadable => "Wrong alone too",
            Self::Error => "Errors",
        }
    }
}

/// One line, and the longer text for under the pointer.
fn describe(row: &RowResult, approach: Approach) -> Option<(String, String)> {
    let scored = row.scored.as_ref()?;
    let (planted, verdict) = (scored.planted.as_ref()?, scored.verdicts.get(&approach)?);
    let source =
        if verdict.sources.is_empty() { String::new() } else { format!(" from {}", image_list(&verdict.sources)) };
    let answer = verdict.answer.replace('\n', " ");
    let line = format!(
        "“{answer:.QUOTED_CHARACTERS$}”{source}, not “{}”. With {}: {}",
        planted.expected,
        counted(scored.images, "image"),
        scored.text
    );
    Some((line, format!("{}\nAnswer: {}\nAlone: {}", scored.text, verdict.answer, planted.alone)))
}

impl Failures {
    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext, Scores { results, rows, .. }: &Scores) {
        let methods = &results.plan.methods;
        let mut approach = self.approach.filter(|own| methods.contains(own)).unwrap_or(Approach::BASELINE);
        if methods.len() > 1 && choice(ui, &mut approach, methods, Approach::label) {
            self.approach = Some(approach);
        }
        let of_kind = |kind| rows.iter().filter(move |row| Failure::of(row, approach) == Some(kind));
        choice(ui, &mut self.kind, &Failure::ALL, |kind| format!("{} ({})", kind.name(), of_kind(kind).count()));
        let listed = Vec::from_iter(of_kind(self.kind));
        let shown = ui.horizontal(|ui| {
            let shown = pager(ui, &mut self.page, listed.len(), PAGE_ROWS);
            ui.weak("Click one to open it in Compare.");
            shown
        });
        for row in &listed[shown.inner] {
            let cause = || (row.error.clone().unwrap_or_default(), row.error.clone().unwrap_or_default());
            let (line, hint) = describe(row, approach).unwrap_or_else(cause);
            let button = ui.add(Button::new(&line).frame_when_inactive(false).truncate());
            if with_hint(named(button, Role::Button, format!("Open question {}: {line}", row.row)), &hint).clicked() {
                context.send(Command::Disk(DiskTask::OpenRow(results.plan.clone().into(), (*row).clone().into())));
            }
        }
    }
}
