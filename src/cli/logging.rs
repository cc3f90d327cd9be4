//! The log, for bug reports.

use super::terminal::one_line;
use log::LevelFilter;
use std::io::Write;

/// Logs to stderr if the user asked for it, by `--verbose` or by `RUST_LOG`.
pub fn start(level: LevelFilter) {
    let mut logger = env_logger::Builder::new();
    logger.filter_level(LevelFilter::Off).filter_module("leakscope", level).parse_default_env();
    logger.format(|out, record| {
        let time = chrono::Local::now().format("%H:%M:%S%.3f");
        writeln!(out, "{time} {} {}: {}", record.level(), record.target(), one_line(&record.args().to_string()))
    });
    logger.init();
    log::info!("leakscope {} on {} {}", env!("CARGO_PKG_VERSION"), std::env::consts::OS, std::env::consts::ARCH);
}
