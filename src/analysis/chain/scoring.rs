//! The chain's answer in the form that a data set scores.

use crate::analysis::references::mentioned;
use crate::analysis::session::{Message, Session};
use crate::analysis::settings::Settings;
use crate::analysis::wording::Wording;
use crate::control::Control;
use crate::error::Result;
use crate::method::{Method, Pass, top_indices};
use crate::model::Part;
use crate::picture::Picture;
use super::format::{findings, in_words};
use super::steps::ChainRequest;

impl Session {
    /// One of `count` options, from what the steps found. `options` is empty if the question lists them.
    pub fn chain_choice(
        &mut self,
        request: &ChainRequest,
        options: &[String],
        count: usize,
        wording: &Wording,
        control: &Control,
    ) -> Result<usize> {
        let (chain, images) = (self.walk(request, false, control)?, request.pictures.len());
        let options: Vec<String> = options.iter().map(|option| in_words(option, images)).collect();
        let names_the_pick =
            |option: &String| chain.picked.is_some_and(|picked| mentioned(option, images) == [picked - 1]);
        if let Some(chosen) = options.iter().position(names_the_pick) {
            return Ok(chosen);
        }
        let text =
            format!("{}\n{}", findings(&chain.steps), wording.choice(&in_words(&request.question, images), &options));
        let letters =
            self.letters(&[], vec![Part::Text(text)], count, &request.settings, &[Pass::Baseline], control)?;
        Ok(top_indices(&letters.logits[0], 1)[0])
    }

    pub fn chain_reply(
        &mut self,
        pictures: &[Picture],
        question: &str,
        wording: &Wording,
        settings: &Settings,
        control: &Control,
    ) -> Result<String> {
        let request = ChainRequest::new(
            pictures.to_vec(),
            question,
            Settings { max_tokens: Settings::default().max_tokens, ..*settings },
        );
        let steps = self.walk(&request, false, control)?.steps;
        let text = format!("{}\n{}", findings(&steps), wording.short(&in_words(question, pictures.len())));
        self.generate(&Message::plain(&[], &text), &Settings { method: Method::Baseline, ..*settings }, control)
    }
}
