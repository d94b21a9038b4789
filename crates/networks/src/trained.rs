use std::fmt;
use std::sync::Arc;

use phonara_tensor::{Checkpoint, Result};
use serde::{Deserialize, Serialize};

use crate::blueprint::Blueprint;
use crate::input::Scaling;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TrainedEncoder {
    pub blueprint: Blueprint,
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
    pub fn blueprints(&self) -> impl ExactSizeIterator<Item = &Blueprint> {
        self.encoders.iter().map(|encoder| &encoder.blueprint)
    }

    /// How many outputs it has, provided that its parts fit together.
    pub fn outputs(&self) -> Option<usize> {
        let fits = |TrainedEncoder { blueprint, scaling }: &TrainedEncoder| {
            let lengths =
                scaling.as_ref().map(|scaling| [scaling.means.len(), scaling.gains.len()]);
            lengths == blueprint.scaled_width().map(|width| [width.max(1); 2])
        };
        (!self.encoders.is_empty() && self.encoders.iter().all(fits)).then_some(self.outputs)
    }

    pub(crate) fn checkpoint(&self) -> Result<Checkpoint> {
        Checkpoint::of_bytes(self.weights.clone())
    }
}
