//! Periodic sounds that are not a person speaking or holding a vowel. Each test asks for something
//! that a voice does not do however ill it is, so roughness, tremor and breaks never count.

use std::f64::consts::TAU;
use std::ops::Range;

use phonara_audio::Sound;
use realfft::num_complex::Complex64;

use crate::articulation::Movement;
use crate::frames::{around, hann, runs};
use crate::pitch::glides;
use crate::refusal::Refusal;
use crate::spectrum::{MeanSpectrum, RealFft};
use crate::stats::{length_at_share_of_time, mean, quantile, vertex};

/// Long enough to part the partials of a low note, and shorter than a quick one.
const PARTIAL_WINDOW_SECONDS: f64 = 0.128;
const PARTIAL_STEP_FRAMES: usize = 3;
const PARTIALS_HZ: Range<f64> = 100.0..2_000.0;
/// A minute of sound tells all.
const MOST_PARTIAL_FRAMES: usize = 1_000;
/// Music has other notes this much later, and a vowel has the same.
const NEXT_NOTE_SECONDS: Range<f64> = 0.4..2.0;
const FEWEST_NOTE_PAIRS: usize = 20;
const LEAST_TUNING: f64 = 0.5;
const MOST_NOTE_LIKENESS: f64 = 0.66;

/// Speech has longer stretches of smooth pitch than these, in seconds. Few people speak above
/// `HIGH_HZ`, and coughs and laughs are seldom below it.
const SHORTEST_GLIDE: f64 = 0.07;
const SHORTEST_HIGH_GLIDE: f64 = 0.15;
const HIGH_HZ: f64 = 260.0;
const LONGEST_CALL_SECONDS: f64 = 0.35;
/// A laugh repeats one short vowel, and unlike repeated syllables its pitch keeps changing.
const LONGEST_LAUGH_SECONDS: f64 = 0.19;
const SLOWEST_LAUGH_SECONDS: f64 = 0.35;
const MOST_LAUGH_SHIFT: f64 = 1.25;
pub(crate) const LEAST_LAUGH_SEMITONES: f64 = 2.2;

/// From one fifth of a second to the next, the steadiest voice wanders by more than this.
const LEAST_WANDER_CENTS: f64 = 2.0;
const WANDER_FRAMES: usize = 10;
/// From frame to frame, even a synthesised voice flutters by more than this.
const LEAST_FLUTTER_CENTS: f64 = 1.2;
const IN_TUNE_SEMITONES: f64 = 0.1;
/// Strings and reeds that sound together beat, which moves the spectrum while the pitch stays.
const LEAST_BEATING_SHIFT: f64 = 0.45;
/// A vowel has a peak at least this high above its first formant.
const LEAST_FORMANT_DB: f64 = 2.0;

fn semitones(hz: f64) -> f64 {
    12.0 * (hz / 440.0).log2()
}

/// The distance between the quartiles of some pitches, in semitones.
pub(crate) fn spread_semitones(hz: &[f64]) -> f64 {
    semitones(quantile(hz, 0.75)) - semitones(quantile(hz, 0.25))
}

/// A pitch brought to the multiple or fraction of it that is nearest to `centre`, since in noise
/// or roughness a tracker slips to other multiples of the period.
fn folded(hz: f64, centre: f64) -> f64 {
    if hz > centre { hz / (hz / centre).round() } else { hz * (centre / hz).round() }
}

/// Whether most frames that have a pitch have the same one.
pub(crate) fn is_one_note(hz: &[Option<f64>]) -> bool {
    let hz = Vec::from_iter(hz.iter().flatten().copied());
    let centre = quantile(&hz, 0.5);
    let is_near = |hz: f64| (semitones(folded(hz, centre)) - semitones(centre)).abs() < 0.75;
    mean(hz.into_iter().map(|hz| f64::from(is_near(hz)))) > 0.7
}

