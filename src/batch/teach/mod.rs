//! Has a model teach itself which image is meant, from unlabelled photos. See docs/teaching.md.

mod asking;
mod examples;
mod lessons;
mod letters;
mod notes;
mod plan;
mod request;
mod run;
mod taught;
mod wording;

pub use asking::Answered;
pub use examples::EncodedPhoto;
pub use lessons::{Lesson, Syllabus, written_reply};
pub use letters::letter_choices;
pub use notes::{Answers, Choices, Notes};
pub use plan::{AUDIT_FOLDERS, LESSONS_FOLDER, SetSizes, TeachPlan, USUAL_STEPS, WORK_FOLDER};
pub use request::{TeachRequest, Teacher};
pub use taught::Taught;
