//! A finished run, as its folder holds it.

use super::letters::{LETTERS_FILE, LetterChoice};
use super::notes::{Answers, NOTE_FILES, bad_photos};
use super::plan::{AUDIT_FOLDERS, TeachPlan, WORK_FOLDER};
use crate::batch::eval::{Differences, Metric, Paired};
use crate::batch::journal::read_entries;
use crate::error::{Result, fail};
use std::path::Path;

pub struct Taught {
    pub plan: TeachPlan,
    /// The audits before and after.
    pub paired: Paired,
    /// The letter choices before and after, as `Metric::Right`.
    pub letters: Differences,
    pub bad_photos: Vec<String>,
}

impl Taught {
    /// `out` is the adapter's folder.
    pub fn read(out: &Path) -> Result<Self> {
        let work = out.join(WORK_FOLDER);
        let audits = AUDIT_FOLDERS.map(|name| work.join(name));
        let Some((plan, paired)) = TeachPlan::read(out)?.zip(Paired::read(&audits)?) else {
            fail!("{} lacks one of its audits; run `leakscope teach` on it again", out.display());
        };
        let [before, after] = audits.map(|audit| read_entries::<LetterChoice>(&audit.join(LETTERS_FILE)));
        let mut letters = Differences::default();
        for (before, after) in before?.iter().zip(after?) {
            letters.add(Metric::Right, [before.is_right, after.is_right].map(f64::from), before.group.as_deref());
        }
        let bad_photos = bad_photos(&read_entries::<Answers>(&work.join(NOTE_FILES[0]))?);
        Ok(Self { plan, paired, letters, bad_photos })
    }
}
