//! Receipts, tables, signs and shapes as SVG, on a square of 512 units. They can be read at low detail.

use super::dice::Dice;

/// Each shape's names, and its path around the origin, 100 units from the middle to the edge.
pub const SHAPES: [(&str, &str); 8] = [
    ("circle", "M-95 0A95 95 0 1 0 95 0A95 95 0 1 0-95 0Z"),
    ("square", "M-85-85H85V85H-85Z"),
    ("triangle", "M0-90 100 80H-100Z"),
    ("star", "M0-100 24-32 95-31 38 12 59 81 0 40-59 81-38 12-95-31-24-32Z"),
    ("heart", "M0 90C-150-10-70-130 0-45C70-130 150-10 0 90Z"),
    ("cross|plus", "M-28-95H28V-28H95V28H28V95H-28V28H-95V-28H-28Z"),
    ("arrow", "M-100-25H20V-70L100 0 20 70V25H-100Z"),
    ("crescent|moon", "M45-88A97 97 0 1 0 45 88A105 105 0 0 1 45-88Z"),
];
/// Each colour's names, and its value.
pub const COLOURS: [(&str, &str); 10] = [
    ("red", "#e01010"),
    ("green", "#10a020"),
    ("blue", "#1040e0"),
    ("yellow", "#ffe600"),
    ("purple|violet", "#8020b0"),
    ("orange", "#ff8800"),
    ("pink", "#ff9ccb"),
    ("brown", "#7a4518"),
    ("black", "#000000"),
    ("gray|grey", "#909090"),
];
const DESKS: [&str; 4] = ["#b8b8b8", "#c9b79c", "#9fb4c4", "#d8d8d0"];

/// What is drawn, and the colour around it.
pub struct Scene {
    pub ground: &'static str,
    pub marks: String,
}

impl Scene {
    pub fn svg(&self, [width, height]: [usize; 2]) -> String {
        let Self { ground, marks } = self;
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' viewBox='0 0 512 512'>\
             <rect x='-512' y='-512' width='1536' height='1536' fill='{ground}'/>{marks}</svg>"
        )
    }
}

/// `anchor` is "start", "middle" or "end".
fn text([x, y]: [usize; 2], size: usize, anchor: &str, ink: &str, words: &str) -> String {
    format!(
        "<text x='{x}' y='{y}' font-size='{size}' font-weight='bold' text-anchor='{anchor}' fill='{ink}'>{words}</text>"
    )
}

fn plate([x, y, width, height]: [usize; 4], fill: &str, border: usize) -> String {
    format!(
        "<rect x='{x}' y='{y}' width='{width}' height='{height}' fill='{fill}' stroke='black' stroke-width='{border}'/>"
    )
}

pub fn receipt(items: &[(&str, usize)], total: usize, dice: &mut Dice) -> Scene {
    let (left, right) = (dice.within(70..100), dice.within(412..442));
    let line = |y, size, name: &str, price: usize| {
        text([left, y], size, "start", "black", name) + &text([right, y], size, "end", "black", &format!("${price}"))
    };
    let mut marks = plate([left - 26, 16, right - left + 52, 480], dice.one_of(&["white", "#fbf7ea"]), 0);
    marks += &text([256, 84], 44, "middle", "black", dice.one_of(&["RECEIPT", "INVOICE", "BILL"]));
    let spacing = dice.within(48..58);
    for (row, &(name, price)) in items.iter().enumerate() {
        marks += &line(160 + spacing * row, 30, name, price);
    }
    let rule = 140 + spacing * items.len() + dice.within(0..30);
    marks += &plate([left, rule, right - left, 3], "black", 0);
    marks += &line(rule + 74, 50, dice.one_of(&["TOTAL", "Total"]), total);
    Scene { ground: dice.one_of(&DESKS), marks }
}

pub fn table(heads: [&str; 2], rows: &[(&str, usize)], dice: &mut Dice) -> Scene {
    let (height, top, middle) = (dice.within(80..100), dice.within(30..90), dice.within(260..300));
    let (head_fill, border) = (dice.one_of(&["#d9e6f5", "#e6e6e6", "#f5e9c9"]), dice.within(1..4));
    let lines = [heads.map(String::from)]
        .into_iter()
        .chain(rows.iter().map(|(name, value)| [name.to_string(), value.to_string()]));
    let mut marks = String::new();
    for (row, cells) in lines.enumerate() {
        let y = top + height * row;
        for (cell, (left, right)) in cells.iter().zip([(36, middle), (middle, 476)]) {
            marks += &plate([left, y, right - left, height], if row == 0 { head_fill } else { "white" }, border);
            marks += &text([(left + right) / 2, y + height / 2 + 16], 44, "middle", "black", cell);
        }
    }
    Scene { ground: "white", marks }
}

pub fn sign(word: &str, dice: &mut Dice) -> Scene {
    let (fill, ink) =
        dice.one_of(&[("white", "black"), ("#14532d", "white"), ("#fde68a", "black"), ("#1e3a8a", "white")]);
    let top = dice.within(90..220);
    let mut marks = dice
        .one_of(&[&[242][..], &[90, 394], &[]])
        .iter()
        .map(|&x| plate([x, top, 28, 800], "#606060", 0))
        .collect::<String>();
    marks += &plate([26, top, 460, 180], fill, dice.within(2..9));
    marks += &text([256, top + 120], dice.within(70..84), "middle", ink, &word.to_uppercase());
    Scene { ground: dice.one_of(&["#cfe3f2", "#e8e4d8", "white"]), marks }
}

pub fn shape(path: &str, colour: &str, dice: &mut Dice) -> Scene {
    let (x, y, tenths) = (dice.within(216..296), dice.within(216..296), dice.within(13..20));
    let marks =
        format!("<path d='{path}' fill='{colour}' transform='translate({x} {y}) scale({})'/>", tenths as f32 / 10.0);
    Scene { ground: "white", marks }
}

/// Up to nine, each in a cell of its own.
pub fn dots(count: usize, colour: &str, dice: &mut Dice) -> Scene {
    let radius = dice.within(42..56);
    let cells = dice.some_of(0..9, count);
    let dot = |cell: usize| {
        let [x, y] = [cell % 3, cell / 3].map(|place| 82 + 156 * place + dice.within(0..36));
        format!("<circle cx='{x}' cy='{y}' r='{radius}' fill='{colour}'/>")
    };
    Scene { ground: "white", marks: cells.into_iter().map(dot).collect() }
}
