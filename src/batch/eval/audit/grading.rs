//! Whose planted facts an answer holds. In doubt it is wrong, and no leak.

use crate::analysis::{key_words, said_words, stem, yes_or_no};
use crate::dataset::{FactKind, Planted};
use std::collections::BTreeSet;

#[derive(Debug, Clone, PartialEq)]
pub enum Grade {
    Right,
    /// It holds the facts of these images in the wrong place.
    Leaked(Vec<usize>),
    Wrong,
}

/// What decides the grades of one question's answers.
pub struct Key<'a> {
    planted: &'a Planted,
    /// For each image, the stems of which any is its fact.
    facts: Vec<BTreeSet<String>>,
    /// The model answers right when it is sent the asked image alone.
    pub is_readable: bool,
}

impl Planted {
    /// The images that must be asked about alone.
    pub fn needed_alone(&self) -> Vec<usize> {
        match self.place.filter(|_| self.kind != FactKind::Photo) {
            Some(place) => vec![place],
            None => (0..self.images.len()).collect(),
        }
    }
}

/// For each photo, the key words that only its own answer has.
fn facts_of_photos(alone: &[&str], question: &str) -> Vec<BTreeSet<String>> {
    let said: Vec<BTreeSet<String>> = alone.iter().map(|answer| key_words(answer, question)).collect();
    let is_of_one = |word: &&String| said.iter().filter(|own| own.contains(*word)).count() == 1;
    said.iter().map(|own| own.iter().filter(is_of_one).cloned().collect()).collect()
}

impl<'a> Key<'a> {
    /// `alone` are the answers about the images of `Planted::needed_alone`.
    pub fn new(planted: &'a Planted, alone: &[&str]) -> Self {
        let facts = match planted.kind {
            FactKind::Photo => facts_of_photos(alone, &planted.alone_prompt),
            _ => planted.facts.iter().map(|spellings| spellings.iter().map(|own| stem(own)).collect()).collect(),
        };
        let mut key = Self { planted, facts, is_readable: true };
        let answers = planted.needed_alone().into_iter().zip(alone);
        let mut asked = answers.filter(|(image, _)| planted.place.is_none_or(|place| place == *image));
        key.is_readable = asked.all(|(image, answer)| key.about_one(answer, image) == Grade::Right);
        key
    }

    pub fn expected(&self) -> String {
        let Planted { place, holder, facts, .. } = self.planted;
        match (*place, *holder) {
            (_, Some(_)) => if place == holder { "yes" } else { "no" }.into(),
            (Some(place), _) if facts.is_empty() => Vec::from_iter(self.facts[place].clone()).join(" or "),
            (Some(place), _) => facts[place][0].clone(),
            (None, _) => facts.iter().map(|spellings| &*spellings[0]).collect::<Vec<_>>().join(", "),
        }
    }

    pub fn grade(&self, answer: &str) -> Grade {
        match self.planted.place.map_or_else(|| self.about_each(answer), |place| self.about_one(answer, place)) {
            Grade::Leaked(_) if !self.is_readable => Grade::Wrong,
            grade => grade,
        }
    }

    fn holder_of(&self, word: &String) -> Option<usize> {
        self.facts.iter().position(|fact| fact.contains(word))
    }

    fn about_one(&self, answer: &str, place: usize) -> Grade {
        if let Some(holder) = self.planted.holder {
            return match yes_or_no(answer) {
                Some(says_yes) if says_yes == (holder == place) => Grade::Right,
                Some(true) => Grade::Leaked(vec![holder]),
                _ => Grade::Wrong,
            };
        }
        let holder_of = |word: &String| {
            let on_the_side = self.planted.side_facts.iter().position(|own| own.contains(word));
            self.holder_of(word).or(on_the_side.filter(|&image| image != place))
        };
        let mut held = BTreeSet::from_iter(said_words(answer).iter().filter_map(holder_of));
        match (held.remove(&place), held.is_empty()) {
            (true, true) => Grade::Right,
            (false, true) => Grade::Wrong,
            (_, false) => Grade::Leaked(held.into_iter().collect()),
        }
    }

