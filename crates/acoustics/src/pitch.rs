//! The fundamental frequency over time, by autocorrelation and a best path (Boersma 1993).

use std::ops::Range;

use phonara_audio::Sound;

use crate::correlation::Autocorrelation;
use crate::fading::local_loud_db;
use crate::frames::{Frames, runs};
use crate::kernels::{peak_about, vectorised};
use crate::peaks::{Peak, SincInterpolator, rough_peaks};
use crate::stats::nth_largest;

/// In a breathy voice only the harmonics below this stand clear of the noise.
pub(crate) const CLEAR_HARMONICS_HZ: f64 = 900.0;
const MAX_CANDIDATES: usize = 14;
const SINC_DEPTH: usize = 70;
const SILENCE_THRESHOLD: f64 = 0.03;
/// How much correlation a voice may lose between one period and several.
const PERSISTENCE_SLACK: f64 = 0.15;
/// Noise seldom correlates this well.
const CLEARLY_VOICED: f32 = 0.7;
/// The two path costs are stated for a step of 10 ms.
const OCTAVE_JUMP_COST: f64 = 0.35;
const VOICING_CHANGE_COST: f64 = 0.14;

/// Where and how the fundamental frequency is sought.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PitchSearch {
    pub floor_hz: f64,
    pub ceiling_hz: f64,
    pub step: f64,
    /// The correlation above which a frame counts as voiced.
    pub voicing_threshold: f64,
    /// Per octave, so that of two equal peaks the shorter period wins.
    pub octave_cost: f64,
    /// Silence is judged against the level that the sound keeps up for this long, so that one
    /// knock does not silence a quiet voice. With 0, against its highest sample.
    pub loudest_seconds: f64,
    /// A shorter period must still repeat after this long. A voice does, and the ringing of a
    /// formant or of narrow-band noise does not. With 0, it need not.
    pub persistence_seconds: f64,
    /// Whether silence is judged against the voice nearby.
    pub follows_fading: bool,
}

impl PitchSearch {
    /// The settings of the method's paper, which published norms use.
    pub const USUAL: Self = Self {
        floor_hz: 75.0,
        ceiling_hz: 600.0,
        step: 0.01,
        voicing_threshold: 0.45,
        octave_cost: 0.01,
        loudest_seconds: 0.0,
        persistence_seconds: 0.0,
        follows_fading: false,
    };

    /// Wide enough for any voice, and for mains hum to show as itself. A rough voice also repeats
    /// every two or three cycles, so the octave cost is higher than usual.
    pub const SURVEY: Self = Self {
        floor_hz: 45.0,
        ceiling_hz: 700.0,
        step: 0.02,
        octave_cost: 0.06,
        // Longer than a knock or a click, and shorter than any usable voice.
        loudest_seconds: 0.2,
        persistence_seconds: 0.005,
        ..Self::USUAL
    };
}

/// Whether two frames are voiced at nearly one pitch.
pub(crate) fn glides(a: &Option<f64>, b: &Option<f64>) -> bool {
    a.zip(*b).is_some_and(|(a, b)| (a / b).ln().abs() < 0.1)
}

pub(crate) struct PitchTrack {
    pub frames: Frames,
    /// `None` where a frame is unvoiced.
    pub hz: Vec<Option<f64>>,
}

/// An hour has two million of these, so they are small.
#[derive(Clone, Copy)]
struct Candidate {
    /// The base-2 logarithm of the frequency, or `None` for the unvoiced candidate.
    octave: Option<f32>,
    strength: f32,
    /// The previous frame's candidate on the best path to this one.
    origin: u8,
}

impl PitchTrack {
    pub fn of(sound: &Sound, search: PitchSearch) -> Self {
        let step = search.step;
        let frames = Frames::within(sound, Autocorrelation::window_seconds(search.floor_hz), step);
        let mut candidates = vectorised(
            #[inline(always)]
            || candidates(sound, search, frames),
        );
        Self { frames, hz: viterbi(&mut candidates, 0.01 / step) }
    }

    pub fn voiced_hz(&self) -> Vec<f64> {
        self.hz.iter().flatten().copied().collect()
    }

    /// From the first voiced frame to the last, with straight lines across the gaps.
    pub fn bridged_hz(&self) -> Vec<f64> {
        let voiced: Vec<(usize, f64)> =
            self.hz.iter().enumerate().filter_map(|(frame, hz)| Some((frame, (*hz)?))).collect();
        let bridge = |pair: &[(usize, f64)]| {
            let (steps, from, to) = (pair[1].0 - pair[0].0, pair[0].1, pair[1].1);
            (0..steps).map(move |step| from + (to - from) * step as f64 / steps as f64)
        };
        voiced.windows(2).flat_map(bridge).collect()
    }

    pub fn voiced_spans(&self) -> Vec<Range<f64>> {
        let voiced = runs(self.hz.iter().map(Option::is_some));
        voiced.iter().map(|run| self.frames.span(run)).collect()
    }

    /// The frequency at a time, interpolated; `None` where the nearest frame is unvoiced.
    pub fn at(&self, time: f64) -> Option<f64> {
        let place = (time - self.frames.first) / self.frames.step;
        let frame = |index: f64| *self.hz.get(usize::try_from(index as isize).ok()?)?;
        let nearest = (place + 0.5).floor();
        let near = frame(nearest)?;
        let far = frame(if place >= nearest { nearest + 1.0 } else { nearest - 1.0 });
        Some(far.map_or(near, |far| near + (place - nearest).abs() * (far - near)))
    }
}

