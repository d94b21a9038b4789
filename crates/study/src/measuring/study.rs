//! A study's recordings, measured alike.

use std::path::Path;

use phonara_acoustics::{Request, TaskKind};
use rayon::prelude::*;

use super::Method;
use crate::input::{Part, Recording, exclude};
use crate::progress::Notes;
use crate::results::Exclusion;
use crate::words::Words;

/// A task heard in under this share of the recordings is taken for a mistake, not a second task.
const RAREST_HEARD_TASK: f64 = 0.1;

/// Measures every recording in the narrowest band among them, so that no measure can tell how a
/// file was recorded. Those refused move to `excluded`.
pub(crate) fn measure_study(
    recordings: &mut Vec<Recording>,
    excluded: &mut Vec<Exclusion>,
    mut method: Method,
    cache: Option<&Path>,
    notes: &mut Notes,
) -> Method {
    let rate_of =
        |recording: &Recording| phonara_audio::sample_rate_of(recording.audio.as_ref()?).ok();
    let mut rate = recordings.par_iter().filter_map(rate_of).min().unwrap_or(Request::TOP_RATE);
    method.pauses_from_audio = pauses_must_come_from_audio(recordings, notes);
    loop {
        let asked = rate.min(Request::TOP_RATE);
        method.rate = Some(asked);
        let refusals = method.measurer(cache, notes.progress).measure_people(recordings);
        // The headers overstate the band of a file that was converted from a narrower one.
        if let Some(lower) =
            refusals.iter().flatten().filter_map(|refusal| refusal.needs_rate).min()
        {
            rate = lower;
            continue;
        }
        let mut refusals = refusals.into_iter();
        exclude(recordings, excluded, |_| Some(refusals.next()??.reason));
        let rates = || {
            recordings.iter().filter_map(|r| {
                Some((r.measured.as_ref()?.audio.as_ref()?.measurement.usable_rate, &r.name))
            })
        };
        match rates().min() {
            // A file that was refused must not narrow the band of all the others.
            Some((lowest, _)) if lowest.min(Request::TOP_RATE) > asked => rate = lowest,
            narrowest => {
                let wider = rates().filter(|&(own, _)| own > asked).count();
                if let Some((_, name)) = narrowest.filter(|_| wider > 0) {
                    notes.add(format!("Every recording is measured at {asked}, the band of {name}, so that they compare; {wider} have a wider one."));
                }
                method.rate = narrowest.and(method.rate);
                name_heard_tasks(recordings, excluded, notes);
                let spoken = recordings
                    .iter()
                    .filter_map(|r| r.measured.as_ref().filter(|m| m.task == TaskKind::Speech));
                method.word_sources =
                    spoken.filter_map(|m| Some(m.words.as_ref()?.source.clone())).collect();
                return method;
            }
        }
    }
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
    notes.add(format!("No task is given: {vowels} recordings are taken as a held vowel, and {speeches} as connected speech."));
    exclude(recordings, excluded, |recording| {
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
