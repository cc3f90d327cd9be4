//! Photos in even lines, each with its number, and with a title or heat if it has one.

use super::paragraph::Paragraph;
use crate::figure::canvas::Canvas;
use crate::figure::key::Swatch;
use crate::figure::panels::{Chart, Value};
use crate::figure::photo::{Photo, heated};
use crate::figure::style::{Style, Tone};
use emath::{Align, Rangef, Rect, vec2};

const GAP: f32 = 6.0;

/// A part of a photo that has a value.
pub struct Block {
    /// Left, top, right and bottom, from 0 to 1.
    pub region: [f32; 4],
    pub number: f64,
    /// From 0 to 1.
    pub heat: f32,
    pub name: String,
}

pub struct GalleryItem {
    pub photo: Photo,
    /// Empty for none.
    pub title: String,
    pub number: Option<f64>,
    pub blocks: Vec<Block>,
}

impl From<Photo> for GalleryItem {
    fn from(photo: Photo) -> Self {
        Self { photo, title: String::new(), number: None, blocks: Vec::new() }
    }
}

pub struct Gallery {
    pub items: Vec<GalleryItem>,
    /// The least and the greatest width of an item.
    pub widths: Rangef,
    /// What the ends of the heat's scale mean.
    pub scale: Option<[String; 2]>,
}

fn draw_title(canvas: &mut Canvas, item: &GalleryItem) {
    if !item.title.is_empty() {
        Paragraph(item.title.clone(), Style::SMALL).draw(canvas);
    }
}

fn draw_photo(canvas: &mut Canvas, GalleryItem { photo, blocks, .. }: &GalleryItem) {
    let room = canvas.take(0.0);
    let rect = canvas.numbered_photo(Rect::from_min_size(room.min, vec2(room.width(), 0.72 * room.width())), photo);
    canvas.name(rect, photo.name());
    for Block { region: [left, top, right, bottom], number, heat, name } in blocks {
        let block = Rect::from_min_max(rect.lerp_inside([*left, *top]), rect.lerp_inside([*right, *bottom]));
        if *heat >= 0.2 && block.width() > 26.0 {
            let style = Style::BOLD.toned(Tone::On(heated(128, *heat)));
            canvas.text(block.center(), Align::Center, format!("{number:.1}"), style);
        }
        canvas.explain(block, name, name);
    }
    canvas.y = rect.bottom();
}

impl Chart for Gallery {
    fn draw(&self, canvas: &mut Canvas) {
        let count = self.items.len().max(1);
        let most = (((canvas.width + GAP) / (self.widths.min + GAP)) as usize).max(1);
        let per_line = count.div_ceil(count.div_ceil(most));
        let pitch = ((canvas.width + GAP) / per_line as f32).min(self.widths.max + GAP);
        for line in self.items.chunks(per_line) {
            // Titles first, so that the photos of a line start level.
            for draw in [draw_title, draw_photo] {
                let mut bottom = canvas.y;
                for (index, item) in line.iter().enumerate() {
                    bottom = bottom.max(canvas.column(pitch * index as f32, pitch - GAP, |canvas| draw(canvas, item)));
                }
                canvas.y = bottom;
            }
            canvas.y += 4.0;
        }
        if let Some([low, high]) = self.scale.clone() {
            canvas.key(&[(Swatch::None, low), (Swatch::Heat, high)], Style::SMALL);
        }
    }

    fn values(&self) -> Vec<Value> {
        let mut values = Vec::new();
        for GalleryItem { photo, title, number, blocks } in &self.items {
            values.push(Value::new(&photo.name(), "", *number, title));
            for Block { region, number, name, .. } in blocks {
                let value = Value::new(&photo.name(), &format!("{region:?}"), Some(*number), &format!("{number:.1}"));
                values.push(Value { detail: name.clone(), ..value });
            }
        }
        values
    }
}
