use std::ops::Range;

use phonara_audio::SampleRate;
use phonara_transcript::Span;

/// The sample rate of every model's input.
pub const RATE: SampleRate = SampleRate::of(16_000);
/// Times in this crate are counted in frames of 10 ms.
pub const FRAMES_A_SECOND: f64 = 100.0;

pub(crate) type Frames = Range<usize>;

pub(crate) fn span_of(frames: &Frames) -> Span {
    Span { start: frames.start as f64 / FRAMES_A_SECOND, end: frames.end as f64 / FRAMES_A_SECOND }
}
