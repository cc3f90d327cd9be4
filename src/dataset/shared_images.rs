//! In VLMEvalKit's files, a row's image may be the index of another row that has it.

use super::table::{Cell, Record, read_records};
use super::text_file::Encoding;
use crate::error::Result;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// VLMEvalKit takes an image cell of up to this length for an index.
const LONGEST_INDEX: usize = 64;

/// The shared images, by their row's index. They are read when the first is needed.
#[derive(Default)]
pub struct SharedImages(Option<HashMap<String, Cell>>);

fn reference(record: &Record) -> Option<String> {
    record.optional("image").filter(|image| image.len() <= LONGEST_INDEX)
}

fn read_shared(file: &Path, encoding: Option<Encoding>) -> Result<HashMap<String, Cell>> {
    let mut wanted = HashSet::new();
    for record in read_records(file, encoding)? {
        wanted.extend(reference(&record?));
    }
    let mut images = HashMap::new();
    for record in read_records(file, encoding)? {
        let record = record?;
        let index = record.optional("index").filter(|index| wanted.contains(index));
        images.extend(index.map(|index| (index, record.get("image").clone())));
    }
    Ok(images)
}

impl SharedImages {
    /// A short cell that is no row's index stays, as a path.
    pub fn resolve(&mut self, record: &mut Record, file: &Path, encoding: Option<Encoding>) -> Result<()> {
        let Some(index) = reference(record) else { return Ok(()) };
        let images = match &self.0 {
            Some(images) => images,
            None => self.0.insert(read_shared(file, encoding)?),
        };
        if let Some((image, (_, cell))) =
            images.get(&index).zip(record.cells.iter_mut().find(|(name, _)| name == "image"))
        {
            *cell = image.clone();
        }
        Ok(())
    }
}
