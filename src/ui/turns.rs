//! Follow-up questions.

use super::state::State;
use crate::analysis::{Exchange, ReplyStart, Request};

impl State {
    /// Makes the prompt and `answer` an earlier turn, and waits for the next question.
    pub fn follow_up(&mut self, answer: &str) {
        self.checkpoint_history();
        let question = std::mem::take(&mut self.inputs.prompt);
        // The chat template writes the space that a reply starts with.
        self.inputs.turns.push(Exchange { question, answer: answer.trim().to_owned() });
        self.inputs.start = ReplyStart::default();
        self.inputs_changed();
    }

    /// Drops the turn `index` and those after it, and makes its question the prompt again.
    pub fn return_to_turn(&mut self, index: usize) {
        self.checkpoint_history();
        if let Some(turn) = self.inputs.turns.drain(index..).next() {
            self.inputs.prompt = turn.question;
        }
        self.inputs_changed();
        self.resume();
    }

    /// Whether `shown` is the last earlier turn.
    pub fn is_following_up(&self, shown: &Request) -> bool {
        let turns = self.request().turns;
        turns.split_last().is_some_and(|(last, earlier)| last.question == shown.prompt && earlier == shown.turns)
    }
}
