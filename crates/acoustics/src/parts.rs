//! The held vowels and the speech in a recording that has both, as clinics record the CAPE-V.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::articulation::Articulation;
use crate::frames::{joined, runs};
use crate::not_voice::spread_semitones;
use crate::pitch::PitchTrack;
use crate::stats::quantile;
use crate::task::TaskKind;

/// Sound is this far over the quietest frames, and at most `SOUND_RANGE_DB` under the loud ones.
const OVER_NOISE_DB: f64 = 8.0;
const SOUND_RANGE_DB: f64 = 38.0;
/// A shorter gap is a break in a vowel, unless speech follows it: takes can be edited that close together.
const SHORTEST_PAUSE_SECONDS: f64 = 0.2;
const SHORTEST_GAP_SECONDS: f64 = 0.06;
/// A shorter sound alone is a click or a breath.
const SHORTEST_UTTERANCE_SECONDS: f64 = 0.3;
/// A filled pause is shorter than this. Unless a vowel is the first or last sound, it must be twice as long.
const SHORTEST_VOWEL_SECONDS: f64 = 1.0;
/// After the held vowels, protocols ask for glides, whose quartiles of pitch lie this far apart.
const GLIDE_SEMITONES: Range<f64> = 2.5..10.0;
const MOST_VOWEL_LIKENESS: f64 = 0.75;
/// Less speech than this is an instruction or a remark.
const LEAST_SPEECH_SECONDS: f64 = 3.0;
/// A longer recording is an interview, and a long sound in it a hesitation.
const LONGEST_SECONDS: f64 = 300.0;
const MARGIN_SECONDS: f64 = 0.3;

/// One task in a recording that holds several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeardPart {
    /// Its kind.
    pub kind: TaskKind,
    /// `vowel`, `vowel_i` or `speech`.
    pub name: String,
    /// Where it lies, in seconds, with some of the quiet around it.
    pub span: Range<f64>,
}

/// Each held vowel and each stretch of speech; none unless there are both.
pub(crate) fn heard_parts(sound: &Articulation, pitch: &PitchTrack) -> Vec<HeardPart> {
    let frames = sound.frames;
    let seconds = |run: &Range<usize>| run.len() as f64 * frames.step;
    let length = frames.time(frames.count);
    if length > LONGEST_SECONDS {
        return Vec::new();
    }
    let hz_in = |audible: &[usize]| {
        Vec::from_iter(audible.iter().filter_map(|&frame| pitch.at(frames.time(frame))))
    };
    let is_vowel = |run: &Range<usize>| {
        if seconds(run) < SHORTEST_VOWEL_SECONDS {
            return false;
        }
        let audible = sound.audible(run.clone());
        let movement = sound.movement(&audible);
        10 * hz_in(&audible).len() >= audible.len()
            && movement.unbroken_seconds >= 0.5 * SHORTEST_VOWEL_SECONDS
            && movement.speech_likeness() < MOST_VOWEL_LIKENESS
    };
    let is_speech = |run: &Range<usize>| {
        seconds(run) > 2.0 * SHORTEST_UTTERANCE_SECONDS
            && sound.movement(&sound.audible(run.clone())).speech_likeness() > 1.0
    };
    let pieces = sounds_between(sound, SHORTEST_GAP_SECONDS);
    let divided = |whole: Range<usize>| {
        let held =
            Vec::from_iter(pieces.iter().filter(|run| whole.contains(&run.start) && is_vowel(run)));
        let (Some(first), Some(last)) = (held.first(), held.last()) else {
            return vec![(is_vowel(&whole), whole)];
        };
        let [before, after] =
            [whole.start..first.start, last.end..whole.end].map(|run| Some(run).filter(is_speech));
        let vowel = before.as_ref().map_or(whole.start, |run| run.end)
            ..after.as_ref().map_or(whole.end, |run| run.start);
        let speech = |run: Option<Range<usize>>| run.map(|run| (false, run));
        [speech(before), Some((is_vowel(&vowel), vowel)), speech(after)]
            .into_iter()
            .flatten()
            .collect()
    };
    let mut utterances =
        Vec::from_iter(sounds_between(sound, SHORTEST_PAUSE_SECONDS).into_iter().flat_map(divided));
    // Between two sentences, a long sound is a hesitation or a sentence without consonants.
    let is_sentence = |(is_vowel, run): &(bool, Range<usize>)| !is_vowel && is_speech(run);
    let (Some(first), Some(last)) =
        (utterances.iter().position(is_sentence), utterances.iter().rposition(is_sentence))
    else {
        return Vec::new();
    };
    utterances[first..=last].iter_mut().for_each(|(is_vowel, _)| *is_vowel = false);
    let time_in = |part: &[(bool, Range<usize>)], vowels: bool| -> f64 {
        part.iter().filter(|(is_vowel, _)| *is_vowel == vowels).map(|(_, run)| seconds(run)).sum()
    };
    let is_at_an_end =
        [utterances.first(), utterances.last()].into_iter().flatten().any(|one| one.0);
    if !is_at_an_end && time_in(&utterances, true) < 2.0 * SHORTEST_VOWEL_SECONDS {
        return Vec::new();
    }

    let (mut parts, mut next) = (Vec::new(), 0_usize);
    for group in utterances.chunk_by(|a, b| !a.0 && !b.0) {
        let (before, after) = (&utterances[..next], &utterances[next + group.len()..]);
        next += group.len();
        let run = group[0].1.start..group[group.len() - 1].1.end;
        let audible = sound.audible(group.iter().flat_map(|(_, run)| run.clone()));
        let (kind, name) = match group[0].0 {
            true if time_in(before, true) > 0.0
                && GLIDE_SEMITONES.contains(&spread_semitones(&hz_in(&audible))) =>
            {
                continue;
            }
            true if sound.is_front_vowel(&audible) => (TaskKind::Vowel, "vowel_i"),
            true => (TaskKind::Vowel, "vowel"),
            false
                if time_in(group, false) >= LEAST_SPEECH_SECONDS
                    && group.iter().any(is_sentence) =>
            {
                (TaskKind::Speech, "speech")
            }
            false => continue,
        };
        let Range { start, end } = frames.span(&run);
        let earliest = before.last().map_or(0.0, |(_, run)| 0.5 * (frames.span(run).end + start));
        let latest = after.first().map_or(length, |(_, run)| 0.5 * (frames.span(run).start + end));
        let rounded = |time: f64| (100.0 * time).round() / 100.0;
        let span = rounded(earliest.max(start - MARGIN_SECONDS))
            ..rounded(latest.min(end + MARGIN_SECONDS));
        parts.push(HeardPart { kind, name: name.into(), span });
    }
    let has = |kind| parts.iter().any(|part| part.kind == kind);
    if has(TaskKind::Speech) && has(TaskKind::Vowel) { parts } else { Vec::new() }
}

/// The runs of frames between gaps of at least some length.
fn sounds_between(sound: &Articulation, gap_seconds: f64) -> Vec<Range<usize>> {
    let threshold =
        (quantile(&sound.db, 0.05) + OVER_NOISE_DB).max(quantile(&sound.db, 0.97) - SOUND_RANGE_DB);
    let frames_in = |seconds: f64| (seconds / sound.frames.step).round() as usize;
    let sounds = runs(sound.db.iter().map(|&db| db > threshold));
    let mut found = joined(sounds, frames_in(gap_seconds));
    found.retain(|run| run.len() >= frames_in(SHORTEST_UTTERANCE_SECONDS));
    found
}
