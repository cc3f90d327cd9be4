//! From each layout's cells to a case.

use super::case::{Case, Pair, Question, Source, after_letter};
use super::layout::Layout;
use super::record::{Cell, Record};
use super::video::Clip;
use crate::error::{Context, Result, fail};
use std::path::{Path, PathBuf};

pub fn case(layout: Layout, file: &Path, record: &Record) -> Result<Case> {
    // Only our own questions place images by number. Elsewhere `{1}` is mathematics or code.
    let record =
        &if layout.has_pairs() || layout == Layout::Questions { record.clone() } else { record.with_braces_guarded() };
    let folder = file.parent().unwrap_or(file);
    let images = |names: &str| {
        record.get(names).items().iter().map(|cell| Source::of(cell, names, folder)).collect::<Result<Vec<_>>>()
    };
    Ok(Case::Question(match layout {
        Layout::Pairs | Layout::Winoground | Layout::VisMin => return pair(folder, record).map(Case::Pair),
        Layout::Questions | Layout::Mantis | Layout::MuirBench => {
            let is_short = record.optional("question_type").is_some_and(|kind| kind.starts_with("short"));
            let options = if is_short { Vec::new() } else { record.texts("options")? };
            if layout == Layout::Questions && options.len() == 1 {
                fail!("it has only one option; put | between the options");
            }
            Question::new(
                images("images|image_list")?,
                &record.text("question")?,
                options,
                &record.text("answer")?,
                false,
            )?
        }
        Layout::Nlvr2 => nlvr2(folder, record)?,
        Layout::Blink => blink(folder, record)?,
        Layout::Mmiu => mmiu(folder, record)?,
        Layout::Mirb => {
            let images = located(record.get("image_list|images"), folder)?;
            let text = without_stray_markers(record.text("questions")?, images.len());
            Question::new(images, &text, Vec::new(), &record.text("answers")?, false)?
        }
        Layout::MvBench => mvbench(file, record)?,
    }))
}

/// The first that exists, or else the first, for the message.
fn first_existing(paths: Vec<PathBuf>) -> PathBuf {
    paths.iter().find(|path| path.exists()).unwrap_or(&paths[0]).clone()
}

fn pair(folder: &Path, record: &Record) -> Result<Pair> {
    let image = |column: &str| match record.get(column) {
        // Winoground's examples.jsonl names stems.
        Cell::Text(stem) if folder.join(format!("images/{stem}.png")).exists() => {
            Ok(Source::File(folder.join(format!("images/{stem}.png"))))
        }
        cell => Source::of(cell, column, folder),
    };
    Ok(Pair {
        images: [image("image_0")?, image("image_1")?],
        captions: [record.text("caption_0|text_0")?, record.text("caption_1|text_1")?],
        merged: record.optional("merged"),
        words: ["words_0", "words_1"].map(|column| subject_words(record.get(column))),
    })
}

/// A list in any of its forms, or with commas between its items.
fn subject_words(cell: &Cell) -> Vec<String> {
    let items = cell.items();
    let words = items.iter().filter_map(Cell::text).flat_map(|item| item.split([',', ';', '|', '\n'])).map(str::trim);
    words.filter(|word| word.contains(char::is_alphanumeric)).map(String::from).collect()
}

/// Images whose paths may start with a folder that the download does not have.
fn located(cell: &Cell, folder: &Path) -> Result<Vec<Source>> {
    let locate = |cell: &Cell| {
        let Some(path) = cell.text().map(|path| path.trim_start_matches("./")) else {
            return Source::of(cell, "image list", folder);
        };
        let shorter = path.split_once('/').map_or(path, |(_, rest)| rest);
        let roots = [folder.to_owned(), folder.join("images"), folder.join("..")];
        Ok(Source::File(first_existing(roots.iter().flat_map(|root| [root.join(path), root.join(shorter)]).collect())))
    };
    cell.items().iter().map(locate).collect()
}

fn without_stray_markers(text: String, images: usize) -> String {
    if text.matches("<image>").count() == images { text } else { text.replace("<image>", "") }
}

