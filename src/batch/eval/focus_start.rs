//! Gives a run FOCUS's tuned start, and leaves the other methods at theirs.

use super::plan::EvalPlan;
use super::request::EvalRequest;
use crate::method::{Method, Values};

impl EvalRequest {
    /// The values that the user has `given` stay. So do those of a folder that was started at others, so that it resumes.
    pub fn starting_focus_at(mut self, start: Values, given: Values) -> Self {
        let start = start.only(|parameter| given.get(parameter).is_none());
        let in_its_place = |values: Values| values.only(|parameter| start.get(parameter).is_some());
        let started = EvalPlan::started_in(&self.out).ok().flatten();
        let began_elsewhere = started.is_some_and(|plan| in_its_place(plan.settings.spec.values) != start);
        if began_elsewhere || self.methods.iter().all(|approach| approach.method != Method::Focus) {
            return self;
        }
        for approach in self.methods.iter().filter(|approach| approach.method != Method::Focus) {
            let spec = approach.over(&self.settings).spec;
            let usual = in_its_place(self.settings.spec.values).only(|parameter| spec.takes(parameter));
            if usual != Values::NONE {
                let own = self.own_values.entry(*approach).or_default();
                *own = own.over(usual);
            }
        }
        Self { settings: self.settings.with_values(start), ..self }
    }
}

#[test]
fn only_focus_takes_the_tuned_start_and_a_given_value_stays() {
    use crate::analysis::{Defaults, Settings};
    use crate::method::Parameter::{Alpha, Lambda};
    let start = Defaults::by_name(crate::model::DEFAULT_MODEL).unwrap().focus;
    let values = |names: &[&str], given: Values| {
        let methods = Vec::from_iter(names.iter().map(|name| name.parse().unwrap()));
        let request = EvalRequest::new("data".into(), "nowhere".into(), Settings::default().with_values(given));
        let EvalRequest { settings, own_values, .. } =
            request.with_methods(methods.clone(), given).starting_focus_at(start, given);
        let of = |approach| {
            let own = super::Approach::over(
                approach,
                &settings.with_values(own_values.get(&approach).copied().unwrap_or_default()),
            );
            [Lambda, Alpha].map(|parameter| own.spec.values.number(parameter))
        };
        Vec::from_iter(methods.into_iter().map(of))
    };
    assert_eq!(values(&["focus", "vcd", "targeted"], Values::NONE), [[0.3, 0.3], [0.9, 0.4], [0.9, 0.4]]);
    assert_eq!(values(&["focus", "vcd"], Values::NONE.with(Lambda, 0.7.into())), [[0.7, 0.3], [0.7, 0.4]]);
    assert_eq!(values(&["focus", "contrast"], Values::NONE)[1][1], 1.0);
    assert_eq!(values(&["baseline"], Values::NONE), [[0.9, 0.4]]);
}
