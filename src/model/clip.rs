//! CLIP's image embedding, from candle-transformers, on the CPU.

use super::config::Config;
use super::unused_files::check_no_file_is_unused;
use crate::control::Control;
use crate::error::{Context, Result};
use crate::hub::Hub;
use crate::picture::{Filter, resize};
use candle_core::{DType, Device, Module, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::clip::vision_model::{ClipVisionConfig, ClipVisionTransformer};
use image::RgbImage;
use std::path::{Path, PathBuf};

pub const DEFAULT_CLIP: &str = "openai/clip-vit-base-patch32";
const WEIGHT_FILES: [&str; 2] = ["model.safetensors", "pytorch_model.bin"];
const MEAN: [f32; 3] = [0.481_454_66, 0.457_827_5, 0.408_210_73];
const DEVIATION: [f32; 3] = [0.268_629_54, 0.261_302_6, 0.275_777_1];
/// Only the middle square is used, so a longer picture is cut before it is scaled up.
const MAX_ASPECT: u32 = 16;

pub struct Clip {
    tower: ClipVisionTransformer,
    projection: candle_nn::Linear,
    edge: u32,
}

impl Clip {
    /// A hub id or a folder.
    pub fn open(name: &str, control: &Control) -> Result<Self> {
        let folder = if Path::new(name).is_dir() {
            PathBuf::from(name)
        } else {
            Hub::from_environment().fetch_one_of(name, &WEIGHT_FILES, control)?
        };
        let root = Config::read(&folder.join("config.json"))?;
        root.expect("model_type", "clip")?;
        let vision = root.required_section("vision_config")?;
        let base = ClipVisionConfig::vit_base_patch32();
        vision.expect("hidden_act", "quick_gelu")?;
        let config = ClipVisionConfig {
            embed_dim: vision.size_or("hidden_size", base.embed_dim)?,
            intermediate_size: vision.size_or("intermediate_size", base.intermediate_size)?,
            num_hidden_layers: vision.size_or("num_hidden_layers", base.num_hidden_layers)?,
            num_attention_heads: vision.size_or("num_attention_heads", base.num_attention_heads)?,
            projection_dim: root.size_or("projection_dim", base.projection_dim)?,
            image_size: vision.size_or("image_size", base.image_size)?,
            patch_size: vision.size_or("patch_size", base.patch_size)?,
            ..base
        };
        let file = folder.join(WEIGHT_FILES[usize::from(!folder.join(WEIGHT_FILES[0]).exists())]);
        if Path::new(name).is_dir() {
            check_no_file_is_unused(&[&folder], std::slice::from_ref(&file), control)?;
        }
        let load = || -> candle_core::Result<Self> {
            let weights = match file.ends_with(WEIGHT_FILES[0]) {
                true => VarBuilder::from_buffered_safetensors(std::fs::read(&file)?, DType::F32, &Device::Cpu),
                false => VarBuilder::from_pth(&file, DType::F32, &Device::Cpu),
            }?;
            Ok(Self {
                tower: ClipVisionTransformer::new(weights.pp("vision_model"), &config)?,
                projection: candle_nn::linear_no_bias(
                    config.embed_dim,
                    config.projection_dim,
                    weights.pp("visual_projection"),
                )?,
                edge: config.image_size as u32,
            })
        };
        load().context(|| {
            format!("cannot load CLIP from {}; fetch it again, or use --similarity tower", folder.display())
        })
    }

    pub fn embed(&self, image: &RgbImage) -> Result<Vec<f32>> {
        let middle = |image: &RgbImage, most: u32| {
            let width = image.width().min(most);
            let height = image.height().min(most);
            image::imageops::crop_imm(image, (image.width() - width) / 2, (image.height() - height) / 2, width, height)
                .to_image()
        };
        let short = image.width().min(image.height());
        let image = middle(image, short * MAX_ASPECT);
        let scaled = |length: u32| (u64::from(length) * u64::from(self.edge) / u64::from(short)) as u32;
        let square = middle(&resize(&image, scaled(image.width()), scaled(image.height()), Filter::Bicubic), self.edge);
        let values =
            square.iter().enumerate().map(|(at, &level)| (f32::from(level) / 255.0 - MEAN[at % 3]) / DEVIATION[at % 3]);
        let pixels =
            Tensor::from_iter(values, &Device::Cpu)?.reshape((1, self.edge as usize, (), 3))?.permute((0, 3, 1, 2))?;
        let pooled = self.tower.forward(&pixels.contiguous()?)?;
        Ok(self.projection.forward(&pooled)?.flatten_all()?.to_vec1()?)
    }
}
