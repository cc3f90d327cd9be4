//! A free answer about one image of a pair, with the words that it took from the other.

use super::outline::Outline;
use super::words::Word;
use crate::analysis::{Reader, Request, Rule, Session, Settings, Trace, TracePart, TraceRequest, Wording};
use crate::control::Control;
use crate::error::Result;
use crate::picture::Picture;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use strum::VariantArray;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Described {
    pub text: String,
    pub token_ids: Vec<u32>,
    pub leaked_words: Vec<String>,
    /// What the most leaked word loses when its source is cut from each reader, in nats.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub route: BTreeMap<Reader, f32>,
}

impl Request {
    /// Asks for a description of `pictures[image]`.
    pub fn describing(
        image: usize,
        pictures: &[Picture],
        system: Option<String>,
        wording: &Wording,
        settings: Settings,
    ) -> Self {
        let (prompt, asked) = (wording.describe(image), Some(vec![image]));
        Self { pictures: pictures.to_vec(), system, prompt, asked, settings, ..Self::default() }
    }
}

impl Session {
    /// The answer alone. `mark_leaks` and `mark_route` fill in the rest.
    pub fn describe(&mut self, request: &Request, control: &Control) -> Result<Described> {
        let tokens = self.write_until(&request.message(), &request.settings, &[], |_| None, control)?;
        let vocabulary = &self.checkpoint().tokenizer.vocabulary;
        let token_ids = vocabulary.without_stop(&tokens).to_vec();
        Ok(Described { text: vocabulary.decode(&token_ids).trim().into(), token_ids, ..Described::default() })
    }

    /// Lists the leaked words of `answer`, and gives its trace and its words.
    pub fn mark_leaks(
        &mut self,
        answer: &mut Described,
        request: &Request,
        rule: Rule,
        control: &Control,
    ) -> Result<(Trace, Vec<Word>)> {
        let (trace, judgement) = match rule {
            Rule::Copies => self.judge(request, &answer.token_ids, control)?,
            Rule::Knockouts => {
                let trace = self.trace(&TraceRequest::new(request, &answer.token_ids, TracePart::Sources), control)?;
                let judgement = trace.judge_by_knockouts(Outline { asked: request.asked(), ..Outline::default() });
                (trace, judgement)
            }
        };
        answer.leaked_words = judgement.leaked_words();
        Ok((trace, judgement.words))
    }

    /// The same, with the route of the most leaked word.
    pub fn mark_route(
        &mut self,
        answer: &mut Described,
        request: &Request,
        rule: Rule,
        control: &Control,
    ) -> Result<()> {
        let (mut trace, words) = self.mark_leaks(answer, request, rule, control)?;
        if let Some(word) = Word::most_telling(&words).filter(|word| word.is_leaked()) {
            let cuts = Reader::VARIANTS.iter().map(|&reader| trace.in_all_layers(word.strongest_image, reader));
            let missing = TracePart::Knockouts(cuts.filter(|cut| trace.change(cut).is_none()).collect());
            trace.merge(&self.trace(&TraceRequest::new(request, &trace.reply, missing), control)?);
            let of_source = trace.knockouts.iter().filter(|effect| effect.knockout.image == word.strongest_image);
            answer.route =
                of_source.map(|effect| (effect.knockout.reader, 0.0 - effect.change[word.key_token])).collect();
        }
        Ok(())
    }
}
