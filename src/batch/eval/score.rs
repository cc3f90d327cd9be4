//! One row's scores under one approach. Approaches share passes through the engine's caches.

use crate::analysis::{ChainRequest, Cost, Message, ProbeRequest, Session, Settings};
use crate::control::Control;
use crate::dataset::{Answer, Case, Dataset, GUARDED_BRACE, Pair, Question, Row};
use crate::error::{Result, fail};
use crate::method::{Method, Pass, top_indices};
use crate::model::{Part, place_images};
use crate::picture::Picture;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use super::plan::{Approach, Plan, Task};
use super::reply::is_right;
use super::results::RowResult;

const SHORT_ANSWER_TOKENS: usize = 16;
const IMAGE_OPTIONS: [&str; 2] = ["The first image", "The second image"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// Shares from 0 to 1, or differences of two.
    pub scores: BTreeMap<String, f64>,
    /// The letters chosen, or the reply.
    pub answer: String,
    pub unreadable: bool,
    /// The least probability that a question's letters held in the baseline pass.
    pub letter_mass: Option<f32>,
    pub cost: Cost,
}

fn letter(index: usize) -> char {
    ('A'..).nth(index).unwrap_or('?')
}

fn scores<const N: usize>(scores: [(&str, f64); N]) -> BTreeMap<String, f64> {
    scores.into_iter().map(|(name, score)| (name.to_owned(), score)).collect()
}

/// For a reader that would take `{1}` for an image.
fn loosened(text: &str) -> String {
    text.replace(GUARDED_BRACE, "{ ")
}

impl Plan {
    fn asked(&self, question: &Question) -> String {
        if question.is_statement { self.wording.statement(&question.text) } else { question.text.clone() }
    }

    fn prompt(&self, question: &Question) -> String {
        match question.answer {
            Answer::Letter { .. } => self.wording.choice(&self.asked(question), &question.options),
            Answer::Text(_) => self.wording.short(&self.asked(question)),
        }
    }

    /// Reads a result's row again, for Compare. A pair gives its first question with both images.
    pub fn inputs(&self, result: &RowResult) -> Result<RowInputs> {
        let dataset = Dataset::open(&self.data)?;
        let is_unchanged = |row: &Row| {
            result.has_the_images_of(row)
                && dataset.fingerprint(&Control::default()).is_ok_and(|hash| hash == self.data_hash)
        };
        let Some(row) = dataset.rows().nth(result.row.saturating_sub(1)).transpose()?.filter(is_unchanged) else {
            fail!(
                "{} or this row's images have changed since they were scored; restore them to open the row",
                self.data.display()
            );
        };
        let (case, mut reply_start) = (row.case?, self.answer_prefix.clone());
        let pictures = case.pictures()?;
        let (prompt, captions, merged) = match case {
            Case::Pair(Pair { captions, merged, .. }) => {
                let options = [&captions[0], &captions[1], &merged.clone().unwrap_or(captions.join(" and "))];
                let prompt = match self.task {
                    Task::Match => self.wording.choice(&self.wording.image(&captions[0]), &IMAGE_OPTIONS),
                    _ => self.wording.choice(&self.wording.caption(Some(0)), &options),
                };
                (prompt, captions.into(), merged)
            }
            Case::Question(question) => {
                if let Answer::Text(_) = question.answer {
                    reply_start.clear();
                }
                (loosened(&self.prompt(&question)), Vec::new(), None)
            }
        };
        Ok(RowInputs { pictures, prompt, reply_start, captions, merged })
    }
}

pub struct RowInputs {
    pub pictures: Vec<Picture>,
    pub prompt: String,
    pub reply_start: String,
    pub captions: Vec<String>,
    pub merged: Option<String>,
}

/// Gives a verdict for each of `alphas`. Letters are scored once for all of them.
pub struct Scorer<'a> {
    pub session: &'a mut Session,
    pub plan: &'a Plan,
    pub approach: Approach,
    pub settings: Settings,
    pub alphas: &'a [f64],
    pub control: &'a Control,
}

/// The option chosen at each α, and the letters' probability if the baseline pass ran.
type Choices = (Vec<usize>, Option<f32>);

