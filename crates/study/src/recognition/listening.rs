//! Audio files through the recogniser, a few minutes at a time.

use std::sync::Mutex;

use phonara_audio::{AudioError, Cut, Sound, Source};
use phonara_neural::{Device, Heard, NeuralError, RATE, Recogniser, Whisper};
use phonara_transcript::Transcript;
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::Transcriber;
use crate::error::{Result, StudyError};
use crate::progress::Progress;

/// Files are gathered until there are this many, or this many seconds, and then recognised together.
const FILES_TOGETHER: usize = 16;
const SECONDS_TOGETHER: f64 = 450.0;
/// A file under this size is short, and is decoded beside others.
const SMALL_BYTES: u64 = 2 << 20;
/// Progress is counted in this many steps for each file.
const STEPS: usize = 20;

impl From<NeuralError> for StudyError {
    fn from(error: NeuralError) -> Self {
        match error {
            NeuralError::Usage(problem) => Self::Usage(problem),
            error => Self::Input { place: "the network".into(), problem: error.to_string() },
        }
    }
}

pub(super) fn read(source: &Source) -> std::result::Result<Sound, AudioError> {
    Ok(phonara_audio::read_limited(source, Cut::default(), RATE)?.sound)
}

/// Shows each download as a stage, in megabytes.
pub(crate) fn downloads(progress: &dyn Progress) -> impl Fn(&str, u64, u64) + Sync {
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

pub(crate) fn device_named(name: Option<&str>) -> Result<Device> {
    let named = |name| Device::deserialize(StrDeserializer::<Error>::new(name));
    name.map_or(Ok(Device::default()), named)
        .map_err(|error| StudyError::Usage(format!("--device: {error}")))
}

impl Transcriber<'_> {
    pub(super) fn device(&self) -> Result<Device> {
        device_named(self.device)
    }

    pub(super) fn model(&self) -> String {
        Whisper::full_name(self.recognition.model.as_deref().unwrap_or(Recogniser::USUAL_MODEL))
    }

    /// Gives `finished` each file's place and its transcript as soon as that is made, so that a run
    /// which is stopped loses little. No model is loaded for no files.
    pub(super) fn listen(
        &self,
        files: &[&Source],
        progress: &dyn Progress,
        mut finished: impl FnMut(usize, std::result::Result<Transcript, AudioError>) -> Result<()>,
    ) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let (language, super::Recognition { beam, speakers, .. }) =
            (self.language.map(String::from), self.recognition.clone());
        let (model, device) = (self.model(), self.device()?);
        let key = format!("{model} {device:?} {language:?} {beam:?} {speakers:?}");
        let recogniser = self.loaded.get_or(key, || {
            let whisper = Whisper::load(&model, device, &downloads(progress))?;
            Ok(Recogniser::new(whisper, &phonara_neural::Recognition { language, beam, speakers })?)
        })?;
        progress.begin("Transcribing", STEPS * files.len());
        let is_small = |source: &&&Source| match &source.content {
            Some(content) => (content.len() as u64) < SMALL_BYTES,
            None => source.path.metadata().is_ok_and(|found| found.len() < SMALL_BYTES),
        };
        let mut next = 0;
        while next < files.len() {
            let (first, mut places, mut heard) = (next, Vec::new(), Vec::new());
            while next < files.len()
                && heard.len() < FILES_TOGETHER
                && heard.iter().map(Heard::seconds).sum::<f64>() < SECONDS_TOGETHER
            {
                let count = files[next..]
                    .iter()
                    .take(FILES_TOGETHER - heard.len())
                    .take_while(is_small)
                    .count()
                    .max(1);
                let hear = |source: &&Source| read(source).map(|sound| recogniser.hear(sound));
                for outcome in files[next..next + count].par_iter().map(hear).collect::<Vec<_>>() {
                    match outcome {
                        Ok(sound) => {
                            places.push(next);
                            heard.push(sound);
                        }
                        Err(error) => finished(next, Err(error))?,
                    }
                    next += 1;
                }
            }
            let mut counted = 0;
            let mut report = |share: f64| {
                let reached = (share * (STEPS * (next - first)) as f64) as usize;
                (std::mem::replace(&mut counted, reached)..reached)
                    .for_each(|_| progress.advance());
            };
            let transcripts = recogniser.transcribe(&heard, &mut report);
            report(1.0);
            places
                .into_iter()
                .zip(transcripts)
                .try_for_each(|(place, transcript)| finished(place, Ok(transcript)))?;
        }
        Ok(())
    }
}
