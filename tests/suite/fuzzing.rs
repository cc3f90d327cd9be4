//! Our own parsers on damaged input, which may be refused but must not panic.
//! `FUZZ_ROUNDS=1000000 cargo test --release fuzzing` goes on for longer.

use crate::common::*;
use leakscope::internal::*;
use serde_json::{Value, json};
use std::io::{Cursor, Read, Write};
use std::path::Path;

const SIGNS: [&str; 34] = [
    "[",
    "]",
    "{",
    "}",
    "(",
    ")",
    "'",
    "\"",
    "\\",
    "\\x",
    "\\u",
    "\\U0010",
    ",",
    "|",
    "\n",
    "\r",
    "\t",
    ":",
    "=",
    "-",
    "<",
    ">",
    "<image>",
    "<image 0>",
    "{1}",
    "NaN",
    "np.str_(",
    "é",
    "İ",
    "猫",
    "0",
    "1e999",
    "18446744073709551615",
    "first image",
];

struct Dice {
    seed: u64,
    throws: usize,
}

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.throws += 1;
        (step_seed(self.seed, self.throws) % count.max(1) as u64) as usize
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    fn damage(&mut self, samples: &[Vec<u8>]) -> Vec<u8> {
        let mut bytes = self.pick(samples).clone();
        for _ in 0..=self.below(4) {
            let start = self.below(bytes.len());
            let end = bytes.len().min(start + self.below(8));
            let other = self.pick(samples);
            let inserted = match self.below(5) {
                0 => Vec::new(),
                1 => other.iter().copied().skip(self.below(other.len())).take(self.below(40)).collect(),
                2 => (start..end).map(|_| self.below(256) as u8).collect(),
                _ => self.pick(&SIGNS).as_bytes().to_vec(),
            };
            bytes.splice(start..end, inserted);
        }
        bytes
    }

    /// Changes one value somewhere in `value`, so that the whole is still JSON.
    fn damage_json(&mut self, value: &mut Value) {
        let goes_deeper = self.below(8) > 0;
        match value {
            Value::Object(fields) if goes_deeper && !fields.is_empty() => {
                let field = self.below(fields.len());
                self.damage_json(fields.values_mut().nth(field).unwrap());
            }
            Value::Array(items) if !items.is_empty() => {
                let item = self.below(items.len());
                match (goes_deeper, self.below(3)) {
                    (true, _) => self.damage_json(&mut items[item]),
                    (false, 0) => items.truncate(item),
                    (false, 1) => items.push(items[item].clone()),
                    (false, _) => _ = items.remove(item),
                }
            }
            Value::Number(_) => {
                *value = self
                    .pick(&[json!(0), json!(1), json!(2), json!(99), json!(-1), json!(1e38), json!(u64::MAX)])
                    .clone()
            }
            Value::Bool(flag) => *flag = !*flag,
            _ => *value = self.pick(&[json!(null), json!(""), json!("猫{9}"), json!([]), json!({}), json!(7)]).clone(),
        }
    }
}

/// `accepts` says whether the parser took the input. Some must pass and some must not, or the damage would prove little.
fn fuzz(usual_rounds: u64, mut accepts: impl FnMut(&mut Dice) -> bool) {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(usual_rounds, |rounds| rounds.parse().unwrap());
    let mut accepted = 0;
    let mut panicked = Vec::new();
    for seed in 0..rounds {
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| accepts(&mut Dice { seed, throws: 0 }))) {
            Ok(is_accepted) => accepted += u64::from(is_accepted),
            Err(_) => panicked.push(seed),
        }
    }
    assert!(panicked.is_empty(), "in the rounds {panicked:?}");
    assert!((1..rounds).contains(&accepted), "{accepted} of {rounds}");
}

fn small_files(folder: &str, endings: &[&str]) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = root(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.retain(|path| endings.iter().any(|ending| path.to_str().unwrap().ends_with(ending)));
    paths.iter().map(|path| std::fs::read(path).unwrap()).collect()
}

fn reads_whole(path: &Path, content: &[u8]) -> bool {
    std::fs::write(path, content).unwrap();
    open_data(path)
        .is_ok_and(|dataset| dataset.rows().map_while(Result::ok).filter(|row| row.case.is_err()).count() == 0)
}

