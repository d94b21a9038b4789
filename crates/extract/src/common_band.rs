//! A study's recordings, measured alike.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use phonara_acoustics::TaskKind;
use phonara_audio::SampleRate;
use phonara_dataset::{
    Cause, Exclusion, Notes, Part, Progress, Recording, Silent, Words, exclude, listed,
};

use crate::band::{Band, of_subjects};
use crate::measuring::{Refused, without_tones};
use crate::method::Method;

/// A task heard in under this share of the recordings is taken for a mistake, not a second task.
const RAREST_HEARD_TASK: f64 = 0.1;

/// The narrowest band among the recordings that were measured, and one that has it.
fn narrowest(recordings: &[Recording]) -> Option<(SampleRate, &str)> {
    recordings.iter().filter_map(|take| Some((band_of(take)?, take.name.as_str()))).min()
}

fn band_of(recording: &Recording) -> Option<SampleRate> {
    Some(recording.measured.as_ref()?.audio.as_ref()?.measurement.usable_rate)
}

/// What [`measure_in_common_band`] found.
pub(crate) struct CommonBand {
    /// The reason for each recording that is refused.
    pub refusals: Vec<Option<Refused>>,
    /// Each subject's band.
    pub bands: Vec<SampleRate>,
}

/// Measures every recording in one band, so that no measure can tell how a file was recorded, and leaves that
/// rate in `method`.
pub(crate) fn measure_in_common_band(
    recordings: &mut Vec<Recording>,
    method: &mut Method,
    band: Band,
    cache: Option<&Path>,
    progress: &dyn Progress,
) -> CommonBand {
    let (mut rate, rule, mut may_widen) = match band {
        Band::Fixed(rate) => (rate, None, false),
        Band::Guess(rate, rule) => (rate, Some(rule), true),
        Band::AtMost(rate, rule) => (rate, Some(rule), false),
    };
    loop {
        method.rate = Some(rate);
        // The headers overstate the band of a file that was converted from a narrower one.
        let narrow = Mutex::new(Vec::new());
        let narrows = |recording: &Recording, refusal: &mut Refused| {
            let (Some(needed), Some(rule)) = (refusal.needs_rate, rule) else { return false };
            // A file that is refused in its own band too must not narrow that of all the others.
            let alone = Method { rate: Some(needed), ..method.clone() };
            let other = alone.measurer(cache, &Silent).measure_people(&mut vec![recording.clone()]);
            if let Some(other) = other.into_iter().flatten().next() {
                *refusal = other;
                return false;
            }
            let mut narrow = narrow.lock().expect("nothing panics while it is held");
            narrow.push((recording.subject, needed));
            rule.band_among(of_subjects(narrow.clone()), rate) < rate
        };
        let refusals = method.measurer(cache, progress).measure_until(recordings, narrows);
        let refusals = without_tones(recordings, refusals);
        let narrow = narrow.into_inner().expect("nothing panics while it is held");
        let measured = recordings.iter().filter_map(|one| Some((one.subject, band_of(one)?)));
        let bands = of_subjects(measured.chain(narrow.clone()));
        let narrower =
            rule.map(|rule| rule.band_among(of_subjects(narrow), rate)).filter(|&band| band < rate);
        // The guess may have come from a file that is refused.
        let other = rule.and_then(|rule| rule.band(bands.clone())).filter(|&band| band != rate);
        match narrower.or_else(|| other.filter(|_| std::mem::take(&mut may_widen))) {
            Some(other) => rate = other,
            None => {
                method.rate = narrowest(recordings).and(method.rate);
                return CommonBand { refusals, bands };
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
    let refusals = measure_in_common_band(recordings, method, band, cache, notes.progress).refusals;
    let needed = refusals.iter().map(|refusal| refusal.as_ref()?.needs_rate);
    let set_aside = Vec::from_iter(
        recordings.iter().zip(needed).filter_map(|(one, rate)| Some((rate?, &one.name))),
    );
    if let (Some((lowest, _)), Band::Guess(..)) = (set_aside.iter().min(), band) {
        notes.add(format!(
            "Set aside for a narrower band than the others have: {}. `measure_at={}` would keep them, and measure everyone in that band.",
            listed(indexmap::IndexSet::<_>::from_iter(set_aside.iter().map(|one| one.1)), 4),
            lowest.hz()
        ));
    }
    let mut refusals = refusals.into_iter();
    exclude(recordings, excluded, Cause::Unusable, |_| Some(refusals.next()??.reason));
    let wider = recordings.iter().filter(|take| band_of(take) > method.rate).count();
    if let Some((rate, name)) =
        narrowest(recordings).filter(|least| wider > 0 && Some(least.0) == method.rate)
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
    let is_heard = |recording: &Recording| recording.task.is_none() || recording.is_cut_by_sound;
    let name = |recording: &Recording| {
        let kind = recording.measured.as_ref().filter(|_| is_heard(recording))?.task;
        Some(recording.task.clone().unwrap_or_else(|| kind.to_string()))
    };
    let mut counts = BTreeMap::<String, usize>::new();
    recordings.iter().filter_map(name).for_each(|name| *counts.entry(name).or_default() += 1);
    let Some((usual, &most)) = counts.iter().max_by_key(|(_, count)| **count) else { return };
    let count = |kind| -> usize {
        let of_kind = counts.iter().filter(|(name, _)| TaskKind::of_name(name) == kind);
        of_kind.map(|(_, count)| count).sum()
    };
    let syllables = match count(TaskKind::Ddk) {
        0 => String::new(),
        count => format!(" {count} as repeated syllables,"),
    };
    notes.share(format!(
        "No task is given: {} recordings are taken as a held vowel,{syllables} and {} as connected speech.",
        count(TaskKind::Vowel),
        count(TaskKind::Speech)
    ));
    let cut = recordings.iter().filter(|one| one.is_cut_by_sound).map(|one| one.row);
    if let cut @ 1.. = std::collections::HashSet::<usize>::from_iter(cut).len() {
        notes.share(format!(
            "{cut} files hold both held vowels and speech, and are cut into those."
        ));
    }
    exclude(recordings, excluded, Cause::OtherTask, |recording| {
        let name = recording.task.insert(name(recording)?);
        let is_rare = (counts[name] as f64) < RAREST_HEARD_TASK * (most + counts[name]) as f64;
        let what = if recording.is_cut_by_sound { "a part of it" } else { "its task" };
        is_rare.then(|| format!("{what} sounds like {name}, and nearly all the others' like {usual}; `task=` settles it"))
    });
}
