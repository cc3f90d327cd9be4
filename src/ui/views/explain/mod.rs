//! Why a word was chosen: its route, margin, attention and pixels.

pub mod attention;
pub mod margin;
pub mod pixels;
pub mod trace;
pub mod trace_map;
