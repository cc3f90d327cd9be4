//! Which pairs are tried. Each photo proposes two, so the model's calls grow linearly with the photos.

use super::store::{Candidate, Distance, Photo};
use crate::analysis::{centred, cosine};
use std::collections::BTreeSet;

/// Each photo with its nearest and with its farthest. The two kinds alternate, each from its extreme, so that any
/// start of the list has both.
pub fn candidates(photos: &[Photo]) -> Vec<Candidate> {
    let usable: Vec<usize> = (0..photos.len()).filter(|&photo| photos[photo].error.is_none()).collect();
    let embeddings = centred(&usable.iter().map(|&photo| &photos[photo].embedding[..]).collect::<Vec<_>>());
    let mut near = Vec::new();
    let mut far = Vec::new();
    let by_similarity = |a: &Candidate, b: &Candidate| a.similarity.total_cmp(&b.similarity);
    for (&photo, own) in usable.iter().zip(&embeddings) {
        // Copies of one photo cannot leak into each other.
        let others = usable.iter().zip(&embeddings).filter(|(_, theirs)| *theirs != own);
        let with = |(&other, theirs): (&usize, &Vec<f32>)| Candidate {
            photos: [photo.min(other), photo.max(other)],
            distance: Distance::Near,
            similarity: cosine(own, theirs),
        };
        let pairs: Vec<Candidate> = others.map(with).collect();
        near.extend(pairs.iter().copied().max_by(by_similarity));
        far.extend(pairs.into_iter().min_by(by_similarity).map(|pair| Candidate { distance: Distance::Far, ..pair }));
    }
    near.sort_by(|a, b| by_similarity(b, a));
    far.sort_by(by_similarity);
    let mut seen = BTreeSet::new();
    near.retain(|pair| seen.insert(pair.photos));
    far.retain(|pair| seen.insert(pair.photos));
    let in_turn = (0..near.len().max(far.len())).flat_map(|rank| [near.get(rank), far.get(rank)]);
    in_turn.flatten().copied().collect()
}

#[test]
fn each_photo_meets_its_nearest_and_its_farthest() {
    // Around their mean, the photos lie at 0°, 20°, 180° and 200°. The second file is unreadable.
    let at = |degrees: f32| Photo {
        embedding: vec![50.0 + degrees.to_radians().cos(), degrees.to_radians().sin()],
        ..Photo::default()
    };
    let photos = [at(0.0), Photo { error: Some("bad".into()), ..Photo::default() }, at(20.0), at(180.0), at(200.0)];
    let found = candidates(&photos);
    let of_kind = |start: usize| found.iter().skip(start).step_by(2).map(|pair| pair.photos).collect::<BTreeSet<_>>();
    assert_eq!((of_kind(0), of_kind(1)), ([[0, 2], [3, 4]].into(), [[0, 3], [2, 4]].into()));
    assert!(found[0].distance == Distance::Near && (found[0].similarity - 20f64.to_radians().cos()).abs() < 1e-4);
    assert!(found[1].distance == Distance::Far && (found[1].similarity + 1.0).abs() < 1e-4);
    assert_eq!(candidates(&[at(0.0), at(0.0)]), []);
}
