//! How a verdict looks: as a sentence on top, and as a badge beside an answer.

use crate::analysis::{Finding, Verdict};
use crate::figure::{Badge, Banner, CLEAN_COLOUR, LEAK_COLOUR, Paragraph, Shade, Stack, Style};

fn shade(verdict: Verdict) -> Shade {
    match verdict {
        Verdict::Leaked => Shade::solid(LEAK_COLOUR),
        Verdict::NotLeaked => Shade::solid(CLEAN_COLOUR),
        Verdict::Unknown => Shade { strength: 0.3, ..Shade::EMPTY },
    }
}

/// `label` names the answer.
pub fn verdict_badge(label: &str, verdict: Verdict) -> Badge {
    let (word, hint) = match verdict {
        Verdict::Leaked => ("leaked", "A word of this answer could not have come from the image that it is about."),
        Verdict::NotLeaked => {
            ("clean", "No word of this answer needs another image. That does not show that it is right.")
        }
        Verdict::Unknown => ("unknown", "Not all of this answer could be judged, so this is no all-clear."),
    };
    Badge { word, shade: shade(verdict), name: format!("{label}: {word}"), hint: hint.into() }
}

pub fn finding_chart(finding: &Finding) -> Banner<Stack> {
    let body =
        Stack::of(Paragraph(finding.sentence.clone(), Style::LARGE)).and_all(finding.caveat.map(Paragraph::warning));
    Banner { body, shade: shade(finding.verdict) }
}
