//! What the open view drew in the last frame. Export writes this, so a file cannot differ from the screen.

use crate::figure::{Chart, Figure};
use crate::report::CommandLine;

#[derive(Default)]
pub struct Sheet {
    pub figure: Figure,
    /// The commands that reproduce the figure.
    pub commands: Vec<CommandLine>,
    /// Some of the figure is out of date.
    pub is_stale: bool,
}

impl Sheet {
    pub fn add(&mut self, name: &'static str, chart: impl Chart + 'static) {
        self.extend(Figure::default().with(name, chart));
    }

    pub fn extend(&mut self, figure: Figure) {
        self.figure.panels.extend(figure.panels);
    }
}
