//! One of the images, as large as the window allows.

use crate::figure::Photo;
use crate::picture::Picture;
use crate::ui::command::Command;
use crate::ui::context::ViewContext;
use crate::ui::drawing::{bold, fitted, named};
use egui::{Button, Context, Id, Label, Modal, Role, Sense, TextureHandle, Ui, vec2};

#[derive(Default)]
pub struct Enlarged {
    /// The image's place, from 0.
    image: Option<usize>,
    /// The last picture that the files' thread has made a texture of.
    texture: Option<(Picture, TextureHandle)>,
}

impl Enlarged {
    pub fn show_image(&mut self, image: usize) {
        self.image = Some(image);
    }

    pub fn is_open(&self) -> bool {
        self.image.is_some()
    }

    pub fn receive(&mut self, picture: Picture, texture: TextureHandle) {
        self.texture = Some((picture, texture));
    }

    pub fn show(&mut self, window: &Context, context: &ViewContext) {
        let Some(image) = self.image.filter(|&image| image < context.editor.inputs.pictures.len()) else {
            return *self = Self::default();
        };
        let dialog = Modal::new(Id::unique("enlarged")).show(window, |ui| {
            self.picture(ui, context, image);
            ui.horizontal(|ui| self.buttons(ui, context, image));
        });
        self.image.take_if(|_| dialog.should_close());
    }

    fn picture(&self, ui: &mut Ui, context: &ViewContext, image: usize) {
        let picture = &context.editor.inputs.pictures[image];
        let (photo, (width, height)) = (Photo::of(picture, image), picture.pixels.dimensions());
        let size = photo.size_within(ui.ctx().content_rect().size() - vec2(120.0, 150.0)).max(vec2(480.0, 0.0));
        ui.set_width(size.x);
        ui.add(Label::new(bold(format!("{}, {width}×{height}", photo.name()))).truncate());
        let (room, response) = ui.allocate_exact_size(size, Sense::hover());
        if let Some((_, texture)) = self.texture.as_ref().filter(|(own, _)| own == picture) {
            fitted(ui, room, texture);
            named(response, Role::Image, format!("Image {}, enlarged", image + 1));
        }
    }

    /// Moving is here too, since the keyboard cannot drag.
    fn buttons(&mut self, ui: &mut Ui, context: &ViewContext, image: usize) {
        let later = Some(image + 1).filter(|&later| later < context.editor.inputs.pictures.len());
        for (name, place) in [("Move earlier", image.checked_sub(1)), ("Move later", later)] {
            if ui.add_enabled(place.is_some(), Button::new(name)).clicked()
                && let Some(to) = place
            {
                context.send(Command::MoveImage { from: image, to });
                self.image = place;
            }
        }
        if ui.button("Close").clicked() {
            ui.close();
        }
    }
}
