use super::logits::top_indices;
use super::mask::diffusion_factors;
use super::noise::Draws;
use super::parameters::declared::MAX_ALPHA;
use super::*;
use crate::picture::Normalisation;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::VariantNames;

fn recipe(method: Method, images: usize) -> Recipe {
    let values = MethodSpec::of(method).values.with(Parameter::Target, Value::Image(images));
    let recipe = (method.definition().recipe)(&values, Images::of(images, &[0]));
    Recipe { cutoff: values.is_on(Parameter::Cutoff), ..recipe }
}

fn masking(mask: Mask, noise: Noise, lambda: f64) -> Masking {
    Masking { mask, noise, lambda, seed: 0, position: 0 }
}

const UNIT: Normalisation = Normalisation { mean: [0.0; 3], std: [1.0; 3] };

#[test]
fn draws_and_diffusion_match_the_documented_values() {
    // The values are given to eight decimals.
    for (seed, position, expected) in
        [(0, 0, [0.8833108, 0.43152797, 0.02643377]), (7, 1, [0.3935457, 0.9966961, 0.58409995])]
    {
        assert!((0..3).all(|i| (Draws::new(seed, position).uniform(i) - expected[i]).abs() < 5e-9));
    }
    let (signal, noise) = diffusion_factors(500);
    assert!((signal - 0.863017).abs() < 1e-6 && (noise - 0.505175).abs() < 1e-6);
}

#[test]
fn masks_follow_their_formulas() {
    let paper = Masking::normalise(Some(masking(Mask::Paper, Noise::Uniform, 0.3)), &[255], 0, &UNIT);
    assert!((paper[0] - (0.7 + 0.3 * 0.8833108)).abs() < 1e-6);
    let mut source = [9, 9, 9];
    masking(Mask::Authors, Noise::Uniform, 1.0).apply_to_source(&mut source);
    // 255 × (0.485 + 0.229 × 0.8833) = 175.3, and so on.
    assert_eq!(source, [175, 140, 105]);
    let impulse = Masking::normalise(Some(masking(Mask::Paper, Noise::Impulse, 0.25)), &[128; 20_000], 0, &UNIT);
    let hit = impulse.iter().filter(|&&value| value == 0.0 || value == 1.0).count();
    assert!(hit.abs_diff(5000) < 250, "{hit}");
}

#[test]
fn weights_follow_the_table() {
    assert_eq!(recipe(Method::Baseline, 2).weights(0.5), [1.0]);
    assert_eq!(recipe(Method::Focus, 3).weights(0.5), [0.0, 1.0, 1.0, 1.0, -1.5]);
    assert_eq!(recipe(Method::Targeted, 2).weights(0.5), [0.0, 1.0, -0.5]);
    assert_eq!(recipe(Method::Vcd, 2).weights(0.5), [1.5, -0.5]);
    assert_eq!(recipe(Method::Contrast, 3).weights(0.5), [1.5, -0.25, -0.25]);
    assert_eq!(recipe(Method::Contrast, 1).weights(0.5), [1.0]);
}

#[test]
fn every_method_makes_a_recipe_that_can_be_stored() {
    for (method, images) in Method::all().flat_map(|method| (1..5).map(move |images| (method, images))) {
        let recipe = recipe(method, images);
        assert!(recipe.is_well_formed(images), "{method}");
        assert_eq!(serde_json::from_value::<Recipe>(serde_json::json!(recipe)).unwrap(), recipe);
    }
}

#[test]
fn the_cutoff_drops_what_the_baseline_finds_implausible() {
    let rows = || vec![[5.0, 2.0, 3.0].into(), [9.0, -9.0, 0.0].into()];
    let vcd = recipe(Method::Vcd, 1);
    assert_eq!(StepLogits::new(vcd.clone().into(), rows()).greedy(1.0), 1);
    let cut = StepLogits::new(Recipe { cutoff: true, ..vcd }.into(), rows());
    assert_eq!(cut.mixed(1.0), [1.0, f32::NEG_INFINITY, 6.0]);
    assert_eq!(cut.greedy(1.0), 2);
}

#[test]
fn c_is_the_rise_in_merged_choices() {
    use Choice::*;
    assert_eq!(option_order(1, 1), [Target, Merged, Distractor]);
    let mut leakage = Leakage::default();
    let two = 2f32.ln();
    let order = option_order(0, 0);
    for together in [[0.0, 0.0, two], [0.0, two, 0.0]] {
        leakage.alone.add(order, &[two, 0.0, 0.0]);
        leakage.together.add(order, &together);
        leakage.focus.add(order, &[two, 0.0, 0.0]);
    }
    assert_eq!(leakage.together.shares().values(), [0.0, 50.0, 50.0]);
    assert_eq!((leakage.c(), leakage.c_focus()), (50.0, 0.0));
    assert!((leakage.soft_c() - 12.5).abs() < 1e-5);
}

