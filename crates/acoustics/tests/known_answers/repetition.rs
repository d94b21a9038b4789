//! Repeated syllables, from slow to fast.

use std::f64::consts::PI;

use phonara_acoustics::{Measurement, TaskKind, Voice};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::timing::as_task;
use crate::{assert_near, measured, signal};

/// A burst at each release, and after `delay` a vowel of `length` with a gain over its course.
fn syllables(
    releases: &[f64],
    delay: f64,
    length: f64,
    gain: fn(f64) -> f64,
) -> phonara_audio::Sound {
    let vowel =
        Voice { f0_hz: 160.0, seconds: 1.0, jitter_pct: 0.3, ..Voice::default() }.synthesise(1);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    signal(releases[releases.len() - 1] + length + 0.4, |time| {
        let since = releases.iter().rfind(|&&release| release <= time).map_or(9.0, |at| time - at);
        let voice = match (since - delay) / length {
            share @ 0.0..1.0 => {
                gain(share)
                    * f64::from(vowel.samples()[vowel.rate().samples_in(0.1 + since - delay)])
            }
            _ => 0.0,
        };
        voice + (0.1 * (-since / 0.004).exp() + 3e-4) * rng.random_range(-1.0..1.0)
    })
}

fn even(rate: f64, count: u32) -> Vec<f64> {
    (0..count).map(|number| 0.3 + f64::from(number) / rate).collect()
}

fn as_ddk(sound: phonara_audio::Sound) -> Measurement {
    as_task(sound, TaskKind::Ddk, 0.25)
}

#[test]
fn each_syllable_counts_once_however_slow_and_however_its_level_dips() {
    let dipping = |share: f64| 1.0 - 0.7 * (PI * share).sin().powi(4);
    for (rate, count) in [(0.5, 4), (0.85, 5), (2.0, 10), (5.0, 20), (9.0, 30)] {
        let length = f64::min(0.5 / rate, 0.7);
        let found = as_ddk(syllables(&even(rate, count), 0.02, length, dipping));
        assert_eq!(found.value("ddk_syllable_count"), Some(count.into()), "{rate} a second");
        assert_near(found.value("ddk_rate_hz").unwrap(), rate, 0.01 * rate, "rate");
    }
}

#[test]
fn voice_onset_time_and_vowel_length_are_recovered() {
    for (delay, length) in [(0.015, 0.09), (0.035, 0.15), (0.07, 0.2)] {
        let found = as_ddk(syllables(&even(2.5, 10), delay, length, |_| 1.0));
        assert_near(found.value("ddk_vot_ms").unwrap(), 1e3 * delay, 6.0, "voice onset time");
        assert_near(found.value("ddk_vowel_ms").unwrap(), 1e3 * length, 15.0, "vowel");
    }
}

#[test]
fn hastening_and_unevenness_are_recovered() {
    let releases = |interval: fn(u32) -> f64| -> Vec<f64> {
        (0..21).map(|last| 0.3 + (0..last).map(interval).sum::<f64>()).collect()
    };
    let value = |interval, name| {
        as_ddk(syllables(&releases(interval), 0.02, 0.1, |_| 1.0)).value(name).unwrap()
    };
    assert_near(
        value(|n| if n < 10 { 0.3 } else { 0.25 }, "ddk_acceleration_pct"),
        20.0,
        1.0,
        "hastening",
    );
    assert_near(value(|_| 0.3, "ddk_acceleration_pct"), 0.0, 1.0, "an even pace");
    assert_near(value(|n| [0.27, 0.33][n as usize % 2], "ddk_interval_sd_ms"), 30.8, 2.0, "spread");
}

#[test]
fn even_syllables_are_heard_as_such() {
    assert_eq!(measured(syllables(&even(4.0, 16), 0.02, 0.12, |_| 1.0)).task, TaskKind::Ddk);
}
