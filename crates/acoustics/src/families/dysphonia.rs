use phonara_audio::SampleRate;
use realfft::num_complex::Complex32;

use crate::analysis::Analysis;
use crate::family::{CLIPPED, Family, NEEDS_16_KHZ, Outcome, WIDE_BAND_RATE, declare, finite_or};
use crate::frames::{Frames, around, hann};
use crate::kernels::{DB_PER_NEPER, ln, vectorised};
use crate::spectrum::RealFft;
use crate::stats::{deviation, line, mean};
use crate::task::TaskKind;

/// The index was made at 25 kHz, with 1,024 samples in a frame.
const RATE: SampleRate = SampleRate::of(25_000);
const WINDOW_SECONDS: f64 = 0.040_96;
const SMOOTHED_FRAMES: usize = 7;
const SMOOTHED_SECONDS: f64 = 0.000_44;
const PEAK_HZ: [f64; 2] = [300.0, 60.0];
const DIVIDING_HZ: f64 = 4_000.0;
/// The index was made on two sentences, and has settled long before this.
const LONGEST_SECONDS: f64 = 60.0;

pub(super) static FAMILY: Family = Family {
    name: "dysphonia",
    version: 1,
    method: "The Cepstral Spectral Index of Dysphonia is 154.59 - 10.39 CPP - 1.08 L/H - 3.71 SD of \
        L/H (Awan et al. 2016), over the first minute of speech without its silences. Frames are 41 \
        ms long and overlap by 75%. CPP is the height of the peak from 60 to 300 Hz over the \
        least-squares line, in cepstra smoothed over 7 frames and 0.44 ms. It needs a sample rate of \
        16 kHz. It has not been compared with the ADSV program, so do not use that program's cut-offs.",
    measures: &[
        declare("csid", "", "Cepstral Spectral Index of Dysphonia; higher is worse"),
        declare("low_high_ratio_db", "dB", "Mean power under 4 kHz over that above it (L/H)"),
    ],
    only_for: Some(TaskKind::Speech),
    compute: Some(|analysis| match analysis.sound.rate() {
        rate if rate < WIDE_BAND_RATE => vec![Err(NEEDS_16_KHZ); 2],
        _ if analysis.clipped => vec![Err(CLIPPED); 2],
        _ => compute(analysis),
    }),
};

fn compute(analysis: &Analysis) -> Vec<Outcome> {
    let sound = analysis.sound.part(0.0..LONGEST_SECONDS).limited_to(RATE);
    let (rate, levels) = (sound.rate(), analysis.levels());
    let window = hann(rate.samples_in(WINDOW_SECONDS));
    let mut transform = RealFft::holding(window.len());
    let divide = (DIVIDING_HZ / rate.hz() * transform.size() as f64) as usize;
    let [shortest, longest] = PEAK_HZ.map(|hz| (rate.hz() / hz) as usize);
    let quefrencies = transform.size() / 2;
    let (mut ratios, mut cepstra) = (Vec::new(), Vec::<Vec<f32>>::new());
    vectorised(
        #[inline(always)]
        || {
            for time in Frames::within(&sound, WINDOW_SECONDS, WINDOW_SECONDS / 4.0).times() {
                if !levels.is_audible_at(time) {
                    continue;
                }
                transform.forward_windowed(around(&sound, time, window.len()), 0.0, &window);
                let (low, high) = transform.bins.split_at(divide);
                let power = |bins: &[Complex32]| bins.iter().map(|bin| bin.norm_sqr()).sum::<f32>();
                ratios.push(10.0 * f64::from(power(low) / power(high)).log10());
                for bin in &mut transform.bins {
                    *bin = Complex32::new(ln(bin.norm_sqr() + 1e-30), 0.0);
                }
                let mut cepstrum = transform.inverse()[..quefrencies].to_vec();
                for value in &mut cepstrum {
                    *value = DB_PER_NEPER * ln(*value * *value + 1e-12);
                }
                cepstra.push(cepstrum);
            }
        },
    );
    let width = rate.samples_in(SMOOTHED_SECONDS).max(1);
    let prominence = |near: &[Vec<f32>]| {
        let mut sums = vec![0.0; quefrencies];
        for cepstrum in near {
            sums.iter_mut().zip(cepstrum).for_each(|(sum, value)| *sum += value);
        }
        let smoothed = sums.windows(width).map(|near| near.iter().sum::<f32>());
        let db = Vec::from_iter(smoothed.map(|sum| f64::from(sum) / (width * near.len()) as f64));
        let points = db.iter().enumerate().map(|(bin, &db)| (bin as f64, db));
        let (intercept, slope) = line(points.clone().skip(shortest / 2));
        let searched = points.take(longest).skip(shortest - width / 2);
        searched
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(f64::NAN, |(bin, db)| db - intercept - slope * bin)
    };
    let cpp = mean(cepstra.windows(SMOOTHED_FRAMES).step_by(2).map(prominence));
    let smoothed = ratios.windows(SMOOTHED_FRAMES).map(|near| mean(near.iter().copied()));
    let ratios = Vec::from_iter(smoothed);
    let ratio = mean(ratios.iter().copied());
    [154.59 - 10.39 * cpp - 1.08 * ratio - 3.71 * deviation(&ratios), ratio]
        .map(|value| finite_or(value, "dysphonia: too little speech"))
        .to_vec()
}
