//! The syllables of a repetition task such as pa-pa-pa, each found by its release: the rise out of a
//! closure. A slow syllable's level can dip in its middle, and a burst is a peak of its own, so
//! peaks of loudness alone give too many.

mod onset;

use std::ops::Range;

use onset::{WINDOW_SECONDS, burst_time, voicing_onset};
use phonara_audio::{SampleRate, Sound};

use crate::filter::{high_passed, low_passed, pre_emphasised};
use crate::levels::Levels;
use crate::pitch::PitchTrack;
use crate::stats::{length_at_share_of_time, quantile};

/// Voicing that goes on through a closure, and breath on the microphone, lie under this.
const VOWEL_BAND_HZ: f64 = 350.0;
const STEP_SECONDS: f64 = 0.002;
/// A release rises by this share of what the speaker's deeper closures do, within these limits.
const RISE_SHARE: f64 = 0.45;
const RISE_DB: Range<f64> = 4.0..16.0;
/// A syllable's body is its frames this near to its peak.
const BODY_DB: f64 = 10.0;
/// A sound this much weaker or shorter than the syllables near it is a burst, a breath or an echo.
const WEAKEST_DB: f64 = 18.0;
const SHORTEST_SHARE: f64 = 0.3;
const NEAR_SECONDS: f64 = 2.5;
/// Of two sounds nearer than this share of the usual interval, the weaker is no syllable.
const NEAREST_SHARE: f64 = 0.4;
const DUE_SHARES: Range<f64> = 0.7..1.35;
/// A vowel has ended this far under its peak.
const OFFSET_DB: f64 = 15.0;

const BURST_RATE: SampleRate = SampleRate::of(16_000);

/// One repeated syllable. Times are in seconds.
#[derive(Clone, Debug, PartialEq)]
pub struct Syllable {
    /// Where its level rises most steeply out of the closure.
    pub release: f64,
    /// From its burst to its first glottal cycle, where both are found.
    pub voice_onset_time: Option<f64>,
    /// From its first glottal cycle, or else its release, to where it has died away.
    pub vowel: Range<f64>,
    /// How far its level rises, in decibels.
    pub rise_db: f64,
}

/// A rise and fall of the level, in frames.
#[derive(Clone, Copy)]
struct Pulse {
    trough: usize,
    peak: usize,
    end: usize,
    /// The number of frames in its body.
    length: usize,
    /// Its level in decibels, with its length counted in.
    energy_db: f64,
}

pub(crate) fn find(sound: &Sound, pitch: &PitchTrack) -> Vec<Syllable> {
    let sound = sound.resampled(BURST_RATE.min(sound.rate()));
    let band = high_passed(low_passed(sound.clone(), 0.2 * sound.rate().hz()), VOWEL_BAND_HZ);
    let levels = Levels::of(&band, WINDOW_SECONDS, STEP_SECONDS);
    let (db, frames) = (&levels.db, levels.frames);

    let audible = |pulse: &&Pulse| levels.is_audible(pulse.peak);
    let rise = |pulse: &Pulse| db[pulse.peak] - db[pulse.trough];
    let rises = Vec::from_iter(pulses(&levels, RISE_DB.start).iter().filter(audible).map(rise));
    let least_rise = (RISE_SHARE * quantile(&rises, 0.8)).clamp(RISE_DB.start, RISE_DB.end);
    let mut found = pulses(&levels, least_rise);
    found.retain(|pulse| {
        rise(pulse) >= least_rise && db[pulse.peak] > levels.noise_db + RISE_DB.start
    });
    let (candidates, found) = (found.clone(), without_stray_sounds(found, db));

    // Breaths and clicks are unvoiced. So are the syllables of a whisper, or the weakest of fast ones.
    let is_voiced = |pulse: &Pulse| {
        let body = (pulse.trough..pulse.end).filter(|&at| db[at] > db[pulse.peak] - OFFSET_DB);
        body.into_iter().any(|frame| pitch.at(frames.time(frame)).is_some())
    };
    let energies = Vec::from_iter(found.iter().map(|pulse| pulse.energy_db));
    let usual_db = quantile(&energies, 0.5);
    let is_clear = 4 * found.iter().filter(|pulse| is_voiced(pulse)).count() > 3 * found.len();
    let is_syllable =
        |pulse: &Pulse| !is_clear || is_voiced(pulse) || pulse.energy_db > usual_db - BODY_DB;
    let release = |pulse: &Pulse| {
        let half_way = db[pulse.peak] - (0.5 * rise(pulse)).min(OFFSET_DB);
        (pulse.trough..pulse.peak).rfind(|&frame| db[frame] < half_way).unwrap_or(pulse.trough)
    };
    let timed = |pulse: Pulse| (release(&pulse), pulse);
    let clear = well_spaced(found.into_iter().filter(is_syllable).map(timed).collect());
    let found = with_faint_syllables(clear, candidates.into_iter().filter(is_voiced).map(timed));

    let bursts = Levels::of(&pre_emphasised(sound.clone()), 0.004, 0.001);
    let cycles = high_passed(low_passed(sound, 1_200.0), 100.0);
    let mut last_end = 0.0;
    let syllable = |(release, pulse): (usize, Pulse)| {
        let is_loud = |&frame: &usize| db[frame] > db[pulse.peak] - OFFSET_DB.min(rise(&pulse));
        let end = frames.time((pulse.peak..pulse.end).rfind(is_loud).unwrap_or(pulse.peak));
        let (closure, release) = (std::mem::replace(&mut last_end, end), frames.time(release));
        let voicing = voicing_onset(&cycles, pitch, closure, release..end);
        let burst = voicing.and_then(|_| burst_time(&bursts, closure, release..end));
        let vowel = voicing.unwrap_or(release).max(burst.unwrap_or(0.0))..end;
        let voice_onset_time = burst.map(|burst| vowel.start - burst);
        Syllable { release, voice_onset_time, vowel, rise_db: rise(&pulse) }
    };
    found.into_iter().map(syllable).collect()
}

