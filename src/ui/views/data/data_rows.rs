//! A data set's rows: sort, filter, and open one in Compare.

use crate::batch::eval::{Approach, EvalPlan, Metric, RowResult, Scored, Task};
use crate::system::counted;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::disk::{DiskTask, PREVIEWS_OF_A_ROW, Scores};
use crate::ui::drawing::{choice, fitted, in_drawing_order, named, note, with_hint};
use egui::{Align2, Button, Rect, Role, ScrollArea, Sense, TextStyle, TextureHandle, Ui, Vec2, vec2};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const ROW_HEIGHT: f32 = 34.0;
const PHOTO: Vec2 = vec2(44.0, 32.0);
const PHOTOS_WIDTH: f32 = PHOTO.x * PREVIEWS_OF_A_ROW as f32;
/// Rows whose thumbnails are kept.
const MAX_PREVIEWED: usize = 200;
const COLUMN_WIDTH: f32 = 76.0;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Filter {
    #[default]
    All,
    Fixed(Approach),
    Broken(Approach),
    Merged,
    Leaked,
    Bad,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Column {
    #[default]
    Row,
    Similarity,
    Leakage,
    LeakShare,
    /// The loss of a request's most leaked word.
    Nats,
    Score(Approach),
}

#[derive(Default)]
pub struct DataRows {
    filter: Filter,
    sorted_by: Column,
    descending: bool,
    /// The rows on show, by their place in `Scores::rows`.
    order: Option<Vec<usize>>,
    data: PathBuf,
    /// Each row's images, by its number in `data`. Empty while they are being read, or if they cannot be.
    previews: HashMap<usize, Vec<TextureHandle>>,
}

impl Filter {
    fn keeps(self, plan: &EvalPlan, row: &RowResult) -> bool {
        let holds = |test: &dyn Fn(&Scored) -> bool| row.scored.as_ref().is_some_and(test);
        match self {
            Self::All => true,
            Self::Fixed(approach) => holds(&|row| row.gain(plan.task, approach) > 0.0),
            Self::Broken(approach) => holds(&|row| row.gain(plan.task, approach) < 0.0),
            Self::Merged => holds(&|row| row.score(Approach::BASELINE, Metric::C) > 0.0),
            Self::Leaked => holds(&|row| row.score(Approach::BASELINE, Metric::LeakedWord) > 0.0),
            Self::Bad => row.scored.is_none(),
        }
    }

    fn name(self) -> String {
        match self {
            Self::All => "All".into(),
            Self::Fixed(approach) => format!("Fixed by {}", approach.label()),
            Self::Broken(approach) => format!("Broken by {}", approach.label()),
            Self::Merged => "Merged more when together".into(),
            Self::Leaked => "The baseline leaked a word".into(),
            Self::Bad => "Bad".into(),
        }
    }
}

impl Column {
    fn name(self) -> String {
        match self {
            Self::Row => "Row".into(),
            Self::Similarity => "Similarity".into(),
            Self::Leakage => "C".into(),
            Self::LeakShare => "L".into(),
            Self::Nats => "Nats lost".into(),
            Self::Score(approach) => approach.label(),
        }
    }

    fn value(self, task: Task, row: &RowResult) -> Option<f64> {
        match self {
            Self::Row => Some(row.row as f64),
            Self::Similarity => row.scored.as_ref()?.similarity,
            Self::Leakage => Some(100.0 * row.scored.as_ref()?.score(Approach::BASELINE, Metric::C)),
            Self::LeakShare => Some(100.0 * row.scored.as_ref()?.score_if_any(Approach::BASELINE, Metric::LeakShare)?),
            Self::Nats => row.leak_nats().map(f64::from),
            Self::Score(approach) => Some(100.0 * row.scored.as_ref()?.score_if_any(approach, task.main_score())?),
        }
    }

    fn text(self, task: Task, row: &RowResult) -> String {
        self.value(task, row).map_or(String::new(), |value| match self {
            Self::Row => value.to_string(),
            Self::Similarity => format!("{value:.3}"),
            Self::Leakage => format!("{value:+.1}"),
            Self::LeakShare | Self::Nats => format!("{value:.1}"),
            Self::Score(approach) if task == Task::Check => {
                let is_unjudged = row.scored.as_ref().is_some_and(|own| own.score(approach, Metric::Unjudged) > 0.0);
                if value > 0.0 {
                    "leaked"
                } else if is_unjudged {
                    "unknown"
                } else {
                    "no leak"
                }
                .into()
            }
            Self::Score(_) if task.asks_about_each_image() => format!("{value:.0}%"),
            Self::Score(_) => if value > 0.0 { "right" } else { "wrong" }.into(),
        })
    }
}

impl DataRows {
    /// Starts over for new or longer results about `data`.
    pub fn open(&mut self, data: &Path) {
        self.order = None;
        if self.data != data {
            self.data = data.to_owned();
            self.previews.clear();
        }
    }

    pub fn add_previews(&mut self, data: &Path, row: usize, previews: Vec<TextureHandle>) {
        if self.data == data {
            self.previews.insert(row, previews);
        }
    }

    /// One batch at a time, so that scrolling queues no rows that are gone.
    fn ask_for_previews(&mut self, context: &ViewContext, plan: &EvalPlan, mut lacking: Vec<RowResult>) {
        if lacking.is_empty() || context.is_disk_busy {
            return;
        }
        if self.previews.len() > MAX_PREVIEWED {
            self.previews.clear();
        }
        lacking.sort_by_key(|row| row.row);
        self.previews.extend(lacking.iter().map(|row| (row.row, Vec::new())));
        context.send(Command::Disk(DiskTask::PreviewRows(plan.clone().into(), lacking)));
    }

    fn sorted(&self, scores: &Scores) -> Vec<usize> {
        let plan = &scores.results.plan;
        let mut order: Vec<usize> =
            (0..scores.rows.len()).filter(|&row| self.filter.keeps(plan, &scores.rows[row])).collect();
        let sign = if self.descending { -1.0 } else { 1.0 };
        let key = |row: &usize| {
            self.sorted_by.value(plan.task, &scores.rows[*row]).map_or(f64::INFINITY, |value| sign * value)
        };
        order.sort_by(|a, b| key(a).total_cmp(&key(b)));
        order
    }

    pub fn show(&mut self, ui: &mut Ui, context: &ViewContext, scores: &Scores) {
        let plan = &scores.results.plan;
        let before = (self.filter, self.sorted_by, self.descending);
        let (own_filter, mut columns) = match plan.task {
            Task::Leakage => {
                (Some(Filter::Merged), vec![Column::Row, Column::Similarity, Column::Leakage, Column::LeakShare])
            }
            Task::Describe => (Some(Filter::Leaked), vec![Column::Row, Column::LeakShare]),
            Task::Check => (Some(Filter::Leaked), vec![Column::Row, Column::Nats]),
            Task::Match | Task::Qa | Task::Audit => (None, vec![Column::Row]),
        };
        let by_method =
            plan.methods.iter().skip(1).flat_map(|&approach| [Filter::Fixed(approach), Filter::Broken(approach)]);
        let filters: Vec<Filter> =
            [Filter::All].into_iter().chain(by_method).chain(own_filter).chain([Filter::Bad]).collect();
        columns.extend(plan.methods.iter().copied().map(Column::Score));
        ui.horizontal_wrapped(|ui| {
            choice(ui, &mut self.filter, &filters, |filter| filter.name());
            let rows = counted(self.order.as_ref().map_or(0, Vec::len), "row");
            let label = plan.task.main_label();
            note(ui, format!("{rows}, with each method's {label}. Click one to open it in Compare."));
        });
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            ui.add_space(PHOTOS_WIDTH);
            for &column in &columns {
                let name = column.name();
                let arrow = if self.descending { "▼" } else { "▲" };
                let text = if column == self.sorted_by { format!("{name} {arrow}") } else { name.clone() };
                let button = Button::new(text).frame_when_inactive(false).truncate();
                let heading =
                    named(ui.add_sized([COLUMN_WIDTH, 19.0], button), Role::Button, format!("Sort by {name}"));
                if heading.on_hover_text(name).clicked() {
                    self.descending = column == self.sorted_by && !self.descending;
                    self.sorted_by = column;
                }
            }
        });
        if self.order.is_none() || before != (self.filter, self.sorted_by, self.descending) {
            self.order = Some(self.sorted(scores));
            ui.ctx().request_repaint();
        }
        let order = self.order.as_deref().unwrap_or_default();
        ui.spacing_mut().item_spacing.y = 0.0;
        let mut lacking = Vec::new();
        let area = ScrollArea::vertical().id_salt("rows").min_scrolled_height(200.0);
        area.show_rows(ui, ROW_HEIGHT, order.len(), |ui, visible| {
            for place in visible {
                let row = &scores.rows[order[place]];
                let previews = self.previews.get(&row.row);
                lacking.extend(previews.is_none().then(|| row.clone()));
                if show_row(ui, plan.task, &columns, row, previews.map_or(&[], Vec::as_slice), place % 2 == 0) {
                    context.send(Command::Disk(DiskTask::OpenRow(plan.clone().into(), row.clone().into())));
                }
            }
        });
        self.ask_for_previews(context, plan, lacking);
    }
}

