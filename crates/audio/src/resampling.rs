//! Lowering the rate of samples as they arrive.

use crate::{SampleRate, Sound};

/// Whole seconds fall on samples at both rates. Each piece is filtered with a second more on each side.
const PIECE_SECONDS: f64 = 30.0;

pub(crate) struct Limiter {
    from: SampleRate,
    to: SampleRate,
    waiting: Vec<f32>,
    /// The seconds at the start of `waiting` that have been given out already.
    margin: f64,
    pub ready: Vec<f32>,
}

impl Limiter {
    /// Makes room for `expected` samples at the first rate.
    pub fn new(from: SampleRate, most: SampleRate, expected: usize) -> Self {
        let to = from.min(most);
        let ready = Vec::with_capacity(to.samples_in(expected as f64 / from.hz()) + 1);
        Self { from, to, waiting: Vec::new(), margin: 0.0, ready }
    }

    pub fn push(&mut self, samples: &[f32]) {
        if self.from == self.to {
            return self.ready.extend_from_slice(samples);
        }
        self.waiting.extend_from_slice(samples);
        while let Some(piece) =
            self.waiting.get(..self.from.samples_in(self.margin + PIECE_SECONDS + 1.0))
        {
            let piece = Sound::new(piece.to_vec(), self.from).resampled(self.to);
            self.ready.extend(piece.into_part(self.margin..self.margin + PIECE_SECONDS).samples());
            self.waiting.drain(..self.from.samples_in(self.margin + PIECE_SECONDS - 1.0));
            self.margin = 1.0;
        }
    }

    /// What is ready, and then the rest.
    pub fn finish(mut self) -> Sound {
        let rest = Sound::new(self.waiting, self.from).resampled(self.to);
        self.ready.extend(rest.into_part(self.margin..f64::MAX).samples());
        Sound::new(self.ready, self.to)
    }
}
