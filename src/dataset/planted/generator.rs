//! The order of the audit's questions. Kinds, numbers of images and places take turns, so any start is a fair sample.

use super::dice::Dice;
use super::question::{FactKind, Planted};
use crate::dataset::case::{Case, Row};
use crate::dataset::source::Source;
use crate::error::{Result, fail, misuse};
use crate::picture::image_files;
use crate::system::{ordinal_digits, ordinal_word};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use strum::VariantArray;

/// Questions of one kind and number of images stand together, and share their images as far as they can.
pub const QUESTIONS_OF_A_BLOCK: usize = 4;
const MOST_IMAGES: usize = 32;
const MOST_ROWS: usize = 100_000;
/// Widths and heights. Some servers have fused neighbours of equal size.
const SIZES: [[usize; 2]; 5] = [[512, 512], [576, 448], [448, 544], [640, 512], [448, 448]];
const ABOUT_EACH: [&str; QUESTIONS_OF_A_BLOCK] = [
    "What word is written in each image? List the words in order.",
    "For each image, give the word on its sign. Start each line with the image's number.",
    "Write a numbered list with the word in each image.",
    "Read the word in each image, and give them in order, separated by commas.",
];
const ABOUT_A_PHOTO: [&str; 3] = [
    "What is the main subject of @? Answer in one or two words.",
    "What is in @? Give a very brief answer.",
    "Name the main object in @. Answer briefly.",
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AuditSpec {
    pub seed: u64,
    /// The numbers of images in a set.
    pub images: Vec<usize>,
    pub rows: usize,
    /// The baseline's answers are also tested with copy passes, to show how often that verdict is right.
    pub tests_verdicts: bool,
}

impl Default for AuditSpec {
    fn default() -> Self {
        Self { seed: 0, images: vec![2, 4, 8], rows: 216, tests_verdicts: false }
    }
}

impl AuditSpec {
    pub fn check(&self) -> Result<()> {
        let counts = &self.images;
        if counts.is_empty()
            || !counts.is_sorted_by(|a, b| a < b)
            || counts.iter().any(|own| !(2..=MOST_IMAGES).contains(own))
        {
            misuse!("the numbers of images must ascend, and be from 2 to {MOST_IMAGES}, as in 2,4,8");
        }
        if !(1..=MOST_ROWS).contains(&self.rows) {
            misuse!("an audit has from 1 to {MOST_ROWS} rows, not {}", self.rows);
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct Generator {
    spec: AuditSpec,
    photos: Vec<PathBuf>,
}

/// The `round`th block of its kind and number of images, from 0.
#[derive(Clone, Copy)]
struct Block {
    kind: FactKind,
    images: usize,
    round: usize,
}

fn reference(place: usize, dice: &mut Dice) -> String {
    let number = place + 1;
    match dice.within(0..5) {
        0 | 1 => format!("the {} image", ordinal_word(number)),
        2 => format!("image {number}"),
        3 => format!("the {} picture", ordinal_digits(number)),
        _ => format!("picture {number}"),
    }
}

fn sizes(count: usize, are_equal: bool, dice: &mut Dice) -> Vec<[usize; 2]> {
    let mut size = dice.within(0..SIZES.len());
    let next = |_| {
        size += if are_equal { 0 } else { dice.within(1..SIZES.len()) };
        SIZES[size % SIZES.len()]
    };
    (0..count).map(next).collect()
}

impl Generator {
    pub fn new(spec: AuditSpec, photos: Option<&Path>) -> Result<Self> {
        spec.check()?;
        let files = photos.map(image_files).transpose()?.unwrap_or_default();
        if let Some(folder) = photos.filter(|_| files.len() < spec.images[0]) {
            fail!("{} holds too few photos for a set of {}; add more", folder.display(), spec.images[0]);
        }
        Ok(Self { spec, photos: files })
    }

    fn kinds(&self) -> Vec<FactKind> {
        let drawn = FactKind::VARIANTS.iter().copied().filter(|&kind| kind != FactKind::Photo);
        (!self.photos.is_empty()).then_some(FactKind::Photo).into_iter().chain(drawn).collect()
    }

    fn most_images(&self, kind: FactKind) -> usize {
        if kind == FactKind::Photo { self.photos.len() } else { kind.most_images() }
    }

    pub fn warnings(&self) -> Vec<String> {
        let too_few = |kind: FactKind| {
            let most = self.most_images(kind);
            let is_limited = self.spec.images.iter().any(|&count| count > most);
            is_limited.then(|| format!("The kind {kind} has facts for only {most} images, so larger sets lack it."))
        };
        self.kinds().into_iter().filter_map(too_few).collect()
    }

    pub fn rows(self) -> impl Iterator<Item = Row> + Send {
        let (kinds, counts, rows) = (self.kinds(), self.spec.images.clone(), self.spec.rows);
        let block = move |index: usize| {
            let (kind, turn) = (index % kinds.len(), index / kinds.len());
            Block { kind: kinds[kind], images: counts[(kind + turn) % counts.len()], round: turn / counts.len() }
        };
        let questions = (0..).map(block).flat_map(move |block| self.block(block));
        questions.zip(1..=rows).map(|((set, index, planted), number)| Row {
            number,
            id: format!("{set}-{}", index + 1),
            place: format!("question {number}"),
            category: Some(planted.kind.to_string()),
            group: Some(set),
            case: Ok(Case::Planted(planted)),
            doubts: Vec::new(),
            answer_form: None,
            unused_columns: Vec::new(),
        })
    }

    /// Each question, after its set's name and its place in the block.
    fn block(&self, Block { kind, images, round }: Block) -> Vec<(String, usize, Planted)> {
        if images > self.most_images(kind) {
            return Vec::new();
        }
        let seed = self.spec.seed;
        // Successive blocks go through all places, in an order of the kind's own.
        let order = Dice::new(&format!("{seed} {kind} {images} places")).some_of(0..images, images);
        let sets_of_a_block = QUESTIONS_OF_A_BLOCK.div_ceil(images);
        let question = |index: usize| {
            let set = round * sets_of_a_block + index / images;
            let name = format!("{kind}-{images}-{}", set + 1);
            let place = order[(round * QUESTIONS_OF_A_BLOCK + index) % images];
            let has_equal_sizes = (set + kind as usize + images / 2).is_multiple_of(2);
            let mut set_dice = Dice::new(&format!("{seed} {name}"));
            let mut dice = Dice::new(&format!("{seed} {name} {index}"));
            let planted = match kind {
                FactKind::Photo => self.about_photos(images, place, &mut set_dice, &mut dice),
                _ => about_drawings(
                    &name,
                    kind,
                    sizes(images, has_equal_sizes, &mut set_dice),
                    place,
                    &mut set_dice,
                    &mut dice,
                ),
            };
            let planted = match kind {
                FactKind::Each => {
                    let alone_prompt = "What word is written in the image?".into();
                    Planted { prompt: ABOUT_EACH[index].into(), alone_prompt, place: None, ..planted }
                }
                _ => planted,
            };
            (name, index, planted)
        };
        (0..QUESTIONS_OF_A_BLOCK).map(question).collect()
    }

    /// A set's questions share a wording, so that each photo is asked about alone only once.
    fn about_photos(&self, images: usize, place: usize, set_dice: &mut Dice, dice: &mut Dice) -> Planted {
        let question = set_dice.one_of(&ABOUT_A_PHOTO);
        Planted {
            kind: FactKind::Photo,
            images: set_dice.some_of(&self.photos, images).into_iter().cloned().map(Source::File).collect(),
            facts: Vec::new(),
            side_facts: Vec::new(),
            prompt: question.replace('@', &reference(place, dice)),
            alone_prompt: question.replace('@', "the image"),
            place: Some(place),
            holder: None,
            has_equal_sizes: None,
        }
    }
}

/// `set_dice` give the same images to every question of the set, and `dice` are this question's own.
fn about_drawings(
    set: &str,
    kind: FactKind,
    sizes: Vec<[usize; 2]>,
    place: usize,
    set_dice: &mut Dice,
    dice: &mut Dice,
) -> Planted {
    let count = sizes.len();
    let drawn = kind.draw(count, set_dice);
    let facts: Vec<Vec<String>> =
        drawn.scenes.iter().map(|(_, names)| names.split('|').map(String::from).collect()).collect();
    let holder = match kind {
        FactKind::Present => Some(place),
        FactKind::Absent => Some((place + dice.within(1..count)) % count),
        _ => None,
    };
    let question = match holder {
        Some(holder) => {
            drawn.yes_or_no[dice.within(0..drawn.yes_or_no.len())].replace('#', &facts[holder][0])
                + " Answer yes or no."
        }
        None => drawn.open_questions[dice.within(0..drawn.open_questions.len())].clone(),
    };
    let image = |index: usize| Source::Drawn {
        name: format!("{set}-{}.png", index + 1),
        svg: drawn.scenes[index].0.svg(sizes[index]),
    };
    Planted {
        kind,
        images: (0..count).map(image).collect(),
        facts,
        side_facts: drawn.side_facts.clone(),
        prompt: question.replace('@', &reference(place, dice)),
        alone_prompt: question.replace('@', "the image"),
        place: Some(place),
        holder,
        has_equal_sizes: Some(sizes[0] == sizes[1]),
    }
}