impl Scorer<'_> {
    pub fn score(&mut self, case: &Case, pictures: &[Picture]) -> Result<Vec<Verdict>> {
        self.settings = Settings { method: self.approach.method(), ..self.settings }.effective();
        self.session.cost = Cost::default();
        let verdicts = match case {
            Case::Pair(pair) if self.plan.task == Task::Leakage => self.leakage(pair, pictures),
            Case::Pair(pair) => self.matching(pair, pictures),
            Case::Question(question) => self.question(question, pictures),
        };
        Ok(verdicts?.into_iter().map(|verdict| Verdict { cost: self.session.cost, ..verdict }).collect())
    }

    fn leakage(&mut self, pair: &Pair, pictures: &[Picture]) -> Result<Vec<Verdict>> {
        let request = ProbeRequest {
            pictures: [pictures[0].clone(), pictures[1].clone()],
            captions: pair.captions.clone().map(Some),
            merged: pair.merged.clone(),
            fixed_order: self.plan.fixed_order,
            settings: self.settings,
        };
        let passes = match self.settings.method {
            Method::Focus | Method::Targeted => Pass::all(2).collect(),
            _ => self.settings.mixer(2).passes(),
        };
        let probe = self.session.probe_passes(&request, &passes, &self.plan.wording, self.control)?;
        let verdict = |&alpha: &f64| {
            let leakage = probe.leakage(alpha, None);
            let (alone, both) = (leakage.alone.shares(), leakage.focus.shares());
            let points = [
                ("accuracy_alone", alone.target),
                ("distractor_alone", alone.distractor),
                ("merged_alone", alone.merged),
                ("accuracy", both.target),
                ("distractor", both.distractor),
                ("merged", both.merged),
                ("c", leakage.c_focus()),
                ("soft_c", leakage.soft_c_focus()),
            ];
            let together = probe.questions.iter().filter(|question| question.together);
            Verdict {
                scores: scores(points.map(|(name, points)| (name, points / 100.0))),
                answer: together.map(|question| letter(top_indices(&probe.mixed(question, alpha), 1)[0])).collect(),
                letter_mass: Some(probe.letter_mass()),
                ..Verdict::default()
            }
        };
        Ok(self.alphas.iter().map(verdict).collect())
    }

    fn choose(&mut self, pictures: &[Picture], parts: Vec<Part>, count: usize, method: Method) -> Result<Choices> {
        let settings = Settings { method, ..self.settings };
        let mixer = settings.mixer(pictures.len());
        let passes = mixer.passes();
        let letters = self.session.letters(pictures, parts, count, &settings, &passes, self.control)?;
        let chosen = |&alpha: &f64| top_indices(&mixer.sum_of(&passes, &letters.logits, alpha), 1)[0];
        Ok((self.alphas.iter().map(chosen).collect(), (passes[0] == Pass::Baseline).then_some(letters.mass)))
    }

    fn matching(&mut self, pair: &Pair, pictures: &[Picture]) -> Result<Vec<Verdict>> {
        let (wording, mut questions) = (&self.plan.wording, Vec::new());
        for picture in pictures.chunks(1) {
            let text = wording.choice(&wording.caption(None), &pair.captions);
            questions.push(self.choose(picture, vec![Part::Text(text)], 2, Method::Baseline)?);
        }
        for caption in &pair.captions {
            let question = wording.image(caption);
            questions.push(match self.approach {
                Approach::Chain => self.choose_by_chain(pictures, &question, &IMAGE_OPTIONS.map(String::from), 2)?,
                _ => self.choose(
                    pictures,
                    vec![Part::Text(wording.choice(&question, &IMAGE_OPTIONS))],
                    2,
                    self.settings.method,
                )?,
            });
        }
        let verdict = |alpha: usize| {
            let chosen: Vec<usize> = questions.iter().map(|(chosen, _)| chosen[alpha]).collect();
            let (text, image) = (chosen[..2] == [0, 1], chosen[2..] == [0, 1]);
            Verdict {
                scores: scores([("text", text.into()), ("image", image.into()), ("group", (text && image).into())]),
                answer: chosen.into_iter().map(letter).collect(),
                letter_mass: questions.iter().filter_map(|(_, mass)| *mass).reduce(f32::min),
                ..Verdict::default()
            }
        };
        Ok((0..self.alphas.len()).map(verdict).collect())
    }

    fn question(&mut self, question: &Question, pictures: &[Picture]) -> Result<Vec<Verdict>> {
        let (asked, mut parts) =
            (loosened(&self.plan.asked(question)), place_images(&self.plan.prompt(question), pictures.len()));
        for part in &mut parts {
            if let Part::Text(text) = part {
                *text = text.replace(GUARDED_BRACE, "{");
            }
        }
        let options: Vec<String> = question.options.iter().map(|option| loosened(option)).collect();
        let verdict = |answer: String, is_right: Option<bool>| Verdict {
            scores: scores([("accuracy", is_right.unwrap_or(false).into())]),
            unreadable: is_right.is_none(),
            answer,
            ..Verdict::default()
        };
        match &question.answer {
            &Answer::Letter { right, count } => {
                let (chosen, letter_mass) = match self.approach {
                    Approach::Chain => self.choose_by_chain(pictures, &asked, &options, count)?,
                    _ => self.choose(pictures, parts, count, self.settings.method)?,
                };
                Ok(chosen
                    .into_iter()
                    .map(|chosen| Verdict { letter_mass, ..verdict(letter(chosen).into(), Some(chosen == right)) })
                    .collect())
            }
            Answer::Text(answer) => {
                let message = Message { pictures, parts, reply_start: "" };
                let reply = |&alpha: &f64| {
                    let settings = Settings { alpha, max_tokens: SHORT_ANSWER_TOKENS, ..self.settings };
                    let reply = match self.approach {
                        Approach::Chain => {
                            self.session.chain_reply(pictures, &asked, &self.plan.wording, &settings, self.control)?
                        }
                        _ => self.session.generate(&message, &settings, self.control)?,
                    };
                    Ok(verdict(reply.clone(), is_right(&reply, answer)))
                };
                self.alphas.iter().map(reply).collect()
            }
        }
    }

    fn choose_by_chain(
        &mut self,
        pictures: &[Picture],
        question: &str,
        options: &[String],
        count: usize,
    ) -> Result<Choices> {
        let request = ChainRequest::new(pictures.to_vec(), question, self.settings);
        let chosen = self.session.chain_choice(&request, options, count, &self.plan.wording, self.control)?;
        Ok((vec![chosen; self.alphas.len()], None))
    }
}
