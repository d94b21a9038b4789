//! What a sound is taken for: a patient's vowel however unsteady, several tasks, or no person at all.

use std::f64::consts::{PI, TAU};

use phonara_acoustics::{Refusal, Request, TaskKind, Voice, measure, measure_or_cut};
use phonara_audio::Sound;

use crate::timing::{quiet, shaped};
use crate::{assert_near, measured, signal};

fn joined(sounds: impl IntoIterator<Item = Sound>) -> Sound {
    Sound::new(sounds.into_iter().flat_map(Sound::into_samples).collect(), Voice::default().rate)
}

fn vowel(f1: f64, f2: f64, seconds: f64) -> Sound {
    let formants = vec![(f1, 100.0), (f2, 120.0), (2800.0, 200.0)];
    Voice { formants, seconds, hnr_db: 30.0, jitter_pct: 0.5, ..Voice::default() }.synthesise(0)
}

fn pause(seconds: f64) -> Sound {
    signal(seconds, |_| 0.0)
}

#[test]
fn a_tremulous_or_broken_vowel_is_a_vowel() {
    let tremulous = Voice {
        f0_hz: 220.0,
        tremor_pct: 15.0,
        amplitude_tremor_pct: 70.0,
        jitter_pct: 1.0,
        seconds: 3.0,
        ..Voice::default()
    };
    let broken: [(f64, &dyn Fn(f64) -> f64); 4] =
        [(0.3, &|_| 1.0), (0.08, &quiet), (0.55, &|_| 0.6), (0.12, &quiet)];
    for sound in [tremulous.synthesise(1), shaped(180.0, &broken.repeat(4))] {
        assert_eq!(measured(sound).task, TaskKind::Vowel);
    }
}

#[test]
fn creak_at_the_end_is_not_the_highest_pitch() {
    let modal = Voice { f0_hz: 200.0, jitter_pct: 0.3, seconds: 2.5, ..Voice::default() };
    let formants = vec![(500.0, 50.0), (1100.0, 80.0), (2500.0, 120.0)];
    let creak = Voice { f0_hz: 55.0, jitter_pct: 20.0, seconds: 0.9, formants, ..modal.clone() };
    let found = measured(joined([modal.synthesise(1), creak.synthesise(1)]));
    assert_near(found.value("f0_max_hz").unwrap(), 200.0, 4.0, "highest pitch");
}

#[test]
fn vowels_and_speech_in_one_sound_are_cut_apart() {
    let syllable = |number: usize| {
        let (f1, f2) = [(730.0, 1100.0), (280.0, 2250.0), (450.0, 850.0)][number % 3];
        joined([vowel(f1, f2, 0.15), pause(0.04)])
    };
    let speech = || joined((0..24).map(syllable));
    let parts =
        |sound| measure_or_cut(sound, &Request::default()).unwrap().err().unwrap_or_default();
    let found = parts(joined([
        vowel(730.0, 1100.0, 2.0),
        pause(1.0),
        vowel(280.0, 2250.0, 2.0),
        pause(1.0),
        speech(),
    ]));
    assert_eq!(Vec::from_iter(found.iter().map(|part| &part.name)), ["vowel", "vowel_i", "speech"]);
    assert_near(found[1].span.start, 2.8, 0.2, "start");
    assert_near(found[1].span.end, 5.2, 0.2, "end");
    // A long hesitation is part of the speech.
    assert_eq!(
        parts(joined([speech(), pause(0.5), vowel(600.0, 1200.0, 2.5), pause(0.5), speech()])),
        []
    );
}

#[test]
fn a_tune_an_instruments_note_and_laughter_are_refused_whatever_the_task() {
    let reed = |hz: f64, seconds| {
        let partial = move |n: u32, time: f64| {
            (TAU * hz * f64::from(n) * time).sin() / f64::from(n) * [0.1, 1.0][n as usize % 2]
        };
        signal(seconds, move |time| 0.2 * (1..16).map(|n| partial(n, time)).sum::<f64>())
    };
    let tune = [0, 2, 4, 5, 7, 4, 9, 7, 2, 0]
        .map(|step| reed(196.0 * (f64::from(step) / 12.0).exp2(), 0.45));
    let call = |number: i32| {
        let hz = 430.0 * 0.93_f64.powi(number % 6);
        let mut voice = Voice { f0_hz: hz, seconds: 0.12, hnr_db: 15.0, ..Voice::default() }
            .synthesise(0)
            .into_samples()
            .into_iter();
        signal(0.22, move |time| {
            f64::from(voice.next().unwrap_or(0.0)) * (PI * time / 0.12).sin().sqrt().max(0.0)
        })
    };
    let sounds = [
        (joined(tune), Refusal::Music),
        (reed(196.0, 3.0), Refusal::SteadyNote),
        (joined((0..18).map(call)), Refusal::Bursts),
    ];
    for (sound, refusal) in sounds {
        for task in [None, Some(TaskKind::Vowel), Some(TaskKind::Speech), Some(TaskKind::Ddk)] {
            let outcome = measure(sound.clone(), &Request { task, ..Request::default() });
            assert_eq!(outcome.err().as_ref(), Some(&refusal), "{task:?}");
        }
    }
}
