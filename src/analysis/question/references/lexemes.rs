//! A text as words, numbers, marks and placed images.

use super::languages::{LANGUAGES, Language};
use super::word_class::{Class, Classes};
use crate::model::Part;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

/// The longest listed word of a script without spaces, in characters.
const LONGEST_UNSPACED: usize = 9;
const HAN_DIGITS: [char; 10] = ['零', '一', '二', '三', '四', '五', '六', '七', '八', '九'];
const ENGLISH_ENDINGS: [&str; 4] = ["st", "nd", "rd", "th"];
const OTHER_ENDINGS: [&str; 7] = ["e", "er", "re", "ère", "ème", "º", "ª"];
const FILE_ENDINGS: [&str; 8] = ["png", "jpg", "jpeg", "webp", "gif", "bmp", "tif", "tiff"];

/// How a number is written, so that another can be written in the same way.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Spelling {
    Digits,
    /// Such as "2nd".
    EnglishEnding,
    Han,
    Letter,
    /// One of a language's lists of ordinals or cardinals.
    Words(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Numeral {
    pub value: usize,
    pub is_ordinal: bool,
    pub spelling: Spelling,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Word,
    FileName,
    Mark(char),
    /// Where an image stands, from 0.
    Place(usize),
}

#[derive(Clone)]
pub struct Lexeme {
    pub span: Range<usize>,
    pub kind: Kind,
    /// Its text in lower case.
    pub text: String,
    pub numeral: Option<Numeral>,
    /// `None` for a word that no language lists.
    pub language: Option<&'static Language>,
    classes: Classes,
}

/// A text in which some stretches stand for images.
pub struct Text {
    pub string: String,
    pub places: Vec<(Range<usize>, usize)>,
}

#[derive(Clone, Copy)]
struct Entry {
    language: &'static Language,
    classes: Classes,
    numeral: Option<Numeral>,
}

static DICTIONARY: LazyLock<HashMap<String, Entry>> = LazyLock::new(|| {
    let mut dictionary = HashMap::new();
    for language in LANGUAGES {
        let blank = Entry { language, classes: Classes::default(), numeral: None };
        for &(class, list) in language.words {
            for forms in list.split_whitespace() {
                let singular = forms.split('/').next().unwrap_or(forms);
                for (index, form) in forms.split('/').enumerate() {
                    let word = if form.is_empty() { format!("{singular}s") } else { form.into() };
                    let entry = dictionary.entry(word).or_insert(blank);
                    entry.classes = entry.classes.with(class).with(if index > 0 { Class::Plural } else { class });
                }
            }
        }
        for (lists, is_ordinal) in [(language.ordinals, true), (language.cardinals, false)] {
            for list in lists {
                for (value, word) in (1..).zip(list.split_whitespace()) {
                    let numeral = Numeral { value, is_ordinal, spelling: Spelling::Words(list) };
                    dictionary.entry(word.into()).or_insert(blank).numeral.get_or_insert(numeral);
                }
            }
        }
    }
    dictionary
});

impl Spelling {
    /// `None` if `value` has no such spelling.
    pub fn of(self, value: usize) -> Option<String> {
        Some(match self {
            Self::Digits => value.to_string(),
            Self::EnglishEnding => {
                let ending = if (11..=13).contains(&value) { 3 } else { ((value + 9) % 10).min(3) };
                format!("{value}{}", ENGLISH_ENDINGS[ending])
            }
            Self::Han => HAN_DIGITS.get(value).map_or(value.to_string(), char::to_string),
            Self::Letter => ('a'..='z').nth(value.checked_sub(1)?)?.into(),
            Self::Words(list) => list.split_whitespace().nth(value.checked_sub(1)?)?.into(),
        })
    }
}

impl Lexeme {
    pub fn is(&self, class: Class) -> bool {
        self.classes.has(class)
    }

    pub fn is_any(&self, classes: &[Class]) -> bool {
        classes.iter().any(|&class| self.is(class))
    }

    pub fn reads(&self, words: &[&str]) -> bool {
        words.contains(&self.text.as_str())
    }

    /// A word that no language lists counts as English.
    pub fn is_english(&self) -> bool {
        self.language.is_none_or(Language::is_english)
    }

    pub fn is_mark(&self, marks: &str) -> bool {
        matches!(self.kind, Kind::Mark(mark) if marks.contains(mark))
    }

    pub fn is_word(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::FileName)
    }

    pub fn is_unspaced(&self) -> bool {
        self.text.starts_with(is_unspaced)
    }

    pub fn ends_sentence(&self) -> bool {
        self.is_mark(".?!;\n")
    }

    pub fn ends_clause(&self) -> bool {
        self.ends_sentence() || self.is_mark(",()") || matches!(self.kind, Kind::Place(_))
    }

    fn new(text: &str, span: Range<usize>, kind: Kind) -> Self {
        let text = text[span.clone()].to_lowercase().replace('ё', "е");
        let entry = DICTIONARY.get(&text).filter(|_| kind == Kind::Word);
        Self {
            numeral: entry.and_then(|entry| entry.numeral),
            language: entry.map(|entry| entry.language),
            classes: entry.map(|entry| entry.classes).unwrap_or_default(),
            span,
            kind,
            text,
        }
    }

    fn counting(self, value: Option<usize>, spelling: Spelling) -> Self {
        let is_ordinal = spelling == Spelling::EnglishEnding;
        Self { numeral: value.map(|value| Numeral { value, is_ordinal, spelling }), ..self }
    }
}

