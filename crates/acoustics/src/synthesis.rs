//! A source-filter synthesiser of held vowels with known perturbation (Fant 1960; Klatt 1980).

use std::f64::consts::{PI, TAU};

use phonara_audio::{SampleRate, Sound};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// Samples on each side of a band-limited pulse, which lets it fall between samples.
const PULSE_REACH: isize = 16;
/// The glottal source falls by 6 dB an octave above this, after radiation from the lips. A high
/// voice has shorter pulses, and its corner is twice its pitch.
const SOURCE_CORNER_HZ: f64 = 250.0;
const FADE_SECONDS: f64 = 0.02;
const PEAK: f64 = 0.5;

/// A simulated held vowel. The default is a clean /a/ from a low voice.
#[derive(Clone, Debug, PartialEq)]
pub struct Voice {
    /// The mean fundamental frequency. Default 120.
    pub f0_hz: f64,
    /// The mean change in period between cycles, as a percentage of the period. Default 0.
    pub jitter_pct: f64,
    /// The mean change in amplitude between cycles, as a percentage. Default 0.
    pub shimmer_pct: f64,
    /// The power of the voice over that of added breath noise. Default 50.
    pub hnr_db: f64,
    /// How often the frequency swings up and down. Default 5.
    pub tremor_hz: f64,
    /// How far it swings each way, as a percentage of `f0_hz`. Default 0.
    pub tremor_pct: f64,
    /// How far the amplitude swings each way at the same rate, as a percentage. Default 0.
    pub amplitude_tremor_pct: f64,
    /// The centre and bandwidth of each resonance, in hertz.
    pub formants: Vec<(f64, f64)>,
    /// The length. Default 2.
    pub seconds: f64,
    /// The sample rate. Default 16 kHz.
    pub rate: SampleRate,
}

impl Default for Voice {
    fn default() -> Self {
        Self {
            f0_hz: 120.0,
            jitter_pct: 0.0,
            shimmer_pct: 0.0,
            hnr_db: 50.0,
            tremor_hz: 5.0,
            tremor_pct: 0.0,
            amplitude_tremor_pct: 0.0,
            formants: vec![(730.0, 160.0), (1150.0, 180.0), (2500.0, 220.0), (3400.0, 280.0)],
            seconds: 2.0,
            rate: SampleRate::of(16_000),
        }
    }
}

impl Voice {
    /// The vowel's samples. Equal seeds give equal sounds.
    pub fn synthesise(&self, seed: u64) -> Sound {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut normal = || rng.sample::<f64, _>(StandardNormal);
        let pulses = self.pulses(&mut normal);
        let breath: Vec<f64> = pulses.iter().map(|_| normal()).collect();
        let (voice, breath) = (self.vocal_tract(self.glottis(pulses)), self.glottis(breath));

        let power = |signal: &[f64]| signal.iter().map(|sample| sample * sample).sum::<f64>();
        let gain = (power(&voice) / power(&breath) / 10_f64.powf(self.hnr_db / 10.0)).sqrt();
        let mixed: Vec<f64> = voice.iter().zip(&breath).map(|(v, b)| v + gain * b).collect();
        let scale = PEAK / mixed.iter().fold(f64::MIN_POSITIVE, |peak, s| peak.max(s.abs()));
        let fade = |index: usize| {
            let from_edge = index.min(mixed.len() - 1 - index) as f64 / self.rate.hz();
            (from_edge / FADE_SECONDS).min(1.0)
        };
        let samples = mixed.iter().enumerate().map(|(i, sample)| (sample * scale * fade(i)) as f32);
        Sound::new(samples.collect(), self.rate)
    }

    /// One band-limited impulse per glottal cycle.
    fn pulses(&self, normal: &mut impl FnMut() -> f64) -> Vec<f64> {
        // Two independent normal draws differ, on average, by 2 / sqrt(pi) deviations.
        let deviation = |percent: f64| percent / 100.0 * PI.sqrt() / 2.0;
        let mut signal = vec![0.0; self.rate.samples_in(self.seconds)];
        let mut time = 0.0;
        while time < self.seconds {
            let swing = (TAU * self.tremor_hz * time).sin() / 100.0;
            let amplitude =
                1.0 + self.amplitude_tremor_pct * swing + deviation(self.shimmer_pct) * normal();
            let centre = time * self.rate.hz();
            for index in centre as isize + 1 - PULSE_REACH..=centre as isize + PULSE_REACH {
                let x = PI * (index as f64 - centre);
                let sinc = if x == 0.0 { 1.0 } else { (0.9 * x).sin() / (0.9 * x) };
                if let Some(sample) = signal.get_mut(index as usize) {
                    *sample += amplitude * sinc * (0.5 + 0.5 * (x / PULSE_REACH as f64).cos());
                }
            }
            let hz = self.f0_hz * (1.0 + self.tremor_pct * swing);
            time += (1.0 + deviation(self.jitter_pct) * normal()).max(0.5) / hz;
        }
        signal
    }

    /// Gives a flat source the falling spectrum of a voice, and no constant offset.
    fn glottis(&self, mut signal: Vec<f64>) -> Vec<f64> {
        let pole = (-TAU * SOURCE_CORNER_HZ.max(2.0 * self.f0_hz) / self.rate.hz()).exp();
        let (mut flow, mut previous) = ([0.0; 2], 0.0);
        for sample in &mut signal {
            flow[0] = *sample + pole * flow[0];
            flow[1] = flow[0] + pole * flow[1];
            (*sample, previous) = (flow[1] - previous, flow[1]);
        }
        signal
    }

    /// Two-pole resonators in series.
    fn vocal_tract(&self, mut signal: Vec<f64>) -> Vec<f64> {
        let rate = self.rate.hz();
        for &(centre, bandwidth) in self.formants.iter().filter(|(hz, _)| *hz < rate / 2.0) {
            let radius = (-PI * bandwidth / rate).exp();
            let (b, c) = (2.0 * radius * (TAU * centre / rate).cos(), -radius * radius);
            let mut past = [0.0; 2];
            for sample in &mut signal {
                *sample = (1.0 - b - c) * *sample + b * past[0] + c * past[1];
                past = [*sample, past[0]];
            }
        }
        signal
    }
}
