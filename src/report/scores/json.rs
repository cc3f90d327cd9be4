//! The JSON of `eval` and `report`. Fields may be added, never renamed or removed.

use crate::batch::eval::{Approach, Figure, Group, Kind, Results, RowResult, Task, Totals};
use crate::report::run::settings_json;
use serde_json::{Map, Value, json};

/// The paper's Table 1: each figure's field, name, method and score.
pub const LEAKAGE: [(&str, &str, Approach, &str); 8] = [
    ("acc_s", "Acc_s", Approach::Baseline, "accuracy_alone"),
    ("acc_m", "Acc_m", Approach::Baseline, "accuracy"),
    ("r_s", "R_s", Approach::Baseline, "merged_alone"),
    ("r_m", "R_m", Approach::Baseline, "merged"),
    ("c", "C", Approach::Baseline, "c"),
    ("c_focus", "C_focus", Approach::Focus, "c"),
    ("c_vcd", "C_vcd", Approach::Vcd, "c"),
    ("soft_c", "Soft C", Approach::Baseline, "soft_c"),
];

impl Results {
    pub fn similarity(&self) -> Figure {
        self.summary.similarity.figure(Kind::Difference).as_share()
    }

    fn methods_json(&self, group: &Group) -> Value {
        let method = |(approach, totals): (&Approach, &Totals)| {
            let figures = |gain| -> Map<_, _> {
                totals.names().map(|score| (score.into(), json!(totals.figure(self.plan.task, score, gain)))).collect()
            };
            let mut method = json!({"scores": figures(false), "unreadable": totals.unreadable, "cost": totals.cost});
            if *approach != Approach::Baseline {
                (method["gains"], method["fixed"], method["broke"]) =
                    (figures(true).into(), totals.fixed.into(), totals.broke.into());
            }
            (approach.name().to_owned(), method)
        };
        group.methods.iter().map(method).collect()
    }

    fn leakage_json(&self) -> Value {
        let mut leakage = json!({"n": self.summary.all.rows, "similarity_source": self.plan.similarity});
        let figures = LEAKAGE.iter().filter_map(|(field, _, approach, score)| {
            Some((*field, self.summary.all.methods.get(approach)?.figure(Task::Leakage, score, false)))
        });
        for (field, figure) in figures.chain([("similarity", self.similarity())]) {
            (leakage[field], leakage["intervals"][field]) = (json!(figure.value), json!(figure.interval));
        }
        leakage
    }

    pub fn json(&self, warnings: &[String]) -> Value {
        let (plan, summary) = (&self.plan, &self.summary);
        let bad_row = |row: &RowResult| json!({"row": row.row, "id": row.id, "error": row.error});
        let mut result = json!({
            "task": plan.task,
            "data": {"layout": plan.layout, "files": plan.files, "hash": plan.data_hash, "category": plan.category, "limit": plan.limit},
            "settings": settings_json(&plan.settings, &plan.model),
            "wording": plan.wording,
            "rows": {"planned": plan.rows, "scored": summary.all.rows, "bad": summary.bad_rows, "weak": summary.weak_rows},
            "complete": self.gaps().is_empty(),
            "missing_shards": self.missing_shards(),
            "bad_rows": summary.named_bad_rows.values().map(bad_row).collect::<Value>(),
            "warnings": warnings,
            "methods": self.methods_json(&summary.all),
            "by_category": summary.by_category.iter().map(|(name, group)| (name, self.methods_json(group))).collect::<Value>(),
            "by_images": summary.by_images.iter().map(|(images, group)| (images.to_string(), self.methods_json(group))).collect::<Value>(),
        });
        result["settings"]["fixed_order"] = plan.fixed_order.into();
        for &approach in summary.all.methods.keys() {
            if let Some(((name, score), (_, gain))) =
                summary.official(plan, approach, false).zip(summary.official(plan, approach, true))
            {
                let gain = (approach != Approach::Baseline).then_some(gain);
                result["methods"][approach.name()]["official"] = json!({"name": name, "score": score, "gain": gain});
            }
        }
        if plan.task == Task::Leakage && summary.all.rows > 0 {
            result["leakage"] = self.leakage_json();
        }
        result
    }
}
