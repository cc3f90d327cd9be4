//! The images, and what is asked about them.

use super::args::SystemArgument;
use crate::analysis::{Exchange, Request, Settings};
use crate::chat::OpenedRequest;
use crate::dataset::ChatRequest;
use crate::error::{Context, Result, misuse};
use crate::picture::open_pictures;
use crate::system::extension;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct QuestionArguments {
    /// Images or folders of images, in prompt order. FILE#1,3-5 chooses a file's pages, or a video's seconds
    #[arg(required = true, value_name = "IMAGE")]
    pub images: Vec<PathBuf>,
    /// The question; {1}, <image 1> or <image> places an image inside it, and \<image> is text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, required = true)]
    prompt: Option<String>,
    #[command(flatten)]
    system: SystemArgument,
    /// An earlier question and its answer; repeat it for more. Images go in the first question unless placed
    #[arg(long, num_args = 2, value_names = ["QUESTION", "ANSWER"], allow_hyphen_values = true)]
    turn: Vec<String>,
    /// The images that the question is about, from 1 [default: those that the prompt names]
    #[arg(long, value_name = "K,K", value_delimiter = ',')]
    asked: Vec<usize>,
}

impl QuestionArguments {
    /// The chat request that stands in the place of the images, if one does.
    pub fn chat_request(&self, fetches_images: bool) -> Result<Option<OpenedRequest>> {
        let is_request = |path: &&PathBuf| ["json", "jsonl"].contains(&extension(path).as_str());
        let Some(path) = self.images.iter().find(is_request) else { return Ok(None) };
        if self.images.len() > 1 || self.prompt.is_some() || !self.turn.is_empty() {
            misuse!("{} holds the images and the question; give it alone, without --prompt or --turn", path.display());
        }
        let mut chat = ChatRequest::read(path)?;
        if fetches_images {
            chat.allow_fetching();
        }
        chat.system = self.system.system.clone().or(chat.system);
        let mut opened = OpenedRequest::of(chat).context(|| format!("cannot use the request {}", path.display()))?;
        opened.request = opened.request.about(&self.asked)?;
        opened.request.check().map(|()| Some(opened))
    }

    pub fn request(&self, settings: Settings) -> Result<Request> {
        let Some(prompt) = self.prompt.clone() else {
            misuse!("there is no question; give --prompt, or one chat request as a .json file");
        };
        let turn = |[question, answer]: &[String; 2]| Exchange { question: question.clone(), answer: answer.clone() };
        let request = Request {
            settings,
            pictures: open_pictures(&self.images)?,
            system: self.system.system.clone(),
            turns: self.turn.as_chunks().0.iter().map(turn).collect(),
            prompt,
            ..Request::default()
        };
        let request = request.with_markers_numbered().about(&self.asked)?;
        request.check().map(|()| request)
    }
}
