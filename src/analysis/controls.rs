//! Does the method's change to the answer survive things that should not matter?

use crate::control::Control;
use crate::error::Result;
use crate::method::{Choice, Method, Tally};
use crate::model::Part;
use super::compare::{ReplyStart, Request};
use super::probe::{Probe, ProbeRequest};
use super::references::renumber;
use super::session::{Message, Session};
use super::settings::Settings;

const MORE_SEEDS: u64 = 3;
/// The least difference, in points, that counts as following the question.
const ORDINAL_GAP: f64 = 25.0;

/// A rerun, against the original run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Outcome {
    /// The method gave the same answer, and the baseline another.
    Survived,
    /// The method changed the baseline's answer to something else.
    OtherChange,
    NoChange,
}

impl Outcome {
    pub fn label(self) -> &'static str {
        ["same change", "another change", "no change"][self as usize]
    }
}

#[derive(Debug, Clone)]
pub struct Rerun {
    pub name: String,
    pub prompt: String,
    pub baseline: String,
    pub answer: String,
    pub outcome: Outcome,
}

/// With one image of a pair clean and the other masked: how often the model picks the clean image's caption, in percent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OrdinalTest {
    pub asked_about_clean: f64,
    pub asked_about_masked: f64,
    pub questions: u32,
}

impl OrdinalTest {
    pub fn of(probe: &Probe) -> Self {
        let (mut clean, mut masked) = (Tally::default(), Tally::default());
        for question in probe.questions.iter().filter(|question| question.together) {
            clean.add(question.order, &question.letters.logits[1 + question.image]);
            masked.add(question.order, &question.letters.logits[2 - question.image]);
        }
        let share = |tally: Tally, choice: Choice| tally.shares().values()[choice as usize];
        Self {
            asked_about_clean: share(clean, Choice::Target),
            asked_about_masked: share(masked, Choice::Distractor),
            questions: clean.questions(),
        }
    }

    pub fn sentence(&self) -> String {
        let Self { asked_about_clean: clean, asked_about_masked: masked, questions } = self;
        let verdict = if clean - masked >= ORDINAL_GAP { "tells" } else { "does not tell" };
        format!(
            "Under masking the model {verdict} \"first\" from \"second\": it picks the clean image's caption in {clean:.0}% of \
             questions about that image, and in {masked:.0}% of questions about the masked one ({questions} questions each)."
        )
    }
}

#[derive(Debug, Clone)]
pub struct Controls {
    pub method: Method,
    pub original: Rerun,
    pub seeds: Vec<Rerun>,
    pub swapped: Option<Rerun>,
    /// For each image, the baseline's answer with that image alone, and the answer of decoding targeted at it.
    pub images: Vec<[String; 2]>,
    pub ordinals: Option<OrdinalTest>,
}

impl Controls {
    pub fn sentence(&self) -> String {
        let count = |outcome| self.seeds.iter().filter(|rerun| rerun.outcome == outcome).count();
        let (method, seeds) = (self.method.label(), self.seeds.len());
        if self.original.outcome == Outcome::NoChange {
            let changed = seeds - count(Outcome::NoChange);
            return format!(
                "{method} did not change the answer, so there is nothing to survive; it did under {changed} of {seeds} other seeds."
            );
        }
        let swap_held = self.swapped.as_ref().map(|rerun| rerun.outcome == Outcome::Survived);
        let verdict = match (count(Outcome::Survived), swap_held) {
            (held, None | Some(true)) if held == seeds => "survived",
            (0, None | Some(false)) => "did not survive",
            _ => "survived only in part",
        };
        let swap = swap_held
            .map_or("", |held| if held { ", and with the order swapped" } else { ", and not with the order swapped" });
        format!("{method}'s change {verdict}: it held under {} of {seeds} other seeds{swap}.", count(Outcome::Survived))
    }
}

/// Rewrites "first image", "image 1" and `{1}` for the reverse order, so that a text still means the same pictures.
fn mirror_references(text: &str, images: usize) -> String {
    renumber(text, images, |image| Some(images - 1 - image))
}

/// An answer without an opening such as "In this image, there is", which changes with the seed and says nothing.
fn gist(answer: &str) -> String {
    let answer = answer.trim().to_lowercase();
    let is_opening =
        |clause: &str| clause.starts_with("in ") && clause.ends_with(" image") && clause.split(' ').count() <= 4;
    let rest = answer.split_once(", ").filter(|(clause, _)| is_opening(clause)).map_or(&*answer, |(_, rest)| rest);
    ["there is ", "there are ", "we can see "]
        .iter()
        .find_map(|start| rest.strip_prefix(start))
        .unwrap_or(rest)
        .to_owned()
}

