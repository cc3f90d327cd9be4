//! The steps of a model that can split a question. It writes each sub-question; the rest is scored among closed options.

use super::format::{in_words, instruction, opening, transcript};
use super::steps::ChainStep;
use super::walk::Walk;
use crate::analysis::Message;
use crate::analysis::running::writing::first_line;
use crate::error::Result;
use crate::method::{FINAL, top_indices};

const OPENING_TOKENS: usize = 16;
const QUESTION_TOKENS: usize = 48;

impl Walk<'_> {
    /// The whole question, and a reply of the steps so far and then `next`.
    fn with_reply<T>(&mut self, next: &str, work: impl FnOnce(&mut Self, &Message) -> Result<T>) -> Result<T> {
        let request = self.request;
        let reply = transcript(&self.chain.steps) + next;
        let reply = if reply.is_empty() { reply } else { self.session.reply_opening(&reply) };
        let text = instruction(&in_words(&request.question, request.pictures.len()));
        work(self, &Message { reply_start: &reply, ..request.message(&request.pictures, &text) })
    }

    fn write(&mut self, next: &str, max_tokens: usize, wanted: fn(&str) -> Option<&str>) -> Result<String> {
        self.with_reply(next, |walk, message| {
            walk.session.generate_until(message, &walk.plain(max_tokens), wanted, &walk.control.quiet())
        })
    }

    fn likeliest(&mut self, next: &str, options: &[String]) -> Result<usize> {
        let scores = self.with_reply(next, |walk, message| {
            walk.session.score_options(message, options, &walk.plain(1), &walk.control.quiet())
        })?;
        Ok(top_indices(&scores, 1)[0])
    }

    /// One image after another, so that the options number 2N and not 2^N.
    fn choose_images(&mut self, mut next: String) -> Result<Vec<usize>> {
        let count = self.request.pictures.len();
        let mut images = Vec::new();
        loop {
            let mut choices = Vec::new();
            for image in images.last().map_or(0, |last| last + 1)..count {
                choices.push((image, '\n'));
                if image + 1 < count {
                    choices.push((image, ','));
                }
            }
            let options: Vec<String> = choices.iter().map(|(image, end)| format!(" {}{end}", image + 1)).collect();
            let chosen = self.likeliest(&next, &options)?;
            images.push(choices[chosen].0);
            if choices[chosen].1 == '\n' {
                return Ok(images);
            }
            next += &options[chosen];
        }
    }

    /// `None` if the model has no new question.
    fn propose(&mut self) -> Result<Option<ChainStep>> {
        let start = opening(self.chain.steps.len() + 1);
        let question = self.write(&start, QUESTION_TOKENS, first_line)?;
        if question.is_empty()
            || self.chain.steps.iter().filter(|step| step.question == question).count() >= self.request.pictures.len()
        {
            return Ok(None);
        }
        let step = ChainStep::asking(question.clone(), self.choose_images(format!("{start} {question}\nImages:"))?);
        let is_repeated = self.chain.steps.iter().any(|old| old.question == step.question && old.images == step.images);
        Ok(if is_repeated { None } else { Some(step) })
    }

    /// Returns false, with no step taken, if the model does not start its reply with a step of its own accord.
    pub fn follow_the_model(&mut self, concludes: bool) -> Result<bool> {
        let letters = |text: &str| text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
        if !letters(&self.write("", OPENING_TOKENS, |_| None)?).starts_with(&letters(&opening(1))) {
            return Ok(false);
        }
        while self.has_room() {
            let Some(step) = self.given().map_or_else(|| self.propose(), |step| Ok(Some(step)))? else { break };
            self.take(step, false)?;
            if self.given().is_none() && self.likeliest("", &["Step".into(), "Final".into()])? == 1 {
                break;
            }
        }
        if concludes && !self.chain.steps.is_empty() {
            self.chain.answer = self.write(FINAL, self.chain.settings.options.max_tokens, first_line)?;
        }
        Ok(!self.chain.steps.is_empty())
    }
}
