//! Examples as tools/train_lora.py takes them. The benchmark uses this too.

use leakscope::internal::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Serialize, Deserialize)]
pub struct WrittenExample {
    pub images: Vec<String>,
    pub prompt: String,
    pub reply: Vec<Target>,
    pub weight: f32,
    /// Its end counts bytes of the prompt, which then places no image.
    pub reference: Option<Reference>,
}

/// The images' names are relative to `folder`.
pub fn examples(written: &[WrittenExample], folder: &Path, session: &mut Session) -> Vec<Example> {
    let mut photos = BTreeMap::new();
    for name in written.iter().flat_map(|own| &own.images) {
        photos.entry(name).or_insert_with(|| {
            let picture = Picture::open(&folder.join(name)).unwrap();
            EncodedPhoto::new(session, &picture, Detail::Low, &Control::default()).unwrap()
        });
    }
    let example = |own: &WrittenExample| {
        let question = place_images(&own.prompt, own.images.len());
        let lesson = Lesson {
            weight: own.weight,
            reference: own.reference,
            ..Lesson::written(Vec::new(), question, own.reply.clone())
        };
        lesson
            .example(&Vec::from_iter(own.images.iter().map(|name| &photos[name])), session.checkpoint(), Detail::Low)
            .unwrap()
    };
    written.iter().map(example).collect()
}