/// How strong a periodic candidate must be to beat "unvoiced", given the frame's peak amplitude
/// as a share of the sound's.
pub(crate) fn unvoiced_strength(relative_peak: f64, silence: f64, voicing: f64) -> f64 {
    voicing + (2.0 - relative_peak * (1.0 + voicing) / silence).max(0.0)
}

/// The sound's largest distance from its mean, never zero.
pub(crate) fn global_peak(sound: &Sound) -> f32 {
    peak_about(sound.samples(), sound.offset()).max(f32::MIN_POSITIVE)
}

#[inline(always)]
fn candidates(sound: &Sound, search: PitchSearch, frames: Frames) -> Vec<Vec<Candidate>> {
    let rate = sound.rate().hz();
    let spare_lags = SINC_DEPTH.max(sound.rate().samples_in(search.persistence_seconds) + 4);
    let mut correlation = Autocorrelation::new(sound, search.floor_hz, spare_lags);
    let mut curve = SincInterpolator::new(correlation.by_lag[0].len(), SINC_DEPTH);
    let lags = (rate / search.ceiling_hz) as usize..correlation.lag_limit();
    let strength = |peak: &Peak| {
        peak.height - search.octave_cost * (search.ceiling_hz * peak.lag / rate).log2()
    };
    let (mut peaks, mut all) = (Vec::new(), Vec::with_capacity(frames.count));
    let mut amplitudes = Vec::with_capacity(frames.count);
    for number in 0..frames.count {
        if number % 2 == 0 {
            let times =
                [number, (number + 1).min(frames.count - 1)].map(|frame| frames.time(frame));
            let pair = correlation.analyse(times).map(f64::from);
            amplitudes.extend(pair.into_iter().take(frames.count - number));
        }
        let by_lag = &correlation.by_lag[number % 2];
        rough_peaks(by_lag, lags.clone(), 0.5 * search.voicing_threshold as f32, &mut peaks);
        if peaks.len() > MAX_CANDIDATES {
            peaks.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
            peaks.truncate(MAX_CANDIDATES);
        }
        curve.load(by_lag);
        let mut frame = Vec::with_capacity(1 + peaks.len());
        frame.push(Candidate { octave: None, strength: 0.0, origin: 0 });
        for &rough in &peaks {
            let mut peak = curve.refine(rough);
            let repeats = (search.persistence_seconds * rate / peak.lag).ceil();
            if repeats > 1.0 {
                let later = (repeats * peak.lag) as usize;
                let near = by_lag.iter().skip(later - 1).take(4);
                let highest = near.fold(0.0, |top, &r| f64::max(top, r.into()));
                peak.height = peak.height.min(highest + PERSISTENCE_SLACK);
            }
            if rate / peak.lag < search.ceiling_hz {
                let octave = Some((rate / peak.lag).log2() as f32);
                frame.push(Candidate { octave, strength: strength(&peak) as f32, origin: 0 });
            }
        }
        all.push(frame);
    }
    let loudest = match (search.loudest_seconds / search.step) as usize {
        0 => f64::from(global_peak(sound)),
        frames => nth_largest(&amplitudes, frames).max(f64::MIN_POSITIVE),
    };
    let mut references = vec![loudest; all.len()];
    if search.follows_fading {
        let decibels = |amplitude: &f64| 20.0 * amplitude.log10();
        let is_clear = |frame: usize| all[frame].iter().any(|one| one.strength > CLEARLY_VOICED);
        let db = Vec::from_iter(amplitudes.iter().map(decibels));
        references = local_loud_db(&db, search.step, decibels(&loudest), is_clear);
        references.iter_mut().for_each(|level| *level = 10_f64.powf(*level / 20.0));
    }
    for ((frame, amplitude), loudest) in all.iter_mut().zip(amplitudes).zip(references) {
        frame[0].strength =
            unvoiced_strength(amplitude / loudest, SILENCE_THRESHOLD, search.voicing_threshold)
                as f32;
    }
    all
}

/// The Viterbi path: the strongest candidates, less the costs of jumping between them.
fn viterbi(frames: &mut [Vec<Candidate>], cost_scale: f64) -> Vec<Option<f64>> {
    let cost = |from: &Candidate, to: &Candidate| match (from.octave, to.octave) {
        (Some(from), Some(to)) => cost_scale * OCTAVE_JUMP_COST * f64::from(from - to).abs(),
        (None, None) => 0.0,
        _ => cost_scale * VOICING_CHANGE_COST,
    };
    let best = |scores: &mut dyn Iterator<Item = f64>| {
        scores.enumerate().min_by(|a, b| b.1.total_cmp(&a.1)).unwrap_or((0, 0.0))
    };
    let (mut previous, mut scores): (&[Candidate], Vec<f64>) = (&[], Vec::new());
    for frame in frames.iter_mut() {
        let arrive = |to: &mut Candidate| {
            let mut ways = previous.iter().zip(&scores).map(|(from, score)| score - cost(from, to));
            let (origin, score) = best(&mut ways);
            to.origin = origin as u8;
            score + f64::from(to.strength)
        };
        scores = frame.iter_mut().map(arrive).collect();
        previous = frame;
    }
    let mut choice = best(&mut scores.into_iter()).0;
    let mut path = vec![None; frames.len()];
    for (hz, frame) in path.iter_mut().zip(&*frames).rev() {
        *hz = frame[choice].octave.map(|octave| f64::from(octave).exp2());
        choice = frame[choice].origin.into();
    }
    path
}
