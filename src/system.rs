//! Files and memory of the machine.

use crate::error::{Context, Error, Result};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Replaces `path` in one step, so that a crash leaves the old file or the new one.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_pieces_atomically(path, [Ok(bytes)])
}

/// The same for more than fits in memory. An error among the pieces leaves the old file.
pub fn write_pieces_atomically(path: &Path, pieces: impl IntoIterator<Item = Result<impl AsRef<[u8]>>>) -> Result<()> {
    let unwritable = |cause: std::io::Error| {
        let path = path.display();
        let cause = cause.kind();
        Error::Failed(format!("cannot write {path} (check that its folder exists, is writable and has room): {cause}"))
    };
    // Write through a symbolic link, not over it.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.prefix(".leakscope-").tempfile_in(folder.unwrap_or(Path::new("."))).map_err(unwritable)?;
    for piece in pieces {
        file.write_all(piece?.as_ref()).map_err(unwritable)?;
    }
    if let Ok(old) = target.metadata() {
        file.as_file().set_permissions(old.permissions()).map_err(unwritable)?;
    }
    file.as_file().sync_all().map_err(unwritable)?;
    file.persist(target).map(drop).map_err(|failure| unwritable(failure.error))
}

pub fn create_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).context(|| format!("cannot create the folder {}", path.display()))
}

pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).context(|| format!("cannot read {}", path.display()))
}

/// The path in a `file://` address. Escapes such as `%20` are left as they are.
pub fn path_in_address(address: &str) -> Option<&str> {
    let rest = address.strip_prefix("file://")?;
    let path = rest.strip_prefix("localhost").filter(|path| path.starts_with('/')).unwrap_or(rest);
    let has_drive = matches!(path.as_bytes(), [b'/', letter, b':', ..] if letter.is_ascii_alphabetic());
    Some(if has_drive { &path[1..] } else { path })
}

/// An environment variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn cache_folder() -> Option<PathBuf> {
    variable("LEAKSCOPE_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("leakscope")))
}

pub fn config_folder() -> Option<PathBuf> {
    variable("LEAKSCOPE_CONFIG").map(PathBuf::from).or_else(|| Some(dirs::config_dir()?.join("leakscope")))
}

/// Memory that can be had without swapping, within a container's limit. Unknown counts as plenty.
pub fn free_memory_bytes() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let container = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    // On macOS, sysinfo's figure takes compressed pages off those that are free, although they were never among them.
    let unused = if cfg!(target_os = "macos") { system.total_memory().saturating_sub(system.used_memory()) } else { 0 };
    match system.available_memory().max(unused) {
        0 => u64::MAX,
        free => free.min(container.unwrap_or(u64::MAX)),
    }
}

/// Decimal units, as the hub shows them.
pub fn format_bytes(bytes: u64) -> String {
    match bytes as f64 {
        bytes if bytes >= 1e9 => format!("{:.1} GB", bytes / 1e9),
        bytes if bytes >= 1e6 => format!("{:.0} MB", bytes / 1e6),
        bytes => format!("{:.0} kB", (bytes / 1e3).ceil()),
    }
}

/// In lower case, and empty if it has none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Such as "1 row" or "2 rows".
pub fn counted(count: usize, noun: &str) -> String {
    match count {
        1 => format!("1 {noun}"),
        _ if noun.ends_with('s') => format!("{count} {noun}es"),
        _ => format!("{count} {noun}s"),
    }
}

#[test]
fn an_address_gives_its_path_on_any_system() {
    for (address, path) in
        [("file:///C:/a b.png", "C:/a b.png"), ("file:///a.png", "/a.png"), ("file://localhost/a.png", "/a.png")]
    {
        assert_eq!(path_in_address(address), Some(path));
    }
    assert_eq!(path_in_address("C:/a.png"), None);
}
