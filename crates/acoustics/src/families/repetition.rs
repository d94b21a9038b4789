use crate::analysis::Analysis;
use crate::family::{Family, Outcome, declare, finite_or, for_readers_only};
use crate::stats::{deviation, mean, quantile};
use crate::task::TaskKind;

/// An interval this many times the usual one is a breath.
const BREATH_FACTOR: f64 = 2.5;
const FEWEST_SYLLABLES: usize = 3;

pub(super) static FAMILY: Family = Family {
    name: "timing",
    version: 2,
    method: "A syllable is a release: a rise of the level above 350 Hz, in 32 ms frames, by nearly \
        half as much as the speaker's deeper closures. Sounds far weaker or shorter than their \
        neighbours are bursts or breaths. The rate is the syllables less one, over the time from \
        the first release to the last. The spreads and the acceleration leave out breaths, which \
        are intervals over 2.5 times the median. Voice onset time runs from the burst to the first \
        glottal cycle, and is 0 where voicing comes first; a vowel ends 15 dB under its peak \
        (after Novotný et al. 2014, Rusz et al. 2021).",
    measures: &[
        declare("ddk_rate_hz", "1/s", "Syllables a second"),
        declare(
            "ddk_irregularity_pct",
            "%",
            "Standard deviation of the interval between syllables, over its mean",
        ),
        declare("ddk_interval_sd_ms", "ms", "Regularity: that standard deviation itself"),
        declare("ddk_acceleration_pct", "%", "How much faster the second half is than the first"),
        declare("ddk_vot_ms", "ms", "Median voice onset time"),
        declare("ddk_vowel_ms", "ms", "Median length of the vowel"),
        for_readers_only(declare("ddk_syllable_count", "", "Syllables")),
    ],
    only_for: Some(TaskKind::Ddk),
    compute: Some(compute),
};

fn compute(analysis: &Analysis) -> Vec<Outcome> {
    let syllables = analysis.syllables();
    if syllables.len() < FEWEST_SYLLABLES {
        return vec![Err("timing: fewer than three syllables were found"); FAMILY.measures.len()];
    }
    let mut intervals =
        Vec::from_iter(syllables.array_windows().map(|[a, b]| b.release - a.release));
    let rate = 1.0 / mean(intervals.iter().copied());
    let longest = BREATH_FACTOR * quantile(&intervals, 0.5);
    intervals.retain(|&interval| interval <= longest);
    let (spread, half) = (deviation(&intervals), intervals.len() / 2);
    let [early, late] = [&intervals[..half], &intervals[intervals.len() - half..]]
        .map(|part| mean(part.iter().copied()));
    let onset_times = Vec::from_iter(syllables.iter().filter_map(|one| one.voice_onset_time));
    let vowels = Vec::from_iter(syllables.iter().map(|one| one.vowel.end - one.vowel.start));
    let uneven = "timing: too few syllables come without a breath between them";
    vec![
        Ok(rate),
        finite_or(100.0 * spread / mean(intervals.iter().copied()), uneven),
        finite_or(1e3 * spread, uneven),
        finite_or(100.0 * (early / late - 1.0), uneven),
        finite_or(1e3 * quantile(&onset_times, 0.5), "timing: no burst is heard before a vowel"),
        Ok(1e3 * quantile(&vowels, 0.5)),
        Ok(syllables.len() as f64),
    ]
}
