//! Pitch, perturbation, noise, and finding the voice.

use std::f64::consts::TAU;

use phonara_acoustics::{FAMILIES, Preset, Refusal, Request, TaskKind, Voice, measure};
use phonara_audio::{SampleRate, Sound};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::{PITCHES, assert_near, changed, damped, measured, signal, value};

#[test]
fn pitch_is_found_for_deep_and_high_voices_at_any_rate() {
    for f0_hz in [60.0, 85.0, 120.0, 220.0, 350.0, 500.0] {
        for rate in [8_000, 16_000, 44_100].map(SampleRate::of) {
            let voice = Voice { f0_hz, rate, jitter_pct: 0.3, hnr_db: 25.0, ..Voice::default() };
            assert_near(value(&voice, "f0_mean_hz"), f0_hz, 0.002 * f0_hz, &format!("at {rate}"));
        }
    }
}

#[test]
fn tremor_shows_as_the_spread_of_pitch() {
    let voice = Voice { f0_hz: 200.0, tremor_pct: 3.0, seconds: 4.0, ..Voice::default() };
    assert_near(value(&voice, "f0_sd_hz"), 6.0 / 2_f64.sqrt(), 0.15, "deviation");
    assert_near(value(&voice, "f0_max_hz"), 206.0, 0.3, "maximum");
    assert_near(value(&voice, "f0_min_hz"), 194.0, 0.3, "minimum");
}

/// For independent normal deviations, the mean distance from an average of `n` over the mean
/// difference between neighbours.
fn average_over_local(n: f64) -> f64 {
    ((n - 1.0) / n / 2.0).sqrt()
}

#[test]
fn the_five_jitters_are_those_put_in() {
    for (f0_hz, jitter_pct) in PITCHES.into_iter().zip([0.5, 2.0, 0.3, 1.0, 1.5]) {
        let found = measured(Voice { jitter_pct, ..damped(f0_hz) }.synthesise(1));
        let expected = [
            ("jitter_local_pct", 1.0),
            ("jitter_abs_us", 1e4 / f0_hz),
            ("jitter_rap_pct", average_over_local(3.0)),
            ("jitter_ppq5_pct", average_over_local(5.0)),
            ("jitter_ddp_pct", 3.0 * average_over_local(3.0)),
        ];
        for (name, factor) in expected {
            let what = format!("{name} at {f0_hz} Hz");
            assert_near(found.value(name).unwrap() / factor, jitter_pct, 0.1 * jitter_pct, &what);
        }
    }
}

#[test]
fn the_six_shimmers_are_those_put_in() {
    for (f0_hz, shimmer_pct) in PITCHES.into_iter().zip([3.0, 8.0, 2.0, 5.0, 4.0]) {
        let found = measured(Voice { shimmer_pct, ..damped(f0_hz) }.synthesise(1));
        let expected = [
            ("shimmer_local_pct", 1.0),
            ("shimmer_db", 0.2 / 10_f64.ln()),
            ("shimmer_apq3_pct", average_over_local(3.0)),
            ("shimmer_apq5_pct", average_over_local(5.0)),
            ("shimmer_apq11_pct", average_over_local(11.0)),
            ("shimmer_dda_pct", 3.0 * average_over_local(3.0)),
        ];
        for (name, factor) in expected {
            let what = format!("{name} at {f0_hz} Hz");
            assert_near(found.value(name).unwrap() / factor, shimmer_pct, 0.1 * shimmer_pct, &what);
        }
    }
}

#[test]
fn noise_ratios_are_those_put_in() {
    for (f0_hz, hnr_db) in PITCHES.into_iter().zip([20.0, 10.0, 30.0, 15.0, 25.0]) {
        let found = measured(Voice { f0_hz, hnr_db, ..Voice::default() }.synthesise(1));
        // Each frame takes its best lag, which flatters it a little.
        assert_near(
            found.value("hnr_db").unwrap(),
            hnr_db + 0.5,
            1.0,
            &format!("HNR at {f0_hz} Hz"),
        );
        assert_near(
            -10.0 * found.value("nhr").unwrap().log10(),
            hnr_db,
            1.2,
            &format!("NHR at {f0_hz} Hz"),
        );
    }
}

#[test]
fn cepstra_follow_the_vowel_and_not_the_gain() {
    let open = Voice { hnr_db: 30.0, ..Voice::default() };
    let close =
        Voice { formants: vec![(280.0, 100.0), (2250.0, 150.0), (3000.0, 200.0)], ..open.clone() };
    assert!(value(&close, "mfcc2_mean") > value(&open, "mfcc2_mean") + 10.0);
    let quiet = measured(changed(&open.synthesise(1), |sample| 0.05 * sample));
    assert_near(quiet.value("mfcc2_mean").unwrap(), value(&open, "mfcc2_mean"), 0.01, "gain");
}

#[test]
fn quiet_around_the_vowel_and_an_offset_change_little() {
    let sound =
        Voice { jitter_pct: 0.8, shimmer_pct: 4.0, hnr_db: 20.0, seconds: 3.0, ..Voice::default() }
            .synthesise(1);
    let padded =
        Sound::new([&[0.0; 32_000], sound.samples(), &[0.0; 16_000]].concat(), sound.rate());
    let (clean, shifted) = (measured(sound), measured(changed(&padded, |sample| sample + 0.2)));
    assert_near(shifted.span.start, 2.1, 0.05, "start of the span");
    for name in [
        "f0_mean_hz",
        "jitter_local_pct",
        "shimmer_local_pct",
        "hnr_db",
        "cpps_db",
        "f1_hz",
        "mfcc1_mean",
    ] {
        assert_near(shifted.value(name).unwrap() / clean.value(name).unwrap(), 1.0, 0.03, name);
    }
}

