//! Which pages or frames of a file are meant. The choice follows the file's name, as in `report.pdf#1,3-5`.

use super::common::MAX_PICTURES;
use crate::error::{Result, fail};
use std::path::{Path, PathBuf};

/// A stretch of a video gives this many frames.
const FRAMES_OF_A_STRETCH: usize = 8;

/// Each entry is a first and a last: pages from 1, or a video's seconds. Without any, the whole file is meant.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PageChoice(Vec<(f64, f64)>);

impl PageChoice {
    pub fn parse(text: &str) -> Option<Self> {
        let number = |text: &str| {
            let is_plain = text.trim().bytes().all(|letter| letter.is_ascii_digit() || letter == b'.');
            text.trim().parse::<f64>().ok().filter(|_| is_plain)
        };
        let entry = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some((number(first)?, number(last)?))
        };
        text.split(',').map(entry).collect::<Option<_>>().map(Self)
    }

    /// The file that `path` names, and the choice after its name. A file that really has such a name is whole.
    pub fn split(path: &Path) -> (PathBuf, Self) {
        let (file, choice) = Self::after_name(path.to_str().unwrap_or_default());
        if choice.is_whole() || path.exists() { (path.into(), Self::default()) } else { (file.into(), choice) }
    }

    pub fn after_name(name: &str) -> (&str, Self) {
        let split = name.rsplit_once('#').filter(|(file, _)| Path::new(file).extension().is_some());
        split.and_then(|(file, text)| Some((file, Self::parse(text)?))).unwrap_or((name, Self::default()))
    }

    /// The path that names one page of `file`, or its frame at one time.
    pub fn path_of(file: &Path, choice: impl std::fmt::Display) -> PathBuf {
        let mut path = file.as_os_str().to_owned();
        path.push(format!("#{choice}"));
        path.into()
    }

    pub fn is_whole(&self) -> bool {
        self.0.is_empty()
    }

    /// The chosen ones of `count` pages, from 0, in the order in which they were named.
    pub fn pages(&self, count: usize) -> Result<Vec<usize>> {
        let is_page = |number: f64| number.fract() == 0.0 && (1.0..=count as f64).contains(&number);
        if let Some((first, last)) =
            self.0.iter().find(|&&(first, last)| !is_page(first) || !is_page(last) || first > last)
        {
            let named = if first == last { first.to_string() } else { format!("{first}-{last}") };
            fail!("it has no page or frame {named}; choose from 1 to {count}");
        }
        let whole = [(1.0, count as f64)];
        let entries = if self.is_whole() { &whole } else { &self.0[..] };
        let pages = entries.iter().flat_map(|&(first, last)| first as usize - 1..last as usize);
        within_the_limit(pages)
    }

    /// The times of the chosen frames of a video of `duration` seconds: the middles of a stretch's equal parts.
    pub fn times(&self, duration: f64) -> Result<Vec<f64>> {
        if self.0.iter().any(|&(first, last)| first > last || last > duration) {
            fail!("it lasts {duration:.2} s; choose times from 0 to that, each stretch with its start first");
        }
        let whole = [(0.0, duration)];
        let entries = if self.is_whole() { &whole } else { &self.0[..] };
        within_the_limit(entries.iter().flat_map(|&(first, last)| {
            let frames = if first == last { 1 } else { FRAMES_OF_A_STRETCH };
            (0..frames).map(move |frame| first + (last - first) * (frame as f64 + 0.5) / frames as f64)
        }))
    }

    /// How many frames `times` gives, whatever the video.
    pub fn frame_count(&self) -> usize {
        self.times(f64::MAX).map_or(1, |times| times.len())
    }
}

fn within_the_limit<T>(chosen: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let chosen = Vec::from_iter(chosen.take(MAX_PICTURES + 1));
    if chosen.len() > MAX_PICTURES {
        fail!("its pages are over the limit of {MAX_PICTURES} images; choose some after its name, as in FILE#1-4,9");
    }
    Ok(chosen)
}

#[test]
fn a_choice_follows_the_name() {
    let (file, choice) = PageChoice::after_name("a#1.pdf#5,1-3");
    assert_eq!((file, choice.pages(5).unwrap()), ("a#1.pdf", vec![4, 0, 1, 2]));
    assert!(choice.pages(4).is_err());
    for whole in ["a#2.png", "scan#2", "a.pdf#", "a.pdf#inf", "a.pdf#1e9"] {
        assert_eq!(PageChoice::after_name(whole), (whole, PageChoice::default()));
    }
    let times = PageChoice::parse("0.5,8-24").unwrap().times(30.0).unwrap();
    assert_eq!(times, [0.5, 9.0, 11.0, 13.0, 15.0, 17.0, 19.0, 21.0, 23.0]);
}