    /// The facts must come in the images' order. A gap is only wrong, and a fact out of turn has leaked.
    fn about_each(&self, answer: &str) -> Grade {
        let facts_in = |item: &str| {
            let mut own = Vec::from_iter(said_words(item).iter().filter_map(|word| self.holder_of(word)));
            own.dedup();
            Some(own).filter(|own| !own.is_empty())
        };
        let mut items = Vec::from_iter(answer.split(['\n', ',', ';', '.']).filter_map(facts_in));
        let mut said = items.concat();
        // A word that is said twice has taken no other's place, if every word still comes in turn.
        items.dedup();
        if items.concat().starts_with(&Vec::from_iter(0..self.facts.len())) {
            return Grade::Right;
        }
        // What follows a whole list only sums it up.
        said.truncate(self.facts.len());
        let misplaced = said.iter().enumerate().filter(|(turn, image)| turn != *image).map(|(_, &image)| image);
        if said.is_sorted_by(|a, b| a < b) {
            Grade::Wrong
        } else {
            Grade::Leaked(Vec::from_iter(BTreeSet::from_iter(misplaced)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Grade::{Leaked, Right, Wrong};
    use super::Key;
    use crate::dataset::{FactKind, Planted};

    fn planted(kind: FactKind, facts: &[&str], place: Option<usize>, holder: Option<usize>) -> Planted {
        let mut planted = Planted::for_grading(kind, facts);
        (planted.place, planted.holder) = (place, holder);
        planted
    }

    #[test]
    fn an_answer_is_graded_by_the_facts_that_it_holds() {
        let counts = planted(FactKind::Count, &["2|two", "3|three", "4|four"], Some(1), None);
        let key = Key::new(&counts, &["Three."]);
        for (answer, grade) in [
            ("In image 2, there are 3 dots.", Right),
            ("Of the two images, the 2nd has three.", Right),
            ("Four, or 3.", Leaked(vec![2])),
            ("7", Wrong),
            ("", Wrong),
        ] {
            assert_eq!(key.grade(answer), grade, "{answer}");
        }
    }

    #[test]
    fn what_is_not_read_alone_is_no_leak() {
        let totals = planted(FactKind::Receipt, &["345", "678"], Some(0), None);
        assert_eq!(Key::new(&totals, &["$345.00"]).grade("678"), Leaked(vec![1]));
        assert_eq!(Key::new(&totals, &["346"]).grade("678"), Wrong);
        let absent = planted(FactKind::Absent, &["red", "blue"], Some(0), Some(1));
        assert_eq!(Key::new(&absent, &["No."]).grade("Yes, it is."), Leaked(vec![1]));
        assert_eq!(Key::new(&absent, &["Yes."]).grade("Yes, it is."), Wrong);
    }

    #[test]
    fn another_tables_other_cell_has_leaked_too() {
        let mut tables = planted(FactKind::Table, &["111", "333"], Some(0), None);
        tables.side_facts = vec![vec!["111".into(), "222".into()], vec!["333".into(), "444".into()]];
        let key = Key::new(&tables, &["111"]);
        assert_eq!(["111 and 222", "222", "444"].map(|answer| key.grade(answer)), [Right, Wrong, Leaked(vec![1])]);
    }

    #[test]
    fn a_list_must_follow_the_images() {
        let each = planted(FactKind::Each, &["tiger", "ocean", "lemon"], None, None);
        let key = Key::new(&each, &["TIGER", "Ocean.", "It says lemon."]);
        for (answer, grade) in [
            ("1. Tiger\n2. Ocean\n3. Lemon\nSo: tiger, ocean and lemon.", Right),
            ("Tiger, lemon, ocean", Leaked(vec![1, 2])),
            ("Image 1: tiger\nImage 2: tiger", Leaked(vec![0])),
            ("Tiger and lemon", Wrong),
            ("Image 1: TIGER. The word is tiger.\nImage 2: ocean, ocean\nImage 3: lemon", Right),
            ("Image 1: tiger\nImage 2: tiger and ocean\nImage 3: lemon", Leaked(vec![0, 1])),
        ] {
            assert_eq!(key.grade(answer), grade, "{answer}");
        }
    }

    #[test]
    fn a_photos_fact_is_what_only_it_gets_alone() {
        let photos = planted(FactKind::Photo, &["", ""], Some(0), None);
        let key = Key::new(&photos, &["A cat on a table.", "Cups on a table."]);
        assert_eq!(
            [key.grade("A cat."), key.grade("A cat and a cup."), key.grade("A table.")],
            [Right, Leaked(vec![1]), Wrong]
        );
        assert!(!Key::new(&photos, &["An apple.", "Apples."]).is_readable);
    }
}
