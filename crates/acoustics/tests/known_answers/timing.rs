//! Syllables, pauses and breaks.

use std::f64::consts::PI;

use phonara_acoustics::{Measurement, Request, TaskKind, Voice, measure};
use phonara_audio::Sound;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::{PITCHES, assert_near, measured};

/// A voice under an envelope, over a faint hiss. Each part is its length, and its gain from 0 to 1 of it.
pub fn shaped(f0_hz: f64, parts: &[(f64, &dyn Fn(f64) -> f64)]) -> Sound {
    let seconds = parts.iter().map(|(seconds, _)| seconds).sum();
    let voice =
        Voice { f0_hz, seconds, jitter_pct: 0.3, hnr_db: 30.0, ..Voice::default() }.synthesise(1);
    let gains = parts.iter().flat_map(|(seconds, gain)| {
        let length = voice.rate().samples_in(*seconds);
        (0..length).map(move |index| gain(index as f64 / length as f64) as f32)
    });
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    Sound::new(
        voice
            .samples()
            .iter()
            .zip(gains)
            .map(|(s, gain)| s * gain + rng.random_range(-3e-4..3e-4))
            .collect(),
        voice.rate(),
    )
}

pub fn as_task(sound: Sound, task: TaskKind, min_pause: f64) -> Measurement {
    measure(sound, &Request { task: Some(task), min_pause, ..Request::default() }).unwrap()
}

pub fn quiet(_: f64) -> f64 {
    0.0
}

#[test]
fn speech_has_its_syllables_and_pauses() {
    let five_syllables = |share: f64| 0.2 + 0.8 * (5.0 * PI * share).sin().powi(2);
    for (f0_hz, rate) in PITCHES.into_iter().zip([3.0, 4.0, 5.0, 6.0, 4.5]) {
        let phrase: (f64, &dyn Fn(f64) -> f64) = (5.0 / rate, &five_syllables);
        let sound = shaped(
            f0_hz,
            &[
                (1.0, &quiet),
                phrase,
                (0.4, &quiet),
                phrase,
                (0.15, &quiet),
                phrase,
                (0.8, &quiet),
                phrase,
                (1.0, &quiet),
            ],
        );
        let (found, talking) = (as_task(sound.clone(), TaskKind::Speech, 0.25), 20.0 / rate + 0.15);
        let expected = [
            ("speech_rate_hz", 20.0 / (talking + 1.2)),
            ("articulation_rate_hz", 20.0 / talking),
            ("pause_count", 2.0),
            ("pause_mean_s", 0.6),
        ];
        for (name, expected) in expected {
            assert_near(
                found.value(name).unwrap(),
                expected,
                0.05 * expected,
                &format!("{name} at {f0_hz} Hz"),
            );
        }
        assert_eq!(as_task(sound, TaskKind::Speech, 0.5).value("pause_count"), Some(1.0));
    }
}

#[test]
fn rapid_syllables_have_their_rate_and_regularity() {
    let vowel = |share: f64| (PI * share).sin().sqrt();
    for (f0_hz, rate) in PITCHES.into_iter().zip([4.0, 7.0, 5.5, 8.0, 6.0]) {
        for unevenness in [0.0, 0.15] {
            let interval = |syllable: i32| (1.0 + unevenness * (-1.0_f64).powi(syllable)) / rate;
            let syllable = |index| -> [(f64, &dyn Fn(f64) -> f64); 2] {
                [(0.6 / rate, &vowel), (interval(index) - 0.6 / rate, &quiet)]
            };
            let found = as_task(
                shaped(f0_hz, &(0..30).flat_map(syllable).collect::<Vec<_>>()),
                TaskKind::Ddk,
                0.25,
            );
            assert_near(
                found.value("ddk_rate_hz").unwrap(),
                rate,
                0.02 * rate,
                &format!("rate at {f0_hz} Hz"),
            );
            assert_near(
                found.value("ddk_irregularity_pct").unwrap(),
                100.0 * unevenness,
                3.0,
                &format!("irregularity at {f0_hz} Hz"),
            );
        }
    }
}

#[test]
fn a_vowel_has_its_length_and_breaks() {
    let held: (f64, &dyn Fn(f64) -> f64) = (1.2, &|_| 1.0);
    let found = measured(shaped(
        150.0,
        &[(1.0, &quiet), held, (0.2, &quiet), held, (0.15, &quiet), held, (2.0, &quiet)],
    ));
    assert_near(found.value("phonation_time_s").unwrap(), 3.95, 0.08, "phonation time");
    assert_eq!(found.value("voice_break_count"), Some(2.0));
    assert_near(found.value("voice_break_pct").unwrap(), 35.0 / 3.75, 1.5, "time in breaks");
}
