//! Measures of the voice's source, and the indices that clinicians use.

use std::f64::consts::TAU;

use phonara_acoustics::{Request, TaskKind, Voice, voice_indices};
use phonara_audio::SampleRate;

use crate::timing::as_task;
use crate::{assert_near, measured, signal};

#[test]
fn corrected_harmonics_are_the_sources_whatever_the_vowel() {
    // The synthesiser's source is the difference of two poles at 250 Hz.
    let source_db = |hz: f64| 20.0 * (hz / (250.0_f64.powi(2) + hz * hz)).log10();
    for [f1, f2, f3] in [[720.0, 1200.0, 2520.0], [360.0, 2160.0, 2880.0], [480.0, 1800.0, 2520.0]]
    {
        let formants = [f1, f2, f3].map(|hz| (hz, 80.0 + 0.024 * hz)).to_vec();
        let found = measured(
            Voice { formants, jitter_pct: 0.2, hnr_db: 60.0, ..Voice::default() }.synthesise(1),
        );
        let expected = [
            ("h1_h2_corrected_db", 240.0, 1.0),
            ("h1_a1_corrected_db", f1, 2.0),
            ("h1_a3_corrected_db", f3, 3.0),
        ];
        for (name, hz, tolerance) in expected {
            assert_near(
                found.value(name).unwrap(),
                source_db(120.0) - source_db(hz),
                tolerance,
                name,
            );
        }
    }
}

#[test]
fn alternating_cycles_give_their_share_of_subharmonics() {
    for (share, audible) in [(0.0, 0.0), (0.1, 0.0), (0.25, 100.0)] {
        let sample = |time: f64| {
            let phase = TAU * 150.0 * time + 2.0 * (TAU * 1.3 * time).sin();
            let pair = |n: f64| ((n * phase).sin() + share * ((n - 0.5) * phase).sin()) / n;
            0.2 * (1..=20).map(f64::from).map(pair).sum::<f64>()
        };
        let found = measured(signal(2.0, sample));
        assert_near(found.value("subharmonic_ratio").unwrap(), share, 0.02, "ratio");
        assert_eq!(found.value("subharmonic_pct"), Some(audible));
    }
}

#[test]
fn maximum_phonation_time_goes_on_as_the_voice_fades() {
    let mut vowel = Voice { seconds: 12.0, jitter_pct: 0.4, ..Voice::default() }
        .synthesise(1)
        .into_samples()
        .into_iter();
    let fading =
        signal(13.0, |time| f64::from(vowel.next().unwrap_or(0.0)) * 10_f64.powf(-time / 10.0));
    let found = measured(fading);
    assert_near(found.value("max_phonation_time_s").unwrap(), 12.0, 0.1, "maximum");
    assert!(found.value("phonation_time_s").unwrap() < 10.0);
}

#[test]
fn the_indices_rise_with_breath_noise() {
    let indices = |hnr_db| {
        let voice = Voice {
            hnr_db,
            jitter_pct: 0.4,
            seconds: 3.5,
            rate: SampleRate::of(44_100),
            ..Voice::default()
        };
        let [avqi, abi] =
            voice_indices(voice.synthesise(1), voice.synthesise(2), &Request::default());
        let csid = as_task(voice.synthesise(1), TaskKind::Speech, 0.25).value("csid");
        [avqi.unwrap(), abi.unwrap(), csid.unwrap()]
    };
    let [clear, mild, breathy] = [35.0, 20.0, 8.0].map(indices);
    for index in 0..3 {
        assert!(
            clear[index] < mild[index] && mild[index] < breathy[index],
            "{clear:?} {mild:?} {breathy:?}"
        );
    }
}

#[test]
fn the_ratio_of_low_to_high_power_is_that_of_two_harmonics() {
    let sample = |time: f64| {
        let phase = TAU * 200.0 * time + 2.0 * (TAU * 1.3 * time).sin();
        0.3 * phase.sin() + 0.003 * (30.0 * phase).sin()
    };
    let found = as_task(signal(2.0, sample), TaskKind::Speech, 0.25);
    assert_near(found.value("low_high_ratio_db").unwrap(), 40.0, 0.2, "L/H");
}
