//! Users' text files, in the encodings that editors and spreadsheets write.

use crate::error::{Context, Result};
use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;

/// Of a file without a byte-order mark.
fn guess_encoding(file: &File) -> std::io::Result<&'static Encoding> {
    let mut reader = BufReader::new(file);
    let mut decoder = UTF_8.new_decoder();
    let mut text = vec![0; 1 << 16];
    match reader.fill_buf()? {
        [0, _, ..] => return Ok(UTF_16BE),
        [_, 0, ..] => return Ok(UTF_16LE),
        _ => {}
    }
    loop {
        let bytes = reader.fill_buf()?;
        match decoder.decode_to_utf8_without_replacement(bytes, &mut text, false) {
            (DecoderResult::Malformed(..), ..) => return Ok(WINDOWS_1252),
            (_, 0, _) => return Ok(UTF_8),
            (_, read, _) => reader.consume(read),
        }
    }
}

/// The file as UTF-8, without a byte-order mark.
pub fn open_text(path: &Path) -> Result<impl BufRead + use<>> {
    let open = || -> std::io::Result<_> {
        let mut file = File::open(path)?;
        let encoding = guess_encoding(&file)?;
        file.rewind()?;
        Ok(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).strip_bom(true).build(file))
    };
    open().map(BufReader::new).context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    open_text(path)?.read_to_string(&mut text).context(|| format!("cannot read {}", path.display()))?;
    Ok(text)
}
