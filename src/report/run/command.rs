//! A POSIX shell line that reproduces a run.

use crate::analysis::Comparison;
use crate::method::Parameter;

pub fn command_line(comparison: &Comparison) -> String {
    let request = &comparison.request;
    let settings = comparison.settings();
    let model = &comparison.model;
    let quote = |text: &str| shlex::try_quote(&text.replace('\0', "")).unwrap_or_default().into_owned();
    let mut words = vec!["leakscope compare".to_owned()];
    // An image without a file, such as a pasted one, must be saved under its name first.
    let paths = request
        .pictures
        .iter()
        .map(|picture| picture.path.clone().unwrap_or_else(|| std::path::Path::new(".").join(&picture.name)));
    words.extend(paths.map(|path| quote(&path.to_string_lossy())));
    let pinned = model
        .revision
        .as_ref()
        .filter(|_| !model.name.contains('@'))
        .map(|revision| format!("{}@{revision}", model.name));
    let tokens: Vec<String> = request.start.tokens.iter().map(u32::to_string).collect();
    let flags = [
        ("prompt", request.prompt.clone()),
        ("reply-tokens", tokens.join(",")),
        ("reply-start", request.start.text.clone()),
        ("model", pinned.unwrap_or(model.name.clone())),
        ("adapter", model.adapter.clone().unwrap_or_default()),
        ("device", model.device.split(' ').next().unwrap_or_default().to_lowercase()),
        ("method", settings.method.to_string()),
        ("target", settings.target.map_or(String::new(), |target| target.to_string())),
        ("recipe", settings.own_recipe.map_or(String::new(), |recipe| serde_json::json!(recipe).to_string())),
        ("gain", settings.gain.map_or(String::new(), |gain| gain.to_string())),
        ("layers", settings.layers.map_or(String::new(), |layers| layers.to_string())),
        ("mask", settings.mask.to_string()),
        ("noise", settings.noise.to_string()),
        ("lambda", settings.lambda.to_string()),
        ("alpha", settings.alpha.to_string()),
        ("seed", settings.seed.to_string()),
        ("temperature", settings.temperature.to_string()),
        ("max-tokens", settings.max_tokens.to_string()),
        ("detail", settings.detail.to_string()),
    ];
    // With `=`, a value may start with a hyphen.
    words.extend(
        flags.iter().filter(|(_, value)| !value.is_empty()).map(|(flag, value)| format!("--{flag}={}", quote(value))),
    );
    words.extend(request.system.iter().map(|system| format!("--system={}", quote(system))));
    words.extend(request.turns.iter().map(|turn| format!("--turn {} {}", quote(&turn.question), quote(&turn.answer))));
    words.extend((settings.cutoff && settings.takes(Parameter::Cutoff)).then(|| "--cutoff".to_owned()));
    words.extend(settings.labels.then(|| "--labels".to_owned()));
    words.join(" ")
}
