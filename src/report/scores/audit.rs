//! An audit's tables and its JSON, whose fields may be added, never renamed or removed.

use super::formats::Report;
use super::table::{Table, count, points};
use crate::analysis::Verdict;
use crate::batch::eval::{Approach, Confusion, Group, Metric, Results, Task, Totals};
use crate::method::Values;
use crate::report::run::{add_system, settings_json};
use crate::system::counted;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

pub const AUDIT_SCORES: [(&str, Metric); 5] = [
    ("Right alone", Metric::AccuracyAlone),
    ("Right", Metric::Right),
    ("Leaked", Metric::Leaked),
    ("Lost", Metric::Lost),
    ("Leaked, of right alone", Metric::LeakedOfReadable),
];
pub const HOW_TO_READ: &str = "In percent of the questions, with 95% intervals over sets of images. An answer has leaked if it \
    holds another image's fact, and is lost if it is not right. Both count only where the image alone gets the right answer.";
const VERDICTS: [(&str, Verdict); 3] =
    [("Marked as leaked", Verdict::Leaked), ("Unknown", Verdict::Unknown), ("Cleared", Verdict::NotLeaked)];

/// A score's name in JSON.
pub fn field(metric: Metric) -> String {
    if metric == Metric::AccuracyAlone { "right_alone".into() } else { metric.to_string() }
}

fn methods_json(group: &Group) -> Value {
    let method = |(approach, totals): (&Approach, &Totals)| {
        let figures = |gain| -> Map<_, _> {
            let figure = |metric| totals.has(metric, gain).then(|| totals.figure(Task::Audit, metric, gain));
            AUDIT_SCORES.iter().map(|&(_, metric)| (field(metric), json!(figure(metric)))).collect()
        };
        let mut method = Value::from(figures(false));
        method["cut"] = totals.cut.into();
        if *approach != Approach::BASELINE {
            (method["gains"], method["fixed"], method["broke"]) =
                (figures(true).into(), totals.fixed.into(), totals.broke.into());
        }
        (approach.to_string(), method)
    };
    group.methods.iter().map(method).collect()
}

