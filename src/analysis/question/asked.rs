//! Which images a prompt asks about.

use super::references::{IMAGE_WORDS, mentioned};
use crate::model::Part;
use std::collections::BTreeSet;
use unicode_segmentation::UnicodeSegmentation;

/// "The second image" is the longest.
const LABEL_WORDS: usize = 3;

/// Drops a label such as "Image 2:" from the end of the text before a placed image. It names, and asks nothing.
fn without_label(text: &str) -> &str {
    let Some(labelled) = text.trim_end().strip_suffix(':') else { return text };
    let (rest, label) = labelled.rsplit_once(['\n', '.', '?', ',', ';']).unwrap_or(("", labelled));
    if label.unicode_words().count() <= LABEL_WORDS { rest } else { text }
}

/// The images that `prompt` refers to, ascending and from 0. Empty if it does not say.
pub fn asked_in(prompt: &[Part], images: usize) -> Vec<usize> {
    let mut text = String::new();
    let mut placed = BTreeSet::new();
    for part in prompt {
        match part {
            Part::Text(more) => text += &more.to_lowercase(),
            Part::Image(image) => {
                text = without_label(&text).to_owned() + " … ";
                placed.insert(*image);
            }
        }
    }
    // "First, describe…" counts steps.
    let text = text.trim_start().trim_start_matches("first,");
    let words: Vec<&str> = text.unicode_words().collect();
    let is_before_image =
        |wanted: &[&str]| words.windows(2).any(|pair| wanted.contains(&pair[0]) && IMAGE_WORDS.contains(&pair[1]));
    // A follow-up may be just "And the second?", where ordinals count although no image is spoken of.
    let mut named = BTreeSet::from_iter(mentioned(&format!("{text}\nimage"), images));
    named.extend(is_before_image(&["last", "final"]).then(|| images.saturating_sub(1)));
    // Placing every image only lays the prompt out.
    let places_all = placed.len() == images;
    named.extend(placed.into_iter().filter(|_| !places_all));

    let has_plural = words.iter().any(|word| word.strip_suffix('s').is_some_and(|one| IMAGE_WORDS.contains(&one)));
    let takes_in_the_others =
        is_before_image(&["other"]) || words.ends_with(&["the", "other"]) || words.ends_with(&["other", "one"]);
    let is_about_all = match named.is_empty() {
        true => {
            images == 1
                || places_all
                || has_plural
                || words.contains(&"both")
                || is_before_image(&["each", "every", "which", "either"])
        }
        false => takes_in_the_others,
    };
    if is_about_all { (0..images).collect() } else { named.into_iter().collect() }
}

#[test]
fn the_asked_images_come_from_the_prompts_references() {
    for (prompt, expected) in [
        ("What is in the first image?", &[0][..]),
        ("Here are three images. Describe image 2.", &[1]),
        ("And the third?", &[2]),
        ("First, describe the second image.", &[1]),
        ("What is in the last photo?", &[2]),
        ("Is {1} like the second picture?", &[0, 1]),
        ("{1}{2}{3} What is in the second image?", &[1]),
        ("The first image:{1}\nImage 2: {2}\nImage 3:{3}\nDescribe the first image.", &[0]),
        ("Compare {1} with {2} and {3}.", &[0, 1, 2]),
        ("Describe the images.", &[0, 1, 2]),
        ("Which image shows a cat?", &[0, 1, 2]),
        ("Is the cat of the first image in the other one?", &[0, 1, 2]),
        ("What colour is the first aid kit?", &[]),
        ("What do you see?", &[]),
    ] {
        assert_eq!(asked_in(&crate::model::place_images(prompt, 3), 3), expected, "{prompt}");
    }
}
