//! Words as a shell must be given them.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shell {
    Posix,
    /// From version 7.3, which hands quotes on to a program whole.
    PowerShell,
}

impl Shell {
    pub const NATIVE: Self = if cfg!(windows) { Self::PowerShell } else { Self::Posix };

    /// `start` is ours, such as `--prompt=`, and `text` may be anything.
    pub fn word(self, start: &str, text: &str) -> String {
        let text = text.replace('\0', "");
        match self {
            Self::Posix => format!("{start}{}", shlex::try_quote(&text).unwrap_or_default()),
            // A bare number would be read as one, and printed in another form.
            Self::PowerShell if text.chars().all(|letter| letter.is_ascii_alphanumeric()) && !start.is_empty() => {
                format!("{start}{text}")
            }
            Self::PowerShell => {
                let is_quote = |letter: char| matches!(letter, '\'' | '\u{2018}'..='\u{201B}');
                let doubled =
                    text.chars().flat_map(|letter| std::iter::repeat_n(letter, 1 + usize::from(is_quote(letter))));
                format!("'{start}{}'", String::from_iter(doubled))
            }
        }
    }
}

#[test]
fn powershell_gets_text_as_text() {
    let word = |start, text| Shell::PowerShell.word(start, text);
    assert_eq!(word("--prompt=", "It's $(the) ‘cat’ \"x\""), "'--prompt=It''s $(the) ‘‘cat’’ \"x\"'");
    assert_eq!(word("", r"C:\a b\1.png"), r"'C:\a b\1.png'");
    assert_eq!(
        [word("--lambda=", "0.9"), word("--mask=", "paper"), word("", "")],
        ["'--lambda=0.9'", "--mask=paper", "''"]
    );
}
