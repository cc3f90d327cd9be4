//! The report of two audits: their paired difference, and whose fault it is if one was of a server.

use super::audit::{AUDIT_SCORES, HOW_TO_READ, field};
use super::formats::Report;
use super::table::{Table, count, points};
use crate::batch::eval::{Approach, Differences, Figure, Metric, Paired};
use crate::chat::Fault;
use crate::compute::Precision;
use crate::system::counted;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

const COLUMNS: [&str; 4] = ["n", "A", "B", "B minus A"];

type ByApproach = BTreeMap<Approach, Differences>;

pub(super) fn baseline(totals: &ByApproach, metric: Metric) -> Option<[Figure; 3]> {
    totals.get(&Approach::BASELINE)?.figures(metric)
}

fn differences_json(totals: &ByApproach) -> Value {
    let method = |(approach, own): (&Approach, &Differences)| {
        let figure = |metric| Some((field(metric), json!(own.figures(metric)?[2])));
        (approach.to_string(), own.metrics().filter_map(figure).collect::<Value>())
    };
    totals.iter().map(method).collect()
}

/// `columns` name the count, the two audits and their difference.
pub(super) fn paired_table(
    title: &str,
    columns: [&str; 4],
    rows: impl Iterator<Item = (String, Option<[Figure; 3]>)>,
) -> Table {
    let row = |(name, figures): (String, Option<[Figure; 3]>)| {
        let [first, second, difference] = figures?;
        Some((
            name,
            vec![count(first.n, first.n), points(first, false), points(second, false), points(difference, true)],
        ))
    };
    Table::new(title, &columns, rows.filter_map(row).collect())
}

fn sizes(are_equal: bool) -> &'static str {
    if are_equal { "equal" } else { "unequal" }
}

impl Paired {
    fn sentence(&self) -> String {
        let [mut a, mut b] = self.audits.each_ref().map(|own| own.plan.model.short_label());
        (a, b) = (format!("A ({a})"), format!("B ({b})"));
        let Some([first, second, difference]) = baseline(&self.all, Metric::LeakedOfReadable) else {
            return format!(
                "{a} and {b} answer no question right about the image alone in common, so their leaks cannot be compared."
            );
        };
        let opening = match () {
            () if !difference.is_clear() => format!("Neither {a} nor {b} clearly mixes images up less"),
            () if difference.value < 0.0 => format!("{b} mixes images up less than {a}"),
            () => format!("{a} mixes images up less than {b}"),
        };
        format!(
            "{opening}. Of the {} that both answer right about the image alone, A leaked in {} and B in {}: B minus A is {} points.",
            counted(first.n, "question"),
            first.count(),
            second.count(),
            difference.text(true, 0)
        )
    }

    /// What the server's counts of tokens show, and whether that is a fault.
    fn token_evidence(&self, server: usize) -> (bool, String) {
        let alike =
            Vec::from_iter(self.prompts.iter().filter(|own| own.tokens[server].reads_like(own.tokens[1 - server])));
        let short =
            alike.iter().filter(|own| own.tokens[server].lacks_an_image(own.tokens[1 - server], own.images - 1));
        let (short, n) = (Vec::from_iter(short), alike.len());
        let sentence = match () {
            () if self.prompts.is_empty() => "The server does not count a prompt's tokens.".into(),
            () if short.is_empty() && 2 * n < self.prompts.len() => {
                "The server gives an image another number of tokens than the model does here, so the two see different \
                 resolutions; try the other --detail."
                    .into()
            }
            () if short.is_empty() => format!("The server counted every image's tokens, in {}.", counted(n, "prompt")),
            () if short.iter().all(|own| own.has_equal_sizes != Some(false))
                && alike.iter().any(|own| own.has_equal_sizes == Some(false)) =>
            {
                format!(
                    "The server counted too few tokens in {} of {n} prompts, and only where neighbouring images have equal sizes, so it fuses those.",
                    short.len()
                )
            }
            () => format!(
                "The server counted too few tokens in {} of {n} prompts, so it drops or fuses images.",
                short.len()
            ),
        };
        (!short.is_empty(), sentence)
    }

