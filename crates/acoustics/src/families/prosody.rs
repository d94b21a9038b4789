use std::ops::Range;

use crate::analysis::Analysis;
use crate::family::{CLIPPED, Family, NO_PAUSE, Outcome, declare, finite_or};
use crate::frames::runs;
use crate::levels::Levels;
use crate::pitch::glides;
use crate::stats::{deviation, line, mean, quantile};
use crate::task::TaskKind;

/// Short enough to hear the closure of a consonant.
const WINDOW_SECONDS: f64 = 0.02;
const STEP_SECONDS: f64 = 0.005;
/// A shorter stretch joins the interval before it.
const SHORTEST_INTERVAL_SECONDS: f64 = 0.03;
/// The two halves that the acceleration compares overlap by a quarter of the whole.
const HALF: f64 = 0.625;
/// Pitch that holds for fewer frames, or lies further from the median, is a tracking error or creak.
const SHORTEST_GLIDE_FRAMES: usize = 4;
const FURTHEST_SEMITONES: f64 = 9.0;

pub(super) static FAMILY: Family = Family {
    name: "prosody",
    version: 1,
    method: "Speech is divided into voiced, unvoiced and silent intervals of at least 30 ms \
        (after Hlavnička et al. 2017, Rusz et al. 2021). The rate of speech timing is the slope of \
        their count over time, and its acceleration compares two halves that overlap by a quarter. \
        The decay is the fall, from the start to the end, of the line through the level of the \
        voiced frames. The spread of pitch leaves out frames over 9 semitones from the median, and \
        voicing that lasts under 40 ms.",
    measures: &[
        declare("monopitch_sd_st", "semitones", "Standard deviation of F0; low in monopitch"),
        declare(
            "monoloudness_sd_db",
            "dB",
            "Standard deviation of the voiced frames' level about that line; low in monoloudness",
        ),
        declare("loudness_decay_db", "dB", "How far the voice fades"),
        declare("speech_timing_rate_per_min", "1/min", "Intervals a minute (RST)"),
        declare("speech_timing_acceleration_per_min2", "1/min²", "Change in that rate (AST)"),
        declare("pause_interval_ms", "ms", "Median length of a silent interval (DPI)"),
        declare("voiced_interval_ms", "ms", "Mean length of a voiced interval (DVI)"),
    ],
    only_for: Some(TaskKind::Speech),
    compute: Some(compute),
};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Voiced,
    Unvoiced,
    Silent,
}

fn compute(analysis: &Analysis) -> Vec<Outcome> {
    let (intervals, seconds) = (intervals(analysis), analysis.sound.seconds());
    let rate_within = |part: Range<f64>| {
        let ends = intervals.iter().map(|(_, span)| span.end).filter(|end| part.contains(end));
        60.0 * line(ends.zip(0..).map(|(end, count)| (end, f64::from(count)))).1
    };
    let change = rate_within((1.0 - HALF) * seconds..seconds) - rate_within(0.0..HALF * seconds);
    let lengths = |wanted: Kind| {
        let spans = intervals.iter().filter(move |(kind, _)| *kind == wanted);
        Vec::from_iter(spans.map(|(_, span)| 1e3 * (span.end - span.start)))
    };
    let [spread, decay] = loudness(analysis);
    let too_few = "prosody: the speech has too few intervals";
    vec![
        finite_or(pitch_spread(analysis), "prosody: too few voiced frames"),
        spread,
        decay,
        finite_or(rate_within(0.0..seconds), too_few),
        finite_or(change / (seconds / 60.0), too_few),
        finite_or(quantile(&lengths(Kind::Silent), 0.5), NO_PAUSE),
        finite_or(mean(lengths(Kind::Voiced)), "prosody: too few voiced frames"),
    ]
}

fn pitch_spread(analysis: &Analysis) -> f64 {
    let held =
        analysis.pitch().hz.chunk_by(glides).filter(|run| run.len() >= SHORTEST_GLIDE_FRAMES);
    let median = analysis.typical_hz();
    let semitones = held.flatten().flatten().map(|hz| 12.0 * (hz / median).log2());
    deviation(&Vec::from_iter(semitones.filter(|away| away.abs() <= FURTHEST_SEMITONES)))
}

fn loudness(analysis: &Analysis) -> [Outcome; 2] {
    if analysis.clipped {
        return [Err(CLIPPED); 2];
    }
    let levels = analysis.levels();
    let voiced = (0..levels.frames.count)
        .filter(|&frame| levels.is_audible(frame))
        .map(|frame| (levels.frames.time(frame), levels.db[frame]))
        .filter(|&(time, _)| analysis.pitch().at(time).is_some());
    let voiced = Vec::from_iter(voiced);
    let slope = line(voiced.iter().copied()).1;
    let about_line = Vec::from_iter(voiced.iter().map(|(time, db)| db - slope * time));
    [deviation(&about_line), -slope * analysis.sound.seconds()]
        .map(|value| finite_or(value, "prosody: too few voiced frames"))
}

fn intervals(analysis: &Analysis) -> Vec<(Kind, Range<f64>)> {
    let is_voiced = |time: f64| analysis.pitch().at(time).is_some();
    let levels = Levels::of(&analysis.sound, WINDOW_SECONDS, STEP_SECONDS).following(is_voiced);
    let kind = |frame: usize| match levels.is_audible(frame) {
        false => Kind::Silent,
        true if is_voiced(levels.frames.time(frame)) => Kind::Voiced,
        true => Kind::Unvoiced,
    };
    let kinds = Vec::from_iter((0..levels.frames.count).map(kind));
    let mut long = Vec::new();
    for kind in [Kind::Voiced, Kind::Unvoiced, Kind::Silent] {
        let spans = runs(kinds.iter().map(|&other| other == kind));
        let spans = spans.iter().map(|run| (kind, levels.frames.span(run)));
        long.extend(spans.filter(|(_, span)| span.end - span.start >= SHORTEST_INTERVAL_SECONDS));
    }
    long.sort_by(|a, b| a.1.start.total_cmp(&b.1.start));
    long.dedup_by(|next, last| {
        last.1.end = if next.0 == last.0 { next.1.end } else { next.1.start };
        next.0 == last.0
    });
    long
}
