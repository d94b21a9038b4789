//! Measures of a whole visit, which are listed with its first /a/.

use std::borrow::Cow;

use phonara_acoustics::{
    COMBINED, FAMILIES, Family, Preset, Request, TaskKind, voice_indices, vowel_space,
};
use phonara_audio::AudioError;
use phonara_dataset::{CaseUnit, Recording, cases_of, running_mean};
use rayon::prelude::*;

use crate::audio_file::AudioFile;
use crate::cache::Cache;

type Value = Result<f64, Cow<'static, str>>;

pub(super) fn combine(recordings: &mut [Recording], request: &Request, cache: &Cache) {
    let is_requested =
        |&family: &&Family| request.families.iter().any(|&other| std::ptr::eq(family, other));
    if !FAMILIES.iter().all(is_requested) || request.preset != Preset::Safe {
        return;
    }
    let of_visit = |members: Vec<usize>| {
        let visit: Vec<&Recording> = members.iter().map(|&index| &recordings[index]).collect();
        let place = visit.iter().position(|recording| vowel_of(recording) == Some('a'))?;
        let [area, centralisation] = space(&visit).map_or([None, None], |values| values.map(Some));
        let [avqi, abi] = indices(&visit, visit[place], request, cache)
            .map_or([None, None], |values| values.map(Some));
        Some((members[place], [avqi, abi, area, centralisation]))
    };
    let found: Vec<_> =
        cases_of(recordings, CaseUnit::Subject).into_par_iter().filter_map(of_visit).collect();
    for (index, values) in found {
        let Some(measured) = &mut recordings[index].measured else { continue };
        for (measure, value) in COMBINED.measures.iter().zip(values) {
            value.into_iter().for_each(|value| measured.values.insert(measure.name, value));
        }
    }
}

fn task_of(recording: &Recording) -> Option<TaskKind> {
    Some(recording.measured.as_ref()?.audio.as_ref()?.measurement.task)
}

/// A held vowel is /a/ unless its task says otherwise.
fn vowel_of(recording: &Recording) -> Option<char> {
    let named = recording.task.as_deref().and_then(TaskKind::vowel_of_name);
    (task_of(recording) == Some(TaskKind::Vowel)).then_some(named.unwrap_or('a'))
}

fn space(visit: &[&Recording]) -> Option<[Value; 2]> {
    let takes =
        |vowel: char| visit.iter().filter(move |recording| vowel_of(recording) == Some(vowel));
    takes('i').next().and(takes('u').next())?;
    let formant = |vowel, name| {
        running_mean(takes(vowel).filter_map(|r| r.measured.as_ref()?.values.get(name)))
    };
    let formants = |vowel| [formant(vowel, "f1_hz"), formant(vowel, "f2_hz")];
    Some(vowel_space(['a', 'i', 'u'].map(formants)).map(|value| {
        if value.is_finite() { Ok(value) } else { Err("vowel space: a formant is missing".into()) }
    }))
}

fn indices(
    visit: &[&Recording],
    vowel: &Recording,
    request: &Request,
    cache: &Cache,
) -> Option<[Value; 2]> {
    let speech = visit.iter().find(|recording| task_of(recording) == Some(TaskKind::Speech))?;
    let files = [&AudioFile::of(speech)?, &AudioFile::of(vowel)?];
    let compute = || -> Result<[Value; 2], AudioError> {
        let [speech, vowel] = files.map(|file| file.read());
        Ok(voice_indices(speech?.sound, vowel?.sound, request)
            .map(|index| index.map_err(Cow::Owned)))
    };
    let settings = (COMBINED.key(), COMBINED.version, request.rate);
    let failed = |error: AudioError| std::array::from_fn(|_| Err(error.to_string().into()));
    Some(cache.get_or(&files, settings, compute).unwrap_or_else(failed))
}
