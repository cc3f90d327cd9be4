//! Text that looks as if it placed an image, and does not.

use super::table::GUARDED_BRACE;

/// Whether `text` still has something like another program's marker, which no backslash declares as text.
pub fn has_other_marker(text: &str) -> bool {
    let text = text.to_lowercase().replace("\\<", "");
    ["<img", "<image", "[img", "[image", "|image", "<vision", "|vision"].iter().any(|start| text.contains(start))
}

/// Keeps the braces of LaTeX, as in `x^{2}` and `\frac{1}{2}`, from placing images.
pub fn guard_formulas(text: &str) -> String {
    let mut pieces = text.split('{');
    let mut guarded = pieces.next().unwrap_or_default().to_owned();
    let mut is_formula = false;
    for piece in pieces {
        let follows_a_command = guarded.trim_end_matches(|letter: char| letter.is_ascii_alphabetic()).ends_with('\\');
        is_formula = follows_a_command || guarded.ends_with(['^', '_']) || (is_formula && guarded.ends_with('}'));
        guarded +=
            if is_formula && piece.starts_with(|first: char| first.is_ascii_digit()) { GUARDED_BRACE } else { "{" };
        guarded += piece;
    }
    guarded
}
