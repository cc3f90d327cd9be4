//! Which images a question is about.

use super::lexemes::{Kind, Lexeme};
use super::phrases::{Rank, Selector};
use super::reading::{Reading, Reference};
use super::roles::Role;
use super::word_class::Class::{
    Article, Compare, Describe, Each, Ignore, In, Inner, Is, Last, Middle, Not, Other, Which,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Range;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    /// Ascending and from 0. Empty if that is unknown.
    pub images: Vec<usize>,
    /// The question asks the same of each of several images, and compares none.
    pub is_each: bool,
}

type Images = BTreeSet<usize>;

/// A question's references, by what it does with them.
#[derive(Default)]
struct Sorted<'a> {
    /// Requests for particular images.
    named: Vec<&'a Reference>,
    /// Requests such as "the images" and "each page".
    general: Vec<&'a Reference>,
    stated: Vec<&'a Reference>,
    excluded: Vec<&'a Reference>,
    /// A statement speaks of the images as a whole, as in "here are three photos".
    is_introduced: bool,
}

/// `None` if one of `references` is in doubt.
fn union<'a>(references: impl IntoIterator<Item = &'a &'a Reference>) -> Option<Images> {
    let lists: Option<Vec<&Vec<usize>>> = references.into_iter().map(|own| own.images.as_ref()).collect();
    Some(lists?.into_iter().flatten().copied().collect())
}

