//! Which pairs the model is asked about, and the paths that become records.

use super::store::Profile;
use crate::analysis::{centred, cosine};
use crate::method::step_seed;
use std::collections::BTreeMap;

/// Each image proposes this many pairs, so the model's calls grow linearly with the images.
const NEIGHBOURS: usize = 3;
const MAX_PATH_IMAGES: usize = 4;

/// Pairs of images, from 0, with their similarity.
pub fn shortlist(profiles: &[Profile]) -> Vec<([usize; 2], f64)> {
    let usable: Vec<(usize, &Profile)> =
        profiles.iter().enumerate().filter(|(_, profile)| profile.error.is_none()).collect();
    let embeddings: Vec<&[f32]> = usable.iter().map(|(_, profile)| &profile.embedding[..]).collect();
    let centred: Vec<(usize, Vec<f32>)> = usable.iter().map(|(image, _)| *image).zip(centred(&embeddings)).collect();
    let mut pairs = BTreeMap::new();
    for (image, own) in &centred {
        let others = centred.iter().filter(|(other, _)| other != image);
        let mut nearest: Vec<_> =
            others.map(|(other, theirs)| ([*image.min(other), *image.max(other)], cosine(own, theirs))).collect();
        nearest.sort_by(|a, b| b.1.total_cmp(&a.1));
        pairs.extend(nearest.into_iter().take(NEIGHBOURS));
    }
    pairs.into_iter().collect()
}

/// A walk along `edges` that visits no image twice. It depends only on the seed and the number of the attempt.
pub fn path(edges: &[[usize; 2]], seed: u64, attempt: usize) -> Vec<usize> {
    let mut draws = 0;
    let mut below = |count: usize| {
        draws += 1;
        (step_seed(step_seed(seed, attempt), draws) % count as u64) as usize
    };
    let mut path = edges[below(edges.len())].to_vec();
    let length = 2 + below(MAX_PATH_IMAGES - 1);
    path.rotate_left(below(2));
    while path.len() < length {
        let touching = edges.iter().filter(|edge| edge.contains(&path[path.len() - 1]));
        let next: Vec<usize> = touching.flatten().copied().filter(|image| !path.contains(image)).collect();
        if next.is_empty() {
            break;
        }
        path.push(next[below(next.len())]);
    }
    path
}
