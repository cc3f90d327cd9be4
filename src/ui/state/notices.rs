//! Messages for the user. A problem stays until it is dismissed or mended.

/// A new try at one of these takes the place of its old problems.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Topic {
    /// The images, the prompt and the settings, as Run checks them.
    Inputs,
    Model,
    Opening,
    Recipe,
    Fix,
    Writing,
    Other,
}

pub struct Notice {
    pub text: String,
    /// `None` for news, which the next message replaces.
    pub problem: Option<Topic>,
}

#[derive(Default)]
pub struct Notices(pub Vec<Notice>);

impl Notices {
    fn add(&mut self, mut text: String, problem: Option<Topic>) {
        // A message may start with a file's name, which keeps its case.
        let first_word = text.split(' ').next().unwrap_or_default();
        if !first_word.is_empty() && first_word.bytes().all(|letter| letter.is_ascii_lowercase()) {
            text[..1].make_ascii_uppercase();
        }
        self.0.retain(|notice| notice.problem.is_some() && notice.text != text);
        self.0.push(Notice { text, problem });
    }

    pub fn tell(&mut self, news: impl Into<String>) {
        self.add(news.into(), None);
    }

    pub fn warn(&mut self, topic: Topic, problem: impl ToString) {
        log::warn!("{}", problem.to_string());
        self.add(problem.to_string(), Some(topic));
    }

    pub fn about(&self, topic: Topic) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |notice| notice.problem == Some(topic)).map(|notice| notice.text.as_str())
    }

    pub fn mended(&mut self, topic: Topic) {
        self.0.retain(|notice| notice.problem != Some(topic));
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
