//! Audio files to measures, in parallel. A file that fails gets its reason, and the rest go on.

mod batch;
mod cache;
mod study;
mod visits;

use std::path::{Path, PathBuf};

pub use batch::{MeasuredInput, measure_inputs};
use phonara_acoustics::{Measurement, Refusal, Request};
use phonara_audio::{AudioError, Cut, SampleRate};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub(crate) use study::measure_study;

use self::cache::Cache;
use crate::input::Recording;
use crate::progress::Progress;

/// An audio file, or a part of one.
#[derive(Clone, Debug, PartialEq)]
pub struct AudioFile {
    /// Where it is.
    pub path: PathBuf,
    /// The part to measure.
    pub cut: Cut,
}

impl From<PathBuf> for AudioFile {
    fn from(path: PathBuf) -> Self {
        Self { path, cut: Cut::default() }
    }
}

/// A file's measures, and how it was stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    /// The measures.
    pub measurement: Measurement,
    /// The file's own sample rate.
    pub recorded_at: SampleRate,
    /// The codec's short name.
    pub codec: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Refused {
    pub reason: String,
    /// The rate at which it would not have been.
    pub needs_rate: Option<SampleRate>,
}

impl<T: ToString> From<T> for Refused {
    fn from(reason: T) -> Self {
        Self { reason: reason.to_string(), needs_rate: None }
    }
}

/// How a study measured. Its model keeps this, so that the next person is measured alike.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Method {
    pub version: u32,
    pub rate: SampleRate,
    pub min_pause: f64,
}

impl Method {
    pub fn request(self) -> Request {
        Request { rate: Some(self.rate), min_pause: self.min_pause, ..Request::default() }
    }
}

/// Measures recordings. A study, a screening and a plain batch all come through here.
pub(crate) struct Measurer<'a> {
    pub request: Request,
    /// The folder that keeps each result, so that no audio is measured twice.
    pub cache: Option<&'a Path>,
    pub progress: &'a dyn Progress,
}

impl Measurer<'_> {
    fn measure_one(&self, cache: &Cache, recording: &Recording) -> Result<Measured, Refused> {
        let file = recording.audio.as_ref().ok_or("the row names no audio file")?;
        let request = self.request.for_task(recording.task.as_deref());
        let measure = || -> Result<_, AudioError> {
            let decoded = phonara_audio::read(&file.path, file.cut)?;
            let (recorded_at, codec) = (decoded.sound.rate(), decoded.codec.to_owned());
            Ok(match phonara_acoustics::measure(decoded.sound, &request) {
                Ok(measurement) => Ok(Measured { measurement, recorded_at, codec }),
                Err(refusal @ Refusal::RateTooLow { found, .. }) => {
                    Err(Refused { needs_rate: Some(found), ..refusal.into() })
                }
                Err(refusal) => Err(refusal.into()),
            })
        };
        cache.get_or(&[file], &request, measure)?
    }

    /// Gives each recording its measures, and for each the reason that it has none, if any.
    pub fn measure(&self, recordings: &mut [Recording]) -> Vec<Option<Refused>> {
        self.progress.begin("Measuring", recordings.len());
        let cache = Cache::new(self.cache);
        let measure = |recording: &mut Recording| {
            recording.measured = None;
            let outcome = self.measure_one(&cache, recording);
            self.progress.advance();
            outcome.map(|measured| recording.measured = Some(measured)).err()
        };
        let refusals = recordings.par_iter_mut().with_max_len(1).map(measure).collect();
        if let kept @ 1.. = cache.hits() {
            self.progress.note(&format!(
                "{kept} of {} recordings had been measured before.",
                recordings.len()
            ));
        }
        visits::combine(recordings, &self.request, &cache);
        refusals
    }

    /// The same, where a test tone must not pass for a person.
    pub fn measure_people(&self, recordings: &mut [Recording]) -> Vec<Option<Refused>> {
        let mut refusals = self.measure(recordings);
        for (recording, refusal) in recordings.iter_mut().zip(&mut refusals) {
            if recording.measured.take_if(|measured| measured.measurement.is_pure_tone).is_some() {
                *refusal = Some("no voice: the sound is a pure tone".into());
            }
        }
        refusals
    }
}