fn nlvr2(folder: &Path, record: &Record) -> Result<Question> {
    let identifier = record.text("identifier")?;
    let stem = identifier.rsplit_once('-').map_or("", |(stem, _)| stem);
    let split = identifier.split('-').next().unwrap_or_default();
    let image = |(side, column): (usize, &str)| {
        if *record.get(column) != Cell::Empty {
            return Source::of(record.get(column), column, folder);
        }
        // The training images are spread over numbered folders.
        let numbered = format!("images/{split}/{}", record.optional("directory").unwrap_or_default());
        let places = ["", split, "images", &format!("images/{split}"), &numbered].map(String::from);
        let paths = [folder.to_owned(), folder.join("..")]
            .into_iter()
            .flat_map(|root| places.clone().map(|place| root.join(place)));
        Ok(Source::File(first_existing(paths.map(|place| place.join(format!("{stem}-img{side}.png"))).collect())))
    };
    let images = ["left_image|image0|image_0", "right_image|image1|image_1"]
        .into_iter()
        .enumerate()
        .map(image)
        .collect::<Result<_>>()?;
    let question = Question::new(
        images,
        &record.text("sentence")?,
        vec!["True".into(), "False".into()],
        &record.text("label")?,
        true,
    )?;
    Ok(Question { is_statement: true, ..question })
}

fn blink(folder: &Path, record: &Record) -> Result<Question> {
    let columns =
        ["image_1", "image_2", "image_3", "image_4"].into_iter().filter(|column| *record.get(column) != Cell::Empty);
    let images = columns.map(|column| Source::of(record.get(column), column, folder)).collect::<Result<_>>()?;
    if record.text("answer")? == "hidden" {
        fail!("its answer is hidden; use BLINK's val files");
    }
    let question =
        Question::new(images, &record.text("prompt")?, record.texts("choices")?, &record.text("answer")?, false)?;
    Ok(Question { options: Vec::new(), ..question })
}

fn mmiu(folder: &Path, record: &Record) -> Result<Question> {
    let mut options: Vec<String> = Vec::new();
    for line in record.text("options")?.lines() {
        match (after_letter(line.trim(), options.len()), options.last_mut()) {
            (Some(option), _) => options.push(option.into()),
            (None, Some(last)) => *last += &format!("\n{line}"),
            (None, None) => fail!("its options do not start with \"A:\""),
        }
    }
    let images = located(record.get("input_image_path"), folder)?;
    let text: Vec<String> = ["context", "question"].into_iter().filter_map(|column| record.optional(column)).collect();
    let text = without_stray_markers(text.join("\n"), images.len());
    Question::new(images, &text, options, &record.text("output")?, false)
}

/// Where MVBench's archives unpack, under `video/`, and the tasks of each. Their file names overlap.
const VIDEO_FOLDERS: [(&str, &str); 11] = [
    ("star/Charades_v1_480", "action_sequence action_prediction object_interaction"),
    ("ssv2_video", "action_antonym"),
    ("Moments_in_Time_Raw/videos", "fine_grained_action"),
    ("FunQA_test/test", "unexpected_action"),
    (
        "clevrer/video_validation",
        "object_existence moving_direction moving_count moving_attribute counterfactual_inference",
    ),
    ("perception/videos", "object_shuffle action_count state_change character_order"),
    ("sta/sta_video", "action_localization"),
    ("scene_qa/video", "scene_transition"),
    ("nturgbd", "fine_grained_pose"),
    ("vlnqa", "egocentric_navigation"),
    ("tvqa/frames_fps3_hq", "episodic_reasoning"),
];

fn mvbench(file: &Path, record: &Record) -> Result<Question> {
    let folder = file.parent().unwrap_or(file);
    let video = record.text("video")?;
    let task = file.file_stem().unwrap_or_default().to_string_lossy();
    let roots = [folder.with_file_name("video"), folder.join("video"), folder.join(".."), folder.to_owned()];
    let own = VIDEO_FOLDERS.iter().find(|(_, tasks)| tasks.split(' ').any(|known| known == task));
    let places = [own.map_or("", |(place, _)| place), &*task, ""];
    let paths = roots.iter().flat_map(|root| places.map(|place| root.join(place).join(&video))).collect();
    let seconds = |column: &str| {
        record
            .optional(column)
            .map(|text| text.parse().context(|| format!("its {column} is not in seconds")))
            .transpose()
    };
    let clip = Clip { path: first_existing(paths), start: seconds("start")?, end: seconds("end")? };
    Question::new(
        vec![Source::Video(clip)],
        &record.text("question")?,
        record.texts("candidates")?,
        &record.text("answer")?,
        true,
    )
}
