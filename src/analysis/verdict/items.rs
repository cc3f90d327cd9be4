//! The items of a reply that has a structure: a JSON list, a table or a list. A reply may be cut anywhere, so
//! nothing here needs it to be valid.

use std::ops::Range;

/// The keys under which a JSON item gives its own number.
const NUMBER_KEYS: [&str; 7] = ["id", "index", "idx", "item", "number", "no", "n"];

#[derive(Debug, Clone)]
pub struct Item {
    /// Its bytes in the reply.
    pub span: Range<usize>,
    /// The number that it gives itself, and that number's bytes.
    pub number: Option<(usize, Range<usize>)>,
}

/// The children of a JSON array or object, or the objects that stand outside any.
#[derive(Default)]
pub struct Container {
    pub items: Vec<Item>,
    pub is_list: bool,
    depth: usize,
}

/// The whole number at `start`, if no decimals follow it.
fn number_at(text: &str, start: usize) -> Option<(usize, Range<usize>)> {
    let digits = text[start..].bytes().take_while(u8::is_ascii_digit).count();
    let has_decimals = matches!(text.as_bytes()[start + digits..], [b'.', next, ..] if next.is_ascii_digit());
    Some((text[start..start + digits].parse().ok()?, start..start + digits)).filter(|_| !has_decimals)
}

/// The place of the first character from `start` that is not one of `skipped`.
fn after(text: &str, start: usize, skipped: &str) -> usize {
    text.len() - text[start..].trim_start_matches(|letter| skipped.contains(letter)).len()
}

fn json_item(text: &str, span: Range<usize>) -> Option<Item> {
    let span = after(text, span.start, " \n\r\t").min(span.end)..span.end;
    let own_number = |key: &&str| {
        let quoted = format!("\"{key}\"");
        number_at(text, after(text, span.start + text[span.clone()].find(&quoted)? + quoted.len(), ": \""))
    };
    let number = NUMBER_KEYS.iter().find_map(own_number);
    text[span.clone()].contains(char::is_alphanumeric).then_some(Item { span, number })
}

/// Every container, the outermost first.
pub fn json_containers(text: &str) -> Vec<Container> {
    // Each open container, with the start of its current child.
    let mut open: Vec<(Container, usize)> = Vec::new();
    let mut outside = Container { is_list: true, ..Container::default() };
    let mut closed = Vec::new();
    let (mut is_in_string, mut is_escaped, mut outermost_start) = (false, false, 0);
    for (at, letter) in text.char_indices() {
        match letter {
            _ if is_escaped => is_escaped = false,
            '\\' if is_in_string => is_escaped = true,
            '"' if !open.is_empty() => is_in_string = !is_in_string,
            _ if is_in_string => {}
            '[' | '{' => {
                outermost_start = if open.is_empty() { at } else { outermost_start };
                open.push((Container { is_list: letter == '[', depth: open.len() + 1, items: Vec::new() }, at + 1));
            }
            ',' if let Some((container, start)) = open.last_mut() => {
                container.items.extend(json_item(text, std::mem::replace(start, at + 1)..at));
            }
            ']' | '}' if let Some((mut container, start)) = open.pop() => {
                container.items.extend(json_item(text, start..at));
                outside
                    .items
                    .extend(json_item(text, outermost_start..at + 1).filter(|_| open.is_empty() && letter == '}'));
                closed.push(container);
            }
            _ => {}
        }
    }
    let ends_in_object = open.first().is_some_and(|(container, _)| !container.is_list);
    outside.items.extend(json_item(text, outermost_start..text.len()).filter(|_| ends_in_object));
    for (mut container, start) in open {
        container.items.extend(json_item(text, start..text.len()));
        closed.push(container);
    }
    closed.extend((outside.items.len() > 1).then_some(outside));
    // Brackets in prose hold no quotation marks.
    closed.retain(|container| container.items.iter().any(|item| text[item.span.clone()].contains(['"', '\''])));
    closed.sort_by_key(|container| (container.depth, container.items[0].span.start));
    closed
}

