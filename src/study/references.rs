//! Places where a text names one of the images: "first image", "image 1" or `{1}`.

const ORDINALS: [&str; 10] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];
pub const IMAGE_WORDS: [&str; 3] = ["image", "picture", "photo"];

/// Rewrites each reference to one of `images`, from 0, as the image that `new` gives for it.
pub fn renumber(text: &str, images: usize, mut new: impl FnMut(usize) -> Option<usize>) -> String {
    let letters: Vec<char> = text.chars().collect();
    let words: Vec<String> =
        letters.chunk_by(|a, b| a.is_alphanumeric() == b.is_alphanumeric()).map(String::from_iter).collect();
    let word = |at: Option<usize>| at.and_then(|at| words.get(at)).map_or(String::new(), |word| word.to_lowercase());
    let names_image = |at| IMAGE_WORDS.contains(&word(at).trim_end_matches('s'));
    let speaks_of_images = (0..words.len()).any(|at| names_image(Some(at)));
    let rewritten = |(at, original): (usize, &String)| {
        let is_reference = names_image(at.checked_sub(2))
            || (word(at.checked_sub(1)).ends_with('{') && word(Some(at + 1)).starts_with('}'));
        if let Some(number) =
            original.parse::<usize>().ok().filter(|number| is_reference && (1..=images).contains(number))
        {
            return new(number - 1).map_or(original.clone(), |image| (image + 1).to_string());
        }
        let place =
            ORDINALS.iter().take(images).position(|ordinal| speaks_of_images && original.eq_ignore_ascii_case(ordinal));
        match place.and_then(&mut new).and_then(|image| ORDINALS.get(image)) {
            Some(new) if original.starts_with(char::is_uppercase) => new[..1].to_uppercase() + &new[1..],
            Some(new) => new.to_string(),
            None => original.clone(),
        }
    };
    words.iter().enumerate().map(rewritten).collect()
}

/// In ascending order, from 0.
pub fn mentioned(text: &str, images: usize) -> Vec<usize> {
    let mut found = std::collections::BTreeSet::new();
    renumber(text, images, |image| {
        found.insert(image);
        None
    });
    found.into_iter().collect()
}
