//! A set's images with their facts, and the ways to ask about them.

use super::dice::Dice;
use super::drawing::{self, COLOURS, SHAPES, Scene};
use super::question::FactKind;

/// No description of a sign would use one of these by chance.
const WORDS: &str = "bakery castle dragon forest harbor island jungle lemon museum ocean pencil rocket tiger violin \
    winter zebra anchor basket candle desert eagle falcon garden hammer jacket kettle ladder magnet napkin orchid \
    pepper rabbit saddle temple tunnel valley walnut wizard planet monkey";
const ITEMS: [&str; 7] = ["Coat", "Boots", "Gloves", "Scarf", "Belt", "Shirt", "Socks"];
/// Each table's heads, and the names of its rows.
const TABLES: [([&str; 2], [&str; 3]); 3] = [
    (["City", "Sales"], ["Paris", "Tokyo", "Cairo"]),
    (["Month", "Orders"], ["March", "June", "August"]),
    (["Name", "Score"], ["Anna", "David", "Maria"]),
];
/// "One" is left out, since it is also a pronoun.
const COUNTS: [&str; 8] = ["2|two", "3|three", "4|four", "5|five", "6|six", "7|seven", "8|eight", "9|nine"];

/// In its questions, `@` stands for the image, and `#` for a fact.
pub struct FactSet {
    /// Each image, with its fact's spellings between bars.
    pub scenes: Vec<(Scene, String)>,
    /// As in `Planted`.
    pub side_facts: Vec<Vec<String>>,
    pub open_questions: Vec<String>,
    pub yes_or_no: Vec<String>,
}

impl FactKind {
    /// The most images that it has different facts for. Photos have as many as there are.
    pub fn most_images(self) -> usize {
        match self {
            Self::Colour => COLOURS.len(),
            Self::Shape => SHAPES.len(),
            Self::Count => COUNTS.len(),
            _ => WORDS.split(' ').count(),
        }
    }

    pub fn draw(self, count: usize, dice: &mut Dice) -> FactSet {
        match self {
            Self::Receipt => receipts(count, dice),
            Self::Table => tables(count, dice),
            Self::Word | Self::Each | Self::Photo => signs(count, dice),
            Self::Colour => colours(count, dice),
            Self::Shape => shapes(count, dice),
            Self::Count => counts(count, dice),
            Self::Present | Self::Absent => {
                let fitting =
                    [Self::Word, Self::Colour, Self::Shape].into_iter().filter(|own| count <= own.most_images());
                dice.one_of(&Vec::from_iter(fitting)).draw(count, dice)
            }
        }
    }
}

fn set(scenes: Vec<(Scene, String)>, open_questions: &[&str], yes_or_no: &[&str]) -> FactSet {
    let owned = |texts: &[&str]| texts.iter().map(|&text| text.into()).collect();
    FactSet { scenes, side_facts: Vec::new(), open_questions: owned(open_questions), yes_or_no: owned(yes_or_no) }
}

fn receipts(count: usize, dice: &mut Dice) -> FactSet {
    let totals = dice.some_of(200..1000, count);
    let receipt = |&total: &usize| {
        let lines = dice.within(2..5);
        let names = dice.some_of(ITEMS, lines);
        // No price is a total, or it would be graded as one.
        let prices = loop {
            let mut prices: Vec<usize> = names[1..].iter().map(|_| dice.within(10..total / names.len())).collect();
            prices.push(total - prices.iter().sum::<usize>());
            if !prices.iter().any(|price| totals.contains(price)) {
                break prices;
            }
        };
        (drawing::receipt(&Vec::from_iter(names.into_iter().zip(prices)), total, dice), total.to_string())
    };
    let questions = [
        "What is the total in @? Answer with the number only.",
        "How much is the total on the receipt in @? Answer briefly.",
        "Read the total amount in @. Give a very brief answer.",
    ];
    set(totals.iter().map(receipt).collect(), &questions, &[])
}

fn tables(count: usize, dice: &mut Dice) -> FactSet {
    let (heads, names) = dice.one_of(&TABLES);
    let (name, measure) = (dice.one_of(&names), heads[1].to_lowercase());
    let values = dice.some_of(100..1000, names.len() * count);
    let table = |values: &[usize]| {
        let rows = Vec::from_iter(dice.some_of(names, names.len()).into_iter().zip(values.iter().copied()));
        let asked = rows.iter().filter(|(own, _)| *own == name).map(|(_, value)| value.to_string());
        (drawing::table(heads, &rows, dice), asked.collect())
    };
    let questions = [
        &*format!("What number is next to {name} in @? Answer with the number only."),
        &format!("In @, what is the value for {name}? Answer briefly."),
        &format!("Give the {measure} of {name} in the table in @. Give a very brief answer."),
    ];
    let side_facts = values.chunks(names.len()).map(|own| own.iter().map(usize::to_string).collect()).collect();
    FactSet { side_facts, ..set(values.chunks(names.len()).map(table).collect(), &questions, &[]) }
}

fn signs(count: usize, dice: &mut Dice) -> FactSet {
    let words = dice.some_of(WORDS.split(' '), count);
    set(
        words.into_iter().map(|word| (drawing::sign(word, dice), word.into())).collect(),
        &[
            "What word is written in @?",
            "What does the sign in @ say? Answer briefly.",
            "Read the word in @. Give a very brief answer.",
        ],
        &["Is the word \"#\" written in @?", "Does the sign in @ say \"#\"?"],
    )
}

fn colours(count: usize, dice: &mut Dice) -> FactSet {
    let (form, path) = dice.one_of(&SHAPES[..5]);
    let colours = dice.some_of(COLOURS, count);
    set(
        colours.into_iter().map(|(names, colour)| (drawing::shape(path, colour, dice), names.into())).collect(),
        &[
            &format!("What color is the {form} in @?"),
            "Name the color of the shape in @. Answer briefly.",
            &format!("In @, which color does the {form} have? Answer with one word."),
        ],
        &[&format!("Is the {form} in @ #?"), "Is there anything # in @?"],
    )
}

fn shapes(count: usize, dice: &mut Dice) -> FactSet {
    let shapes = dice.some_of(SHAPES, count);
    let scene = |(names, path): (&str, &str)| (drawing::shape(path, dice.one_of(&COLOURS).1, dice), names.into());
    set(
        shapes.into_iter().map(scene).collect(),
        &[
            "What shape is in @? Answer with one word.",
            "Name the shape that @ shows. Answer briefly.",
            "Which shape is drawn in @?",
        ],
        &["Is there any # in @?", "Does @ show any #?"],
    )
}

fn counts(count: usize, dice: &mut Dice) -> FactSet {
    let colour = dice.one_of(&COLOURS[..3]).1;
    // The smallest counts, which a model is likeliest to see.
    let counts = dice.some_of(COUNTS.into_iter().zip(2..).take(count.max(4)), count);
    set(
        counts.into_iter().map(|(names, dots)| (drawing::dots(dots, colour, dice), names.into())).collect(),
        &[
            "How many circles are in @? Answer with a number.",
            "Count the dots in @. Answer briefly.",
            "How many dots does @ show?",
        ],
        &[],
    )
}
