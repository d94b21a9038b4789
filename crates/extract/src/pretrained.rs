//! What every use of a pretrained model needs.

use std::sync::Mutex;

use phonara_dataset::{Progress, Result, StudyError};
use phonara_tensor::{Device, NeuralError};
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

/// A network's error as a study's.
pub fn network_error(error: NeuralError) -> StudyError {
    match error {
        NeuralError::Usage(problem) => StudyError::Usage(problem),
        error => StudyError::Input { place: "the network".into(), problem: error.to_string() },
    }
}

/// Shows each download as a stage, in megabytes.
pub fn downloads(progress: &dyn Progress) -> impl Fn(&str, u64, u64) + Sync {
    let shown = Mutex::new((String::new(), 0));
    move |file, done, total| {
        let (Ok(mut shown), 1..) = (shown.lock(), total >> 20) else { return };
        if shown.0 != file {
            progress.note(&format!(
                "Downloading the model's {file} ({} MB). This is done once.",
                total >> 20
            ));
            progress.begin("Downloading", (total >> 20) as usize);
            *shown = (file.into(), 0);
        }
        (shown.1..done >> 20).for_each(|_| progress.advance());
        shown.1 = shown.1.max(done >> 20);
    }
}

/// The device of this name, or else the processor.
pub fn device_named(name: Option<&str>) -> Result<Device> {
    let named = |name| Device::deserialize(StrDeserializer::<Error>::new(name));
    name.map_or(Ok(Device::default()), named)
        .map_err(|error| StudyError::Usage(format!("`device=`: {error}")))
}