/// The peaks that have a dip of `dip_db` between them, each from the trough before it.
fn pulses(levels: &Levels, dip_db: f64) -> Vec<Pulse> {
    let (db, peaks) = (&levels.db, levels.peaks(dip_db));
    let lowest = |frames: Range<usize>| frames.min_by(|&a, &b| db[a].total_cmp(&db[b]));
    let starts = std::iter::once(0).chain(peaks.iter().copied());
    let troughs = starts.zip(&peaks).map(|(start, &peak)| lowest(start..peak).unwrap_or(start));
    let bounds = Vec::from_iter(troughs.chain([db.len()]));
    let pulse = |(&[trough, end], &peak): (&[usize; 2], &usize)| {
        let length = (trough..end).filter(|&frame| db[frame] > db[peak] - BODY_DB).count();
        Pulse { trough, peak, end, length, energy_db: db[peak] + 10.0 * (length as f64).log10() }
    };
    bounds.array_windows().zip(&peaks).map(pulse).collect()
}

fn without_stray_sounds(pulses: Vec<Pulse>, db: &[f64]) -> Vec<Pulse> {
    let reach = (NEAR_SECONDS / STEP_SECONDS) as usize;
    let loudest = quantile(&Vec::from_iter(pulses.iter().map(|pulse| db[pulse.peak])), 0.9);
    let is_like_its_neighbours = |pulse: &&Pulse| {
        let first = pulses.partition_point(|other| other.peak + reach < pulse.peak);
        let near = pulses[first..].iter().take_while(|other| other.peak <= pulse.peak + reach);
        let top = near.clone().map(|other| other.energy_db).fold(f64::MIN, f64::max);
        let strong = near.filter(|other| other.energy_db > top - BODY_DB);
        let (levels, lengths): (Vec<_>, Vec<_>) =
            strong.map(|other| (db[other.peak], other.length as f64)).unzip();
        db[pulse.peak] > (quantile(&levels, 0.5) - WEAKEST_DB).max(loudest - 1.5 * WEAKEST_DB)
            && pulse.length as f64 > SHORTEST_SHARE * quantile(&lengths, 0.5)
    };
    pulses.iter().filter(is_like_its_neighbours).copied().collect()
}

/// Drops the weaker of any two releases that are too near each other.
fn well_spaced(releases: Vec<(usize, Pulse)>) -> Vec<(usize, Pulse)> {
    let gaps = releases.array_windows().map(|[a, b]| b.0 - a.0);
    // By share of time, since stray sounds make many short gaps; but under the median, for breaths.
    let nearest = NEAREST_SHARE * length_at_share_of_time(gaps, 0.3);
    let mut kept: Vec<(usize, Pulse)> = Vec::new();
    for (release, pulse) in releases {
        match kept.last_mut() {
            Some(last) if ((release - last.0) as f64) < nearest => {
                if pulse.energy_db > last.1.energy_db {
                    *last = (release, pulse);
                }
            }
            _ => kept.push((release, pulse)),
        }
    }
    kept
}

/// Adds the faint sounds that fall where the next syllable is due, as the voice runs out of breath.
fn with_faint_syllables(
    mut releases: Vec<(usize, Pulse)>,
    candidates: impl Iterator<Item = (usize, Pulse)>,
) -> Vec<(usize, Pulse)> {
    let gaps = Vec::from_iter(releases.array_windows().map(|[a, b]| (b.0 - a.0) as f64));
    let usual = quantile(&gaps, 0.5);
    for (release, pulse) in candidates {
        let place = releases.partition_point(|other| other.0 <= release);
        let Some((last, before)) = place.checked_sub(1).map(|place| releases[place]) else {
            continue;
        };
        let is_due = DUE_SHARES.contains(&((release - last) as f64 / usual));
        let has_room = releases
            .get(place)
            .is_none_or(|next| (next.0 - release) as f64 > DUE_SHARES.start * usual);
        if is_due && has_room && pulse.energy_db > before.energy_db - 1.5 * WEAKEST_DB {
            releases.insert(place, (release, pulse));
        }
    }
    releases
}
