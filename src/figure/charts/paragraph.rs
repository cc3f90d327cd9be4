//! Wrapped text, with or without help.

use crate::figure::canvas::{Canvas, SIGN_ROOM};
use crate::figure::panels::{Chart, Value};
use crate::figure::style::Style;
use crate::glossary::{Term, with_terms};
use emath::pos2;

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

    pub fn with_help(self, help: impl Into<String>) -> Explained {
        Explained { heading: self, help: help.into(), terms: &[] }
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

/// A heading, and how to read what follows. On screen that waits behind a question mark, and in a file it is a note.
pub struct Explained {
    heading: Paragraph,
    help: String,
    terms: &'static [Term],
}

impl Explained {
    /// On screen, the help ends with what these mean.
    pub fn defining(self, terms: &'static [Term]) -> Self {
        Self { terms, ..self }
    }
}

impl Chart for Explained {
    fn draw(&self, canvas: &mut Canvas) {
        if !canvas.is_on_screen {
            self.heading.draw(canvas);
            if !self.help.is_empty() {
                Paragraph::note(&self.help).draw(canvas);
            }
            return;
        }
        let Paragraph(text, style) = &self.heading;
        let room = canvas.width - SIGN_ROOM;
        let end =
            pos2(canvas.left + canvas.text_width(text, *style).min(room) + 5.0, canvas.y + style.line_height() / 2.0);
        canvas.y = canvas.column(0.0, room, |canvas| self.heading.draw(canvas));
        canvas.help(end, &with_terms(&self.help, self.terms));
    }

    fn values(&self) -> Vec<Value> {
        let help = (!self.help.is_empty()).then(|| Value::new("", "", None, &self.help));
        self.heading.values().into_iter().chain(help).collect()
    }
}
