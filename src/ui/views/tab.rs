//! The tabs.


#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Tab {
    #[default]
    Compare,
    Explain,
    Leakage,
    Sweep,
    Controls,
    DataSet,
    Chain,
}

impl Tab {
    pub const ALL: [Self; 7] =
        [Self::Compare, Self::Explain, Self::Leakage, Self::Sweep, Self::Controls, Self::DataSet, Self::Chain];

    pub fn name(self) -> &'static str {
        ["Compare", "Explain", "Leakage", "Sweep", "Controls", "Data set", "Chain"][self as usize]
    }
}
