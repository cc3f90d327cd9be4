//! Answers in Chinese, Hebrew and Arabic, as figures draw them. The tiny model has a token for each byte.

use crate::common::*;
use std::path::Path;

fn figure(folder: &Path, answer: &str, name: &str) -> Vec<u8> {
    let tokens = format!("--max-tokens={}", answer.len());
    let model = tiny("smolvlm");
    succeed(
        folder,
        &["compare", "tall.png", "--prompt=Q", &tokens, "--reply-start", answer, "--model", &model, "--save=run"],
    );
    succeed(folder, &["export", "run", "--panels=answers", "--out", name]);
    std::fs::read(folder.join(name)).unwrap()
}

/// The texts on the first answer's line, from left to right.
fn drawn(answer: &str) -> Vec<String> {
    let svg = String::from_utf8(figure(copy_of("images").path(), answer, "a.svg")).unwrap();
    assert!(!svg.contains("\\x"), "{answer}");
    let text = |line: &str| {
        let number = |name: &str| line.split(&format!(" {name}=\"")).nth(1)?.split('"').next()?.parse::<f32>().ok();
        let words: String = line.split('<').filter_map(|part| Some(part.split_once('>')?.1)).collect();
        Some((number("x")?, number("y")?, words.trim().to_owned())).filter(|_| number("font-size") == Some(13.0))
    };
    let mut texts: Vec<_> = svg.lines().filter(|line| line.starts_with("<text")).filter_map(text).collect();
    let height = texts.iter().find(|(.., words)| !words.is_ascii()).unwrap().1;
    texts.retain(|(_, y, words)| *y == height && !words.is_empty() && words != "Baseline");
    texts.sort_by(|a, b| a.0.total_cmp(&b.0));
    texts.into_iter().map(|(.., words)| words).collect()
}

#[test]
fn characters_are_whole_and_words_stand_in_their_order() {
    assert_eq!(drawn("第一张图。"), ["第", "一", "张", "图", "。"]);
    assert_eq!(drawn("יש כאן 12 חתולים (שחורים)."), [".", "(", "שחורים", ")", "חתולים", "1", "2", "כאן", "יש"]);
    assert_eq!(drawn("قطة سوداء كبيرة"), ["كبيرة", "سوداء", "قطة"]);
}

#[test]
fn a_pdf_embeds_a_font_for_each_script() {
    let pdf = figure(copy_of("images").path(), "猫 חתול قطة", "a.pdf");
    for font in ["WenQuanYiMicroHei", "NotoSansHebrew", "NotoSansArabic"] {
        assert!(String::from_utf8_lossy(&pdf).contains(font), "{font}");
    }
}
