//! Audio files to mono samples that carry their sample rate.
//!
//! [`read`] decodes a file and picks one channel. Channels are never averaged, and nothing is
//! resampled unless the caller asks.

mod bandwidth;
mod codec;
mod container;
mod decoder;
mod error;
mod movie;
mod quality;
mod resampling;
mod sound;
mod source;
mod stream;
mod timeline;
mod wav;

pub use bandwidth::usable_rate;
pub use container::{EXTENSIONS, holds_media, is_audio_path};
pub use decoder::{Cut, Decoded, Outline, outline, read, read_limited, sample_rate_of};
pub use error::AudioError;
pub use quality::Quality;
pub use sound::{SampleRate, Sound};
pub use source::Source;
