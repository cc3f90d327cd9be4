//! A picture is written as its digest, and read back from among the pictures that the reader already has.

use super::decoded::Picture;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cell::RefCell;

thread_local! {
    /// serde's derives cannot hand a value down, so `among` lends it for the length of its call.
    static KNOWN: RefCell<Vec<Picture>> = const { RefCell::new(Vec::new()) };
}

impl Picture {
    /// Runs `read`, in which digests stand for `pictures`.
    pub fn among<T>(pictures: &[Self], read: impl FnOnce() -> T) -> T {
        let outer = KNOWN.replace(pictures.to_vec());
        let value = read();
        KNOWN.set(outer);
        value
    }

    fn digest_text(&self) -> String {
        blake3::Hash::from(self.digest).to_string()
    }
}

impl Serialize for Picture {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.digest_text())
    }
}

impl<'de> Deserialize<'de> for Picture {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digest = String::deserialize(deserializer)?;
        let found = KNOWN.with_borrow(|known| known.iter().find(|picture| picture.digest_text() == digest).cloned());
        found.ok_or_else(|| D::Error::custom(format!("the picture {digest} is unknown; give it before the query")))
    }
}
