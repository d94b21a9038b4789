//! How much a frame resembles itself at each lag (Boersma 1993).

use phonara_audio::Sound;
use realfft::num_complex::Complex32;

use crate::frames::{around, clamped, hann, position};
use crate::kernels::{peak_about, sum};
use crate::spectrum::{PairedAutocorrelation, RealFft};

const PERIODS_PER_WINDOW: f64 = 3.0;

/// The samples in the longest period, and an even window length that spans `periods` of them.
fn window_for(sound: &Sound, floor_hz: f64, periods: f64) -> (usize, usize) {
    let period = sound.rate().hz() / floor_hz;
    (period as usize, ((periods * period) as usize / 2 - 1) * 2)
}

#[inline(always)]
fn local_mean(sound: &Sound, time: f64, longest_period: usize) -> f32 {
    sum(around(sound, time, 2 * longest_period)) / (2 * longest_period) as f32
}

/// The autocorrelation of a Hann-windowed frame, divided by that of the window.
pub(crate) struct Autocorrelation<'a> {
    sound: &'a Sound,
    longest_period: usize,
    window: Vec<f32>,
    /// One over the window's own correlation.
    corrections: Vec<f32>,
    frames: [Vec<f32>; 2],
    transform: PairedAutocorrelation,
    /// The last two frames' correlations, from lag 0.
    pub by_lag: [Vec<f32>; 2],
}

impl<'a> Autocorrelation<'a> {
    pub fn window_seconds(floor_hz: f64) -> f64 {
        PERIODS_PER_WINDOW / floor_hz
    }

    /// `spare_lags` are wanted beyond the longest period, as far as half the window has them.
    pub fn new(sound: &'a Sound, floor_hz: f64, spare_lags: usize) -> Self {
        let (longest_period, length) = window_for(sound, floor_hz, PERIODS_PER_WINDOW);
        let (window, last) = (hann(length), (length / 2).min(longest_period + 2 + spare_lags));
        // The padding keeps the lags in use free of wrap-around.
        let mut transform = PairedAutocorrelation::holding(length + last);
        transform.signals.iter_mut().zip(&window).for_each(|(out, weight)| out.re = *weight);
        transform.run();
        let raw = &transform.signals[..=last];
        let corrections = Vec::from_iter(raw.iter().map(|value| raw[0].re / value.re));
        let [by_lag, frames] = [last + 1, length].map(|count| [vec![0.0; count], vec![0.0; count]]);
        Self { sound, longest_period, window, corrections, frames, transform, by_lag }
    }

    /// The first lag too long to be a period.
    pub fn lag_limit(&self) -> usize {
        self.window.len() / PERIODS_PER_WINDOW as usize + 2
    }

    /// Fills `by_lag` for the frames at two times, and gives the peak amplitude near each one's centre.
    #[inline(always)]
    pub fn analyse(&mut self, times: [f64; 2]) -> [f32; 2] {
        let (centre, reach) = (self.window.len() / 2, self.longest_period / 2 + 1);
        let mut peaks = [0.0; 2];
        for ((frame, time), peak) in self.frames.iter_mut().zip(times).zip(&mut peaks) {
            let mean = local_mean(self.sound, time, self.longest_period);
            let samples = around(self.sound, time, self.window.len());
            for ((out, sample), weight) in frame.iter_mut().zip(samples).zip(&self.window) {
                *out = (sample - mean) * weight;
            }
            frame[samples.len()..].fill(0.0);
            *peak = peak_about(&frame[centre - reach..centre + reach], 0.0);
        }
        let (paired, padding) = self.transform.signals.split_at_mut(self.window.len());
        for ((out, &re), &im) in paired.iter_mut().zip(&self.frames[0]).zip(&self.frames[1]) {
            *out = Complex32::new(re, im);
        }
        padding.fill(Complex32::ZERO);
        self.transform.run();
        let (raw, [first, second]) = (&self.transform.signals, &mut self.by_lag);
        let scales = [raw[0].re, raw[0].im].map(|energy| 1.0 / energy.max(f32::MIN_POSITIVE));
        let outputs = first.iter_mut().zip(second);
        for (((first, second), value), correction) in outputs.zip(raw).zip(&self.corrections) {
            (*first, *second) =
                (value.re * scales[0] * correction, value.im * scales[1] * correction);
        }
        peaks
    }
}

/// The normalised correlation of one longest period with the samples that follow it. It needs no
/// window, so it can come closer to 1 than [`Autocorrelation`] does.
pub(crate) struct ForwardCorrelation<'a> {
    sound: &'a Sound,
    floor_hz: f64,
    longest_period: usize,
    stretch: Vec<f32>,
    energies: Vec<f32>,
    reference: Vec<Complex32>,
    transform: RealFft,
    /// The last frame's correlation, from lag 0.
    pub by_lag: Vec<f32>,
}

impl<'a> ForwardCorrelation<'a> {
    pub fn window_seconds(floor_hz: f64) -> f64 {
        2.0 / floor_hz
    }

    pub fn new(sound: &'a Sound, floor_hz: f64) -> Self {
        let (longest_period, length) = window_for(sound, floor_hz, 1.0);
        let transform = RealFft::holding(2 * length);
        Self {
            sound,
            floor_hz,
            longest_period,
            stretch: vec![0.0; 2 * length],
            energies: vec![0.0; length + 1],
            reference: transform.bins.clone(),
            transform,
            by_lag: vec![0.0; length + 1],
        }
    }

    /// Fills `by_lag` for the frame at `time`, and gives the peak amplitude near its centre.
    #[inline(always)]
    pub fn analyse(&mut self, time: f64) -> f32 {
        let length = self.stretch.len() / 2;
        let mean = local_mean(self.sound, time, self.longest_period);
        let start = position(self.sound, time - 1.0 / self.floor_hz).floor().max(0.0) as isize;
        let samples = clamped(self.sound, start, start + 2 * length as isize);
        self.stretch.iter_mut().zip(samples).for_each(|(out, sample)| *out = sample - mean);
        self.stretch[samples.len()..].fill(0.0);

        let square = |sample: &f32| f64::from(*sample).powi(2);
        let (first, second) = self.stretch.split_at(length);
        let mut energy: f64 = first.iter().map(square).sum();
        self.energies[0] = energy as f32;
        for ((out, leaving), entering) in self.energies[1..].iter_mut().zip(first).zip(second) {
            energy += square(entering) - square(leaving);
            *out = energy as f32;
        }

        self.transform.forward(first);
        std::mem::swap(&mut self.reference, &mut self.transform.bins);
        self.transform.forward(&self.stretch);
        for (bin, reference) in self.transform.bins.iter_mut().zip(&self.reference) {
            *bin *= reference.conj();
        }
        let scale = self.transform.size() as f32 * self.energies[0].sqrt();
        // Against digital silence the quotient would be rounding error over zero.
        let audible = self.energies[0] * 1e-8;
        let products = self.transform.inverse();
        for ((out, product), &energy) in self.by_lag.iter_mut().zip(products).zip(&self.energies) {
            let is_heard = energy > audible && scale > 0.0;
            *out = if is_heard { product / (scale * energy.sqrt()) } else { 0.0 };
        }
        peak_about(around(self.sound, time, length), mean)
    }
}
