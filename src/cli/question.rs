//! The images, and what is asked about them.

use super::args::SystemArgument;
use crate::analysis::{Exchange, Request, Settings};
use crate::error::Result;
use crate::picture::open_pictures;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct QuestionArguments {
    /// Images or folders of images, in prompt order
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// The question; {1}, <image 1> or <image> places an image inside it, and \<image> is text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: String,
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
    pub fn request(&self, settings: Settings) -> Result<Request> {
        let turn = |[question, answer]: &[String; 2]| Exchange { question: question.clone(), answer: answer.clone() };
        let request = Request {
            settings,
            pictures: open_pictures(&self.images)?,
            system: self.system.system.clone(),
            turns: self.turn.as_chunks().0.iter().map(turn).collect(),
            prompt: self.prompt.clone(),
            ..Request::default()
        };
        let request = request.with_markers_numbered().about(&self.asked)?;
        request.check().map(|()| request)
    }
}
