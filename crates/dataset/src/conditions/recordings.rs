//! The conditions that the audio and the transcripts themselves show.

use phonara_acoustics::stats::deviation;
use phonara_acoustics::{Environment, TaskKind};
use phonara_transcript::{Kind, Word};

use super::{Access, CaseGroups, Condition, Values};
use crate::features::running_mean;
use crate::input::Covariate;
use crate::measured::{Measured, MeasuredAudio};
use crate::recording::Recording;

/// The name of the condition that is heard in the pauses.
pub const BACKGROUND: &str = "background spectrum";
/// The name of the condition that is heard after the voice stops.
pub const DECAY: &str = "room decay";

/// The least standard deviations over cases that could be heard: of a level, and of anything else as a share
/// of its mean.
const AUDIBLE_DB: f64 = 0.25;
const AUDIBLE_SHARE: f64 = 0.01;

/// Files that were all brought to one level still differ in its last decimals, and do so by their sound. Ranks
/// would make a condition of that, so values that hardly vary become equal.
fn audible(values: Vec<f64>, least: impl Fn(f64) -> f64) -> Vec<f64> {
    let known = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    let centre = running_mean(known.iter().copied());
    if deviation(&known) >= least(centre) {
        return values;
    }
    values.into_iter().map(|value| if value.is_nan() { value } else { centre }).collect()
}

fn decibels(values: Vec<f64>) -> Vec<f64> {
    audible(values, |_| AUDIBLE_DB)
}

fn sizes(values: Vec<f64>) -> Vec<f64> {
    audible(values, |centre| AUDIBLE_SHARE * centre)
}

fn yes_or_no(is_so: bool) -> String {
    if is_so { "yes" } else { "no" }.into()
}

fn audio(recording: &Recording) -> Option<&MeasuredAudio> {
    recording.measured.as_ref()?.audio.as_ref()
}

fn environment(recording: &Recording) -> Option<&Environment> {
    audio(recording)?.measurement.environment.as_ref()
}

fn background(gather: &CaseGroups) -> Values {
    let band = |(place, [low, high]): (usize, &[f64; 2])| {
        let levels = gather.means(|take| environment(take)?.background_db.get(place).copied());
        (format!("{low} to {high} Hz, dB"), decibels(levels))
    };
    Values::Profile(Environment::BAND_EDGES_HZ.array_windows().enumerate().map(band).collect())
}

fn decay(gather: &CaseGroups) -> Values {
    let rate = |(place, name): (usize, &str)| {
        let rates = gather.means(|take| environment(take)?.decay_db_per_s.get(place).copied());
        (format!("{name}, dB/s"), sizes(rates))
    };
    Values::Profile(Environment::DECAYS.into_iter().enumerate().map(rate).collect())
}

/// Each task has lengths of its own.
fn length(gather: &CaseGroups) -> Values {
    let of_task = |task: &Option<String>| {
        let seconds = |recording: &Recording| Some(environment(recording)?.sounding_seconds);
        let name = format!("{}, s", task.as_deref().unwrap_or("sound"));
        (name, sizes(gather.means(|take| seconds(take).filter(|_| take.task == *task))))
    };
    let tasks = indexmap::IndexSet::<_>::from_iter(gather.recordings.iter().map(|take| &take.task));
    Values::Profile(tasks.into_iter().map(of_task).collect())
}

/// Whether a case's transcripts have any such word. How many they have is a matter of the speech.
fn convention(gather: &CaseGroups, is_such: fn(&Word) -> bool) -> Values {
    let shares = gather.means(|recording| {
        let words = recording.words()?;
        recording.measured.as_ref().filter(|measured| measured.task == TaskKind::Speech)?;
        Some(f64::from(words.transcript.words_of(words.speaker).any(is_such)))
    });
    let level = |share: f64| (!share.is_nan()).then(|| yes_or_no(share > 0.0));
    Values::Levels(shares.into_iter().map(level).collect())
}

pub(super) fn conditions(gather: &CaseGroups) -> impl Iterator<Item = Condition> + use<> {
    let number = |value: fn(&MeasuredAudio) -> Option<f64>| {
        Values::Numbers(gather.means(|take| value(audio(take)?)))
    };
    let level = |level: fn(&Measured) -> Option<String>| {
        gather.levels(|take| level(take.measured.as_ref()?))
    };
    let in_decibels = |value: fn(&MeasuredAudio) -> Option<f64>| {
        Values::Numbers(decibels(gather.means(|recording| value(audio(recording)?))))
    };
    let kind_of_transcript = |measured: &Measured| {
        let kind = measured.words.as_ref().map(|words| {
            format!("{}, {}", words.source, if words.are_timed { "timed" } else { "untimed" })
        });
        (measured.task == TaskKind::Speech).then(|| kind.unwrap_or("none".into()))
    };
    let bandwidth = number(|file| Some(file.measurement.usable_rate.hz() / file.recorded_at.hz()));
    let is_comma = |word: &Word| word.mark.is_some() && !word.ends_sentence();
    let is_repair =
        |word: &Word| matches!(word.kind, Kind::Retracing | Kind::Fragment | Kind::Unintelligible);
    [
        (BACKGROUND, background(gather)),
        (DECAY, decay(gather)),
        ("sample rate", level(|file| Some(file.audio.as_ref()?.recorded_at.to_string()))),
        ("bandwidth", bandwidth),
        ("codec", level(|file| Some(file.audio.as_ref()?.codec.clone()))),
        ("recording level", in_decibels(|file| Some(file.measurement.quality.level_db))),
        ("noise floor", in_decibels(|file| file.measurement.quality.noise_floor_db)),
        ("clipping", number(|file| Some(f64::from(file.measurement.quality.clipped)))),
        ("recording length", length(gather)),
        ("having audio", level(|file| Some(yes_or_no(file.audio.is_some())))),
        ("kind of transcript", level(kind_of_transcript)),
        ("fillers transcribed", convention(gather, |word| word.kind == Kind::Filler)),
        ("repairs transcribed", convention(gather, is_repair)),
        ("punctuation transcribed", convention(gather, |word| word.mark.is_some())),
        ("commas transcribed", convention(gather, is_comma)),
        ("capitals transcribed", convention(gather, |word| word.text.contains(char::is_uppercase))),
    ]
    .into_iter()
    .map(|(name, values)| Condition {
        name: name.into(),
        kind: Covariate::Setting,
        access: Access::Proxy,
        values,
    })
}
