//! The tensors in one file: safetensors, or what `torch.save` writes. Files are read and not mapped, so that resident
//! memory holds each weight once.

use crate::compute::kernels::Values;
use crate::compute::without_backtrace;
use crate::error::{Context, Error, Result, blame_panic, fail};
use crate::system::extension;
use candle_core::pickle::PthTensors;
use candle_core::{Device, Tensor};
use safetensors::tensor::{Dtype, SafeTensors, TensorInfo};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub type Entries = BTreeMap<String, Entry>;

/// A tensor that has not been read yet.
#[derive(Clone)]
pub struct Entry {
    dtype: Dtype,
    pub shape: Vec<usize>,
    pub file: PathBuf,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Bytes(Range<usize>),
    /// A pickle, with the tensor's name in it.
    Pickle(Arc<PthTensors>, String),
}

pub fn read_entries(path: &Path) -> Result<Entries> {
    if extension(path) == "safetensors" { safetensors_entries(path) } else { pickled_entries(path) }
}

fn safetensors_entries(path: &Path) -> Result<Entries> {
    let unreadable = || format!("cannot open the weights {}, which must be safetensors", path.display());
    let file = File::open(path).context(unreadable)?;
    // SAFETY: safetensors wants the whole file as a slice. Only the header is read, and the map ends with this function.
    let map = unsafe { memmap2::Mmap::map(&file) }.context(unreadable)?;
    let (header_bytes, header) = SafeTensors::read_metadata(&map)
        .context(|| format!("{} is damaged or cut off; delete it, and fetch or save it again", path.display()))?;
    let data_start = size_of::<u64>() + header_bytes;
    let entry = |(name, TensorInfo { dtype, shape, data_offsets: (start, end) }): (String, &TensorInfo)| {
        let place = Place::Bytes(data_start + start..data_start + end);
        (name, Entry { dtype: *dtype, shape: shape.clone(), file: path.to_owned(), place })
    };
    Ok(header.tensors().into_iter().map(entry).collect())
}

fn unreadable_pickle(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Failed(format!(
        "cannot read {} as a dictionary of tensors ({cause}); load it with PyTorch, and save it as safetensors",
        path.display()
    ))
}

/// candle's reader runs none of a pickle's code.
fn pickled_entries(path: &Path) -> Result<Entries> {
    let unreadable = |cause: String| unreadable_pickle(path, cause);
    let open = || PthTensors::new(path, None).map_err(|cause| unreadable(without_backtrace(cause).to_string()));
    let pickle = Arc::new(blame_panic(unreadable, open)?);
    let file = File::open(path).map_err(|cause| unreadable(cause.to_string()))?;
    let file_bytes = file.metadata().map_or(0, |file| file.len());
    let archive = zip::ZipArchive::new(file).map_err(|cause| unreadable(cause.to_string()))?;
    // The reader skips what it does not understand, which would leave a trained tensor out unseen.
    let storages = archive.file_names().flatten().filter(|name| name.contains("/data/")).count();
    if pickle.tensor_infos().values().map(|info| &info.path).collect::<BTreeSet<_>>().len() < storages {
        return Err(unreadable("some of its tensors are nested, or of a rare kind".into()));
    }
    let mut entries = Entries::new();
    for (name, info) in pickle.tensor_infos() {
        let shape = info.layout.dims().to_vec();
        let count = shape.iter().try_fold(1u64, |count, &size| count.checked_mul(size as u64));
        if count.is_none_or(|count| count > file_bytes) {
            return Err(unreadable(format!("{name} is larger than the file")));
        }
        let place = Place::Pickle(pickle.clone(), name.clone());
        entries.insert(name.clone(), Entry { dtype: info.dtype.into(), shape, file: path.to_owned(), place });
    }
    Ok(entries)
}

impl Entry {
    /// An entry for a tensor that is only known by name.
    pub fn empty() -> Self {
        Self { dtype: Dtype::F32, shape: vec![0], file: PathBuf::new(), place: Place::Bytes(0..0) }
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn size_bytes(&self) -> u64 {
        (self.count() * self.dtype.bitsize() / 8) as u64
    }

    pub fn is_weight(&self) -> bool {
        matches!(self.dtype, Dtype::BF16 | Dtype::F16 | Dtype::F32)
    }

    /// `name` is for the message.
    pub fn check_is_weight(&self, name: &str) -> Result<()> {
        if !self.is_weight() {
            let (file, dtype) = (self.file.display(), self.dtype);
            fail!("{file} is quantised ({name} is {dtype}); use the bf16, f16 or f32 checkpoint");
        }
        Ok(())
    }

    /// The values of an entry that `is_weight`.
    pub fn read(&self) -> Result<Values> {
        match self.dtype {
            Dtype::BF16 => self.read_as().map(Values::Bf16),
            Dtype::F16 => self.read_as().map(Values::F16),
            _ => self.read_as().map(Values::F32),
        }
    }

    /// The tensor in f32, on the CPU.
    pub fn read_tensor(&self) -> Result<Tensor> {
        Ok(Tensor::from_vec(self.read()?.into_f32(), &self.shape[..], &Device::Cpu)?)
    }

    pub fn has_the_values_of(&self, other: &Self) -> Result<bool> {
        let are_comparable = self.is_weight() && other.is_weight() && self.count() == other.count();
        Ok(are_comparable && self.read()?.into_f32() == other.read()?.into_f32())
    }

    fn read_as<T: bytemuck::Pod + candle_core::WithDType>(&self) -> Result<Vec<T>> {
        let bytes = match &self.place {
            Place::Bytes(bytes) => bytes,
            Place::Pickle(pickle, name) => {
                let values = || pickle.get(name)?.map_or(Ok(Vec::new()), |tensor| tensor.flatten_all()?.to_vec1());
                return values().map_err(|cause| unreadable_pickle(&self.file, without_backtrace(cause)));
            }
        };
        let mut values = bytemuck::try_zeroed_vec(bytes.len() / size_of::<T>()).map_err(|()| Error::OutOfMemory)?;
        let unreadable = || format!("cannot read {}; delete it and fetch it again", self.file.display());
        let mut file = File::open(&self.file).context(unreadable)?;
        file.seek(SeekFrom::Start(bytes.start as u64)).context(unreadable)?;
        file.read_exact(bytemuck::cast_slice_mut(&mut values)).context(unreadable)?;
        Ok(values)
    }
}
