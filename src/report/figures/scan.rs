//! A scan's pairs.

use crate::batch::scan::{Scan, ScannedPair};
use crate::figure::{Illustrated, Paragraph, Photo, Readout, Readouts, Stack, Style};
use crate::method::share_text;

pub fn scan_heading(scan: &Scan) -> Stack {
    Stack::of(Paragraph::plain(scan.summary()))
        .and(Paragraph::note(format!("{}. {}", scan.plan.model, Scan::HOW_TO_READ)))
        .and_all(scan.bad_photos().into_iter().take(5).map(|cause| Paragraph::warning(format!("Skipped: {cause}"))))
}

/// `rank` is from 0.
pub fn scanned_pair(scan: &Scan, rank: usize) -> Illustrated {
    let ScannedPair { candidate, leak, answers } = &scan.pairs[rank];
    let name = format!("Pair {} ({}): L", rank + 1, candidate.distance);
    let share = Readout::new(&name, leak.share(), share_text(leak.share()), Scan::HOW_TO_READ);
    let mut body = Stack::of(Readouts { readouts: vec![share], style: Style::HEADING });
    for (ordinal, answer) in ["first", "second"].into_iter().zip(answers) {
        let words = &answer.leaked_words;
        let leaked =
            (!words.is_empty()).then(|| Paragraph::warning(format!("From the other photo: {}", words.join(", "))));
        body = body.and(Paragraph::plain(format!("On the {ordinal}: {}", answer.text.trim()))).and_all(leaked);
    }
    Illustrated { photos: candidate.photos.map(|photo| Photo::at(scan.plan.photos.paths[photo].clone())).into(), body }
}
