//! Where the user left off: what was typed, which may be ahead of the results, and the run on screen.

use super::archive::{Archive, listed, pack};
use super::manifest::{StoredImage, damaged};
use super::run::Run;
use super::view::{Pin, View};
use crate::analysis::{Captions, PartImage, Request};
use crate::error::{Context, Result, fail};
use crate::method::MethodSpec;
use crate::model::{ModelSpec, OtherModel};
use crate::picture::{MAX_PICTURES, Picture};
use crate::private;
use crate::system::read_file;
use serde::{Deserialize, Serialize};
use std::io::Cursor;
use std::path::{Path, PathBuf};

/// Version 3 added the views of the audit, of teaching and of heads, and a second model.
const VERSION: u64 = 3;
const HEADER: &str = "workspace.json";
const INPUTS: &str = "desk.json";
const RUN: &str = "run.leakscope";

/// All that the user has entered.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WorkspaceInputs {
    pub model: ModelSpec,
    pub request: Request,
    /// The forced start came with a data set's row.
    pub borrows_start: bool,
    pub asked: Option<Vec<usize>>,
    #[serde(default)]
    pub part_images: Vec<PartImage>,
    pub watched: Vec<String>,
    pub methods: Vec<MethodSpec>,
    #[serde(default)]
    pub other_model: Option<OtherModel>,
    pub captions: Captions,
    pub pair: [usize; 2],
    pub pins: Vec<Pin>,
    pub view: View,
    /// Data sets, results, scans and syntheses that were open.
    pub folders: Vec<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct Workspace {
    /// `None` for the run that a crash of an earlier release left.
    pub inputs: Option<WorkspaceInputs>,
    pub run: Option<Run>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u64,
    title: String,
    /// The images that the run lacks.
    images: Vec<StoredImage>,
}

impl WorkspaceInputs {
    fn is_well_formed(&self) -> bool {
        let images = self.request.pictures.len();
        images <= MAX_PICTURES
            && self.asked.iter().flatten().all(|&image| image < images)
            && self.part_images.iter().all(|own| own.image < images)
            && self.captions.fit(images)
            && self.request.settings.check().is_ok()
            && self.methods.iter().all(|spec| spec.check().is_ok())
    }

    pub fn save(&self, run: Option<&Run>, path: &Path) -> Result<()> {
        let pictures = &self.request.pictures;
        let mut others = pictures.clone();
        others.retain(|picture| run.is_none_or(|run| !run.comparison.request.pictures.contains(picture)));
        let names: Vec<&str> = pictures.iter().map(|picture| picture.name.as_str()).collect();
        let title = format!("{} ({})", self.request.prompt.trim(), names.join(", "));
        let header = serde_json::to_vec(&Header { version: VERSION, title, images: listed(&others) });
        let [header, inputs] = [header, serde_json::to_vec(self)].map(|json| json.context(|| "cannot encode it"));
        let (header, inputs, run) = (header?, inputs?, run.map(Run::to_bytes).transpose()?);
        let mut entries = vec![(HEADER, &header[..]), (INPUTS, &inputs[..])];
        entries.extend(run.as_deref().map(|run| (RUN, run)));
        private::write(path, &pack(&entries, others.iter().map(|picture| &picture.file[..]))?)
    }
}

impl Workspace {
    /// A workspace's prompt and its images' names, without reading the rest.
    pub fn title(path: &Path) -> Option<String> {
        let header = Archive::new(std::fs::File::open(path).ok()?).ok()?.entry(HEADER).ok()?;
        Some(serde_json::from_slice::<Header>(&header).ok()?.title)
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file = read_file(path)?;
        let mut archive = Archive::new(Cursor::new(&file))?;
        if !archive.has(HEADER) {
            return Ok(Self { inputs: None, run: Some(Run::from_bytes(&file)?) });
        }
        let header: serde_json::Value = serde_json::from_slice(&archive.entry(HEADER)?).map_err(damaged)?;
        if header["version"].as_u64() > Some(VERSION) {
            fail!("it is from a newer leakscope; update leakscope");
        }
        let run = archive.has(RUN).then(|| Run::from_bytes(&archive.entry(RUN)?)).transpose()?;
        let mut pictures = archive.pictures(Header::deserialize(header).map_err(damaged)?.images)?;
        pictures.extend(run.iter().flat_map(|run| run.comparison.request.pictures.clone()));
        let inputs = archive.entry(INPUTS)?;
        let inputs: WorkspaceInputs = Picture::among(&pictures, || serde_json::from_slice(&inputs)).map_err(damaged)?;
        if !inputs.is_well_formed() {
            return Err(damaged("its settings do not fit its images"));
        }
        Ok(Self { inputs: Some(inputs), run })
    }
}
