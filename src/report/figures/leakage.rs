//! The leakage of one pair: L as bars, the choices as shares, and C.

use crate::analysis::{Comparison, Doubt, MeasuredPair, Question, Request};
use crate::figure::{
    Bar, Bars, Beside, Entry, Paragraph, Readout, Readouts, Rgb, Shares, Stack, Style, Table, Tick, pass_colour,
};
use crate::method::{LEAST_EVIDENCE_NATS, Leak, PassName, Tally, share_text};
use emath::Rangef;

const L_HELP: &str = "L is the share of an answer's dependence on the images that falls on the one that was not asked about, \
    in percent. It compares the two captions as replies to “Describe the first image” and “… the second”, with the images in \
    every arrangement. It measures dependence, not whether answers are right.";
const C_HELP: &str = "C is how much more often the model picks the merged caption when both images are present than with one alone, in points.";
const LINE_HELP: &str = "C is the FOCUS paper's score. It asks questions of its own about the two images, so it is no verdict on \
    your prompt. It is how much more often the model picks a caption that merges both when it sees both, in points.";
const METHODS_HELP: &str = "L: 0 is no leak, 50 ignores which image is meant, and below 0 overcorrects. The cost counts passes \
    through the language model, and images through the vision tower.";
const C_METHOD_HELP: &str = "C again, with the method's choices in place of the baseline's; it follows the sliders.";
const POOLED_HELP: &str = "C from one choice for each image: the caption that does best over the three orders of the options, so that a liking for a letter cancels. It moves in steps of 50.";
const SOFT_HELP: &str =
    "C from the merged option's mean probability instead of its share of choices, which is steadier.";
const BARS_SHARE: f32 = 0.6;

pub fn leakage_heading(measured: &MeasuredPair) -> Paragraph {
    let [first, second] = measured.pair.map(|image| image + 1);
    Paragraph::bold(format!("Leakage between images {first} and {second}, whatever the prompt"))
}

fn leak_bar(name: String, leak: Option<Leak>, colour: Rgb, stand_in: &str) -> Bar {
    let lack = format!("the captions tell the images apart by under {LEAST_EVIDENCE_NATS} nats");
    let exact = leak.map_or(stand_in.into(), |leak| {
        let [first, second] = leak.by_question().map(share_text);
        let [one, two] = leak.evidence();
        format!(
            "{}. Asked about the first {first}, and the second {second}; evidence {one:.1} and {two:.1} nats.",
            leak.text()
        )
    });
    Bar {
        value: leak.ok_or(stand_in.to_owned()).and_then(|leak| leak.share().ok_or(lack)),
        shown: leak.map_or("…".into(), |leak| share_text(leak.share())),
        exact: format!("{name}'s leak share: {exact}"),
        photo: None,
        name,
        colour,
    }
}

fn leak_shares(MeasuredPair { probe, leaks, alpha, .. }: &MeasuredPair, stand_in: &str) -> Beside {
    let settings = &probe.settings;
    let of_method = leaks.of_method(*alpha);
    let bars = vec![
        leak_bar(
            settings.baseline().spec.label(),
            leaks.of_baseline(),
            pass_colour(Some(&PassName::Baseline)),
            stand_in,
        ),
        leak_bar(settings.spec.label(), of_method.map(|(_, leak)| leak), pass_colour(None), stand_in),
    ];
    let readout = |name: &str, bar: &Bar| Readout::new(name, bar.value.clone().ok(), bar.shown.clone(), L_HELP);
    let readouts = vec![readout("L", &bars[0]), readout(&settings.spec.symbol("L"), &bars[1])];
    let rounding = of_method.filter(|(own, _)| own != alpha).map(|(own, _)| Paragraph::note(format!("at α {own}")));
    let shares = bars.iter().filter_map(|bar| Some(*bar.value.as_ref().ok()? as f32));
    let axis =
        shares.fold(Rangef::new(-25.0, 75.0), |axis, share| Rangef::new(axis.min.min(share), axis.max.max(share)));
    let tick = |at, text: &str, is_ruled| Tick { at, text: text.into(), is_ruled };
    let ticks = vec![
        tick(-25.0, "overcorrects", false),
        tick(0.0, "0: no leak", true),
        tick(50.0, "50: ignores which is meant", true),
    ];
    let figures = Stack::of(Readouts { readouts, style: Style::FIGURE }).and_all(rounding);
    Beside::new(Bars { measure: "L".into(), bars, axis, ticks }, figures, BARS_SHARE)
}

fn points(name: &str, number: f64, doubt: Option<String>, help: &'static str) -> Readout {
    Readout { doubt, ..Readout::new(name, Some(number), format!("{number:+.1}"), help) }
}

