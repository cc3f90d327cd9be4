//! An answer in plain text, with its words' sources.

use crate::analysis::{Trace, Word};

/// The reply with the sources of its `words`, such as "a [cat]1 and a [cup]2". A leak without one has a "?".
pub fn with_sources(trace: &Trace, words: &[Word]) -> String {
    let parts = trace.vocabulary.spell(&trace.reply);
    let marked = words.iter().map(|word| {
        let text = parts[word.tokens.clone()].concat();
        match word.source().map(|image| (image + 1).to_string()).or(word.is_leaked().then(|| "?".into())) {
            Some(source) => text.replacen(&word.text, &format!("[{}]{source}", word.text), 1),
            None => text,
        }
    });
    marked.collect::<String>().trim().to_owned()
}
