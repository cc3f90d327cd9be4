//! Letter choices about one drawn image. The audit asks none, and training harms them first.

use crate::analysis::{Message, Session, Settings, Wording};
use crate::batch::Pace;
use crate::batch::journal::Stage;
use crate::control::Control;
use crate::dataset::{AuditSpec, Case, Dice, Generator, Planted, Row};
use crate::error::Result;
use crate::method::{Pass, top_indices};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// In the folder of the audit.
pub const LETTERS_FILE: &str = "letters.jsonl";
const MOST_OPTIONS: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct LetterChoice {
    /// The audit's set that its image and options come from.
    pub group: Option<String>,
    pub is_right: bool,
}

/// The options are the facts of the asked image and of others of its set.
fn is_right(
    planted: &Planted,
    place: usize,
    dice: &mut Dice,
    session: &mut Session,
    settings: &Settings,
    control: &Control,
) -> Result<bool> {
    let mut holders = dice.some_of((0..planted.facts.len()).filter(|&other| other != place), MOST_OPTIONS - 1);
    holders.insert(dice.within(0..holders.len() + 1), place);
    let options = Vec::from_iter(holders.iter().map(|&holder| &planted.facts[holder][0]));
    // What follows the question asks for another form of answer.
    let question = planted.alone_prompt.split_inclusive(['?', '.']).next().unwrap_or_default();
    let (pictures, prompt) = (planted.images[place].pictures()?, Wording::default().choice(question, &options));
    let message = Message::plain(None, &pictures, &prompt);
    let letters = session.letters(message, options.len(), settings, &[Pass::baseline(1)], control)?;
    Ok(holders[top_indices(letters.baseline(), 1)[0]] == place)
}

/// Notes in `folder` whether the model chooses the right letter, for each open question of the audit `spec`. It resumes.
pub fn letter_choices(
    spec: &AuditSpec,
    folder: &Path,
    session: &mut Session,
    settings: &Settings,
    control: &Control,
) -> Result<()> {
    let open = |row: Row| match row.case {
        Ok(Case::Planted(planted)) if planted.holder.is_none() => Some((planted.place?, planted, row.id, row.group)),
        _ => None,
    };
    let questions = Vec::from_iter(Generator::new(spec.clone(), None)?.rows().filter_map(open));
    let mut stage = Stage::<LetterChoice>::resume(&folder.join(LETTERS_FILE))?;
    let mut pace = Pace { stage: "Letter choice", done: stage.entries.len(), total: questions.len(), since: None };
    for (place, planted, id, group) in questions.into_iter().skip(stage.entries.len()) {
        pace.next_row(control)?;
        let mut dice = Dice::new(&format!("{} {id} letters", spec.seed));
        let is_right = is_right(&planted, place, &mut dice, session, settings, &control.quiet())?;
        stage.push(LetterChoice { group, is_right })?;
    }
    Ok(())
}
