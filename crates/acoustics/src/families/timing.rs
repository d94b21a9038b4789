use super::{Family, Outcome, declare, finite_or};
use crate::analysis::Analysis;
use crate::levels::Levels;
use crate::stats::{deviation, mean, quantile};
use crate::task::TaskKind;

const SYLLABLE_DIP_DB: f64 = 2.0;
/// A nucleus counts as voiced if there is voicing this near its peak.
const VOICING_REACH_SECONDS: f64 = 0.02;
/// A stop consonant's closure is a deep dip, and its burst is a peak that must not be counted.
const CLOSURE_DIP_DB: f64 = 6.0;
const BURST_UNDER_DB: f64 = 8.0;
const SHORTEST_SYLLABLE_SECONDS: f64 = 0.07;
/// An interval this many times the usual one is a breath.
const BREATH_FACTOR: f64 = 2.5;

pub(super) static OF_VOWELS: Family = Family {
    name: "timing",
    method: "A vowel is the longest loud, voiced stretch; gaps under 0.3 s do not end it. A break \
        is a run of unvoiced frames between voiced ones in its steady part.",
    measures: &[
        declare("phonation_time_s", "s", "How long the vowel is held"),
        declare("voice_break_count", "", "Breaks in voicing"),
        declare("voice_break_pct", "%", "Time spent in breaks"),
    ],
    only_for: Some(TaskKind::Vowel),
    compute: Some(of_vowel),
};

pub(super) static OF_SPEECH: Family = Family {
    name: "timing",
    method: "Syllables are voiced peaks of the level with a dip of 2 dB between them (de Jong and \
        Wempe 2009). A pause is a silence of at least 0.25 s between sounds, where silence is 25 dB \
        under the loud frames, or less in a noisy recording. Time runs from the first voicing to \
        the last.",
    measures: &[
        declare("speech_rate_hz", "1/s", "Syllables a second"),
        declare("articulation_rate_hz", "1/s", "Syllables a second, not counting pauses"),
        declare("pause_count", "", "Pauses"),
        declare("pause_rate_per_min", "1/min", "Pauses a minute"),
        declare("pause_mean_s", "s", "Mean length of a pause"),
        declare("pause_pct", "%", "Time spent in pauses"),
    ],
    only_for: Some(TaskKind::Speech),
    compute: Some(of_speech),
};

pub(super) static OF_SYLLABLES: Family = Family {
    name: "timing",
    method: "Syllables are peaks of the level, in 32 ms frames, with a dip of 6 dB between them. \
        Each is timed where its level rises to within 6 dB of its peak. Intervals over 2.5 times \
        the median are breaths, and are left out.",
    measures: &[
        declare("ddk_rate_hz", "1/s", "Syllables a second"),
        declare(
            "ddk_irregularity_pct",
            "%",
            "Standard deviation of the interval between syllables, over its mean",
        ),
    ],
    only_for: Some(TaskKind::Ddk),
    compute: Some(of_syllables),
};

fn of_vowel(analysis: &Analysis) -> Vec<Outcome> {
    let voiced = analysis.pitch().voiced_spans();
    let (Some(first), Some(last)) = (voiced.first(), voiced.last()) else {
        return vec![Err("timing: no voiced frames"); 3];
    };
    let broken = voiced.array_windows().fold(0.0, |sum, [a, b]| sum + (b.start - a.end));
    let extent = last.end - first.start;
    vec![
        Ok(analysis.held_seconds.unwrap_or(extent)),
        Ok((voiced.len() - 1) as f64),
        Ok(100.0 * broken / extent),
    ]
}

fn of_speech(analysis: &Analysis) -> Vec<Outcome> {
    let (levels, pitch, seconds) = (analysis.levels(), analysis.pitch(), analysis.sound.seconds());
    // The pitch track stops half a window short of each end, and the span's ends are voiced.
    let (first, last) =
        (pitch.frames.first, pitch.frames.time(pitch.frames.count.saturating_sub(1)));
    let is_voiced = |&frame: &usize| {
        let near =
            [-1.0, 0.0, 1.0].map(|side| levels.frames.time(frame) + side * VOICING_REACH_SECONDS);
        near.into_iter().any(|time| pitch.at(time.max(first).min(last)).is_some())
    };
    let syllables = levels.peaks(SYLLABLE_DIP_DB).into_iter().filter(is_voiced).count() as f64;
    let pauses: Vec<f64> = levels
        .pauses(analysis.min_pause_seconds)
        .iter()
        .map(|pause| pause.end - pause.start)
        .collect();
    let (count, paused) = (pauses.len() as f64, pauses.iter().fold(0.0, |sum, pause| sum + pause));
    let rate = |seconds: f64| {
        if syllables > 0.0 {
            Ok(syllables / seconds)
        } else {
            Err("timing: no syllables were found")
        }
    };
    let mean_pause = finite_or(mean(pauses), "timing: there is no pause to take a length from");
    vec![
        rate(seconds),
        rate(seconds - paused),
        Ok(count),
        Ok(60.0 * count / seconds),
        mean_pause,
        Ok(100.0 * paused / seconds),
    ]
}

fn of_syllables(analysis: &Analysis) -> Vec<Outcome> {
    let levels = Levels::of(&analysis.sound, 0.032, 0.002);
    let (db, peaks) = (&levels.db, levels.peaks(CLOSURE_DIP_DB));
    let is_a_burst = |place: usize| {
        let next = peaks.get(place + 1).map(|&next| {
            (db[next] - db[peaks[place]], (next - peaks[place]) as f64 * levels.frames.step)
        });
        next.is_some_and(|(louder, later)| {
            later < SHORTEST_SYLLABLE_SECONDS
                || louder > BURST_UNDER_DB && later < 1.5 * SHORTEST_SYLLABLE_SECONDS
        })
    };
    // A flat top has no one moment, but its rise does.
    let onset = |peak: usize| (0..peak).rev().find(|&frame| db[frame] < db[peak] - CLOSURE_DIP_DB);
    let onsets: Vec<usize> = (0..peaks.len())
        .filter(|&place| !is_a_burst(place))
        .filter_map(|place| onset(peaks[place]))
        .collect();
    let mut intervals: Vec<f64> = onsets
        .windows(2)
        .map(|pair| (pair[1] as f64 - pair[0] as f64) * levels.frames.step)
        .collect();
    let longest = BREATH_FACTOR * quantile(&intervals, 0.5);
    intervals.retain(|&interval| interval > 0.0 && interval <= longest);
    if intervals.len() < 4 {
        return vec![Err("timing: fewer than five syllables were found"); 2];
    }
    let usual = mean(intervals.iter().copied());
    vec![Ok(1.0 / usual), Ok(100.0 * deviation(&intervals) / usual)]
}
