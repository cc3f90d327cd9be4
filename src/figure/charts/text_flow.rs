//! Where the tokens of a text go: which are drawn together, on which line, and in which order.

use crate::figure::direction::{has_right_to_left, is_right_to_left};
use std::collections::BTreeSet;
use std::ops::Range;
use unicode_bidi::{BidiInfo, Level};
use unicode_segmentation::UnicodeSegmentation;

/// Tokens that are drawn as one, since they share a character, or a word whose letters join.
pub struct Cluster {
    pub tokens: Range<usize>,
    pub text: String,
    /// Unicode's level of its first letter, which is odd from right to left.
    pub level: Level,
    /// The level of a space before it, which belongs to the surrounding text.
    pub lead_level: Level,
    /// The line breaks that follow it.
    pub breaks: usize,
    /// The spaces before it, at the start of a line.
    pub indent: usize,
}

/// A token with no text but a space holds the first bytes of the next one's character.
/// After a line break, a token may hold only more white space.
pub fn clusters(tokens: &[&str], direction: Level) -> Vec<Cluster> {
    let text = tokens.concat();
    let letter_starts: Option<BTreeSet<usize>> =
        (!text.is_ascii()).then(|| text.grapheme_indices(true).map(|(at, _)| at).chain([text.len()]).collect());
    let is_within_a_letter = |at: usize| letter_starts.as_ref().is_some_and(|starts| !starts.contains(&at));
    let is_within_a_word = |at: usize| {
        text[at..].starts_with(is_right_to_left)
            && text[..at].graphemes(true).next_back().is_some_and(has_right_to_left)
    };
    let levels = has_right_to_left(&text).then(|| BidiInfo::new(&text, Some(direction)).levels);
    let level_at = |at: usize| levels.as_ref().and_then(|levels| levels.get(at).copied()).unwrap_or(Level::ltr());
    let mut clusters: Vec<Cluster> = Vec::new();
    let mut at = 0;
    for (index, token) in tokens.iter().enumerate() {
        let level = level_at(at + usize::from(token.len() > 1 && token.starts_with(' ')));
        if let Some(cluster) = clusters.last_mut()
            && !cluster.text.contains('\n')
            && (tokens[index - 1].trim().is_empty() || is_within_a_letter(at) || is_within_a_word(at))
        {
            if cluster.text.trim().is_empty() {
                cluster.level = level;
            }
            cluster.tokens.end += 1;
            cluster.text += token;
        } else {
            let (tokens, text) = (index..index + 1, (*token).into());
            clusters.push(Cluster { tokens, text, level, lead_level: level_at(at), breaks: 0, indent: 0 });
        }
        at += token.len();
    }
    let mut indent = 0;
    for cluster in &mut clusters {
        let ending = cluster.text.split_off(cluster.text.find('\n').unwrap_or(cluster.text.len()));
        cluster.breaks = ending.matches('\n').count();
        cluster.indent = std::mem::replace(&mut indent, ending.len() - ending.trim_end_matches(' ').len());
    }
    clusters
}

/// The clusters on each line. A word moves to the next line whole, unless no line could hold it.
pub fn break_lines(clusters: &[Cluster], widths: &[f32], line_width: f32) -> Vec<Range<usize>> {
    let starts_word =
        |index: usize| clusters[index].text.starts_with(' ') || index > 0 && clusters[index - 1].breaks > 0;
    let mut lines: Vec<Range<usize>> = Vec::new();
    let mut used = 0.0;
    for (index, &width) in widths.iter().enumerate() {
        let rest = (index + 1..widths.len()).take_while(|&next| starts_word(index) && !starts_word(next));
        let word_width = width + rest.map(|next| widths[next]).sum::<f32>();
        let needed = if word_width <= line_width { word_width } else { width };
        match lines.last_mut().filter(|_| used == 0.0 || used + needed <= line_width) {
            Some(line) => line.end += 1,
            None => {
                lines.push(index..index + 1);
                used = 0.0;
            }
        }
        used += width;
        // However many breaks follow, one empty line stands for them.
        for _ in 0..clusters[index].breaks.min(2) {
            lines.push(index + 1..index + 1);
            used = 0.0;
        }
    }
    while lines.last().is_some_and(Range::is_empty) {
        lines.pop();
    }
    lines
}

/// The left edge of each of one line's `parts`, which are widths with their levels, in reading order.
pub fn left_edges(parts: &[(f32, Level)]) -> Vec<f32> {
    let levels: Vec<Level> = parts.iter().map(|&(_, level)| level).collect();
    let mut edges = vec![0.0; parts.len()];
    let mut used = 0.0;
    for part in BidiInfo::reorder_visual(&levels) {
        edges[part] = used;
        used += parts[part].0;
    }
    edges
}

#[test]
fn line_breaks_and_indents_are_kept() {
    let clusters = clusters(&["{", "\n  ", " \"a\"", ",\n\n", "}", "\n"], Level::ltr());
    let shown = Vec::from_iter(clusters.iter().map(|own| (own.indent, own.text.as_str())));
    assert_eq!(shown, [(0, "{"), (0, ""), (2, " \"a\""), (0, ","), (0, "}"), (0, "")]);
    assert_eq!(break_lines(&clusters, &[1.0; 6], 100.0), [0..2, 2..4, 4..4, 4..6]);
}
