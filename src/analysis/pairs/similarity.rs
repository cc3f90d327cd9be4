//! How alike two images are: the cosine of CLIP's embeddings, or else of the model's own tower's.

use crate::analysis::Session;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::model::{Clip, DEFAULT_CLIP, Detail};
use crate::picture::Picture;

pub const TOWER: &str = "tower";

pub struct Similarity {
    /// `TOWER`, or CLIP's hub id or folder.
    pub name: String,
    clip: Option<Clip>,
}

impl Similarity {
    /// "auto" is CLIP where its weights can be had.
    pub fn open(choice: &str, control: &Control) -> Result<Self> {
        match choice {
            TOWER => Ok(Self { name: TOWER.into(), clip: None }),
            "auto" => Self::open(DEFAULT_CLIP, control)
                .or_else(|error| if error == Error::Cancelled { Err(error) } else { Self::open(TOWER, control) }),
            name => Ok(Self { name: name.into(), clip: Some(Clip::open(name, control)?) }),
        }
    }

    pub fn embed(
        &self,
        session: &mut Session,
        picture: &Picture,
        detail: Detail,
        control: &Control,
    ) -> Result<Vec<f32>> {
        self.clip
            .as_ref()
            .map_or_else(|| session.embedding(picture, detail, control), |clip| clip.embed(&picture.pixels))
    }
}

pub fn cosine(a: &[f32], b: &[f32]) -> f64 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(f64::MIN_POSITIVE)
}

/// Each without their mean. A tower's embeddings share a large one, which would make all images look alike.
pub fn centred(embeddings: &[&[f32]]) -> Vec<Vec<f32>> {
    let mean = |axis: usize| embeddings.iter().filter_map(|each| each.get(axis)).sum::<f32>() / embeddings.len() as f32;
    let mean: Vec<f32> = (0..embeddings.first().map_or(0, |first| first.len())).map(mean).collect();
    embeddings.iter().map(|each| each.iter().zip(&mean).map(|(value, mean)| value - mean).collect()).collect()
}
