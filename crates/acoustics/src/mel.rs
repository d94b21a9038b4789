//! Mel-frequency cepstral coefficients per frame (Davis and Mermelstein 1980).

use std::f64::consts::PI;
use std::ops::Range;

use phonara_audio::Sound;

use crate::frames::{Frames, around, hann};
use crate::kernels::{DB_PER_NEPER, dot, ln, sum, vectorised};
use crate::spectrum::RealFft;
use crate::stats::quantile;

/// The cepstral coefficients of a frame.
pub const COEFFICIENTS: usize = 13;
pub(crate) const BANDS: usize = 26;
const WINDOW_SECONDS: f64 = 0.025;
const STEP_SECONDS: f64 = 0.01;
const LOWEST_HZ: f64 = 50.0;
const HIGHEST_HZ: f64 = 8_000.0;
/// Recorders and resamplers roll off differently just under half the sample rate.
const USABLE_SHARE_OF_RATE: f64 = 0.45;
/// Bands are floored 80 dB under a frame's power, so that an empty band does not set the shape.
const BAND_FLOOR: f32 = 1e-8;
/// Frames this far under the loud ones are pauses or background.
const AUDIBLE_RANGE_DB: f64 = 25.0;

pub(crate) struct MelFrame {
    /// The frame's centre, in seconds.
    pub time: f64,
    /// The frame's power in decibels, on an arbitrary scale.
    pub level_db: f64,
    /// The orthonormal cosine transform of the band powers in decibels.
    pub cepstrum: [f32; COEFFICIENTS],
    /// Its change per frame, by a line through the two frames on each side.
    pub delta: [f32; COEFFICIENTS],
}

/// What one pass of short spectra gives.
pub(crate) struct Spectra {
    pub frames: Vec<MelFrame>,
    /// The power in each bin, summed over all frames.
    power: Vec<f32>,
    bin_hz: f64,
}

impl Spectra {
    pub fn of(sound: &Sound) -> Self {
        let mut spectra = analyse(sound);
        let frames = &mut spectra.frames;
        for frame in 0..frames.len() {
            let near = [-2, -1, 1, 2].map(|step| {
                frames[frame.saturating_add_signed(step).min(frames.len() - 1)].cepstrum
            });
            frames[frame].delta = std::array::from_fn(|c| {
                0.2 * (near[3][c] - near[0][c]) + 0.1 * (near[2][c] - near[1][c])
            });
        }
        spectra
    }

    /// The frequency and summed power of each bin in a band.
    pub fn long_term(&self, hz: Range<f64>) -> impl Iterator<Item = (f64, f64)> + Clone {
        let bin = |(bin, &power): (usize, &f32)| (bin as f64 * self.bin_hz, f64::from(power));
        self.power.iter().enumerate().map(bin).filter(move |(frequency, _)| hz.contains(frequency))
    }
}

/// The 13 coefficients of every frame, with its centre in seconds. Frames are 25 ms long and 10 ms apart.
pub fn mfcc_frames(sound: &Sound) -> Vec<(f64, [f32; COEFFICIENTS])> {
    analyse(sound).frames.into_iter().map(|frame| (frame.time, frame.cepstrum)).collect()
}

/// Those of some frames that are within [`AUDIBLE_RANGE_DB`] of their loud ones.
pub(crate) fn audible<T>(frames: impl IntoIterator<Item = T>, db: impl Fn(&T) -> f64) -> Vec<T> {
    let mut frames = Vec::from_iter(frames);
    let threshold = quantile(&Vec::from_iter(frames.iter().map(&db)), 0.95) - AUDIBLE_RANGE_DB;
    frames.retain(|frame| db(frame) >= threshold);
    frames
}

/// A triangular filter: its first bin and its weights.
pub(crate) type Band = (usize, Vec<f32>);

fn analyse(sound: &Sound) -> Spectra {
    let rate = sound.rate();
    let window = hann(rate.samples_in(WINDOW_SECONDS));
    let mut transform = RealFft::holding(window.len());
    let top_hz = HIGHEST_HZ.min(USABLE_SHARE_OF_RATE * rate.hz());
    let bin_hz = rate.hz() / transform.size() as f64;
    let (bands, mut long_term) = (bands(top_hz, bin_hz), vec![0.0; transform.bins.len()]);
    let cosines = cosines();
    let mut power = vec![0.0; transform.bins.len()];
    let frames = Frames::within(sound, WINDOW_SECONDS, STEP_SECONDS);
    let mut all = Vec::with_capacity(frames.count);
    vectorised(
        #[inline(always)]
        || {
            for time in frames.times() {
                let samples = around(sound, time, window.len());
                transform.forward_windowed(samples, 0.0, &window);
                for ((out, total), bin) in power.iter_mut().zip(&mut long_term).zip(&transform.bins)
                {
                    *out = bin.norm_sqr();
                    *total += *out;
                }
                let mut energies = [0.0; BANDS];
                for (energy, (first, weights)) in energies.iter_mut().zip(&bands) {
                    *energy = dot(&power[*first..], weights);
                }
                let level = sum(&energies).max(1e-20);
                let mut cepstrum = [0.0; COEFFICIENTS];
                for energy in &mut energies {
                    *energy = DB_PER_NEPER * ln(energy.max(level * BAND_FLOOR));
                }
                for (decibels, cosines) in energies.iter().zip(&cosines) {
                    for (coefficient, cosine) in cepstrum.iter_mut().zip(cosines) {
                        *coefficient += decibels * cosine;
                    }
                }
                let level_db = (DB_PER_NEPER * ln(level)).into();
                all.push(MelFrame { time, level_db, cepstrum, delta: [0.0; COEFFICIENTS] });
            }
        },
    );
    Spectra { frames: all, power: long_term, bin_hz }
}

pub(crate) fn bands(top_hz: f64, bin_hz: f64) -> Vec<Band> {
    let mel = |hz: f64| (1.0 + hz / 700.0).ln();
    let step = (mel(top_hz) - mel(LOWEST_HZ)) / (BANDS + 1) as f64;
    let edge = |index: usize| 700.0 * ((mel(LOWEST_HZ) + index as f64 * step).exp() - 1.0) / bin_hz;
    let band = |index: usize| {
        let (low, centre, high) = (edge(index), edge(index + 1), edge(index + 2));
        let weight = |bin: f64| ((bin - low) / (centre - low)).min((high - bin) / (high - centre));
        let first = low.ceil() as usize;
        (first, (first..=high as usize).map(|bin| weight(bin as f64) as f32).collect())
    };
    (0..BANDS).map(band).collect()
}

/// For each band, its weight in each coefficient.
fn cosines() -> [[f32; COEFFICIENTS]; BANDS] {
    std::array::from_fn(|band| {
        let angle = PI * (band as f64 + 0.5) / BANDS as f64;
        let scale = |order: usize| (if order == 0 { 1.0 } else { 2.0 } / BANDS as f64).sqrt();
        std::array::from_fn(|order| (scale(order) * (angle * order as f64).cos()) as f32)
    })
}
