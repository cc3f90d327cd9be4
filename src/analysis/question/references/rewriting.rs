//! The same text for images that have moved, or for only some of them.

use super::labels::Names;
use super::languages::{ENGLISH, Language};
use super::lexemes::{Kind, Lexeme, Spelling, Text, is_image_word};
use super::phrases::{Rank, Selector};
use super::reading::{Reading, Reference};
use super::roles::Role;
use super::word_class::Class::{And, Article, Describe, In, Introduces, Is, Plural};
use crate::analysis::question::listing::{capitalised, image_list};
use crate::model::Part;
use std::ops::Range;

/// Bytes of the text, and what replaces them.
type Change = (Range<usize>, String);

impl Reading<'_> {
    /// A change that keeps the capital at the start of `lexemes`, if a sentence starts there.
    fn replacing(&self, lexemes: Range<usize>, text: &str) -> Change {
        let has_capital =
            self.cursor().is_capital(lexemes.start) && self.sentence(lexemes.start).start == lexemes.start;
        (self.cursor().bytes(lexemes), if has_capital { capitalised(text) } else { text.into() })
    }

    fn language(&self, reference: &Reference) -> &'static Language {
        // Japanese and Chinese share characters, so kana and Hangul decide.
        let unspaced = || self.lexemes.iter().filter(|own| own.is_unspaced() && own.language.is_some());
        let is_han = |own: &Lexeme| own.text.starts_with(|letter| ('\u{3400}'..='\u{9FFF}').contains(&letter));
        let of_script = unspaced().find(|own| !is_han(own)).or(unspaced().next());
        let words = &self.lexemes[self
            .cursor()
            .skip_back(reference.phrase.range.start, 2, |own| own.is(Article) || own.is_mark("'"))
            ..reference.phrase.range.end];
        let foreign = words.iter().rfind(|own| !own.is_english());
        let decisive = if foreign.is_none_or(Lexeme::is_unspaced)
            && reference.phrase.noun.is_none_or(|noun| self.lexemes[noun].is_unspaced())
        {
            of_script
        } else {
            foreign
        };
        decisive.and_then(|own| own.language).unwrap_or(&ENGLISH)
    }

    fn with_article(&self, reference: &Reference) -> Range<usize> {
        self.cursor().skip_back(reference.phrase.range.start, 1, |own| own.is(Article))..reference.phrase.range.end
    }

    /// The numeral at `at` as it would read for `image`.
    fn respelt(&self, at: usize, image: usize) -> Option<Change> {
        let lexeme = &self.lexemes[at];
        let numeral = lexeme.numeral?;
        let is_from_zero = self.counts_from_zero && !numeral.is_ordinal && numeral.spelling != Spelling::Letter;
        let mut text = numeral.spelling.of(image + usize::from(!is_from_zero))?;
        if numeral.spelling == Spelling::Digits {
            text += lexeme.text.trim_start_matches(char::is_numeric);
        }
        Some((lexeme.span.clone(), if self.cursor().is_capital(at) { capitalised(&text) } else { text }))
    }

    /// Makes `reference` mean the image that `new` gives for each of its own. Where `new` gives none, it stays.
    fn moved(&self, reference: &Reference, new: &impl Fn(usize) -> Option<usize>) -> Vec<Change> {
        let is_plain = reference.phrase.selectors.iter().all(|own| matches!(own, Selector::Numeral(_)));
        let numerals = reference.numerals.iter().filter_map(|&(at, image)| Some((at, new(image)?)));
        if let Some(changes) =
            numerals.map(|(at, image)| self.respelt(at, image)).collect::<Option<_>>().filter(|_| is_plain)
        {
            return changes;
        }
        let Some(old) =
            reference.images.as_ref().filter(|_| !reference.is_general() && !reference.has(Selector::Others))
        else {
            return Vec::new();
        };
        let Some(mut images) = old.iter().map(|&image| new(image)).collect::<Option<Vec<usize>>>() else {
            return Vec::new();
        };
        images.sort_unstable();
        let language = self.language(reference);
        let numbered = |image: &usize| language.numbered.replace('#', &(image + 1).to_string());
        match () {
            () if images == *old => Vec::new(),
            () if language.is_english() => vec![self.replacing(self.with_article(reference), &image_list(&images))],
            () => vec![(reference.span.clone(), images.iter().map(numbered).collect::<Vec<_>>().join(", "))],
        }
    }

    /// Makes `reference` speak of the prompt's only image.
    fn as_only_image(&self, reference: &Reference) -> Change {
        let language = self.language(reference);
        let noun = reference.phrase.noun.map(|at| &self.lexemes[at]).filter(|noun| !noun.is_unspaced());
        match noun {
            Some(noun) if language.is_english() => {
                let is_abridged = ["img", "pic", "fig", "ray"].contains(&noun.text.trim_end_matches('s'));
                let singular = if noun.is(Plural) { noun.text.trim_end_matches('s') } else { &noun.text };
                self.replacing(
                    self.with_article(reference),
                    &format!("the {}", if is_abridged { "image" } else { singular }),
                )
            }
            Some(noun) if !noun.is(Plural) && !reference.is_general() => {
                (reference.span.clone(), self.text.string[noun.span.clone()].into())
            }
            _ => self.replacing(self.with_article(reference), language.the_image),
        }
    }

    /// Removes `lexemes`, with the marks and the "and" that joined them to their sentence.
    fn removing(&self, lexemes: Range<usize>) -> Change {
        let cursor = self.cursor();
        // A short rest of the clause belongs to it, as in "ignore the first image entirely".
        let rest = cursor.skip(lexemes.end, 6, |own| !own.ends_clause() && !own.is_any(&[And, Describe]));
        let most = if self.lexemes[lexemes.end - 1].is_unspaced() { 5 } else { 2 };
        let ends_clause = rest == self.lexemes.len() || self.lexemes[rest].ends_clause();
        let end = if ends_clause && rest - lexemes.end <= most { rest } else { lexemes.end };
        let is_joint = |own: &Lexeme| own.is_mark(",(") || own.is(And) || own.text == "but";
        let start = cursor.skip_back(lexemes.start, 2, is_joint);
        if start > self.sentence(lexemes.start).start {
            let end = cursor.skip(end, 1, |own| own.is_mark(")"));
            return (self.lexemes[start - 1].span.end..self.lexemes[end - 1].span.end, String::new());
        }
        let next = self.lexemes.get(cursor.skip(end, 2, |own| own.is_mark(".,;:!)\n") || own.is(And)));
        (self.lexemes[start].span.start..next.map_or(self.text.string.len(), |next| next.span.start), String::new())
    }

    /// Removes the labels and places of the images that are not sent, and every label if only one is.
    fn unplacing(&self, sent: &[usize]) -> Vec<Change> {
        let cursor = self.cursor();
        let mut changes = Vec::new();
        for site in self.sites.iter().filter(|site| sent.len() == 1 || !sent.contains(&site.image)) {
            let is_lead_in =
                |own: &Lexeme| own.is_any(&[Article, Is, And, Introduces]) || own.text == "this" || own.is_mark("[*#<");
            let lexemes = match site.label.start < site.place {
                true => cursor.skip_back(site.label.start, 4, is_lead_in)..site.place,
                false => site.place + 1..cursor.skip(site.label.end, 1, |own| own.is_mark(".)],")),
            };
            let end = self.lexemes.get(lexemes.end).map_or(self.text.string.len(), |next| next.span.start);
            changes.push((self.lexemes[lexemes.start].span.start..end, String::new()));
        }
        for (at, lexeme) in self.lexemes.iter().enumerate() {
            let is_marker_text = matches!(lexeme.kind, Kind::Place(_)) && lexeme.text.starts_with('[');
            if is_marker_text || matches!(lexeme.kind, Kind::Place(image) if !sent.contains(&image)) {
                let next = self.lexemes.get(cursor.skip(at + 1, 1, |own| own.is_mark("\n")));
                changes.push((
                    lexeme.span.start..next.map_or(self.text.string.len(), |own| own.span.start),
                    String::new(),
                ));
            }
        }
        changes
    }

    /// The text after `changes`, of which the earlier wins where two overlap. `new` renumbers its places.
    fn changed(&self, mut changes: Vec<Change>, new: impl Fn(usize) -> usize) -> Vec<Part> {
        changes.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        let places = self.text.places.iter().map(|(span, image)| (span.clone(), Part::Image(new(*image))));
        let mut pieces: Vec<_> =
            changes.into_iter().map(|(span, text)| (span, Part::Text(text))).chain(places).collect();
        pieces.sort_by_key(|(span, _)| span.start);
        let mut parts = Vec::new();
        let mut text = String::new();
        let mut at = 0;
        for (span, part) in pieces {
            let is_overlapped = span.start < at;
            text += &self.text.string[at.min(span.start)..span.start];
            at = at.max(span.end);
            match part {
                _ if is_overlapped => {}
                Part::Text(more) => text += &more,
                place => parts.extend([Part::Text(std::mem::take(&mut text)), place]),
            }
        }
        parts.push(Part::Text(text + &self.text.string[at..]));
        parts
    }

    /// Whether the question is only a reference, as in "And the second?".
    pub fn is_elliptical(&self) -> bool {
        let [reference] = &self.references[..] else { return false };
        let is_idle = |own: &Lexeme| {
            !own.is_word() || own.is_any(&[Article, And, In]) || own.reads(&["what", "how", "now", "那", "呢"])
        };
        self.lexemes.iter().enumerate().all(|(at, own)| reference.phrase.range.contains(&at) || is_idle(own))
    }

    /// Whether the question asks nothing but to do the same for the images that it places, as "And this one?" does.
    pub fn only_points(&self) -> bool {
        const POINTING: [&str; 17] = [
            "what", "how", "about", "now", "this", "that", "these", "those", "one", "ones", "here", "next", "same",
            "for", "too", "那", "呢",
        ];
        let points = |own: &Lexeme| own.is_any(&[Article, And, In]) || own.reads(&POINTING) || is_image_word(&own.text);
        self.lexemes.iter().filter(|own| own.is_word()).all(points)
    }

    /// The question as it reads when only the images `sent` go with it, in their order.
    pub fn for_only(&self, sent: &[usize]) -> Vec<Part> {
        let new = |image: usize| sent.iter().position(|&own| own == image);
        let roles = self.roles();
        let has_named_request =
            self.references.iter().zip(&roles).any(|(own, role)| *role == Role::Request && !own.is_general());
        let mut changes = self.unplacing(sent);
        for (index, (reference, role)) in self.references.iter().zip(&roles).enumerate() {
            let range = self.with_article(reference);
            let sentence = self.sentence(range.start);
            let is_unsent = reference.images.as_ref().is_some_and(|own| own.iter().all(|image| !sent.contains(image)));
            let opens_a_choice = reference.is_general()
                && has_named_request
                && range.start == sentence.start + 1
                && self.lexemes[sentence.start].is(In);
            match role {
                Role::Within => {}
                Role::Excluded(cue) => changes.push(self.removing(cue.clone())),
                Role::Statement if is_unsent || reference.is_general() => {
                    let end = self
                        .cursor()
                        .skip(range.end, usize::MAX, |own| !own.ends_clause() && !own.is(And) && !own.is_mark(":"));
                    let start =
                        self.cursor().skip_back(range.start, usize::MAX, |own| !own.ends_clause() && !own.is(And));
                    changes.push(self.removing(start..end));
                }
                _ if opens_a_choice => changes.push(self.removing(sentence.start..range.end)),
                _ if sent.len() > 1 => changes.extend(self.moved(reference, &new)),
                Role::Label => {}
                _ if self.continues_a_list(index) && roles[index - 1] == Role::Request => {
                    changes.push((self.references[index - 1].span.end..reference.span.end, String::new()));
                }
                _ if reference.is_general() && has_named_request && reference.rank() < Rank::Sheet => {}
                _ => changes.push(self.as_only_image(reference)),
            }
        }
        let mut parts = self.changed(changes, |image| new(image).unwrap_or(0));
        parts.retain(|part| !matches!(part, Part::Text(text) if text.trim().is_empty()));
        if let Some(Part::Text(first)) = parts.iter_mut().find(|part| matches!(part, Part::Text(_))) {
            let words = first.trim_start_matches(|letter: char| letter.is_whitespace() || ",.，。".contains(letter));
            *first = if self.cursor().is_capital(0) { capitalised(words) } else { words.into() };
        }
        if let Some(Part::Text(last)) = parts.last_mut() {
            *last = last.trim_end().into();
        }
        parts
    }

    /// The text as it reads once the picture of each place has gone to the place that `new` gives. Places and their
    /// labels stay, and a file's name goes with its picture.
    pub fn for_moved(&self, new: impl Fn(usize) -> usize) -> String {
        let mut changes = Vec::new();
        for (reference, role) in self.references.iter().zip(self.roles()) {
            let label = match reference.images.as_deref() {
                Some(&[image]) => self.names.label_of(image).and(self.names.label_of(new(image))),
                _ => None,
            };
            match label {
                _ if matches!(role, Role::Label | Role::Within) => {}
                Some(label) => changes.push((reference.span.clone(), label.text.clone())),
                None if matches!(reference.phrase.selectors[..], [Selector::Named(_)]) => {}
                None => changes.extend(self.moved(reference, &|image| Some(new(image)))),
            }
        }
        with_placeholders(&self.changed(changes, |image| image))
    }
}

/// `parts` as a user would type them.
pub fn with_placeholders(parts: &[Part]) -> String {
    let typed = |part: &Part| match part {
        Part::Text(text) => text.clone(),
        Part::Image(image) => format!("{{{}}}", image + 1),
    };
    parts.iter().map(typed).collect()
}

/// Rewrites each sure reference to one of `images`, and each `{1}`, as the image that `new` gives for it, from 0.
pub fn renumber(text: &str, images: usize, new: impl Fn(usize) -> Option<usize>) -> String {
    let names = Names::numbered(images);
    let reading = Reading::new(Text::with_placeholders(text, images), &names);
    let changes = reading.sure_references().flat_map(|reference| reading.moved(reference, &new)).collect();
    with_placeholders(&reading.changed(changes, |image| new(image).unwrap_or(image)))
}
