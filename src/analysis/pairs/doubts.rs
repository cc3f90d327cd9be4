//! Reasons not to take C at face value.

use super::probe::{Probe, Question};
use crate::method::{Tally, top_indices};
use serde::{Deserialize, Serialize};

/// Below this, the letters' order says little about what the model would answer.
const LOW_LETTER_MASS: f32 = 0.5;
/// The chance of guessing the right one of three captions, in percent, with room for rounding.
const CHANCE: f64 = 33.4;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    #[strum(to_string = "a letter habit")]
    LetterHabit,
    #[strum(to_string = "at chance")]
    Chance,
}

/// One letter that took nearly all the choices, although the options moved.
struct Habit {
    letter: char,
    times: usize,
    questions: usize,
}

impl Habit {
    fn of(letter_logits: impl Iterator<Item = Vec<f32>>) -> Option<Self> {
        let chosen: Vec<usize> = letter_logits.flat_map(|logits| top_indices(&logits, 1)).collect();
        let questions = chosen.len();
        let count =
            |(index, letter)| Self { letter, times: chosen.iter().filter(|&&each| each == index).count(), questions };
        ('A'..='C').enumerate().map(count).find(|habit| habit.times > 0 && habit.times * 6 >= questions * 5)
    }
}

impl std::fmt::Display for Habit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "chose the letter {} in {} of {} questions", self.letter, self.times, self.questions)
    }
}

/// Whether the choices are spread as guessing would spread them.
fn is_even(tally: Tally) -> bool {
    tally.shares().values().iter().all(|&share| share < CHANCE)
}

impl Probe {
    fn in_condition(&self, together: bool) -> impl Iterator<Item = &Question> {
        self.questions.iter().filter(move |question| question.together == together)
    }

    /// With a fixed order, one letter with both images may be a real choice of the merged caption.
    fn baseline_habit(&self, together: bool) -> Option<Habit> {
        let logits = self.in_condition(together).map(|question| question.letters.baseline().to_vec());
        Habit::of(logits).filter(|_| !(self.fixed_order && together))
    }

    fn method_habit(&self, alpha: f64) -> Option<Habit> {
        Habit::of(self.in_condition(true).map(|question| self.mixed(question, alpha))).filter(|_| !self.fixed_order)
    }

    /// Even with one image, the model does no better than a guess.
    fn is_at_chance_alone(&self) -> bool {
        self.leakage(0.0, None).alone.shares().target < CHANCE
    }

    fn doubt_with(&self, habit_together: Option<Habit>, together: Tally) -> Option<Doubt> {
        let habit = habit_together.or(self.baseline_habit(false)).map(|_| Doubt::LetterHabit);
        habit.or((self.is_at_chance_alone() || is_even(together)).then_some(Doubt::Chance))
    }

    /// About C.
    pub fn doubt(&self) -> Option<Doubt> {
        self.doubt_with(self.baseline_habit(true), self.leakage(0.0, None).together)
    }

    /// About the method's C.
    pub fn method_doubt(&self, alpha: f64) -> Option<Doubt> {
        self.doubt_with(self.method_habit(alpha), self.leakage(alpha, None).focus)
    }

    fn baseline_warning(&self) -> Option<String> {
        let everywhere = Habit::of(self.questions.iter().map(|question| question.letters.baseline().to_vec()));
        if everywhere.is_some_and(|habit| habit.times == habit.questions) && !self.fixed_order {
            return Some("The baseline chose the same letter in every question, so C says nothing here.".into());
        }
        let habit = |together, condition: &str| {
            Some(format!(
                "With {condition} the baseline {}, so C shows a letter habit, not leakage.",
                self.baseline_habit(together)?
            ))
        };
        let at_chance = match () {
            () if self.is_at_chance_alone() => {
                Some("Even with one image, the baseline is right no more often than chance, so C says nothing here.")
            }
            () if is_even(self.leakage(0.0, None).together) => {
                Some("With both images the baseline picks each option equally often, so C is at chance.")
            }
            () => None,
        };
        habit(true, "both images").or(habit(false, "one image")).or(at_chance.map(String::from))
    }

    fn has_equal_captions(&self) -> bool {
        self.captions[0].text.eq_ignore_ascii_case(&self.captions[1].text)
    }

    /// Whether the method merges less only by choosing the other image's caption.
    fn shifts_to_the_distractor(&self, alpha: f64) -> bool {
        let leakage = self.leakage(alpha, None);
        let [together, method] = [leakage.together, leakage.focus].map(|tally| tally.shares());
        method.merged < together.merged && method.distractor > together.distractor
    }

    /// The gravest of the `warnings` in a few words: about C, and about the method's C.
    pub fn caveats(&self, alpha: f64) -> [Option<String>; 2] {
        let void = self.has_equal_captions().then_some("equal captions");
        let weak = (self.letter_mass() < LOW_LETTER_MASS).then_some("weak evidence");
        let shift = self.shifts_to_the_distractor(alpha).then_some("picks the wrong caption more");
        [(self.doubt(), weak), (self.method_doubt(alpha), shift.or(weak))].map(|(doubt, lesser)| {
            void.map(String::from).or(doubt.map(|doubt| doubt.to_string())).or(lesser.map(String::from))
        })
    }

    pub fn warnings(&self, alpha: f64) -> Vec<String> {
        let method = self.settings.spec.label();
        let symbol = self.settings.spec.symbol("C");
        let mut warnings = Vec::new();
        if self.has_equal_captions() {
            warnings
                .push("The two captions are the same, so the score means nothing. Write captions that differ.".into());
        }
        if self.letter_mass() < LOW_LETTER_MASS {
            let percent = 100.0 * self.letter_mass();
            warnings.push(format!(
                "The letters held as little as {percent:.0}% of the probability, so the choices are weak evidence."
            ));
        }
        warnings.extend(self.baseline_warning());
        let leakage = self.leakage(alpha, None);
        if self.shifts_to_the_distractor(alpha) {
            warnings.push(format!("{method} merges less, but picks the other image's caption more often."));
        }
        match self.method_habit(alpha) {
            // What is wrong with one image alone has been said.
            _ if self.baseline_habit(false).is_some() || self.is_at_chance_alone() => {}
            Some(habit) => warnings.push(format!("{method} {habit}, so {symbol} shows a letter habit, not leakage.")),
            None if is_even(leakage.focus) => {
                warnings.push(format!("{method} picks each option equally often, so {symbol} is at chance."))
            }
            None => {}
        }
        warnings
    }
}
