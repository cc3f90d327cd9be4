//! Wrapped text.

use crate::figure::canvas::Canvas;
use crate::figure::panels::{Chart, Value};
use crate::figure::style::Style;

pub struct Paragraph(pub String, pub Style);

impl Paragraph {
    pub fn plain(text: impl Into<String>) -> Self {
        Self(text.into(), Style::BODY)
    }

    pub fn bold(text: impl Into<String>) -> Self {
        Self(text.into(), Style::BOLD)
    }

    pub fn note(text: impl Into<String>) -> Self {
        Self(text.into(), Style::NOTE)
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self(text.into(), Style::WARNING)
    }

    pub fn with_symbols(self) -> Self {
        Self(self.0, self.1.with_symbols())
    }
}

impl Chart for Paragraph {
    fn draw(&self, canvas: &mut Canvas) {
        let rect = canvas.lines(&self.0, self.1);
        canvas.name(rect, &self.0);
    }

    fn values(&self) -> Vec<Value> {
        vec![Value::new("", "", None, &self.0)]
    }
}
