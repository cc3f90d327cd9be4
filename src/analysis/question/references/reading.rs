//! A text with its references, each resolved to images.

use super::labels::{Label, Names, Site};
use super::lexemes::{Lexeme, Numeral, Spelling, Text};
use super::phrases::{Cursor, Phrase, Rank, Selector};
use super::word_class::Class;
use std::collections::BTreeSet;
use std::ops::Range;

pub struct Reference {
    pub(super) phrase: Phrase,
    /// Its bytes in the text.
    pub span: Range<usize>,
    /// Ascending and from 0. `None` if the wording does not settle them.
    pub images: Option<Vec<usize>>,
    /// The image of each numeral, by its lexeme's place.
    pub(super) numerals: Vec<(usize, usize)>,
    /// It is an image's label, which names that image and asks nothing.
    pub(super) is_label: bool,
}

pub struct Reading<'a> {
    pub(super) text: Text,
    pub(super) names: &'a Names,
    pub(super) lexemes: Vec<Lexeme>,
    pub(super) sites: Vec<Site>,
    pub references: Vec<Reference>,
    /// The text has an "image 0".
    pub(super) counts_from_zero: bool,
    /// The text has a word that relates images to each other, such as "differ" or "same".
    pub(super) compares: bool,
    /// The places of the lexemes that end a sentence.
    sentence_ends: Vec<usize>,
}

impl Reference {
    pub fn rank(&self) -> Rank {
        self.phrase.rank
    }

    /// It speaks of the images as a whole, as "each image" does.
    pub fn is_general(&self) -> bool {
        matches!(self.phrase.selectors[..], [Selector::Plural | Selector::Quantifier(_)])
    }

    pub(super) fn has(&self, selector: Selector) -> bool {
        self.phrase.selectors.contains(&selector)
    }
}

impl<'a> Reading<'a> {
    pub fn new(text: Text, names: &'a Names) -> Self {
        let lexemes = text.lexemes();
        let cursor = Cursor { lexemes: &lexemes, string: &text.string };
        let sites = cursor.label_sites();
        let mut phrases: Vec<Phrase> = Vec::new();
        let mut at = 0;
        while at < lexemes.len() {
            let phrase = names.phrase(cursor, at).or_else(|| cursor.phrase(at));
            at = phrase.as_ref().map_or(at + 1, |phrase| phrase.range.end);
            phrases.extend(phrase);
        }
        let is_zero = |selector: &Selector| matches!(*selector, Selector::Numeral(at) if lexemes[at].numeral.is_some_and(|own| own.value == 0));
        let says_zero_based = |at: usize| {
            cursor.reads(at, &["zero", "0"])
                && cursor.reads(cursor.skip(at + 1, 1, |own| own.is_mark("-")), &["indexed", "based"])
        };
        let counts_from_zero = phrases.iter().any(|own| own.rank >= Rank::Sheet && own.selectors.iter().any(is_zero))
            || (0..lexemes.len()).any(says_zero_based);
        let is_within_phrase = |at: usize| {
            phrases.get(phrases.partition_point(|own| own.range.end <= at)).is_some_and(|own| own.range.contains(&at))
        };
        let sentence_ends =
            (0..lexemes.len()).filter(|&at| lexemes[at].ends_sentence() && !is_within_phrase(at)).collect();
        let compares = lexemes.iter().any(|lexeme| lexeme.is_any(&[Class::Compare, Class::Relates]));
        let mut reading =
            Self { compares, text, names, lexemes, sites, references: Vec::new(), counts_from_zero, sentence_ends };
        for phrase in phrases {
            let reference = reading.resolve(phrase);
            reading.references.push(reference);
        }
        reading
    }

