//! An answer in plain text, with its words' sources.

use crate::analysis::Trace;

/// The reply with its words' sources, such as "a [cat]1 and a [cup]2".
pub fn with_sources(trace: &Trace) -> String {
    let parts = trace.vocabulary.spell(&trace.reply);
    let marked = trace.words().into_iter().map(|word| {
        let text = parts[word.tokens.clone()].concat();
        match word.source() {
            Some(image) => text.replacen(&word.text, &format!("[{}]{}", word.text, image + 1), 1),
            None => text,
        }
    });
    marked.collect::<String>().trim().to_owned()
}
