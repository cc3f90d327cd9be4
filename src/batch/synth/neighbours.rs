//! The images that may be nearest to each, found without comparing all pairs.

use crate::control::Control;
use crate::error::Result;
use hnsw_rs::prelude::{Distance, Hnsw};
use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

/// Up to this many images, comparing all pairs takes little time, and is exact.
const EXACT_UP_TO: usize = 500;
/// A node's links, the graph's layers, and how many nodes a search keeps in hand.
const LINKS: usize = 12;
const LAYERS: usize = 16;
const BREADTH: usize = 48;
const CANDIDATES: usize = 8;
const SEARCHED_AT_ONCE: usize = 256;
const LANES: usize = 16;
const STAGE: &str = "Stage 2 of 4: finding similar images";

struct BetweenDirections;

impl Distance<f32> for BetweenDirections {
    fn eval(&self, a: &[f32], b: &[f32]) -> f32 {
        // Separate sums let the compiler use vector instructions.
        let mut sums = [0.0; LANES];
        for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
            (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
        }
        (1.0 - sums.iter().sum::<f32>()).max(0.0)
    }
}

/// `embedding` scaled to length 1, and padded to whole lanes.
fn direction(embedding: &[f32]) -> Vec<f32> {
    let length = embedding.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
    let mut direction: Vec<f32> = embedding.iter().map(|value| value / length).collect();
    direction.resize(embedding.len().next_multiple_of(LANES), 0.0);
    direction
}

/// For each embedding, ascending indexes among which its nearest by cosine very likely are. It may list itself.
pub fn candidates(embeddings: &[Vec<f32>], control: &Control) -> Result<Vec<Vec<usize>>> {
    let count = embeddings.len();
    if count <= EXACT_UP_TO {
        return Ok(vec![(0..count).collect(); count]);
    }
    let directions: Vec<Vec<f32>> = embeddings.iter().map(|embedding| direction(embedding)).collect();
    let graph = Hnsw::new(LINKS, count, LAYERS, BREADTH, BetweenDirections);
    // In order, so that the graph is the same in every sitting.
    for (index, direction) in directions.iter().enumerate() {
        control.report(STAGE, index, 2 * count);
        control.check()?;
        graph.insert_slice((direction, index));
    }
    let search = |direction: &Vec<f32>| {
        let mut found: Vec<usize> = graph.search(direction, CANDIDATES, BREADTH).iter().map(|near| near.d_id).collect();
        found.sort_unstable();
        found
    };
    let mut candidates = Vec::new();
    for some in directions.chunks(SEARCHED_AT_ONCE) {
        control.report(STAGE, count + candidates.len(), 2 * count);
        control.check()?;
        candidates.extend(some.par_iter().map(search).collect::<Vec<_>>());
    }
    Ok(candidates)
}
