//! Cuts running text where it turns from one image to another.

use super::items::{lines, list_number};
use crate::analysis::question::references::{Class, Rank, Reading, Reference};
use std::collections::BTreeSet;
use std::ops::Range;

/// A reference opens its sentence if at most this many words stand before it.
const OPENING_WORDS: usize = 3;
const CLAUSE_JOINTS: [&str; 12] =
    [",", "，", ";", "；", "、", " and ", " while ", " whereas ", " but ", " y ", " et ", " und "];

/// A stretch of a reply, in bytes.
#[derive(Debug, Clone)]
pub struct Stretch {
    pub span: Range<usize>,
    /// The images that it speaks of. Empty if it does not say.
    pub images: Vec<usize>,
    /// The words that name them, which say nothing about them.
    pub naming: Range<usize>,
    /// Only its place in a list says which image it is about.
    pub is_implied: bool,
}

pub struct Prose<'a> {
    pub text: &'a str,
    pub reading: Reading<'a>,
}

impl Prose<'_> {
    fn sentences(&self) -> Vec<Range<usize>> {
        let mut sentences = Vec::new();
        for line in lines(self.text) {
            let mut start = line.start;
            for (at, mark) in self.text[line.clone()].match_indices(['.', '!', '?', '。', '！', '？']) {
                let end = line.start + at + mark.len();
                let is_followed_by_space = !mark.is_ascii() || self.text[end..].starts_with(' ');
                // The "2." of a list ends nothing.
                if is_followed_by_space
                    && self.text[start..end].contains(char::is_alphabetic)
                    && !self.is_within_reference(end)
                {
                    sentences.push(std::mem::replace(&mut start, end)..end);
                }
            }
            sentences.extend((!self.text[start..line.end].trim().is_empty()).then_some(start..line.end));
        }
        sentences
    }

    /// Whether a reference goes on after the byte `end`, as "Fig. 2" does after its full stop.
    fn is_within_reference(&self, end: usize) -> bool {
        let all = &self.reading.references;
        all.get(all.partition_point(|own| own.span.end <= end)).is_some_and(|own| own.span.start < end)
    }

    pub fn opens(&self, start: usize, reference: &Reference) -> bool {
        let before = &self.text[start.min(reference.span.start)..reference.span.start];
        let words = before.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
        words.map(|word| if word.is_ascii() { 1 } else { word.chars().count().div_ceil(4) }).sum::<usize>()
            <= OPENING_WORDS
    }

    /// The references within `span` that name particular images. "The second dog" does so only as a heading.
    pub fn naming(&self, span: Range<usize>) -> Vec<&Reference> {
        let all = &self.reading.references;
        let within = all[all.partition_point(|own| own.span.start < span.start)..]
            .iter()
            .take_while(|own| own.span.end <= span.end);
        let is_heading = |own: &Reference| {
            self.text[own.span.end..].trim_start_matches(['*', '"', ' ']).starts_with([':', '：', '|', '\n', '-', ','])
        };
        let is_sure = |own: &&Reference| match own.rank() {
            Rank::Picture | Rank::Sheet => true,
            Rank::Thing => self.opens(span.start, own),
            Rank::Unlisted => self.opens(span.start, own) && is_heading(own),
            Rank::Bare => {
                self.reading.has_word(0..own.span.start, &[Class::Picture, Class::Sheet, Class::Thing])
                    || own.span.start < 8
            }
        };
        within.filter(|own| own.images.is_some() && !own.is_general()).filter(is_sure).collect()
    }

    pub fn stretch(&self, span: Range<usize>, reference: &Reference) -> Stretch {
        let start = if self.opens(span.start, reference) { span.start } else { reference.span.start };
        Stretch {
            naming: start..reference.span.end,
            images: reference.images.clone().unwrap_or_default(),
            span,
            is_implied: false,
        }
    }

    /// A sentence with several references, cut between them. `None` if it compares them.
    fn clauses(&self, sentence: Range<usize>, references: &[&Reference]) -> Option<Vec<Stretch>> {
        // "A cat in image 1 and a dog in image 2" names each image after what it says of it.
        let leads = self.opens(sentence.start, references[0]);
        let mut starts = vec![sentence.start];
        for pair in references.windows(2) {
            let between = &self.text[pair[0].span.end..pair[1].span.start];
            let joints = CLAUSE_JOINTS
                .iter()
                .flat_map(|joint| between.match_indices(joint))
                .map(|(at, joint)| at..at + joint.len());
            let joint = if leads { joints.max_by_key(|own| own.end) } else { joints.min_by_key(|own| own.start) }?;
            // In "image 1 and image 2 show cats", the first has no words of its own.
            if leads && !between[..joint.start].contains(char::is_alphanumeric) {
                return None;
            }
            starts.push(pair[0].span.end + joint.end);
        }
        let ends = starts.iter().skip(1).copied().chain([sentence.end]);
        Some(
            starts.iter().zip(ends).zip(references).map(|((&start, end), own)| self.stretch(start..end, own)).collect(),
        )
    }

    /// What `sentence` speaks of, if it says. `current` is what the text before it spoke of.
    fn stretches_of(&self, sentence: Range<usize>, current: &[usize]) -> Vec<Stretch> {
        let mut references = self.naming(sentence.clone());
        references.dedup_by(|a, b| a.images == b.images);
        let joint = |images: BTreeSet<usize>| {
            vec![Stretch {
                naming: sentence.start..sentence.start,
                span: sentence.clone(),
                images: Vec::from_iter(images),
                is_implied: false,
            }]
        };
        let Some(&first) = references.first() else {
            let is_about_all =
                |own: &Reference| own.is_general() && own.rank() != Rank::Thing && sentence.contains(&own.span.start);
            return if self.reading.references.iter().any(is_about_all) { joint(BTreeSet::new()) } else { Vec::new() };
        };
        let named: BTreeSet<usize> = references.iter().filter_map(|own| own.images.clone()).flatten().collect();
        let is_compared = |own: &Reference| {
            let start = references.iter().map(|other| other.span.end).filter(|&end| end <= own.span.start).max();
            let lead = start.unwrap_or(sentence.start)..own.span.start;
            let words = self.text[lead.clone()].to_lowercase();
            self.reading.has_word(lead, &[Class::Compare])
                || ["like the ", " as the ", "as in ", "similar to", "same "].iter().any(|cue| words.contains(cue))
        };
        match references[..] {
            [_] if is_compared(first) => joint(named.into_iter().chain(current.iter().copied()).collect()),
            [_] => vec![self.stretch(sentence, first)],
            _ if references.iter().any(|own| is_compared(own)) => joint(named),
            _ => self.clauses(sentence.clone(), &references).unwrap_or_else(|| joint(named)),
        }
    }

    /// The reply from its first reference on. A sentence that names no image goes on about the last one.
    pub fn stretches(&self) -> Vec<Stretch> {
        let mut stretches: Vec<Stretch> = Vec::new();
        for sentence in self.sentences() {
            let own = self.stretches_of(sentence.clone(), stretches.last().map_or(&[], |last| &last.images));
            if let Some(last) = stretches.last_mut().filter(|_| own.is_empty()) {
                last.span.end = sentence.end;
            }
            for stretch in own {
                let is_new_item = list_number(self.text, stretch.span.start).is_some()
                    || self.text[stretch.naming.end..].trim_start_matches('*').starts_with([':', '：']);
                match stretches.last_mut() {
                    Some(last) if last.images == stretch.images && !is_new_item => last.span.end = stretch.span.end,
                    None if stretch.images.is_empty() => {}
                    _ => stretches.push(stretch),
                }
            }
        }
        stretches
    }
}
