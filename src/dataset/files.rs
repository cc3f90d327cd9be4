//! A data set's files, and its rows across them.

use super::answer::AnswerForm;
use super::case::Row;
use super::layout::Layout;
use super::planted::Generator;
use super::shared_images::SharedImages;
use super::table::read_records;
use super::text_file::Encoding;
use crate::control::Control;
use crate::error::{Context, Result};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

/// Bytes between two looks at Cancel.
const HASHED_AT_ONCE: u64 = 16 << 20;

/// What a user has said about a data set, where its files alone leave a doubt.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadingOptions {
    /// How the answers name an option. `None` is its letter, or else its text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<AnswerForm>,
    /// Where a row lists several options or numbers as its answer, any one of them is right.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub any_answer: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Encoding>,
    /// Requests' images on the web may be fetched. No stored file can allow that.
    #[serde(skip)]
    pub fetches_images: bool,
}

#[derive(Clone)]
pub struct Dataset {
    pub layout: Layout,
    pub files: Vec<PathBuf>,
    pub options: ReadingOptions,
    /// Warnings about which files are read.
    pub warnings: Vec<String>,
    /// What draws the rows, in place of files.
    pub generator: Option<Generator>,
}

impl Dataset {
    pub fn planted(generator: Generator) -> Self {
        let (files, warnings) = (Vec::new(), generator.warnings());
        Self {
            layout: Layout::Planted,
            files,
            options: ReadingOptions::default(),
            warnings,
            generator: Some(generator),
        }
    }

    /// A row that makes no sense is a `Row` with its cause. An error means that a file cannot be read on.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row>> + Send + use<> {
        self.generator.clone().into_iter().flat_map(Generator::rows).map(Ok).chain(self.rows_of_files())
    }

    fn rows_of_files(&self) -> impl Iterator<Item = Result<Row>> + Send + use<> {
        let Self { layout, files, options, .. } = self.clone();
        let records = files.into_iter().flat_map(move |file| {
            let records =
                read_records(&file, options.encoding).unwrap_or_else(|error| Box::new([Err(error)].into_iter()));
            let mut shared = SharedImages::default();
            records.map(move |record| {
                let mut record = record?;
                if layout == Layout::VlmEvalKit {
                    shared.resolve(&mut record, &file, options.encoding)?;
                }
                Ok((file.clone(), record))
            })
        });
        records
            .zip(1..)
            .map(move |(record, number)| record.map(|(file, record)| layout.row(number, &file, record, options)))
    }

    /// A hash of the files' contents, or of the drawn rows. Images that a file only names are not part of it.
    pub fn fingerprint(&self, control: &Control) -> Result<String> {
        let mut hasher = blake3::Hasher::new();
        for row in self.generator.clone().into_iter().flat_map(Generator::rows) {
            control.check()?;
            let case = row.case?;
            hasher.update(case.text().as_bytes()).update(case.images_hash().as_bytes());
        }
        for path in &self.files {
            let unreadable = || format!("cannot read {}", path.display());
            let mut file = File::open(path).context(unreadable)?;
            while std::io::copy(&mut file.by_ref().take(HASHED_AT_ONCE), &mut hasher).context(unreadable)? > 0 {
                control.check()?;
            }
        }
        Ok(hasher.finalize().to_hex()[..32].to_owned())
    }
}
