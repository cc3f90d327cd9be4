//! A figure: charts in named panels, one under the other.

use super::canvas::Canvas;
use std::sync::Arc;

const GAP: f32 = 10.0;

/// One thing that a chart shows, as a line of its CSV.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Value {
    pub row: String,
    pub column: String,
    /// Unrounded.
    pub number: Option<f64>,
    /// As the chart prints it.
    pub shown: String,
    pub detail: String,
}

impl Value {
    pub fn new(row: &str, column: &str, number: Option<f64>, shown: &str) -> Self {
        Self { row: row.into(), column: column.into(), number, shown: shown.into(), detail: String::new() }
    }
}

/// The shortest decimal that is this f32, without the noise of widening it.
pub fn widened(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(f64::NAN)
}

pub trait Chart: Send + Sync {
    /// Draws within the canvas's width, whatever that is.
    fn draw(&self, canvas: &mut Canvas);

    fn values(&self) -> Vec<Value>;
}

#[derive(Clone)]
pub struct Panel {
    /// What a user chooses the panel by. Several may share one.
    pub name: &'static str,
    pub chart: Arc<dyn Chart>,
}

#[derive(Clone, Default)]
pub struct Figure {
    pub panels: Vec<Panel>,
}

impl Figure {
    pub fn with(self, name: &'static str, chart: impl Chart + 'static) -> Self {
        self.with_any(name, Some(chart))
    }

    pub fn with_any(mut self, name: &'static str, chart: Option<impl Chart + 'static>) -> Self {
        self.panels.extend(chart.map(|chart| Panel { name, chart: Arc::new(chart) }));
        self
    }

    pub fn and(mut self, more: Self) -> Self {
        self.panels.extend(more.panels);
        self
    }

    /// The panels' names, each once, from the top.
    pub fn names(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        for panel in &self.panels {
            names.extend(Some(panel.name).filter(|name| !names.contains(name)));
        }
        names
    }

    pub fn only(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        Self { panels: self.panels.iter().filter(|panel| is_kept(panel.name)).cloned().collect() }
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let mut previous = None;
        for panel in &self.panels {
            canvas.y += previous.map_or(0.0, |name| if name == panel.name { 3.0 } else { GAP });
            panel.chart.draw(canvas);
            previous = Some(panel.name);
        }
    }
}
