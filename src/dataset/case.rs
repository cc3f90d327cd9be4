//! A row's content, whatever its layout. Images are decoded only when asked for.

use super::clip_key::ClipKey;
use super::record::{Cell, GUARDED_BRACE};
use super::video::Clip;
use crate::error::{Result, fail};
use crate::picture::{MAX_PICTURES, Picture};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Row {
    /// From 1, over all the files.
    pub number: usize,
    pub id: String,
    /// Its file, and its place there.
    pub place: String,
    pub category: Option<String>,
    /// Rows of one group are variants of one question, and stay on one side of a split.
    pub group: Option<String>,
    pub case: Result<Case>,
}

pub enum Case {
    Pair(Pair),
    Question(Question),
}

pub struct Pair {
    pub images: [Source; 2],
    pub captions: [String; 2],
    pub merged: Option<String>,
    /// For each image, words or phrases that name its subject. They may be missing.
    pub words: [Vec<String>; 2],
}

pub struct Question {
    pub images: Vec<Source>,
    /// Places images as `{1}`, `{2}`, as the options may. Both may hold a `GUARDED_BRACE`.
    pub text: String,
    /// Empty if there are none, or if `text` lists them.
    pub options: Vec<String>,
    pub answer: Answer,
    /// `text` is a claim, to be judged true or false.
    pub is_statement: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Letter { right: usize, count: usize },
    Text(String),
}

pub enum Source {
    File(PathBuf),
    Embedded { name: String, bytes: Arc<[u8]> },
    Video(Clip),
}

impl Source {
    /// A path that is relative to `folder`, or an image struct as `datasets` writes it.
    pub fn of(cell: &Cell, column: &str, folder: &Path) -> Result<Self> {
        match cell {
            Cell::Text(path) if folder.join(path).exists() => Ok(Self::File(folder.join(path))),
            Cell::Text(path) => Ok(Self::File(folder.join(path.replace('\\', "/")))),
            Cell::Bytes(bytes) => Ok(Self::Embedded { name: column.into(), bytes: bytes.clone() }),
            Cell::Struct(image) => {
                Self::of(image.get("bytes|path"), &image.optional("path").unwrap_or(column.into()), folder)
            }
            Cell::Empty | Cell::List(_) => fail!("its {column} holds no image"),
        }
    }

    /// An image counts by its content.
    fn hash_into(&self, hasher: &mut blake3::Hasher) {
        let content = match self {
            Self::File(path) => std::fs::read(path).unwrap_or_else(|_| path.as_os_str().as_encoded_bytes().to_vec()),
            Self::Embedded { bytes, .. } => bytes.to_vec(),
            Self::Video(clip) => ClipKey::of(clip).to_string().into(),
        };
        hasher.update(blake3::hash(&content).as_bytes());
    }
}

impl Case {
    fn sources(&self) -> &[Source] {
        match self {
            Self::Pair(pair) => &pair.images,
            Self::Question(question) => &question.images,
        }
    }

    pub fn needs_ffmpeg(&self) -> bool {
        self.sources().iter().any(|source| matches!(source, Source::Video(clip) if clip.path.is_file()))
    }

    pub fn pictures(&self) -> Result<Vec<Picture>> {
        if !(1..=MAX_PICTURES).contains(&self.sources().len()) {
            fail!("it has {} images, and must have from 1 to {MAX_PICTURES}", self.sources().len());
        }
        let open = |source: &Source| match source {
            Source::File(path) => Picture::open(path).map(|picture| vec![picture]),
            Source::Embedded { name, bytes } => {
                Picture::from_bytes(name, None, bytes.to_vec()).map(|picture| vec![picture])
            }
            Source::Video(clip) => clip.frames(),
        };
        Ok(self.sources().iter().map(open).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Changes with an image in a file of its own, which the data set's fingerprint does not.
    pub fn images_hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        self.sources().iter().for_each(|source| source.hash_into(&mut hasher));
        hasher.finalize().to_hex()[..16].to_owned()
    }

    /// The captions or the question.
    pub fn text(&self) -> String {
        match self {
            Self::Pair(pair) => pair.captions.join(" | "),
            Self::Question(question) => question.text.replace(GUARDED_BRACE, "{"),
        }
    }
}

impl Row {
    /// Equal for rows of one group, and for copies of a row in any file.
    pub fn key(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        match (&self.group, &self.case) {
            (Some(group), _) => _ = hasher.update(group.as_bytes()),
            (None, Ok(case)) => {
                hasher.update(case.text().as_bytes());
                if let Case::Question(question) = case {
                    hasher.update(question.options.join("\n").as_bytes());
                }
                case.sources().iter().for_each(|source| source.hash_into(&mut hasher));
            }
            (None, Err(_)) => _ = hasher.update(self.place.as_bytes()),
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }
}

/// The letter of "B", "(B)" or "B.", from 0.
pub fn letter_index(text: &str) -> Option<usize> {
    match text.trim_matches(['(', ')', '.', ':', ' ']).as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => Some(usize::from(letter.to_ascii_uppercase() - b'A')),
        _ => None,
    }
}

/// What follows "(B) ", "B. ", "B) " or "B: ", if B is the letter of `index`.
pub fn after_letter(text: &str, index: usize) -> Option<&str> {
    let letter = ('A'..='Z').nth(index)?;
    let labels = [format!("({letter})"), format!("{letter}."), format!("{letter})"), format!("{letter}:")];
    labels.iter().find_map(|label| text.strip_prefix(label.as_str())).map(str::trim)
}

impl Question {
    /// `answer` is an option's letter or text; `by_text` says which to try first. Each `<image>` takes the next image, in
    /// reading order, after those that have no marker.
    pub fn new(images: Vec<Source>, text: &str, options: Vec<String>, answer: &str, by_text: bool) -> Result<Self> {
        let unlettered: Option<Vec<String>> =
            options.iter().enumerate().map(|(index, option)| Some(after_letter(option, index)?.into())).collect();
        let count = options.len();
        let plain = unlettered.unwrap_or(options.clone());
        let same = |option: &String| option.to_lowercase() == answer.to_lowercase();
        let written = plain
            .iter()
            .position(|option| option == answer)
            .or(plain.iter().position(same))
            .or(options.iter().position(same));
        let lettered = letter_index(answer).filter(|&index| index < count);
        let answer = match if by_text { written.or(lettered) } else { lettered.or(written) } {
            Some(right) => Answer::Letter { right, count },
            None if count == 0 => Answer::Text(answer.into()),
            None => fail!("its answer {answer:?} is not among its {count} options"),
        };
        let markers: usize =
            plain.iter().map(String::as_str).chain([text]).map(|text| text.matches("<image>").count()).sum();
        let Some(mut placed) = images.len().checked_sub(markers) else {
            fail!("it has {markers} <image> markers and only {} images", images.len());
        };
        let mut number = |text: &str| {
            let mut pieces = text.split("<image>");
            let first = pieces.next().unwrap_or_default().to_owned();
            pieces.fold(first, |text, piece| {
                placed += 1;
                format!("{text}{{{placed}}}{piece}")
            })
        };
        let text = number(text);
        Ok(Self {
            images,
            text,
            options: plain.iter().map(|option| number(option)).collect(),
            answer,
            is_statement: false,
        })
    }
}
