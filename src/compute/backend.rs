//! The device that a model runs on.

use super::failure::without_backtrace;
use super::kernels::{Isa, Values};
use crate::error::{Error, Result, fail, misuse};
use crate::system;
use candle_core::{DType, Device, Tensor};
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DeviceChoice {
    /// A GPU if this build and this machine have one, else the CPU.
    #[default]
    Auto,
    Cpu,
    Cuda,
    Metal,
}

impl DeviceChoice {
    fn is_compiled(self) -> bool {
        match self {
            Self::Auto | Self::Cpu => true,
            Self::Cuda => cfg!(feature = "cuda"),
            Self::Metal => cfg!(feature = "metal"),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Backend {
    pub device: Device,
    /// Of activations, and of weights too under candle's own ops.
    pub dtype: DType,
    /// Our kernels' instruction set. `None` selects candle's own ops.
    pub isa: Option<Isa>,
    /// Why `auto` is on the CPU, although this build supports a GPU.
    pub fallback: Option<String>,
}

impl Backend {
    pub fn new(choice: DeviceChoice) -> Result<Self> {
        match choice {
            DeviceChoice::Cpu => Ok(Self::cpu(Isa::best())),
            DeviceChoice::Auto => Self::first_that_starts(
                [DeviceChoice::Cuda, DeviceChoice::Metal].into_iter().filter(|gpu| gpu.is_compiled()),
            ),
            DeviceChoice::Cuda => Self::gpu(choice, Device::new_cuda(0)),
            DeviceChoice::Metal => Self::gpu(choice, Device::new_metal(0)),
        }
    }

    fn first_that_starts(gpus: impl Iterator<Item = DeviceChoice>) -> Result<Self> {
        let mut fallback = None;
        for gpu in gpus {
            match Self::new(gpu) {
                Err(Error::Failed(cause)) => fallback = Some(format!("the model runs on the CPU: {cause}")),
                started => return started,
            }
        }
        Ok(Self { fallback, ..Self::cpu(Isa::best()) })
    }

    fn gpu(name: DeviceChoice, device: candle_core::Result<Device>) -> Result<Self> {
        let device = match device.map_err(without_backtrace) {
            Ok(device) => device,
            Err(_) if !name.is_compiled() => {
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
        Ok(Self { device, dtype, isa: None, fallback: None })
    }

    pub fn cpu(isa: Isa) -> Self {
        Self { device: Device::Cpu, dtype: DType::F32, isa: Some(isa), fallback: None }
    }

    /// The GPUs' code path on the CPU, where tests can reach it.
    pub fn plain_cpu(dtype: DType) -> Self {
        Self { device: Device::Cpu, dtype, isa: None, fallback: None }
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

#[cfg(not(feature = "cuda"))]
#[test]
fn a_fall_to_the_cpu_keeps_its_reason() {
    let backend = Backend::first_that_starts([DeviceChoice::Cuda].into_iter()).unwrap();
    assert!(!backend.is_gpu());
    assert!(backend.fallback.unwrap().starts_with("the model runs on the CPU: this build has no cuda support"));
    assert_eq!(Backend::new(DeviceChoice::Cpu).unwrap().fallback, None);
}
