//! The device that a model runs on.

use candle_core::{DType, Device, Tensor};
use crate::system;
use crate::error::{Error, Result, fail, misuse};
use serde::{Deserialize, Serialize};
use super::kernels::{Isa, Values};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// A GPU if this build and this machine have one, else the CPU.
    #[default]
    Auto,
    Cpu,
    Cuda,
    Metal,
}

impl DeviceChoice {
    pub const ALL: [Self; 4] = [Self::Auto, Self::Cpu, Self::Cuda, Self::Metal];

    pub fn name(self) -> &'static str {
        ["auto", "cpu", "cuda", "metal"][self as usize]
    }
}

#[derive(Debug, Clone)]
pub struct Backend {
    pub device: Device,
    /// Of activations, and of weights too under candle's own ops.
    pub dtype: DType,
    /// Our kernels' instruction set. `None` selects candle's own ops.
    pub isa: Option<Isa>,
}

impl Backend {
    pub fn new(choice: DeviceChoice) -> Result<Self> {
        let (device, compiled) = match choice {
            DeviceChoice::Cpu => return Ok(Self::cpu(Isa::best())),
            DeviceChoice::Auto => {
                return [DeviceChoice::Cuda, DeviceChoice::Metal]
                    .into_iter()
                    .map(Self::new)
                    .find(|backend| !matches!(backend, Err(Error::Failed(_))))
                    .unwrap_or_else(|| Self::new(DeviceChoice::Cpu));
            }
            DeviceChoice::Cuda => (Device::new_cuda(0), cfg!(feature = "cuda")),
            DeviceChoice::Metal => (Device::new_metal(0), cfg!(feature = "metal")),
        };
        let name = choice.name();
        let device = match device {
            Ok(device) => device,
            Err(_) if !compiled => {
                fail!("this build has no {name} support; rebuild with `--features {name}`, or choose the cpu device")
            }
            Err(cause) => fail!("cannot start {name} ({cause}); check the driver, or choose the cpu device"),
        };
        let dtype = match system::variable("LEAKSCOPE_GPU_DTYPE").as_deref() {
            None | Some("bf16") => DType::BF16,
            Some("f16") => DType::F16,
            Some("f32") => DType::F32,
            Some(other) => misuse!("LEAKSCOPE_GPU_DTYPE is {other}; use bf16, f16 or f32"),
        };
        Ok(Self { device, dtype, isa: None })
    }

    pub fn cpu(isa: Isa) -> Self {
        Self { device: Device::Cpu, dtype: DType::F32, isa: Some(isa) }
    }

    /// The GPUs' code path on the CPU, where tests can reach it.
    pub fn plain_cpu(dtype: DType) -> Self {
        Self { device: Device::Cpu, dtype, isa: None }
    }

    pub fn is_gpu(&self) -> bool {
        !self.device.is_cpu()
    }

    pub fn label(&self) -> String {
        let place = match self.device {
            Device::Cpu => "CPU",
            Device::Cuda(_) => "CUDA",
            Device::Metal(_) => "Metal",
        };
        format!("{place} ({})", self.isa.map_or(self.dtype.as_str(), Isa::name))
    }

    pub fn free_memory_bytes(&self) -> u64 {
        #[cfg(feature = "cuda")]
        if let Device::Cuda(device) = &self.device
            && let Ok((free, _)) = device.cuda_stream().context().mem_get_info()
        {
            return free as u64;
        }
        // Metal shares the machine's memory.
        system::free_memory_bytes()
    }

    pub fn tensor(&self, values: Vec<f32>, shape: &[usize]) -> Result<Tensor> {
        self.tensor_of(Values::F32(values), shape)
    }

    pub fn tensor_of(&self, values: Values, shape: &[usize]) -> Result<Tensor> {
        let tensor = match values {
            Values::Bf16(values) => Tensor::from_vec(values, shape, &self.device),
            Values::F16(values) => Tensor::from_vec(values, shape, &self.device),
            Values::F32(values) => Tensor::from_vec(values, shape, &self.device),
        };
        Ok(tensor?.to_dtype(self.dtype)?)
    }
}

impl From<candle_core::Error> for Error {
    fn from(mut error: candle_core::Error) -> Self {
        while let candle_core::Error::WithBacktrace { inner, .. } = error {
            error = *inner;
        }
        let text = error.to_string();
        let letters = text.to_lowercase().replace(['_', ' '], "");
        if ["outofmemory", "allocfailed", "failedtocreateresource"].iter().any(|sign| letters.contains(sign)) {
            return Self::Failed(
                "the GPU ran out of memory, so leakscope's caches were emptied; run again with fewer images, \
                 low detail, a smaller model or the cpu device"
                    .into(),
            );
        }
        Self::Failed(format!("the model failed: {text}"))
    }
}