impl Results {
    /// The baseline's scores in each of `groups`.
    fn baseline_by<'a>(&self, by: &str, groups: impl Iterator<Item = (String, &'a Group)>) -> Table {
        let row = |(name, group): (String, &Group)| {
            let cells = AUDIT_SCORES.map(|(_, metric)| points(group.audit_figure(Approach::BASELINE, metric)?, false));
            (name, [count(group.rows, group.rows)].into_iter().chain(cells).collect())
        };
        let columns = Vec::from_iter(["n"].into_iter().chain(AUDIT_SCORES.map(|(name, _)| name)));
        Table::new(format!("By {by}"), &columns, groups.map(row).collect())
    }

    fn method_tables(&self) -> Vec<Table> {
        let (all, by_images) = (&self.summary.all, &self.summary.by_images);
        let ranked = self.ranked_methods();
        if ranked.is_empty() {
            return Vec::new();
        }
        let approaches = || [Approach::BASELINE].into_iter().chain(ranked.iter().map(|(own, _)| *own));
        let row = |approach: Approach| {
            let totals = &all.methods[&approach];
            let n = totals.figure(Task::Audit, Metric::Right, false).n;
            let scores = [Metric::Right, Metric::Leaked].map(|metric| self.cell(totals, metric, false));
            let changes = [self.cell(totals, Metric::Right, true), count(totals.fixed, n), count(totals.broke, n)];
            let changes = changes.map(|cell| cell.filter(|_| approach != Approach::BASELINE));
            (approach.label(), [&[count(n, n)][..], &scores, &changes].concat())
        };
        let columns = ["n", "Right", "Leaked", "Gain in right", "Fixed", "Broke"];
        let counts = Vec::from_iter(by_images.keys().map(|images| counted(*images, "image")));
        let by_count = |(name, metric): (&str, Metric)| {
            let cells = |approach| {
                by_images.values().map(|group| points(group.audit_figure(approach, metric)?, false)).collect()
            };
            let rows = approaches().map(|approach| (approach.label(), cells(approach))).collect();
            Table::new(format!("{name}, by method"), &Vec::from_iter(counts.iter().map(String::as_str)), rows)
        };
        let ranking = Table::new("Methods, ranked on the same questions", &columns, approaches().map(row).collect());
        vec![ranking, by_count(("Right", Metric::Right)), by_count(("Leaked", Metric::Leaked))]
    }

    fn verdict_table(&self) -> Option<Table> {
        let audit = &self.summary.audit;
        let row = |name: &str, counts: &BTreeMap<Verdict, usize>| {
            let n = counts.values().sum();
            let cells = VERDICTS.map(|(_, verdict)| count(counts.get(&verdict).copied().unwrap_or(0), n));
            (name.to_owned(), [count(n, n)].into_iter().chain(cells).collect())
        };
        let rows =
            vec![row("Leaked answers", &audit.verdicts_of_leaked), row("Right answers", &audit.verdicts_of_right)];
        let columns = Vec::from_iter(["n"].into_iter().chain(VERDICTS.map(|(name, _)| name)));
        self.plan
            .audit
            .as_ref()?
            .tests_verdicts
            .then(|| Table::new("The verdict of the copy passes, in answers", &columns, rows))
    }

    /// For each number of images: how many answers about each place held each place's fact.
    pub fn places_read(&self) -> Vec<Table> {
        let table = |(&images, by_place): (&usize, &BTreeMap<usize, Confusion>)| {
            let row = |(place, own): (&usize, &Confusion)| {
                let read = (0..images).map(|read| own.read.get(&read).copied().unwrap_or(0));
                let cells = read.chain([own.read_none]).map(|answers| count(answers, own.questions));
                (format!("Asked {}", place + 1), cells.collect())
            };
            let columns = (1..=images).map(|place| format!("Read {place}")).chain(["None".into()]).collect();
            let title = format!("Which of {images} images was read, in answers");
            Table { title, columns, rows: by_place.iter().map(row).collect() }
        };
        self.summary.audit.confusion.iter().map(table).collect()
    }

    /// The tables that say most, and then the others.
    pub fn audit_tables(&self) -> [Vec<Table>; 2] {
        let summary = &self.summary;
        if summary.all.rows == 0 {
            return Default::default();
        }
        let by_images = summary.by_images.iter().map(|(images, group)| (counted(*images, "image"), group));
        let by_place = summary.by_place.iter().map(|(place, group)| (format!("Image {}", place + 1), group));
        let mut methods = self.method_tables().into_iter();
        let first = self.baseline_by("number of images", by_images.chain([("All".into(), &summary.all)]));
        let main = [first].into_iter().chain(methods.next()).collect();
        let by_kind =
            self.baseline_by("kind of question", summary.by_category.iter().map(|(kind, group)| (kind.clone(), group)));
        let more =
            [self.baseline_by("asked place", by_place), by_kind].into_iter().chain(methods).chain(self.verdict_table());
        [main, more.collect()]
    }

    fn audit_warnings(&self) -> Vec<String> {
        let all = &self.summary.all;
        let mut warnings = self.warnings();
        if let Some(alone) = all.audit_figure(Approach::BASELINE, Metric::AccuracyAlone).filter(|own| own.value < 50.0)
        {
            warnings.push(format!(
                "Only {} of {} questions were answered right about the image alone. No leak can be found in the others.",
                alone.count(),
                alone.n
            ));
        }
        let cut = all.methods.iter().filter(|(_, totals)| totals.cut > 0);
        let cut = Vec::from_iter(cut.map(|(approach, totals)| format!("{} for {}", totals.cut, approach.label())));
        let cut = (!cut.is_empty()).then(|| cut.join(", "));
        warnings.extend(
            cut.map(|cut| format!("Answers that reached the length limit, and are graded as far as they go: {cut}.")),
        );
        warnings
    }

    fn audit_json(&self, finding: &str, warnings: &[String]) -> Value {
        let (plan, summary) = (&self.plan, &self.summary);
        let model = plan.model.without_folders();
        let places = |images: usize, by_place: &BTreeMap<usize, Confusion>| -> Value {
            let place = |(place, own): (&usize, &Confusion)| {
                let read = Vec::from_iter((0..images).map(|read| own.read.get(&read).unwrap_or(&0)));
                ((place + 1).to_string(), json!({"n": own.questions, "read": read, "none": own.read_none}))
            };
            by_place.iter().map(place).collect()
        };
        let mut result = json!({
            "task": plan.task,
            "finding": finding,
            "audit": plan.audit,
            "settings": settings_json(&plan.settings.baseline(), &model),
            "rows": {"planned": plan.rows, "scored": summary.all.rows, "bad": summary.bad_rows},
            "complete": self.gaps().is_empty(),
            "missing_shards": self.missing_shards(),
            "bad_rows": self.bad_rows_json(),
            "warnings": warnings,
            "methods": methods_json(&summary.all),
            "ranking": Vec::from_iter(self.ranked_methods().into_iter().map(|(approach, _)| approach)),
            "by_images": summary.by_images.iter().map(|(images, group)| (images.to_string(), methods_json(group))).collect::<Map<_, _>>(),
            "by_place": summary.by_place.iter().map(|(place, group)| ((place + 1).to_string(), methods_json(group))).collect::<Map<_, _>>(),
            "by_kind": summary.by_category.iter().map(|(kind, group)| (kind.clone(), methods_json(group))).collect::<Map<_, _>>(),
            "places_read": summary.audit.confusion.iter().map(|(&images, own)| (images.to_string(), places(images, own))).collect::<Map<_, _>>(),
        });
        add_system(&mut result, plan.system.as_deref());
        for &approach in summary.all.methods.keys() {
            result["methods"][approach.to_string()]["settings"] = settings_json(&plan.settings_of(approach), &model);
        }
        if self.verdict_table().is_some() {
            result["verdicts"] =
                json!({"leaked": summary.audit.verdicts_of_leaked, "right": summary.audit.verdicts_of_right});
        }
        result
    }

    /// What answered, and how.
    pub(super) fn audit_subject(&self) -> String {
        let plan = &self.plan;
        let options = plan.settings.options;
        let detail = if plan.server.is_some() { String::new() } else { format!(", {} detail", options.detail) };
        let sampling =
            if plan.settings.is_greedy() { "greedy".into() } else { format!("temperature {}", options.temperature) };
        let labels = if plan.settings.spec.labels { ", with labels" } else { "" };
        let system =
            plan.system.as_ref().map_or(String::new(), |system| format!(", with the system prompt “{system}”"));
        format!("{}{detail}, {sampling}, up to {} tokens{labels}{system}", plan.model, options.max_tokens)
    }

    pub(super) fn report_of_audit(&self) -> Report {
        let plan = &self.plan;
        let (finding, warnings) = (self.audit_finding(), self.audit_warnings());
        let seed = plan.audit.as_ref().map_or(0, |spec| spec.seed);
        let questions = counted(self.summary.all.rows, "question");
        let opening = format!("Audit with seed {seed}, n = {questions}. {}.", self.audit_subject());
        let with_values = |&approach: &Approach| {
            let values = plan.settings_of(approach).spec.searched_values();
            (values != Values::NONE).then(|| format!("{} at {values}", approach.label()))
        };
        let values = plan.methods.iter().filter_map(with_values).reduce(|all, own| format!("{all}; {own}"));
        Report {
            heading: vec![opening],
            precision: plan.model.precision,
            tables: [self.audit_tables().concat(), self.places_read()].concat(),
            notes: [HOW_TO_READ.into()].into_iter().chain(values.map(|values| values + ".")).collect(),
            json: self.audit_json(&finding, &warnings),
            finding: Some(finding),
            warnings,
        }
    }
}
