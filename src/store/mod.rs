//! Run files and workspaces.

mod archive;
mod examples;
mod manifest;
mod origins;
mod plotted;
mod run;
mod run_file;
mod steps;
mod studies;
mod view;
mod workspace;

pub use examples::RecordedExample;
pub use run::{OtherAnswer, Run};
pub use run_file::EXTENSION;
pub use steps::StoredStep;
pub use studies::{ControlsRun, Studies};
pub use view::{Pin, PinnedVerdict, PinnedWord, Selection, View};
pub use workspace::{Workspace, WorkspaceInputs};
