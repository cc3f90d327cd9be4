//! The leak share L, from how two captions score on the four arrangements of two images.

use serde::{Deserialize, Serialize};

/// With less evidence the captions do not tell the images apart.
pub const LEAST_EVIDENCE_NATS: f64 = 2.0;

/// log p(first caption) − log p(second), by the image in the first place and then by that in the second.
pub type Margins = [[f64; 2]; 2];

/// By default there is no evidence, and so no share.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Leak {
    /// For the question about each place, what each place does to the margin, in nats.
    effects: [[f64; 2]; 2],
}

/// L as short text, for a cell that is too narrow to say why it is missing.
pub fn share_text(share: Option<f64>) -> String {
    share.map_or("none".into(), |share| format!("{share:.1}"))
}

impl Leak {
    /// Computes L from the margins of the questions about the first and the second place.
    pub fn of(questions: [Margins; 2]) -> Self {
        let effects = |[[aa, ab], [ba, bb]]: Margins| [(aa - ba + ab - bb) / 2.0, (aa - ab + ba - bb) / 2.0];
        Self { effects: questions.map(effects) }
    }

    pub fn evidence(&self) -> [f64; 2] {
        self.effects.map(|[first, second]| first + second)
    }

    /// The share of the place that was not asked about, in percent.
    pub fn by_question(&self) -> [Option<f64>; 2] {
        let evidence = self.evidence();
        [0, 1].map(|asked| {
            (evidence[asked] >= LEAST_EVIDENCE_NATS).then(|| 100.0 * self.effects[asked][1 - asked] / evidence[asked])
        })
    }

    /// L. 0 is no leak, and 50 ignores which image was asked for.
    pub fn share(&self) -> Option<f64> {
        let [first, second] = self.by_question();
        Some((first? + second?) / 2.0)
    }

    /// L, or why there is none.
    pub fn text(&self) -> String {
        let [first, second] = self.evidence();
        let lack = || format!("none (evidence {:.1} nats, under {LEAST_EVIDENCE_NATS})", first.min(second));
        self.share().map_or_else(lack, |share| format!("{share:.1}"))
    }
}

#[test]
fn the_share_has_its_ends_and_ignores_priors() {
    // Margins that are a prior plus what each place adds when it holds the first image.
    let margins =
        |prior: f64, first: f64, second: f64| [[prior + first + second, prior + first], [prior + second, prior]];
    let share = |about_first, about_second| Leak::of([about_first, about_second]).share();
    assert_eq!(share(margins(3.0, 8.0, 0.0), margins(-5.0, 0.0, 8.0)), Some(0.0));
    // A mere liking for one place is a model that ignores the question.
    assert_eq!(share(margins(0.0, 2.0, 6.0), margins(9.0, 2.0, 6.0)), Some(50.0));
    assert_eq!(share(margins(0.0, 10.0, -2.0), margins(0.0, -2.0, 10.0)), Some(-25.0));
    let weak = Leak::of([margins(0.0, 1.0, 0.5), margins(0.0, 1.0, 3.0)]);
    assert_eq!((weak.share(), weak.by_question(), weak.evidence()), (None, [None, Some(25.0)], [1.5, 4.0]));
}
