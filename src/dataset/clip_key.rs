//! What tells one clip from another without reading it.

use super::video::Clip;
use std::fmt::{Display, Formatter, Result};

pub struct ClipKey {
    file_name: Option<String>,
    file_bytes: Option<u64>,
    start_seconds: Option<f64>,
    end_seconds: Option<f64>,
}

impl ClipKey {
    pub fn of(clip: &Clip) -> Self {
        Self {
            file_name: clip.path.file_name().map(|name| name.to_string_lossy().into_owned()),
            file_bytes: clip.path.metadata().ok().filter(|file| file.is_file()).map(|file| file.len()),
            start_seconds: clip.start,
            end_seconds: clip.end,
        }
    }
}

/// Stored rows and the split for tuning hold hashes of this text, so it must not change.
impl Display for ClipKey {
    fn fmt(&self, formatter: &mut Formatter) -> Result {
        let Self { file_name, file_bytes, start_seconds, end_seconds } = self;
        let fields = serde_json::json!([file_name, file_bytes, start_seconds, end_seconds]);
        let spelt = |field: &serde_json::Value| if field.is_null() { "None".into() } else { format!("Some({field})") };
        formatter.write_str(&fields.as_array().into_iter().flatten().map(spelt).collect::<Vec<_>>().join(" "))
    }
}

#[test]
fn the_text_is_that_of_the_first_release() {
    let key = ClipKey {
        file_name: Some("it's é.mp4".into()),
        file_bytes: Some(12),
        start_seconds: Some(1.0),
        end_seconds: None,
    };
    assert_eq!(key.to_string(), "Some(\"it's é.mp4\") Some(12) Some(1.0) None");
}
