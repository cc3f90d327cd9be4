//! The tabs.

#[derive(Debug, Clone, Copy, Default, PartialEq, strum::Display, strum::VariantArray)]
pub enum Tab {
    #[default]
    Compare,
    Trace,
    Explain,
    Leakage,
    Sweep,
    Controls,
    #[strum(to_string = "Data set")]
    DataSet,
    Chain,
}
