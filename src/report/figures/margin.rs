//! The chosen token's margin over a rival, split by image.

use crate::analysis::Comparison;
use crate::figure::{Bar, Bars, Paragraph, Photo, Stack, Tick, pass_colour};
use crate::glossary::Term;
use crate::method::PassName;
use emath::Rangef;

const WITH_MASKS: &str = "An image's term is how much further apart the two tokens are when that image is clean than when all \
    are masked. The remainder is what the masked pass contributes: the text, and whatever shows through the masks.";
const WITHOUT_MASKS: &str = "A pass's term is how far apart the two tokens are in that pass, times its weight.";

/// `None` if a run file lacks the rival's logits.
pub fn margin_chart(comparison: &Comparison, step: usize, rival: u32, alpha: f64) -> Option<Stack> {
    let (chosen, logits) = (comparison.steps[step].token, &comparison.steps[step].logits);
    let split = logits.attribute(chosen, rival, alpha)?;
    let bar = |name: String, pass: Option<&PassName>, value: f64| Bar {
        photo: match pass {
            Some(&PassName::Focused(image)) => {
                comparison.request.pictures.get(image).map(|picture| Photo::of(picture, image))
            }
            _ => None,
        },
        value: Ok(value),
        shown: format!("{value:+.2}"),
        exact: format!("{name}: {value:+.4} logits"),
        colour: pass_colour(pass),
        name,
    };
    let term = |(pass, value): &(PassName, f64)| {
        let own = comparison.recipe.terms.iter().find(|term| term.pass.name == *pass);
        let name = match pass {
            PassName::Focused(image) => format!("Image {}", image + 1),
            PassName::Baseline => "All images together".into(),
            other => own.map_or(other.to_string(), |term| term.pass.gloss()),
        };
        bar(name, Some(pass), *value)
    };
    let has_noise = comparison.recipe.row_of(&PassName::Noise).is_some();
    let mut bars: Vec<Bar> = split.terms.iter().map(term).collect();
    bars.extend(has_noise.then(|| bar("Remainder (all masked)".into(), Some(&PassName::Noise), split.remainder)));
    bars.push(bar("Margin (their sum)".into(), None, split.margin()));
    let reach = 1.05 * bars.iter().flat_map(|bar| &bar.value).fold(0.1, |most, value| value.abs().max(most)) as f32;
    let [chosen_label, rival_label] = [chosen, rival].map(|token| comparison.vocabulary.label(token));
    let ticks = vec![
        Tick { at: -reach / 2.0, text: format!("favours {rival_label}"), is_ruled: false },
        Tick { at: 0.0, text: "0".into(), is_ruled: true },
        Tick { at: reach / 2.0, text: format!("favours {chosen_label}"), is_ruled: false },
    ];
    let terms = if has_noise { WITH_MASKS } else { WITHOUT_MASKS };
    let cutoff = if logits.is_cut_off(rival) {
        " This rival is under the cut-off, so it loses whatever its margin."
    } else {
        ""
    };
    let own_alpha = if alpha == comparison.settings().alpha() { String::new() } else { format!(", at α {alpha}") };
    let heading = format!("Step {}{own_alpha}: the margin of {chosen_label} over {rival_label}", step + 1);
    let note = format!(
        "In logits. {terms} The split is exact, but it is of the margin over one rival, and not the word's source, which the trace gives.{cutoff}"
    );
    let chart = Bars { measure: "logits".into(), bars, axis: Rangef::new(-reach, reach), ticks };
    Some(Stack::of(Paragraph::bold(heading).with_help(note).defining(&[Term::Margin, Term::Logit])).and(chart))
}
