//! Users' text inside HTML.

use crate::error::{Context, Result};

/// `name` must end in .html, so that minijinja escapes every value that is not marked safe.
pub fn render_page(name: &str, template: &str, values: &serde_json::Value) -> Result<String> {
    let page = minijinja::Environment::new().render_named_str(name, template, minijinja::value::Serde(values));
    page.context(|| format!("cannot make {name}"))
}
