use std::collections::VecDeque;

use phonara_audio::{SampleRate, Sound};
use realfft::num_complex::Complex32;

use crate::analysis::Analysis;
use crate::family::{CLIPPED, Family, Outcome, declare, finite_or};
use crate::filter::pre_emphasised;
use crate::frames::{Frames, around, gaussian};
use crate::kernels::{
    DB_PER_NEPER, SHIFTS, cross_correlate, ln, median, peak_about, sum, vectorised,
};
use crate::spectrum::RealFft;
use crate::stats::{mean, vertex};

pub(crate) const RATE: SampleRate = SampleRate::of(10_000);
const WINDOW_SECONDS: f64 = 0.1;
const STEP_SECONDS: f64 = 0.002;
/// Cepstra are averaged over 10 ms of time and 1 ms of quefrency.
const SMOOTHED_FRAMES: usize = 5;
const SMOOTHED_SECONDS: f64 = 0.001;
/// Where published norms seek the peak. A voice outside it gets a range that holds it.
const PEAK_HZ: (f64, f64) = (60.0, 330.0);

pub(super) static FAMILY: Family = Family {
    name: "cepstrum",
    version: 1,
    method: "Power cepstra of the band up to 5 kHz, from 100 ms Gaussian frames every 2 ms, are \
        smoothed over 10 ms and 1 ms of quefrency (Hillenbrand and Houde 1996). The prominence is \
        the height of the peak between 60 and 330 Hz, or around a voice outside that range, over \
        Theil's robust line. These are the settings of the AVQI. In speech only voiced frames count.",
    measures: &[declare("cpps_db", "dB", "Smoothed cepstral peak prominence")],
    only_for: None,
    compute: Some(|analysis| vec![cpps(analysis)]),
};

pub(crate) fn cpps(analysis: &Analysis) -> Outcome {
    if analysis.clipped {
        return Err(CLIPPED);
    }
    let (mut low_hz, mut high_hz) = PEAK_HZ;
    if analysis.is_conditioned() {
        let hz = analysis.typical_hz();
        (low_hz, high_hz) = (low_hz.min(0.85 * hz), high_hz.max(1.2 * hz));
    }
    let sound = pre_emphasised(analysis.at_rate(RATE));
    let frames = Frames::within(&analysis.sound, WINDOW_SECONDS, STEP_SECONDS);
    let rate = sound.rate().hz();
    let peak_bins = (rate / high_hz).ceil() as usize..(rate / low_hz) as usize + 1;
    let prominences = vectorised(
        #[inline(always)]
        || {
            let (mut cepstra, mut prominences) = (Cepstra::new(&sound, frames), Vec::new());
            let mut profile =
                SmoothedCepstrum::new(cepstra.bins(), sound.rate().samples_in(SMOOTHED_SECONDS));
            for frame in (0..frames.count).filter(|&frame| analysis.counts(frames.time(frame))) {
                cepstra.sum_around(frame, profile.input());
                prominences.push(profile.prominence(peak_bins.clone()));
            }
            prominences
        },
    );
    finite_or(mean(prominences), "cepstrum: too little voice")
}

/// The power cepstra of a few neighbouring frames, so that memory does not grow with the sound.
struct Cepstra<'a> {
    sound: &'a Sound,
    frames: Frames,
    window: Vec<f32>,
    transform: RealFft,
    /// Consecutive frames' numbers and cepstra.
    held: VecDeque<(usize, Vec<f32>)>,
}

impl<'a> Cepstra<'a> {
    fn new(sound: &'a Sound, frames: Frames) -> Self {
        let window = gaussian(sound.rate().samples_in(WINDOW_SECONDS));
        let transform = RealFft::holding(window.len().next_power_of_two());
        Self { sound, frames, window, transform, held: VecDeque::new() }
    }

    fn bins(&self) -> usize {
        self.transform.bins.len()
    }

