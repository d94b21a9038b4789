//! Where a recording of any length is voiced, however quiet the voice.

use phonara_audio::{SampleRate, Sound};

use crate::filter::low_passed;
use crate::pitch::{CLEAR_HARMONICS_HZ, PitchSearch, PitchTrack, glides};

pub(crate) const STEP_SECONDS: f64 = 0.01;
/// Each piece is judged by its own loudness, so that a loud voice does not silence a quiet one.
const PIECE_SECONDS: f64 = 2.0;
const MARGIN_SECONDS: f64 = 0.1;
/// Coloured noise is periodic by chance, but not at one period for this many frames.
const SHORTEST_RUN: usize = 3;

/// The fundamental frequency every 10 ms, or 0 where there is none.
pub fn voicing(sound: &Sound) -> Vec<f32> {
    let search = PitchSearch { floor_hz: 55.0, ceiling_hz: 500.0, ..PitchSearch::SURVEY };
    let sound = low_passed(sound.resampled(SampleRate::MIN), CLEAR_HARMONICS_HZ);
    let mut all = Vec::new();
    for piece in 0..(sound.seconds() / PIECE_SECONDS).ceil() as usize {
        let start = piece as f64 * PIECE_SECONDS;
        let margin = start.min(MARGIN_SECONDS);
        let part = sound.part(start - margin..start + PIECE_SECONDS + MARGIN_SECONDS);
        let mut track = PitchTrack::of(&part, search);
        let chance = track.hz.chunk_by_mut(glides).filter(|run| run.len() < SHORTEST_RUN);
        chance.for_each(|run| run.fill(None));
        let hz =
            |frame: usize| track.at(margin + frame as f64 * STEP_SECONDS).unwrap_or(0.0) as f32;
        all.extend((0..(PIECE_SECONDS / STEP_SECONDS) as usize).map(hz));
    }
    all
}
