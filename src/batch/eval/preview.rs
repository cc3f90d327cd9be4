//! The first rows as the model will get them. It needs no model.

use super::inputs::Asked;
use super::plan::EvalPlan;
use super::request::{EvalRequest, Task};
use super::survey::Survey;
use crate::control::Control;
use crate::dataset::Row;
use crate::error::Result;
use crate::picture::Picture;

pub const PREVIEW_ROWS: usize = 5;

pub struct Preview {
    pub plan: EvalPlan,
    /// The survey of all the rows that the request selects.
    pub survey: Survey,
    pub rows: Vec<RowPreview>,
}

pub struct RowPreview {
    pub number: usize,
    pub id: String,
    pub category: Option<String>,
    pub place: String,
    pub content: Result<RowContent>,
}

pub struct RowContent {
    pub pictures: Vec<Picture>,
    pub system: Option<String>,
    pub questions: Vec<Asked>,
}

impl Preview {
    pub fn of(request: &EvalRequest, shown_rows: usize, control: &Control) -> Result<Self> {
        let (mut plan, dataset) = EvalPlan::of(request, control)?;
        let survey = plan.survey(&dataset, control)?;
        let preview = |row: Result<Row>| {
            control.check()?;
            let Row { number, id, category, place, case, .. } = row?;
            let content = case.and_then(|case| {
                Ok(RowContent {
                    pictures: case.pictures()?,
                    system: plan.system_for(&case),
                    questions: plan.questions(&case),
                })
            });
            Ok(RowPreview { number, id, category, place, content })
        };
        let rows = plan.select_shard(&dataset).take(shown_rows).map(preview).collect::<Result<_>>()?;
        Ok(Self { plan, survey, rows })
    }

    /// What the rows' questions leave unsaid.
    pub fn notes(&self) -> Vec<String> {
        let unused: Vec<&str> = self.survey.unused_columns.iter().map(String::as_str).collect();
        let placing = "The images go before the prompt, except where {1}, {2} and so on place them.";
        let rotation =
            "Each question is also asked of its image alone, and with its options rotated unless the order is fixed.";
        let notes = [
            matches!(self.plan.task, Task::Qa | Task::Check).then(|| placing.into()),
            (self.plan.task == Task::Leakage).then(|| rotation.into()),
            (!unused.is_empty()).then(|| format!("Columns that are not used: {}.", unused.join(", "))),
        ];
        notes.into_iter().flatten().collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.survey.bad_rows_warning().into_iter().chain(self.plan.data_warnings.clone()).collect()
    }
}

impl RowPreview {
    pub fn title(&self) -> String {
        let category = self.category.as_ref().map_or(String::new(), |category| format!(", {category}"));
        format!("Row {} (id {}{category})", self.number, self.id)
    }
}
