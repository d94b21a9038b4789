//! Speech that fades, hums, hastens or keeps to one pitch.

use std::f64::consts::{PI, TAU};

use phonara_acoustics::{Measurement, TaskKind, Voice};
use phonara_audio::Sound;

use crate::timing::{as_task, quiet, shaped};
use crate::{assert_near, measured, signal};

fn as_speech(sound: Sound) -> Measurement {
    as_task(sound, TaskKind::Speech, 0.25)
}

/// Phrases of five syllables and a second, with half a second between them.
fn phrases() -> Sound {
    let five_syllables = |share: f64| 0.2 + 0.8 * (5.0 * PI * share).sin().powi(2);
    let phrase: [(f64, &dyn Fn(f64) -> f64); 2] = [(1.0, &five_syllables), (0.5, &quiet)];
    shaped(170.0, &phrase.repeat(12))
}

fn mapped(sound: &Sound, change: impl Fn(f64, f64) -> f64) -> Sound {
    let mut samples = sound.samples().iter();
    signal(sound.seconds(), |time| {
        change(time, samples.next().map_or(0.0, |&sample| sample.into()))
    })
}

#[test]
fn a_voice_that_fades_has_its_decay_and_no_more_pauses() {
    let even = as_speech(phrases());
    let fading = as_speech(mapped(&phrases(), |time, sample| sample * 10_f64.powf(-time / 17.5)));
    assert_near(even.value("loudness_decay_db").unwrap(), 0.0, 0.5, "no decay");
    assert_near(fading.value("loudness_decay_db").unwrap(), 20.0, 1.5, "decay");
    for (name, tolerance) in
        [("pause_pct", 3.0), ("speech_rate_hz", 0.1), ("monoloudness_sd_db", 0.7)]
    {
        assert_near(fading.value(name).unwrap(), even.value(name).unwrap(), tolerance, name);
    }
}

#[test]
fn hum_of_any_frequency_is_not_the_pitch() {
    for hz in [50.0, 60.0, 83.0, 120.0] {
        let hum = |time: f64| {
            (1..=3).map(|n| (TAU * hz * f64::from(n) * time).sin() / f64::from(n)).sum::<f64>()
        };
        let found = as_speech(mapped(&phrases(), |time, sample| sample + 0.02 * hum(time)));
        assert_near(
            found.value("f0_mean_hz").unwrap(),
            170.0,
            2.0,
            &format!("with hum at {hz} Hz"),
        );
    }
}

#[test]
fn a_vowel_keeps_its_harmonics_and_loses_the_hum_around_it() {
    let vowel = |after: f64| shaped(120.0, &[(2.0, &|_| 1.0), (1.5, &|_| after)]);
    let [soft, even] = [0.2, 1.0].map(|after| measured(vowel(after)).value("hnr_db").unwrap());
    assert_near(soft, even, 1.0, "a soft end against an even one");
    // Jitter is noise too, so only a voice without it has the ratio that was put in.
    let steady = Voice { hnr_db: 30.0, seconds: 3.5, ..Voice::default() }.synthesise(1);
    let softening =
        measured(mapped(&steady, |time, sample| sample * if time < 2.0 { 1.0 } else { 0.2 }));
    assert_near(softening.value("hnr_db").unwrap(), 30.0, 3.0, "a soft end");
    let hummed =
        measured(mapped(&vowel(0.0), |time, sample| sample + 0.04 * (TAU * 60.0 * time).sin()));
    assert_near(hummed.value("f0_mean_hz").unwrap(), 120.0, 0.5, "pitch");
    assert_near(hummed.span.end, 1.9, 0.1, "end");
}

#[test]
fn intervals_have_their_lengths_rate_and_acceleration() {
    let speech = |voiced: fn(usize) -> f64| {
        let interval = |number| -> [(f64, &dyn Fn(f64) -> f64); 2] {
            [(voiced(number), &|_| 1.0), (0.15, &quiet)]
        };
        as_speech(shaped(170.0, &Vec::from_iter((0..40).flat_map(interval))))
    };
    let even = speech(|_| 0.25);
    let expected = [
        ("voiced_interval_ms", 250.0, 25.0),
        ("pause_interval_ms", 150.0, 25.0),
        ("speech_timing_rate_per_min", 300.0, 3.0),
        ("speech_timing_acceleration_per_min2", 0.0, 5.0),
    ];
    for (name, expected, tolerance) in expected {
        assert_near(even.value(name).unwrap(), expected, tolerance, name);
    }
    let hastening = speech(|number| 0.4 - 0.007 * number as f64);
    assert!(hastening.value("speech_timing_acceleration_per_min2").unwrap() > 200.0);
}

#[test]
fn pitch_and_loudness_have_their_spreads() {
    let voice = Voice { seconds: 6.0, tremor_hz: 1.0, jitter_pct: 0.3, ..Voice::default() };
    let found = as_speech(Voice { tremor_pct: 12.0, ..voice.clone() }.synthesise(1));
    // A sine's standard deviation is its swing over the root of 2.
    assert_near(
        found.value("monopitch_sd_st").unwrap(),
        17.31 * 0.12 / 2_f64.sqrt(),
        0.05,
        "pitch",
    );
    let swelling = mapped(&voice.synthesise(1), |time, sample| {
        sample * 10_f64.powf(0.25 * (TAU * time).cos() - 0.25)
    });
    assert_near(
        as_speech(swelling).value("monoloudness_sd_db").unwrap(),
        5.0 / 2_f64.sqrt(),
        0.15,
        "loudness",
    );
}
