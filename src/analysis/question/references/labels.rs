//! What a prompt calls its images: the labels beside their places, and their files' names.

use super::lexemes::{Kind, Lexeme, Numeral, Spelling, Text};
use super::phrases::{Cursor, Phrase, Rank, Selector};
use super::word_class::Class::{Article, Describe, Ignore, In, Is, Picture, Pronoun, Sheet};
use std::collections::BTreeSet;
use std::ops::Range;

const LABEL_WORDS: usize = 3;
/// A word of a script without spaces may take a lexeme for each character.
const LABEL_CHARACTERS: usize = 6;
/// No phrase of a label has more lexemes.
const LONGEST_PHRASE: usize = 6;

/// A label where it stands.
pub struct Site {
    pub image: usize,
    pub label: Range<usize>,
    /// The place of the lexeme that stands for the image.
    pub place: usize,
}

#[derive(Clone)]
pub(super) struct Label {
    pub image: usize,
    /// As it was written.
    pub text: String,
    words: Vec<String>,
    /// Its numeral, if it has exactly one.
    pub numeral: Option<Numeral>,
    /// The grammar does not know it, so it is found word for word.
    is_free: bool,
}

/// What can stand for the images of a conversation.
#[derive(Clone, Default)]
pub struct Names {
    pub count: usize,
    files: Vec<String>,
    pub(super) labels: Vec<Label>,
    /// The text places the images out of their order, so "the first" may mean either of two.
    pub(super) is_shuffled: bool,
}

impl Label {
    pub fn has_word(&self, word: &str) -> bool {
        self.words.iter().any(|own| own.trim_end_matches('s') == word.trim_end_matches('s'))
    }
}

fn is_in_label(lexeme: &Lexeme) -> bool {
    lexeme.is_word() || lexeme.is_mark("'_-#=")
}

impl Cursor<'_> {
    /// The phrase at `at`, if it selects one image.
    fn single(&self, at: usize) -> Option<Range<usize>> {
        if self.holds(at, |lexeme| lexeme.kind == Kind::FileName) {
            return Some(at..at + 1);
        }
        let is_single = |phrase: &Phrase| {
            !matches!(phrase.selectors[..], [Selector::Plural | Selector::Quantifier(_)] | [_, _, ..])
        };
        self.phrase(at).filter(is_single).map(|phrase| phrase.range)
    }

    /// The words in `range` as a label that the grammar does not know, if they are few and name something.
    fn free_label(&self, range: Range<usize>) -> Option<Range<usize>> {
        let words = || self.lexemes[range.clone()].iter().filter(|lexeme| lexeme.is_word());
        let most = if words().any(Lexeme::is_unspaced) { LABEL_CHARACTERS } else { LABEL_WORDS };
        let is_short = (1..=most).contains(&words().count());
        is_short.then(|| self.skip(range.start, 1, |lexeme| lexeme.is(Article)).min(range.end - 1)..range.end)
    }

    /// "Image 2: {2}", "Before: {1}", "Kitchen {1}".
    fn label_before(&self, place: usize) -> Option<Range<usize>> {
        let end = self.skip_back(place, 4, |lexeme| lexeme.is_mark(":-=([])*\"\n>") || lexeme.is(Is));
        // A remark in brackets may follow the label, as in "Image 1 (before):".
        let bracket = self.skip_back(end, LABEL_CHARACTERS, Lexeme::is_word);
        let has_remark = self.is_mark(end, ")") && self.is_mark(bracket.wrapping_sub(1), "(");
        for end in has_remark.then(|| bracket - 1).into_iter().chain([end]) {
            let mut phrases = (end.saturating_sub(LONGEST_PHRASE)..end).filter_map(|at| self.single(at));
            if let Some(phrase) = phrases.find(|phrase| phrase.end == end) {
                return Some(phrase);
            }
        }
        let start = self.skip_back(end, 2 * LABEL_CHARACTERS, is_in_label);
        let is_marked = self.lexemes[end..place].iter().any(|lexeme| lexeme.is_mark(":=]"));
        // Without a colon, "Compare {1} with {2}" must not pass for labels.
        self.free_label(start..end).filter(|label| {
            is_marked
                || label.clone().all(|at| {
                    self.may_be_noun(at) || !self.lexemes[at].is_word() || self.lexemes[at].language.is_none()
                })
        })
    }

    /// "{1} is the first image", "{2} (page 2)", "{3} <- ours".
    fn label_after(&self, place: usize) -> Option<Range<usize>> {
        let is_between =
            |own: &Lexeme| own.is_mark(":-=([*\"\n^<") || own.is_any(&[Is, Article]) || own.reads(&["this", "above"]);
        let start = self.skip(place + 1, 5, is_between);
        let is_marked = self.lexemes[place..start].iter().any(|lexeme| lexeme.is_mark("(<-=") || lexeme.is(Is));
        self.single(start).or_else(|| {
            self.free_label(start..self.skip(start, 2 * LABEL_CHARACTERS, is_in_label)).filter(|_| is_marked)
        })
    }

    /// The labels of the placed images, if every one has its own.
    pub fn label_sites(&self) -> Vec<Site> {
        let places = || {
            let image = |(place, lexeme): (usize, &Lexeme)| match lexeme.kind {
                Kind::Place(image) => Some((place, image)),
                _ => None,
            };
            self.lexemes.iter().enumerate().filter_map(image)
        };
        let on_side = |label_of: &dyn Fn(usize) -> Option<Range<usize>>| -> Option<Vec<Site>> {
            places().map(|(place, image)| Some(Site { image, label: label_of(place)?, place })).collect()
        };
        let is_only_mention = places().count() == 1;
        let after = || on_side(&|place| self.label_after(place)).filter(|_| !is_only_mention);
        let before = on_side(&|place| self.label_before(place));
        before.or_else(after).unwrap_or_default()
    }
}

