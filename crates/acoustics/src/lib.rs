//! Samples to named voice measures.
//!
//! [`measure`] finds the voice in a sound, decides whether it is a held vowel or connected speech,
//! and runs each [`Family`] of measures that applies. A measure that fails is missing with a
//! reason, and a sound with no voice is a [`Refusal`]. [`Voice`] synthesises vowels whose
//! measures are known.
//!
//! ```
//! use phonara_acoustics::{Request, Voice, measure};
//!
//! let vowel = Voice { f0_hz: 140.0, ..Voice::default() }.synthesise(7);
//! let measured = measure(vowel, &Request::default())?;
//! assert!((measured.value("f0_mean_hz").unwrap() - 140.0).abs() < 0.5);
//! # Ok::<(), phonara_acoustics::Refusal>(())
//! ```

mod analysis;
mod correlation;
mod cycles;
mod families;
mod filter;
mod frames;
mod kernels;
mod measurement;
mod mel;
mod peaks;
mod pitch;
mod spectrum;
mod stats;
mod synthesis;
mod task;
mod voice_check;

pub use families::{FAMILIES, Family, Measure};
pub use measurement::{Measurement, Request, measure};
pub use synthesis::Voice;
pub use task::TaskKind;
pub use voice_check::Refusal;