    pub(super) fn cursor(&self) -> Cursor<'_> {
        Cursor { lexemes: &self.lexemes, string: &self.text.string }
    }

    /// The lexemes of the sentence around `at`, without the mark that ends it.
    pub(super) fn sentence(&self, at: usize) -> Range<usize> {
        let index = self.sentence_ends.partition_point(|&end| end < at);
        let start = index.checked_sub(1).map_or(0, |before| self.sentence_ends[before] + 1);
        start..self.sentence_ends.get(index).copied().unwrap_or(self.lexemes.len())
    }

    /// Whether a word within the bytes `span` is of one of `classes`.
    pub fn has_word(&self, span: Range<usize>, classes: &[Class]) -> bool {
        let first = self.lexemes.partition_point(|lexeme| lexeme.span.start < span.start);
        self.lexemes[first..].iter().take_while(|own| own.span.end <= span.end).any(|own| own.is_any(classes))
    }

    /// The references that mean images wherever they stand: their noun says so, or they lack one in a text about images.
    pub fn sure_references(&self) -> impl Iterator<Item = &Reference> {
        let speaks_of_images = self.has_word(0..usize::MAX, &[Class::Picture]);
        let is_sure =
            move |own: &&Reference| own.rank() >= Rank::Sheet || (own.rank() == Rank::Bare && speaks_of_images);
        self.references.iter().filter(is_sure)
    }

    fn resolve(&self, phrase: Phrase) -> Reference {
        let range = phrase.range.clone();
        let span = self.cursor().bytes(range.clone());
        let site = self.sites.get(self.sites.partition_point(|site| site.label.end.max(site.place) <= range.start));
        let site = site.filter(|site| site.label.start.min(site.place) < range.end);
        let numeral = |selector: &Selector| match *selector {
            Selector::Numeral(at) => Some((at, site.map(|site| site.image).or_else(|| self.image_of(&phrase, at))?)),
            _ => None,
        };
        let numerals = phrase.selectors.iter().filter_map(numeral).collect();
        let images = site.map(|site| vec![site.image]).or_else(|| self.images_of(&phrase));
        let images = images.filter(|images| !images.is_empty() && images.iter().all(|&image| image < self.names.count));
        Reference { span, images, numerals, is_label: site.is_some(), phrase }
    }

    /// The image that the numeral at `at` means, by the labels or else by the order.
    fn image_of(&self, phrase: &Phrase, at: usize) -> Option<usize> {
        let numeral = self.lexemes[at].numeral?;
        let is_letter = |numeral: Numeral| numeral.spelling == Spelling::Letter;
        let first = usize::from(!self.counts_from_zero || numeral.is_ordinal || is_letter(numeral));
        let by_order = numeral.value.checked_sub(first).filter(|&image| image < self.names.count);
        let is_alike = |label: &&Label| label.numeral.is_some_and(|own| is_letter(own) == is_letter(numeral));
        let is_worded_alike = |label: &Label| {
            label.numeral.is_some_and(|own| own.is_ordinal == numeral.is_ordinal)
                && phrase.noun.is_none_or(|noun| label.has_word(&self.lexemes[noun].text))
        };
        let labels = || self.names.labels.iter().filter(is_alike);
        match labels().find(|label| label.numeral.is_some_and(|own| own.value == numeral.value)) {
            Some(label) if is_worded_alike(label) || by_order.is_none_or(|image| image == label.image) => {
                Some(label.image)
            }
            Some(_) if numeral.is_ordinal && self.counts_from_zero => by_order,
            Some(_) => None,
            None if self.names.is_shuffled
                || (labels().count() == self.names.count && labels().all(is_worded_alike)) =>
            {
                None
            }
            None => by_order,
        }
    }

    fn images_of(&self, phrase: &Phrase) -> Option<Vec<usize>> {
        let count = self.names.count;
        let earlier = || self.references.iter().rev().filter(|own| !own.is_label && !own.is_general());
        let previous = || earlier().next()?.images.as_ref()?.last().copied();
        let words = &self.lexemes[phrase.range.clone()];
        // With more than two images, only "leftmost" is sure to be the first. "The right image" may be the correct one.
        let has_sides = || {
            let before = self.cursor().skip_back(phrase.range.start, 4, Lexeme::is_word);
            (count == 2 || words.iter().any(|word| word.text.ends_with("most")))
                && !self.lexemes[before..phrase.range.start].iter().any(|word| word.is(Class::Which))
        };
        let one = |image: Option<usize>| image.map(|image| image..image + 1);
        let mut images = BTreeSet::new();
        let mut range_start = None;
        let mut last = None;
        for &selector in &phrase.selectors {
            let selected = match selector {
                Selector::Through => {
                    range_start = last;
                    continue;
                }
                Selector::Others => {
                    let named = earlier().next()?.images.as_ref()?;
                    images.extend((0..count).filter(|image| !named.contains(image)));
                    continue;
                }
                Selector::Numeral(at) => one(self.image_of(phrase, at)),
                Selector::Named(image) => one(Some(image)),
                Selector::Plural | Selector::Quantifier(_) => {
                    let mut counts = words
                        .iter()
                        .filter_map(|word| word.numeral)
                        .filter(|own| own.value > 1 && own.spelling != Spelling::Letter);
                    Some(0..count).filter(|_| counts.all(|own| own.value == count))
                }
                Selector::Unknown => None,
                _ if self.names.is_shuffled => None,
                Selector::FromEnd(back) => one(count.checked_sub(back)),
                Selector::FirstFew(few) => Some(0..few).filter(|_| few <= count),
                Selector::LastFew(few) => count.checked_sub(few).map(|first| first..count),
                Selector::Middle => one((count % 2 == 1).then_some(count / 2)),
                Selector::Left => one(has_sides().then_some(0)),
                Selector::Right => one(count.checked_sub(1).filter(|_| has_sides())),
                Selector::Next if words.iter().any(|word| word.is(Class::Plural)) && previous().is_none() => {
                    Some(0..count)
                }
                Selector::Next => one(previous().map(|image| image + 1)),
                Selector::Previous => one(previous().and_then(|image| image.checked_sub(1))),
            }?;
            last = Some(selected.start);
            let from = range_start.take().unwrap_or(selected.start);
            images.extend(from.min(selected.start)..selected.end.max(from + 1));
        }
        Some(images.into_iter().collect())
    }
}

/// The images that `text` surely refers to or places, ascending and from 0. "Each image" names none.
pub fn mentioned(text: &str, images: usize) -> Vec<usize> {
    let names = Names::numbered(images);
    let reading = Reading::new(Text::with_placeholders(text, images), &names);
    let named = reading.sure_references().filter(|own| !own.is_general()).filter_map(|own| own.images.clone());
    let placed = reading.text.places.iter().map(|(_, image)| *image);
    BTreeSet::from_iter(named.flatten().chain(placed)).into_iter().collect()
}
