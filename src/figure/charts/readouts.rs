//! A line of named figures, such as C.

use crate::figure::canvas::{Canvas, SIGN_ROOM};
use crate::figure::panels::{Chart, Value};
use crate::figure::style::{Style, Tone};
use emath::{Align, Rect, pos2, vec2};

const SPACE: f32 = 5.0;

pub struct Readout {
    /// May have a subscript.
    pub name: String,
    pub number: Option<f64>,
    pub shown: String,
    /// Why not to take the number at face value. It is then dimmed.
    pub doubt: Option<String>,
    pub help: &'static str,
}

impl Readout {
    pub fn new(name: &str, number: Option<f64>, shown: String, help: &'static str) -> Self {
        Self { name: name.into(), number, shown, doubt: None, help }
    }
}

pub struct Readouts {
    pub readouts: Vec<Readout>,
    /// Of the numbers.
    pub style: Style,
}

impl Chart for Readouts {
    fn draw(&self, canvas: &mut Canvas) {
        let height = self.style.line_height();
        let mut used = f32::INFINITY;
        for Readout { name, shown, doubt, help, .. } in &self.readouts {
            let number =
                if doubt.is_some() { Style { is_bold: false, tone: Tone::Weak, ..self.style } } else { self.style };
            let parts = [(name.as_str(), Style::BODY.with_symbols()), (shown, number)];
            let widths = parts.map(|(text, style)| canvas.text_width(text, style) + SPACE);
            let doubt_width =
                doubt.as_ref().map_or(0.0, |doubt| SIGN_ROOM + canvas.text_width(doubt, Style::BODY) + SPACE);
            let width = widths.iter().sum::<f32>() + doubt_width;
            if used + width > canvas.width + SPACE {
                canvas.y += height;
                used = 0.0;
            }
            let rect = Rect::from_min_size(pos2(canvas.left + used, canvas.y - height), vec2(width, height));
            let mut at = rect.left_center();
            for ((text, style), width) in parts.into_iter().zip(widths) {
                canvas.text(at, Align::Min, text, style);
                at.x += width;
            }
            if let Some(doubt) = doubt {
                canvas.sign(at, "!", canvas.palette.strong);
                canvas.text(at + vec2(SIGN_ROOM, 0.0), Align::Min, doubt, Style::BODY);
            }
            let doubt = doubt.as_ref().map_or(String::new(), |doubt| format!(", {doubt}"));
            canvas.explain(rect, format!("{name} {shown}{doubt}"), *help);
            used += width + 2.0 * SPACE;
        }
    }

    fn values(&self) -> Vec<Value> {
        let value = |readout: &Readout| Value {
            detail: readout.doubt.clone().unwrap_or_default(),
            ..Value::new(&readout.name, "", readout.number, &readout.shown)
        };
        self.readouts.iter().map(value).collect()
    }
}
