//! Wordings, the images that they ask about, and what becomes of them.

use super::{Names, Reading, Text, mentioned, renumber};
use crate::analysis::compare::swap::reversed;
use crate::analysis::written::{Written, request_about};
use crate::analysis::{Exchange, Request};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

/// How many rows of `file` get the right images. It fails on one that gets other images.
fn right_rows(file: &str) -> usize {
    let is_right = |line: &&str| {
        let row: Value = serde_json::from_str(line).unwrap();
        let request = request_about(row["prompt"].as_str().unwrap(), row["images"].as_u64().unwrap() as usize);
        let asked = Value::from_iter(request.asked_images().iter().map(|image| image + 1));
        assert!(asked == row["right"] || request.asked_images().is_empty(), "{line} gets {asked}");
        asked == row["right"]
    };
    file.lines().filter(is_right).count()
}

#[test]
fn no_wording_gets_wrong_images() {
    assert_eq!(right_rows(include_str!("../../../../tests/fixtures/cases/prompts/wordings.jsonl")), 56);
    assert!(right_rows(include_str!("../../../../tests/fixtures/cases/prompts/harder-wordings.jsonl")) >= 425);
}

#[test]
fn the_asked_images_come_from_the_prompts_references() {
    for (prompt, expected) in [
        ("And the third?", &[2][..]),
        ("First, describe the second image.", &[1]),
        ("Is {1} like the second picture?", &[0, 1]),
        ("The first image:{1}\nImage 2: {2}\nImage 3:{3}\nDescribe the first image.", &[0]),
        ("Page 7: {1} Page 8: {2} Page 9: {3} What is on page 8?", &[1]),
        ("Compare {1} with {2} and {3}.", &[0, 1, 2]),
        ("Which image shows a cat?", &[0, 1, 2]),
        ("Which color dominates image 2?", &[1]),
        ("Which blurry photo matches image 2?", &[0, 1, 2]),
        ("Is the cat of the first image in the other one?", &[0, 1, 2]),
        ("Name each of the three dishes.", &[0, 1, 2]),
        ("Name each of the five dishes.", &[]),
        ("What colour is the first aid kit?", &[]),
        ("What is on page 5?", &[]),
        ("Describe the left image.", &[]),
        ("{2}{1}{3} Describe the first image.", &[]),
        ("What do you see?", &[]),
    ] {
        assert_eq!(request_about(prompt, 3).asked_images(), expected, "{prompt}");
    }
}

#[test]
fn a_label_of_an_earlier_turn_holds() {
    let turns = vec![Exchange { question: "Before: {1} After: {2} Do they differ?".into(), answer: "Yes.".into() }];
    assert_eq!(Request { turns, ..request_about("Describe the after photo.", 2) }.asked_images(), [1]);
}

#[test]
fn only_sure_references_are_mentioned_and_renumbered() {
    for (text, expected) in [
        ("What differs between images 2 and 3?", &[1, 2][..]),
        ("The first and third photos, or the second?", &[0, 1, 2]),
        ("Image 1 and 2 cats", &[0]),
        ("Which image shows a first aid kit, the second dog, or second place?", &[]),
    ] {
        assert_eq!(mentioned(text, 3), expected, "{text}");
    }
    let turned = |text| renumber(text, 3, |image| Some(2 - image));
    assert_eq!(
        turned("First image: are 3 cats in photo 1, or in {3}?"),
        "Third image: are 3 cats in photo 3, or in {1}?"
    );
    assert_eq!(turned("Who came first?"), "Who came first?");
}

