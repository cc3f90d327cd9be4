//! Fetches checkpoints into the Hugging Face cache, in the layout that Python's library reads and writes.

mod client;
mod download;

use super::checkpoint::{Architecture, check_fits};
use super::weights::{INDEX_FILE, SINGLE_FILE, shard_names};
use crate::control::Control;
use crate::error::{Result, fail};
use crate::system::{create_folder, format_bytes, variable, write_atomically};
use client::{Client, Remote};
use std::path::{Path, PathBuf};
use std::time::Duration;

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

#[derive(Debug, Clone)]
pub struct Hub {
    pub endpoint: String,
    pub cache: PathBuf,
    pub token: Option<String>,
    pub offline: bool,
    /// How long the server may stay silent.
    pub patience: Duration,
}

impl Hub {
    pub fn from_environment() -> Self {
        let user = dirs::home_dir().unwrap_or_default();
        let path = |name| {
            variable(name).map(|path| path.strip_prefix("~/").map_or(PathBuf::from(&path), |rest| user.join(rest)))
        };
        let home = path("HF_HOME")
            .unwrap_or_else(|| path("XDG_CACHE_HOME").unwrap_or(user.join(".cache")).join("huggingface"));
        let token = variable("HF_TOKEN")
            .or_else(|| std::fs::read_to_string(path("HF_TOKEN_PATH").unwrap_or(home.join("token"))).ok());
        let patience =
            variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok()).unwrap_or(30);
        Self {
            endpoint: variable("HF_ENDPOINT")
                .unwrap_or("https://huggingface.co".into())
                .trim_end_matches('/')
                .to_owned(),
            cache: path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE")).unwrap_or(home.join("hub")),
            token: token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty()),
            offline: variable("HF_HUB_OFFLINE")
                .is_some_and(|flag| ["1", "on", "yes", "true"].contains(&flag.to_lowercase().as_str())),
            patience: Duration::from_secs(patience.max(1).into()),
        }
    }

    fn repository(&self, id: &str) -> PathBuf {
        self.cache.join(format!("models--{}", id.replace('/', "--")))
    }

    /// The repository and commit that `name` stands for in the cache. `ID@COMMIT` names a revision.
    fn local(&self, name: &str) -> Option<(PathBuf, String)> {
        let (id, revision) = split_revision(name)?;
        let commit =
            std::fs::read_to_string(self.repository(id).join("refs").join(revision)).unwrap_or(revision.to_owned());
        Some((self.repository(id), commit.trim().to_owned()))
    }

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

    /// Of a model that needs only its config.json and the first of `files` that it has.
    pub(super) fn fetch_one_of(&self, name: &str, files: &[&str], control: &Control) -> Result<PathBuf> {
        let cached = self.local(name).map(|(repository, commit)| repository.join("snapshots").join(commit));
        if let Some(folder) = cached
            .filter(|folder| folder.join("config.json").exists() && files.iter().any(|file| folder.join(file).exists()))
        {
            return Ok(folder);
        }
        let snapshot = self.begin(name, control)?;
        let found = snapshot.look_up(files)?;
        snapshot.download(name, &found[..found.len().min(1)], control)?;
        snapshot.finish()
    }

    /// Settles the commit, and fetches config.json.
    fn begin(&self, name: &str, control: &Control) -> Result<Snapshot> {
        let Some((id, revision)) = split_revision(name) else {
            fail!("{name} is neither a folder nor a hub id such as HuggingFaceTB/SmolVLM-256M-Instruct");
        };
        if self.offline {
            fail!(
                "{name} is not in {}, and HF_HUB_OFFLINE is set; unset it to download, or give a folder",
                self.cache.display()
            );
        }
        control.report(format!("Looking up {name}"), 0, 1);
        let client = Client::new(self, id, control);
        let Some(config) = client.look_up(revision, "config.json")? else {
            fail!("{name} is no folder, and no model at {}; check its spelling", self.endpoint);
        };
        let snapshot = Snapshot {
            client,
            repository: self.repository(id),
            commit: config.commit.clone(),
            revision: revision.into(),
        };
        snapshot.download(name, &[config], control)?;
        Ok(snapshot)
    }

    pub(super) fn fetch_as(
        &self,
        name: &str,
        needs_vision: bool,
        free_bytes: u64,
        control: &Control,
    ) -> Result<PathBuf> {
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

/// `owner/name` and its revision, if both are safe to use in paths.
fn split_revision(name: &str) -> Option<(&str, &str)> {
    let (id, revision) = name.split_once('@').unwrap_or((name, "main"));
    let is_word = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_alphanumeric())
            && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
    };
    let (owner, model) = id.split_once('/')?;
    [owner, model, revision].into_iter().all(is_word).then_some((id, revision))
}

/// One commit of one repository, so that files never come from two.
struct Snapshot {
    client: Client,
    repository: PathBuf,
    commit: String,
    /// The branch or commit that was asked for.
    revision: String,
}

impl Snapshot {
    fn finish(self) -> Result<PathBuf> {
        if self.revision != self.commit {
            create_folder(&self.repository.join("refs"))?;
            write_atomically(&self.repository.join("refs").join(&self.revision), self.commit.as_bytes())?;
        }
        Ok(self.folder())
    }

    fn folder(&self) -> PathBuf {
        self.repository.join("snapshots").join(&self.commit)
    }

    /// Those of `names` that exist.
    fn look_up(&self, names: &[impl AsRef<str>]) -> Result<Vec<Remote>> {
        let mut found = Vec::new();
        for name in names.iter().map(AsRef::as_ref) {
            match self.client.look_up(&self.commit, name)? {
                Some(remote) => found.push(remote),
                None => {
                    let absent = self.repository.join(".no_exist").join(&self.commit);
                    create_folder(&absent)?;
                    write_atomically(&absent.join(name), b"")?;
                }
            }
        }
        Ok(found)
    }

    fn download(&self, model: &str, files: &[Remote], control: &Control) -> Result<()> {
        let total: u64 = files.iter().map(|file| file.size).sum();
        let mut finished = 0;
        for file in files {
            let report = |bytes: u64| {
                let stage =
                    format!("Downloading {model}: {} of {}", format_bytes(finished + bytes), format_bytes(total));
                control.report(stage, ((finished + bytes) >> 10) as usize, (total >> 10) as usize);
            };
            let place = self.folder().join(&file.name);
            if !place.exists() {
                create_folder(&self.folder())?;
                download::fetch_blob(&self.client, file, &self.repository, &report, control)?;
                link(&self.repository, &file.etag, &place)?;
            }
            finished += file.size;
        }
        Ok(())
    }
}

fn link(repository: &Path, etag: &str, place: &Path) -> Result<()> {
    use crate::error::Context;
    if place.exists() {
        return Ok(());
    }
    // A link whose blob was deleted.
    let _ = std::fs::remove_file(place);
    #[cfg(unix)]
    if std::os::unix::fs::symlink(Path::new("../../blobs").join(etag), place).is_ok() || place.exists() {
        return Ok(());
    }
    std::fs::rename(repository.join("blobs").join(etag), place).context(|| format!("cannot create {}", place.display()))
}
