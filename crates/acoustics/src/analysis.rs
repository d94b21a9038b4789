//! The part of a sound that is measured, with the intermediate results that families share.

use std::cell::OnceCell;

use phonara_audio::Sound;

use crate::mel::{MelFrame, mel_frames};
use crate::pitch::{PitchSearch, PitchTrack};

pub(crate) struct Analysis {
    pub sound: Sound,
    pub search: PitchSearch,
    pub pitch: PitchTrack,
    /// Whether the recording's peaks were cut off, which hides its true amplitudes.
    pub clipped: bool,
    mel: OnceCell<Vec<MelFrame>>,
}

impl Analysis {
    pub fn new(sound: Sound, search: PitchSearch, clipped: bool) -> Self {
        let pitch = PitchTrack::of(&sound, search);
        Self { sound, search, pitch, clipped, mel: OnceCell::new() }
    }

    pub fn mel(&self) -> &[MelFrame] {
        self.mel.get_or_init(|| mel_frames(&self.sound))
    }
}
