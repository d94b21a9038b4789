//! The sound that the AVQI and the ABI are measured on (Maryn et al. 2010).

use phonara_audio::Sound;

use crate::filter::high_passed;
use crate::frames::{joined as joined_runs, kaiser, runs};
use crate::kernels::dot;
use crate::levels::Levels;

const VOWEL_SECONDS: f64 = 3.0;
/// The indices were made for a few sentences. More would drown the vowel.
const MOST_SPEECH_SECONDS: f64 = 15.0;
const RUMBLE_HZ: f64 = 34.0;
/// The window for a lowest pitch of 50 Hz.
const LEVEL_WINDOW_SECONDS: f64 = 0.128;
const KAISER_BETA: f64 = 20.24;
const LEVEL_STEP_SECONDS: f64 = 0.003;
const SILENCE_DB: f64 = 25.0;
const SHORTEST_INTERVAL_SECONDS: f64 = 0.1;
const FRAME_SECONDS: f64 = 0.03;
/// A voiced frame has this share of the mean power, and fewer zero crossings a second than this.
const LEAST_POWER_SHARE: f32 = 0.3;
const MOST_CROSSINGS: f64 = 3_000.0;

pub(super) fn joined(speech: Sound, vowel: Sound) -> Sound {
    let (rate, end) = (speech.rate(), vowel.seconds());
    let sounding = without_silences(&high_passed(speech.centred(), RUMBLE_HZ));
    let power = |samples: &[f32]| dot(samples, samples) / samples.len() as f32;
    let threshold = LEAST_POWER_SHARE * power(&sounding);
    let is_voiced = |frame: &&[f32]| {
        let crossings = frame.array_windows().filter(|[a, b]| (*a < 0.0) != (*b < 0.0)).count();
        power(frame) > threshold && crossings as f64 / FRAME_SECONDS < MOST_CROSSINGS
    };
    let voiced = sounding.chunks_exact(rate.samples_in(FRAME_SECONDS)).filter(is_voiced).flatten();
    let held = vowel.into_part((end - VOWEL_SECONDS).max(0.0)..end).into_samples();
    let spoken = voiced.copied().take(rate.samples_in(MOST_SPEECH_SECONDS));
    Sound::new(spoken.chain(held).collect(), rate)
}

fn without_silences(sound: &Sound) -> Vec<f32> {
    let band = high_passed(sound.clone(), 80.0);
    let window = kaiser(sound.rate().samples_in(LEVEL_WINDOW_SECONDS), KAISER_BETA);
    let Levels { frames, db, .. } =
        Levels::under(&window, &band, LEVEL_WINDOW_SECONDS, LEVEL_STEP_SECONDS);
    let threshold = db.iter().copied().fold(f64::MIN, f64::max) - SILENCE_DB;
    let shortest = (SHORTEST_INTERVAL_SECONDS / frames.step).ceil() as usize;
    let long =
        runs(db.iter().map(|&db| db >= threshold)).into_iter().filter(|run| run.len() >= shortest);
    let start = |frame: usize| if frame == 0 { 0.0 } else { frames.time(frame) };
    let end =
        |frame: usize| if frame == frames.count { sound.seconds() } else { frames.time(frame) };
    let parts = joined_runs(long, shortest)
        .into_iter()
        .map(|run| sound.part(start(run.start)..end(run.end)));
    parts.flat_map(Sound::into_samples).collect()
}
