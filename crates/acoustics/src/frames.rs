//! Where the frames of a short-term analysis lie. Sample `i` is at time `(i + 0.5) / rate`.

use std::f64::consts::TAU;
use std::ops::Range;

use phonara_audio::Sound;

/// Evenly spaced frame centres, placed symmetrically in a sound.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frames {
    pub first: f64,
    pub step: f64,
    pub count: usize,
}

impl Frames {
    /// As many frames as fit whole; none in a sound shorter than the window.
    pub fn within(sound: &Sound, window: f64, step: f64) -> Self {
        let count = (((sound.seconds() - window) / step).floor() + 1.0).max(0.0);
        let first = 0.5 * (sound.seconds() - (count - 1.0) * step);
        Self { first, step, count: count as usize }
    }

    pub fn time(&self, frame: usize) -> f64 {
        self.first + frame as f64 * self.step
    }

    pub fn times(self) -> impl Iterator<Item = f64> {
        (0..self.count).map(move |frame| self.time(frame))
    }

    /// The time that a run of frames stands for, half a step either side included.
    pub fn span(&self, run: &Range<usize>) -> Range<f64> {
        self.time(run.start) - 0.5 * self.step..self.time(run.end) - 0.5 * self.step
    }
}

/// The fractional sample index of a time.
pub(crate) fn position(sound: &Sound, time: f64) -> f64 {
    time * sound.rate().hz() - 0.5
}

/// The samples from `start` to `end`, less any that lie outside the sound.
pub(crate) fn clamped(sound: &Sound, start: isize, end: isize) -> &[f32] {
    let samples = sound.samples();
    let index = |at: isize| (at.max(0) as usize).min(samples.len());
    &samples[index(start)..index(end.max(start))]
}

/// Up to `length` samples centred on a time.
pub(crate) fn around(sound: &Sound, time: f64, length: usize) -> &[f32] {
    let start = position(sound, time).floor() as isize + 1 - (length / 2) as isize;
    clamped(sound, start, start + length as isize)
}

/// A Hann window whose zeros lie just outside it.
pub(crate) fn hann(length: usize) -> Vec<f32> {
    let weight = |i: usize| 0.5 - 0.5 * (TAU * i as f64 / (length + 1) as f64).cos();
    (1..=length).map(|i| weight(i) as f32).collect()
}

/// A Gaussian window, lowered to reach zero at its ends, whose useful length is half its own.
pub(crate) fn gaussian(length: usize) -> Vec<f32> {
    let edge = (-12.0_f64).exp();
    let weight = |i: usize| {
        ((-48.0 * (i as f64 / (length + 1) as f64 - 0.5).powi(2)).exp() - edge) / (1.0 - edge)
    };
    (1..=length).map(|i| weight(i) as f32).collect()
}

/// A Kaiser window, as Praat takes intensity with.
pub(crate) fn kaiser(length: usize, beta: f64) -> Vec<f32> {
    let bessel = |x: f64| {
        let terms = (1..50).scan(1.0, |term, k| {
            *term *= (0.5 * x / f64::from(k)).powi(2);
            Some(*term)
        });
        1.0 + terms.sum::<f64>()
    };
    let from_centre = |i: usize| (2 * i + 1) as f64 / length as f64 - 1.0;
    let weight = |i: usize| bessel(beta * (1.0 - from_centre(i).powi(2)).sqrt()) / bessel(beta);
    (0..length).map(|i| weight(i) as f32).collect()
}

/// The stretches of consecutive `true` values.
pub fn runs(flags: impl IntoIterator<Item = bool>) -> Vec<Range<usize>> {
    let set = flags.into_iter().enumerate().filter(|&(_, flag)| flag);
    joined(set.map(|(index, _)| index..index + 1), 1)
}

/// Runs in order, joined across every gap that is shorter than `gap`.
pub(crate) fn joined(
    runs: impl IntoIterator<Item = Range<usize>>,
    gap: usize,
) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for run in runs {
        match found.last_mut() {
            Some(last) if run.start - last.end < gap => last.end = run.end,
            _ => found.push(run),
        }
    }
    found
}