impl Names {
    /// Images that are known only by their order.
    pub fn numbered(count: usize) -> Self {
        Self { count, ..Self::default() }
    }

    /// `questions` are the user's turns, and `files` the images' names.
    pub fn learnt(files: Vec<String>, questions: &[Text]) -> Self {
        let mut names = Self { count: files.len(), files, ..Self::default() };
        let mut order = Vec::new();
        for text in questions {
            let lexemes = text.lexemes();
            let cursor = Cursor { lexemes: &lexemes, string: &text.string };
            for Site { image, label, .. } in cursor.label_sites() {
                if image < names.count && names.label_of(image).is_none() {
                    names.labels.push(Label::of(cursor, image, label));
                }
            }
            order.extend(text.places.iter().map(|(_, image)| *image));
        }
        let mut seen = BTreeSet::new();
        order.retain(|&image| seen.insert(image));
        names.is_shuffled = order.len() == names.count && !order.is_sorted();
        // Equal labels, such as "Photo:" before each image, name none.
        let is_unique = |own: &&Label| names.labels.iter().filter(|other| other.words == own.words).count() == 1;
        names.labels = names.labels.iter().filter(is_unique).cloned().collect();
        names
    }

    pub(super) fn label_of(&self, image: usize) -> Option<&Label> {
        self.labels.iter().find(|label| label.image == image)
    }

    /// The phrase at `at` that names an image by a free label or by its file.
    pub(super) fn phrase(&self, cursor: Cursor, at: usize) -> Option<Phrase> {
        let named = |end: usize, selector| Phrase {
            range: at..end,
            selectors: vec![selector],
            noun: None,
            rank: Rank::Picture,
        };
        let stands_here = |label: &&Label| {
            let here = cursor.lexemes[at..].iter().map(|lexeme| &lexeme.text).take(label.words.len());
            label.is_free && here.eq(&label.words)
        };
        if let Some(label) = self.labels.iter().filter(stands_here).max_by_key(|label| label.words.len()) {
            let after = at + label.words.len();
            let end =
                cursor.skip(cursor.skip(after, 1, |own| own.is_mark("\"'")), 1, |own| own.is_any(&[Picture, Sheet]));
            let has_noun = cursor.is(end - 1, Picture) || cursor.is(end - 1, Sheet);
            // A label may be an everyday word too, such as "before" or "A".
            let is_letter = label.words.len() == 1 && label.numeral.is_some();
            let is_a_name = match is_letter {
                true if cursor.is_mark(at.wrapping_sub(1), "[#") => true,
                true => {
                    cursor.is_capital(at) && (!cursor.may_be_noun(after) || cursor.holds(after, Lexeme::is_unspaced))
                }
                false => {
                    label.words.len() > 1
                        || cursor.follows(at, &[Article, In, Describe, Ignore])
                        || cursor.is_capital(at)
                        || cursor.lexemes[at].is_unspaced()
                        || cursor.lexemes[at].kind == Kind::FileName
                }
            };
            if has_noun || is_a_name {
                return Some(named(if has_noun { end } else { after }, Selector::Named(label.image)));
            }
        }
        let lexeme = cursor.lexemes.get(at).filter(|lexeme| lexeme.kind == Kind::FileName && !self.files.is_empty())?;
        let matching: Vec<usize> =
            (0..self.count).filter(|&image| self.files[image].to_lowercase() == lexeme.text).collect();
        Some(named(at + 1, if let [image] = matching[..] { Selector::Named(image) } else { Selector::Unknown }))
    }
}

impl Label {
    fn of(cursor: Cursor, image: usize, range: Range<usize>) -> Self {
        let lexemes = &cursor.lexemes[range.clone()];
        let is_pronoun = |lexeme: &Lexeme| lexeme.is(Pronoun) && lexemes[0].numeral.is_some();
        let numerals: Vec<Numeral> =
            lexemes.iter().filter(|own| !is_pronoun(own)).filter_map(|own| own.numeral).collect();
        let is_listed = cursor.phrase(range.start).is_some_and(|phrase| {
            phrase.range == range
                && phrase.rank != Rank::Unlisted
                && matches!(phrase.selectors[..], [Selector::Numeral(_)])
        });
        let is_apostrophe = |numeral: &Numeral| numeral.spelling == Spelling::Letter && numeral.value > 8;
        Self {
            image,
            text: cursor.string[cursor.bytes(range)].into(),
            words: lexemes.iter().map(|lexeme| lexeme.text.clone()).collect(),
            numeral: if let [numeral] = numerals[..] { Some(numeral).filter(|own| !is_apostrophe(own)) } else { None },
            is_free: !is_listed,
        }
    }
}
