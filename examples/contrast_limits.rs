//! Measures contrast with labels beyond the question that it was chosen on. docs/results.md has its figures.
//!
//! `cargo run --release --example contrast_limits MODEL PAIRS_FILE`, on pairs with `words_0` and `words_1`.

use leakscope::Error;
use leakscope::internal::*;
use std::collections::BTreeMap;

const ORDINALS: [&str; 4] = ["first", "second", "third", "fourth"];
const ANSWER_TOKENS: usize = 22;

struct Photo {
    picture: Picture,
    words: Vec<String>,
}

struct Question {
    kind: String,
    prompt: String,
    /// `None` is all the images.
    asked: Option<usize>,
}

/// Gains are over the baseline, and answers about one group of photos count as related.
#[derive(Default)]
struct Tally {
    answers: usize,
    right: usize,
    leaked: usize,
    right_gain: Moments,
    leaked_gain: Moments,
}

fn questions(images: usize) -> Vec<Question> {
    let about = |kind: &str, image: usize, name: String| Question {
        kind: kind.into(),
        prompt: format!("Describe {name} in one sentence."),
        asked: Some(image),
    };
    if images > 2 {
        let kind = format!("{images} images");
        return (0..images).map(|image| about(&kind, image, format!("the {} image", ORDINALS[image]))).collect();
    }
    let both = Question { kind: "both".into(), prompt: "What do both images show?".into(), asked: None };
    (0..2).map(|image| about("image 2", image, format!("image {}", image + 1))).chain([both]).collect()
}

/// Whether the answer is right, and whether it names a subject that was not asked about.
fn judge(answer: &str, photos: &[Photo], asked: Option<usize>) -> (bool, bool) {
    let is_named = |photo: &Photo| Naming::of(answer, &photo.words, &[]) == Naming::Right;
    let Some(asked) = asked else { return (photos.iter().all(is_named), false) };
    let others = photos.iter().enumerate().filter(|(image, _)| *image != asked);
    let others: Vec<String> = others.flat_map(|(_, photo)| photo.words.clone()).collect();
    let naming = Naming::of(answer, &photos[asked].words, &others);
    (naming == Naming::Right, matches!(naming, Naming::Merged | Naming::Other))
}

fn read_photos(path: &str) -> Result<Vec<Photo>, Error> {
    let mut photos = Vec::new();
    for row in Dataset::open(path.as_ref(), ReadingOptions::default())?.rows() {
        let case = row?.case?;
        let Case::Pair(pair) = &case else { return Err(Error::Usage(format!("{path} must hold pairs"))) };
        photos.extend(
            case.pictures()?.into_iter().zip(pair.words.clone()).map(|(picture, words)| Photo { picture, words }),
        );
    }
    Ok(photos)
}

fn main() -> Result<(), Error> {
    let [_, model, pairs] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err(Error::Usage("give a model and a pairs file".into()));
    };
    let control = &Control::default();
    let photos = read_photos(pairs)?;
    let mut session =
        Session::open(&ModelSpec { name: model.clone(), ..ModelSpec::default() }, &CacheLimits::default(), control)?;
    let baseline = Settings::default().with_length(ANSWER_TOKENS).plain();
    let methods = [baseline.clone(), baseline.with_spec(MethodSpec::of(Method::Contrast).with_labels(true))];
    let mut tallies: BTreeMap<(String, String), Tally> = BTreeMap::new();
    for (number, group) in [2, 3, 4].into_iter().flat_map(|images| photos.chunks_exact(images)).enumerate() {
        let pictures: Vec<Picture> = group.iter().map(|photo| photo.picture.clone()).collect();
        for Question { kind, prompt, asked } in questions(group.len()) {
            let mut of_baseline = None;
            for settings in methods.clone() {
                let answer = session.generate(&Message::plain(None, &pictures, &prompt), &settings, control)?;
                let (right, leaked) = judge(&answer, group, asked);
                eprintln!(
                    "{number}\t{kind}\t{prompt}\t{}\tright {right}\tleaked {leaked}\t{answer:?}",
                    settings.spec.label()
                );
                let (was_right, had_leaked) = *of_baseline.get_or_insert((right, leaked));
                let tally = tallies.entry((kind.clone(), settings.spec.label())).or_default();
                tally.answers += 1;
                tally.right += usize::from(right);
                tally.leaked += usize::from(leaked);
                tally.right_gain.add(f64::from(right) - f64::from(was_right), Some(&number.to_string()));
                tally.leaked_gain.add(f64::from(leaked) - f64::from(had_leaked), Some(&number.to_string()));
            }
        }
    }
    for ((kind, method), Tally { answers, right, leaked, right_gain, leaked_gain }) in tallies {
        let [right_gain, leaked_gain] =
            [right_gain, leaked_gain].map(|gain| gain.figure(Kind::BinaryGain).text(true, 1));
        println!("{kind}, {method}: of {answers}, {right} right ({right_gain}) and {leaked} leaked ({leaked_gain})");
    }
    Ok(())
}