/// Returns whether it was clicked.
fn show_row(
    ui: &mut Ui,
    task: Task,
    columns: &[Column],
    row: &RowResult,
    previews: &[TextureHandle],
    is_striped: bool,
) -> bool {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::click());
    let painter = ui.painter_at(rect);
    let font = TextStyle::Body.resolve(ui.style());
    let ink = ui.visuals().text_color();
    let is_lit = response.hovered() || response.has_focus();
    if is_lit || is_striped {
        painter.rect_filled(rect, 0.0, ink.gamma_multiply(if is_lit { 0.2 } else { 0.05 }));
    }
    for (place, texture) in previews.iter().enumerate() {
        let room = Rect::from_min_size(rect.min + vec2(PHOTO.x * place as f32, 1.0), PHOTO).shrink2(vec2(1.0, 0.0));
        fitted(ui, room, texture);
        let name = format!("Image {} of row {}", place + 1, row.row);
        named(ui.interact(room, response.id.with(place), Sense::hover()), Role::Image, name);
    }
    let rect = rect.with_min_x(rect.left() + PHOTOS_WIDTH);
    let cells: Vec<String> = columns.iter().map(|column| column.text(task, row)).collect();
    let after = |columns: f32| rect.left_center() + vec2(COLUMN_WIDTH * columns, 0.0);
    for (index, cell) in cells.iter().enumerate() {
        painter.text(after(index as f32 + 0.5), Align2::CENTER_CENTER, cell, font.clone(), ink);
    }
    let text = row.scored.as_ref().map(|row| &row.text).or(row.error.as_ref());
    let text = text.map_or(String::new(), |text| text.replace('\n', " "));
    let drawn = in_drawing_order(ui, &text, &TextStyle::Body, f32::MAX);
    painter.text(after(cells.len() as f32), Align2::LEFT_CENTER, drawn, font, ink);
    let verdicts =
        row.scored.iter().flat_map(|scored| &scored.verdicts).filter(|_| matches!(task, Task::Describe | Task::Check));
    let answers: String =
        verdicts.map(|(approach, verdict)| format!("\n{}: {}", approach.label(), verdict.answer)).collect();
    let category = row.category.as_ref().map_or(String::new(), |category| format!(", {category}"));
    let hint = format!("id {}{category}\n{text}{answers}", row.id);
    with_hint(named(response, Role::Button, format!("Open row {}: {text}", cells.join(", "))), &hint).clicked()
}