#[test]
fn the_image_alone_is_called_the_image() {
    for (prompt, expected) in [
        ("Describe the second image in one sentence.", "Describe the image in one sentence."),
        ("Describe the second image. Ignore the first image.", "Describe the image."),
        ("Ignore image 1 and describe image 2.", "Describe the image."),
        ("Here are three photos. What is the total on the 2nd receipt?", "What is the total on the receipt?"),
        ("Page 1: {1}\nPage 2: {2}\nPage 3: {3}\nExplain figure 1 on page 2.", "{1}Explain figure 1 on the page."),
        ("Describe each image.", "Describe the image."),
        ("Is the first word in b.png red?", "Is the first word in the image red?"),
        ("忽略图1，描述第二张图片。", "描述这张图片。"),
        ("Describe la segunda imagen.", "Describe la imagen."),
        ("Compare the first and third photos.", "Compare the first and second photos."),
    ] {
        assert_eq!(request_about(prompt, 3).alone_questions()[0].1, expected);
    }
    let turns = vec![Exchange { question: "What animal is in the first image?".into(), answer: "A cat.".into() }];
    let follow_up = Request { turns, ..request_about("And the second?", 2) };
    assert_eq!(follow_up.alone_questions(), [(vec![1], "What animal is in the image?".into())]);
}

#[test]
fn the_swapped_question_means_the_same_pictures_or_is_left_out() {
    for (prompt, expected) in [
        ("Describe the last image.", Some("Describe image 1.")),
        ("Describe the 1st page, not page C.", Some("Describe the 3rd page, not page A.")),
        ("Describe images 1-2.", Some("Describe images 2 and 3.")),
        ("描述第一张图片。", Some("描述第三张图片。")),
        ("Describe a.png.", Some("Describe a.png.")),
        (
            "Image 1: {1} Image 2: {2} Image 3: {3} Describe image 1.",
            Some("Image 1: {1} Image 2: {2} Image 3: {3} Describe Image 3."),
        ),
        ("Describe everything after the first image.", None),
        ("Describe the left image.", None),
    ] {
        assert_eq!(reversed(&request_about(prompt, 3)).map(|own| own.prompt).as_deref(), expected, "{prompt}");
    }
}

#[test]
fn a_prompt_at_the_limit_is_read() {
    let names = Names::numbered(2);
    let prompt = "Describe the second image, and not the first. ".repeat(10_000);
    let reading = Reading::new(Text::plain(&prompt), &names);
    assert_eq!(reading.asked().images, [1]);
    assert_eq!(reading.for_only(&[1]).len(), 1);
}

/// Pieces of prompts and of replies, which between them reach every rule.
const PIECES: &str = "the |first |second |last |2nd |two |image |images |page |Page 7|product |dog |one |0|1|2|3|9|B|a.png|x.png|\
    {1}|{2}|{3}|[img-1]|: |. |, |? |\n|(|)|-|..|#|'|\"|[|]|{|}|and |to |not |ignore |each |both |which |other |in |is |of |but |\
    from |left |next |example |same |Before|第|图|张|二|倒数|忽略|的|枚目|번째|la |imagen |é|İ|- |1. |\"id\": | ";

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_read_and_rewritten_within_its_images(
        pieces in proptest::collection::vec(proptest::sample::select(Vec::from_iter(PIECES.split('|').chain(["|", "|-|\n"]))), 0..24),
        images in 1..5usize,
    ) {
        let request = request_about(&pieces.concat(), images);
        prop_assert!(request.asked_images().iter().all(|&image| image < images));
        for image in 0..images {
            let names = &request.message().understanding().names;
            let alone = request.message().conversation.for_only(&[image], names);
            prop_assert!(alone.placed_images().iter().all(|&place| place == 0));
        }
        prop_assert!(reversed(&request).is_none_or(|swapped| swapped.pictures.len() == images));
        let reply = Written::of(pieces.into_iter().map(String::from).collect(), images);
        let (trace, judgement) = reply.judged(&request_about("Describe each image.", images));
        let parts = &judgement.outline.parts;
        prop_assert!(parts.windows(2).all(|pair| pair[0].tokens.end <= pair[1].tokens.start));
        prop_assert!(judgement.outline.claims.iter().all(|claim| claim.passage.fits(&trace.reply)));
    }
}
