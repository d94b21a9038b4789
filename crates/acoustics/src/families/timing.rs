use crate::analysis::Analysis;
use crate::family::{Family, NO_PAUSE, Outcome, declare, finite_or, for_readers_only};
use crate::stats::mean;
use crate::task::TaskKind;

const SYLLABLE_DIP_DB: f64 = 2.0;
/// A nucleus counts as voiced if there is voicing this near its peak.
const VOICING_REACH_SECONDS: f64 = 0.02;

pub(super) static OF_VOWELS: Family = Family {
    name: "timing",
    version: 1,
    method: "A vowel is the longest loud, voiced stretch; gaps under 0.3 s do not end it. A break \
        is a run of unvoiced frames between voiced ones in its steady part. The maximum \
        phonation time is the longest stretch of voicing, however it fades; it means that only \
        where the task was to go on as long as possible.",
    measures: &[
        declare("phonation_time_s", "s", "How long the vowel is held"),
        for_readers_only(declare("max_phonation_time_s", "s", "Maximum phonation time (MPT)")),
        declare("voice_break_count", "", "Breaks in voicing"),
        declare("voice_break_pct", "%", "Time spent in breaks"),
    ],
    only_for: Some(TaskKind::Vowel),
    compute: Some(of_vowel),
};

pub(super) static OF_SPEECH: Family = Family {
    name: "timing",
    version: 2,
    method: "Syllables are voiced peaks of the level with a dip of 2 dB between them (de Jong and \
        Wempe 2009). A pause is a silence of at least 0.25 s between sounds, where silence is 25 dB \
        under the loud frames of the voice nearby, or less in a noisy recording. So a voice that \
        fades by up to 25 dB does not pause. Time runs from the first voicing to the last.",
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

fn of_vowel(analysis: &Analysis) -> Vec<Outcome> {
    let voiced = analysis.pitch().voiced_spans();
    let (Some(first), Some(last)) = (voiced.first(), voiced.last()) else {
        return vec![Err("timing: no voiced frames"); 4];
    };
    let broken = voiced.array_windows().fold(0.0, |sum, [a, b]| sum + (b.start - a.end));
    let extent = last.end - first.start;
    vec![
        Ok(analysis.held_seconds.unwrap_or(extent)),
        Ok(analysis.voiced_seconds.unwrap_or(extent)),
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
    let peaks = levels.peaks(SYLLABLE_DIP_DB).into_iter().filter(|&peak| levels.is_audible(peak));
    let syllables = peaks.filter(is_voiced).count() as f64;
    let pauses = levels.pauses(analysis.min_pause_seconds);
    let pauses = Vec::from_iter(pauses.iter().map(|pause| pause.end - pause.start));
    let (count, paused) = (pauses.len() as f64, pauses.iter().fold(0.0, |sum, pause| sum + pause));
    let rate = |seconds: f64| {
        if syllables > 0.0 {
            Ok(syllables / seconds)
        } else {
            Err("timing: no syllables were found")
        }
    };
    let mean_pause = finite_or(mean(pauses), NO_PAUSE);
    vec![
        rate(seconds),
        rate(seconds - paused),
        Ok(count),
        Ok(60.0 * count / seconds),
        mean_pause,
        Ok(100.0 * paused / seconds),
    ]
}
