//! Our own questions, and the layouts that are like them: Mantis-Eval, MuirBench and VLMEvalKit's.

use super::reading::{Reading, first_existing};
use crate::dataset::answer::{Answer, AnswerForm, Options, Written};
use crate::dataset::case::Question;
use crate::dataset::doubt::Doubt;
use crate::dataset::layout::{ANSWER, IMAGES, Layout, QUESTION};
use crate::dataset::letters::{letter_index, unless_listed, with_its_parts};
use crate::dataset::markers::guard_formulas;
use crate::dataset::source::Source;
use crate::dataset::table::{Cell, kind_of_file};
use crate::error::{Result, fail};
use std::collections::BTreeSet;

/// The numbers that `text` has in braces.
fn numbers_in_braces(text: &str) -> impl Iterator<Item = usize> {
    text.split('{').skip(1).filter_map(|rest| rest.split_once('}')?.0.parse().ok())
}

/// "P(A|B)" is one answer.
fn has_bars_between_answers(text: &str) -> bool {
    let is_whole = |piece: &str| piece.matches(['(', '[', '{']).count() == piece.matches([')', ']', '}']).count();
    text.contains('|') && text.split('|').all(is_whole)
}

impl Reading<'_> {
    pub fn question(&mut self) -> Result<Question> {
        let (images, first_number) = self.images()?;
        let mut text = self.record.text(QUESTION)?;
        if self.layout == Layout::VlmEvalKit
            && let Some(hint) = self.record.optional("hint")
        {
            text = format!("Hint: {hint}\n{text}");
        }
        let options = self.options()?;
        let answer = if options.plain.is_empty() { self.written_answer(&text)? } else { self.chosen_answer(&options)? };
        if self.layout == Layout::Mantis || self.layout == Layout::MuirBench {
            return Question::new(images, first_number, text, options.plain, answer);
        }
        let options: Vec<String> =
            unless_listed(options.plain, &text).iter().map(|text| guard_formulas(text)).collect();
        let text = guard_formulas(&text);
        let pages = || images.iter().map(Source::pages).sum::<usize>();
        let names_no_image = |text: &String| numbers_in_braces(text).any(|number| !(1..=pages()).contains(&number));
        if self.layout == Layout::Questions && options.iter().chain([&text]).any(names_no_image) {
            self.doubts.push(Doubt::NamesNoImage);
        }
        Question::new(images, first_number, text, options, answer)
    }

    /// The row's images, with the number by which a marker names the first.
    pub fn images(&self) -> Result<(Vec<Source>, usize)> {
        let columns = self.record.series("image");
        // Beside several numbered columns, a single file name is the row's own.
        let listed = self.record.get(if columns.len() > 1 { "images|image_list" } else { IMAGES });
        if *listed != Cell::Empty || columns.is_empty() {
            let images = Source::all_of(listed, "images", self.folder())?;
            return Ok((images.into_iter().map(|image| self.in_kits_folder(image)).collect(), 1));
        }
        let filled = columns.iter().rposition(|column| *self.record.get(column) != Cell::Empty);
        let images = columns[..filled.map_or(0, |last| last + 1)].iter().map(|column| self.image(column));
        Ok((images.collect::<Result<_>>()?, usize::from(!columns[0].ends_with('0'))))
    }

    /// VLMEvalKit keeps the images that a file names in a folder of the file's name.
    fn in_kits_folder(&self, image: Source) -> Source {
        match image.path().and_then(|path| path.strip_prefix(self.folder()).ok()) {
            Some(name) if self.layout == Layout::VlmEvalKit => {
                let own = self.folder().join("images").join(kind_of_file(self.file).0);
                Source::File(first_existing(vec![self.folder().join(name), own.join(name)]))
            }
            _ => image,
        }
    }

    /// The items, if the answer is a list. A benchmark's text is never one.
    fn listed_answers(&self) -> Option<Vec<String>> {
        let cell = self.record.column(ANSWER);
        let may_be_spelt = matches!(self.layout, Layout::Questions | Layout::VlmEvalKit);
        let items = match (cell, cell.collection()) {
            (Cell::List(items), _) => items.clone(),
            (_, Some(Cell::List(items))) if may_be_spelt => items,
            (Cell::Text(text), _) if may_be_spelt && has_bars_between_answers(text) => {
                text.split('|').map(Cell::of_text).collect()
            }
            _ => return None,
        };
        let texts: Option<Vec<String>> =
            items.iter().map(|item| item.text().or(item.field("answer").text()).map(String::from)).collect();
        texts.filter(|texts| !texts.is_empty())
    }

    /// A reply is one option, so a row that wants several together cannot be scored.
    fn refuse_a_selection<T>(&self, answers: &[T]) -> Result<()> {
        if answers.len() > 1 && !self.given.any_answer {
            fail!(
                "its answer lists several, and may mean “select all”, which cannot be scored; if any one of them is \
                 right, give --any-answer"
            );
        }
        Ok(())
    }

    fn written_answer(&mut self, question: &str) -> Result<Answer> {
        let spelt = self.record.column(ANSWER).text();
        let is_one_text = self.given.answers == Some(AnswerForm::Text);
        let listed = self.listed_answers().filter(|_| !(spelt.is_some() && is_one_text));
        let mut accepted = listed.map_or_else(|| self.record.text(ANSWER).map(|answer| vec![answer]), Ok)?;
        let distinct = Vec::from_iter(BTreeSet::from_iter(accepted.iter().map(|answer| answer.to_lowercase())));
        let asks_for_all = ["select all", "all that apply"].iter().any(|words| question.to_lowercase().contains(words));
        let is_early_capital = |answer: &String| {
            letter_index(answer).is_some_and(|index| index < 5) && answer.contains(char::is_uppercase)
        };
        let lists_options = ["B.", "B)", "B:", " B"].iter().any(|label| question.contains(label));
        let are_letters = accepted.iter().all(|answer| letter_index(answer).is_some());
        if asks_for_all || accepted.iter().all(is_early_capital) || (are_letters && lists_options) {
            self.refuse_a_selection(&distinct)?;
        }
        // Annotators' answers repeat each other, and a sequence's numbers do not.
        let is_a_list = spelt.is_none_or(|text| text.starts_with('[')) && distinct.len() == accepted.len();
        if is_a_list && accepted.len() > 1 && accepted.iter().all(|answer| answer.parse::<f64>().is_ok()) {
            if is_one_text {
                accepted = vec![format!("[{}]", accepted.join(", "))];
            } else if !self.given.any_answer {
                self.doubts.push(Doubt::MayBeASequence);
            }
        }
        if accepted.iter().all(is_early_capital) && !lists_options && self.given.answers.is_none() {
            self.doubts.push(Doubt::LetterWithoutOptions);
        }
        let accepted: Vec<String> = accepted.iter().flat_map(|answer| with_its_parts(answer, question)).collect();
        Ok(Answer::text(&accepted, Written::Short))
    }

    fn chosen_answer(&mut self, options: &Options) -> Result<Answer> {
        let form = self.given.answers.unwrap_or(AnswerForm::Letter);
        // An option may itself be "NA", or look like a list.
        let whole = self.record.column(ANSWER).text().filter(|whole| options.find(whole, form).is_ok());
        let answers = match whole.map(|whole| vec![whole.to_owned()]).or_else(|| self.listed_answers()) {
            Some(answers) => answers,
            None => vec![self.record.text(ANSWER)?],
        };
        let mut right = Vec::new();
        for answer in &answers {
            let found = options.find(answer, form)?;
            right.extend(Some(found).filter(|found| !right.contains(found)));
            if self.given.answers.is_none() {
                self.judge_form(options, answer, found);
            }
        }
        self.refuse_a_selection(&right)?;
        Ok(Answer::Letter { right, count: options.plain.len() })
    }

    /// Notes whether `answer` could also name another option than `found`.
    fn judge_form(&mut self, options: &Options, answer: &str, found: usize) {
        let as_text = options.plain.iter().position(|option| option == answer);
        if options.may_be_an_index(answer) {
            self.doubts.push(Doubt::MayBeAnIndex);
        } else if self.layout == Layout::Questions && as_text.is_some_and(|other| other != found) {
            self.doubts.push(Doubt::MayBeAnOptionsText);
        } else {
            self.answer_form =
                Some(if options.by_text(answer).is_some() { AnswerForm::Text } else { AnswerForm::Letter });
        }
    }
}
