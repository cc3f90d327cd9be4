//! Data sets as users download them, read one row at a time. See docs/data-sets.md.

mod benchmarks;
mod case;
mod clip_key;
mod discover;
mod files;
mod formats;
mod layout;
mod open;
mod record;
mod rows;
mod sheet;
mod text_file;
mod video;

pub use case::{Answer, Case, Pair, Question, Row};
pub use files::{Dataset, EXTENSIONS};
pub use layout::Layout;
pub use record::GUARDED_BRACE;
pub use text_file::read_text;
pub use video::check_ffmpeg;
