//! Binary values in JSON, as base64.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        STANDARD.decode(String::deserialize(deserializer)?).map(Self).map_err(D::Error::custom)
    }
}

/// Each image's tiles, as PNG files.
pub mod tiles {
    use super::{Bytes, Deserialize, Deserializer, Error, Serialize, Serializer};
    use crate::picture::encode_png;
    use image::{ImageFormat, RgbImage};
    use std::sync::Arc;

    pub fn serialize<S: Serializer>(images: &[Vec<RgbImage>], serializer: S) -> Result<S::Ok, S::Error> {
        let encoded = |tiles: &Vec<RgbImage>| tiles.iter().map(|tile| encode_png(tile).map(Bytes)).collect();
        let files: crate::error::Result<Vec<Vec<Bytes>>> = images.iter().map(encoded).collect();
        files.map_err(serde::ser::Error::custom)?.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Vec<Vec<RgbImage>>>, D::Error> {
        let decode = |file: &Bytes| image::load_from_memory_with_format(&file.0, ImageFormat::Png).map(Into::into);
        let files = Vec::<Vec<Bytes>>::deserialize(deserializer)?;
        let images: image::ImageResult<_> = files.iter().map(|tiles| tiles.iter().map(decode).collect()).collect();
        images.map(Arc::new).map_err(D::Error::custom)
    }
}
