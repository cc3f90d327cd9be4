//! Runs passes, and owns the caches.

use candle_core::{DType, Tensor};
use crate::compute::ops::KvCache;
use crate::control::Control;
use crate::error::{Error, Result, fail};
use crate::model::{Chunk, Model, Position, Prompt, Wanted};
use crate::system::cache_folder;
use std::collections::hash_map::{Entry, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use super::cache::{Cache, Key};
use super::disk::DiskCache;
use super::view::View;

/// Bounds the activations of one forward pass.
const MAX_BATCH_TOKENS: usize = 1056;

#[derive(Debug, Clone)]
pub struct CacheLimits {
    pub encoding_bytes: usize,
    /// Keys, values and logits.
    pub prefix_bytes: usize,
    pub disk_bytes: u64,
    /// `None` keeps nothing on disk.
    pub folder: Option<PathBuf>,
}

impl Default for CacheLimits {
    fn default() -> Self {
        Self { encoding_bytes: 256 << 20, prefix_bytes: 1 << 30, disk_bytes: 2 << 30, folder: cache_folder() }
    }
}

/// The model's work so far, leaving out what caches answered.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Work {
    pub encodings: usize,
    pub forward_passes: usize,
    pub tokens: usize,
}

/// One pass at one point of its text. Cloning forks it.
#[derive(Clone, Default)]
pub struct Row {
    key: Key,
    cache: KvCache,
    last_token: u32,
    last_position: u32,
    /// For the next token.
    pub logits: Arc<[f32]>,
}

/// What one chunk adds to a row.
#[derive(Clone)]
struct Node {
    segment: Tensor,
    logits: Arc<[f32]>,
}

pub struct Engine {
    pub model: Model,
    pub work: Work,
    encodings: Cache<Tensor>,
    prefixes: Cache<Node>,
    disk: Option<DiskCache>,
}

fn size_bytes(tensor: &Tensor) -> usize {
    tensor.elem_count() * tensor.dtype().size_in_bytes()
}

impl Engine {
    pub fn new(model: Model, limits: &CacheLimits) -> Self {
        let share_of_free = usize::try_from(model.backend.free_memory_bytes() / 3).unwrap_or(usize::MAX);
        Self {
            work: Work::default(),
            encodings: Cache::new(limits.encoding_bytes.min(share_of_free)),
            prefixes: Cache::new(limits.prefix_bytes.min(share_of_free)),
            disk: limits.folder.as_ref().map(|folder| DiskCache::new(folder.join("encodings"), limits.disk_bytes)),
            model,
        }
    }

    pub fn clear_memory(&mut self) {
        self.encodings.clear();
        self.prefixes.clear();
    }

    pub fn cached_bytes(&self) -> usize {
        self.encodings.bytes() + self.prefixes.bytes()
    }

    /// Runs `work` on a thread of the pool, which spares each of its many small kernels a thread's wake-up.
    /// A failure empties the caches, since the likeliest is a GPU without memory.
    fn run<T: Send>(&mut self, work: impl FnOnce(&mut Self) -> Result<T> + Send) -> Result<T> {
        let result = if self.model.backend.is_gpu() { work(self) } else { rayon::scope(|_| work(self)) };
        if matches!(result, Err(Error::Failed(_))) {
            self.clear_memory();
        }
        result
    }

