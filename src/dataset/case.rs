//! A row's content, whatever its layout. Images are decoded only when asked for.

use super::answer::{Answer, AnswerForm};
use super::chat_request::ChatRequest;
use super::doubt::Doubt;
use super::planted::Planted;
use super::source::Source;
use super::table::GUARDED_BRACE;
use crate::error::{Result, fail};
use crate::markers::{number_markers, unescaped};
use crate::picture::{MAX_PICTURES, PageChoice, Picture, is_video};
use std::path::Path;

pub struct Row {
    /// The row's number, from 1, over all the files.
    pub number: usize,
    pub id: String,
    /// Its file, and its place there.
    pub place: String,
    pub category: Option<String>,
    /// Rows of one group are variants of one question, and stay on one side of a split.
    pub group: Option<String>,
    pub case: Result<Case>,
    pub doubts: Vec<Doubt>,
    /// How its answer names an option, if that is beyond doubt. It shows how the file's other rows are meant.
    pub answer_form: Option<AnswerForm>,
    /// All unread columns that have a value, whether they seem to matter or not.
    pub unused_columns: Vec<String>,
}

pub enum Case {
    Pair(Pair),
    Question(Question),
    /// A line of a log, which has no right answer.
    Request(Box<ChatRequest>),
    Planted(Planted),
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
    /// A conversation's own system prompt.
    pub system: Option<String>,
}

impl Case {
    fn sources(&self) -> &[Source] {
        match self {
            Self::Pair(pair) => &pair.images,
            Self::Question(question) => &question.images,
            Self::Request(request) => &request.images,
            Self::Planted(planted) => &planted.images,
        }
    }

    /// Each page counts, and a video counts as one.
    pub fn image_count(&self) -> usize {
        self.sources().iter().map(Source::pages).sum()
    }

    pub fn needs_ffmpeg(&self) -> bool {
        self.sources().iter().any(|source| match source {
            Source::Video(clip) => clip.path.is_file(),
            Source::File(path) => is_video(&PageChoice::split(path).0),
            _ => false,
        })
    }

    /// The first of its image files that does not exist.
    pub fn missing_file(&self) -> Option<&Path> {
        self.sources().iter().filter_map(Source::path).find(|path| !PageChoice::split(path).0.exists())
    }

    pub fn pictures(&self) -> Result<Vec<Picture>> {
        let count = self.image_count();
        if !(1..=MAX_PICTURES).contains(&count) {
            fail!("it has {count} images, and must have from 1 to {MAX_PICTURES}");
        }
        if matches!(self, Self::Pair(_)) && count > 2 {
            fail!("one of its two images has several pages; save the page that is meant as a file");
        }
        if matches!(self, Self::Request(_) | Self::Planted(_)) && count > self.sources().len() {
            fail!("one of its images has several pages; save the page that is meant as a file");
        }
        let mut pictures = Vec::new();
        for source in self.sources() {
            let own = source.pictures()?;
            // The markers were numbered by `pages`.
            if !matches!(source, Source::Video(_)) && own.len() != source.pages() {
                fail!(
                    "{} is one of {} pages or frames; save those that are meant as files, or end a TIFF's name in .tif",
                    own[0].name,
                    own.len()
                );
            }
            pictures.extend(own);
        }
        Ok(pictures)
    }

    /// Changes with an image in a file of its own, which the data set's fingerprint does not.
    pub fn images_hash(&self) -> String {
        self.hash_by(Source::digest)
    }

    fn hash_by(&self, hash_of: fn(&Source) -> blake3::Hash) -> String {
        let mut hasher = blake3::Hasher::new();
        for source in self.sources() {
            hasher.update(hash_of(source).as_bytes());
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }

    /// The captions or the question.
    pub fn text(&self) -> String {
        match self {
            Self::Pair(pair) => pair.captions.join(" | "),
            Self::Question(question) => question.text.replace(GUARDED_BRACE, "{"),
            Self::Request(request) => unescaped(&request.prompt),
            Self::Planted(planted) => planted.prompt.clone(),
        }
    }
}

impl Row {
    /// Whether a stored `images_hash` is this row's. Up to version 6 a video was stored by its key, which is cheap to try first.
    pub fn has_images(&self, stored_hash: &str) -> bool {
        self.case
            .as_ref()
            .is_ok_and(|case| case.hash_by(Source::key) == stored_hash || case.images_hash() == stored_hash)
    }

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
                for source in case.sources() {
                    hasher.update(source.key().as_bytes());
                }
            }
            (None, Err(_)) => _ = hasher.update(self.place.as_bytes()),
        }
        hasher.finalize().to_hex()[..16].to_owned()
    }
}

impl Question {
    /// Markers in `text` and `options` place the images. Numbered ones count from `first_number`.
    pub fn new(
        images: Vec<Source>,
        first_number: usize,
        mut text: String,
        mut options: Vec<String>,
        answer: Answer,
    ) -> Result<Self> {
        let pages: usize = images.iter().map(Source::pages).sum();
        let mut texts: Vec<&mut String> = [&mut text].into_iter().chain(&mut options).collect();
        number_markers(&mut texts, pages, first_number)?;
        let is_placed = |page: &usize| texts.iter().any(|text| text.contains(&format!("{{{page}}}")));
        let only_leads = images.len() == 1 && texts[0].starts_with(&format!("{{{pages}}}"));
        if pages > images.len() && (1..pages).contains(&(1..=pages).filter(is_placed).count()) && !only_leads {
            fail!("its files hold {pages} pages, so a marker may mean a file or a page; place every page, or none");
        }
        Ok(Self { images, text, options, answer, is_statement: false, system: None })
    }
}
