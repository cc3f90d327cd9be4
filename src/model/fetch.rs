//! Which files of a repository make a checkpoint, and the checks that come before its weights are fetched.

use super::adapter::{ADAPTER_FILES, ADAPTER_SETTINGS, SIDE_FILES};
use super::architecture::Architecture;
use super::memory::Room;
use super::template::template_source;
use super::weights::{INDEX_FILE, SINGLE_FILE, shard_names};
use crate::control::Control;
use crate::error::{Error, Result, fail};
use crate::hub::{Hub, Snapshot};
use std::path::PathBuf;

/// Small files that a checkpoint may have.
const SETTINGS_FILES: [&str; 8] = [
    ADAPTER_SETTINGS,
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

/// Fetches the settings, with the adapter that a repository may hold beside its weights.
fn fetch_settings(snapshot: &Snapshot, name: &str) -> Result<()> {
    let mut files = snapshot.look_up(&SETTINGS_FILES)?;
    if files.iter().any(|file| file.name == ADAPTER_SETTINGS) {
        // First, so that a download that breaks off leaves no snapshot that looks whole without them.
        let adapter = snapshot.look_up(&ADAPTER_FILES)?.into_iter().take(1);
        files.splice(..0, snapshot.look_up(&SIDE_FILES)?.into_iter().chain(adapter));
    }
    snapshot.download(name, &files)
}

impl Hub {
    /// The cached snapshot of `name`, if it has all that a run needs.
    pub fn cached(&self, name: &str) -> Option<PathBuf> {
        let (repository, commit) = self.local(name)?;
        let snapshot = repository.join("snapshots").join(commit);
        let has = |name: &str| snapshot.join(name).exists();
        let is_usable = has("config.json")
            && (has("preprocessor_config.json") || Architecture::read(&snapshot, None).is_ok())
            && has("tokenizer_config.json")
            && (has("tokenizer.json") || TOKENIZER_PARTS.into_iter().all(has))
            && template_source(&snapshot).is_ok_and(|source| source.is_some())
            && shard_names(&snapshot).is_ok_and(|names| names.iter().all(|name| has(name)));
        is_usable.then_some(snapshot)
    }

    /// Python may have fetched only part of a repository. It notes the files that do not exist, as we do, except in
    /// `snapshot_download`.
    fn lacks_nothing(&self, name: &str) -> bool {
        self.local(name).is_some_and(|(repository, commit)| {
            let is_in = |folder: &str, file: &str| repository.join(folder).join(&commit).join(file).exists();
            let is_settled = |file| is_in("snapshots", file) || is_in(".no_exist", file);
            (is_in("snapshots", "processor_config.json") || is_settled("preprocessor_config.json"))
                && (is_in("snapshots", "chat_template.jinja") || is_settled("chat_template.json"))
                && is_settled("generation_config.json")
        })
    }

    /// The snapshot folder of `name`. A cached one is used without asking the network, unless it may lack a small file.
    /// What leakscope cannot run, or `room` cannot hold, is refused before the weights are fetched.
    pub fn fetch(&self, name: &str, needs_vision: bool, room: Room, control: &Control) -> Result<PathBuf> {
        let Some(snapshot) = self.cached(name) else {
            return self.download(name, needs_vision, room, control);
        };
        if !self.offline && !self.lacks_nothing(name) {
            let id = name.split('@').next().unwrap_or(name);
            let pinned = format!("{id}@{}", snapshot.file_name().unwrap_or_default().display());
            // Without the hub, what is there will do, as it does in Python.
            if self.begin(&pinned, control).and_then(|pinned| fetch_settings(&pinned, name)) == Err(Error::Cancelled) {
                return Err(Error::Cancelled);
            }
        }
        Ok(snapshot)
    }

    fn download(&self, name: &str, needs_vision: bool, room: Room, control: &Control) -> Result<PathBuf> {
        let snapshot = self.begin(name, control)?;
        let folder = snapshot.folder();
        Architecture::check(&folder, needs_vision)?;
        fetch_settings(&snapshot, name)?;
        if !folder.join("tokenizer.json").exists() {
            snapshot.download(name, &snapshot.look_up(&TOKENIZER_PARTS)?)?;
        }
        let architecture = Architecture::read(&folder, None)?;
        let mut weights = snapshot.look_up(&[SINGLE_FILE])?;
        if weights.is_empty() {
            snapshot.download(name, &snapshot.look_up(&[INDEX_FILE])?)?;
            let shards = shard_names(&folder)?;
            weights = snapshot.look_up(&shards)?;
            if weights.len() < shards.len() {
                fail!("{name} has no complete safetensors weights; convert it with transformers and give the folder");
            }
            architecture.check_index(&folder)?;
        }
        let weight_bytes = room.weight_bytes(weights.iter().map(|file| file.size).sum(), architecture.value_bytes);
        room.check_fits(name, weight_bytes, architecture.text.head_values())?;
        snapshot.download(name, &weights)?;
        snapshot.finish()
    }
}
