//! Sounds that could be filled pauses: a vowel that begins afresh, and is held level and unchanging.
//! Whisper mostly leaves fillers out, so one that no word accounts for is taken for one.

use crate::frames::Frames;
use crate::mel::LogMel;

/// The text of a filled pause that Whisper left out. It may have been "uh" or "um".
pub(crate) const FILLER: &str = "[uh]";

/// The spectrum's shape is followed in this many broad bands, of which a vowel fills the lower half.
const BANDS: usize = 10;
/// Shapes are averaged over this many frames, since a creaky voice flickers.
const SMOOTHED: usize = 6;
/// Bands this many tenfold steps under the strongest are noise, and their changes do not count.
const DEPTH: f32 = 3.0;

const LATEST_START: usize = 12;
const SHORTEST: usize = 22;
const MOST_CHANGE_DB: f32 = 4.0;
const MOST_PITCH_RATIO: f64 = 1.2;
/// How many tenfold steps a vowel's lower bands stand over its upper ones.
const LEAST_TILT: f32 = 0.3;

type Shape = [f32; BANDS];

fn shape(mel: &LogMel, frames: Frames) -> Shape {
    let (mut shape, count) = ([0.0; BANDS], (frames.len() * mel.bands / BANDS) as f32);
    for frame in frames {
        for (band, value) in mel.frame(frame).iter().enumerate() {
            shape[band * BANDS / mel.bands] += value / count;
        }
    }
    let top = shape.iter().copied().fold(f32::MIN, f32::max);
    shape.map(|value| value.max(top - DEPTH))
}

fn distance_db(a: &Shape, b: &Shape) -> f32 {
    10.0 * (a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>() / BANDS as f32).sqrt()
}

/// The held vowel that begins a sound. `pitch` is that of every frame.
pub(crate) fn held_vowel(mel: &LogMel, pitch: &[f32], sound: Frames) -> Option<Frames> {
    // One must come straight after a pause, since a drawn-out word ends in a held vowel too.
    let starts = sound.clone().take(LATEST_START).step_by(2);
    starts
        .filter(|start| start + SHORTEST <= sound.end)
        .find_map(|start| held_from(mel, pitch, start..sound.end))
}

fn held_from(mel: &LogMel, pitch: &[f32], room: Frames) -> Option<Frames> {
    let first = shape(mel, room.start + 3..room.start + 3 + SMOOTHED);
    let is_alike =
        |&start: &usize| distance_db(&first, &shape(mel, start..start + SMOOTHED)) < MOST_CHANGE_DB;
    let held = room.start
        ..(room.start + 4..room.end - SMOOTHED).step_by(2).take_while(is_alike).last()? + SMOOTHED;
    let [low, high] = [&first[1..BANDS / 2], &first[BANDS / 2 + 2..]]
        .map(|half| half.iter().sum::<f32>() / half.len() as f32);
    let pitches: Vec<f64> =
        pitch[held.clone()].iter().filter(|&&hz| hz > 0.0).map(|&hz| hz.into()).collect();
    let [lowest, highest] =
        [0.1, 0.9].map(|share| phonara_acoustics::stats::quantile(&pitches, share));
    let is_vowel = low - high > LEAST_TILT && highest / lowest < MOST_PITCH_RATIO;
    (held.len() >= SHORTEST && is_vowel).then_some(held)
}
