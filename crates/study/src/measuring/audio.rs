//! One file's audio to its measures, through the cache. Each family is kept under its own version, so
//! a change to one leaves the others' values in use.

use std::collections::BTreeMap;

use phonara_acoustics::{FAMILIES, Family, HeardPart, Preset, Refusal, Request, TaskKind};
use phonara_audio::AudioError;
use serde::{Deserialize, Serialize};

use super::cache::Cache;
use super::{AudioFile, MeasuredAudio, Refused};

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Heard {
    Measured(Box<MeasuredAudio>),
    /// Held vowels and speech, to be measured one by one.
    Parts(Vec<HeardPart>),
    Refused(Refused),
}

#[derive(Serialize, Deserialize)]
struct Entry {
    heard: Heard,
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
) -> Result<Heard, AudioError> {
    let is_of_audio = |family: &&Family| FAMILIES.iter().any(|&other| std::ptr::eq(other, *family));
    let wanted = Vec::from_iter(request.families.iter().copied().filter(is_of_audio));
    let slot = cache.slot_for_measures(&[file], request, may_cut);
    let kept: Option<Entry> = slot.read();
    let is_current = |family: &Family| {
        let (key, stamp) = stamp(family);
        kept.as_ref().is_some_and(|kept| {
            !matches!(kept.heard, Heard::Measured(_)) || kept.families.get(&key) == Some(&stamp)
        })
    };
    let stale = Vec::from_iter(wanted.iter().copied().filter(|family| !is_current(family)));
    let mut heard = match kept {
        Some(kept) if stale.is_empty() => {
            cache.count_hit();
            kept.heard
        }
        kept => {
            let mut entry = Entry {
                families: stale.iter().map(|family| stamp(family)).collect(),
                heard: hear(file, &Request { families: stale, ..request.clone() }, may_cut)?,
            };
            if let (Heard::Measured(new), Some(Entry { heard: Heard::Measured(old), families })) =
                (&mut entry.heard, kept)
            {
                new.measurement.values.merge(old.measurement.values, false);
                entry.families = families.into_iter().chain(entry.families).collect();
            }
            slot.write(&entry);
            // A study in this recording's own band would get the same, and asks by that rate.
            if let (None, Preset::Safe, Heard::Measured(audio)) =
                (request.rate, request.preset, &entry.heard)
            {
                let rate = Some(audio.measurement.usable_rate.min(Request::TOP_RATE));
                cache
                    .slot_for_measures(&[file], &Request { rate, ..request.clone() }, may_cut)
                    .write(&entry);
            }
            entry.heard
        }
    };
    if let Heard::Measured(audio) = &mut heard {
        audio.measurement.values.keep_only(&wanted);
    }
    Ok(heard)
}

fn hear(file: &AudioFile, request: &Request, may_cut: bool) -> Result<Heard, AudioError> {
    let decoded = file.read()?;
    let (recorded_at, codec) = (decoded.sound.rate(), decoded.codec.to_owned());
    let outcome = match may_cut {
        true => phonara_acoustics::measure_or_cut(decoded.sound, request),
        false => phonara_acoustics::measure(decoded.sound, request).map(Ok),
    };
    Ok(match outcome {
        Ok(Ok(measurement)) => {
            Heard::Measured(MeasuredAudio { measurement, recorded_at, codec }.into())
        }
        Ok(Err(parts)) => Heard::Parts(parts),
        Err(refusal @ Refusal::RateTooLow { found, .. }) => {
            Heard::Refused(Refused { needs_rate: Some(found), ..refusal.into() })
        }
        Err(refusal @ Refusal::NotAVowel) => {
            Heard::Refused(Refused { heard_as: Some(TaskKind::Speech), ..refusal.into() })
        }
        Err(refusal) => Heard::Refused(refusal.into()),
    })
}
