//! One file's audio to its measures, through the cache. Each family is kept under its own version, so
//! a change to one leaves the others' values in use.

use std::collections::BTreeMap;

use phonara_acoustics::{FAMILIES, Family, HeardPart, Preset, Refusal, Request, TaskKind};
use phonara_audio::AudioError;
use phonara_dataset::MeasuredAudio;
use serde::{Deserialize, Serialize};

use super::refused::Refused;
use crate::audio_file::AudioFile;
use crate::cache::Cache;

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum AudioOutcome {
    Measured(Box<MeasuredAudio>),
    /// Held vowels and speech, to be measured one by one.
    Parts(Vec<HeardPart>),
    Refused(Refused),
}

#[derive(Serialize, Deserialize)]
struct Entry {
    outcome: AudioOutcome,
    /// The version and the number of measures of each family that has been run.
    families: BTreeMap<String, (u32, usize)>,
}

fn stamp(family: &Family) -> (String, (u32, usize)) {
    (family.key(), (family.version, family.measures.len()))
}

/// `may_cut` says whether a recording of several tasks is to be given as its parts.
pub(super) fn measure_audio(
    cache: &Cache,
    file: &AudioFile,
    request: &Request,
    may_cut: bool,
) -> Result<AudioOutcome, AudioError> {
    let is_of_audio = |family: &&Family| FAMILIES.iter().any(|&other| std::ptr::eq(other, *family));
    let wanted = Vec::from_iter(request.families.iter().copied().filter(is_of_audio));
    let Request { task, rate, preset, min_pause, families: _ } = request;
    let slot_at = |rate| cache.slot(&[file], (task, rate, preset, min_pause, may_cut));
    let slot = slot_at(*rate);
    let kept: Option<Entry> = slot.read();
    let is_current = |family: &Family| {
        let (key, stamp) = stamp(family);
        kept.as_ref().is_some_and(|kept| {
            !matches!(kept.outcome, AudioOutcome::Measured(_))
                || kept.families.get(&key) == Some(&stamp)
        })
    };
    let stale = Vec::from_iter(wanted.iter().copied().filter(|family| !is_current(family)));
    let mut outcome = match kept {
        Some(kept) if stale.is_empty() => {
            cache.count_hit();
            kept.outcome
        }
        kept => {
            let mut entry = Entry {
                families: stale.iter().map(|family| stamp(family)).collect(),
                outcome: analyse(file, &Request { families: stale, ..request.clone() }, may_cut)?,
            };
            if let AudioOutcome::Measured(new) = &mut entry.outcome
                && let Some(Entry { outcome: AudioOutcome::Measured(old), families }) = kept
            {
                new.measurement.values.merge(old.measurement.values, false);
                entry.families = families.into_iter().chain(entry.families).collect();
            }
            slot.write(&entry);
            // A study in this recording's own band would get the same, and asks by that rate.
            if let (None, Preset::Safe, AudioOutcome::Measured(audio)) =
                (request.rate, request.preset, &entry.outcome)
            {
                slot_at(Some(audio.measurement.usable_rate.min(Request::TOP_RATE))).write(&entry);
            }
            entry.outcome
        }
    };
    if let AudioOutcome::Measured(audio) = &mut outcome {
        audio.measurement.values.keep_only(&wanted);
    }
    Ok(outcome)
}

fn analyse(file: &AudioFile, request: &Request, may_cut: bool) -> Result<AudioOutcome, AudioError> {
    let decoded = file.read()?;
    let (recorded_at, codec) = (decoded.sound.rate(), decoded.codec.to_owned());
    let outcome = match may_cut {
        true => phonara_acoustics::measure_or_cut(decoded.sound, request),
        false => phonara_acoustics::measure(decoded.sound, request).map(Ok),
    };
    Ok(match outcome {
        Ok(Ok(measurement)) => {
            AudioOutcome::Measured(MeasuredAudio { measurement, recorded_at, codec }.into())
        }
        Ok(Err(parts)) => AudioOutcome::Parts(parts),
        Err(refusal @ Refusal::RateTooLow { found, .. }) => {
            AudioOutcome::Refused(Refused { needs_rate: Some(found), ..refusal.into() })
        }
        Err(refusal @ Refusal::NotAVowel) => {
            AudioOutcome::Refused(Refused { heard_as: Some(TaskKind::Speech), ..refusal.into() })
        }
        Err(refusal) => AudioOutcome::Refused(refusal.into()),
    })
}
