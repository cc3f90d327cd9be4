//! How `leakscope serve` is started on another machine. Only the command line and the user's settings can name this.

use crate::error::{Result, misuse};
use serde::{Deserialize, Serialize};
use std::process::Command;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remote {
    /// A destination of `ssh`.
    Host(String),
    /// A line for this machine's shell.
    Command(String),
}

impl Remote {
    pub fn check(&self) -> Result<()> {
        let is_foreign = |letter: char| !letter.is_alphanumeric() && !"@.-_:/[]%+,".contains(letter);
        match self {
            Self::Host(host) if host.is_empty() || host.starts_with('-') || host.contains(is_foreign) => {
                misuse!(
                    "{host:?} is no host; give a name such as user@server, or a remote command if ssh needs options"
                )
            }
            Self::Command(line) if line.trim().is_empty() => {
                misuse!("the remote command is empty; give a line such as: ssh login srun --gpus=1 leakscope serve")
            }
            _ => Ok(()),
        }
    }

    /// What messages call it.
    pub fn place(&self) -> &str {
        match self {
            Self::Host(host) => host,
            Self::Command(_) => "the remote machine",
        }
    }

    /// The flag that asks for it, with its value.
    pub fn flag(&self) -> (&'static str, &str) {
        match self {
            Self::Host(host) => ("remote", host),
            Self::Command(line) => ("remote-command", line),
        }
    }

    pub(super) fn command(&self) -> Command {
        match self {
            Self::Host(host) => {
                let mut ssh = Command::new("ssh");
                ssh.args(["-T", host, "leakscope", "serve"]);
                ssh
            }
            Self::Command(line) => shell(line),
        }
    }

    /// Why it ended before the greeting, and what to do.
    pub(super) fn diagnosis(&self, exit_code: Option<i32>, printed: &str) -> String {
        /// The exit codes for a missing program, of a POSIX shell and of cmd.
        const NOT_FOUND: [i32; 2] = [127, 9009];
        const SSH_FAILED: i32 = 255;
        // A CUDA build on a machine without the driver ends with the same code.
        let is_missing =
            exit_code.is_some_and(|code| NOT_FOUND.contains(&code)) && !printed.contains("shared libraries");
        match self {
            Self::Host(host) if is_missing => format!(
                "leakscope is not on the PATH that ssh gets there; install it, or give its place in a remote command, \
                 such as: ssh {host} .cargo/bin/leakscope serve"
            ),
            Self::Host(host) if exit_code == Some(SSH_FAILED) => {
                format!("ssh failed; check that `ssh {host}` works in a terminal")
            }
            Self::Host(host) => {
                format!("leakscope did not start there; try `ssh {host} leakscope doctor` in a terminal")
            }
            Self::Command(_) if is_missing => {
                "a program in the remote command was not found; install it, or give its whole path".into()
            }
            Self::Command(_) => {
                "the remote command ended without starting `leakscope serve`; try it in a terminal".into()
            }
        }
    }
}

#[cfg(not(windows))]
fn shell(line: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", line]);
    shell
}

/// cmd has its own rules for quotes. With /S it drops the outer pair, and leaves the rest alone.
#[cfg(windows)]
fn shell(line: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut shell = Command::new("cmd");
    shell.raw_arg(format!("/D /S /C \"{line}\""));
    shell
}
