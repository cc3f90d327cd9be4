//! Refuses a weights file that lies beside those that are loaded. It may hold what the user trained.

use super::adapter::layer_name;
use super::tensor_file::{Entry, read_entries};
use crate::error::{Result, fail};
use crate::system::extension;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const EXTENSIONS: [&str; 5] = ["safetensors", "bin", "pt", "pth", "ckpt"];
/// Parts of the names under which Trainer, Accelerate, DeepSpeed and others save what is no weight of the model.
const TRAINING_STATE: &str = "training_args trainer_state training_state train_state optim scheduler rng_state \
    random_state scaler sampler dataloader dl_state custom_checkpoint model_states _fsdp";

fn weights_files(folder: &Path) -> Vec<PathBuf> {
    let is_weights = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_state = TRAINING_STATE.split_whitespace().any(|part| name.contains(part));
        EXTENSIONS.contains(&extension(path).as_str()) && !name.starts_with('.') && !is_state && path.is_file()
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(is_weights).collect();
    files.sort();
    files
}

/// A copy of `used` tensors in another format is allowed, since leaving it out changes nothing.
pub fn check_no_file_is_unused(folders: &[&Path], used: &[PathBuf]) -> Result<()> {
    let files = folders.iter().flat_map(|folder| weights_files(folder));
    let real_paths: Vec<PathBuf> = used.iter().filter_map(|file| file.canonicalize().ok()).collect();
    for file in files.filter(|file| !file.canonicalize().is_ok_and(|file| real_paths.contains(&file))) {
        if !is_a_copy(&file, used).unwrap_or(false) {
            fail!(
                "{} would go unused, so the results might not be those of your model; merge it into the model, or move it \
                 out of the folder if it is not needed",
                file.display()
            );
        }
    }
    Ok(())
}

fn is_a_copy(file: &Path, used: &[PathBuf]) -> Result<bool> {
    let mut known: HashMap<String, Vec<Entry>> = HashMap::new();
    for (name, entry) in used.iter().map(|path| read_entries(path)).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        known.entry(layer_name(&name)).or_default().push(entry);
    }
    // PyTorch's files name a tied head, which safetensors leaves out.
    let tied = known.get("embed_tokens.weight").cloned().unwrap_or_default();
    known.entry("lm_head.weight".into()).or_insert(tied);
    let entries = read_entries(file)?;
    let is_known = |(name, entry): (&String, &Entry)| {
        let mut namesakes = known.get(&layer_name(name)).into_iter().flatten();
        !entry.is_weight() || namesakes.any(|other| entry.has_the_values_of(other).unwrap_or(false))
    };
    Ok(entries.values().any(Entry::is_weight) && entries.iter().all(is_known))
}
