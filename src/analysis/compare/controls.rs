//! Does the method's change to the answer survive things that should not matter?

use super::swap::{mirrored, reversed};
use crate::analysis::pairs::probe::{Probe, ProbeRequest, other_of_pair};
use crate::analysis::{ReplyStart, Request, Session, Settings};
use crate::control::Control;
use crate::error::Result;
use crate::method::{Method, MethodSpec, Parameter, PassName, Tally, Value};
use serde::{Deserialize, Serialize};

const UNSWAPPED: &str =
    " The order was not swapped, since the prompt refers to images in a way that cannot be rewritten for it.";
const MORE_SEEDS: u64 = 3;
/// The least difference, in points, that counts as following the question.
const ORDINAL_GAP: f64 = 25.0;

/// A rerun, against the original run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The method gave the same answer, and the baseline another.
    #[strum(to_string = "same change")]
    Survived,
    /// The method changed the baseline's answer to something else.
    #[strum(to_string = "another change")]
    OtherChange,
    #[strum(to_string = "no change")]
    NoChange,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rerun {
    pub name: String,
    pub prompt: String,
    pub baseline: String,
    pub answer: String,
    pub outcome: Outcome,
}

/// How often the model picks the clean image's caption when the pair's other image is masked, in percent.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct OrdinalTest {
    pub asked_about_clean: f64,
    pub asked_about_masked: f64,
    pub questions: u32,
}

impl OrdinalTest {
    /// `None` unless `probe` ran both focused passes.
    pub fn of(probe: &Probe) -> Option<Self> {
        let mut clean = Tally::default();
        let mut masked = Tally::default();
        for question in probe.questions.iter().filter(|question| question.together) {
            let with_clean = |image: usize| question.letters.logits.get(&PassName::Focused(image));
            clean.add(question.order, with_clean(question.image)?);
            masked.add(question.order, with_clean(other_of_pair(question.image))?);
        }
        Some(Self {
            asked_about_clean: clean.shares().target,
            asked_about_masked: masked.shares().distractor,
            questions: clean.questions(),
        })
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Controls {
    pub settings: Settings,
    pub original: Rerun,
    /// None for a method that draws nothing at random, where they could not differ.
    pub seeds: Vec<Rerun>,
    /// `None` with one image, or if the prompt's references could not be rewritten for the other order.
    pub swapped: Option<Rerun>,
    /// For each image, the baseline's answer with that image alone, and the answer of decoding targeted at it.
    pub images: Vec<[String; 2]>,
    pub ordinals: Option<OrdinalTest>,
}

impl Controls {
    /// The original run comes first.
    pub fn reruns(&self) -> impl Iterator<Item = &Rerun> {
        [&self.original].into_iter().chain(&self.seeds).chain(&self.swapped)
    }

    pub fn sentence(&self) -> String {
        let is_unswapped = self.swapped.is_none() && self.images.len() > 1;
        self.outcome_sentence() + if is_unswapped { UNSWAPPED } else { "" }
    }

    fn outcome_sentence(&self) -> String {
        let count = |outcome| self.seeds.iter().filter(|rerun| rerun.outcome == outcome).count();
        let method = self.settings.spec.label();
        let seeds = self.seeds.len();
        if seeds == 0 {
            let swap = self.swapped.as_ref().map(|rerun| rerun.outcome);
            let verdict = match (self.original.outcome, swap) {
                (Outcome::NoChange, _) => " did not change the answer, so there is nothing to survive",
                (_, None) if self.images.len() > 1 => "'s change is untested",
                (_, None) => "'s change is untested, since one image has no other order",
                (_, Some(Outcome::Survived)) => "'s change survived with the order swapped",
                (_, Some(_)) => "'s change did not survive with the order swapped",
            };
            return format!("{method}{verdict}. It draws nothing at random, so other seeds were not tried.");
        }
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
        let request = Request { start: ReplyStart::default(), ..request.with(request.settings.effective()) };
        let images = request.pictures.len();
        let settings = &request.settings;
        let quiet = control.quiet();
        let more_seeds = if settings.draws_at_random() { MORE_SEEDS } else { 0 };
        let mut done = 0;
        let mut begin = |name: &str| {
            control.report(format!("Controls: {name}"), done, 3 + more_seeds as usize + images);
            done += 1;
        };
        let mut rerun = |name: String, request: &Request, expected: Option<&str>| -> Result<Rerun> {
            begin(&name);
            let result = self.compare(request, &quiet, |_| {})?;
            let baseline = result.baseline_text();
            let answer = result.text();
            let outcome = match expected {
                _ if gist(&answer) == gist(&baseline) => Outcome::NoChange,
                Some(expected) if gist(expected) != gist(&answer) => Outcome::OtherChange,
                _ => Outcome::Survived,
            };
            Ok(Rerun { name, prompt: request.prompt.clone(), baseline, answer, outcome })
        };
        let original = rerun("this run".into(), &request, None)?;
        let seeds = (1..=more_seeds).map(|more| settings.options.seed.wrapping_add(more));
        let seeds = seeds.map(|seed| {
            let mut reseeded = request.clone();
            reseeded.settings.options.seed = seed;
            rerun(format!("seed {seed}"), &reseeded, Some(&original.answer))
        });
        let seeds = seeds.collect::<Result<_>>()?;
        let swapped = reversed(&request)
            .map(|swapped| rerun("order swapped".into(), &swapped, Some(&mirrored(&original.answer, &request))));
        let mut controls = Controls {
            settings: settings.clone(),
            swapped: swapped.transpose()?,
            original,
            seeds,
            images: Vec::new(),
            ordinals: None,
        };
        let has_masks = settings.spec.takes(Parameter::Lambda);
        // The α of a method without masks means something else.
        let masking = |method| match has_masks {
            true => settings.with_spec(MethodSpec { method, ..settings.spec.clone() }.effective()),
            false => settings.with_spec(settings.spec.switched_to(method)),
        };
        for image in 0..images {
            begin(&format!("image {} alone and targeted", image + 1));
            let alone = Request { asked: Some(vec![image]), ..request.clone() };
            let alone = self.generate(&alone.message(), &settings.with_spec(MethodSpec::of(Method::Alone)), &quiet)?;
            let targeted = masking(Method::Targeted).with(Parameter::Target, Value::Image(image + 1));
            controls.images.push([alone, self.generate(&request.message(), &targeted, &quiet)?]);
        }
        if let Some(pair) = pair.filter(|_| has_masks) {
            begin("first or second");
            let pair = ProbeRequest { settings: masking(Method::Focus).for_scoring(), ..pair.clone() };
            controls.ordinals = OrdinalTest::of(&self.probe(&pair, &quiet)?);
        }
        Ok(controls)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
            let original = rerun(original);
            let seeds = seeds.map(rerun).into();
            let swapped = Some(rerun(swapped));
            Controls { settings: Settings::default(), original, seeds, swapped, images: Vec::new(), ordinals: None }
                .sentence()
        };
        assert!(
            sentence(Survived, [Survived; 3], Survived).starts_with("FOCUS's change survived: it held under 3 of 3")
        );
        assert!(sentence(Survived, [Survived; 3], OtherChange).contains("only in part"));
        assert!(sentence(Survived, [NoChange; 3], OtherChange).contains("did not survive"));
        assert!(sentence(NoChange, [OtherChange, NoChange, NoChange], NoChange).contains("it did under 1 of 3"));
    }
}
