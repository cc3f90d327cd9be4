//! NLVR2, BLINK, MMIU and MIRB.

use super::reading::{Reading, first_existing, without_stray_markers};
use crate::dataset::answer::{Answer, AnswerForm, Options, Written};
use crate::dataset::case::Question;
use crate::dataset::letters::{letter_index, split_at_letters, unless_listed};
use crate::dataset::source::Source;
use crate::dataset::table::Cell;
use crate::error::{Result, fail};

/// In these tasks MMIU's authors put the question before the context.
const QUESTION_FIRST: &str = "action_quality_assessment face_retrieval general_action_recognition handwritten_retrieval \
    image2image_retrieval meme_vedio_understanding mevis multiple_image_captioning next_img_prediction person_reid \
    point_tracking ravens_progressive_matrices single_object_tracking sketch2image_retrieval spot_the_diff \
    spot_the_similarity temporal_localization temporal_ordering text2image_retrieval threed_cad_recognition \
    threed_indoor_recognition vehicle_retrieval video_captioning";
/// MIRB's authors compare the letters A to E, however many options a question lists.
const LETTERS: usize = 5;
const SCENE_LEAD: &str = "The following images are different views of the same 3D scene.";

impl Reading<'_> {
    pub fn nlvr2(&self) -> Result<Question> {
        let record = self.record;
        let identifier = record.text("identifier")?;
        let stem = identifier.rsplit_once('-').map_or("", |(stem, _)| stem);
        let split = identifier.split('-').next().unwrap_or_default();
        let image = |(side, column): (usize, &str)| {
            if *record.get(column) != Cell::Empty {
                return self.image(column);
            }
            // The training images are spread over numbered folders.
            let numbered = format!("images/{split}/{}", record.optional("directory").unwrap_or_default());
            let places = ["", split, "images", &format!("images/{split}"), &numbered].map(String::from);
            let roots = self.folder().ancestors().take(3);
            let paths = roots.flat_map(|root| places.clone().map(|place| root.join(place)));
            Ok(Source::File(first_existing(paths.map(|place| place.join(format!("{stem}-img{side}.png"))).collect())))
        };
        let columns = ["left_image|image0|image_0", "right_image|image1|image_1"];
        let images = columns.into_iter().enumerate().map(image).collect::<Result<_>>()?;
        let options = Options::new(vec!["True".into(), "False".into()]);
        let answer = options.answer(&record.text("label")?, AnswerForm::Text)?;
        let question = Question::new(images, 1, record.text("sentence")?, options.plain, answer)?;
        Ok(Question { is_statement: true, ..question })
    }

    pub fn blink(&self) -> Result<Question> {
        let record = self.record;
        let columns = record.series("image");
        let filled = columns.iter().filter(|column| *record.get(column) != Cell::Empty);
        let images = filled.map(|column| self.image(column)).collect::<Result<_>>()?;
        if record.text("answer")? == "hidden" {
            fail!("its answer is hidden; use BLINK's val files");
        }
        let options = Options::new(record.texts("choices")?);
        let answer = options.answer(&record.text("answer")?, AnswerForm::Letter)?;
        // Its prompts list the options, but another file with these columns may not.
        let prompt = record.text("prompt")?;
        let is_listed = ["B)", "B.", "B:"].iter().any(|label| prompt.contains(label));
        Question::new(images, 1, prompt, if is_listed { Vec::new() } else { options.plain }, answer)
    }

    /// MMIU's context mostly lists the options already.
    pub fn mmiu(&self) -> Result<Question> {
        let options = Options::new(split_at_letters(&self.record.text("options")?)?);
        let answer = options.answer(&self.record.text("output")?, AnswerForm::Letter)?;
        let images = self.located("input_image_path")?;
        let mut parts: Vec<String> =
            ["context", "question"].iter().filter_map(|name| self.record.optional(name)).collect();
        if QUESTION_FIRST.split_whitespace().any(|task| task == self.task) {
            parts.reverse();
        }
        let text = parts.join("\n");
        let added = unless_listed(options.plain, &text);
        let text = without_stray_markers(text, images.len());
        Question::new(images, 1, text, added, answer)
    }

    /// MIRB's tasks are scored in different ways.
    pub fn mirb(&self) -> Result<Question> {
        let images = self.located("image_list|images")?;
        let mut text = without_stray_markers(self.record.text("questions")?, images.len());
        if self.task == "3d_scene" {
            text = format!("{SCENE_LEAD}\n{text}");
        }
        let written = [self.record.text("answers")?];
        let answer = match (self.task, letter_index(&written[0])) {
            ("codeu" | "food" | "image_jigsaw", Some(right @ ..LETTERS)) => {
                Answer::Letter { right: vec![right], count: LETTERS }
            }
            ("sightseeing" | "analogy" | "attribute", _) => Answer::text(&written, Written::Contained),
            ("arxiv", _) => Answer::text(&written, Written::Title),
            _ => Answer::text(&written, Written::Short),
        };
        Question::new(images, 1, text, Vec::new(), answer)
    }
}
