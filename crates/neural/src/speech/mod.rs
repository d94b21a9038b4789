//! What is done around a network: finding the speech, and fitting words to it.
//!
//! Times here are counted in frames of 10 ms.

mod activity;
mod fillers;
mod mel;
mod path;
mod speakers;
mod timing;
mod windows;

use std::ops::Range;

pub(crate) use activity::Activity;
pub(crate) use fillers::FILLER;
pub(crate) use mel::LogMel;
pub(crate) use path::{State, best_path};
use phonara_transcript::Span;
pub(crate) use speakers::speakers_of;
pub(crate) use timing::{cores_of, fit_to_sound};
pub(crate) use windows::{split, windows};

pub(crate) type Frames = Range<usize>;

pub(crate) const FRAMES_A_SECOND: f64 = 100.0;

pub(crate) fn span_of(frames: &Frames) -> Span {
    Span { start: frames.start as f64 / FRAMES_A_SECOND, end: frames.end as f64 / FRAMES_A_SECOND }
}
