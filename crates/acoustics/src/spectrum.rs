//! Real Fourier transforms with their buffers.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use phonara_audio::Sound;
use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftPlanner};

use crate::frames::hann;

thread_local! {
    // A plan costs as much as dozens of transforms, and most files of a study share theirs.
    static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::new(RealFftPlanner::new());
    static COMPLEX_PLANNER: RefCell<FftPlanner<f32>> = RefCell::new(FftPlanner::new());
}

pub(crate) struct RealFft {
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
    signal: Vec<f32>,
    scratch: Vec<Complex32>,
    pub bins: Vec<Complex32>,
}

impl RealFft {
    /// A transform of the first fast size that holds `length` samples.
    pub fn holding(length: usize) -> Self {
        let power = length.next_power_of_two().max(16);
        let size = if power / 4 * 3 >= length { power / 4 * 3 } else { power };
        let (forward, inverse) = PLANNER.with_borrow_mut(|planner| {
            (planner.plan_fft_forward(size), planner.plan_fft_inverse(size))
        });
        let scratch = forward.get_scratch_len().max(inverse.get_scratch_len());
        Self {
            signal: forward.make_input_vec(),
            bins: forward.make_output_vec(),
            scratch: vec![Complex32::ZERO; scratch],
            forward,
            inverse,
        }
    }

    pub fn size(&self) -> usize {
        self.signal.len()
    }

    /// Fills `bins` with the spectrum of the samples, padded with zeros.
    #[inline(always)]
    pub fn forward(&mut self, samples: &[f32]) {
        self.signal[..samples.len()].copy_from_slice(samples);
        self.forward_first(samples.len());
    }

    /// The same, of the samples less `offset` under a window that is at least as long.
    #[inline(always)]
    pub fn forward_windowed(&mut self, samples: &[f32], offset: f32, window: &[f32]) {
        for ((out, sample), weight) in self.signal.iter_mut().zip(samples).zip(window) {
            *out = (sample - offset) * weight;
        }
        self.forward_first(samples.len());
    }

    #[inline(always)]
    fn forward_first(&mut self, length: usize) {
        self.signal[length..].fill(0.0);
        self.forward
            .process_with_scratch(&mut self.signal, &mut self.bins, &mut self.scratch)
            .expect("buffers are sized by the plan");
    }

    /// The signal whose spectrum is `bins`, multiplied by the transform's size.
    #[inline(always)]
    pub fn inverse(&mut self) -> &[f32] {
        let last = self.bins.len() - 1;
        (self.bins[0].im, self.bins[last].im) = (0.0, 0.0);
        self.inverse
            .process_with_scratch(&mut self.bins, &mut self.signal, &mut self.scratch)
            .expect("buffers are sized by the plan");
        &self.signal
    }
}

/// The autocorrelations of two frames, as the real and imaginary parts of one transform. That saves
/// the twiddling that a real transform ends with.
pub(crate) struct PairedAutocorrelation {
    transform: Arc<dyn Fft<f32>>,
    scratch: Vec<Complex32>,
    spectrum: Vec<Complex32>,
    /// The frames, padded with zeros; and afterwards their autocorrelations, on an arbitrary scale.
    pub signals: Vec<Complex32>,
}

impl PairedAutocorrelation {
    /// Of the first fast size that holds `length` samples.
    pub fn holding(length: usize) -> Self {
        let sizes = [1, 3, 5, 9].map(|odd| odd * length.div_ceil(odd).next_power_of_two().max(16));
        let size = sizes.into_iter().min().unwrap_or(length);
        let transform = COMPLEX_PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(size));
        let scratch = vec![Complex32::ZERO; transform.get_outofplace_scratch_len()];
        let signals = vec![Complex32::ZERO; size];
        Self { transform, scratch, spectrum: signals.clone(), signals }
    }

    #[inline(always)]
    pub fn run(&mut self) {
        let Self { transform, scratch, spectrum, signals } = self;
        transform.process_outofplace_with_scratch(signals, spectrum, scratch);
        let powers = |a: Complex32, b: Complex32| {
            Complex32::new((a + b.conj()).norm_sqr(), (a - b.conj()).norm_sqr())
        };
        let half = spectrum.len() / 2;
        for unpaired in [0, half] {
            spectrum[unpaired] = powers(spectrum[unpaired], spectrum[unpaired]);
        }
        let (low, high) = spectrum[1..].split_at_mut(half);
        for (low, high) in low[..half - 1].iter_mut().zip(high.iter_mut().rev()) {
            *low = powers(*low, *high);
            *high = *low;
        }
        // Power spectra are even, so the forward transform inverts them.
        transform.process_outofplace_with_scratch(spectrum, signals, scratch);
    }
}

/// The mean power in each bin over the frames of a steady sound.
pub(crate) struct MeanSpectrum {
    power: Vec<f64>,
    bin_hz: f64,
}

impl MeanSpectrum {
    const FRAME_SECONDS: f64 = 0.25;
    /// A steady sound is the same throughout, so this much of it tells all.
    const LONGEST_SECONDS: f64 = 10.0;

    pub fn of(sound: &Sound, span: &Range<f64>) -> Self {
        let window = hann(sound.rate().samples_in(Self::FRAME_SECONDS));
        let mut transform = RealFft::holding(window.len());
        let mut power = vec![0.0; transform.bins.len()];
        let part = sound.part(span.start..span.end.min(span.start + Self::LONGEST_SECONDS));
        let frames = part.samples().chunks_exact(window.len());
        let count = frames.len() as f64;
        for frame in frames {
            transform.forward_windowed(frame, 0.0, &window);
            for (mean, bin) in power.iter_mut().zip(&transform.bins) {
                *mean += f64::from(bin.norm_sqr()) / count;
            }
        }
        Self { power, bin_hz: sound.rate().hz() / transform.size() as f64 }
    }

    /// The share of the power that lies under a frequency.
    pub fn share_below(&self, hz: f64) -> f64 {
        let below = self.power.iter().take((hz / self.bin_hz) as usize);
        below.sum::<f64>() / self.power.iter().sum::<f64>()
    }

    /// The level of a harmonic, with what lies within `reach` times the fundamental of it.
    pub fn harmonic_db(&self, f0_hz: f64, number: f64, reach: f64) -> f64 {
        let [low, high] =
            [-reach, reach].map(|side| ((number + side) * f0_hz / self.bin_hz) as usize);
        10.0 * self.power[low..=high].iter().sum::<f64>().log10()
    }
}
