//! A scan's ranking, as JSON and as a page with thumbnails.

use super::run::{add_system, leak_json, render_page};
use crate::batch::DerivedFiles;
use crate::batch::scan::{Scan, ScannedPair};
use crate::error::Result;
use crate::figure::data_url;
use crate::overwrite::Replace;
use crate::picture::{Picture, shrink_to_fit};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;

/// The page shows this many pairs. The JSON and the window have all.
const PAGE_PAIRS: usize = 100;
const THUMBNAIL_EDGE: u32 = 160;

impl Scan {
    pub const PAGE_NAME: &str = "scan.html";
    pub const HOW_TO_READ: &str = "L is the baseline's leak share: 0 is no leak, and 50 ignores which photo was asked for. \
        A pair has none if its captions, which the model drafted, do not tell the photos apart.";

    pub fn json(&self) -> Value {
        let pair = |ScannedPair { candidate, leak, answers }: &ScannedPair| {
            json!({
                "images": candidate.photos.map(|photo| &self.plan.photos.paths[photo]),
                "captions": candidate.photos.map(|photo| &self.photos[photo].caption),
                "distance": candidate.distance,
                "similarity": candidate.similarity,
                "leak": leak_json(*leak),
                "answers": answers,
            })
        };
        let mut result = json!({
            "images": self.plan.photos.paths.len(),
            "bad_images": self.bad_photos(),
            "complete": self.is_complete(),
            "model": self.plan.model,
            "detail": self.plan.detail,
            "pairs": self.pairs.iter().map(pair).collect::<Value>(),
        });
        add_system(&mut result, self.plan.system.as_deref());
        result
    }

    /// Where the page of a scan into `folder` will go. The place is checked now, before the work.
    pub fn files_in(folder: &Path, replace: Replace) -> Result<DerivedFiles> {
        let files = DerivedFiles::in_folder(folder, Self::is_at(folder), replace);
        files.check([Self::PAGE_NAME]).map(|()| files)
    }

    pub fn write_page(&self, files: &DerivedFiles) -> Result<()> {
        let mut thumbnails = BTreeMap::new();
        let mut pairs = Vec::new();
        for ScannedPair { candidate, leak, answers } in self.pairs.iter().take(PAGE_PAIRS) {
            let photos = [0, 1].map(|place| {
                let photo = candidate.photos[place];
                let thumbnail = thumbnails.entry(photo).or_insert_with(|| thumbnail(&self.plan.photos.paths[photo]).ok());
                json!({"name": self.name(photo), "url": thumbnail, "caption": self.photos[photo].caption, "answer": answers[place]})
            });
            pairs.push(json!({"leak": leak.text(), "distance": candidate.distance, "photos": photos}));
        }
        let page = json!({
            "summary": self.summary(),
            "model": self.plan.model.to_string(),
            "how_to_read": Self::HOW_TO_READ,
            "bad_photos": self.bad_photos(),
            "pairs": pairs,
            "left_out": self.pairs.len().saturating_sub(PAGE_PAIRS),
        });
        let text = render_page(Self::PAGE_NAME, include_str!("scan.html"), &page)?;
        files.write(Self::PAGE_NAME, text.as_bytes())
    }
}

fn thumbnail(path: &Path) -> Result<String> {
    data_url(&shrink_to_fit(&Picture::reopen(path)?.thumbnail, THUMBNAIL_EDGE))
}