    /// One row for each of `passes`, at the end of `prompt`. A pass has a view of each image.
    pub fn start(&mut self, prompt: &Prompt, passes: &[Vec<View>], control: &Control) -> Result<Vec<Row>> {
        self.run(|engine| {
            let mut keys: Vec<Vec<Key>> = Vec::new();
            for chunk in &prompt.chunks {
                let key = |(pass, views): (usize, &Vec<View>)| {
                    let parent = keys.last().map_or(Key::default(), |parents| parents[pass]);
                    let (ids, positions) = (&prompt.ids[chunk.range.clone()], &prompt.positions[chunk.range.clone()]);
                    let image = chunk.image.map_or(Key::default(), |image| views[image].key);
                    Key::of(&[&parent.0, &image.0, bytemuck::cast_slice(ids), bytemuck::cast_slice(positions)])
                };
                keys.push(passes.iter().enumerate().map(key).collect());
            }
            let mut features = engine.encode_missing(prompt, passes, &keys, control)?;
            let mut rows = vec![Row::default(); passes.len()];
            for (index, (chunk, keys)) in prompt.chunks.iter().zip(&keys).enumerate() {
                control.report("Reading the prompt", index, prompt.chunks.len());
                let wanted = if chunk.image.is_some() { Wanted::CacheOnly } else { Wanted::Logits };
                let embed = |engine: &mut Self, pass: usize| {
                    let text = engine.model.decoder.embed(&prompt.ids[chunk.range.clone()])?;
                    let Some(view) = chunk.image.map(|image| &passes[pass][image]) else { return Ok(text) };
                    // A node that was cached a moment ago may have been evicted since.
                    if let Entry::Vacant(entry) = features.entry(view.key) {
                        entry.insert(engine.encode(view, control)?);
                    }
                    with_features(&text, chunk, &features[&view.key])
                };
                engine.extend(&mut rows, keys, &prompt.positions[chunk.range.clone()], wanted, embed, control)?;
            }
            rows.iter_mut().for_each(|row| row.last_token = prompt.ids[prompt.ids.len() - 1]);
            Ok(rows)
        })
    }

    /// Appends a token to each row, in one batch. The rows are equally long.
    pub fn step(&mut self, rows: &mut [Row], tokens: &[u32], control: &Control) -> Result<()> {
        if let Some(token) = tokens.iter().find(|&&token| token as usize >= self.model.checkpoint.vocabulary_size()) {
            fail!("the token {token} is not in this model's vocabulary; clear the forced start of the reply");
        }
        self.run(|engine| {
            let keys: Vec<Key> =
                rows.iter().zip(tokens).map(|(row, token)| Key::of(&[&row.key.0, &token.to_le_bytes()])).collect();
            let position = [rows[0].last_position + 1; 3];
            let embed = |engine: &mut Self, row: usize| engine.model.decoder.embed(&tokens[row..=row]);
            engine.extend(rows, &keys, &[position], Wanted::Logits, embed, control)?;
            rows.iter_mut().zip(tokens).for_each(|(row, &token)| row.last_token = token);
            Ok(())
        })
    }

    /// The attention of the row's last token on each of its tokens, averaged over layers and heads.
    pub fn attention(&mut self, row: &Row, control: &Control) -> Result<Vec<f32>> {
        self.run(|engine| {
            let (decoder, mut cache) = (&engine.model.decoder, row.cache.clone());
            cache.pop_token()?;
            let output = decoder.forward(
                &decoder.embed(&[row.last_token])?,
                &[[row.last_position; 3]],
                &[cache],
                Wanted::Attention,
                control,
            )?;
            Ok(output.values.concat())
        })
    }

    fn extend(
        &mut self,
        rows: &mut [Row],
        keys: &[Key],
        positions: &[Position],
        wanted: Wanted,
        mut embed: impl FnMut(&mut Self, usize) -> Result<Tensor>,
        control: &Control,
    ) -> Result<()> {
        control.check()?;
        let mut nodes: HashMap<Key, Node> =
            keys.iter().filter_map(|key| Some((*key, self.prefixes.get(key)?))).collect();
        let missing: Vec<usize> = (0..rows.len())
            .filter(|&row| !nodes.contains_key(&keys[row]) && !keys[..row].contains(&keys[row]))
            .collect();
        let batch_rows =
            if self.model.backend.is_gpu() { 8 * MAX_BATCH_TOKENS } else { MAX_BATCH_TOKENS } / positions.len();
        for batch in missing.chunks(batch_rows.max(1)) {
            let embeddings = batch.iter().map(|&row| embed(self, row)).collect::<Result<Vec<_>>>()?;
            if self.model.backend.isa.is_none() {
                batch.iter().try_for_each(|&row| rows[row].cache.compact())?;
            }
            let caches: Vec<KvCache> = batch.iter().map(|&row| rows[row].cache.clone()).collect();
            let output =
                self.model.decoder.forward(&Tensor::cat(&embeddings, 0)?, positions, &caches, wanted, control)?;
            self.work.forward_passes += 1;
            self.work.tokens += batch.len() * positions.len();
            for (index, (&row, segment)) in batch.iter().zip(output.segments).enumerate() {
                // Rows of the output head beyond the tokenizer are padding.
                let logits = output
                    .values
                    .get(index)
                    .map_or(&[][..], |logits| &logits[..self.model.checkpoint.vocabulary_size()]);
                if !logits.iter().sum::<f32>().is_finite() {
                    fail!("the model's logits are not finite numbers; its weights may be damaged, or overflow in f16");
                }
                let (bytes, node) =
                    (size_bytes(&segment) + size_of_val(logits), Node { segment, logits: logits.into() });
                self.prefixes.insert(keys[row], node.clone(), bytes);
                nodes.insert(keys[row], node);
            }
        }
        for (row, key) in rows.iter_mut().zip(keys) {
            let Node { segment, logits } = nodes[key].clone();
            row.cache.push(segment);
            (row.key, row.logits, row.last_position) = (*key, logits, positions[positions.len() - 1][0]);
        }
        Ok(())
    }

