//! What a TIFF's tags say about one of its images.

use crate::error::Result;
use crate::picture::common::{check_size, damaged};
use crate::picture::orientation;
use image::metadata::Orientation;
use std::io::Cursor;
use std::ops::Range;
use tiff::decoder::{ChunkType, Decoder};
use tiff::tags::{CompressionMethod, PhotometricInterpretation, Tag};

const XMP: Tag = Tag::Unknown(700);

pub type TiffDecoder<'a> = Decoder<Cursor<&'a [u8]>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Colours {
    Grey,
    Palette,
    Rgb,
    YCbCr,
    Cmyk,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Alpha {
    None,
    Premultiplied,
    Straight,
}

pub struct Kind {
    pub width: usize,
    pub height: usize,
    pub colours: Colours,
    pub alpha: Alpha,
    /// The samples of a pixel: its colours, and then its alpha and any others.
    pub samples: usize,
    /// The samples of a pixel that one chunk holds: one, if the file is in planes.
    pub samples_in_chunk: usize,
    pub bits: usize,
    pub is_jpeg: bool,
    /// Each byte of the chunks has its lowest bit first.
    pub is_bit_reversed: bool,
    /// Where the strips or tiles are in the file.
    pub chunks: Vec<Range<usize>>,
    pub orientation: Orientation,
}

impl Colours {
    pub fn count(self) -> usize {
        match self {
            Self::Grey | Self::Palette => 1,
            Self::Rgb | Self::YCbCr => 3,
            Self::Cmyk => 4,
        }
    }
}

fn chunk_ranges(decoder: &mut TiffDecoder) -> Result<Vec<Range<usize>>> {
    let tags = match decoder.get_chunk_type() {
        ChunkType::Strip => [Tag::StripOffsets, Tag::StripByteCounts],
        ChunkType::Tile => [Tag::TileOffsets, Tag::TileByteCounts],
    };
    let [starts, lengths] = tags.map(|tag| decoder.get_tag_u64_vec(tag).map_err(damaged));
    let range = |(start, length): (u64, u64)| start as usize..start.saturating_add(length) as usize;
    Ok(starts?.into_iter().zip(lengths?).map(range).collect())
}

impl Kind {
    pub fn of(decoder: &mut TiffDecoder) -> Result<Self> {
        let (width, height) = decoder.dimensions().map_err(damaged)?;
        check_size(width, height)?;
        let mut first = |tag| decoder.find_tag_unsigned_vec::<u16>(tag).ok()??.first().copied();
        let colours = match first(Tag::PhotometricInterpretation).and_then(PhotometricInterpretation::from_u16) {
            Some(PhotometricInterpretation::BlackIsZero | PhotometricInterpretation::WhiteIsZero) => Colours::Grey,
            Some(PhotometricInterpretation::RGBPalette) => Colours::Palette,
            Some(PhotometricInterpretation::RGB) => Colours::Rgb,
            Some(PhotometricInterpretation::YCbCr) => Colours::YCbCr,
            Some(PhotometricInterpretation::CMYK) => Colours::Cmyk,
            _ => return Err(damaged("its colours are not grey, a palette, RGB, YCbCr or CMYK")),
        };
        let samples = usize::from(first(Tag::SamplesPerPixel).unwrap_or(1));
        if !(colours.count()..=8).contains(&samples) {
            return Err(damaged(format!("it has {samples} samples in a pixel")));
        }
        let alpha = match first(Tag::ExtraSamples) {
            _ if samples == colours.count() => Alpha::None,
            Some(0) if samples > colours.count() + 1 && colours == Colours::Grey => {
                return Err(damaged(format!("it has {samples} bands, and does not say which are red, green and blue")));
            }
            Some(0) => Alpha::None,
            Some(1) => Alpha::Premultiplied,
            None if colours != Colours::Rgb => return Err(damaged("it does not say what its other samples are")),
            _ => Alpha::Straight,
        };
        Ok(Self {
            width: width as usize,
            height: height as usize,
            colours,
            alpha,
            samples,
            samples_in_chunk: if first(Tag::PlanarConfiguration) == Some(2) { 1 } else { samples },
            bits: first(Tag::BitsPerSample).unwrap_or(1).into(),
            is_jpeg: first(Tag::Compression) == Some(CompressionMethod::ModernJPEG.to_u16()),
            is_bit_reversed: first(Tag::FillOrder) == Some(2),
            orientation: orientation::of_tags(
                first(Tag::Orientation).map(u32::from),
                decoder.get_tag_u8_vec(XMP).ok().as_deref(),
            ),
            chunks: chunk_ranges(decoder)?,
        })
    }
}