/// The bytes of each of `pieces` in the text that they make up.
pub fn spans<'a>(pieces: impl Iterator<Item = &'a str>) -> impl Iterator<Item = Range<usize>> {
    pieces.scan(0, |end, piece| Some(std::mem::replace(end, *end + piece.len())..*end))
}

/// Each line that has more than spaces.
pub fn lines(text: &str) -> Vec<Range<usize>> {
    spans(text.split_inclusive('\n')).filter(|span| !text[span.clone()].trim().is_empty()).collect()
}

/// The rows of a Markdown table, under its rule.
pub fn table_rows(text: &str) -> Vec<Item> {
    let is_rule = |line: &Range<usize>| {
        let line = text[line.clone()].trim();
        line.contains('|') && line.contains('-') && line.chars().all(|letter| "|-: ".contains(letter))
    };
    let rows = lines(text).into_iter().skip_while(|line| !is_rule(line)).skip(1);
    let item = |span: Range<usize>| Item { number: number_at(text, after(text, span.start, "| *")), span };
    rows.take_while(|line| text[line.clone()].contains('|')).map(item).collect()
}

/// The number of a list's item that starts at `start`, such as "2." or "**2)**".
pub fn list_number(text: &str, start: usize) -> Option<(usize, Range<usize>)> {
    let (number, span) = number_at(text, after(text, start, " #*(（"))?;
    text[span.end..].starts_with(['.', ')', ':', ',', '、', '）', '．']).then_some((number, span))
}

/// The items of the outermost list. A list on one line counts too, as in "1. A cat. 2. A dog."
pub fn list_items(text: &str) -> Vec<Item> {
    let lines = lines(text);
    let indent = |line: &Range<usize>| after(text, line.start, " \t") - line.start;
    // A reply may start with a space of its own.
    let outermost = || lines.iter().filter(|line| indent(line) <= 1).map(|line| line.start);
    let mut starts: Vec<(usize, Option<_>)> =
        outermost().filter_map(|start| Some((start, Some(list_number(text, start)?)))).collect();
    if let [(_, Some((mut last, _)))] = starts[..] {
        for (at, _) in text.match_indices(' ') {
            if let Some(number) =
                list_number(text, at).filter(|(number, span)| *number == last + 1 && span.start == at + 1)
            {
                last = number.0;
                starts.push((at, Some(number)));
            }
        }
    }
    if starts.is_empty() {
        let is_bullet =
            |&start: &usize| ["- ", "* ", "• "].iter().any(|bullet| text[start..].trim_start().starts_with(bullet));
        starts = outermost().filter(is_bullet).map(|start| (start, None)).collect();
    }
    starts.sort_by_key(|(start, _)| *start);
    // The last item ends where a paragraph of prose follows it.
    let last_start = starts.last().map_or(0, |(start, _)| *start);
    let is_prose = |&at: &usize| at > last_start && text[at + 2..].starts_with(char::is_alphabetic);
    let list_end = text.match_indices("\n\n").map(|(at, _)| at).find(is_prose).unwrap_or(text.len());
    let ends: Vec<usize> = starts.iter().skip(1).map(|(start, _)| *start).chain([list_end]).collect();
    starts.into_iter().zip(ends).map(|((start, number), end)| Item { span: start..end, number }).collect()
}

/// The items of a bare list such as "Forest, winter, red apple." Empty if one is too long to be a mere name.
pub fn comma_items(text: &str) -> Vec<Item> {
    const MOST_WORDS: usize = 2;
    let items: Vec<Item> = spans(text.split_inclusive([',', '、'])).map(|span| Item { span, number: None }).collect();
    let is_name = |item: &Item| (1..=MOST_WORDS).contains(&text[item.span.clone()].split_whitespace().count());
    if items.iter().all(is_name) { items } else { Vec::new() }
}
