//! Users' text files, packed with gzip or not. They are Unicode, or in the encoding that the user names.

use crate::error::{Context, Result, fail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "windows-1252, windows-1251, gbk, shift_jis, macintosh or utf-16le";

/// An encoding is written as one of the labels that browsers know.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Encoding(&'static encoding_rs::Encoding);

impl std::str::FromStr for Encoding {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        let known = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        known.map(Self).ok_or_else(|| format!("there is no encoding {label:?}; give one such as {EXAMPLES}"))
    }
}

impl TryFrom<String> for Encoding {
    type Error = String;

    fn try_from(label: String) -> Result<Self, String> {
        label.parse()
    }
}

impl From<Encoding> for String {
    fn from(encoding: Encoding) -> Self {
        encoding.0.name().into()
    }
}

pub struct TextFile {
    pub path: PathBuf,
    /// `None` is UTF-8. A byte-order mark overrules either.
    pub encoding: Option<Encoding>,
}

/// The file's content, unpacked.
pub fn open_bytes(path: &Path) -> std::io::Result<Box<dyn BufRead + Send>> {
    let mut file = BufReader::new(File::open(path)?);
    Ok(match file.fill_buf()? {
        [0x1F, 0x8B, ..] => Box::new(BufReader::new(flate2::bufread::MultiGzDecoder::new(file))),
        _ => Box::new(file),
    })
}

impl TextFile {
    /// Refuses a file that is not in `encoding` throughout, before any of it is used.
    pub fn at(path: &Path, encoding: Option<Encoding>) -> Result<Self> {
        let file = Self { path: path.to_owned(), encoding };
        let Some(line) = file.first_undecodable_line()? else { return Ok(file) };
        fail!(
            "line {line} of {} is not {}. If the file has another encoding, name it with --encoding (such as {EXAMPLES}); \
             otherwise type that line again, or save the file as UTF-8",
            path.display(),
            encoding.map_or("UTF-8".into(), String::from)
        )
    }

    /// Lines count from 1. UTF-16 without its mark shows by its zero bytes, and a decoder replaces what it cannot read.
    pub fn first_undecodable_line(&self) -> Result<Option<usize>> {
        let is_stray = |letter| letter == '\0' || (letter == char::REPLACEMENT_CHARACTER && self.encoding.is_some());
        // ISO-2022 is ASCII's bytes, after an escape.
        let is_garbled = |text: &str| text.contains(is_stray) || text.contains("\x1b$");
        for (line, number) in self.open()?.split(b'\n').zip(1..) {
            if std::str::from_utf8(&line.context(|| self.unreadable())?).map_or(true, is_garbled) {
                return Ok(Some(number));
            }
        }
        Ok(None)
    }

    pub fn unreadable(&self) -> String {
        format!("cannot read {}", self.path.display())
    }

    /// The text as UTF-8, without a byte-order mark.
    pub fn open(&self) -> Result<impl BufRead + Send + use<>> {
        let bytes = open_bytes(&self.path).context(|| self.unreadable())?;
        let encoding = self.encoding.map(|encoding| encoding.0);
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).utf8_passthru(encoding.is_none()).bom_override(true).strip_bom(true);
        Ok(BufReader::new(decoder.build(bytes)))
    }

    pub fn start(&self, bytes: u64) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.open()?.take(bytes).read_to_end(&mut start).context(|| self.unreadable())?;
        Ok(start)
    }
}

/// A recipe or a template. TOML and JSON are Unicode by their definitions, so no other encoding can be named.
pub fn read_text(path: &Path) -> Result<String> {
    read_text_within(path, 1, "a recipe or a template")
}

/// The whole text of a file that holds `what`.
pub fn read_text_within(path: &Path, megabytes: u64, what: &str) -> Result<String> {
    let bytes = TextFile { path: path.to_owned(), encoding: None }.start(megabytes * 1_000_000 + 1)?;
    if bytes.len() as u64 > megabytes * 1_000_000 {
        fail!("{} is over the limit of {megabytes} MB for {what}; give the right file", path.display());
    }
    match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => Ok(text),
        _ => fail!("the encoding of {} is not UTF-8; save it as UTF-8", path.display()),
    }
}