/// Chinese, Japanese and Korean, whose words are found by the dictionary.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}')
}

/// The ASCII form of a full-width character or an East Asian mark.
fn narrow(letter: char) -> char {
    match letter {
        '\u{FF01}'..='\u{FF5E}' => char::from_u32(u32::from(letter) - 0xFEE0).unwrap_or(letter),
        '。' => '.',
        '、' => ',',
        '–' | '—' | '~' | '〜' => '-',
        '“' | '”' | '「' | '」' => '"',
        '’' => '\'',
        '№' | '°' => '#',
        '【' => '[',
        '】' => ']',
        _ => letter,
    }
}

fn run_of(text: &str, holds: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|letter| !holds(letter)).unwrap_or(text.len())]
}

fn is_spaced_letter(letter: char) -> bool {
    letter.is_alphabetic() && !is_unspaced(letter)
}

fn han_value(digits: &str) -> Option<usize> {
    let digit = |text: &str, absent| match text {
        "" => Some(absent),
        "两" | "兩" => Some(2),
        _ => HAN_DIGITS.iter().position(|digit| text.chars().eq([*digit])),
    };
    match digits.split_once('十') {
        Some((tens, ones)) => Some(10 * digit(tens, 1)? + digit(ones, 0)?),
        None => digit(digits, 0),
    }
}

/// The length of the name of an image file at the start of `text`.
fn file_name_length(text: &str) -> Option<usize> {
    const LONGEST_NAME: usize = 100;
    let is_in_name = |letter: char| is_spaced_letter(letter) || letter.is_ascii_digit() || "_-.".contains(letter);
    let name = run_of(&text[..text.floor_char_boundary(LONGEST_NAME)], is_in_name).trim_end_matches(['.', '-', '_']);
    let (_, ending) = name.rsplit_once('.')?;
    FILE_ENDINGS.contains(&ending.to_lowercase().as_str()).then_some(name.len())
}

/// The image and the length of llama.cpp's `[img-0]`, which stays text but says which image a label means.
fn server_marker(text: &str) -> Option<(usize, usize)> {
    let digits = run_of(text.strip_prefix("[img-")?, |letter| letter.is_ascii_digit());
    let length = "[img-".len() + digits.len();
    text[length..].starts_with(']').then_some((digits.parse().ok()?, length + 1))
}

fn number(text: &str, start: usize) -> Lexeme {
    let word = |length: usize| Lexeme::new(text, start..start + length, Kind::Word);
    let digits = run_of(&text[start..], |letter| narrow(letter).is_ascii_digit());
    let value = digits.chars().map(narrow).collect::<String>().parse().ok();
    let rest = &text[start + digits.len()..];
    let decimals = rest.strip_prefix('.').map_or("", |rest| run_of(rest, |letter| letter.is_ascii_digit()));
    let ending = run_of(rest, is_spaced_letter);
    match ending.to_lowercase().as_str() {
        _ if !decimals.is_empty() => word(digits.len() + 1 + decimals.len()),
        lower if ENGLISH_ENDINGS.contains(&lower) => {
            word(digits.len() + ending.len()).counting(value, Spelling::EnglishEnding)
        }
        lower if OTHER_ENDINGS.contains(&lower) => {
            let numeral = value.map(|value| Numeral { value, is_ordinal: true, spelling: Spelling::Digits });
            Lexeme { numeral, ..word(digits.len() + ending.len()) }
        }
        "" => word(digits.len()).counting(value, Spelling::Digits),
        _ => word(digits.len() + ending.len()),
    }
}

