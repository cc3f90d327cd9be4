//! Whether two plans are of one run, and if not, what differs in a user's words.

use crate::error::{Result, fail};
use crate::model::ModelInfo;
use serde_json::Value;
use std::path::Path;

/// Earlier releases did not record these, so a plan that lacks one agrees with any.
const MAY_BE_UNKNOWN: [&str; 2] = ["weights", "processing"];

/// What a plan's digests are digests of.
pub struct Subjects<'a> {
    pub data: &'a Path,
    pub model: &'a ModelInfo,
    /// The model of the other plan in the comparison, if that is known.
    pub other_model: Option<&'a ModelInfo>,
}

impl Subjects<'_> {
    /// `None` unless `field` holds a digest.
    fn describe(&self, field: &str) -> Option<String> {
        let model = self.model.full_name();
        Some(match field {
            "data_hash" if self.data.as_os_str().is_empty() => "other questions or photos".into(),
            "data_hash" => format!("other data than {} holds now", self.data.display()),
            "model_hash" | "weights" => match self.other_model.map(ModelInfo::full_name) {
                Some(other) if other != model => format!("the model {other}, not {model}"),
                _ => format!("other weights than the model {model} has now"),
            },
            "text_model" => "another model for --text-model".into(),
            "tokenizer" | "chat_template" | "preprocessor" => {
                format!("another {} than the model {model} has now", field.replace('_', " "))
            }
            _ => return None,
        })
    }
}

/// The first field in which `other` differs from `own`, which is the plan that `subjects` are of.
pub fn difference(other: &Value, own: &Value, subjects: &Subjects) -> Option<String> {
    let mut names = other.as_object()?.keys().chain(own.as_object().into_iter().flat_map(|fields| fields.keys()));
    names.find_map(|name| {
        let (theirs, ours) = (&other[name], &own[name]);
        // Without a name, earlier releases took this encoding for all that was not Unicode.
        let is_old_encoding = name == "encoding" && theirs.is_null() && ours == "windows-1252";
        if theirs == ours
            || is_old_encoding
            || (MAY_BE_UNKNOWN.contains(&name.as_str()) && (theirs.is_null() || ours.is_null()))
        {
            return None;
        }
        if theirs.is_object() && ours.is_object() {
            return difference(theirs, ours, subjects);
        }
        let words = name.replace('_', " ");
        subjects.describe(name).or(Some(match theirs.to_string() {
            _ if theirs.is_null() && (ours.is_boolean() || ours.is_object()) => format!("no {words}"),
            short if short.len() < 60 && !theirs.is_array() => format!("{name} {short}, not {ours}"),
            _ => format!("other {words}"),
        }))
    })
}

/// Refuses to resume `folder` with another plan than it was started with.
pub fn check_resumable(folder: &Path, started: &Value, wanted: &Value, subjects: &Subjects) -> Result<()> {
    let Some(change) = difference(started, wanted, subjects) else { return Ok(()) };
    fail!("{} was started with {change}; resume it with the same settings, or choose another folder", folder.display())
}
