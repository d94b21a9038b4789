//! Real Fourier transforms with their buffers.

use std::cell::RefCell;
use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

thread_local! {
    // A plan costs as much as dozens of transforms, and most files of a study share theirs.
    static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::new(RealFftPlanner::new());
}

pub(crate) struct Transform {
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
    signal: Vec<f32>,
    scratch: Vec<Complex32>,
    pub bins: Vec<Complex32>,
}

impl Transform {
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
