//! The thread for files, dialogs and the clipboard, and what the window keeps between starts.

mod files;
mod folders;
mod keeping;
mod paths;
mod tasks;
mod workspaces;

pub use files::{Files, PREVIEWS_OF_A_ROW};
pub use folders::{Contents, PairedAudits, Scores, TeachingFolder};
pub use keeping::Keeper;
pub use paths::typed_paths;
pub use tasks::{Dialog, DiskTask, Event, Occasion, Origin, PreviewOfData, Work, Writable};
