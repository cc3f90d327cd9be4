//! Which files of a repository make a checkpoint, and the checks that come before its weights are fetched.

use super::architecture::Architecture;
use super::memory::check_fits;
use super::weights::{INDEX_FILE, SINGLE_FILE, shard_names};
use crate::control::Control;
use crate::error::{Result, fail};
use crate::hub::Hub;
use std::path::PathBuf;

/// Small files that a checkpoint may have.
const SETTINGS_FILES: [&str; 7] = [
    "preprocessor_config.json",
    "processor_config.json",
    "generation_config.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "chat_template.json",
    "tokenizer.json",
];
/// Stand in for a missing tokenizer.json.
const TOKENIZER_PARTS: [&str; 2] = ["vocab.json", "merges.txt"];

impl Hub {
    /// The cached snapshot of `name`, if it has all that a run needs.
    pub fn cached(&self, name: &str) -> Option<PathBuf> {
        let (repository, commit) = self.local(name)?;
        let snapshot = repository.join("snapshots").join(&commit);
        let any = |names: &[&str]| names.iter().any(|name| snapshot.join(name).exists());
        // Python may have fetched only part of a repository. It notes the files that do not exist, as we do.
        let settled = |name: &str| any(&[name]) || repository.join(".no_exist").join(&commit).join(name).exists();
        let complete = any(&["config.json"])
            && (any(&["processor_config.json"]) || settled("preprocessor_config.json"))
            && any(&["tokenizer_config.json"])
            && (any(&["tokenizer.json"]) || TOKENIZER_PARTS.iter().all(|name| any(&[name])))
            && (any(&["chat_template.jinja"]) || settled("chat_template.json"))
            && shard_names(&snapshot).is_ok_and(|names| names.iter().all(|name| any(&[name])));
        complete.then_some(snapshot)
    }

    /// The snapshot folder of `id`. A cached one is used without asking the network.
    /// What leakscope cannot run, or `free_bytes` cannot hold, is refused before the weights are fetched.
    pub fn fetch(&self, name: &str, free_bytes: u64, control: &Control) -> Result<PathBuf> {
        self.fetch_as(name, true, free_bytes, control)
    }

    pub fn fetch_as(&self, name: &str, needs_vision: bool, free_bytes: u64, control: &Control) -> Result<PathBuf> {
        if let Some(snapshot) = self.cached(name) {
            return Ok(snapshot);
        }
        let snapshot = self.begin(name, control)?;
        let folder = snapshot.folder();
        Architecture::check(&folder, needs_vision)?;
        snapshot.download(name, &snapshot.look_up(&SETTINGS_FILES)?, control)?;
        if !folder.join("tokenizer.json").exists() {
            snapshot.download(name, &snapshot.look_up(&TOKENIZER_PARTS)?, control)?;
        }
        let architecture = Architecture::read(&folder)?;
        let mut weights = snapshot.look_up(&[SINGLE_FILE])?;
        if weights.is_empty() {
            snapshot.download(name, &snapshot.look_up(&[INDEX_FILE])?, control)?;
            let shards = shard_names(&folder)?;
            weights = snapshot.look_up(&shards)?;
            if weights.len() < shards.len() {
                fail!("{name} has no complete safetensors weights; convert it with transformers and give the folder");
            }
            architecture.check_index(&folder)?;
        }
        check_fits(name, weights.iter().map(|file| file.size).sum(), free_bytes)?;
        snapshot.download(name, &weights, control)?;
        snapshot.finish()
    }
}