/// Whether the partials keep to the steps of one scale while the notes change. `times` are those of
/// the audible frames.
pub(crate) fn is_music(sound: &Sound, times: &[f64]) -> bool {
    let window = hann(sound.rate().samples_in(PARTIAL_WINDOW_SECONDS));
    let mut transform = RealFft::holding(2 * window.len());
    let bin_hz = sound.rate().hz() / transform.size() as f64;
    let bins = (PARTIALS_HZ.start / bin_hz) as usize..(PARTIALS_HZ.end / bin_hz) as usize;
    let skipped = times.len().saturating_sub(MOST_PARTIAL_FRAMES * PARTIAL_STEP_FRAMES) / 2;
    let times = times[skipped..times.len() - skipped].iter().step_by(PARTIAL_STEP_FRAMES);
    let partials_at = |&time: &f64| {
        transform.forward_windowed(around(sound, time, window.len()), 0.0, &window);
        let power = Vec::from_iter(transform.bins[..bins.end + 3].iter().map(|bin| bin.norm_sqr()));
        let top = power.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        let is_partial = |&bin: &usize| {
            power[bin] > 0.01 * top && power[bin - 3..=bin + 3].iter().all(|&p| p <= power[bin])
        };
        let partial = |bin: usize| {
            let [before, at, after] = [bin - 1, bin, bin + 1].map(|bin| f64::from(power[bin]).ln());
            let hz = (bin as f64 + vertex(before, at, after).0) * bin_hz;
            (semitones(hz), f64::from(power[bin] / top).sqrt())
        };
        (time, Vec::from_iter(bins.clone().filter(is_partial).map(partial)))
    };
    let frames = Vec::from_iter(times.map(partials_at));
    let all = || frames.iter().flat_map(|(_, partials)| partials);
    let tuning = all().map(|&(pitch, size)| Complex64::cis(TAU * pitch) * size).sum::<Complex64>()
        / all().map(|(_, size)| size).sum::<f64>();
    if tuning.norm().is_nan() || tuning.norm() < LEAST_TUNING {
        return false;
    }

    let chroma = |partials: &[(f64, f64)]| {
        let mut power = [0.0; 12];
        for (pitch, size) in partials {
            power[(pitch - tuning.arg() / TAU).round().rem_euclid(12.0) as usize % 12] +=
                size * size;
        }
        let length = power.iter().map(|power| power * power).sum::<f64>().sqrt();
        power.map(|power| power / length)
    };
    let sounding = frames.iter().filter(|(_, partials)| !partials.is_empty());
    let notes = Vec::from_iter(sounding.map(|(time, partials)| (time, chroma(partials))));
    let mut likenesses = Vec::new();
    for (place, (time, first)) in notes.iter().enumerate() {
        let later = notes[place..].iter().map(|(later, second)| (*later - *time, second));
        let near = later.take_while(|(gap, _)| *gap < NEXT_NOTE_SECONDS.end);
        for (_, second) in near.filter(|(gap, _)| *gap >= NEXT_NOTE_SECONDS.start) {
            likenesses.push(first.iter().zip(second).map(|(a, b)| a * b).sum::<f64>());
        }
    }
    likenesses.len() >= FEWEST_NOTE_PAIRS && mean(likenesses) < MOST_NOTE_LIKENESS
}

