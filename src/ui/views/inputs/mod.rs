//! The panel on the left: images, prompt, method and settings.

pub mod enlarged;
pub mod examples;
pub mod fetch;
pub mod images;
pub mod method_menu;
mod pages;
pub mod recipe;
pub mod settings;
pub mod sidebar;
pub mod sliders;
