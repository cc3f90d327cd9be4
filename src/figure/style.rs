//! The sizes and tones of type, on screen and in files.

pub const SUBSCRIPT_SCALE: f32 = 0.76;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Strong,
    Weak,
    /// Wrapped text of this tone starts with a mark.
    Warning,
    /// Black or white, whichever reads better on this fill.
    On([u8; 3]),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Style {
    pub size: f32,
    pub tone: Tone,
    pub is_bold: bool,
    /// An underscore starts a subscript. Never for users' or models' text.
    pub has_symbols: bool,
}

impl Style {
    pub const BODY: Self = Self { size: 13.0, tone: Tone::Plain, is_bold: false, has_symbols: false };
    pub const SMALL: Self = Self { size: 11.5, ..Self::BODY };
    /// Answers and findings.
    pub const LARGE: Self = Self { size: 15.0, tone: Tone::Strong, ..Self::BODY };
    pub const HEADING: Self = Self { is_bold: true, ..Self::LARGE };
    pub const FIGURE: Self = Self { size: 20.0, ..Self::HEADING };
    pub const NOTE: Self = Self { tone: Tone::Weak, ..Self::SMALL };
    pub const BOLD: Self = Self { tone: Tone::Strong, is_bold: true, ..Self::BODY };
    pub const WARNING: Self = Self { tone: Tone::Warning, ..Self::BODY };

    pub fn bold(self) -> Self {
        Self { is_bold: true, ..self }
    }

    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub fn with_symbols(self) -> Self {
        Self { has_symbols: true, ..self }
    }

    pub fn line_height(self) -> f32 {
        (self.size * 1.35).ceil()
    }

    /// The parts of `text`, each with whether it is a subscript.
    pub fn runs(self, mut text: &str) -> Vec<(&str, bool)> {
        let mut runs = Vec::new();
        while let Some((base, rest)) = text.split_once('_').filter(|_| self.has_symbols) {
            let word = rest.split(char::is_whitespace).next().unwrap_or_default();
            let (index, after) = rest.split_at(word.trim_end_matches([',', '.', ';', ':', ')']).len());
            runs.extend([(base, false), (index, true)]);
            text = after;
        }
        runs.push((text, false));
        runs.retain(|(text, _)| !text.is_empty());
        runs
    }
}

#[test]
fn only_symbols_have_subscripts() {
    let text = "so C_focus, or f_1";
    let expected = [("so C", false), ("focus", true), (", or f", false), ("1", true)];
    assert_eq!(Style::BODY.with_symbols().runs(text), expected);
    assert_eq!(Style::BODY.runs(text), [(text, false)]);
}
