//! The grammar of references: which runs of lexemes select images, before it is known which.

use super::lexemes::{Kind, Lexeme, Numeral, Spelling};
use super::word_class::Class::{
    self, AfterOrdinal, All, And, Article, Back, Backwards, BeforeOrdinal, Compare, Counter, Describe, Each, Front,
    Function, Ignore, In, Inner, Is, Last, Left, Link, Middle, Next, Not, NumberSign, Other, Penultimate, Picture,
    Plural, Previous, Pronoun, Right, Sheet, SheetCounter, Thing, Through, Which,
};
use std::ops::Range;

const NO_NOUNS: [Class; 11] = [Article, And, Through, In, Is, Function, Not, Each, All, Describe, Compare];

/// How surely a phrase's noun means an image.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// No noun, as in "the second one".
    Bare,
    /// A noun that is not listed, as in "the second dog".
    Unlisted,
    Thing,
    Sheet,
    Picture,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Selector {
    /// The numeral of the lexeme at this place.
    Numeral(usize),
    /// The images between the selectors on either side.
    Through,
    /// From the end, where 1 is the last.
    FromEnd(usize),
    FirstFew(usize),
    LastFew(usize),
    Middle,
    Left,
    Right,
    Next,
    Previous,
    Others,
    /// The plural alone, as in "the images".
    Plural,
    /// A word such as "each", "both" or "which".
    Quantifier(Class),
    /// An image by its label or its file's name.
    Named(usize),
    /// What cannot be resolved, such as a file that is none of the images.
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Phrase {
    /// Its lexemes, without an article.
    pub range: Range<usize>,
    pub selectors: Vec<Selector>,
    /// The place of its noun.
    pub noun: Option<usize>,
    pub rank: Rank,
}

/// Looks at lexemes without minding the ends of the text.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub lexemes: &'a [Lexeme],
    pub string: &'a str,
}