impl Reading<'_> {
    fn all(&self) -> Images {
        (0..self.names.count).collect()
    }

    fn sorted(&self, roles: &[Role]) -> Option<Sorted<'_>> {
        let mut sorted = Sorted::default();
        for (reference, role) in self.references.iter().zip(roles) {
            match (role, reference.is_general()) {
                (Role::Doubtful, _) => return None,
                (Role::Request, false) => sorted.named.push(reference),
                (Role::Request, true) => sorted.general.push(reference),
                (Role::Statement, false) => sorted.stated.push(reference),
                (Role::Statement, true) => sorted.is_introduced = true,
                // "Ignore the other images" says nothing new.
                (Role::Excluded(_), false) if !reference.has(Selector::Others) => sorted.excluded.push(reference),
                _ => {}
            }
        }
        Some(sorted)
    }

    /// Whether `general` takes in every image although the question names some, as in "which image matches image 1?".
    fn takes_in_all(&self, general: &Reference, named: &[&Reference]) -> bool {
        let start = general.phrase.range.start;
        let sentence = self.sentence(start);
        let opens_a_choice = self.cursor().follows(start, &[In]) && start <= sentence.start + 2;
        let first_named = named.partition_point(|own| own.phrase.range.start < sentence.start);
        let shares_sentence = named.get(first_named).is_some_and(|own| sentence.contains(&own.phrase.range.start));
        // After "images 1 and 3", "which image" and "each image" range over those two.
        let before = &named[..named.partition_point(|own| own.phrase.range.start < start)];
        if union(before).is_some_and(|images| images.len() > 1) {
            return false;
        }
        general.has(Selector::Quantifier(Which))
            || (shares_sentence && !opens_a_choice && !self.cursor().reads(start, &["these"]))
    }

    /// The images of a question that names some.
    fn named_images(&self, Sorted { named, general, stated, .. }: &Sorted) -> Option<Images> {
        // A reference before a colon shows the reply's format, as in: answer as "Image 1: …".
        let is_format = |own: &&Reference| {
            let Range { start, end } = own.phrase.range;
            self.cursor().is_mark(end, ":\"") || self.cursor().is_mark(start.wrapping_sub(1), "\"")
        };
        let mut quantified = general.iter().filter(|own| !own.has(Selector::Plural) && own.rank() >= Rank::Thing);
        let has_each = quantified.clone().any(|own| own.has(Selector::Quantifier(Each)));
        if quantified.any(|own| self.takes_in_all(own, named)) || (has_each && named.iter().all(is_format)) {
            return Some(self.all());
        }
        let (asked, stated) = (union(named)?, union(stated)?);
        if self.compares {
            return Some(&asked | &stated);
        }
        // One sentence may only list the images, and another ask about some of them.
        let requests: Vec<&Reference> = named.iter().copied().filter(|own| !is_format(own)).collect();
        let sentences =
            requests.chunk_by(|a, b| self.sentence(a.phrase.range.start) == self.sentence(b.phrase.range.start));
        let covers_all: BTreeSet<bool> = sentences.map(|own| union(own) == Some(self.all())).collect();
        // A statement about other images may be part of the question, unless it introduces every image.
        let is_statement_clear = stated.is_subset(&asked) || stated == self.all();
        (covers_all.len() < 2 && is_statement_clear && (!has_each || asked == self.all())).then_some(asked)
    }

    /// Whether words outside every reference may narrow "all", as in "all but 2 and 5" or "the one in the middle".
    fn has_stray_selector(&self) -> bool {
        let cursor = self.cursor();
        let is_stray = |at: usize| {
            let next = self.references.partition_point(|own| own.phrase.range.end <= at);
            self.references.get(next).is_none_or(|own| !own.phrase.range.contains(&at))
        };
        let is_selector = |at: usize| {
            let lexeme = &self.lexemes[at];
            let before = cursor.skip_back(at, 1, |own| own.is_mark("#"));
            let is_excepted =
                cursor.follows(before, &[Ignore]) || cursor.reads(before.wrapping_sub(1), &["than", "but"]);
            let is_position = lexeme.is_any(&[Last, Middle]) || lexeme.numeral.is_some_and(|own| own.is_ordinal);
            let counts_other_things = cursor.is(at + 1, Inner) || lexeme.is_unspaced() || cursor.is(at + 1, In);
            (is_excepted && lexeme.numeral.is_some() && !lexeme.reads(&["a"]))
                || (is_position && cursor.follows(at, &[Article]) && !counts_other_things)
        };
        (0..self.lexemes.len()).any(|at| is_selector(at) && is_stray(at))
    }

    /// The images of a question that names none itself. Empty if nothing says.
    fn unnamed_images(&self, sorted: &Sorted, placed: &Images) -> Option<Images> {
        let stated = union(&sorted.stated)?;
        union(&sorted.general)?;
        let last_sentence = self.sentence(self.lexemes.iter().rposition(Lexeme::is_word).unwrap_or(0));
        let takes_several = self.compares
            || self.has_any(0..self.lexemes.len(), &[Each, Which])
            || self.lexemes[last_sentence].iter().any(|own| own.reads(&["them", "they", "these"]));
        let is_about_all = !sorted.general.is_empty()
            || !sorted.excluded.is_empty()
            || (takes_several && (sorted.is_introduced || *placed == self.all()));
        match is_about_all {
            true if self.has_stray_selector() || !(stated.is_empty() || stated == self.all() || self.compares) => None,
            true if placed.is_empty() || *placed == self.all() || !sorted.general.is_empty() => Some(self.all()),
            _ if stated == self.all() && !takes_several => None,
            _ => Some(stated),
        }
    }

    fn asked_images(&self, roles: &[Role]) -> Option<Images> {
        let sorted = self.sorted(roles)?;
        // A negation that was not understood may exclude one of several references.
        let is_negated = |index: usize| roles[index] == Role::Request && self.has_any(self.lead(index), &[Not, Ignore]);
        if sorted.named.len() > 1 && !self.compares && (0..roles.len()).any(is_negated) {
            return None;
        }
        let place = |lexeme: &Lexeme| if let Kind::Place(image) = lexeme.kind { Some(image) } else { None };
        let placed: Images = self.lexemes.iter().filter_map(place).filter(|&image| image < self.names.count).collect();
        let mut asked =
            if sorted.named.is_empty() { self.unnamed_images(&sorted, &placed)? } else { self.named_images(&sorted)? };
        // Placing every image only lays the prompt out.
        if placed != self.all() {
            asked.extend(placed);
        }
        Some(&asked - &union(&sorted.excluded)?)
    }

    /// Whether the question asks the same of each image that it is about.
    fn is_about_each(&self, roles: &[Role]) -> bool {
        let everything = || 0..self.lexemes.len();
        let requests: Vec<usize> = (0..roles.len()).filter(|&index| roles[index] == Role::Request).collect();
        let is_mutual = |pair: &[Lexeme]| pair[0].is(Each) && pair[1].is(Other);
        let picks = requests.iter().any(|&index| self.references[index].has(Selector::Quantifier(Which)));
        if picks || self.has_any(everything(), &[Compare]) || self.lexemes.windows(2).any(is_mutual) {
            return false;
        }
        let is_one_list = requests.iter().skip(1).all(|&index| self.continues_a_list(index));
        let asks_what_is_there = |words: &[Lexeme]| {
            words[0].text == "what" && words[1..].iter().all(|own| own.is_any(&[Is, In]) || own.reads(&["s", "'"]))
        };
        let describes = self.has_any(everything(), &[Describe]) || self.lexemes.windows(3).any(asks_what_is_there);
        self.has_any(everything(), &[Each]) || (describes && is_one_list && !self.compares)
    }

    /// What the text itself says. `is_each` is also set for one image or none, in case a user chooses several.
    pub fn asked(&self) -> Asked {
        let roles = self.roles();
        let images = if self.names.count == 1 { Some(self.all()) } else { self.asked_images(&roles) };
        Asked { images: images.into_iter().flatten().collect(), is_each: self.is_about_each(&roles) }
    }

    /// Whether the text refers to images in a way that cannot be followed.
    pub fn has_doubt(&self) -> bool {
        let is_unresolved = |(reference, role): (&Reference, Role)| {
            role == Role::Doubtful || (reference.images.is_none() && role != Role::Within)
        };
        self.references.iter().zip(self.roles()).any(is_unresolved)
    }
}
