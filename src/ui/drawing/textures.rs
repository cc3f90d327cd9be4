//! Pictures on the GPU.

use crate::figure::Photo;
use crate::picture::{Picture, shrink_to_fit};
use egui::{ColorImage, Context, TextureHandle, TextureOptions, Vec2, vec2};
use image::RgbImage;

const SMALL_EDGE: u32 = 96;
const PREVIEW_EDGE: u32 = 160;
/// Every OpenGL has textures this large.
const MAX_TEXTURE_EDGE: u32 = 2048;

fn upload(context: &Context, image: &RgbImage, options: TextureOptions) -> TextureHandle {
    let size = [image.width() as usize, image.height() as usize];
    context.load_texture("picture", ColorImage::from_rgb(size, image), options)
}

#[derive(PartialEq)]
struct Key {
    photo: Photo,
    is_large: bool,
}

struct Entry {
    key: Key,
    texture: TextureHandle,
    is_used: bool,
}

/// Thumbnails, masked on the spot. One that a frame does not use is freed.
#[derive(Default)]
pub struct Thumbnails {
    entries: Vec<Entry>,
}

impl Thumbnails {
    /// `picture` is the source of `photo`.
    pub fn get(&mut self, context: &Context, picture: &Picture, photo: &Photo, is_large: bool) -> TextureHandle {
        let key = Key { photo: Photo { image: None, ..photo.clone() }, is_large };
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.key == key) {
            entry.is_used = true;
            return entry.texture.clone();
        }
        let (width, height) = picture.thumbnail.dimensions();
        let step = if is_large { 1 } else { width.max(height).div_ceil(SMALL_EDGE) };
        // Our own resize hands its rows to other threads, which would have to wait for a core.
        let pixels = image::imageops::thumbnail(&picture.thumbnail, width.div_ceil(step), height.div_ceil(step));
        let texture = upload(context, &photo.develop(pixels), TextureOptions::LINEAR);
        self.entries.push(Entry { key, texture: texture.clone(), is_used: true });
        texture
    }

    pub fn end_frame(&mut self) {
        self.entries.retain_mut(|entry| std::mem::take(&mut entry.is_used));
    }
}

/// One of the model's tiles, pixel for pixel.
pub struct TileTexture {
    /// Each with its offset.
    pub pieces: Vec<(Vec2, TextureHandle)>,
}

impl TileTexture {
    pub fn new(context: &Context, tile: &RgbImage) -> Self {
        let starts = |length| (0..length).step_by(MAX_TEXTURE_EDGE as usize);
        let piece = |x: u32, y: u32| {
            let pixels = image::imageops::crop_imm(tile, x, y, MAX_TEXTURE_EDGE, MAX_TEXTURE_EDGE).to_image();
            (vec2(x as f32, y as f32), upload(context, &pixels, TextureOptions::NEAREST))
        };
        let pieces = starts(tile.height()).flat_map(|y| starts(tile.width()).map(move |x| piece(x, y))).collect();
        Self { pieces }
    }
}

/// A texture for an image that is not among the inputs.
pub fn preview(context: &Context, picture: &Picture) -> TextureHandle {
    upload(context, &shrink_to_fit(&picture.thumbnail, PREVIEW_EDGE), TextureOptions::LINEAR)
}

/// A picture as large as a texture can be.
pub fn enlargement(context: &Context, picture: &Picture) -> TextureHandle {
    upload(context, &shrink_to_fit(&picture.pixels, MAX_TEXTURE_EDGE), TextureOptions::LINEAR)
}
