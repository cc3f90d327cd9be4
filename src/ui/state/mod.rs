//! What the window knows: the user's entries, the model's work, and what is on screen.

mod editor;
mod inputs;
mod methods;
mod notices;
mod opening;
mod preferences;
mod runner;
mod screen;
mod server;
mod shown;
mod starts;
mod studies;
mod updates;
mod whole;

pub use editor::Editor;
pub use inputs::CaptionOf;
pub use methods::in_rows;
pub use notices::{Notices, Topic};
pub use preferences::{Preferences, storable};
pub use runner::{Runner, RunningStudy, Study};
pub use screen::Screen;
pub use server::Server;
pub use whole::State;
