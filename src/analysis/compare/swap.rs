//! The same question with its pictures in the reverse order.

use crate::analysis::question::references::{Reading, Text};
use crate::analysis::{Exchange, Request};
use crate::method::Value;

/// For each image, the one whose place it takes, wherever the text places them.
fn counterparts(request: &Request) -> Vec<usize> {
    let images = request.pictures.len();
    let mut order = Vec::new();
    for image in request.message().conversation.with_all_placed(images).placed_images() {
        if !order.contains(&image) {
            order.push(image);
        }
    }
    let mut counterparts = vec![0; images];
    for (&image, &other) in order.iter().zip(order.iter().rev()) {
        counterparts[image] = other;
    }
    counterparts
}

/// `text` of `request` with its references rewritten, so that it still means the same pictures.
pub fn mirrored(text: &str, request: &Request) -> String {
    let (counterparts, understanding) = (counterparts(request), request.message().understanding());
    let images = counterparts.len();
    // Words count the images as they stand, and labels name the places that they stand beside.
    let is_all_placed = request.message().conversation.placed_images().len() >= images;
    let new = |image: usize| if is_all_placed { counterparts[image] } else { images - 1 - image };
    Reading::new(Text::with_placeholders(text, images), &understanding.names).for_moved(new)
}

/// `None` with one image, or if the question could come to be about other pictures.
pub fn reversed(request: &Request) -> Option<Request> {
    let (images, counterparts) = (request.pictures.len(), counterparts(request));
    let mirror = |text: &str| mirrored(text, request);
    let turn = |turn: &Exchange| Exchange { question: mirror(&turn.question), answer: mirror(&turn.answer) };
    let mut settings = request.settings.clone();
    for (parameter, value) in request.settings.spec.values.iter() {
        if let Value::Image(number) = value {
            settings = settings.with(parameter, Value::Image(counterparts[number - 1] + 1));
        }
    }
    let moved = |asked: &Vec<usize>| Vec::from_iter((0..images).filter(|&place| asked.contains(&counterparts[place])));
    let swapped = Request {
        pictures: counterparts.iter().map(|&image| request.pictures[image].clone()).collect(),
        system: request.system.as_deref().map(mirror),
        turns: request.turns.iter().map(turn).collect(),
        prompt: mirror(&request.prompt),
        start: request.start.clone(),
        asked: request.asked.as_ref().map(moved),
        part_images: Vec::new(),
        settings,
    };
    let named = |request: &Request| Request { asked: None, ..request.clone() }.asked_images();
    let prompt = Text::with_placeholders(&request.prompt, images);
    // A question about a placed image is about that place, whichever picture stands there.
    let places_some = (1..images).contains(&prompt.places.len());
    let has_doubt = Reading::new(prompt, &request.message().understanding().names).has_doubt();
    (images > 1 && !has_doubt && (places_some || named(&swapped) == moved(&named(request)))).then_some(swapped)
}
