//! Whether the method's change is more than luck.

use super::question::settings_figure;
use crate::analysis::{Outcome, Rerun};
use crate::figure::{Entry, Figure, Paragraph, Photo, Stack, Style, Table};
use crate::store::ControlsRun;

const WORD_FOR_WORD: &str = "Beyond an opening such as \"In this image\", answers are compared word for word, so read them: \
    another wording may mean the same.";
const PLACED: &str = "The images that the prompt places changed places too. If the question depends on their order, another answer is right.";

pub fn controls_figure(ControlsRun { request, controls, model, .. }: &ControlsRun) -> Figure {
    let settings = &controls.settings;
    let sampling = (!settings.is_greedy())
        .then_some("The answers are sampled, so another seed changes the draws as well as the masks.");
    let verdict = Stack::of(Paragraph(controls.sentence(), Style::LARGE))
        .and_all(controls.ordinals.map(|test| Paragraph::plain(test.sentence())))
        .and_all(sampling.map(Paragraph::warning));
    let rerun = |(index, rerun): (usize, &Rerun)| {
        let outcome = if index == 0 { String::new() } else { rerun.outcome.to_string() };
        let style = if rerun.outcome == Outcome::Survived { Style::BODY } else { Style::WARNING };
        let unless_repeated = |text: &str, original: &str| match index > 0 && text == original {
            true => Entry::styled("as in this run", Style::NOTE),
            false => Entry::of(text),
        };
        vec![
            Entry::of(&rerun.name),
            unless_repeated(&rerun.baseline, &controls.original.baseline),
            unless_repeated(&rerun.answer, &controls.original.answer),
            Entry::styled(&outcome, style),
        ]
    };
    let columns = ["", &settings.baseline().spec.label(), &settings.spec.label(), "Outcome"];
    let reworded = controls.swapped.as_ref().filter(|swapped| swapped.prompt != request.prompt);
    let notes = [
        Some(WORD_FOR_WORD.into()),
        reworded.map(|swapped| format!("So that it means the same picture, the swapped run asked: {}", swapped.prompt)),
        (controls.swapped.is_some() && !request.message().conversation.placed_images().is_empty())
            .then(|| PLACED.into()),
    ];
    let reruns = Stack::of(Table::headed(columns, controls.reruns().enumerate().map(rerun)))
        .and_all(notes.into_iter().flatten().map(Paragraph::note));
    let each_image =
        request.pictures.iter().zip(&controls.images).enumerate().map(|(image, (picture, [alone, targeted]))| {
            let photo = Photo::of(picture, image);
            vec![
                Entry { photo: Some(photo.clone()), ..Entry::of(&photo.name()) },
                Entry::of(alone),
                Entry::of(targeted),
            ]
        });
    let columns = ["", "Baseline, with this image alone", "Targeted at this image (a control, not FOCUS)"];
    Figure::default()
        .with("verdict", verdict)
        .with("reruns", reruns)
        .with("each-image", Table::headed(columns, each_image))
        .and(settings_figure(model, &settings.summary()))
}
