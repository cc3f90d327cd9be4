//! The closing report of `teach`: what the adapter gained, and beside it what it cost on one image.

use super::audit::HOW_TO_READ;
use super::formats::Report;
use super::paired::{baseline, paired_table};
use crate::analysis::listed;
use crate::batch::eval::{Figure, Metric};
use crate::batch::teach::Taught;
use crate::system::counted;
use serde_json::{Map, Value, json};

const COLUMNS: [&str; 4] = ["n", "Before", "After", "Change"];
const ALL: &str = "All";
const ALONE: &str = "All questions";
const LETTERS: &str = "Letter choices";

/// A score before, after, and its change, by the name of what was scored.
type Rows = Vec<(String, Option<[Figure; 3]>)>;

fn rows_json(rows: &Rows) -> Value {
    let row = |(name, figures): &(String, Option<[Figure; 3]>)| {
        let [before, after, change] = (*figures)?;
        Some((name.clone(), json!({"before": before, "after": after, "change": change})))
    };
    rows.iter().filter_map(row).collect::<Map<_, _>>().into()
}

/// "NAME from 20 to 14 of 24", for each of `rows` that fell.
fn falls(rows: &[(String, Option<[Figure; 3]>)]) -> Vec<String> {
    let told = |(name, figures): &(String, Option<[Figure; 3]>)| {
        let [before, after, change] = (*figures).filter(|[.., change]| change.value < 0.0)?;
        Some(format!("{} from {} to {} of {}", name.to_lowercase(), before.count(), after.count(), change.n))
    };
    rows.iter().filter_map(told).collect()
}

impl Taught {
    fn by_images(&self, metric: Metric) -> Rows {
        let sizes = self.paired.by_images.iter().map(|(images, own)| (counted(*images, "image"), own));
        [(ALL.into(), &self.paired.all)]
            .into_iter()
            .chain(sizes)
            .map(|(name, own)| (name, baseline(own, metric)))
            .collect()
    }

    fn by_kind(&self, metric: Metric) -> Rows {
        self.paired.by_kind.iter().map(|(kind, own)| (kind.clone(), baseline(own, metric))).collect()
    }

    fn one_image(&self) -> Rows {
        let overall = [
            (ALONE.into(), baseline(&self.paired.all, Metric::AccuracyAlone)),
            (LETTERS.into(), self.letters.figures(Metric::Right)),
        ];
        overall.into_iter().chain(self.by_kind(Metric::AccuracyAlone)).collect()
    }

    fn gain(&self) -> String {
        let both = [Metric::LeakedOfReadable, Metric::Right].map(|metric| baseline(&self.paired.all, metric));
        let [Some([leaked_before, leaked_after, leaks]), Some([right_before, right_after, right])] = both else {
            return "The model answers no question right about the image alone, so the audit cannot say whether teaching helped.".into();
        };
        let opening = match () {
            () if (right.is_clear() && right.value < 0.0) || (leaks.is_clear() && leaks.value > 0.0) => {
                "The adapter made the model worse, so do not use it"
            }
            () if !leaks.is_clear() => "The adapter did not clearly reduce the leaks",
            () if !right.is_clear() => "The adapter reduced the leaks, but gave no clear gain in right answers",
            () if leaked_after.count() > 0 => "The adapter reduced the leaks, and some are left",
            () => "The adapter left no leak in this audit",
        };
        format!(
            "{opening}. Leaks went from {} to {} of {} that are right about the image alone, and right answers from {} to {} of {}.",
            leaked_before.count(),
            leaked_after.count(),
            counted(leaks.n, "question"),
            right_before.count(),
            right_after.count(),
            right.n
        )
    }

    pub fn report(&self) -> Report {
        let (leaked, right, one_image) =
            (self.by_images(Metric::LeakedOfReadable), self.by_images(Metric::Right), self.one_image());
        let right_by_kind = self.by_kind(Metric::Right);
        let fell = falls(&one_image);
        let has_clearly_fallen = |[.., change]: [Figure; 3]| change.is_clear() && change.value < 0.0;
        let is_harmed = one_image.iter().filter_map(|(_, figures)| *figures).any(has_clearly_fallen);
        let harm = is_harmed
            .then(|| "The adapter does clear harm on single images, so use it only for prompts with several.".into());
        let mut sentences = Vec::from_iter(harm.into_iter().chain([self.gain()]));
        let worse = [falls(&right[1..]), falls(&right_by_kind)].concat();
        sentences.extend(
            (!worse.is_empty()).then(|| format!("With several images, right answers fell: {}.", listed(&worse))),
        );
        sentences.push(match fell.is_empty() {
            true => "No one-image score fell.".into(),
            false => format!("On one image, right answers fell: {}.", listed(&fell)),
        });
        let finding = sentences.join(" ");
        let plan = &self.plan;
        let photos = plan.photos.paths.len() - self.bad_photos.len();
        let skipped = self.bad_photos.iter().map(|cause| format!("Skipped: {cause}"));
        let errors = Some(plan.audit_rows.saturating_sub(self.paired.rows)).filter(|&errors| errors > 0);
        let failed = errors.map(|errors| {
            format!("{} of an audit failed, and are left out; its report says why.", counted(errors, "question"))
        });
        let warnings = Vec::from_iter(skipped.chain(failed));
        let json = json!({
            "task": "teach",
            "finding": finding,
            "model": plan.model.without_folders(),
            "photos": photos,
            "steps": plan.steps,
            "images": plan.images,
            "seed": plan.seed,
            "detail": plan.detail,
            "warnings": warnings,
            "leaked": rows_json(&leaked),
            "right": rows_json(&right),
            "right_by_kind": rows_json(&right_by_kind),
            "one_image": rows_json(&one_image),
            "audits": self.paired.audits.each_ref().map(|own| own.report_of_audit().json),
        });
        let tables = [
            ("Leaked, of the questions that are right alone", leaked),
            ("Right", right),
            ("Right, by kind", right_by_kind),
            ("Right about one image", one_image),
        ];
        Report {
            finding: Some(finding),
            heading: vec![format!(
                "{} was taught in {} on {}, in sets of {} images, with seed {}. The audit's drawn images were not among them. \
                 It never asks to compare images, which teaching can make worse.",
                plan.model.label(),
                counted(plan.steps, "step"),
                counted(photos, "photo"),
                plan.images,
                plan.seed
            )],
            precision: plan.model.precision,
            warnings,
            tables: tables.map(|(title, rows)| paired_table(title, COLUMNS, rows.into_iter())).into(),
            notes: vec![format!("{HOW_TO_READ} Changes are paired.")],
            json,
        }
    }
}
