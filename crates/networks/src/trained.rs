use std::fmt;
use std::sync::Arc;

use phonara_tensor::{Checkpoint, Result};
use serde::{Deserialize, Serialize};

use crate::input::Scaling;
use crate::spec::EncoderSpec;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TrainedEncoder {
    #[serde(rename = "blueprint")]
    pub spec: EncoderSpec,
    pub scaling: Option<Scaling>,
}

/// A network as it is stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Trained {
    pub(crate) encoders: Vec<TrainedEncoder>,
    pub(crate) outputs: usize,
    /// A safetensors file. It is left out of the serialised form, and is to be stored beside that.
    #[serde(skip)]
    pub weights: Arc<Vec<u8>>,
}

impl fmt::Debug for Trained {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Trained({} encoders, {} bytes)", self.encoders.len(), self.weights.len())
    }
}

impl Trained {
    /// Its encoders, in order.
    pub fn specs(&self) -> impl ExactSizeIterator<Item = &EncoderSpec> {
        self.encoders.iter().map(|encoder| &encoder.spec)
    }

    /// How many outputs it has, provided that its parts fit together.
    pub fn outputs(&self) -> Option<usize> {
        let fits = |TrainedEncoder { spec, scaling }: &TrainedEncoder| {
            let lengths =
                scaling.as_ref().map(|scaling| [scaling.means.len(), scaling.gains.len()]);
            lengths == spec.scaled_width().map(|width| [width.max(1); 2])
        };
        (!self.encoders.is_empty() && self.encoders.iter().all(fits)).then_some(self.outputs)
    }

    pub(crate) fn checkpoint(&self) -> Result<Checkpoint> {
        Checkpoint::of_bytes(self.weights.clone())
    }
}
