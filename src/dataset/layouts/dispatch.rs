//! Which reader a layout needs.

use super::reading::Reading;
use crate::dataset::answer::{Answer, Written};
use crate::dataset::case::Case;
use crate::dataset::chat_request::ChatRequest;
use crate::dataset::doubt::Doubt;
use crate::dataset::layout::Layout;
use crate::dataset::markers::has_other_marker;
use crate::error::{Result, fail};

/// An answer of more words is a sentence.
const LONGEST_PHRASE: usize = 4;

impl Reading<'_> {
    pub fn case(&mut self) -> Result<Case> {
        let question = match self.layout {
            Layout::Pairs | Layout::Winoground | Layout::VisMin => return self.pair().map(Case::Pair),
            Layout::Questions | Layout::Mantis | Layout::MuirBench | Layout::VlmEvalKit => self.question()?,
            Layout::Requests | Layout::Planted => return self.request(),
            Layout::ShareGpt => self.conversation()?,
            Layout::Nlvr2 => self.nlvr2()?,
            Layout::Blink => self.blink()?,
            Layout::Mmiu => self.mmiu()?,
            Layout::Mirb => self.mirb()?,
            Layout::MvBench => self.mvbench()?,
        };
        let is_a_sentence = |answer: &String| answer.split_whitespace().count() > LONGEST_PHRASE;
        if let Answer::Text { accepted, kind: Written::Short } = &question.answer
            && accepted.iter().all(is_a_sentence)
        {
            self.doubts.push(Doubt::LongAnswer);
        }
        if question.options.iter().chain([&question.text]).any(|text| has_other_marker(text)) {
            self.doubts.push(Doubt::OtherMarker);
        }
        Ok(Case::Question(question))
    }

    fn request(&mut self) -> Result<Case> {
        let Some(json) = &self.record.json else { fail!("a log of requests must be JSON; save it as JSON Lines") };
        let mut request = ChatRequest::of(json, self.folder())?;
        if self.given.fetches_images {
            request.allow_fetching();
        }
        self.doubts.extend(request.notes.iter().cloned().map(Doubt::LeftOut));
        Ok(Case::Request(request.into()))
    }
}
