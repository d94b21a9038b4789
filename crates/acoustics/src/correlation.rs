//! How much a frame resembles itself at each lag (Boersma 1993).

use phonara_audio::Sound;
use realfft::num_complex::Complex32;

use crate::frames::{around, clamped, hann, position};
use crate::kernels::{peak_about, sum};
use crate::spectrum::Transform;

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
    window_correlation: Vec<f32>,
    frame: Vec<f32>,
    transform: Transform,
    /// The last frame's correlation, from lag 0.
    pub by_lag: Vec<f32>,
}

impl<'a> Autocorrelation<'a> {
    pub fn window_seconds(floor_hz: f64) -> f64 {
        PERIODS_PER_WINDOW / floor_hz
    }

    pub fn new(sound: &'a Sound, floor_hz: f64) -> Self {
        let (longest_period, length) = window_for(sound, floor_hz, PERIODS_PER_WINDOW);
        let window = hann(length);
        // Half a window of padding keeps the lags in use free of wrap-around.
        let mut transform = Transform::holding(length + length / 2);
        let raw = &autocorrelate(&mut transform, &window)[..=length / 2];
        let window_correlation: Vec<f32> = raw.iter().map(|value| value / raw[0]).collect();
        let (by_lag, frame) = (vec![0.0; window_correlation.len()], vec![0.0; length]);
        Self { sound, longest_period, window, window_correlation, frame, transform, by_lag }
    }

    /// The first lag too long to be a period.
    pub fn lag_limit(&self) -> usize {
        self.window.len() / PERIODS_PER_WINDOW as usize + 2
    }

    /// Fills `by_lag` for the frame at `time`, and gives the peak amplitude near its centre.
    #[inline(always)]
    pub fn analyse(&mut self, time: f64) -> f32 {
        let mean = local_mean(self.sound, time, self.longest_period);
        let samples = around(self.sound, time, self.window.len());
        for ((out, sample), weight) in self.frame.iter_mut().zip(samples).zip(&self.window) {
            *out = (sample - mean) * weight;
        }
        let raw = autocorrelate(&mut self.transform, &self.frame[..samples.len()]);
        let energy = raw[0].max(f32::MIN_POSITIVE);
        for ((out, value), window) in self.by_lag.iter_mut().zip(raw).zip(&self.window_correlation)
        {
            *out = value / (energy * window);
        }
        let (centre, reach) = (self.frame.len() / 2, self.longest_period / 2 + 1);
        peak_about(&self.frame[centre - reach..centre + reach], 0.0)
    }
}

#[inline(always)]
fn autocorrelate<'t>(transform: &'t mut Transform, frame: &[f32]) -> &'t [f32] {
    transform.forward(frame);
    transform.bins.iter_mut().for_each(|bin| *bin = Complex32::new(bin.norm_sqr(), 0.0));
    transform.inverse()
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
    transform: Transform,
    /// The last frame's correlation, from lag 0.
    pub by_lag: Vec<f32>,
}

impl<'a> ForwardCorrelation<'a> {
    pub fn window_seconds(floor_hz: f64) -> f64 {
        2.0 / floor_hz
    }

    pub fn new(sound: &'a Sound, floor_hz: f64) -> Self {
        let (longest_period, length) = window_for(sound, floor_hz, 1.0);
        let transform = Transform::holding(2 * length);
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
            *out = if energy > audible && scale > 0.0 {
                product / (scale * energy.sqrt())
            } else {
                0.0
            };
        }
        peak_about(around(self.sound, time, length), mean)
    }
}
