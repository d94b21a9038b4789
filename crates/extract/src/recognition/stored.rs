//! The transcripts that a study or screening makes for itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use phonara_audio::Source;
use phonara_dataset::{
    Notes, Recording, Result, StudyError, Written, is_transcript_path, read_transcript,
    write_atomically,
};
use phonara_transcript::{Format, Transcript};
use rayon::prelude::*;

use super::{Recognition, Transcriber};
use crate::cache::content_hash;

/// A transcript's name ends in this many digits of its audio's hash, so that it is found again
/// whatever the audio is called, and never for other audio.
const DIGITS: usize = 12;

/// For each key, its transcript or why there is none.
type Transcripts = HashMap<String, Result<Written, String>>;

impl Transcriber<'_> {
    pub(super) fn transcribe(
        &self,
        lacking: Vec<&mut Recording>,
        notes: &mut Notes,
    ) -> Result<Recognition> {
        let paths: IndexSet<Source> =
            lacking.iter().filter_map(|recording| recording.audio.clone()).collect();
        let key = |source: &Source| match content_hash(source) {
            Ok(hash) => hash.to_hex()[..DIGITS].into(),
            Err(_) => source.path.display().to_string(),
        };
        let keys: Vec<String> = Vec::from_iter(&paths).into_par_iter().map(key).collect();
        let mut made = self.stored(&keys);
        let model = self.model_of(&made, notes);
        let were_kept = made.len();

        let new: IndexMap<&String, &Source> =
            keys.iter().zip(&paths).filter(|(key, _)| !made.contains_key(*key)).collect();
        let recognition = Recognition { model: Some(model.clone()), ..self.recognition.clone() };
        Transcriber { recognition: &recognition, ..*self }.recognise(
            &Vec::from_iter(new.values().copied()),
            notes.progress,
            |place, outcome| {
                let Some((&key, audio)) = new.get_index(place) else { return Ok(()) };
                let written = match outcome {
                    Ok(transcript) => Ok(self.store(&audio.path, key, &transcript)?),
                    Err(error) => Err(error.to_string()),
                };
                made.insert(key.clone(), written);
                Ok(())
            },
        )?;
        notes.add(format!(
            "The words of {} recordings are recognised by {model}, which can mishear.",
            paths.len()
        ));
        if let Some(folder) = self.folder {
            notes.progress.note(&format!("Their transcripts are in {}, where they can be corrected; {were_kept} were there already.", folder.display()));
        }
        for recording in lacking {
            let place = recording.audio.as_ref().and_then(|path| paths.get_index_of(path));
            match place.and_then(|place| made.get(&keys[place])) {
                Some(Err(reason)) => recording.words = Some(Err(reason.clone())),
                written => recording.transcript = written.and_then(|written| written.clone().ok()),
            }
        }
        Ok(recognition)
    }

    /// The folder's transcripts of these keys, in any format, since a correction may be in another.
    fn stored(&self, keys: &[String]) -> Transcripts {
        let entries =
            self.folder.and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> =
            entries.map(|entry| entry.path()).filter(|path| is_transcript_path(path)).collect();
        paths.sort_by_cached_key(|path| path.metadata().and_then(|found| found.modified()).ok());
        let keyed = |path: PathBuf| {
            Some((path.file_stem()?.to_str()?.rsplit_once('-')?.1.to_owned(), path))
        };
        let mut newest: HashMap<String, PathBuf> = paths.into_iter().filter_map(keyed).collect();
        keys.iter()
            .filter_map(|key| Some((key.clone(), Ok(Written::File(newest.remove(key)?)))))
            .collect()
    }

    /// Kept transcripts are never made again, so the rest must come from the model that made them.
    fn model_of(&self, kept: &Transcripts, notes: &mut Notes) -> String {
        let first =
            kept.iter().min_by_key(|(key, _)| *key).and_then(|(_, written)| written.as_ref().ok());
        let Some(Written::File(path)) = first else { return self.model() };
        let earlier = read_transcript(path).ok().and_then(|reading| reading.transcript.recogniser);
        let Some(earlier) = earlier else { return self.model() };
        if self.recognition.model.is_some() && earlier != self.model() {
            notes.add(format!("{} is not used, since the kept transcripts are by {earlier}; move them away to make them again.", self.model()));
        }
        earlier
    }

    fn store(&self, audio: &Path, key: &str, transcript: &Transcript) -> Result<Written> {
        let json = Format::Json.write(transcript, "").expect("JSON holds any transcript");
        let Some(folder) = self.folder else { return Ok(Written::Text(json)) };
        std::fs::create_dir_all(folder).map_err(StudyError::writing(folder))?;
        let stem = audio.file_stem().unwrap_or_default().to_string_lossy();
        let path = folder.join(format!("{}-{key}.json", &stem[..stem.floor_char_boundary(200)]));
        write_atomically(&path, json.as_bytes())?;
        Ok(Written::File(path))
    }
}
