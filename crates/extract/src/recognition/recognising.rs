//! Audio files through the recogniser, a few minutes at a time.

use phonara_audio::{AudioError, Cut, Sound, Source};
use phonara_dataset::{Progress, Result};
use phonara_recognition::{AudioFeatures, RATE, Recogniser, RecogniserSettings, Whisper};
use phonara_tensor::Device;
use phonara_transcript::Transcript;
use rayon::prelude::*;

use super::Transcriber;
use crate::pretrained::{device_named, downloads, network_error};

/// Files are gathered until there are this many, or this many seconds, and then recognised together.
const FILES_TOGETHER: usize = 16;
const SECONDS_TOGETHER: f64 = 450.0;
/// A file under this size is short, and is decoded beside others.
const SMALL_BYTES: u64 = 2 << 20;
/// Progress is counted in this many steps for each file.
const STEPS: usize = 20;

pub(super) fn read(source: &Source) -> std::result::Result<Sound, AudioError> {
    Ok(phonara_audio::read_limited(source, Cut::default(), RATE)?.sound)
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
    pub(super) fn recognise(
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
        let key = (&model, device, self.language, beam, speakers);
        let recogniser = self.loaded.get_or(key, || {
            let whisper =
                Whisper::load(&model, device, &downloads(progress)).map_err(network_error)?;
            Recogniser::new(whisper, &RecogniserSettings { language, beam, speakers })
                .map_err(network_error)
        })?;
        progress.begin("Transcribing", STEPS * files.len());
        let is_small = |source: &&&Source| match &source.content {
            Some(content) => (content.len() as u64) < SMALL_BYTES,
            None => source.path.metadata().is_ok_and(|found| found.len() < SMALL_BYTES),
        };
        let mut next = 0;
        while next < files.len() {
            let (first, mut places, mut batch) = (next, Vec::new(), Vec::new());
            while next < files.len()
                && batch.len() < FILES_TOGETHER
                && batch.iter().map(AudioFeatures::seconds).sum::<f64>() < SECONDS_TOGETHER
            {
                let count = files[next..]
                    .iter()
                    .take(FILES_TOGETHER - batch.len())
                    .take_while(is_small)
                    .count()
                    .max(1);
                let features =
                    |source: &&Source| read(source).map(|sound| recogniser.features(sound));
                for outcome in
                    files[next..next + count].par_iter().map(features).collect::<Vec<_>>()
                {
                    match outcome {
                        Ok(sound) => {
                            places.push(next);
                            batch.push(sound);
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
            let transcripts = recogniser.transcribe(&batch, &mut report);
            report(1.0);
            places
                .into_iter()
                .zip(transcripts)
                .try_for_each(|(place, transcript)| finished(place, Ok(transcript)))?;
        }
        Ok(())
    }
}
