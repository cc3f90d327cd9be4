//! Users' text and images inside SVG and HTML.

use crate::error::{Context, Result};
use crate::picture::encode_png;
use image::RgbImage;

/// Text for SVG, in an element or an attribute.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            '&' | '<' | '>' | '"' | '\'' => escaped += &format!("&#{};", u32::from(letter)),
            // XML cannot hold these at all.
            '\0'..='\u{8}' | '\u{B}' | '\u{C}' | '\u{E}'..='\u{1F}' | '\u{FFFE}' | '\u{FFFF}' => {
                escaped.push(char::REPLACEMENT_CHARACTER)
            }
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// `name` must end in .html, so that minijinja escapes every value that is not marked safe.
pub fn render_page(name: &str, template: &str, values: &serde_json::Value) -> Result<String> {
    let page = minijinja::Environment::new().render_named_str(name, template, minijinja::value::Serde(values));
    page.context(|| format!("cannot make {name}"))
}

pub fn data_url(image: &RgbImage) -> Result<String> {
    use base64::Engine;
    Ok(format!("data:image/png;base64,{}", base64::engine::general_purpose::STANDARD.encode(encode_png(image)?)))
}
