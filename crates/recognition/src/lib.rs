//! Audio to timed words and speakers.
//!
//! A [`Recogniser`] runs voice activity detection, [`Whisper`] and diarization. An [`Aligner`] times
//! words that are already known, by forced alignment to [`Wav2Vec2`]. Either model's encoder can be
//! loaded alone, for embeddings.

mod aligner;
mod diarization;
mod fillers;
mod frames;
mod mel;
mod recogniser;
mod timing;
mod vad;
mod viterbi;
mod wav2vec2;
mod whisper;
mod windows;

pub use aligner::{Aligner, Mismatch};
pub use frames::{FRAMES_A_SECOND, RATE};
pub use mel::LogMel;
pub use recogniser::{AudioFeatures, Recogniser, RecogniserSettings};
pub use wav2vec2::{Wav2Vec2, Wav2Vec2Encoder};
pub use whisper::{Whisper, WhisperEncoder};
