//! Each view's charts, described once. The window draws them, and files hold them.

mod answers;
mod attention;
mod chain;
mod controls;
mod distribution;
mod leakage;
mod margin;
mod matrix;
mod of_run;
mod pins;
mod question;
mod scan;
mod scores;
mod sweep;
mod synthesis;
mod tiles;
mod trace;
mod trace_map;

pub use answers::{Answer, answers_chart, answers_key, finding_chart, part_summary, sampling_chart};
pub use attention::attention_chart;
pub use chain::{chain_heading, chain_result, chain_step};
pub use controls::controls_figure;
pub use distribution::{Scale, StepView, TABLE_ROWS, WatchedWord};
pub use leakage::{L_HELP, captions_chart, leakage_chart, leakage_heading, questions_chart};
pub use margin::margin_chart;
pub use matrix::matrix_figure;
pub use of_run::{checked_figure, figure_of, pair_figure, traced_figure};
pub use pins::pin_chart;
pub use question::{images_figure, question_figure, settings_figure};
pub use scan::{scan_heading, scanned_pair};
pub use scores::{further_tables, scores_figure};
pub use sweep::{cell_chart, sweep_figure};
pub use synthesis::{Graph, record_chart, synthesis_heading};
pub use tiles::Tiles;
pub use trace::{BlockTest, cut_reply_chart, lens_chart, regions_chart, trace_heading};
pub use trace_map::TraceMap;
