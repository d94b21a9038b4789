//! A study's recordings, measured alike.

use std::path::Path;

use phonara_acoustics::{Request, TaskKind};
use phonara_audio::SampleRate;

use super::{Band, Method, Refused, without_tones};
use crate::input::{Part, Recording, exclude};
use crate::progress::{Notes, Progress, Silent};
use crate::results::{Cause, Exclusion};
use crate::words::Words;

/// A task heard in under this share of the recordings is taken for a mistake, not a second task.
const RAREST_HEARD_TASK: f64 = 0.1;

/// The narrowest band among the recordings that were measured, and one that has it.
pub(crate) fn narrowest(recordings: &[Recording]) -> Option<(SampleRate, &str)> {
    recordings.iter().filter_map(|own| Some((band_of(own)?, own.name.as_str()))).min()
}

fn band_of(recording: &Recording) -> Option<SampleRate> {
    Some(recording.measured.as_ref()?.audio.as_ref()?.measurement.usable_rate)
}

/// Measures every recording in the narrowest band among them, so that no measure can tell how a file was
/// recorded, and leaves that rate in `method`. Gives the reason for each that is refused.
pub(crate) fn measure_alike(
    recordings: &mut [Recording],
    method: &mut Method,
    band: Band,
    cache: Option<&Path>,
    progress: &dyn Progress,
) -> Vec<Option<Refused>> {
    let (Band::Fixed(mut rate) | Band::Guess(mut rate) | Band::AtMost(mut rate)) = band;
    loop {
        method.rate = Some(rate);
        let narrows = |recording: &Recording, refusal: &mut Refused| {
            let (Some(own), Band::Guess(_) | Band::AtMost(_)) = (refusal.needs_rate, band) else {
                return false;
            };
            // A file that is refused in its own band too must not narrow that of all the others.
            let alone = Method { rate: Some(own), ..method.clone() };
            let other = alone.measurer(cache, &Silent).measure_people(&mut [recording.clone()]);
            other.into_iter().flatten().next().map(|other| *refusal = other).is_none()
        };
        let refusals = method.measurer(cache, progress).measure_until(recordings, narrows);
        let refusals = without_tones(recordings, refusals);
        // The headers overstate the band of a file that was converted from a narrower one.
        let narrower = refusals.iter().flatten().filter_map(|own| own.needs_rate).min();
        // The guess may have come from a file that is refused.
        let wider = narrowest(recordings)
            .map(|(own, _)| own.min(Request::TOP_RATE))
            .filter(|&own| own > rate);
        let other = match band {
            Band::Fixed(_) => None,
            Band::AtMost(_) => narrower,
            Band::Guess(_) => narrower.or(wider),
        };
        match other {
            Some(other) => rate = other,
            None => {
                method.rate = narrowest(recordings).and(method.rate);
                return refusals;
            }
        }
    }
}

/// Measures a whole study, and settles its method. Those refused move to `excluded`.
pub(crate) fn measure_study(
    recordings: &mut Vec<Recording>,
    excluded: &mut Vec<Exclusion>,
    method: &mut Method,
    band: Band,
    cache: Option<&Path>,
    notes: &mut Notes,
) {
    method.pauses_from_audio = pauses_must_come_from_audio(recordings, notes);
    let mut refusals = measure_alike(recordings, method, band, cache, notes.progress).into_iter();
    exclude(recordings, excluded, Cause::Unusable, |_| Some(refusals.next()??.reason));
    let wider = recordings.iter().filter(|own| band_of(own) > method.rate).count();
    if let Some((rate, name)) =
        narrowest(recordings).filter(|own| wider > 0 && Some(own.0) == method.rate)
    {
        notes.add(format!("Every recording is measured at {rate}, the band of {name}, so that they compare; {wider} have a wider one."));
    }
    name_heard_tasks(recordings, excluded, notes);
    let spoken = recordings
        .iter()
        .filter_map(|r| r.measured.as_ref().filter(|m| m.task == TaskKind::Speech));
    method.word_sources = spoken.filter_map(|m| Some(m.words.as_ref()?.source.clone())).collect();
}

/// Word times give the truer pauses, but one column must not hold two methods.
fn pauses_must_come_from_audio(recordings: &[Recording], notes: &mut Notes) -> bool {
    let is_usable = |r: &&Recording| r.part != Part::NotFound && !matches!(r.words, Some(Err(_)));
    let spoken =
        recordings.iter().filter(|r| r.audio.is_some() && r.may_be_speech()).filter(is_usable);
    let (timed, untimed): (Vec<_>, Vec<_>) =
        spoken.partition(|r| r.words().is_some_and(Words::are_timed));
    if let Some(first) = untimed.first().filter(|_| !timed.is_empty()) {
        notes.add(format!(
            "{} has no word times, so every recording's pauses are counted in its audio.",
            first.name
        ));
    }
    !untimed.is_empty()
}

fn name_heard_tasks(
    recordings: &mut Vec<Recording>,
    excluded: &mut Vec<Exclusion>,
    notes: &mut Notes,
) {
    let heard = |r: &Recording| r.measured.as_ref().filter(|_| r.task.is_none()).map(|m| m.task);
    let count = |kind| recordings.iter().filter(|recording| heard(recording) == Some(kind)).count();
    let (vowels, speeches) = (count(TaskKind::Vowel), count(TaskKind::Speech));
    if vowels + speeches == 0 {
        return;
    }
    notes.share(format!("No task is given: {vowels} recordings are taken as a held vowel, and {speeches} as connected speech."));
    exclude(recordings, excluded, Cause::OtherTask, |recording| {
        let kind = heard(recording)?;
        recording.task = Some(kind.to_string());
        let (alike, other) = if kind == TaskKind::Vowel {
            (vowels, TaskKind::Speech)
        } else {
            (speeches, TaskKind::Vowel)
        };
        let is_rare = (alike as f64) < RAREST_HEARD_TASK * (vowels + speeches) as f64;
        is_rare.then(|| format!("its task sounds like {kind}, and nearly all the others' like {other}; --task settles it"))
    });
}
