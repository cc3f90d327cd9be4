//! What the window knows: the user's entries, the model's work, and what is on screen.

pub mod editor;
pub mod inputs;
pub mod methods;
pub mod notices;
pub mod opening;
pub mod preferences;
pub mod runner;
pub mod screen;
pub mod shown;
pub mod studies;
pub mod updates;
pub mod whole;
