//! A folder for each family of models, and the registry that names them.

mod internvl;
mod onevision;
mod qwen;
mod smolvlm;
mod text_only;
mod vit;

pub use internvl::InternVl;
pub use onevision::OneVision;
pub use qwen::QwenVl;
pub use smolvlm::SmolVlm;
pub use text_only::{KINDS, TextOnly};
