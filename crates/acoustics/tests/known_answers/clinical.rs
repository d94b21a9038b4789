//! Formants, tremor, the spectrum, and measures that have a known direction but no known value.

use std::f64::consts::TAU;

use phonara_acoustics::{Request, Voice, avqi, vowel_space};
use phonara_audio::{SampleRate, Sound};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::{PITCHES, assert_near, changed, measured, signal, value};

const CLEAR: fn(f64) -> Voice =
    |f0_hz| Voice { f0_hz, jitter_pct: 0.3, shimmer_pct: 1.0, hnr_db: 35.0, ..Voice::default() };
const ROUGH: fn(f64) -> Voice =
    |f0_hz| Voice { jitter_pct: 2.5, shimmer_pct: 9.0, hnr_db: 10.0, ..CLEAR(f0_hz) };

#[test]
fn formants_are_those_put_in_whatever_the_pitch_and_band() {
    let mut misses = Vec::new();
    for [f1, f2, f3] in [
        [730.0, 1090.0, 2440.0],
        [530.0, 1840.0, 2480.0],
        [300.0, 2290.0, 3010.0],
        [350.0, 870.0, 2240.0],
    ] {
        // A formant under the first harmonic leaves next to no trace in the sound.
        for f0_hz in PITCHES.into_iter().filter(|&hz| hz < f1) {
            for rate in [8_000, 16_000].map(SampleRate::of) {
                let formants =
                    vec![(f1, 80.0), (f2, 100.0), (f3, 140.0), (3_600.0, 200.0), (4_600.0, 250.0)];
                let found = measured(
                    Voice { formants, hnr_db: 50.0, ..CLEAR(f0_hz) }.synthesise(1).resampled(rate),
                );
                let errors = [("f1_hz", f1), ("f2_hz", f2), ("f3_hz", f3)]
                    .map(|(name, hz)| found.value(name).map_or(1.0, |found| found / hz - 1.0));
                // With one harmonic or none under F1, its place is known less well.
                let tolerance = if f0_hz <= f1 / 2.0 { 0.06 } else { 0.1 };
                if errors.iter().any(|error| error.abs() > tolerance) {
                    misses.push(format!("F1 {f1}, F0 {f0_hz}, {rate}: {errors:.2?}"));
                }
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn tremor_is_that_put_in() {
    for (f0_hz, (tremor_hz, depth)) in
        PITCHES.into_iter().zip([(5.0, 2.0), (8.0, 1.0), (4.0, 4.0), (6.5, 3.0), (11.0, 1.5)])
    {
        let voice = Voice { tremor_hz, seconds: 4.0, ..CLEAR(f0_hz) };
        let in_pitch = measured(Voice { tremor_pct: depth, ..voice.clone() }.synthesise(1));
        let in_amplitude = measured(
            Voice { amplitude_tremor_pct: 5.0 * depth, jitter_pct: 0.0, ..voice }.synthesise(1),
        );
        for (found, kind, depth) in
            [(in_pitch, "tremor", depth), (in_amplitude, "amplitude_tremor", 5.0 * depth)]
        {
            let what = format!("{kind} at {f0_hz} Hz");
            assert_near(found.value(&format!("{kind}_rate_hz")).unwrap(), tremor_hz, 0.1, &what);
            assert_near(
                found.value(&format!("{kind}_depth_pct")).unwrap(),
                depth,
                0.1 * depth,
                &what,
            );
        }
    }
}

#[test]
fn harmonics_of_known_levels_give_their_spectrum_and_intensity() {
    for f0_hz in [63.0, 180.0, 440.0] {
        let partials = [(1.0, 0.2), (2.0, 0.1), ((2_000.0_f64 / f0_hz).round(), 0.05)];
        let found = measured(signal(2.0, |time| {
            partials.iter().map(|(k, level)| level * (TAU * k * f0_hz * time).sin()).sum()
        }));
        let db = |ratio: f64| 10.0 * ratio.log10();
        assert_near(found.value("h1_h2_db").unwrap(), db(4.0), 0.2, "H1-H2");
        assert_near(found.value("alpha_ratio_db").unwrap(), db(0.05), 0.5, "alpha ratio");
        // The slope compares mean powers, and at 16 kHz the upper band ends at 7,280 Hz.
        assert_near(
            found.value("spectral_slope_db").unwrap(),
            db(0.05 * 1_000.0 / 6_280.0),
            0.6,
            "slope",
        );
        assert_near(found.value("intensity_db").unwrap(), db(0.0525 / 2.0), 0.4, "intensity");
    }
}

#[test]
fn a_telephone_band_is_measured_as_one_at_any_rate_and_has_no_slope() {
    let narrow = CLEAR(140.0).synthesise(1).resampled(SampleRate::of(8_000));
    let [native, converted] =
        [narrow.resampled(narrow.rate()), narrow.resampled(SampleRate::of(44_100))].map(measured);
    assert_eq!(
        (converted.usable_rate, converted.value("spectral_slope_db")),
        (narrow.rate(), None)
    );
    assert!(converted.values.notes().next().unwrap().contains("16 kHz"));
    assert_eq!(converted.values.problems().count(), 0);
    for name in ["f1_hz", "f2_hz", "cpps_db", "hnr_db"] {
        assert_near(converted.value(name).unwrap() / native.value(name).unwrap(), 1.0, 0.01, name);
    }
}

#[test]
fn roughness_lowers_the_cepstral_peak_and_raises_the_entropies() {
    for f0_hz in PITCHES {
        let [clear, rough] = [CLEAR, ROUGH].map(|voice| measured(voice(f0_hz).synthesise(1)));
        for (name, least_change) in [("cpps_db", -3.0), ("rpde", 0.1), ("d2", 0.5), ("ppe", 0.1)] {
            // A very deep voice dies away between pulses, and its trace returns to rest at all times.
            if name == "rpde" && f0_hz < 100.0 {
                continue;
            }
            let change = rough.value(name).unwrap() - clear.value(name).unwrap();
            assert!(change / least_change > 1.0, "{name} at {f0_hz} Hz changes by {change}");
        }
    }
}

#[test]
fn smooth_vibrato_is_no_pitch_entropy() {
    let vibrato = value(&Voice { tremor_pct: 3.0, jitter_pct: 0.0, ..CLEAR(200.0) }, "ppe");
    assert!(
        vibrato < 0.15 && value(&Voice { jitter_pct: 1.0, ..CLEAR(200.0) }, "ppe") > 0.4,
        "{vibrato}"
    );
}

#[test]
fn the_quality_index_rises_with_roughness_and_needs_a_wide_band() {
    let index = |voice: Voice, rate| {
        let sound = Voice { rate: SampleRate::of(rate), seconds: 3.5, ..voice }.synthesise(1);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let hissing =
            sound.samples().iter().map(|sample| sample + rng.random_range(-1e-3..1e-3)).collect();
        let sound = Sound::new(hissing, sound.rate());
        avqi(changed(&sound, |sample| 0.8 * sample), sound, &Request::default())
    };
    assert!(index(ROUGH(120.0), 44_100).unwrap() > index(CLEAR(120.0), 44_100).unwrap() + 3.0);
    assert!(index(CLEAR(120.0), 8_000).unwrap_err().contains("16 kHz"));
}

#[test]
fn the_vowel_triangle_has_its_area() {
    assert_eq!(vowel_space([[700.0, 1300.0], [300.0, 2300.0], [300.0, 800.0]]), [300_000.0, 0.9]);
}
