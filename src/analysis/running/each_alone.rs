//! One reply made of a request for each image: "Image 1: …", and on the next line "Image 2: …".

use super::session::Session;
use crate::analysis::{Message, Settings};
use crate::control::Control;
use crate::engine::Writer;
use crate::error::{Result, misuse};
use crate::method::{Pass, Recipe, Sent, Weight};
use std::ops::ControlFlow;
use std::sync::Arc;

impl Session {
    /// Each token, with the logits of its request at that point. The headings are ours, and stand before their
    /// request's first token. The length limit holds for each request, and only a whole reply has an end token.
    pub fn write_each_alone(
        &mut self,
        message: &Message,
        settings: &Settings,
        images: &[usize],
        forced: &[u32],
        control: &Control,
    ) -> Result<Vec<(u32, Arc<[f32]>)>> {
        if !forced.is_empty() {
            misuse!("the method alone sends one request for each image of this question; clear the forced start");
        }
        let stop = self.checkpoint().tokenizer.vocabulary.stop.clone();
        let mut reply: Vec<(u32, Arc<[f32]>)> = Vec::new();
        let mut ends = Vec::new();
        for (done, &image) in images.iter().enumerate() {
            control.report("Asking about each image alone", done, images.len());
            let recipe = Recipe::of([(Pass::alone(&[image], Sent::Only), Weight::ONE)]);
            let (_, rows) = self.start(message, settings, &recipe.passes(), &control.quiet())?;
            let space = if self.reply_opening("").is_empty() { " " } else { "" };
            let heading = format!("Image {}:{space}", image + 1);
            let heading = if done == 0 { self.reply_opening(&heading) } else { format!("\n{heading}") };
            let heading = self.checkpoint().tokenizer.encode(&heading)?;
            reply.extend(heading.into_iter().map(|token| (token, rows[0].logits.clone())));
            let start = reply.len();
            self.engine.decode(
                vec![Writer { recipe: recipe.into(), rows }],
                &settings.decoding(&[]),
                control,
                |step| {
                    reply.extend(step.into_iter().map(|written| (written.token, written.logits[0].clone())));
                    ControlFlow::Continue(())
                },
            )?;
            self.cost.tokens += reply.len() - start - 1;
            ends.extend(reply.pop_if(|(token, _)| stop.contains(token)));
        }
        if ends.len() == images.len() {
            reply.extend(ends.pop());
        }
        Ok(reply)
    }
}
