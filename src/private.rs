//! What leakscope writes unasked: settings, workspaces, receipts and encodings. Only their owner may read them.
//! On Windows, the folders of a user's profile see to that.

use crate::error::Result;
use crate::system::{self, Readers, TEMPORARY_PREFIX, cache_folder, config_folder, entries, write_pieces_atomically};
use std::path::{Path, PathBuf};

pub const SETTINGS_FILE: &str = "settings.json";
pub const UNREAD_SETTINGS_FILE: &str = "settings.unread.json";
pub const RECEIPTS_FILE: &str = "written.txt";
pub const WORKSPACES_FOLDER: &str = "recovery";
pub const ENCODINGS_FOLDER: &str = "encodings";
const OWN_ENTRIES: [&str; 5] =
    [SETTINGS_FILE, UNREAD_SETTINGS_FILE, RECEIPTS_FILE, WORKSPACES_FOLDER, ENCODINGS_FOLDER];

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_pieces_atomically(path, [Ok(bytes)], Readers::Owner)
}

/// Creates `entry`'s parent, which is the folder of the settings or of the cache, and makes what it holds private.
pub fn create_parent(entry: &Path) -> Result<()> {
    let parent = entry.parent().unwrap_or(entry);
    system::create_folder(parent).map(|()| tighten(parent))
}

/// Creates `WORKSPACES_FOLDER` or `ENCODINGS_FOLDER`.
pub fn create_folder(folder: &Path) -> Result<()> {
    system::create_folder(folder)?;
    create_parent(folder)
}

/// Earlier releases left these folders open to other users.
pub fn tighten_own_folders() {
    for folder in [config_folder(), cache_folder()].iter().flatten() {
        tighten(folder);
    }
}

fn tighten(folder: &Path) {
    for own in OWN_ENTRIES.map(|name| folder.join(name)) {
        if close_to_others(&own) {
            for file in entries(&own) {
                close_to_others(&file);
            }
        }
    }
    // A variable may name a folder that serves others too, such as /tmp. There only our entries are closed.
    let is_own = |entry: PathBuf| {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        OWN_ENTRIES.contains(&&*name) || name.starts_with(TEMPORARY_PREFIX)
    };
    if folder.ends_with("leakscope") || entries(folder).all(is_own) {
        close_to_others(folder);
    }
}

/// Returns whether `path` was open. A folder with the sticky bit is meant to be shared.
#[cfg(unix)]
fn close_to_others(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    const STICKY: u32 = 0o1000;
    let mode = path.metadata().map_or(0, |file| file.permissions().mode());
    let is_open = mode & 0o077 != 0 && mode & STICKY == 0;
    is_open && std::fs::set_permissions(path, PermissionsExt::from_mode(mode & !0o077)).is_ok()
}

#[cfg(not(unix))]
fn close_to_others(_: &Path) -> bool {
    false
}
