//! What was asked, and of what. The window has these in its side bar.

use crate::analysis::Request;
use crate::figure::{Figure, Gallery, Paragraph, Photo, Stack};
use crate::model::ModelInfo;
use crate::picture::Picture;
use emath::Rangef;

pub fn images_figure(pictures: &[Picture]) -> Figure {
    let items = pictures.iter().enumerate().map(|(image, picture)| Photo::of(picture, image).into()).collect();
    Figure::default().with("images", Gallery { items, widths: Rangef::new(92.0, 150.0), scale: None })
}

pub fn question_figure(request: &Request) -> Figure {
    let said = request.context().into_iter().chain([("Prompt", &*request.prompt)]);
    let prompt =
        said.fold(Stack::default(), |stack, (heading, text)| stack.and_headed(heading, Paragraph::plain(text)));
    images_figure(&request.pictures).with("prompt", prompt)
}

/// The last line of a figure.
pub fn settings_figure(model: &ModelInfo, settings: &str) -> Figure {
    Figure::default().with("settings", Paragraph::note(format!("{}; {settings}.", model.label())))
}