#[test]
fn a_clipped_vowel_has_no_amplitude_measures_and_says_why() {
    let sound = Voice { shimmer_pct: 4.0, hnr_db: 25.0, ..Voice::default() }.synthesise(1);
    let found = measured(changed(&sound, |sample| (6.0 * sample).clamp(-1.0, 1.0)));
    assert_eq!(
        ["shimmer_local_pct", "cpps_db", "intensity_db"].map(|name| found.value(name)),
        [None; 3]
    );
    assert!(
        found.values.problems().next().unwrap().contains("clipped")
            && found.value("jitter_local_pct").is_some()
    );
}

#[test]
fn a_very_rough_voice_is_measured() {
    let rough = Voice { jitter_pct: 5.0, shimmer_pct: 20.0, hnr_db: 3.0, ..Voice::default() };
    let found = measured(rough.synthesise(1));
    assert_eq!((found.task, found.values.problems().count()), (TaskKind::Vowel, 0));
}

#[test]
fn what_is_no_voice_is_refused() {
    let refusal = |sound| measure(sound, &Request::default()).unwrap_err();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    assert_eq!(refusal(signal(2.0, |_| 0.0)), Refusal::Silent);
    assert_eq!(refusal(signal(2.0, |_| 0.3)), Refusal::Silent);
    assert!(matches!(refusal(signal(3.0, |_| rng.random_range(-0.3..0.3))), Refusal::NoVoice(_)));
    assert!(matches!(
        refusal(Voice { seconds: 0.05, ..Voice::default() }.synthesise(0)),
        Refusal::TooShort(_)
    ));
    for mains in [50, 60] {
        let phase = |time: f64| TAU * f64::from(mains) * time;
        let hum = |time| {
            0.2 * phase(time).sin()
                + 0.08 * (3.0 * phase(time)).sin()
                + rng.random_range(-0.01..0.01)
        };
        assert_eq!(refusal(signal(3.0, hum)), Refusal::Hum(mains));
    }
    assert!(measured(signal(2.0, |time| 0.3 * (TAU * 440.0 * time).sin())).is_pure_tone);
}

#[test]
fn changing_vowels_are_speech_and_are_refused_as_a_held_vowel() {
    let syllable = |index: usize| {
        let (f1, f2) = [(730.0, 1100.0), (280.0, 2250.0), (450.0, 850.0)][index % 3];
        let formants = vec![(f1, 100.0), (f2, 120.0), (2800.0, 200.0)];
        Voice { formants, seconds: 0.15, hnr_db: 30.0, ..Voice::default() }
            .synthesise(0)
            .into_samples()
    };
    let speech = Sound::new((0..15).flat_map(syllable).collect(), Voice::default().rate);
    let found = measured(speech.clone());
    assert_eq!((found.task, found.value("jitter_local_pct")), (TaskKind::Speech, None));
    let as_vowel = Request { task: Some(TaskKind::Vowel), ..Request::default() };
    assert_eq!(measure(speech, &as_vowel).unwrap_err(), Refusal::NotAVowel);
}

#[test]
fn every_measure_of_a_task_is_given_under_a_name_of_its_own() {
    for task in [TaskKind::Vowel, TaskKind::Speech, TaskKind::Ddk] {
        let found = measure(
            Voice::default().synthesise(1),
            &Request { task: Some(task), ..Request::default() },
        )
        .unwrap();
        let declared = FAMILIES
            .iter()
            .filter(|family| family.applies_to(task))
            .flat_map(|family| family.measures);
        assert!(found.values.names().eq(declared.map(|measure| measure.name)), "{task}");
    }
}

#[test]
fn no_sound_panics_or_gives_a_value_that_is_not_finite() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(4);
    for seed in 0..150 {
        let rate = SampleRate::of([4_000, 8_000, 11_025, 22_050, 96_000][seed % 5]);
        let (f0_hz, seconds) = (rng.random_range(30.0..1200.0), rng.random_range(0.0..0.9));
        let voice = Voice {
            f0_hz,
            seconds,
            rate,
            jitter_pct: rng.random_range(0.0..8.0),
            hnr_db: rng.random_range(-5.0..60.0),
            ..Voice::default()
        };
        let (mut samples, gain) =
            (voice.synthesise(seed as u64).into_samples(), [1.0, 32_768.0, 1e30][seed % 3]);
        let (gap, length) = (rng.random_range(0..=samples.len()), rng.random_range(0..2_000));
        samples.iter_mut().skip(gap).take(length).for_each(|sample| *sample = 0.0);
        let task = [None, Some(TaskKind::Speech), Some(TaskKind::Ddk), None][seed / 2 % 4];
        let request =
            Request { task, preset: [Preset::Safe, Preset::Praat][seed % 2], ..Request::default() };
        if let Ok(found) =
            measure(changed(&Sound::new(samples, rate), |sample| gain * sample), &request)
        {
            assert!(
                found.values.names().filter_map(|name| found.value(name)).all(f64::is_finite),
                "{voice:?}"
            );
        }
    }
}
