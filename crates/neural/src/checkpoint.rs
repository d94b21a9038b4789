//! A model's folder, read a tensor at a time into layers.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use safetensors::tensor::{Dtype, Metadata, TensorInfo};
use serde::de::DeserializeOwned;

use crate::engine::Engine;
use crate::error::{NeuralError, Result};
use crate::ops::{Linear, Norm};

pub(crate) const WEIGHTS: &str = "model.safetensors";
const MOST_HEADER_BYTES: u64 = 100 << 20;
const EPSILON: f32 = 1e-5;

pub(crate) fn read_json<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<T> {
    let path = &folder.join(name);
    let bytes = std::fs::read(path)
        .map_err(|error| NeuralError::in_file(path, format!("cannot read it: {error}")))?;
    serde_json::from_slice(&bytes).map_err(|error| NeuralError::in_file(path, error))
}

/// The settings in `config.json`, provided that it describes this kind of model.
pub(crate) fn read_config<T: DeserializeOwned>(folder: &Path, kind: &str) -> Result<T> {
    let config: serde_json::Value = read_json(folder, "config.json")?;
    let problem = match &config["model_type"] {
        found if found == kind => {
            return T::deserialize(config)
                .map_err(|error| NeuralError::in_file(folder, format!("config.json: {error}")));
        }
        found => format!("its model_type is {found}, and this needs \"{kind}\""),
    };
    Err(NeuralError::in_file(folder, problem))
}

struct Stored {
    file: PathBuf,
    /// Where the file's tensors begin.
    start: u64,
    info: TensorInfo,
}

/// Files are read and not mapped, so that the unpacked weights never count as memory in use.
pub(crate) struct Checkpoint {
    pub engine: Engine,
    folder: PathBuf,
    tensors: HashMap<String, Stored>,
}

impl Checkpoint {
    pub fn open(folder: &Path, engine: &Engine) -> Result<Self> {
        let mut files = vec![folder.join(WEIGHTS)];
        let is_shard = |path: &PathBuf| {
            path.file_name()
                .and_then(|name| name.to_str())
                .is_some_and(|name| name.starts_with("model-") && name.ends_with(".safetensors"))
        };
        let shards: Vec<PathBuf> = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(is_shard)
            .collect();
        if !files[0].exists() && !shards.is_empty() {
            files = shards;
        }
        let mut tensors = HashMap::new();
        for file in files {
            let (start, header) = read_header(&file).map_err(|error| {
                NeuralError::in_file(&file, format!("cannot read the weights: {error}"))
            })?;
            let stored = |(name, info): (String, &TensorInfo)| {
                (name, Stored { file: file.clone(), start, info: info.clone() })
            };
            tensors.extend(header.tensors().into_iter().map(stored));
        }
        Ok(Self { engine: engine.clone(), folder: folder.into(), tensors })
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    fn find(&self, name: &str, shape: &[usize]) -> Result<&Stored> {
        let problem = match self.tensors.get(name) {
            Some(stored) if stored.info.shape == shape && !shape.contains(&0) => return Ok(stored),
            Some(stored) => format!(
                "{name} has the shape {:?}, and config.json implies {shape:?}",
                stored.info.shape
            ),
            None => format!("the weights lack {name}"),
        };
        Err(NeuralError::in_file(&self.folder, problem))
    }

    pub fn values(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let stored = self.find(name, shape)?;
        stored.read(0..shape.iter().product())
    }

    /// Zeros, where the layer has no bias.
    pub fn bias(&self, layer: &str, outputs: usize) -> Result<Vec<f32>> {
        let name = format!("{layer}.bias");
        if self.has(&name) { self.values(&name, &[outputs]) } else { Ok(vec![0.0; outputs]) }
    }

    pub fn linear(&self, layer: &str, inputs: usize, outputs: usize) -> Result<Linear> {
        let stored = self.find(&format!("{layer}.weight"), &[outputs, inputs])?;
        Linear::new(&self.engine, inputs, self.bias(layer, outputs)?, |rows| {
            stored.read(rows.start * inputs..rows.end * inputs)
        })
    }

    pub fn convolution(
        &self,
        layer: &str,
        inputs: usize,
        outputs: usize,
        size: usize,
    ) -> Result<Linear> {
        let weights = self.values(&format!("{layer}.weight"), &[outputs, inputs, size])?;
        Ok(Linear::of_values(
            &self.engine,
            &by_position(&weights, inputs, size),
            self.bias(layer, outputs)?,
        ))
    }

    pub fn norm(&self, layer: &str, width: usize) -> Result<Norm> {
        let [scale, shift] =
            ["weight", "bias"].map(|part| self.values(&format!("{layer}.{part}"), &[width]));
        let (scale, shift) = (self.engine.vector(scale?), self.engine.vector(shift?));
        Ok(Norm { engine: self.engine.clone(), scale, shift, epsilon: EPSILON, then_gelu: false })
    }
}

/// A convolution's weights by output, position and channel, from PyTorch's output, channel and position.
pub(crate) fn by_position(weights: &[f32], channels: usize, size: usize) -> Vec<f32> {
    let outputs = weights.chunks_exact(channels * size);
    outputs
        .flat_map(|own| (0..size).flat_map(move |position| own[position..].iter().step_by(size)))
        .copied()
        .collect()
}

fn read_header(path: &Path) -> std::io::Result<(u64, Metadata)> {
    let (mut file, mut length) = (File::open(path)?, [0; 8]);
    file.read_exact(&mut length)?;
    let (length, size, mut header) =
        (u64::from_le_bytes(length).min(MOST_HEADER_BYTES), file.metadata()?.len(), Vec::new());
    file.take(length).read_to_end(&mut header)?;
    let header: Metadata = serde_json::from_slice(&header)?;
    if size.saturating_sub(8 + length) < header.data_len() as u64 {
        return Err(std::io::Error::other("the file is cut short"));
    }
    Ok((8 + length, header))
}

impl Stored {
    fn read(&self, places: Range<usize>) -> Result<Vec<f32>> {
        let fill = |bytes: &mut [u8]| {
            let mut file = File::open(&self.file)?;
            let offset = self.info.data_offsets.0 + places.start * self.info.dtype.bitsize() / 8;
            file.seek(SeekFrom::Start(self.start + offset as u64))?;
            file.read_exact(bytes)
        };
        let mut values = vec![0.0; places.len()];
        let outcome = match self.info.dtype {
            Dtype::F32 => fill(bytemuck::cast_slice_mut(&mut values)),
            dtype @ (Dtype::F16 | Dtype::BF16) => {
                let mut bits = vec![0_u16; places.len()];
                fill(bytemuck::cast_slice_mut(&mut bits)).map(|()| match dtype {
                    Dtype::F16 => {
                        bits.reinterpret_cast::<half::f16>().convert_to_f32_slice(&mut values)
                    }
                    _ => bits.reinterpret_cast::<half::bf16>().convert_to_f32_slice(&mut values),
                })
            }
            other => Err(std::io::Error::other(format!(
                "they are {other:?}, and must be F32, F16 or BF16"
            ))),
        };
        outcome.map_err(|error| {
            NeuralError::in_file(&self.file, format!("cannot read the weights: {error}"))
        })?;
        Ok(values)
    }
}
