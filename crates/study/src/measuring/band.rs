//! The band that a study measures in, and what its shards tell each other of it.
//!
//! It is the narrowest among the usable recordings, which only decoding them all can show. So measuring starts
//! from a guess, and is done again where that was wrong.

use std::path::{Path, PathBuf};

use phonara_acoustics::Request;
use phonara_audio::SampleRate;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::{Result, StudyError};
use crate::input::Recording;
use crate::output::write_atomically;
use crate::shard::Shard;

#[derive(Clone, Copy)]
pub(crate) enum Band {
    /// The user's choice. Narrower recordings are refused.
    Fixed(SampleRate),
    Guess(SampleRate),
    /// Other shards have recordings this narrow.
    AtMost(SampleRate),
}

#[derive(Serialize, Deserialize)]
struct Note {
    shard: Shard,
    /// `None` where it had no usable audio.
    measured_at: Option<SampleRate>,
    narrowest: Option<SampleRate>,
}

fn band_of(notes: &[Note]) -> SampleRate {
    notes.iter().filter_map(|note| note.narrowest).fold(Request::TOP_RATE, Ord::min)
}

/// Where the shards of one study leave their notes.
pub(crate) struct Noticeboard(Option<PathBuf>);

impl Noticeboard {
    /// `recordings` are the whole study's.
    pub fn new(cache: Option<&Path>, recordings: &[Recording]) -> Self {
        Self(cache.map(|cache| {
            let names = Vec::from_iter(recordings.iter().map(|recording| &recording.name));
            cache.join(format!(
                "shards-{}",
                &blake3::hash(format!("{names:?}").as_bytes()).to_hex()[..16]
            ))
        }))
    }

    /// The notes of the latest division into shards, and whether every shard has left one.
    fn read(&self) -> (Vec<Note>, bool) {
        let entries = self.0.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
        let read = |entry: std::fs::DirEntry| {
            let path = Some(entry.path())
                .filter(|path| path.extension().is_some_and(|own| own == "json"))?;
            let note: Note = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
            Some((entry.metadata().ok()?.modified().ok()?, note))
        };
        let all = Vec::from_iter(entries.filter_map(read));
        let count = all.iter().max_by_key(|own| own.0).map(|own| own.1.shard.count);
        let notes = all.into_iter().map(|own| own.1).filter(|note| Some(note.shard.count) == count);
        let notes = Vec::from_iter(notes);
        let is_complete = Some(notes.len()) == count;
        (notes, is_complete)
    }

    /// The narrowest band that the shards found. Until all have reported, the files' headers count too.
    pub fn guess(&self, recordings: &[Recording]) -> SampleRate {
        let (notes, is_complete) = self.read();
        let stated = |own: &Recording| phonara_audio::sample_rate_of(own.audio.as_ref()?).ok();
        let stated =
            (!is_complete).then(|| recordings.par_iter().filter_map(stated).min()).flatten();
        stated.into_iter().fold(band_of(&notes), Ord::min)
    }

    /// Leaves a shard's note. Says whether it was the last, and some shard measured in the wrong band.
    pub fn report(
        &self,
        shard: Shard,
        measured_at: Option<SampleRate>,
        narrowest: Option<SampleRate>,
    ) -> Result<bool> {
        let Some(folder) = &self.0 else { return Ok(false) };
        std::fs::create_dir_all(folder).map_err(StudyError::writing(folder))?;
        let note = serde_json::to_vec(&Note { shard, measured_at, narrowest })
            .expect("a note is plain data");
        write_atomically(&folder.join(format!("{}-of-{}.json", shard.number, shard.count)), &note)?;
        let (notes, is_complete) = self.read();
        let band = band_of(&notes);
        Ok(is_complete && notes.iter().filter_map(|note| note.measured_at).any(|own| own != band))
    }
}
