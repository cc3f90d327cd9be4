//! Frames from the middles of equal segments of a video, or of a folder of frames.

use crate::error::{Context, Result, fail};
use crate::picture::{Picture, Video, image_files};
use serde_json::{Value, json};
use std::path::PathBuf;

const FRAMES: usize = 16;
/// MVBench's folders of frames were cut at this rate.
const FOLDER_FRAMES_PER_SECOND: f64 = 3.0;

#[derive(Clone)]
pub struct Clip {
    pub path: PathBuf,
    pub start: Option<f64>,
    pub end: Option<f64>,
}

impl Clip {
    /// Tells clips apart without reading them. Stored rows and tuning's split hold its hash, so it must not change.
    pub fn key(&self) -> String {
        let name = self.path.file_name().map(|name| name.to_string_lossy());
        let bytes = self.path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
        let spelt = |field: Value| if field.is_null() { "None".to_owned() } else { format!("Some({field})") };
        [json!(name), json!(bytes), json!(self.start), json!(self.end)].map(spelt).join(" ")
    }

    fn times(&self, duration: f64) -> Result<impl Iterator<Item = f64> + use<>> {
        let start = self.start.unwrap_or(0.0).max(0.0);
        let end = self.end.unwrap_or(duration).min(duration);
        if start > end {
            fail!("its start and end lie outside the {duration:.1} s of {}", self.path.display());
        }
        Ok((0..FRAMES).map(move |frame| start + (end - start) * (frame as f64 + 0.5) / FRAMES as f64))
    }

    pub fn frames(&self) -> Result<Vec<Picture>> {
        if self.path.metadata().context(|| format!("cannot read {}", self.path.display()))?.is_dir() {
            let files = image_files(&self.path)?;
            let file_at = |time: f64| &files[((time * FOLDER_FRAMES_PER_SECOND) as usize).min(files.len() - 1)];
            return self
                .times(files.len() as f64 / FOLDER_FRAMES_PER_SECOND)?
                .map(|time| Picture::open(file_at(time)))
                .collect();
        }
        let (video, name) = (Video(&self.path), self.path.file_name().unwrap_or_default().to_string_lossy());
        let mut frames: Vec<Picture> = Vec::new();
        for time in self.times(video.duration()?)? {
            let png = video.frame_from(time)?;
            frames.push(match frames.last() {
                Some(last) if png.is_empty() => last.clone(),
                _ => Picture::from_bytes(&format!("{name} at {time:.2} s"), png)?,
            });
        }
        Ok(frames)
    }
}

#[test]
fn a_clips_key_is_that_of_the_first_release() {
    let folder = tempfile::tempdir().unwrap();
    let clip = Clip { path: folder.path().join("it's é.mp4"), start: Some(1.0), end: None };
    std::fs::write(&clip.path, [0; 12]).unwrap();
    assert_eq!(clip.key(), "Some(\"it's é.mp4\") Some(12) Some(1.0) None");
}
