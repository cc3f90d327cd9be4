//! Why a word was chosen: its route, heads, margin, attention and pixels.

pub mod attention;
pub mod heads;
pub mod margin;
pub mod pixels;
pub mod trace;
pub mod trace_map;