fn unspaced_word(text: &str, start: usize) -> Lexeme {
    let rest = &text[start..];
    let word = |length: usize| Lexeme::new(text, start..start + length, Kind::Word);
    let ends = rest.char_indices().take(LONGEST_UNSPACED).map(|(at, letter)| at + letter.len_utf8());
    let digits = run_of(rest, |letter| HAN_DIGITS.contains(&letter) || "十两兩".contains(letter));
    match ends.clone().filter(|&end| DICTIONARY.contains_key(&rest[..end])).last() {
        Some(length) => word(length),
        None if digits.is_empty() => word(ends.min().unwrap_or(rest.len())),
        None => word(digits.len()).counting(han_value(digits), Spelling::Han),
    }
}

fn spaced_word(text: &str, start: usize) -> Lexeme {
    let rest = &text[start..];
    let word = |length: usize| Lexeme::new(text, start..start + length, Kind::Word);
    let letters = run_of(rest, is_spaced_letter);
    let joined = rest[letters.len()..].strip_prefix('-').map(|more| run_of(more, is_spaced_letter));
    let compound = joined.map(|more| word(letters.len() + 1 + more.len())).filter(|word| word.language.is_some());
    match (compound, letters.as_bytes()) {
        (Some(compound), _) => compound,
        (None, [letter]) => {
            word(1).counting(Some(usize::from(letter.to_ascii_lowercase() - b'a') + 1), Spelling::Letter)
        }
        (None, _) => word(letters.len()),
    }
}

/// The lexeme at `start`, which is no space. It ends within `text`.
fn lexeme_at(text: &str, start: usize, first: char) -> Lexeme {
    let of_length = |length: usize, kind| Lexeme::new(text, start..start + length, kind);
    if let Some((image, length)) = server_marker(&text[start..]) {
        of_length(length, Kind::Place(image))
    } else if is_unspaced(first) {
        unspaced_word(text, start)
    } else if let Some(length) = file_name_length(&text[start..]).filter(|_| first.is_alphanumeric()) {
        of_length(length, Kind::FileName)
    } else if narrow(first).is_ascii_digit() {
        number(text, start)
    } else if first.is_alphabetic() {
        spaced_word(text, start)
    } else {
        of_length(first.len_utf8(), Kind::Mark(narrow(first)))
    }
}

impl Text {
    pub fn plain(string: &str) -> Self {
        Self { string: string.into(), places: Vec::new() }
    }

    /// `{1}` up to `images` are places.
    pub fn with_placeholders(string: &str, images: usize) -> Self {
        let place = |(start, _): (usize, &str)| {
            let digits = run_of(&string[start + 1..], |letter| letter.is_ascii_digit());
            let end = start + 1 + digits.len();
            let number = digits.parse::<usize>().ok().filter(|number| (1..=images).contains(number))?;
            (string[end..].starts_with('}') && !digits.starts_with('0')).then(|| (start..end + 1, number - 1))
        };
        Self { places: string.match_indices('{').filter_map(place).collect(), string: string.into() }
    }

    pub fn of(parts: &[Part]) -> Self {
        let mut text = Self::plain("");
        for part in parts {
            let start = text.string.len();
            match part {
                Part::Text(more) => text.string += more,
                Part::Image(image) => {
                    text.string += &format!("{{{}}}", image + 1);
                    text.places.push((start..text.string.len(), *image));
                }
            }
        }
        text
    }

    pub(super) fn lexemes(&self) -> Vec<Lexeme> {
        let mut lexemes: Vec<Lexeme> = Vec::new();
        let mut at = 0;
        for place in self.places.iter().map(Some).chain([None]) {
            let stretch = &self.string[..place.map_or(self.string.len(), |(span, _)| span.start)];
            while let Some(first) = stretch[at..].chars().next() {
                if first.is_whitespace() && first != '\n' {
                    at += first.len_utf8();
                } else {
                    lexemes.push(lexeme_at(stretch, at, first));
                    at = lexemes[lexemes.len() - 1].span.end;
                }
            }
            if let Some((span, image)) = place {
                lexemes.push(Lexeme::new(&self.string, span.clone(), Kind::Place(*image)));
                at = span.end;
            }
        }
        for at in 0..lexemes.len() {
            let is_marked = (at > 0 && lexemes[at - 1].is(Class::BeforeOrdinal))
                || lexemes.get(at + 1).is_some_and(|next| next.is(Class::AfterOrdinal));
            if let Some(numeral) = &mut lexemes[at].numeral {
                numeral.is_ordinal |= is_marked;
            }
        }
        lexemes
    }
}

/// Whether `word`, in lower case, is a noun for an image or for several.
pub fn is_image_word(word: &str) -> bool {
    DICTIONARY.get(word).is_some_and(|entry| entry.classes.has(Class::Picture) || entry.classes.has(Class::Sheet))
}
