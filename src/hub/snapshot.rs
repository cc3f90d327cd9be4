//! One commit of one repository in the cache, and the downloads that fill it.

use super::client::{Client, Lookup, Remote};
use super::settings::Hub;
use crate::control::Control;
use crate::error::{Result, fail};
use crate::system::{create_folder, format_bytes, write_atomically};
use std::path::PathBuf;

impl Hub {
    fn repository(&self, id: &str) -> PathBuf {
        self.cache.join(format!("models--{}", id.replace('/', "--")))
    }

    /// The repository and commit that `name` stands for in the cache. `ID@COMMIT` names a revision.
    pub fn local(&self, name: &str) -> Option<(PathBuf, String)> {
        let (id, revision) = split_revision(name)?;
        let commit =
            std::fs::read_to_string(self.repository(id).join("refs").join(revision)).unwrap_or(revision.to_owned());
        Some((self.repository(id), commit.trim().to_owned()))
    }

    /// The snapshot folder of a model that needs only its config.json and the first of `files` that it has.
    pub fn fetch_one_of(&self, name: &str, files: &[&str], control: &Control) -> Result<PathBuf> {
        let cached = self.local(name).map(|(repository, commit)| repository.join("snapshots").join(commit));
        if let Some(folder) = cached
            .filter(|folder| folder.join("config.json").exists() && files.iter().any(|file| folder.join(file).exists()))
        {
            return Ok(folder);
        }
        let snapshot = self.begin(name, control)?;
        let found = snapshot.look_up(files)?;
        snapshot.download(name, &found[..found.len().min(1)])?;
        snapshot.finish()
    }

    /// Settles the commit, and fetches config.json.
    pub fn begin(&self, name: &str, control: &Control) -> Result<Snapshot> {
        let Some((id, revision)) = split_revision(name) else {
            let advice = if name.starts_with('~') { "; only a shell expands ~, so give the whole path" } else { "" };
            fail!("{name} is neither a folder nor a hub id such as HuggingFaceTB/SmolVLM-256M-Instruct{advice}");
        };
        if self.offline {
            fail!(
                "{name} is not in {}, and HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set; unset it to download, or give a folder",
                self.cache.display()
            );
        }
        control.report(format!("Looking up {name}"), 0, 1);
        let client = Client::new(self, id, control);
        let Lookup::Found(config) = client.look_up(revision, "config.json")? else {
            fail!("{name} is no folder, and no model at {}; check its spelling", self.endpoint);
        };
        let snapshot = Snapshot {
            client,
            repository: self.repository(id),
            commit: config.commit.clone(),
            revision: revision.into(),
        };
        snapshot.download(name, &[config])?;
        Ok(snapshot)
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
pub struct Snapshot {
    client: Client,
    repository: PathBuf,
    commit: String,
    /// The branch or commit that was asked for.
    revision: String,
}

impl Snapshot {
    pub fn finish(self) -> Result<PathBuf> {
        if self.revision != self.commit {
            create_folder(&self.repository.join("refs"))?;
            write_atomically(&self.repository.join("refs").join(&self.revision), self.commit.as_bytes())?;
        }
        Ok(self.folder())
    }

    pub fn folder(&self) -> PathBuf {
        self.repository.join("snapshots").join(&self.commit)
    }

    /// The files among `names` that exist.
    pub fn look_up(&self, names: &[impl AsRef<str>]) -> Result<Vec<Remote>> {
        let mut found = Vec::new();
        for name in names.iter().map(AsRef::as_ref) {
            match self.client.look_up(&self.commit, name)? {
                Lookup::Found(remote) => found.push(remote),
                Lookup::PerhapsAbsent => {}
                Lookup::Absent => {
                    let absent = self.repository.join(".no_exist").join(&self.commit);
                    create_folder(&absent)?;
                    write_atomically(&absent.join(name), b"")?;
                }
            }
        }
        Ok(found)
    }

    pub fn download(&self, model: &str, files: &[Remote]) -> Result<()> {
        let total: u64 = files.iter().map(|file| file.size).sum();
        let mut finished = 0;
        for file in files {
            let report = |bytes: u64| {
                let stage =
                    format!("Downloading {model}: {} of {}", format_bytes(finished + bytes), format_bytes(total));
                self.client.control.report(stage, ((finished + bytes) >> 10) as usize, (total >> 10) as usize);
            };
            let place = self.folder().join(&file.name);
            if !place.exists() {
                create_folder(&self.folder())?;
                self.client.fetch_file(file, &self.repository, &place, &report)?;
            }
            finished += file.size;
        }
        Ok(())
    }
}
