//! Reads a short written answer. A reply of the wrong kind is unreadable, and never taken as a guess.

const NUMBER_WORDS: &str = "zero one two three four five six seven eight nine ten eleven twelve";

fn plain(text: &str) -> String {
    let text = text.trim().lines().next().unwrap_or_default().to_lowercase();
    let text = ["answer:", "the answer is"]
        .iter()
        .fold(text.as_str(), |text, lead| text.strip_prefix(lead).unwrap_or(text).trim());
    text.trim_start_matches(['"', '\'', '*', '(']).trim_end_matches(['"', '\'', '*', ')', '.', '!', ' ']).to_owned()
}

fn number(word: &str) -> Option<f64> {
    let word = word.trim_end_matches(['.', ',']);
    // A comma before three digits groups thousands. Any other is a decimal comma.
    let groups = word.split(',').skip(1).all(|group| group.split('.').next().is_some_and(|digits| digits.len() == 3));
    let word = word.replace(',', if groups { "" } else { "." });
    let spelt = NUMBER_WORDS.split(' ').position(|name| name == word).map(|value| value as f64);
    spelt.or(word.parse().ok().filter(|value: &f64| value.is_finite()))
}

/// Whether `reply` gives `answer`, or `None` if it cannot be read.
pub fn is_right(reply: &str, answer: &str) -> Option<bool> {
    let reply = plain(reply);
    let answer = plain(answer);
    if let Some(expected) = number(&answer) {
        let given: Vec<f64> = reply.split_whitespace().filter_map(number).collect();
        return (given.len() == 1).then(|| given[0] == expected);
    }
    if answer.len() == 1 && answer.starts_with(char::is_alphabetic) {
        // "a cat" is not the option A.
        let letter = reply
            .split(['.', ')', ':'])
            .next()
            .filter(|letter| letter.len() == 1 && letter.starts_with(char::is_alphabetic));
        return letter.map(|letter| letter == answer);
    }
    (!reply.is_empty()).then(|| reply == answer)
}

#[test]
fn replies_are_read_by_the_kind_of_their_answer() {
    for (reply, answer, expected) in [
        (" Answer: B", "B", Some(true)),
        ("(c) the cat", "B", Some(false)),
        ("A cat is there", "A", None),
        ("There are three.", "3", Some(true)),
        ("2.50", "2.5", Some(true)),
        ("2.5", "2,5", Some(true)),
        ("1200", "1,200.0", Some(true)),
        ("-4", "4", Some(false)),
        ("2 or 3", "3", None),
        ("many", "3", None),
        ("YES.", "yes", Some(true)),
        ("not red", "red", Some(false)),
        (" ", "red", None),
    ] {
        assert_eq!(is_right(reply, answer), expected, "{reply}");
    }
}
