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

/// Which of the images go with the question.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sent {
    #[default]
    All,
    /// Only those of the pass's views, with the references to them rewritten.
    Only,
    /// Each of those in a request of its own.
    EachAlone,
}

impl Sent {
    fn is_all(&self) -> bool {
        *self == Self::All
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    pub name: PassName,
    /// One for each image place.
    pub views: Vec<Sight>,
    pub edits: Vec<Edit>,
    #[serde(default, skip_serializing_if = "Sent::is_all")]
    pub sent: Sent,
}

/// For each of `places`, the nearest of `sources`; the earlier one on a tie. Without any, each keeps its image.
pub fn copies_of(sources: &[usize], places: usize) -> Vec<usize> {
    let nearest = |place| sources.iter().copied().min_by_key(|source| source.abs_diff(place)).unwrap_or(place);
    (0..places).map(nearest).collect()
}

impl Pass {
    /// Each image in its own place.
    fn in_order(name: PassName, images: usize, cover: impl Fn(usize) -> Cover) -> Self {
        let views = (0..images).map(|image| Sight { image, cover: cover(image) }).collect();
        Self { name, views, edits: Vec::new(), sent: Sent::All }
    }

    /// A clean view of each of `images`, in that order.
    fn showing(name: String, images: &[usize], sent: Sent) -> Self {
        let views = images.iter().map(|&image| Sight { image, cover: Cover::Clean }).collect();
        Self { name: PassName::Other(name), views, edits: Vec::new(), sent }
    }

    /// The same text, with a copy of the nearest of `sources` in every place.
    pub fn copies(sources: &[usize], images: usize) -> Self {
        let numbers: Vec<String> = sources.iter().map(|image| (image + 1).to_string()).collect();
        Self::showing(format!("f_copy{}", numbers.join(",")), &copies_of(sources, images), Sent::All)
    }

    pub fn is_copy_pass(&self) -> bool {
        let mut sources = self.images();
        sources.dedup();
        *self == Self::copies(&sources, self.views.len())
    }

    pub fn alone(images: &[usize], sent: Sent) -> Self {
        Self::showing("f_alone".into(), images, sent)
    }

    /// The image in each place.
    pub fn images(&self) -> Vec<usize> {
        self.views.iter().map(|view| view.image).collect()
    }

    /// The one image that stands clean in each of several places, if that is all that the pass changes.
    pub fn copied_image(&self) -> Option<usize> {
        let first = self.views.first().filter(|first| first.cover == Cover::Clean && self.edits.is_empty())?;
        (self.views.len() > 1 && self.views.iter().all(|view| view == first)).then_some(first.image)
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

    /// Whether it has a view for each place that it sends, each of one of `images` images.
    pub fn fits(&self, images: usize) -> bool {
        let places = if self.sent == Sent::All { images..=images } else { 1..=images };
        places.contains(&self.views.len()) && self.views.iter().all(|view| view.image < images)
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
            _ if self.sent == Sent::Only => format!("only {} sent", self.order_text()),
            _ if self.sent == Sent::EachAlone => "each sent alone".into(),
            _ if let Some(image) = self.copied_image() => format!("{} in every place", image + 1),
            (_, []) if is_as_given => "all clean".into(),
            (_, []) => format!("order {}", self.order_text()),
            (_, [edit]) if is_as_given => edit.gist(),
            _ if is_as_given => "edited".into(),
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
            PassName::Other(_) if self.sent != Sent::All => {
                "The model when it is sent only what the question is about, with the references rewritten.".into()
            }
            PassName::Other(_) if let Some(image) = self.copied_image() => format!(
                "The model with the same text, and a copy of image {0} in every place: what image {0} alone can give.",
                image + 1
            ),
            PassName::Other(_) => {
                let edits: String = self.edits.iter().map(|edit| format!(" Edit: {edit}.")).collect();
                format!("The model with the same text, and the images in the order {}.{edits}", self.order_text())
            }
        }
    }
}
