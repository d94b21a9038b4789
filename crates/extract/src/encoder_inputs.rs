//! Each recording as each encoder reads it. A study and a screening both come through here.

use indexmap::IndexMap;
use phonara_audio::Sound;
use phonara_dataset::{Recording, Result};
use phonara_networks::{Case, EncoderSpec, Input, RawInput, Reader};
use phonara_recognition::RATE;
use rayon::prelude::*;

use crate::audio_file::AudioFile;
use crate::cache::{Cache, key_of};
use crate::extraction::CaseRecordings;
use crate::measuring::with_true_times;
use crate::model_cache::ModelCache;
use crate::pretrained::{device_named, downloads, network_error};

/// What an encoder reads of a recording, or why it can read nothing.
pub type EncoderInput = std::result::Result<Input, String>;

/// One of a network's encoders: the key of its inputs, and the one task that it reads, if not all.
pub type EncoderSlot<'a> = (&'a str, Option<&'a str>);

/// What each encoder reads of each recording.
pub struct EncoderInputs<'a> {
    /// The recordings, and their cases.
    pub reading: CaseRecordings<'a>,
    /// For each reading key, a input of each recording.
    pub all: IndexMap<String, Vec<EncoderInput>>,
}

impl<'a> EncoderInputs<'a> {
    /// Loads each distinct encoder in turn, and reads every recording with it.
    pub fn read<'b>(
        specs: impl Iterator<Item = &'b EncoderSpec>,
        reading: CaseRecordings<'a>,
    ) -> Result<Self> {
        let distinct: IndexMap<String, &EncoderSpec> =
            specs.map(|spec| (spec.reading_key(), spec)).collect();
        let (CaseRecordings { recordings, progress, .. }, device) =
            (reading, device_named(reading.device)?);
        let mut all = IndexMap::new();
        for (key, spec) in distinct {
            let settings = key_of((&key, device));
            let load = || Reader::new(spec, device, &downloads(progress)).map_err(network_error);
            let reader =
                reading.loaded.unwrap_or(&ModelCache::default()).get_or(&settings, load)?;
            progress.begin("Reading", recordings.len());
            let read = |recording| {
                phonara_workers::stop_if_asked();
                let input = read_one(recording, spec, &settings, &reader, reading);
                progress.advance();
                input
            };
            // A frozen model uses every thread on one recording, and holds hundreds of megabytes for it.
            let together = if spec.is_frozen() { 2 } else { recordings.len().max(1) };
            let read_all = |some: &'a [Recording]| {
                some.par_iter().with_max_len(1).map(read).collect::<Vec<_>>()
            };
            let inputs = recordings.chunks(together).flat_map(read_all).collect();
            all.insert(key, inputs);
        }
        Ok(Self { reading, all })
    }

    /// What each encoder reads of these recordings.
    pub fn case(&self, slots: &[EncoderSlot], recordings: &[usize]) -> Case<'_> {
        let of_slot = |&(key, task): &EncoderSlot| {
            let is_of_task = |&&place: &&usize| {
                task.is_none() || self.reading.recordings[place].task.as_deref() == task
            };
            recordings
                .iter()
                .filter(is_of_task)
                .filter_map(|&place| self.all[key][place].as_ref().ok())
                .collect()
        };
        slots.iter().map(of_slot).collect()
    }
}

/// Whether no encoder can read anything of it.
pub fn is_empty(case: &Case) -> bool {
    case.iter().all(Vec::is_empty)
}

fn read_one(
    recording: &Recording,
    spec: &EncoderSpec,
    key: &str,
    reader: &Reader,
    reading: CaseRecordings,
) -> EncoderInput {
    if recording.measured.is_none() {
        return Err("it has no audio or transcript that could be read".into());
    }
    let cache = Cache::new(reading.cache);
    let transcript = match recording.words().filter(|_| spec.needs_words()) {
        Some(words) => Some((
            with_true_times(&cache, recording, words).map_err(|error| error.to_string())?,
            words.speaker,
        )),
        None if spec.needs_words() => return Err("it has no transcript".into()),
        None => None,
    };
    let words = transcript
        .as_ref()
        .map(|(transcript, speaker)| transcript.words_and_gaps(*speaker))
        .unwrap_or_default();
    // Words are found by their times, so the audio is then not closed up over other people's turns.
    let file = AudioFile::of(recording).filter(|_| spec.needs_sound()).map(|file| {
        match spec.needs_words() {
            true => AudioFile { left_out: Vec::new(), ..file },
            false => file,
        }
    });
    // The study's common band, so that no network can tell how a file was recorded.
    let rate = reading.method.and_then(|method| method.rate).map(|rate| rate.min(RATE));
    let read = || -> EncoderInput {
        let decode = |(file, rate): (&AudioFile, _)| {
            file.read().map(|decoded| decoded.sound.centred().into_rate(rate))
        };
        let sound: Option<Sound> =
            file.as_ref().zip(rate).map(decode).transpose().map_err(|error| error.to_string())?;
        let start = file.as_ref().map_or(0.0, |file| file.cut.start);
        Ok(reader.read(RawInput { sound: sound.as_ref(), words: &words, start })?)
    };
    match spec.is_frozen() {
        true => cache.get_or(&Vec::from_iter(&file), (key, rate, &words), read),
        false => read(),
    }
}
