//! `--remote` through the system's ssh, to an sshd of the test's own on loopback.

use super::*;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

struct Sshd {
    process: Child,
    /// With an `ssh` that knows this server as `gpu`.
    search_path: String,
}

impl Sshd {
    /// Its sessions find programs in `programs`.
    fn start(folder: &Path, programs: &Path) -> Self {
        let here = folder.display();
        for key in ["host-key", "user-key"] {
            stdout(
                Command::new("ssh-keygen")
                    .args(["-q", "-t", "ed25519", "-N", "", "-f", key])
                    .current_dir(folder)
                    .output()
                    .unwrap(),
            );
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {here}/host-key\nAuthorizedKeysFile {here}/user-key.pub\n\
             StrictModes no\nPasswordAuthentication no\nPidFile none\nBanner {here}/banner\n\
             SetEnv PATH={}:/usr/bin:/bin LEAKSCOPE_CACHE={here}/far-cache HOME={here}\n",
            programs.display()
        );
        let client = format!(
            "Host gpu\nHostName 127.0.0.1\nPort {port}\nIdentityFile {here}/user-key\nIdentitiesOnly yes\nBatchMode yes\n\
             UserKnownHostsFile {here}/known\nStrictHostKeyChecking accept-new\nRequestTTY force\n"
        );
        let ssh = format!("#!/bin/sh\nexec /usr/bin/ssh -F {here}/ssh_config \"$@\"\n");
        let banner = "Authorised users only.\n".into();
        for (name, text) in [("sshd_config", server), ("ssh_config", client), ("ssh", ssh), ("banner", banner)] {
            std::fs::write(folder.join(name), text).unwrap();
        }
        std::fs::set_permissions(folder.join("ssh"), PermissionsExt::from_mode(0o755)).unwrap();
        // As root it wants this folder, which its service would make.
        let _ = std::fs::create_dir("/run/sshd");
        let process =
            Command::new("/usr/sbin/sshd").arg("-D").arg("-f").arg(folder.join("sshd_config")).spawn().unwrap();
        let sshd = Self { process, search_path: format!("{here}:/usr/bin:/bin") };
        let start = Instant::now();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(start.elapsed() < Duration::from_secs(30), "sshd did not start");
            std::thread::sleep(Duration::from_millis(20));
        }
        sshd
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn programs() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_leakscope")).parent().unwrap()
}

#[test]
#[ignore = "needs openssh-server"]
fn results_over_ssh_equal_local_ones() {
    let folder = tempfile::tempdir().unwrap();
    let sshd = Sshd::start(folder.path(), programs());
    let remote = outputs(folder.path(), &["--remote", "gpu"], |command| _ = command.env("PATH", &sshd.search_path));
    assert!(folder.path().join("far-cache/encodings").exists() && !folder.path().join("cache").exists());
    assert_eq!(remote, outputs(folder.path(), &[], |_| {}));
}

#[test]
#[ignore = "needs openssh-server"]
fn a_missing_program_and_a_dead_host_over_ssh_name_their_remedy() {
    let folder = tempfile::tempdir().unwrap();
    let sshd = Sshd::start(folder.path(), Path::new("/nowhere"));
    let mut models = command(folder.path(), &["models", "--remote", "gpu"]);
    models.env("PATH", &sshd.search_path);
    let mut failure = || String::from_utf8(models.output().unwrap().stderr).unwrap();
    let missing = failure();
    assert!(missing.contains("cannot connect to gpu: leakscope is not on the PATH"), "{missing}");
    drop(sshd);
    let dead = failure();
    assert!(dead.contains("check that `ssh gpu` works") && dead.contains("Connection refused"), "{dead}");
}

#[test]
#[ignore = "needs openssh-server"]
fn a_link_cut_over_ssh_ends_the_server_and_can_be_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let _sshd = Sshd::start(folder.path(), programs());
    let here = folder.path().display();
    let mut client =
        far(&format!("echo $$ > {here}/pid; exec {here}/ssh -T gpu 'echo $$ > {here}/far-pid; exec leakscope serve'"));
    let long = request().with(request().settings.with_length(8000));
    let mut cut = |partial: &Comparison| {
        if partial.steps.len() == 3 {
            kill_server(folder.path());
        }
    };
    assert_says(client.answer(&long.into(), &Control::default(), &mut cut), &["was lost"]);
    let server = format!("/proc/{}/exe", std::fs::read_to_string(folder.path().join("far-pid")).unwrap().trim());
    let start = Instant::now();
    while Path::new(&server).exists() {
        assert!(start.elapsed() < Duration::from_secs(60), "the server outlived its pipe");
        std::thread::sleep(Duration::from_millis(20));
    }
    let again = client.ask(&request(), &Control::default()).unwrap();
    assert_eq!(again.tokens(), compare(&mut session("smolvlm"), &request()).tokens());
}