fn steps() -> impl Strategy<Value = (Recipe, Vec<Vec<f32>>)> {
    (0..Method::all().count(), 1..5usize, 2..120usize, any::<bool>()).prop_flat_map(
        |(method, images, tokens, coarse)| {
            // Whole numbers make ties and parallel lines common.
            let logit = (-20f32..20.0).prop_map(move |x| if coarse { (x / 4.0).round() } else { x });
            let recipe = recipe(Method::all().nth(method).unwrap(), images);
            let rows = prop::collection::vec(prop::collection::vec(logit, tokens), recipe.terms.len());
            (Just(recipe), rows)
        },
    )
}

fn step_of(recipe: &Recipe, rows: &[Vec<f32>]) -> StepLogits {
    StepLogits::new(recipe.clone().into(), rows.iter().map(|row| row.as_slice().into()).collect())
}

fn exact_scores(recipe: &Recipe, rows: &[Vec<f32>], alpha: f64) -> Vec<f64> {
    let weights = recipe.weights(alpha);
    (0..rows[0].len()).map(|token| rows.iter().zip(&weights).map(|(row, w)| w * f64::from(row[token])).sum()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn attribution_sums_to_the_margin((recipe, rows) in steps(), alpha in 0.0..MAX_ALPHA) {
        let scores = exact_scores(&recipe, &rows, alpha);
        let split = step_of(&recipe, &rows).attribute(0, 1, alpha).unwrap();
        prop_assert!((split.margin() - (scores[0] - scores[1])).abs() < 1e-9);
    }

    #[test]
    fn breakpoints_agree_with_brute_force((recipe, rows) in steps()) {
        let step = step_of(&recipe, &rows);
        let beside = step.breakpoints().iter().flat_map(|point| [point.alpha - 1e-6, point.alpha + 1e-6]);
        let grid = (0..=100).map(|tenth| f64::from(tenth) / 10.0);
        for alpha in grid.chain(beside).filter(|alpha| (0.0..=MAX_ALPHA).contains(alpha)) {
            let mut scores = exact_scores(&recipe, &rows, alpha);
            let likeliest = rows[0].iter().copied().fold(f32::MIN, f32::max);
            for (score, logit) in scores.iter_mut().zip(&rows[0]).filter(|_| recipe.cutoff) {
                if (logit - likeliest).exp() < 0.1 {
                    *score = f64::NEG_INFINITY;
                }
            }
            let best = scores.iter().copied().fold(f64::MIN, f64::max);
            let winner = step.breakpoints().iter().rfind(|point| point.alpha <= alpha).unwrap().token;
            prop_assert!(best - scores[winner as usize] < 1e-9);
            prop_assert!(best - scores[step.greedy(alpha) as usize] < 1e-3);
        }
    }

    #[test]
    fn focus_is_the_papers_sum((_, rows) in steps(), alpha in 0.0..1.0) {
        prop_assume!(rows.len() > 2);
        let images = rows.len() - 2;
        let mixed = step_of(&recipe(Method::Focus, images), &rows).mixed(alpha);
        let noise = &rows[images + 1];
        for (token, logit) in mixed.iter().enumerate() {
            let expected: f32 = rows[1..=images].iter().map(|f| f[token] - alpha as f32 * noise[token]).sum();
            prop_assert!((logit - expected).abs() < 1e-4);
        }
    }

    #[test]
    fn probabilities_sum_to_one_and_the_top_is_a_sort(row in prop::collection::vec(-30f32..30.0, 1..200), count in 0..20usize) {
        let total = log_total(&row);
        prop_assert!((row.iter().map(|logit| (logit - total).exp()).sum::<f32>() - 1.0).abs() < 1e-4);
        let mut sorted: Vec<usize> = (0..row.len()).collect();
        sorted.sort_by(|&a, &b| row[b].total_cmp(&row[a]));
        sorted.truncate(count);
        prop_assert_eq!(top_indices(&row, count), sorted);
    }

    #[test]
    fn masks_keep_all_at_zero_and_nothing_at_one(a in any::<[u8; 9]>(), b in any::<[u8; 9]>(), noise in 0..3usize) {
        let masked = |lambda, levels: &[u8]| {
            Masking::normalise(Some(masking(Mask::Paper, Noise::VARIANTS[noise].parse().unwrap(), lambda)), levels, 3, &UNIT)
        };
        prop_assert_eq!(masked(0.0, &a), Masking::normalise(None, &a, 3, &UNIT));
        prop_assert_eq!(masked(1.0, &a), masked(1.0, &b));
    }
}