impl Session {
    /// Reruns with other seeds, the order swapped, each image alone and targeted decoding. `pair` adds the ordinal test.
    pub fn controls(&mut self, request: &Request, pair: Option<&ProbeRequest>, control: &Control) -> Result<Controls> {
        let request = Request { start: ReplyStart::default(), ..request.clone() };
        let (images, settings, quiet) = (request.pictures.len(), request.settings, control.quiet());
        let mut done = 0;
        let mut begin = |name: &str| {
            control.report(format!("Controls: {name}"), done, 3 + MORE_SEEDS as usize + images);
            done += 1;
        };
        let mut rerun = |name: String, request: &Request, expected: Option<&str>| -> Result<Rerun> {
            begin(&name);
            let result = self.compare(request, &quiet, |_| {})?;
            let (baseline, answer) = (result.baseline_text(), result.text());
            let outcome = match expected {
                _ if gist(&answer) == gist(&baseline) => Outcome::NoChange,
                Some(expected) if gist(expected) != gist(&answer) => Outcome::OtherChange,
                _ => Outcome::Survived,
            };
            Ok(Rerun { name, prompt: request.prompt.clone(), baseline, answer, outcome })
        };
        let original = rerun("this run".into(), &request, None)?;
        let seeds = (1..=MORE_SEEDS).map(|more| settings.seed.wrapping_add(more));
        let seeds = seeds.map(|seed| {
            rerun(format!("seed {seed}"), &request.with(Settings { seed, ..settings }), Some(&original.answer))
        });
        let seeds = seeds.collect::<Result<_>>()?;
        let reversed = Request {
            pictures: request.pictures.iter().rev().cloned().collect(),
            prompt: mirror_references(&request.prompt, images),
            ..request.with(Settings {
                target: settings.target.map(|target| (images + 1).saturating_sub(target)),
                ..settings
            })
        };
        let swapped = (images > 1)
            .then(|| rerun("order swapped".into(), &reversed, Some(&mirror_references(&original.answer, images))));
        let mut controls = Controls {
            method: settings.method,
            swapped: swapped.transpose()?,
            original,
            seeds,
            images: Vec::new(),
            ordinals: None,
        };
        for image in 0..images {
            begin(&format!("image {} alone and targeted", image + 1));
            let mut alone = Message { pictures: &request.pictures[image..=image], ..request.message() };
            alone.parts.retain(|part| matches!(part, Part::Text(_)));
            let alone =
                self.generate(&alone, &Settings { method: Method::Baseline, ..settings }.effective(), &quiet)?;
            let targeted = Settings { method: Method::Targeted, target: Some(image + 1), ..settings }.effective();
            controls.images.push([alone, self.generate(&request.message(), &targeted, &quiet)?]);
        }
        if let Some(pair) = pair {
            begin("first or second");
            controls.ordinals = Some(OrdinalTest::of(&self.probe(pair, &quiet)?));
        }
        Ok(controls)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_follow_their_pictures() {
        assert_eq!(mirror_references("First image, or the second?", 2), "Second image, or the first?");
        assert_eq!(
            mirror_references("Are 3 cats in photo 1 or {3} or {2}?", 3),
            "Are 3 cats in photo 3 or {1} or {2}?"
        );
        assert_eq!(mirror_references("Who came first?", 2), "Who came first?");
    }

    #[test]
    fn only_an_opening_is_ignored() {
        assert_eq!(gist(" In the first image, there is a cat."), gist("In this image, we can see a cat."));
        assert_ne!(gist("In the first image."), gist("In the second image."));
        assert_ne!(gist("In this image, there is a cat."), gist("In this image, there is a cat and a cup."));
    }

    #[test]
    fn the_sentence_follows_the_outcomes() {
        use Outcome::*;
        let sentence = |original, seeds: [Outcome; 3], swapped| {
            let rerun =
                |outcome| Rerun { name: "".into(), prompt: "".into(), baseline: "".into(), answer: "".into(), outcome };
            let (original, seeds, swapped) = (rerun(original), seeds.map(rerun).into(), Some(rerun(swapped)));
            Controls { method: Method::Focus, original, seeds, swapped, images: Vec::new(), ordinals: None }.sentence()
        };
        assert!(
            sentence(Survived, [Survived; 3], Survived).starts_with("FOCUS's change survived: it held under 3 of 3")
        );
        assert!(sentence(Survived, [Survived; 3], OtherChange).contains("only in part"));
        assert!(sentence(Survived, [NoChange; 3], OtherChange).contains("did not survive"));
        assert!(sentence(NoChange, [OtherChange, NoChange, NoChange], NoChange).contains("it did under 1 of 3"));
    }
}
