//! A recording's speech, in windows that a network can take at once.

use crate::frames::Frames;
use crate::vad::VoiceActivity;

/// A shorter sound, alone between long pauses, is a knock.
const SHORTEST_WORD: usize = 10;
/// This much is kept on each side of a sound, for faint consonants. A longer pause is closed up, since
/// Whisper hallucinates words in silence.
const MARGIN: usize = 40;
/// A window ends in the last part of its room.
const EARLIEST_END: f64 = 0.6;

/// The frames of each window, none more than `most`. Only silence and steady noise lie outside them.
pub(crate) fn windows(activity: &VoiceActivity, within: Frames, most: usize) -> Vec<Vec<usize>> {
    let (mut kept, mut reached) = (Vec::new(), within.start);
    for sound in activity.sounds_in(within.clone()).filter(|sound| sound.len() >= SHORTEST_WORD) {
        let end = (sound.end + MARGIN).min(within.end);
        kept.extend(sound.start.saturating_sub(MARGIN).max(reached)..end);
        reached = end;
    }
    split(activity, &kept, most)
}

/// Divides frames at their longest pauses, or where there is none, at their quietest.
pub(crate) fn split(
    activity: &VoiceActivity,
    mut frames: &[usize],
    most: usize,
) -> Vec<Vec<usize>> {
    let mut windows = Vec::new();
    while frames.len() > most {
        let first = (EARLIEST_END * most as f64) as usize;
        let room = &frames[first..most];
        let pauses = phonara_acoustics::runs(room.iter().map(|&frame| activity.is_pause[frame]));
        let quietest = || {
            let level =
                |run: &[usize]| run.iter().map(|&frame| activity.levels[frame]).sum::<f32>();
            let runs = room.windows(8).map(level).enumerate();
            runs.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(start, _)| start + 4)
        };
        let end = pauses
            .into_iter()
            .max_by_key(Frames::len)
            .map_or_else(quietest, |pause| pause.start.midpoint(pause.end));
        let window;
        (window, frames) = frames.split_at(first + end);
        windows.push(window.to_vec());
    }
    windows.extend((!frames.is_empty()).then(|| frames.to_vec()));
    windows
}
