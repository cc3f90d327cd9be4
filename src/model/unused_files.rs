//! Refuses a weights file that lies beside those that are loaded. It may hold what the user trained.

use super::adapter::layer_name;
use super::tensor_file::{Entry, read_entries};
use crate::control::Control;
use crate::error::{Result, fail};
use crate::system;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const ENDINGS: &str = ".safetensors .bin .pt .pth .ckpt .pt.tar .pth.tar .npz .gguf";
/// Words in the names under which Trainer, Accelerate, DeepSpeed and others save what is no weight of the model.
const TRAINING_STATE: &str = "training_args trainer_state training_state train_state optim optimizer optimizers \
    optimiser scheduler rng_state random_states scaler sampler dataloader dl_state custom_checkpoint model_states fsdp";
/// Where LLaVA's descendants save trained parts. Other subfolders hold other checkpoints.
const FOLDERS_OF_PARTS: [&str; 2] = ["vision_tower", "mm_projector"];

fn is_weights(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = format!("_{}_", name.replace(|letter: char| !letter.is_alphabetic(), "_"));
    let is_state = TRAINING_STATE.split_whitespace().any(|state| words.contains(&format!("_{state}_")));
    // A pickle may hold anything.
    let is_pickled_weights = || name.ends_with(".pkl") && read_entries(path).is_ok_and(|all| !all.is_empty());
    let is_named_so = ENDINGS.split(' ').any(|ending| name.ends_with(ending));
    !name.starts_with('.') && !is_state && path.is_file() && (is_named_so || is_pickled_weights())
}

fn weights_files(folder: &Path) -> Vec<PathBuf> {
    let folders = [folder.to_owned()].into_iter().chain(FOLDERS_OF_PARTS.map(|part| folder.join(part)));
    let mut files: Vec<PathBuf> =
        folders.flat_map(|folder| system::entries(&folder)).filter(|path| is_weights(path)).collect();
    files.sort();
    files
}

/// A copy of `used` tensors in another format is allowed, since leaving it out changes nothing.
pub fn check_no_file_is_unused(folders: &[&Path], used: &[PathBuf], control: &Control) -> Result<()> {
    let files = folders.iter().flat_map(|folder| weights_files(folder));
    let real_paths: Vec<PathBuf> = used.iter().filter_map(|file| file.canonicalize().ok()).collect();
    for file in files.filter(|file| !file.canonicalize().is_ok_and(|file| real_paths.contains(&file))) {
        if !is_a_copy(&file, used, control).unwrap_or(false) {
            control.check()?;
            fail!(
                "{} would go unused, so the results might not be those of your model; merge it into the model, or move it \
                 out of the folder if it is not needed",
                file.display()
            );
        }
    }
    Ok(())
}

fn is_a_copy(file: &Path, used: &[PathBuf], control: &Control) -> Result<bool> {
    let mut known: HashMap<String, Vec<Entry>> = HashMap::new();
    for (name, entry) in used.iter().map(|path| read_entries(path)).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        known.entry(layer_name(&name)).or_default().push(entry);
    }
    // PyTorch's files name a tied head, which safetensors leaves out.
    let tied = known.get("embed_tokens.weight").cloned().unwrap_or_default();
    known.entry("lm_head.weight".into()).or_insert(tied);
    let entries = read_entries(file)?;
    let is_known = |(done, (name, entry)): (usize, (&String, &Entry))| {
        control.report(format!("Checking that {} is a copy", file.display()), done, entries.len());
        let mut namesakes = known.get(&layer_name(name)).into_iter().flatten();
        !entry.is_weight() || namesakes.any(|other| entry.has_the_values_of(other).unwrap_or(false))
    };
    Ok(entries.values().any(Entry::is_weight)
        && entries.iter().enumerate().all(|entry| control.check().is_ok() && is_known(entry)))
}
