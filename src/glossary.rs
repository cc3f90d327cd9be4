//! The short explanations that the window gives. They are read from the manual's glossary, so the two cannot differ.

use std::sync::LazyLock;
use strum::VariantArray;

const PAGE: &str = include_str!("../docs/glossary.md");

/// Each is written as its row of the glossary starts.
#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr, VariantArray)]
pub enum Term {
    Nat,
    Logit,
    Pass,
    #[strum(serialize = "Copy pass")]
    CopyPass,
    #[strum(serialize = "Leaked word")]
    LeakedWord,
    #[strum(serialize = "Asked images")]
    AskedImages,
    #[strum(serialize = "Scale-matched")]
    ScaleMatched,
    #[strum(serialize = "Watched word")]
    WatchedWord,
    Knockout,
    Head,
    #[strum(serialize = "Logit lens")]
    LogitLens,
    Margin,
    L,
    C,
}

/// A table's cell without its links, and without the flag or field that follows a name.
fn plain(cell: &str) -> String {
    let mut text = cell.trim().to_owned();
    for opening in ["](", " (`"] {
        while let Some((before, rest)) = text.split_once(opening) {
            text = [before, rest.split_once(')').map_or("", |(_, after)| after)].concat();
        }
    }
    text.replace(['[', '`'], "")
}

impl Term {
    /// Its name, its definition and how to read it.
    pub fn explanation(self) -> &'static str {
        // The page is read once, since hints are made in every frame.
        static ALL: LazyLock<Vec<String>> =
            LazyLock::new(|| Term::VARIANTS.iter().map(|term| term.look_up()).collect());
        &ALL[self as usize]
    }

    fn look_up(self) -> String {
        let name: &str = self.into();
        let is_its_row =
            |line: &&str| line.split('|').nth(1).is_some_and(|cell| plain(cell).split(',').next() == Some(name));
        let row = PAGE.lines().filter(|line| line.starts_with("| ")).find(is_its_row);
        let cells = Vec::from_iter(row.into_iter().flat_map(|row| row.trim_matches('|').split('|').skip(1).map(plain)));
        let reading = cells.last().filter(|last| cells.len() > 1 && !last.is_empty());
        let sentences = cells.first().into_iter().chain(reading).map(|sentence| format!(" {sentence}."));
        format!("{name}:{}", String::from_iter(sentences))
    }
}

/// `text`, and then a line for each of `terms`.
pub fn with_terms(text: &str, terms: &[Term]) -> String {
    let lines = [text].into_iter().chain(terms.iter().map(|term| term.explanation()));
    Vec::from_iter(lines.filter(|line| !line.is_empty())).join("\n\n")
}

#[test]
fn every_term_has_a_plain_explanation() {
    for term in Term::VARIANTS {
        let explanation = term.explanation();
        assert!(explanation.len() > 40 && !explanation.contains(['[', ']', '`', '|']), "{explanation}");
    }
    assert!(Term::Nat.explanation().starts_with("Nat: A difference in natural log-probability. Losing 1 nat makes"));
}
