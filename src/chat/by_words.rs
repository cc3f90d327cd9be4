//! The verdict without probabilities. A key word has leaked if the server writes it for a copy of another image, and
//! neither for a copy of its own nor for that alone.

use super::copies::{Copies, trace_of};
use super::reply::Reply;
use crate::analysis::{CopyLine, Gap, Judgement, Trace, key_words, said_words, stem, yes_or_no};
use crate::error::Result;
use unicode_segmentation::UnicodeSegmentation;

/// What the rule of the verdict is given for a word that an answer has, and for one that it lacks. Neither is shown.
const SAID: f32 = 0.0;
const UNSAID: f32 = -10.0;

/// `text` in words and marks, each with the space before it.
pub fn trace_of_text(text: &str, images: usize) -> Trace {
    let mut pieces: Vec<String> = Vec::new();
    for piece in text.split_word_bounds() {
        match pieces.last_mut().filter(|last| *last == " ") {
            Some(space) => *space += piece,
            None => pieces.push(piece.into()),
        }
    }
    trace_of(pieces.iter().map(|piece| piece.clone().into()).collect(), vec![SAID; pieces.len()], images)
}

/// `alone` has the answers to images alone, each after those images. `is_given` says that the server did not write `reply`.
pub fn judge(copies: &mut Copies, reply: &Reply, is_given: bool, alone: &[(Vec<usize>, Reply)]) -> Result<Judgement> {
    let (request, images) = (copies.request, copies.request.pictures.len());
    let mut trace = trace_of_text(&reply.text, images);
    let outline = request.outline(&trace.vocabulary, &trace.reply, reply.is_cut);
    let keys = key_words(&reply.text, &request.prompt);
    let key_of = |piece: &String| Some(stem(piece.trim())).filter(|word| keys.contains(word));
    let token_keys: Vec<Option<String>> = trace.vocabulary.spell(&trace.reply).iter().map(key_of).collect();
    let answers = |copies: &Copies, copied: &[usize]| -> Vec<Reply> {
        let sent_alone = alone.iter().filter(|(sent, _)| sent == copied).map(|(_, reply)| reply);
        copies.replies.get(copied).into_iter().chain(sent_alone).cloned().collect()
    };
    let line = |answers: &[Reply]| -> Vec<f32> {
        let said: Vec<String> = answers.iter().flat_map(|answer| said_words(&answer.text)).collect();
        token_keys
            .iter()
            .map(|key| if key.as_ref().is_none_or(|key| said.contains(key)) { SAID } else { UNSAID })
            .collect()
    };
    copies.ask(outline.claims.iter().map(|claim| claim.images.clone()))?;
    let mut unconfirmed = Vec::new();
    for claim in &outline.claims {
        let own = line(&answers(copies, &claim.images));
        let is_naming = |at: &usize| outline.parts.iter().any(|part| part.naming.contains(at));
        unconfirmed.extend(claim.passage.tokens.clone().filter(|at| own[*at] == UNSAID && !is_naming(at)));
    }
    if !unconfirmed.is_empty() || outline.claims.iter().any(|claim| claim.is_part) {
        copies.ask((0..images).map(|image| vec![image]))?;
    }
    // A word that no answer has is left open, and so is one that an answer may have been cut before.
    trace.log_probabilities = line(&Vec::from_iter(copies.replies.values().cloned()));
    for claim in outline.claims.iter().filter(|claim| answers(copies, &claim.images).iter().all(|own| own.is_cut)) {
        trace.log_probabilities[claim.passage.tokens.clone()].fill(UNSAID);
    }
    // Only the other images can have turned the server's own yes or no, even if no copy of one does.
    if let ([claim], Some(said)) = (&outline.claims[..], yes_or_no(&reply.text).filter(|_| !is_given))
        && answers(copies, &claim.images).iter().all(|own| yes_or_no(&own.text) == Some(!said))
        && let Some(at) = token_keys.iter().position(|key| matches!(key.as_deref(), Some("yes" | "no")))
    {
        trace.log_probabilities[at] = SAID;
    }
    while let Some((copied, passage)) = trace.missing_copies(&outline.copies()).pop() {
        let log_probabilities = line(&answers(copies, &copied))[passage.tokens.clone()].to_vec();
        trace.copies.push(CopyLine { copied, passage, log_probabilities });
    }
    let mut judgement = trace.judge_in_full(outline)?;
    let is_marked = |at: &usize| judgement.words.iter().any(|word| word.is_leaked() && word.tokens.contains(at));
    let says_nothing_new = keys.is_empty() && !judgement.outline.claims.is_empty() && !reply.text.is_empty();
    if says_nothing_new || !unconfirmed.iter().all(is_marked) {
        judgement.gaps.insert(Gap::Unconfirmed);
    }
    Ok(judgement)
}
