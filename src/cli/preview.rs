//! `leakscope eval --preview`

use super::terminal::{Terminal, one_line};
use crate::batch::eval::{Asked, EvalRequest, PREVIEW_ROWS, Preview, RowContent, RowPreview};
use crate::error::{Result, fail};
use crate::picture::Picture;
use crate::system::counted;
use serde_json::{Value, json};

pub fn run(request: &EvalRequest, is_json: bool) -> Result<()> {
    let terminal = Terminal::new();
    let preview = Preview::of(request, request.limit.unwrap_or(PREVIEW_ROWS), &terminal.control)?;
    terminal.finish(if is_json { as_json(&preview).to_string() } else { readable(&preview) })?;
    match preview.survey.bad_rows_warning().filter(|_| preview.survey.bad_rows() == preview.survey.rows) {
        Some(warning) => fail!("every row is bad: {}", one_line(&warning)),
        None => Ok(()),
    }
}

fn as_json(preview: &Preview) -> Value {
    let image = |picture: &Picture| json!({"name": picture.name, "width": picture.pixels.width(), "height": picture.pixels.height()});
    let question = |asked: &Asked| {
        let images: Vec<usize> = asked.images.clone().map(|image| image + 1).collect();
        json!({"images": images, "prompt": asked.prompt, "options": asked.options, "right": asked.right})
    };
    let row = |row: &RowPreview| {
        let content = row.content.as_ref().ok();
        json!({
            "row": row.number,
            "id": row.id,
            "category": row.category,
            "error": row.content.as_ref().err().map(|cause| format!("{}: {cause}", row.place)),
            "images": content.map(|content| content.pictures.iter().map(image).collect::<Value>()),
            "system": content.and_then(|content| content.system.as_ref()),
            "questions": content.map(|content| content.questions.iter().map(question).collect::<Value>()),
        })
    };
    json!({
        "task": preview.plan.task,
        "data": {"layout": preview.plan.layout, "files": preview.plan.files},
        "rows": {"planned": preview.survey.rows, "bad": preview.survey.bad_rows()},
        "unused_columns": preview.survey.unused_columns,
        "warnings": preview.warnings(),
        "preview": preview.rows.iter().map(row).collect::<Value>(),
    })
}

/// Each further line of `text` is indented like the first.
fn labelled(label: &str, text: &str) -> String {
    format!("  {label:8}{}", text.replace('\n', "\n          "))
}

fn row_lines(RowContent { pictures, system, questions }: &RowContent) -> Vec<String> {
    let image = |(picture, number): (&Picture, usize)| {
        format!("{number} {} ({}×{})", one_line(&picture.name), picture.pixels.width(), picture.pixels.height())
    };
    let mut lines = vec![labelled("Images", &pictures.iter().zip(1..).map(image).collect::<Vec<_>>().join(", "))];
    lines.extend(system.iter().map(|system| labelled("System", system)));
    for asked in questions {
        lines.extend(asked.shown_alone(pictures.len()).map(|shown| labelled("Shown", &shown)));
        lines.push(labelled("Prompt", &asked.prompt));
        lines.push(labelled("Right", &asked.right_text()));
    }
    lines
}

fn readable(preview: &Preview) -> String {
    let rows = counted(preview.survey.rows, "row");
    let plan = &preview.plan;
    let heading = format!("{}: {rows} ({}), for the {} task.", plan.files.join(", "), plan.layout.name(), plan.task);
    let row = |row: &RowPreview| {
        let lines = match &row.content {
            Ok(content) => row_lines(content),
            Err(cause) => vec![labelled("Bad row", &one_line(&format!("{}: {cause}", row.place)))],
        };
        format!("{}\n{}", one_line(&row.title()), lines.join("\n"))
    };
    let warnings = preview.warnings().into_iter().map(|warning| format!("Warning: {warning}"));
    let ending: Vec<String> = preview.notes().into_iter().chain(warnings).map(|line| one_line(&line)).collect();
    let blocks: Vec<String> =
        [one_line(&heading)].into_iter().chain(preview.rows.iter().map(row)).chain([ending.join("\n")]).collect();
    blocks.join("\n\n").trim_end().into()
}
