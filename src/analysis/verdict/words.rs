//! A reply's words, and the image that each comes from.

use crate::analysis::{HeadSite, Reader, Trace, TracePart};
use crate::model::Vocabulary;
use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::ops::Range;
use strum::VariantArray;
use unicode_segmentation::UnicodeSegmentation;

/// A token has a source if it loses this much log-probability without that image.
pub const SOURCE_NATS: f32 = 2.0;

/// A word, or a mark between words.
#[derive(Debug, Clone, PartialEq)]
pub struct Word {
    pub text: String,
    /// Its places in the reply.
    pub tokens: Range<usize>,
    /// The one of them that leaked most, or else that loses most when an image is cut. It stands for the word in every view.
    pub key_token: usize,
    /// The image that it leaked from, or else whose cut that is, from 0.
    pub strongest_image: usize,
    /// What the key token loses when that image is cut from the reply.
    pub loss_nats: f32,
    pub leak: Option<WordLeak>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WordLeak {
    /// How much less likely the word's own image makes its key token.
    pub nats: f32,
    /// One other image gives the word clearly better than its own does.
    pub has_source: bool,
}

impl Word {
    /// Not punctuation or a space.
    pub fn has_letters(&self) -> bool {
        self.text.contains(char::is_alphanumeric)
    }

    pub fn source(&self) -> Option<usize> {
        let has_source = self.leak.map_or(self.loss_nats >= SOURCE_NATS && self.has_letters(), |leak| leak.has_source);
        has_source.then_some(self.strongest_image)
    }

    pub fn is_leaked(&self) -> bool {
        self.leak.is_some()
    }

    /// Whether it has a source, or leaked without one.
    pub fn comes_from_images(&self) -> bool {
        self.is_leaked() || self.source().is_some()
    }

    /// Where its map of heads is made: at its key token, for the image that it depends on most.
    pub fn head_site(&self) -> HeadSite {
        HeadSite { step: self.key_token, image: self.strongest_image }
    }

    /// What to look at first: the most leaked word, or else the one that depends most on an image.
    pub fn most_telling(words: &[Self]) -> Option<&Self> {
        let class = |word: &Self| (word.is_leaked(), word.has_letters());
        let nats = |word: &Self| word.leak.map_or(word.loss_nats, |leak| leak.nats);
        words.iter().rev().max_by(|a, b| class(a).cmp(&class(b)).then(nats(a).total_cmp(&nats(b))))
    }

    /// The word that holds the `chosen` token, or else the most telling one of the baseline, unless only the method leaked.
    pub fn to_trace<S: Copy + PartialEq>(answers: &[(S, Vec<Self>)], chosen: Option<(S, usize)>) -> Option<(S, Self)> {
        let mut all = answers.iter().flat_map(|(side, words)| words.iter().map(|word| (*side, word)));
        let is_chosen =
            |(side, word): &(S, &Self)| chosen.is_some_and(|(own, token)| own == *side && word.tokens.contains(&token));
        let telling = answers.iter().filter_map(|(side, words)| Some((*side, Self::most_telling(words)?)));
        let (side, word) = all.find(is_chosen).or(telling.min_by_key(|(_, word)| !word.is_leaked()))?;
        Some((side, word.clone()))
    }
}

/// Each word's text and tokens, by Unicode's word boundaries, which also serve scripts without spaces.
fn split_into_words(vocabulary: &Vocabulary, reply: &[u32]) -> Vec<(String, Range<usize>)> {
    let parts = vocabulary.spell(reply);
    let text = parts.concat();
    let boundaries: BTreeSet<usize> = text.split_word_bound_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let mut words: Vec<(String, Range<usize>)> = Vec::new();
    let mut offset = 0;
    for (place, part) in parts.iter().enumerate() {
        let starts_a_word = boundaries.contains(&offset) && !vocabulary.continues_a_character(reply[place]);
        match words.last_mut().filter(|_| !starts_a_word) {
            Some((text, tokens)) => {
                *text += part;
                tokens.end += 1;
            }
            None => words.push((part.clone(), place..place + 1)),
        }
        offset += part.len();
    }
    words
}

impl Trace {
    /// The reply's words before any verdict. None has a source until `TracePart::Sources` is traced.
    pub fn words(&self) -> Vec<Word> {
        let cuts: Vec<(usize, &[f32])> = (0..self.images)
            .filter_map(|image| Some((image, self.change(&self.in_all_layers(image, Reader::Reply))?)))
            .collect();
        let word = |(text, tokens): (String, Range<usize>)| {
            let mut word = Word {
                text: text.trim().into(),
                key_token: tokens.start,
                strongest_image: 0,
                loss_nats: 0.0,
                tokens,
                leak: None,
            };
            for token in word.tokens.clone() {
                for &(image, change) in &cuts {
                    if -change[token] > word.loss_nats {
                        word = Word { key_token: token, strongest_image: image, loss_nats: -change[token], ..word };
                    }
                }
            }
            word
        };
        split_into_words(&self.vocabulary, &self.reply).into_iter().map(word).collect()
    }

    /// The whole map, with the lens and the region of `chosen` and of every one of `words` that has a source or leaked.
    pub fn further_parts(&self, words: &[Word], band: NonZeroUsize, chosen: Option<&Word>) -> Vec<TracePart> {
        let rows = (0..self.images)
            .flat_map(|image| Reader::VARIANTS.iter().map(move |&reader| self.map_row(image, reader, band)));
        let words = Vec::from_iter(words.iter().filter(|&word| word.comes_from_images() || Some(word) == chosen));
        let images: BTreeSet<usize> = words.iter().map(|word| word.strongest_image).collect();
        let lenses = TracePart::Lenses(words.iter().map(|word| word.key_token).collect());
        rows.map(TracePart::Knockouts).chain([lenses]).chain(images.into_iter().map(TracePart::Regions)).collect()
    }
}

#[test]
fn words_are_whole_in_any_script() {
    let pieces: [&[u8]; 10] =
        [b" The", b" motor", b"cycle", b"'s", b" caf\xC3", b"\xA9", b",", b"\xE7\x8C", b"\xAB", b"\xE7\x8B\x97"];
    let vocabulary = Vocabulary { pieces: (0..).zip(pieces.map(Vec::from)).collect(), ..Vocabulary::default() };
    let words = split_into_words(&vocabulary, &Vec::from_iter(0..10));
    let expected = [(" The", 0..1), (" motorcycle's", 1..4), (" café", 4..6), (",", 6..7), ("猫", 7..9), ("狗", 9..10)];
    assert_eq!(words, expected.map(|(text, tokens)| (text.to_owned(), tokens)));
}
