//! The thread for files, dialogs and the clipboard, and what the window keeps between starts.

pub mod files;
pub mod folders;
pub mod keeping;
pub mod paths;
pub mod tasks;
pub mod workspaces;