    /// The features that uncached chunks need. They are made first, so that progress can count them.
    fn encode_missing(
        &mut self,
        prompt: &Prompt,
        passes: &[Vec<View>],
        keys: &[Vec<Key>],
        control: &Control,
    ) -> Result<HashMap<Key, Tensor>> {
        let mut needed: Vec<&View> = Vec::new();
        for (image, keys) in prompt.chunks.iter().zip(keys).filter_map(|(chunk, keys)| Some((chunk.image?, keys))) {
            for (views, key) in passes.iter().zip(keys) {
                if self.prefixes.get(key).is_none() && needed.iter().all(|view| view.key != views[image].key) {
                    needed.push(&views[image]);
                }
            }
        }
        let encode = |(index, view): (usize, &&View)| {
            control.report(
                format!("Encoding image {} of {} (clean and masked)", index + 1, needed.len()),
                index,
                needed.len(),
            );
            Ok((view.key, self.encode(view, control)?))
        };
        needed.iter().enumerate().map(encode).collect()
    }

    /// The mean of an image's features.
    pub fn embedding(&mut self, view: &View, control: &Control) -> Result<Vec<f32>> {
        self.run(|engine| Ok(engine.encode(view, control)?.to_dtype(DType::F32)?.mean(0)?.to_vec1()?))
    }

    fn encode(&mut self, view: &View, control: &Control) -> Result<Tensor> {
        if let Some(features) = self.encodings.get(&view.key) {
            return Ok(features);
        }
        let shape = [view.layout.regions.len(), self.model.checkpoint.text.hidden_size];
        let disk_key = Key::of(&[&self.model.fingerprint, &view.key.0]);
        let features = match self.disk.as_ref().and_then(|disk| disk.read(disk_key, shape[0] * shape[1])) {
            Some(values) => self.model.backend.tensor(values, &shape)?,
            None => {
                control.check()?;
                let features = self.model.tower.encode(&view.pixels(&self.model.checkpoint), &view.layout, control)?;
                self.work.encodings += 1;
                if let Some(disk) = &mut self.disk {
                    disk.write(disk_key, &features.flatten_all()?.to_dtype(DType::F32)?.to_vec1()?);
                }
                features
            }
        };
        self.encodings.insert(view.key, features.clone(), size_bytes(&features));
        Ok(features)
    }
}

/// The chunk's embeddings, with `features` in place of its image tokens.
fn with_features(text: &Tensor, chunk: &Chunk, features: &Tensor) -> Result<Tensor> {
    let mut sources: Vec<u32> = (0..chunk.range.len() as u32).collect();
    for (index, place) in chunk.image_tokens.iter().enumerate() {
        sources[place - chunk.range.start] = (chunk.range.len() + index) as u32;
    }
    Ok(Tensor::cat(&[text, features], 0)?.index_select(&Tensor::new(sources, text.device())?, 0)?)
}
