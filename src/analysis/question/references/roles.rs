//! What a question does with each of its references: asks about it, sets it aside, or only mentions it.

use super::lexemes::Lexeme;
use super::phrases::{Rank, Selector};
use super::reading::{Reading, Reference};
use super::word_class::Class::{
    self, All, And, Article, Aside, Beyond, Compare, Describe, Each, Function, Ignore, Ignored, In, Introduces, Is,
    Link, Not, Onwards, Picture, Plural, Through, Use,
};
use std::ops::Range;

/// How far from its reference a word such as "ignore" may stand, in lexemes.
const CUE_REACH: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Role {
    Request,
    Label,
    /// The question sets its images aside, with these lexemes.
    Excluded(Range<usize>),
    /// Its sentence tells the model something about its images.
    Statement,
    /// It counts something within an image, as the dog does in "the first dog in image 2".
    Within,
    Doubtful,
}

impl Reading<'_> {
    pub(super) fn has_any(&self, range: Range<usize>, classes: &[Class]) -> bool {
        self.lexemes[range].iter().any(|lexeme| lexeme.is_any(classes))
    }

    /// The lexemes between the reference `index` and the one before it, within its clause.
    pub(super) fn lead(&self, index: usize) -> Range<usize> {
        let start = self.references[index].phrase.range.start;
        let earliest = index.checked_sub(1).map_or(0, |before| self.references[before].phrase.range.end);
        self.cursor().skip_back(start, CUE_REACH, |lexeme| !lexeme.ends_clause()).max(earliest)..start
    }

    /// The same after it.
    fn trail(&self, index: usize) -> Range<usize> {
        let end = self.references[index].phrase.range.end;
        let latest = self.references.get(index + 1).map_or(usize::MAX, |next| next.phrase.range.start);
        end..self.cursor().skip(end, CUE_REACH, |lexeme| !lexeme.ends_clause()).min(latest)
    }

    /// Whether only "and" or a comma stands between the reference `index` and the one before it.
    pub(super) fn continues_a_list(&self, index: usize) -> bool {
        let Some(before) = index.checked_sub(1).map(|before| &self.references[before]) else { return false };
        let between = &self.lexemes[before.phrase.range.end..self.references[index].phrase.range.start];
        between.iter().all(|own| own.is_any(&[And, Article]) || own.is_mark(","))
            && between.iter().any(|own| own.is(And) || own.is_mark(","))
    }

    /// Whether the word at `at` sets aside the reference `index`, which follows it.
    fn is_excluding(&self, at: usize, index: usize) -> bool {
        let cursor = self.cursor();
        let between = at + 1..self.references[index].phrase.range.start;
        let is_direct = between.into_iter().all(|at| cursor.is(at, Article) || cursor.reads(at, &["a"]));
        let follows_all = cursor.follows(at, &[All, Plural])
            || cursor.reads(at.wrapping_sub(1), &["everything", "anything"])
            || (index > 0 && self.references[index - 1].is_general());
        cursor.is(at, Ignore)
            || (cursor.is(at, Not) && (cursor.is(at + 1, Use) || (is_direct && !cursor.reads(at, &["t", "不", "别"]))))
            || (cursor.reads(at, &["than"]) && cursor.reads(at.wrapping_sub(1), &["rather", "other"]))
            || (cursor.reads(at, &["without"]) && (is_direct || cursor.is(at + 1, Use)))
            || (cursor.reads(at, &["leave", "leaving"]) && cursor.reads(at + 1, &["out"]))
            || (cursor.reads(at, &["but"]) && is_direct && follows_all)
    }

    /// "Ignore the first image", "not the second". With other words between, as in "ignore the text in image 1", it
    /// is in doubt.
    fn exclusion_before(&self, index: usize) -> Option<Role> {
        let own = &self.references[index].phrase.range;
        let cue = self.lead(index).rev().find(|&at| self.is_excluding(at, index))?;
        let is_part_of_cue =
            |word: &Lexeme| word.is_mark("'") || word.reads(&["do", "don", "please", "rather", "other", "请"]);
        let is_filler = |word: &Lexeme| word.is_any(&[Article, In, Through, Function, Use]) && !word.reads(&["but"]);
        // "Do not describe any image except the second" asks about the second.
        let clause = self.cursor().skip_back(cue, 2 * CUE_REACH, |word| !word.ends_clause());
        let is_negated = !self.cursor().is(cue, Not) && self.has_any(clause..cue, &[Not]);
        Some(match !is_negated && self.lexemes[cue + 1..own.start].iter().all(is_filler) {
            true => Role::Excluded(self.cursor().skip_back(cue, 3, is_part_of_cue)..own.end),
            false => Role::Doubtful,
        })
    }

    /// "Image 1 can be ignored", "第一张不用管", "the first image is only an example".
    fn exclusion_after(&self, index: usize) -> Option<Role> {
        let (trail, cursor) = (self.trail(index), self.cursor());
        let own = &self.references[index].phrase.range;
        let start = cursor.skip_back(own.start, 1, |word| word.is(Article));
        let cue = cursor.skip(trail.start, 3, |word| word.is_any(&[Function, Is, Link]) || word.reads(&["be"]));
        let is_negated = cursor.is(cue, Not) && cursor.is(cue + 1, Use);
        let is_ignored = cursor.is(cue, Ignored) || (cursor.is(cue, Ignore) && cue + 1 >= trail.end);
        if trail.contains(&cue) && (is_ignored || is_negated) {
            return Some(Role::Excluded(start..cue + 1 + usize::from(is_negated)));
        }
        let is_set_aside = cursor.is(trail.start, Is) && self.has_any(trail.clone(), &[Aside]);
        (is_set_aside && !self.is_in_question(own.start)).then_some(Role::Excluded(start..trail.end))
    }

    /// Whether the reference `index` only bounds the images that are meant, as in "from frame 5 onwards".
    fn is_boundary(&self, index: usize) -> bool {
        let (cursor, own) = (self.cursor(), &self.references[index].phrase.range);
        let start = cursor.skip_back(own.start, 2, |word| word.is_any(&[Article, In]));
        let end = cursor.skip(own.end, 2, |word| word.is_any(&[And, Link]) || word.reads(&["that", "which"]));
        let is_narrowed = self.lexemes[self.lead(index).start..own.end].iter().any(|word| {
            match self.references[index].is_general() {
                true => word.reads(&["odd", "even", "half", "some", "alternate"]),
                false => word.reads(&["up", "including"]),
            }
        });
        // "From frame 2 to frame 5" may mean those between, or only what changed between the two.
        let last_before = index
            .checked_sub(1)
            .map(|before| &self.references[before])
            .filter(|before| before.phrase.range.end + 1 == start);
        let skips_some = last_before.zip(self.references[index].images.as_ref()).is_some_and(|(before, own)| {
            before.images.as_ref().and_then(|images| images.last()).is_some_and(|last| last + 1 < own[0])
        });
        let is_open_range = skips_some && cursor.follows(start, &[Through]) && !self.compares;
        is_open_range || cursor.follows(start, &[Beyond]) || cursor.is(end, Onwards) || is_narrowed
    }

    fn is_in_question(&self, at: usize) -> bool {
        self.cursor().is_mark(self.sentence(at).end, "?")
    }

    fn is_statement(&self, index: usize) -> bool {
        let reference = &self.references[index];
        let (lead, own) = (self.lead(index), &reference.phrase.range);
        let is_subject = self.lexemes[lead.clone()].iter().all(|own| own.is_any(&[Article, And]))
            && self.cursor().is(self.cursor().skip(own.end, 1, |word| word.reads(&["just", "only"])), Is);
        let is_introduced = reference.is_general()
            && self.has_any(lead.clone(), &[Introduces])
            && !self.has_any(lead, &[Describe, Compare, In, Each]);
        let is_one_sentence = self.sentence(own.start).len() + 1 >= self.lexemes.len();
        // "I uploaded image 2 by mistake" asks nothing, but "I need the total on page 2" does.
        let opening = &self.lexemes[self.sentence(own.start).start..own.start];
        let is_narrated = opening.first().is_some_and(|word| word.reads(&["i", "we", "you"]))
            && opening.iter().take(CUE_REACH).any(|word| {
                word.text.ends_with("ed") && !word.reads(&["need"]) || word.reads(&["sent", "saw", "took"])
            });
        (is_subject || is_introduced || is_narrated) && !self.is_in_question(own.start) && !is_one_sentence
    }

    /// Whether the reference `index` is followed by what contains it, as in "figure 1 on page 2".
    fn is_contained(&self, index: usize) -> bool {
        let (cursor, own) = (self.cursor(), &self.references[index]);
        let noun = |reference: &Reference| reference.phrase.noun.map(|at| &self.lexemes[at].text);
        let preposition = cursor.skip(own.phrase.range.end, 2, |word| word.is_word() && word.language.is_none());
        let container = cursor.skip(preposition + 1, 1, |word| word.is(Article) || word.reads(&["this"]));
        let is_larger = |next: &Reference| {
            let is_other_kind = next.rank() == own.rank() && own.rank() < Rank::Picture && noun(next) != noun(own);
            next.phrase.range.start == container && !next.is_general() && (next.rank() > own.rank() || is_other_kind)
        };
        let is_in_the_picture = matches!(own.rank(), Rank::Unlisted | Rank::Thing)
            && !own.is_general()
            && cursor.is(container, Picture)
            && !cursor.is(container, Plural);
        cursor.is(preposition, In) && (self.references.get(index + 1).is_some_and(is_larger) || is_in_the_picture)
    }

    /// What is left in doubt once the question names images more surely than the reference `index` does.
    fn beside_surer(&self, index: usize, roles: &[Role]) -> Option<Role> {
        let own = &self.references[index];
        let sentence = self.sentence(own.phrase.range.start);
        let neighbours = index.saturating_sub(CUE_REACH)..self.references.len().min(index + CUE_REACH);
        let is_surer = |&other: &usize| {
            let reference = &self.references[other];
            reference.rank() > own.rank() && !reference.is_general() && roles[other] == Role::Request
        };
        let surer: Vec<usize> = neighbours.filter(is_surer).collect();
        let shares_sentence = |&other: &usize| sentence.contains(&self.references[other].phrase.range.start);
        let is_a_place = |&other: &usize| {
            self.has_any(self.lead(other), &[In])
                || self.lexemes[self.references[other].phrase.range.start].is_unspaced()
        };
        match own.rank() {
            _ if surer.is_empty() || own.is_general() => None,
            _ if surer.iter().any(|&other| self.references[other].images == own.images) => None,
            Rank::Bare if surer.iter().any(shares_sentence) || own.has(Selector::Others) => None,
            Rank::Bare => Some(Role::Doubtful),
            _ if !self.compares && !self.continues_a_list(index) && surer.iter().any(is_a_place) => Some(Role::Within),
            _ => Some(Role::Doubtful),
        }
    }

    /// One for each reference.
    pub(super) fn roles(&self) -> Vec<Role> {
        let mut roles: Vec<Role> = Vec::new();
        for (index, reference) in self.references.iter().enumerate() {
            let own = &reference.phrase.range;
            // "Ignore image 1 and image 2" excludes both.
            let shared_exclusion = || match roles.last()? {
                Role::Excluded(cue)
                    if self.continues_a_list(index) && cue.end == self.references[index - 1].phrase.range.end =>
                {
                    let is_joined = self.has_any(cue.end..own.start, &[And]) && !self.cursor().is(own.end, Is);
                    is_joined.then_some(Role::Excluded(cue.start..own.end))
                }
                _ => None,
            };
            let role =
                match self.exclusion_before(index).or_else(|| self.exclusion_after(index)).or_else(shared_exclusion) {
                    _ if reference.is_label => Role::Label,
                    _ if self.is_contained(index) => Role::Within,
                    _ if self.is_boundary(index) => Role::Doubtful,
                    Some(role) => role,
                    None if self.is_statement(index) => Role::Statement,
                    None => Role::Request,
                };
            roles.push(role);
        }
        let revised = |(index, role): (usize, &Role)| {
            self.beside_surer(index, &roles).filter(|_| *role == Role::Request).unwrap_or(role.clone())
        };
        roles.iter().enumerate().map(revised).collect()
    }
}