    /// `None` unless just one of the two is of a server. It takes both to be of one model.
    fn fault(&self) -> Option<Fault> {
        let server = match self.audits.each_ref().map(|own| own.plan.server.is_some()) {
            [true, false] => 0,
            [false, true] => 1,
            _ => return None,
        };
        let (lacks_images, tokens) = self.token_evidence(server);
        let leaked = baseline(&self.all, Metric::Leaked)?;
        let right = baseline(&self.all, Metric::Right)?;
        let gives_fewer = right[2].is_clear() && right[server].value < right[1 - server].value;
        let leaks_more = leaked[2].is_clear() && leaked[server].value > leaked[1 - server].value;
        let answers = format!(
            "Of {}, the server got {} right and leaked in {}, and the model here got {} right and leaked in {}.",
            counted(right[0].n, "question"),
            right[server].count(),
            leaked[server].count(),
            right[1 - server].count(),
            leaked[1 - server].count()
        );
        let is_readable = baseline(&self.all, Metric::AccuracyAlone)?[1 - server].count() > 0;
        let model_leaks = is_readable.then_some(leaked[1 - server].count() > 0);
        Some(Fault::of(model_leaks, Some(lacks_images || gives_fewer || leaks_more), &[answers, tokens]))
    }

    fn tables(&self) -> Vec<Table> {
        let name = |name: &str| name.replace("of right alone", "where both are right alone");
        let mut tables = Vec::new();
        for (approach, own) in &self.all {
            let rows = AUDIT_SCORES.iter().map(|&(score, metric)| (name(score), own.figures(metric)));
            tables.push(paired_table(&approach.label(), COLUMNS, rows));
        }
        for (score, metric) in [("Right", Metric::Right), ("Leaked", Metric::Leaked)] {
            let by_images = self.by_images.iter().map(|(images, own)| (counted(*images, "image"), own));
            let by_sizes =
                self.by_equal_sizes.iter().map(|(equal, own)| (format!("Images of {} sizes", sizes(*equal)), own));
            let groups = by_images.chain(by_sizes).chain(self.by_kind.iter().map(|(kind, own)| (kind.clone(), own)));
            tables.push(paired_table(
                &format!("{score}, in the baseline"),
                COLUMNS,
                groups.map(|(name, own)| (name, baseline(own, metric))),
            ));
        }
        tables
    }

    /// `is_one_model` says that the user has declared both audits to be of the same model.
    pub fn report(&self, is_one_model: bool) -> Report {
        let reports = self.audits.each_ref().map(|own| own.report_of_audit());
        let fault = self.fault();
        let finding = match &fault {
            Some(fault) if is_one_model => fault.sentence.clone(),
            Some(fault) => format!("{} If both are one model: {}", self.sentence(), fault.sentence),
            None => self.sentence(),
        };
        let named = || ["A", "B"].into_iter().zip(&self.audits);
        let own_warnings = ["A", "B"]
            .into_iter()
            .zip(&reports)
            .flat_map(|(name, own)| own.warnings.iter().map(move |text| format!("{name}: {text}")));
        let warnings = Vec::from_iter(own_warnings);
        let json = json!({
            "task": "audit",
            "finding": finding,
            "fault": fault,
            "rows": {"paired": self.rows},
            "warnings": warnings,
            "difference": {
                "methods": differences_json(&self.all),
                "by_images": self.by_images.iter().map(|(images, own)| (images.to_string(), differences_json(own))).collect::<Map<_, _>>(),
                "by_kind": self.by_kind.iter().map(|(kind, own)| (kind.clone(), differences_json(own))).collect::<Map<_, _>>(),
                "by_sizes": self.by_equal_sizes.iter().map(|(equal, own)| (sizes(*equal).into(), differences_json(own))).collect::<Map<_, _>>(),
            },
            "audits": reports.map(|own| own.json),
        });
        let opening = format!("Two audits, on the {} that both have answered.", counted(self.rows, "question"));
        Report {
            finding: Some(finding),
            heading: [opening]
                .into_iter()
                .chain(named().map(|(name, own)| format!("{name} is {}.", own.audit_subject())))
                .collect(),
            precision: self
                .audits
                .iter()
                .map(|own| own.plan.model.precision)
                .find(|&own| own != Precision::Exact)
                .unwrap_or_default(),
            tables: self.tables(),
            notes: vec![format!("{HOW_TO_READ} Differences are paired.")],
            warnings,
            json,
        }
    }
}
