//! Has the model write a reply, or score given ones.

use crate::control::Control;
use crate::engine::sample;
use crate::error::Result;
use crate::method::{Pass, log_total};
use crate::picture::Picture;
use super::session::{Message, Session};
use super::settings::Settings;

/// Up to the end of the first sentence or line, once that has been written.
pub fn first_sentence(text: &str) -> Option<&str> {
    let text = text.trim_start();
    let ends = [". ", "? ", "! ", "\n"].into_iter().flat_map(|end| text.match_indices(end));
    // The "1." of a list ends nothing.
    ends.map(|(at, _)| text[..=at].trim_end())
        .filter(|sentence| sentence.contains(char::is_alphabetic))
        .min_by_key(|sentence| sentence.len())
}

pub fn first_line(text: &str) -> Option<&str> {
    text.trim_start_matches(' ').split_once('\n').map(|(line, _)| line)
}

pub fn yes_or_no_prompt(question: &str) -> String {
    format!("{question}\nAnswer yes or no.")
}

impl Session {
    /// The reply of `settings.method`, from only the passes that it weighs.
    pub fn generate(&mut self, message: &Message, settings: &Settings, control: &Control) -> Result<String> {
        self.generate_until(message, settings, |_| None, control)
    }

    /// Stops as soon as `wanted` finds its part of the reply, and gives that.
    pub fn generate_until(
        &mut self,
        message: &Message,
        settings: &Settings,
        wanted: fn(&str) -> Option<&str>,
        control: &Control,
    ) -> Result<String> {
        let mixer = settings.mixer(message.pictures.len());
        let passes = mixer.passes();
        let (_, mut rows) = self.start(message, settings, &passes, control)?;
        let (vocabulary, mut tokens) = (self.checkpoint().tokenizer.vocabulary.clone(), Vec::new());
        loop {
            let logits: Vec<&[f32]> = rows.iter().map(|row| &*row.logits).collect();
            let token = sample(
                &mixer.sum_of(&passes, &logits, settings.alpha),
                settings.temperature,
                settings.seed,
                tokens.len(),
            )?;
            tokens.push(token);
            let reply = vocabulary.decode(&tokens);
            if wanted(&reply).is_some() || vocabulary.stop.contains(&token) || tokens.len() >= settings.max_tokens {
                return Ok(wanted(&reply).unwrap_or(&reply).trim().to_owned());
            }
            self.engine.step(&mut rows, &vec![token; passes.len()], control)?;
            self.cost.tokens += passes.len();
        }
    }

    /// The baseline's log-probability of going on with each of `options`.
    pub fn score_options(
        &mut self,
        message: &Message,
        options: &[String],
        settings: &Settings,
        control: &Control,
    ) -> Result<Vec<f32>> {
        let (_, start) = self.start(message, &Settings { max_tokens: 8, ..*settings }, &[Pass::Baseline], control)?;
        let score = |option: &String| {
            let (tokens, mut rows, mut total) = (self.checkpoint().tokenizer.encode(option)?, start.clone(), 0.0);
            for (index, &token) in tokens.iter().enumerate() {
                total += rows[0].logits.get(token as usize).unwrap_or(&f32::MIN) - log_total(&rows[0].logits);
                if index + 1 < tokens.len() {
                    self.engine.step(&mut rows, &[token], control)?;
                    self.cost.tokens += 1;
                }
            }
            Ok(total)
        };
        options.iter().map(score).collect()
    }

    /// The log-odds of "Yes" against "No".
    pub fn yes_or_no(
        &mut self,
        pictures: &[Picture],
        question: &str,
        settings: &Settings,
        control: &Control,
    ) -> Result<f32> {
        let options = ["Yes", "No"].map(|word| self.reply_opening(word));
        let scores =
            self.score_options(&Message::plain(pictures, &yes_or_no_prompt(question)), &options, settings, control)?;
        Ok(scores[0] - scores[1])
    }

    /// `text` as the family writes it at the start of a reply.
    pub fn reply_opening(&self, text: &str) -> String {
        format!("{}{text}", self.checkpoint().family.conventions().leading_space)
    }
}
