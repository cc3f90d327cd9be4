//! One run of the model over the conversation.

use crate::model::Edit;
use serde::{Deserialize, Serialize};

/// What plots, run files and exports call a pass.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum PassName {
    Baseline,
    /// This image, from 0, is clean and the others are masked.
    Focused(usize),
    Noise,
    /// A method's own, such as `f_rotated`. What follows an underscore is drawn as a subscript.
    Other(String),
}

impl std::fmt::Display for PassName {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Baseline => formatter.write_str("baseline"),
            Self::Focused(image) => write!(formatter, "f_{}", image + 1),
            Self::Noise => formatter.write_str("f_noise"),
            Self::Other(name) => formatter.write_str(name),
        }
    }
}

impl From<PassName> for String {
    fn from(name: PassName) -> Self {
        name.to_string()
    }
}

impl From<String> for PassName {
    fn from(name: String) -> Self {
        let image = name.strip_prefix("f_").and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
        match name.as_str() {
            "baseline" => Self::Baseline,
            "f_noise" => Self::Noise,
            _ => image.map_or(Self::Other(name), Self::Focused),
        }
    }
}

/// How an image is hidden. The settings say with what, and how strongly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cover {
    Clean,
    Masked,
    /// The noise pass's mask, which the authors' code makes complete whatever λ is.
    Noise,
}

/// What a pass sees in one image place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sight {
    /// The image in this place, from 0.
    pub image: usize,
    pub cover: Cover,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    pub name: PassName,
    /// One for each image place.
    pub views: Vec<Sight>,
    pub edits: Vec<Edit>,
}

impl Pass {
    /// Each image in its own place.
    fn in_order(name: PassName, images: usize, cover: impl Fn(usize) -> Cover) -> Self {
        Self { name, views: (0..images).map(|image| Sight { image, cover: cover(image) }).collect(), edits: Vec::new() }
    }

    pub fn baseline(images: usize) -> Self {
        Self::in_order(PassName::Baseline, images, |_| Cover::Clean)
    }

    pub fn focused(clean: usize, images: usize) -> Self {
        Self::in_order(
            PassName::Focused(clean),
            images,
            |image| if image == clean { Cover::Clean } else { Cover::Masked },
        )
    }

    pub fn noise(images: usize) -> Self {
        Self::in_order(PassName::Noise, images, |_| Cover::Noise)
    }

    /// Whether it has a view for each of `images` places, each of one of those images.
    pub fn fits(&self, images: usize) -> bool {
        self.views.len() == images && self.views.iter().all(|view| view.image < images)
    }

    /// Such as "2, 1 masked": the image in each place.
    fn order_text(&self) -> String {
        let view =
            |view: &Sight| format!("{}{}", view.image + 1, if view.cover == Cover::Clean { "" } else { " masked" });
        self.views.iter().map(view).collect::<Vec<_>>().join(", ")
    }

    /// What it saw, in a few words.
    pub fn gloss(&self) -> String {
        let is_as_given = self.views == Self::baseline(self.views.len()).views;
        match (&self.name, &self.edits[..]) {
            (PassName::Focused(image), _) => format!("only {} clean", image + 1),
            (PassName::Noise, _) => "all masked".into(),
            (_, []) if is_as_given => "all clean".into(),
            (_, []) => format!("order {}", self.order_text()),
            (_, [edit]) if is_as_given => edit.gist(),
            _ => format!("order {}; edited", self.order_text()),
        }
    }

    /// What it saw, in sentences.
    pub fn description(&self) -> String {
        match self.name {
            PassName::Baseline => {
                "The model as it is, with every image clean, on the same words so far as the other passes.".into()
            }
            PassName::Focused(image) => {
                format!("The model with image {} clean and every other image masked with noise.", image + 1)
            }
            PassName::Noise => "The model with every image masked: what it would say without seeing them.".into(),
            PassName::Other(_) => {
                let edits: String = self.edits.iter().map(|edit| format!(" Edit: {edit}.")).collect();
                format!("The model with the same text, and the images in the order {}.{edits}", self.order_text())
            }
        }
    }
}