impl Cursor<'_> {
    pub fn holds(&self, at: usize, test: impl FnOnce(&Lexeme) -> bool) -> bool {
        self.lexemes.get(at).is_some_and(test)
    }

    pub fn is(&self, at: usize, class: Class) -> bool {
        self.holds(at, |lexeme| lexeme.is(class))
    }

    pub fn reads(&self, at: usize, words: &[&str]) -> bool {
        self.holds(at, |lexeme| lexeme.reads(words))
    }

    pub fn is_mark(&self, at: usize, marks: &str) -> bool {
        self.holds(at, |lexeme| lexeme.is_mark(marks))
    }

    /// The first place from `at` whose lexeme fails `test`, after at most `most` that pass.
    pub fn skip(&self, at: usize, most: usize, test: impl Fn(&Lexeme) -> bool) -> usize {
        at + self.lexemes.iter().skip(at).take(most).take_while(|lexeme| test(lexeme)).count()
    }

    /// The same backwards: the start of the run that ends before `at`.
    pub fn skip_back(&self, at: usize, most: usize, test: impl Fn(&Lexeme) -> bool) -> usize {
        at - self.lexemes[..at].iter().rev().take(most).take_while(|lexeme| test(lexeme)).count()
    }

    pub fn follows(&self, at: usize, classes: &[Class]) -> bool {
        at > 0 && self.holds(at - 1, |lexeme| lexeme.is_any(classes))
    }

    /// The bytes of the text that `lexemes` take.
    pub fn bytes(&self, lexemes: Range<usize>) -> Range<usize> {
        self.lexemes[lexemes.start].span.start..self.lexemes[lexemes.end - 1].span.end
    }

    pub fn is_capital(&self, at: usize) -> bool {
        self.holds(at, |lexeme| self.string[lexeme.span.clone()].starts_with(char::is_uppercase))
    }

    fn numeral(&self, at: usize) -> Option<Numeral> {
        self.lexemes.get(at)?.numeral
    }

    fn count(&self, at: usize) -> Option<usize> {
        self.numeral(at).filter(|own| !own.is_ordinal && own.spelling != Spelling::Letter).map(|own| own.value)
    }

    /// Whether the word at `at` could be a noun.
    pub fn may_be_noun(&self, at: usize) -> bool {
        self.holds(at, |lexeme| lexeme.kind == Kind::Word && !lexeme.is_any(&NO_NOUNS) && lexeme.numeral.is_none())
    }

    fn listed_rank(&self, at: usize) -> Option<Rank> {
        let ranks = [(Picture, Rank::Picture), (Sheet, Rank::Sheet), (Thing, Rank::Thing)];
        ranks.into_iter().find(|&(class, _)| self.is(at, class)).map(|(_, rank)| rank)
    }

    /// Only English lists the nouns whose numbers count something else, so only there can any other be taken.
    fn is_unlisted_noun(&self, at: usize) -> bool {
        self.may_be_noun(at)
            && self
                .holds(at, |lexeme| lexeme.language.is_none() && lexeme.text.is_ascii() && !lexeme.text.ends_with("ed"))
    }

    /// The place after an "and", a comma or a range's mark, and whether it is a range.
    fn joint(&self, at: usize) -> Option<(usize, bool)> {
        // In Spanish, Portuguese and Italian, "2 a 5" is a range.
        let is_between_digits = [at.wrapping_sub(1), at + 1]
            .iter()
            .all(|&at| self.numeral(at).is_some_and(|own| own.spelling == Spelling::Digits));
        if self.is(at, Through) || self.is_mark(at, "-") || (is_between_digits && self.reads(at, &["a", "al"])) {
            return Some((at + 1, true));
        }
        if self.is_mark(at, ".") && self.is_mark(at + 1, ".") {
            return Some((self.skip(at, 3, |lexeme| lexeme.is_mark(".")), true));
        }
        let after = self.skip(self.skip(at, 1, |lexeme| lexeme.is_mark(",&")), 1, |lexeme| lexeme.is(And));
        (after > at).then_some((after, false))
    }

    /// Whether the lexeme at `at` can be the number of a noun before it.
    fn is_designation(&self, at: usize) -> bool {
        let Some(numeral) = self.numeral(at) else { return false };
        let ends_phrase = !self.holds(at + 1, Lexeme::is_word) || self.is(at + 1, And);
        match numeral.spelling {
            _ if numeral.is_ordinal => self.is(at + 1, AfterOrdinal),
            _ if self.is(at + 1, Counter) || self.is(at + 1, SheetCounter) || self.is_mark(at + 1, "%") => false,
            // "I" and "a" are words as well, and "s" follows an apostrophe.
            Spelling::Letter => numeral.value <= 8 && (self.is_capital(at) || ends_phrase || numeral.value == 2),
            // Not "one sentence" or "one by one".
            Spelling::Words(_) => !self.is(at + 1, Inner) && !self.is(at + 1, Plural) && !self.reads(at + 1, &["by"]),
            _ => true,
        }
    }

    /// "image 2", "pages 1-3", `"image_id": 2`.
    fn noun_and_numbers(&self, noun: usize) -> Option<Phrase> {
        let is_key = self.is_mark(noun.wrapping_sub(1), "\"'");
        let is_sign =
            |lexeme: &Lexeme| lexeme.is_mark("#_-") || lexeme.is(NumberSign) || (is_key && lexeme.is_mark("\"':"));
        let mut first = self.skip(noun + 1, 5, is_sign);
        if self.is_mark(first, ".") && (self.is(first - 1, NumberSign) || self.reads(noun, &["fig"])) {
            first += 1;
        }
        let is_bracketed =
            self.is_mark(first, if self.is(noun, Plural) { "[" } else { "([" }) && self.is_mark(first + 2, ")]");
        first += usize::from(is_bracketed);
        // "Give each image 2 tags" and "describe the image 2 times" name none.
        let is_counted = self.lexemes[noun].is_english()
            && self.may_be_noun(first + 1)
            && (self.follows(noun, &[Each]) || (self.follows(noun, &[Article]) && self.is(first + 1, Inner)));
        if !self.is_designation(first) || is_counted {
            return None;
        }
        let is_introduced = self.follows(noun, &[In, Describe, Compare, And, Is, Ignore, Not]) || self.is_capital(noun);
        let rank = match self.listed_rank(noun) {
            Some(rank) => rank,
            None if self.is_unlisted_noun(noun) && is_introduced && !self.may_be_noun(first + 1) => Rank::Unlisted,
            None => return None,
        };
        // "Specimen B" may be the second image, but "vitamin B" is none.
        if rank == Rank::Unlisted && self.numeral(first)?.spelling == Spelling::Letter {
            return Some(Phrase { range: noun..first + 1, selectors: vec![Selector::Unknown], noun: Some(noun), rank });
        }
        let mut selectors = vec![Selector::Numeral(first)];
        let mut end = self.skip(first + 1, 1, |lexeme| lexeme.is(AfterOrdinal) || is_bracketed);
        while let Some((next, is_range)) = self.joint(end) {
            let is_restated = is_range && !self.reads(end, &["to"]) && self.reads(next, &[&self.lexemes[noun].text]);
            let next = self.skip(next, 1, |lexeme| lexeme.is_mark("#") || is_restated);
            let is_alike = self.numeral(next).map(|own| own.spelling) == self.numeral(first).map(|own| own.spelling);
            // "Image 1 and 2 cats" lists no second image.
            let counts_things = self.may_be_noun(next + 1)
                && !self.holds(next + 1, Lexeme::is_unspaced)
                && (!self.is(noun, Plural) || self.is(next + 1, Inner))
                && (self.is(next + 1, Inner) || self.holds(next + 1, |lexeme| lexeme.text.ends_with('s')));
            if !is_alike || !self.is_designation(next) || counts_things {
                break;
            }
            selectors.extend(is_range.then_some(Selector::Through).into_iter().chain([Selector::Numeral(next)]));
            end = next + 1;
        }
        // A plural with one number is a count, as in `"pages": 2`, or a list that was not understood.
        if self.is(noun, Plural) && selectors.len() == 1 {
            selectors = vec![Selector::Unknown];
        }
        Some(Phrase { range: noun..end, selectors, noun: Some(noun), rank })
    }

    /// The place after "to last" or "from the end".
    fn after_from_the_end(&self, at: usize) -> Option<usize> {
        let last = self.skip(at, 4, |own| own.is_mark("-") || own.is_any(&[Article, In]) || own.text == "to");
        let is_range = self.lexemes[at..last].iter().any(|own| own.is(Article)) && !self.is(at, In);
        let is_end = self.is(last, Last) || (last > at && self.holds(last, |lexeme| lexeme.text == "end"));
        (is_end && !is_range).then_some(last + 1)
    }

    /// One selector that stands before its noun, and the place after it.
    fn selector(&self, at: usize) -> Option<(Selector, usize)> {
        let lexeme = self.lexemes.get(at)?;
        let is_first = lexeme.is(Front) || lexeme.numeral.is_some_and(|own| own.is_ordinal && own.value == 1);
        let after_link = self.skip(at + 1, 1, |lexeme| lexeme.is(Link));
        // "The first one" counts nothing.
        let few = self.count(after_link).filter(|&count| count > 1);
        let is_dotted = self.count(at).is_some() && self.is_mark(at + 1, ".") && self.follows(at, &[Article]);
        Some(match few {
            Some(count) if is_first => (Selector::FirstFew(count), after_link + 1),
            Some(count) if lexeme.is_any(&[Last, Back]) => (Selector::LastFew(count), after_link + 1),
            _ if lexeme.is(BeforeOrdinal) => return self.selector(at + 1),
            _ if lexeme.is(Backwards) => {
                let number = self.skip(at + 1, 1, |lexeme| lexeme.is(BeforeOrdinal));
                (Selector::FromEnd(self.numeral(number)?.value), number + 1)
            }
            _ if lexeme.numeral.is_some_and(|own| own.is_ordinal) => match self.after_from_the_end(at + 1) {
                Some(end) if !is_first => (Selector::FromEnd(lexeme.numeral?.value), end),
                _ => (Selector::Numeral(at), at + 1),
            },
            _ if lexeme.is(Last) && self.reads(at + 1, &["but"]) && self.is(at + 2, Pronoun) => {
                (Selector::FromEnd(2), at + 3)
            }
            // In "2〜4ページ目", the second number's mark makes both ordinals.
            _ if self.count(at).is_some()
                && self.joint(at + 1).is_some_and(|(next, _)| self.is(next + 1, AfterOrdinal)) =>
            {
                (Selector::Numeral(at), at + 1)
            }
            _ if is_dotted => (Selector::Numeral(at), at + 2),
            _ if self.count(at).is_some() && self.is(at + 1, Front) => (Selector::FirstFew(self.count(at)?), at + 2),
            _ if self.count(at).is_some() && self.is(at + 1, Last) => (Selector::LastFew(self.count(at)?), at + 2),
            _ if lexeme.is(Front) && after_link > at + 1 => (Selector::FirstFew(1), at + 1),
            _ if lexeme.is(Next) => {
                self.after_from_the_end(at + 1).map_or((Selector::Next, at + 1), |end| (Selector::FromEnd(2), end))
            }
            _ if lexeme.is(Other) => (Selector::Others, if few.is_some() { after_link + 1 } else { at + 1 }),
            _ => (self.position(at)?, at + 1),
        })
    }

    fn position(&self, at: usize) -> Option<Selector> {
        let positions = [
            (Last, Selector::FromEnd(1)),
            (Penultimate, Selector::FromEnd(2)),
            (Middle, Selector::Middle),
            (Left, Selector::Left),
            (Right, Selector::Right),
            (Previous, Selector::Previous),
        ];
        positions.into_iter().find(|&(class, _)| self.is(at, class)).map(|(_, selector)| selector)
    }

    /// The listed noun that follows `at`, after any counters or up to two words that describe it.
    fn listed_noun(&self, at: usize) -> Option<(usize, Rank)> {
        let start = self.skip(at, 3, |lexeme| lexeme.is_any(&[Counter, SheetCounter, Link]));
        let describes = |lexeme: &Lexeme| {
            let is_plain = lexeme.kind == Kind::Word && lexeme.language.is_none() && !lexeme.is_unspaced();
            is_plain || lexeme.is_mark("-") || lexeme.is(Thing) || lexeme.text == "hand"
        };
        let nouns = (start..=self.skip(start, 3, describes)).filter_map(|noun| Some((noun, self.listed_rank(noun)?)));
        nouns.max_by_key(|&(noun, rank)| (rank, std::cmp::Reverse(noun)))
    }

    /// "the second image", "the first and last pages", "第二张图", "the second one".
    fn selectors_and_noun(&self, start: usize) -> Option<Phrase> {
        let (first, mut end) = self.selector(start)?;
        let mut selectors = vec![first];
        while let Some((next, is_range)) = self.joint(self.skip(end, 1, |own| own.is_any(&[Counter, SheetCounter]))) {
            let next = self.skip(next, 1, |lexeme| lexeme.is(Article));
            let shares_the_mark = self.is(start, BeforeOrdinal) && self.count(next).is_some();
            let shared = shares_the_mark.then_some((Selector::Numeral(next), next + 1));
            let Some((selector, after)) = self.selector(next).or(shared).filter(|(own, _)| *own != Selector::Others)
            else {
                break;
            };
            selectors.extend(is_range.then_some(Selector::Through).into_iter().chain([selector]));
            end = after;
        }
        let (end, noun, rank) = match self.listed_noun(end) {
            Some((noun, rank)) => (noun + 1, Some(noun), rank),
            None if self.is(end, SheetCounter) => (end + 1, None, Rank::Picture),
            None => self.without_listed_noun(start..end, first)?,
        };
        // The count runs backwards in "the third picture from the end".
        let ordinal = self.numeral(start).filter(|_| selectors.len() == 1 && self.reads(end, &["from"]));
        if let Some((ordinal, end)) = ordinal.zip(self.after_from_the_end(end)) {
            return Some(Phrase { range: start..end, selectors: vec![Selector::FromEnd(ordinal.value)], noun, rank });
        }
        Some(Phrase { range: start..end, selectors, noun, rank })
    }

    /// Whether "from the left" or the like stands at `at`, which counts things within an image.
    fn is_side_at(&self, at: usize) -> bool {
        self.is(at, In) && self.position(self.skip(at + 1, 1, |lexeme| lexeme.is(Article))).is_some()
    }

    /// The end, the noun and the rank of a phrase whose `selectors` have no listed noun after them.
    fn without_listed_noun(&self, selectors: Range<usize>, first: Selector) -> Option<(usize, Option<usize>, Rank)> {
        let Range { start, end } = selectors;
        let counts =
            matches!(first, Selector::Numeral(_) | Selector::FromEnd(_) | Selector::FirstFew(_) | Selector::LastFew(_));
        // Russian has no articles, but its prepositions and "not" do the same here.
        let has_article = self.follows(start, &[Article])
            || (!self.lexemes[start].text.is_ascii() && self.follows(start, &[In, Not, Ignore]));
        let after_pronoun = self.skip(end, 1, |lexeme| lexeme.is(Pronoun));
        if !has_article || self.is_mark(end, "-") || self.is_side_at(after_pronoun) {
            return None;
        }
        // "One after the other" names none.
        let is_other = first == Selector::Others && !self.reads(start.wrapping_sub(2), &["after"]);
        let stands_alone = (counts || is_other) && !self.may_be_noun(end) && self.count(end).is_none();
        if after_pronoun > end || stands_alone {
            return Some((after_pronoun, None, Rank::Bare));
        }
        let after_nouns = self.skip(end, 2, |lexeme| lexeme.is_word() && lexeme.language.is_none());
        let is_within = self.is_side_at(after_nouns) || self.is(after_nouns, Inner);
        (counts && self.lexemes[start].is_english() && self.is_unlisted_noun(end) && !is_within).then_some((
            end + 1,
            Some(end),
            Rank::Unlisted,
        ))
    }

    /// "the image on the left", "la imagen de la derecha".
    fn noun_and_side(&self, noun: usize) -> Option<Phrase> {
        let rank = self.listed_rank(noun).filter(|&rank| rank >= Rank::Sheet)?;
        let side = self.skip(noun + 1, 2, |lexeme| lexeme.is_any(&[In, Article]) || lexeme.text == "a");
        let selector =
            self.position(side).filter(|own| matches!(own, Selector::Left | Selector::Right | Selector::Middle))?;
        let is_whole = side > noun + 1 && !self.is(side + 1, Inner) && self.listed_rank(side + 1).is_none();
        is_whole.then(|| Phrase { range: noun..side + 1, selectors: vec![selector], noun: Some(noun), rank })
    }

    /// "each of the three images", "both pages", "which image", "the photos", "两张图".
    fn all_of_them(&self, start: usize) -> Option<Phrase> {
        let quantifier = [Each, Which, All].into_iter().find(|&class| self.is(start, class));
        let is_filler = |lexeme: &Lexeme| {
            lexeme.is_any(&[Article, All, Pronoun, Next]) || lexeme.reads(&["of", "de", "des", "der"])
        };
        let after_fillers = if quantifier.is_some() { self.skip(start + 1, 4, is_filler) } else { start };
        let count = self.count(after_fillers).filter(|&count| count > 1);
        let at = after_fillers + usize::from(count.is_some());
        let selectors = vec![quantifier.map_or(Selector::Plural, Selector::Quantifier)];
        let phrase = |end, noun, rank| Some(Phrase { range: start..end, selectors: selectors.clone(), noun, rank });
        match self.listed_noun(at).filter(|&(noun, _)| at > start || noun == start) {
            // In "Which color dominates image 4?", the noun goes with its number.
            Some((noun, _)) if quantifier == Some(Which) && noun > at && self.noun_and_numbers(noun).is_some() => None,
            // "Which crop disease" asks about no crop.
            Some((noun, Rank::Thing))
                if quantifier == Some(Which)
                    && self.is_unlisted_noun(noun + 1)
                    && !self.lexemes[noun + 1].text.ends_with('s') =>
            {
                None
            }
            Some((noun, rank)) if quantifier.is_some() || count.is_some() || self.is(noun, Plural) => {
                phrase(noun + 1, Some(noun), rank)
            }
            // "Each of the three dishes" means the images if there are three.
            None if quantifier.is_some() && count.is_some() && self.is_unlisted_noun(at) => {
                phrase(at + 1, Some(at), Rank::Unlisted)
            }
            None if quantifier.is_some() && self.is(at, SheetCounter) => phrase(at + 1, None, Rank::Picture),
            None if self.reads(start, &["both"]) && (at > start + 1 || !self.may_be_noun(at)) && !self.is(at, Is) => {
                phrase(at, None, Rank::Bare)
            }
            None if quantifier.is_some() && self.is(at - 1, Pronoun) => phrase(at, None, Rank::Bare),
            _ => None,
        }
    }

    /// The phrase that starts at `at`.
    pub fn phrase(&self, at: usize) -> Option<Phrase> {
        self.lexemes.get(at).filter(|lexeme| lexeme.kind == Kind::Word)?;
        let in_turn = [Self::noun_and_numbers, Self::selectors_and_noun, Self::noun_and_side, Self::all_of_them];
        in_turn.iter().find_map(|read| read(self, at))
    }
}