    #[inline(always)]
    fn sum_around(&mut self, centre: usize, out: &mut [f32]) {
        let reach = SMOOTHED_FRAMES / 2;
        let wanted = centre.saturating_sub(reach)..self.frames.count.min(centre + reach + 1);
        let mut spare = Vec::new();
        while let Some((_, cepstrum)) = self.held.pop_front_if(|(frame, _)| *frame < wanted.start) {
            spare = cepstrum;
        }
        for frame in wanted.start + self.held.len()..wanted.end {
            let mut cepstrum = std::mem::take(&mut spare);
            cepstrum.resize(self.bins(), 0.0);
            self.analyse(self.frames.time(frame), &mut cepstrum);
            self.held.push_back((frame, cepstrum));
        }
        out.fill(0.0);
        for (_, cepstrum) in &self.held {
            for (sum, power) in out.iter_mut().zip(cepstrum) {
                *sum += power;
            }
        }
    }

    #[inline(always)]
    fn analyse(&mut self, time: f64, out: &mut [f32]) {
        let samples = around(self.sound, time, self.window.len());
        let offset = sum(samples) / samples.len() as f32;
        self.transform.forward_windowed(samples, offset, &self.window);
        for bin in &mut self.transform.bins {
            *bin = Complex32::new(ln(bin.norm_sqr() + 1e-36), 0.0);
        }
        for (out, value) in out.iter_mut().zip(self.transform.inverse()) {
            *out = value * value;
        }
    }
}

/// One frame's smoothed cepstrum, and the room to fit a line to it.
struct SmoothedCepstrum {
    /// The power cepstrum, with zeros on each side.
    padded: Vec<f32>,
    /// The average is over a continuous stretch, so its end bins count half.
    weights: Vec<f32>,
    smoothed: Vec<f32>,
    /// Each bin's number.
    bins: Vec<f32>,
    decibels: Vec<f32>,
    scratch: Vec<f32>,
}

impl SmoothedCepstrum {
    fn new(bins: usize, width: usize) -> Self {
        Self {
            padded: vec![0.0; bins + width + SHIFTS + 2],
            weights: (0..=width).map(|shift| if shift % width == 0 { 0.5 } else { 1.0 }).collect(),
            smoothed: vec![0.0; bins.next_multiple_of(SHIFTS)],
            bins: (0..bins).map(|bin| bin as f32).collect(),
            decibels: vec![0.0; bins],
            scratch: vec![0.0; bins],
        }
    }

    fn input(&mut self) -> &mut [f32] {
        &mut self.padded[(self.weights.len() - 1) / 2..][..self.decibels.len()]
    }

    #[inline(always)]
    fn prominence(&mut self, peak_bins: std::ops::Range<usize>) -> f64 {
        cross_correlate(&self.weights, &self.padded, &mut self.smoothed);
        for (value, power) in self.decibels.iter_mut().zip(&self.smoothed) {
            *value = DB_PER_NEPER * ln(power + 1e-30);
        }
        // Theil's incomplete method: the median slope between points half the length apart.
        let (early, late) = self.decibels.split_at(self.decibels.len().div_ceil(2));
        for ((rise, early), late) in self.scratch.iter_mut().zip(early).zip(late) {
            *rise = late - early;
        }
        let slope = median(&self.scratch[..late.len()]) / early.len() as f32;
        for ((level, value), bin) in self.scratch.iter_mut().zip(&self.decibels).zip(&self.bins) {
            *level = value - slope * bin;
        }
        let intercept = median(&self.scratch);

        let searched = &self.smoothed[peak_bins.clone()];
        let highest = peak_about(searched, 0.0);
        let top =
            peak_bins.start + searched.iter().position(|&power| power == highest).unwrap_or(0);
        let [before, at, after] = [top - 1, top, top + 1].map(|bin| f64::from(self.decibels[bin]));
        let (offset, height) =
            if at >= before.max(after) { vertex(before, at, after) } else { (0.0, at) };
        height - f64::from(intercept) - f64::from(slope) * (top as f64 + offset)
    }
}
