//! A list or a dict as Python, NumPy or R prints it into a cell.

use super::cell::Cell;

/// Deeper than any table's cell, and shallow enough for the stack.
const MAX_DEPTH: usize = 16;
/// Calls that print around a value.
const WRAPPERS: [&str; 5] = ["array", "list", "PosixPath", "WindowsPath", "Path"];

/// `None` unless all of `text` is a list, a tuple or a dict.
pub fn collection(text: &str) -> Option<Cell> {
    let mut reader = Reader { rest: text };
    let cell = reader.value(0)?;
    (reader.rest.trim().is_empty() && matches!(cell, Cell::List(_) | Cell::Struct(_))).then_some(cell)
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn take(&mut self, sign: char) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(sign) else { return false };
        self.rest = rest;
        true
    }

    fn letter(&mut self) -> Option<char> {
        let mut letters = self.rest.chars();
        let letter = letters.next()?;
        self.rest = letters.as_str();
        Some(letter)
    }

    /// A name or a number, or nothing.
    fn word(&mut self) -> &'a str {
        let start = self.rest.trim_start();
        self.rest = start.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || "_.+-".contains(letter));
        &start[..start.len() - self.rest.len()]
    }

    fn value(&mut self, depth: usize) -> Option<Cell> {
        let inner = Some(depth + 1).filter(|&depth| depth < MAX_DEPTH)?;
        match self.word() {
            "" if self.take('[') => self.items(']', inner).map(Cell::List),
            // "(1)" is a label, and "(3, 4)" a point.
            "" if self.take('(') => {
                self.rest.trim_start().starts_with(['\'', '"']).then_some(())?;
                self.items(')', inner).map(Cell::List)
            }
            "" if self.take('{') => self.fields(inner),
            "" | "u" => self.string().map(|text| Cell::of_text(&text)),
            "b" => Some(Cell::Bytes(self.string()?.chars().map(|letter| letter as u8).collect())),
            "None" | "nan" | "NaN" | "NA" | "null" => Some(Cell::Empty),
            "c" if self.take('(') => self.items(')', inner).map(Cell::List),
            name if (WRAPPERS.contains(&name) || name.starts_with("np.")) && self.take('(') => {
                let value = self.value(inner)?;
                // Such as ", dtype=object".
                self.rest = self.rest.split_once(')')?.1;
                Some(value)
            }
            word @ ("True" | "False") => Some(Cell::Text(word.into())),
            number => number.parse::<f64>().ok().map(|_| Cell::Text(number.into())),
        }
    }

    /// NumPy puts no commas between them.
    fn items(&mut self, closing: char, depth: usize) -> Option<Vec<Cell>> {
        let mut items = Vec::new();
        while !self.take(closing) {
            items.push(self.value(depth)?);
            self.take(',');
        }
        Some(items)
    }

    fn fields(&mut self, depth: usize) -> Option<Cell> {
        let mut fields = Vec::new();
        while !self.take('}') {
            let name = self.value(depth)?.text()?.to_owned();
            self.take(':').then_some(())?;
            fields.push((name, self.value(depth)?));
            self.take(',');
        }
        Some(Cell::Struct(fields))
    }

    fn string(&mut self) -> Option<String> {
        let quote = self.letter().filter(|quote| ['\'', '"'].contains(quote))?;
        let mut text = String::new();
        loop {
            match self.letter()? {
                '\\' => self.unescape(&mut text)?,
                letter if letter == quote => return Some(text),
                letter => text.push(letter),
            }
        }
    }

    /// What follows a backslash.
    fn unescape(&mut self, text: &mut String) -> Option<()> {
        let letter = match self.letter()? {
            'a' => '\x07',
            'b' => '\x08',
            'f' => '\x0C',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0B',
            'x' => self.numbered_letter(2)?,
            'u' => self.numbered_letter(4)?,
            'U' => self.numbered_letter(8)?,
            // Python never prints octal or named letters.
            '0'..='7' | 'N' => return None,
            letter @ ('\\' | '\'' | '"') => letter,
            // As in a Windows path that was typed by hand.
            letter => {
                text.push('\\');
                letter
            }
        };
        text.push(letter);
        Some(())
    }

    fn numbered_letter(&mut self, digits: usize) -> Option<char> {
        let (number, rest) = self.rest.split_at_checked(digits)?;
        self.rest = rest;
        char::from_u32(u32::from_str_radix(number, 16).ok()?)
    }
}
