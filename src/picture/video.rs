//! A video's frames, through ffmpeg.

use crate::error::{Context, Result, fail};
use crate::system::extension;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Output, Stdio};

const EXTENSIONS: [&str; 9] = ["mp4", "m4v", "mov", "mkv", "webm", "avi", "mpg", "mpeg", "wmv"];

pub fn is_video(path: &Path) -> bool {
    EXTENSIONS.contains(&extension(path).as_str())
}

fn run(command: &mut Command) -> Result<Output> {
    command.stdin(Stdio::null()).output().context(|| "videos need ffmpeg; install it and put it on the PATH")
}

pub fn check_ffmpeg() -> Result<()> {
    run(Command::new("ffmpeg").arg("-version")).map(drop)
}

pub struct Video<'a>(pub &'a Path);

impl Video<'_> {
    fn ffmpeg(&self, before: &[&str], after: &[&str]) -> Result<Output> {
        // A file's name must not be taken for an address, nor a playlist in it be followed to one.
        let mut input = OsString::from("file:");
        input.push(self.0);
        run(Command::new("ffmpeg")
            .args(["-hide_banner", "-protocol_whitelist", "file"])
            .args(before)
            .arg("-i")
            .arg(input)
            .args(after))
    }

    /// In seconds.
    pub fn duration(&self) -> Result<f64> {
        let description = String::from_utf8_lossy(&self.ffmpeg(&[], &[])?.stderr).into_owned();
        let clock = description.split("Duration: ").nth(1).and_then(|rest| rest.split(',').next());
        let add_part = |total: f64, part: &str| Some(60.0 * total + part.parse::<f64>().ok()?);
        let Some(seconds) = clock.and_then(|clock| clock.split(':').try_fold(0.0, add_part)) else {
            fail!("ffmpeg cannot read {}: {}", self.0.display(), description.lines().last().unwrap_or_default());
        };
        Ok(seconds)
    }

    fn png(&self, seeking: &[&str], filter: &[&str]) -> Result<Vec<u8>> {
        Ok(self
            .ffmpeg(seeking, &[filter, &["-frames:v", "1", "-f", "image2pipe", "-c:v", "png", "-"]].concat())?
            .stdout)
    }

    /// The first frame that starts at `time` or later, as a PNG file. Empty if there is none.
    pub fn frame_from(&self, time: f64) -> Result<Vec<u8>> {
        self.png(&["-ss", &format!("{time:.4}")], &[])
    }

    /// The frame that a player shows at `time`, as a PNG file.
    pub fn frame_at(&self, time: f64) -> Result<Vec<u8>> {
        let png = self.png(&["-noaccurate_seek", "-ss", &format!("{time:.4}")], &["-vf", "fps=1000:start_time=0"])?;
        if png.is_empty() {
            fail!("it shows no frame at {time:.2} s; choose an earlier time");
        }
        Ok(png)
    }
}
