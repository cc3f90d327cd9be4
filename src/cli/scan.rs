//! `leakscope scan`

use super::args::{ForceArgument, RunArguments, SystemArgument};
use super::terminal::{Terminal, one_line, table};
use crate::batch::scan::{Scan, ScanRequest, ScannedPair};
use crate::error::Result;
use crate::method::share_text;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// The readable form lists this many pairs.
const LISTED_PAIRS: usize = 20;

#[derive(clap::Args)]
pub struct ScanArguments {
    /// A folder of photos
    folder: PathBuf,
    /// The folder for the results; run the same command again to resume
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    force: ForceArgument,
    /// The most pairs to try [default: each photo with its nearest and its farthest]
    #[arg(long, value_name = "N")]
    pairs: Option<NonZeroUsize>,
    #[command(flatten)]
    system: SystemArgument,
    #[command(flatten)]
    run: RunArguments,
}

pub fn run(ScanArguments { folder, out, force, pairs, system, run }: &ScanArguments) -> Result<()> {
    run.refuse_remote("scan")?;
    let files = Scan::files_in(out, force.replace())?;
    let request = ScanRequest {
        folder: folder.clone(),
        out: out.clone(),
        pairs: pairs.map(NonZeroUsize::get),
        system: system.system.clone(),
    };
    let terminal = Terminal::new();
    let scanner = request.prepare(&terminal.control)?;
    let (mut client, defaults) = run.open(&terminal)?;
    let settings = run.choices().resolve(&defaults)?;
    let scan = scanner.run(client.here()?.session(&terminal.control)?, &settings, &terminal.control)?;
    scan.write_page(&files)?;
    terminal.finish(if run.json { scan.json().to_string() } else { readable(&scan) })
}

fn readable(scan: &Scan) -> String {
    let row = |ScannedPair { candidate, leak, answers }: &ScannedPair| {
        let share = share_text(leak.share());
        let [first, second] = candidate.photos.map(|photo| scan.name(photo));
        let words: Vec<&str> = answers.iter().flat_map(|answer| &answer.leaked_words).map(String::as_str).collect();
        vec![share, first, second, candidate.distance.to_string(), words.join(", ")]
    };
    let header = ["L", "first", "second", "pair", "leaked words"].map(String::from).to_vec();
    let rows: Vec<Vec<String>> = [header].into_iter().chain(scan.pairs.iter().take(LISTED_PAIRS).map(row)).collect();
    let skipped: String = scan.bad_photos().iter().map(|cause| format!("Skipped: {}\n", one_line(cause))).collect();
    format!(
        "{skipped}{}\n\n{}\n\n{}\n{} has the pairs with thumbnails. Open {} in the window to look into one.",
        scan.summary(),
        table(&rows, 5),
        Scan::HOW_TO_READ,
        scan.folder.join(Scan::PAGE_NAME).display(),
        scan.folder.display()
    )
}
