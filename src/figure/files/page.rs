//! The sizes of a figure on paper.

use serde::{Deserialize, Serialize};

/// At this scale the body's type is 7.6 pt, and the smallest about 6.
pub const POINTS_PER_INCH: f32 = 123.0;
pub const PAGE_MARGIN: f32 = 4.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Width {
    #[strum(to_string = "1")]
    OneColumn,
    #[default]
    #[strum(to_string = "2")]
    TwoColumns,
}

impl Width {
    pub fn name(self) -> &'static str {
        match self {
            Self::OneColumn => "One column",
            Self::TwoColumns => "Two columns",
        }
    }

    /// The width of a column, or of both, on a usual two-column page.
    pub fn inches(self) -> f32 {
        match self {
            Self::OneColumn => 3.25,
            Self::TwoColumns => 6.75,
        }
    }

    /// The width that the charts have.
    pub fn inner_points(self) -> f32 {
        self.inches() * POINTS_PER_INCH - 2.0 * PAGE_MARGIN
    }
}
