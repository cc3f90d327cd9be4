//! What one request to a chat server holds.

use crate::analysis::{Exchange, Request};
use crate::error::{Result, misuse};
use crate::markers::escaped;
use crate::method::{Method, MethodSpec, Pass, Sent};
use crate::model::{Conversation, Part, Role, Turn};
use crate::picture::Picture;

#[derive(Clone)]
pub struct Sending {
    /// It places every picture.
    pub conversation: Conversation,
    pub pictures: Vec<Picture>,
    /// The question's image in each place, from 0.
    pub images: Vec<usize>,
}

/// Refuses a method that a server cannot run.
pub fn needs_no_weights(spec: &MethodSpec) -> Result<()> {
    if ![Method::Baseline, Method::Alone].contains(&spec.method) {
        misuse!("{} needs the model's weights; a server can run only labels and alone", spec.label());
    }
    Ok(())
}

impl Sending {
    pub fn of_pass(request: &Request, pass: &Pass) -> Result<Self> {
        let images = pass.images();
        let conversation = request.message().worded_for(&request.settings, pass)?.with_all_placed(images.len());
        Ok(Self {
            conversation,
            pictures: images.iter().map(|&image| request.pictures[image].clone()).collect(),
            images,
        })
    }

    /// The requests that the method of `request` comes to.
    pub fn all_of(request: &Request) -> Result<Vec<Self>> {
        needs_no_weights(&request.settings.spec)?;
        let recipe = request.plan()?.weighed();
        let passes = match recipe.each_alone() {
            Some(images) => images.iter().map(|&image| Pass::alone(&[image], Sent::Only)).collect(),
            None => recipe.passes(),
        };
        passes.iter().map(|pass| Self::of_pass(request, pass)).collect()
    }

    /// The same as a question of its own, with the decoding options of `like`.
    pub fn request(&self, like: &Request) -> Request {
        let typed = |turn: &Turn| -> String {
            let part = |part: &Part| match part {
                Part::Text(text) if turn.role == Role::User => escaped(text),
                Part::Text(text) => text.clone(),
                Part::Image(place) => format!("{{{}}}", place + 1),
            };
            turn.parts.iter().map(part).collect()
        };
        let of = |role| self.conversation.turns.iter().filter(move |turn| turn.role == role).map(typed);
        Request {
            pictures: self.pictures.clone(),
            system: of(Role::System).next(),
            turns: of(Role::User)
                .zip(of(Role::Assistant))
                .map(|(question, answer)| Exchange { question, answer })
                .collect(),
            prompt: of(Role::User).next_back().unwrap_or_default(),
            settings: like.settings.plain(),
            ..Request::default()
        }
    }
}