#[test]
fn list_cells_answers_and_markers() {
    let folder = tempfile::tempdir().unwrap();
    let cells = [
        r#"['a\xa0b', "it's", '\u732b\U0001F408\\']"#,
        "array([np.str_('<image>') 1.5 None], dtype=object)",
        "{'A': 'x', 'B': {'bytes': b'\\x89PNG', 'path': None}}",
        "c(\"<image 1>\", \"{2}\")",
        "(A) red|(B) blue",
        "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAE=",
        "B. blue",
    ]
    .map(Vec::from);
    fuzz(2000, |dice| {
        let mut row = json!({"images": "a.png|b.png", "question": "Which?", "options": "red|blue", "answer": "B"});
        for _ in 0..=dice.below(2) {
            row[dice.pick(&["images", "question", "options", "answer"])] =
                String::from_utf8_lossy(&dice.damage(&cells)).into();
        }
        reads_whole(&folder.path().join("row.jsonl"), row.to_string().as_bytes())
    });
}

#[test]
fn tables() {
    let folder = tempfile::tempdir().unwrap();
    let texts = ["tests/fixtures/cases/tables", "tests/fixtures/tables"]
        .map(|folder| small_files(folder, &["csv", "tsv", "json", "jsonl"]));
    let samples = texts.concat();
    fuzz(1000, |dice| reads_whole(&folder.path().join("table.tsv"), &dice.damage(&samples)));
}

#[test]
fn image_references() {
    let samples =
        ["Are the First and second photos like images 1, 2 and 3?", "Is {2} in picture 10, or {1}?"].map(Vec::from);
    fuzz(2000, |dice| {
        let text = String::from_utf8_lossy(&dice.damage(&samples)).into_owned();
        let images = dice.below(12);
        assert_eq!(renumber(&text, images, |_| None), text);
        let turned = renumber(&text, images, |image| Some(images - 1 - image));
        // Turning the references moves each placed image to the opposite place.
        let placed = |text: &str| Conversation::new(None).asking(place_images(text, images)).placed_images();
        assert_eq!(placed(&turned), Vec::from_iter(placed(&text).iter().map(|image| images - 1 - image)), "{text}");
        turned != text
    });
}

#[test]
fn recipes() {
    let guide = std::fs::read_to_string(root("docs/recipes.md")).unwrap();
    let mut samples = small_files("tests/fixtures/formats", &[".toml"]);
    samples.extend(guide.split("```toml\n").skip(1).map(|block| block.split("```").next().unwrap().into()));
    let as_json: Vec<Value> = samples.iter().filter_map(|text| toml::from_slice(text).ok()).collect();
    fuzz(2000, |dice| {
        let mut recipe = dice.pick(&as_json).clone();
        dice.damage_json(&mut recipe);
        let text = if dice.below(2) == 0 { recipe.to_string().into() } else { dice.damage(&samples) };
        OwnRecipe::preview(&String::from_utf8_lossy(&text), Images::of(1 + dice.below(4), &[0])).is_ok()
    });
}

fn with_damaged_entry(file: &[u8], dice: &mut Dice) -> Vec<u8> {
    let mut archive = zip::ZipArchive::new(Cursor::new(file)).unwrap();
    let mut copy = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).unwrap();
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).unwrap();
        if let Ok(mut json) = serde_json::from_slice(&bytes) {
            (0..dice.below(3)).for_each(|_| dice.damage_json(&mut json));
            bytes = json.to_string().into();
        } else if dice.below(8) == 0 {
            bytes = dice.damage(&[bytes]);
        }
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        copy.start_file(entry.name().unwrap(), stored).unwrap();
        copy.write_all(&bytes).unwrap();
    }
    copy.finish().unwrap().into_inner()
}

#[test]
fn run_files() {
    let folder = tempfile::tempdir().unwrap();
    let samples = small_files("tests/fixtures/formats", &[".leakscope"]);
    fuzz(200, |dice| {
        let file = dice.pick(&samples);
        let Ok(run) = Run::from_bytes(&with_damaged_entry(file, dice)) else { return false };
        // What opens must also bear being shown.
        let path = folder.path().join(dice.pick(&["run.json", "run.csv", "run.html"]));
        let _ = std::fs::remove_file(&path);
        export(&run, &path, ExportOptions::default(), &Outputs::default()).is_ok()
    });
}

/// Each file has a few bytes changed, on which another package's decoder panics.
#[test]
fn a_decoders_panic_is_a_message_about_the_file() {
    let folder = copy_of("../panics");
    for arguments in [
        ["probe", "photo.jpg", "photo.jpg"],
        ["eval", "table.parquet", "--preview"],
        ["eval", "table.feather", "--preview"],
    ] {
        let output = command(folder.path(), &arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        let blames_the_file =
            message.starts_with("error: ") && message.contains(arguments[1]) && message.contains("damaged");
        assert!(blames_the_file && !message.contains("panicked") && output.status.code() == Some(1), "{message}");
    }
}
