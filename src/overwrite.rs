//! Keeps a mistyped or shell-expanded path from costing the user a file.

use crate::error::{Context, Result, misuse};
use std::io::Read;
use std::path::Path;

/// Enough to get past a long prompt.
const START_BYTES: u64 = 1 << 20;

/// A kind of file that leakscope writes. The extension says too little: a data set and an export are both CSV.
pub struct FileKind {
    /// With its article.
    pub name: &'static str,
    /// Whether a file that starts with these bytes is one, from this release or an earlier one.
    pub recognises: fn(&[u8]) -> bool,
}

impl FileKind {
    /// Refuses `path` unless it is new, empty or of this kind.
    pub fn check_replaceable(&self, path: &Path) -> Result<()> {
        let Ok(existing) = path.metadata() else { return Ok(()) };
        let shown = path.display();
        if !existing.is_file() {
            misuse!("{shown} is a folder or a device; name a file for {}", self.name);
        }
        let mut start = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(START_BYTES).read_to_end(&mut start))
            .context(|| format!("cannot read {shown} to see whether it may be replaced"))?;
        if !start.is_empty() && !(self.recognises)(&start) {
            misuse!(
                "{shown} exists and is not {} from leakscope, so it is left as it is; write elsewhere, or move it first",
                self.name
            );
        }
        Ok(())
    }
}

/// Refuses `path` if it is one of `inputs`, under any name.
pub fn check_is_no_input<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let Ok(target) = path.canonicalize() else { return Ok(()) };
    if inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
        misuse!("{} is one of the run's inputs, so it is left as it is; write elsewhere", path.display());
    }
    Ok(())
}

/// Whether `start` is a JSON object whose first field is `first`, and which also has the field `telling`.
pub fn is_json_with(start: &[u8], first: &str, telling: &str) -> bool {
    let text = String::from_utf8_lossy(start);
    let fields = text.strip_prefix('{').unwrap_or_default().trim_start();
    fields.starts_with(&format!("\"{first}\":")) && fields.contains(&format!("\"{telling}\":"))
}
