//! Lists within a sentence.

/// "a", "a and b", or "a, b and c".
pub fn listed(items: &[String]) -> String {
    match items.split_last() {
        Some((last, earlier)) if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => items.concat(),
    }
}

/// Such as "images 1 and 3", from images that count from 0.
pub fn image_list(images: &[usize]) -> String {
    let numbers: Vec<String> = images.iter().map(|image| (image + 1).to_string()).collect();
    format!("{} {}", if images.len() == 1 { "image" } else { "images" }, listed(&numbers))
}

/// What a word came from. A leaked word may have no one source.
pub fn source_name(image: Option<usize>) -> String {
    image.map_or("the other images".into(), |image| image_list(&[image]))
}

pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
