//! The sentences that open an audit's report.

use crate::analysis::listed;
use crate::batch::eval::{Approach, Figure, Group, Metric, Results, Task};
use crate::system::counted;

/// With fewer questions that are answered right alone, no leak among them says little.
const LEAST_READABLE: usize = 20;

impl Group {
    pub(super) fn audit_figure(&self, approach: Approach, metric: Metric) -> Option<Figure> {
        let totals = self.methods.get(&approach).filter(|totals| totals.has(metric, false))?;
        Some(totals.figure(Task::Audit, metric, false))
    }
}

impl Results {
    /// The approaches beside the baseline, with the one that adds the most right answers first.
    pub(super) fn ranked_methods(&self) -> Vec<(Approach, Figure)> {
        let others = self.summary.all.methods.iter().filter(|(approach, _)| **approach != Approach::BASELINE);
        let mut ranked =
            Vec::from_iter(others.map(|(&own, totals)| (own, totals.figure(Task::Audit, Metric::Right, true))));
        // In answers, since a method may have skipped some questions.
        let added = |gain: &Figure| (gain.value * gain.n as f64).round();
        ranked.sort_by(|a, b| added(&b.1).total_cmp(&added(&a.1)));
        ranked
    }

    fn leak_sentence(&self) -> String {
        let (all, name) = (&self.summary.all, self.plan.model.short_label());
        let Some(leaked) = all.audit_figure(Approach::BASELINE, Metric::LeakedOfReadable) else {
            return match all.rows {
                0 => "No question has been answered, so whether the model leaks cannot be told.".into(),
                rows => format!(
                    "{name} answered none of the {} right about the image alone, so whether it leaks cannot be told.",
                    counted(rows, "question")
                ),
            };
        };
        let readable = format!("the {} that it answers right about the image alone", counted(leaked.n, "question"));
        let lost = all.audit_figure(Approach::BASELINE, Metric::Lost).map_or(0, |own| own.count() - leaked.count());
        let lost = match lost {
            0 => String::new(),
            lost => format!(" Among other images it got {lost} of them wrong without such a fact."),
        };
        if leaked.count() == 0 {
            let bound = match leaked.interval {
                Some([_, high]) if leaked.n >= LEAST_READABLE => {
                    format!("so on such questions it likely leaks under {:.0}%", high.ceil())
                }
                _ => "but those are too few to clear it".into(),
            };
            return format!("{name} took no other image's fact in {readable}, {bound}.{lost}");
        }
        let share = |(images, group): (&usize, &Group)| {
            Some(format!(
                "{:.0}% with {images} images",
                group.audit_figure(Approach::BASELINE, Metric::LeakedOfReadable)?.value
            ))
        };
        let shares = Vec::from_iter(self.summary.by_images.iter().filter_map(share));
        format!("{name} took another image's fact in {} of {readable}: {}.{lost}", leaked.count(), listed(&shares))
    }

    fn method_sentence(&self) -> Option<String> {
        let ranked = self.ranked_methods();
        let (best, gain) = ranked.first()?;
        let harmful = ranked.iter().filter(|(_, gain)| gain.is_clear() && gain.value < 0.0);
        let harmful = Vec::from_iter(harmful.map(|(approach, _)| approach.label()));
        let harm =
            if harmful.is_empty() { String::new() } else { format!(" {} gave clearly fewer.", listed(&harmful)) };
        Some(match gain.is_clear() && gain.value > 0.0 {
            true => format!("{} added the most right answers, {:+.0} points.{harm}", best.label(), gain.value),
            false => format!("No method clearly added right answers.{harm}"),
        })
    }

    pub(super) fn audit_finding(&self) -> String {
        let partial = (!self.gaps().is_empty())
            .then(|| format!("So far, after {} of {} questions:", self.summary.all.rows, self.plan.rows));
        let errors = self.summary.bad_rows;
        let errors =
            (errors > 0).then(|| format!("{} ended in an error, and did not count.", counted(errors, "question")));
        let sentences = [partial, Some(self.leak_sentence()), errors, self.method_sentence()];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}