fn scores(MeasuredPair { probe, alpha, .. }: &MeasuredPair) -> Stack {
    let score = probe.leakage(*alpha, None);
    let of_method = |name| probe.settings.spec.symbol(name);
    let [doubt, method_doubt] =
        [probe.doubt(), probe.method_doubt(*alpha)].map(|own| own.as_ref().map(Doubt::to_string));
    let merged = |name, tally: Tally, help| {
        let share = tally.shares().merged;
        Readout::new(name, Some(share), format!("{share:.1}"), help)
    };
    let main = vec![
        points("C", score.c(), doubt, C_HELP),
        points(&of_method("C"), score.c_focus(), method_doubt, C_METHOD_HELP),
    ];
    let pooled = probe.pooled(*alpha, None).map(|pooled| {
        vec![
            points("pooled C", pooled.c(), None, POOLED_HELP),
            points(&of_method("pooled C"), pooled.c_focus(), None, POOLED_HELP),
        ]
    });
    let parts = vec![
        merged("R_s", score.alone, "The share of merged choices with a single image, in percent."),
        merged("R_m", score.together, "The share of merged choices with both images, in percent."),
        points("soft C", score.soft_c(), None, SOFT_HELP),
    ];
    Stack::of(Readouts { readouts: main, style: Style::FIGURE })
        .and_all(pooled.into_iter().chain([parts]).map(|readouts| Readouts { readouts, style: Style::BOLD }))
        .and(Paragraph::note(format!("In points, from only {} questions a condition.", score.alone.questions())))
}

/// C with and without the method, each with the reason not to trust it.
pub fn score_line(MeasuredPair { probe, alpha, pair, .. }: &MeasuredPair, images: usize) -> Readouts {
    let score = probe.leakage(*alpha, None);
    let of_pair = if images > 2 { format!(" of images {} and {}", pair[0] + 1, pair[1] + 1) } else { String::new() };
    let [of_baseline, of_method] = probe.caveats(*alpha);
    let few = format!("only {} questions", score.alone.questions());
    // A readout's name would take an underscore in a recipe's name for a subscript.
    let method = probe.settings.spec.phrase().replace('_', " ");
    let readouts = vec![
        points(&format!("Leakage score C{of_pair}"), score.c(), of_baseline.or(Some(few)), LINE_HELP),
        points(&format!("with {method}"), score.c_focus(), of_method, C_METHOD_HELP),
    ];
    Readouts { readouts, style: Style::HEADING }
}

/// Each method's L and cost. A method's request has its settings, and its L is missing for the given reason.
pub fn methods_chart(methods: &[(Request, Result<Leak, String>)]) -> Stack {
    let row = |(request, leak): &(Request, Result<Leak, String>)| {
        let label = request.answer_label();
        let share = leak.as_ref().map_or_else(String::clone, |leak| share_text(leak.share()));
        let cost = request.answer_cost().map_or(String::new(), |cost| cost.to_string());
        let number = leak.as_ref().ok().and_then(|leak| leak.share());
        vec![
            Entry::of(&label),
            Entry { number, name: Some(format!("{label} has L {share}")), ..Entry::of(&share) },
            Entry { name: Some(format!("{label} costs {cost}")), ..Entry::of(&cost) },
        ]
    };
    let heading = Paragraph::bold("Each method's L, and the cost of its answer").with_help(METHODS_HELP);
    Stack::of(heading).and(Table::headed(["Method", "L", "Cost"], methods.iter().map(row)))
}

/// `stand_in` takes the place of an L that has not been computed.
pub fn leakage_chart(measured: &MeasuredPair, stand_in: &str) -> Stack {
    let MeasuredPair { probe, alpha, .. } = measured;
    let conditions = probe.conditions(*alpha).map(|(name, tally)| (name, tally.shares().values()));
    Stack::of(leak_shares(measured, stand_in))
        .and(Beside::new(Shares(conditions.into()), scores(measured), BARS_SHARE))
        .and_all(probe.warnings(*alpha).into_iter().map(|text| Paragraph::warning(text).with_symbols()))
}

/// What the figures rest on. A model and settings that are those of the answers `beside` them are not repeated.
pub fn captions_chart(measured: &MeasuredPair, beside: Option<&Comparison>) -> Stack {
    let probe = &measured.probe;
    let caption = |place: usize| {
        let caption = &probe.captions[place];
        let origin = if caption.drafted { ", drafted by the model" } else { "" };
        Paragraph::note(format!("Caption of image {}{origin}: {}", measured.pair[place] + 1, caption.text))
    };
    let (model, settings) = (measured.model.label(), measured.settings().summary());
    let is_said = beside.is_some_and(|answers| {
        answers.model.is_same_model(&measured.model) && answers.settings().acts_like(&measured.settings())
    });
    Stack::default()
        .and_all([0, 1].map(caption))
        .and_all(probe.own_merged().map(|merged| Paragraph::note(format!("Merged caption: {merged}"))))
        .and_all(probe.fixed_order.then(|| Paragraph::note("The merged caption always had the letter C.")))
        .and_all((!is_said).then(|| Paragraph::note(format!("Measured on {model} with {settings}."))))
}

pub fn questions_chart(MeasuredPair { probe, alpha, pair, .. }: &MeasuredPair) -> Table {
    let logits = |values: &[f32]| values.iter().map(|logit| format!("{logit:.2}")).collect::<Vec<_>>().join(", ");
    let row = |question: &Question| {
        let texts = [
            format!("image {}", pair[question.image] + 1),
            if question.together { "both" } else { "alone" }.into(),
            question.order.map(|choice| choice.to_string()).join(", "),
            logits(question.letters.baseline()),
            if question.together { logits(&probe.mixed(question, *alpha)) } else { String::new() },
        ];
        texts.iter().map(|text| Entry::of(text)).collect()
    };
    Table::headed(
        ["About", "Shown", "A, B, C", "Baseline's logits", &probe.settings.spec.label()],
        probe.questions.iter().map(row),
    )
}
