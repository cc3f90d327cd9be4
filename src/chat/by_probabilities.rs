//! Copy passes on a server. It scores only what it writes, so it is made to continue wherever it leaves the reply.

use super::copies::{Copies, trace_of};
use super::endpoint::Wanted;
use super::reply::{Step, Token};
use crate::analysis::{CopyLine, DecodingOptions, Gap, Judgement, LEAK_NATS, Outline, Passage, Trace, Word};
use crate::error::{Error, Result};

/// For one passage in one copy pass. Its later tokens go without a score.
const MOST_CONTINUATIONS: usize = 40;
/// Stands for a token that another image is not known to give, so that it is no source.
const NOT_GIVEN: f32 = -30.0;

#[derive(Clone, Copy, PartialEq)]
enum Score {
    Exactly(f32),
    /// The token is not among the likeliest, of which the last has this.
    AtMost(f32),
    Unknown,
}

impl Step {
    fn score(&self, wanted: &Token) -> Score {
        let listed = || self.rivals.iter().chain([&self.token]);
        match listed().find(|own| own.bytes == wanted.bytes) {
            Some(found) => Score::Exactly(found.log_probability),
            None if self.rivals.is_empty() => Score::Unknown,
            None => Score::AtMost(self.rivals.iter().map(|own| own.log_probability).fold(0.0, f32::min)),
        }
    }
}

struct Scorer<'a, 'b> {
    copies: &'a Copies<'b>,
    tokens: &'a [Token],
}

impl Scorer<'_, '_> {
    /// What the server writes after the tokens `forced`. Empty if it did not continue them, as its count shows.
    fn continued(&self, copied: &[usize], forced: &[u32], length: usize) -> Result<Vec<Step>> {
        let Copies { endpoint, request, control, replies } = self.copies;
        let own = &replies[copied];
        if forced.is_empty() {
            return Ok(own.steps.clone());
        }
        let bytes = forced.iter().flat_map(|&token| self.tokens[token as usize].bytes.clone()).collect();
        let (Ok(start), Some(before)) = (String::from_utf8(bytes), own.prompt_tokens) else { return Ok(Vec::new()) };
        let options = DecodingOptions { max_tokens: length, ..request.settings.options };
        match endpoint.ask(&self.copies.sending(copied)?, options, Wanted::Continuation(&start), control) {
            Ok(reply) if reply.prompt_tokens.is_some_and(|count| count.abs_diff(before + forced.len()) <= 1) => {
                Ok(reply.steps)
            }
            Ok(_) | Err(Error::Failed(_)) => Ok(Vec::new()),
            Err(other) => Err(other),
        }
    }

    /// A score for each token of `passage`. Those that are not `needed` may go without.
    fn line(&self, copied: &[usize], passage: &Passage, needed: &[bool]) -> Result<Vec<Score>> {
        let reply = Vec::from_iter(0..self.tokens.len() as u32);
        let mut scores = Vec::new();
        let (mut asked, mut failures) = (0, 0);
        while let Some(at) = passage.tokens.clone().nth(scores.len()) {
            let mut steps = Vec::new();
            if needed[at] && asked <= MOST_CONTINUATIONS && failures < 2 {
                steps = self.continued(copied, &passage.before(at, &reply), passage.tokens.end - at)?;
                asked += 1;
                failures = if steps.is_empty() { failures + 1 } else { 0 };
            }
            scores.extend(steps.is_empty().then_some(Score::Unknown));
            for (step, wanted) in steps.iter().zip(&self.tokens[at..passage.tokens.end]) {
                scores.push(step.score(wanted));
                if step.token.bytes != wanted.bytes {
                    break;
                }
            }
        }
        Ok(scores)
    }
}

/// Whether each token belongs to a word for which `holds` is true of some token.
fn in_words_where(trace: &Trace, holds: impl Fn(usize) -> bool) -> Vec<bool> {
    let of_word = |word: Word| vec![word.has_letters() && word.tokens.clone().any(&holds); word.tokens.len()];
    trace.words().into_iter().flat_map(of_word).collect()
}

/// The tokens that the copy pass of `copied` must score. In a whole reply, another image only names a source.
fn needed_tokens(trace: &Trace, outline: &Outline, copied: &[usize], passage: &Passage) -> Vec<bool> {
    let mut claims = outline.claims.iter().filter(|claim| claim.passage == *passage);
    match claims.clone().find_map(|claim| trace.copy(&claim.images, passage)) {
        Some(own) if claims.all(|claim| !claim.is_part && claim.images != copied) => {
            in_words_where(trace, |at| trace.log_probabilities[at] - own.at(at) >= LEAK_NATS)
        }
        _ => in_words_where(trace, |_| true),
    }
}

/// The verdict on a reply of `tokens`. A word without a score is `Gap::Unconfirmed`.
pub fn judge(copies: &mut Copies, tokens: &[Token], is_cut: bool) -> Result<Judgement> {
    let (pieces, baseline) = tokens.iter().map(|token| (token.bytes.clone(), token.log_probability)).unzip();
    let mut trace = trace_of(pieces, baseline, copies.request.pictures.len());
    let outline = copies.request.outline(&trace.vocabulary, &trace.reply, is_cut);
    let mut is_unconfirmed = false;
    while let missing @ [_, ..] = &trace.missing_copies(&outline.copies())[..] {
        copies.ask(missing.iter().map(|(copied, _)| copied.clone()))?;
        let scorer = Scorer { copies, tokens };
        let needs = Vec::from_iter(missing.iter().map(|own| (own, needed_tokens(&trace, &outline, &own.0, &own.1))));
        let lines =
            copies.endpoint.for_each(&needs, |((copied, passage), needed)| scorer.line(copied, passage, needed))?;
        for (((copied, passage), needed), scores) in needs.into_iter().zip(lines) {
            let is_own = outline.claims.iter().any(|claim| claim.images == *copied && claim.passage == *passage);
            let value = |(at, score): (usize, Score)| {
                let baseline = trace.log_probabilities[at];
                let is_open = matches!(score, Score::AtMost(bound) if is_own && baseline - bound < LEAK_NATS);
                is_unconfirmed |= needed[at] && (is_open || score == Score::Unknown);
                match score {
                    Score::Exactly(value) => value,
                    Score::AtMost(bound) if is_own => bound,
                    Score::Unknown if is_own => baseline,
                    Score::AtMost(_) | Score::Unknown => NOT_GIVEN,
                }
            };
            let log_probabilities = passage.tokens.clone().zip(scores).map(value).collect();
            trace.copies.push(CopyLine { copied: copied.clone(), passage: passage.clone(), log_probabilities });
        }
    }
    let mut judgement = trace.judge_in_full(outline)?;
    judgement.gaps.extend(is_unconfirmed.then_some(Gap::Unconfirmed));
    Ok(judgement)
}
