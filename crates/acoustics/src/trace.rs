//! A sound frame by frame, for drawing it or for other programs' models.

use std::ops::Range;

use phonara_audio::Sound;

use crate::frames::{around, hann};
use crate::measurement::{Request, prepare};
use crate::mel::COEFFICIENTS;
use crate::refusal::Refusal;
use crate::spectrum::RealFft;
use crate::syllables::Syllable;
use crate::task::TaskKind;

const COLUMNS: usize = 900;
const SPECTROGRAM_SECONDS: f64 = 0.03;
const SPECTROGRAM_TOP_HZ: f64 = 5_000.0;

/// What was measured in a sound, over time. Times are seconds from the start of the whole sound.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The part that was measured.
    pub span: Range<f64>,
    /// The time and F0 of each frame; `None` where it is unvoiced.
    pub pitch: Vec<(f64, Option<f64>)>,
    /// The syllables of a repetition task.
    pub syllables: Vec<Syllable>,
    /// The time of each frame, its MFCCs, and their deltas.
    pub mfcc: Vec<(f64, [[f32; COEFFICIENTS]; 2])>,
}

impl Trace {
    /// Follows a sound as [`measure`](crate::measure) would.
    pub fn of(sound: Sound, request: &Request) -> Result<Self, Refusal> {
        let (analysis, measurement) = prepare(sound, request)?;
        let (start, pitch) = (measurement.span.start, analysis.pitch());
        let times = pitch.frames.times().map(|time| start + time);
        let frames = analysis.spectra().frames.iter();
        Ok(Self {
            span: measurement.span,
            syllables: match analysis.task {
                TaskKind::Ddk => analysis.syllables().to_vec(),
                TaskKind::Vowel | TaskKind::Speech => Vec::new(),
            },
            pitch: times.zip(pitch.hz.iter().copied()).collect(),
            mfcc: frames.map(|frame| (start + frame.time, [frame.cepstrum, frame.delta])).collect(),
        })
    }
}

/// A whole sound in a fixed number of columns, however long it is.
#[derive(Clone, Debug)]
pub struct Overview {
    /// The sound's length.
    pub seconds: f64,
    /// Each column's lowest and highest sample.
    pub envelope: Vec<(f32, f32)>,
    /// Each column's power in decibels, from 0 Hz up to `top_hz`.
    pub spectrogram: Vec<Vec<f32>>,
    /// Where the spectrogram ends.
    pub top_hz: f64,
}

impl Overview {
    /// Looks at a sound as it was recorded.
    pub fn of(sound: &Sound) -> Self {
        let (rate, seconds) = (sound.rate(), sound.seconds());
        let window = hann(rate.samples_in(SPECTROGRAM_SECONDS));
        let mut transform = RealFft::holding(2 * window.len());
        let top_hz = SPECTROGRAM_TOP_HZ.min(rate.hz() / 2.0);
        let bins = (top_hz / rate.hz() * transform.size() as f64) as usize;
        let times = || (0..COLUMNS).map(|column| (column as f64 + 0.5) / COLUMNS as f64 * seconds);
        let extremes = |time| {
            let samples = around(sound, time, (sound.samples().len() / COLUMNS).max(2)).iter();
            let lowest = samples.clone().copied().reduce(f32::min).unwrap_or(0.0);
            (lowest, samples.copied().reduce(f32::max).unwrap_or(0.0))
        };
        let spectrum = |time| {
            transform.forward_windowed(around(sound, time, window.len()), 0.0, &window);
            let powers = transform.bins[..bins].iter().map(|bin| bin.norm_sqr());
            powers.map(|power| 10.0 * (power + 1e-20).log10()).collect()
        };
        Self {
            seconds,
            envelope: times().map(extremes).collect(),
            spectrogram: times().map(spectrum).collect(),
            top_hz,
        }
    }
}
