//! Places where a text names one of the images: "first image", "image 1" or `{1}`.

const ORDINALS: [&str; 10] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];
const AFTER_ORDINALS: [&str; 8] = ["one", "and", "or", "to", "is", "has", "shows", "than"];
pub const IMAGE_WORDS: [&str; 3] = ["image", "picture", "photo"];

/// Rewrites each reference to one of `images`, from 0, as the image that `new` gives for it.
pub fn renumber(text: &str, images: usize, new: impl FnMut(usize) -> Option<usize>) -> String {
    rewrite(text, images, true, new)
}

/// The same for words alone: `{1}` stays.
pub fn renumber_words(text: &str, images: usize, new: impl FnMut(usize) -> Option<usize>) -> String {
    rewrite(text, images, false, new)
}

fn rewrite(text: &str, images: usize, with_placeholders: bool, mut new: impl FnMut(usize) -> Option<usize>) -> String {
    let letters: Vec<char> = text.chars().collect();
    let words: Vec<String> =
        letters.chunk_by(|a, b| a.is_alphanumeric() == b.is_alphanumeric()).map(String::from_iter).collect();
    let word = |at: Option<usize>| at.and_then(|at| words.get(at)).map_or(String::new(), |word| word.to_lowercase());
    let names_image = |at| IMAGE_WORDS.contains(&word(at).trim_end_matches('s'));
    let speaks_of_images = (0..words.len()).any(|at| names_image(Some(at)));
    // In "images 1, 2 and 3", each number is one.
    let is_listed = |at: usize| {
        let mut before = (1..).map_while(|back| at.checked_sub(2 * back));
        let is_joint = |at: usize| word(Some(at + 1)).trim_matches([',', ' ']).is_empty();
        let head = before.find(|&at| {
            !(is_joint(at)
                && (word(Some(at)).parse::<usize>().is_ok() || ["and", "or"].contains(&word(Some(at)).as_str())))
        });
        names_image(head) && (head == at.checked_sub(2) || word(head).ends_with('s'))
    };
    // Not in "first aid" or "second place".
    let stands_for_an_image = |at: usize| {
        word(Some(at + 1)) != " " && word(Some(at + 1)) != "-"
            || names_image(Some(at + 2))
            || AFTER_ORDINALS.contains(&word(Some(at + 2)).as_str())
    };
    let rewritten = |(at, original): (usize, &String)| {
        let is_placeholder = word(at.checked_sub(1)).ends_with('{') && word(Some(at + 1)).starts_with('}');
        if let Some(number) = original.parse::<usize>().ok().filter(|number| {
            (1..=images).contains(number) && if is_placeholder { with_placeholders } else { is_listed(at) }
        }) {
            return new(number - 1).map_or(original.clone(), |image| (image + 1).to_string());
        }
        let place = ORDINALS.iter().take(images).position(|ordinal| original.eq_ignore_ascii_case(ordinal));
        match place
            .filter(|_| speaks_of_images && stands_for_an_image(at))
            .and_then(&mut new)
            .and_then(|image| ORDINALS.get(image))
        {
            Some(new) if original.starts_with(char::is_uppercase) => new[..1].to_uppercase() + &new[1..],
            Some(new) => new.to_string(),
            None => original.clone(),
        }
    };
    words.iter().enumerate().map(rewritten).collect()
}

/// The images that `text` refers to, ascending and from 0.
pub fn mentioned(text: &str, images: usize) -> Vec<usize> {
    let mut found = std::collections::BTreeSet::new();
    renumber(text, images, |image| {
        found.insert(image);
        None
    });
    found.into_iter().collect()
}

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

#[test]
fn only_references_to_images_count() {
    for (text, expected) in [
        ("What differs between images 2 and 3?", &[1, 2][..]),
        ("The first and third photos, or the second?", &[0, 1, 2]),
        ("Image 1 and 2 cats", &[0]),
        ("Which image shows a first aid kit, or second place?", &[]),
    ] {
        assert_eq!(mentioned(text, 3), expected, "{text}");
    }
}
