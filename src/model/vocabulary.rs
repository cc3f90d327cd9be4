//! What tokens say. Run files keep the part that they use, so this needs no model.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Vocabulary {
    /// Bytes, since a token can hold part of a character.
    pub pieces: BTreeMap<u32, Vec<u8>>,
    /// Control tokens, which are left out of an answer's text.
    pub special: BTreeSet<u32>,
    /// Tokens that end a reply.
    pub stop: BTreeSet<u32>,
}

impl Vocabulary {
    fn bytes(&self, token: u32) -> &[u8] {
        self.pieces.get(&token).map_or(&[], Vec::as_slice)
    }

    pub fn decode(&self, tokens: &[u32]) -> String {
        self.spell(tokens).concat()
    }

    /// Each token's part of the text. A character that is split across tokens goes to the one that completes it.
    pub fn spell(&self, tokens: &[u32]) -> Vec<String> {
        let mut pending = Vec::new();
        let parts = tokens.iter().enumerate().map(|(index, token)| {
            if !self.special.contains(token) {
                pending.extend(self.bytes(*token));
            }
            let tail = pending.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
            let unfinished = std::str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
            let keep = if unfinished && index + 1 < tokens.len() { tail.len() } else { 0 };
            let done: Vec<u8> = pending.drain(..pending.len() - keep).collect();
            String::from_utf8_lossy(&done).into_owned()
        });
        parts.collect()
    }

    /// Whether `token` starts in the middle of a character.
    pub fn continues_a_character(&self, token: u32) -> bool {
        self.bytes(token).first().is_some_and(|byte| (0x80..0xC0).contains(byte))
    }

    /// Whether `token` holds only some of a character's bytes.
    pub fn splits_a_character(&self, token: u32) -> bool {
        std::str::from_utf8(self.bytes(token)).is_err()
    }

    /// `reply` without the token that ends it, if it has one.
    pub fn without_stop<'a>(&self, reply: &'a [u32]) -> &'a [u32] {
        reply.split_last().filter(|(last, _)| self.stop.contains(last)).map_or(reply, |(_, words)| words)
    }

    /// One token as transformers decodes it.
    pub fn text(&self, token: u32) -> String {
        String::from_utf8_lossy(self.bytes(token)).into_owned()
    }

    /// One token with spaces, control characters and partial characters made visible.
    pub fn label(&self, token: u32) -> String {
        let mut label = String::new();
        for chunk in self.bytes(token).utf8_chunks() {
            label += &visible(chunk.valid());
            for byte in chunk.invalid() {
                let _ = write!(label, "\\x{byte:02X}");
            }
        }
        if label.is_empty() { format!("#{token}") } else { label }
    }

    pub fn extend(&mut self, more: Self) {
        self.pieces.extend(more.pieces);
        self.special.extend(more.special);
        self.stop.extend(more.stop);
    }

    pub fn subset(&self, tokens: &BTreeSet<u32>) -> Self {
        Self {
            pieces: tokens.iter().map(|&token| (token, self.bytes(token).to_vec())).collect(),
            special: self.special.intersection(tokens).copied().collect(),
            stop: self.stop.clone(),
        }
    }
}

/// Spaces as `·`, and other invisible characters as escapes.
pub fn visible(text: &str) -> String {
    let show = |character: char| match character {
        ' ' => "·".to_owned(),
        _ if character.is_control() || character.is_whitespace() => character.escape_default().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(show).collect()
}