/// Whether the sound is short bursts that are neither words nor syllables. `hz` is the pitch of each
/// frame that is audible, `step` seconds apart. Rapid syllables are short too, so where they were
/// asked for only a high pitch counts.
pub(crate) fn is_coughs_or_laughter(
    hz: &[Option<f64>],
    step: f64,
    movement: Movement,
    may_be_syllables: bool,
) -> bool {
    let voiced = Vec::from_iter(hz.iter().flatten().copied());
    let lengths = hz.chunk_by(glides).filter(|run| run[0].is_some()).map(<[_]>::len);
    let glide_seconds = length_at_share_of_time(lengths, 0.75) * step;
    // Tremor moves the pitch within a sound, and laughter from one sound to the next.
    let calls = runs(hz.iter().map(Option::is_some));
    let pitch_of = |call: &Range<usize>| {
        quantile(&Vec::from_iter(hz[call.clone()].iter().flatten().copied()), 0.5)
    };
    let by_frame = calls.iter().flat_map(|call| std::iter::repeat_n(pitch_of(call), call.len()));
    let is_unsteady = spread_semitones(&Vec::from_iter(by_frame)) > LEAST_LAUGH_SEMITONES;
    let is_high = quantile(&voiced, 0.5) > HIGH_HZ;
    if length_at_share_of_time(calls.iter().map(Range::len), 0.5) * step
        > 2.0 * LONGEST_CALL_SECONDS
    {
        return false;
    }
    let paces =
        Vec::from_iter(calls.array_windows().map(|[a, b]| (b.start - a.start) as f64 * step));
    let is_laughter = quantile(&paces, 0.5) < SLOWEST_LAUGH_SECONDS
        && movement.unbroken_seconds < LONGEST_LAUGH_SECONDS
        && movement.formant_shift < MOST_LAUGH_SHIFT
        && is_unsteady;
    let is_short = match (may_be_syllables, is_high) {
        (true, _) => is_high && is_unsteady && (is_laughter || glide_seconds < SHORTEST_HIGH_GLIDE),
        (false, true) => is_laughter || glide_seconds < SHORTEST_HIGH_GLIDE,
        (false, false) => is_laughter || glide_seconds < SHORTEST_GLIDE,
    };
    is_short && movement.unbroken_seconds < LONGEST_CALL_SECONDS
}

/// Refuses one note that is steadier than a person can hold, where its harmonics rise and fall as a
/// vocal tract's resonances cannot make them. Says whether it has no resonances at all, as a test tone.
/// `hz` is the pitch of the span's voiced frames.
pub(crate) fn check_steady_note(
    sound: &Sound,
    span: &Range<f64>,
    hz: &[f64],
    movement: Movement,
) -> Result<bool, Refusal> {
    let centre = quantile(hz, 0.5);
    let cents = Vec::from_iter(hz.iter().map(|&hz| 100.0 * semitones(folded(hz, centre))));
    let median_step = |cents: &[f64]| {
        quantile(&Vec::from_iter(cents.array_windows().map(|[a, b]| (a - b).abs())), 0.5)
    };
    let means = cents.as_chunks::<WANDER_FRAMES>().0.iter().map(|block| mean(*block));
    let means = Vec::from_iter(means);
    if movement.speech_likeness() > 1.0
        || means.len() < 5
        || median_step(&means) > LEAST_WANDER_CENTS
    {
        return Ok(false);
    }

    let spectrum = MeanSpectrum::of(sound, span);
    let harmonic_db = |number: usize| spectrum.harmonic_db(centre, number as f64, 0.3);
    let db = Vec::from_iter((1..(0.45 * sound.rate().hz() / centre) as usize).map(harmonic_db));
    let notches = |depth: f64| db.array_windows().filter(|[a, b, c]| a.min(*c) - b > depth).count();
    let off_scale = (semitones(centre) - semitones(centre).round()).abs();
    let is_beating =
        movement.formant_shift > LEAST_BEATING_SHIFT && movement.unbroken_seconds > 1.0;
    let is_instrument = off_scale < IN_TUNE_SEMITONES && (notches(3.0) >= 2 || is_beating);
    if is_instrument || notches(3.0) >= 4 && notches(6.0) >= 2 {
        return Err(Refusal::SteadyNote);
    }
    let rises_from = |first: usize| db[first..].iter().any(|b| b - db[first] > LEAST_FORMANT_DB);
    Ok(median_step(&cents) < LEAST_FLUTTER_CENTS && !(0..db.len()).any(rises_from))
}
