pub(crate) const MAX_CHANNELS: usize = 32;
pub(crate) const MIN_HZ: u32 = 4_000;
pub(crate) const MAX_HZ: u32 = 384_000;

/// Why a file gave no samples. The caller adds the file's name.
#[derive(Debug, thiserror::Error)]
pub enum AudioError {
    /// The file could not be opened or read.
    #[error("cannot read the file: {0}")]
    Io(#[from] std::io::Error),
    /// The container or codec is not one that Phonara reads.
    #[error(
        "not audio that Phonara reads ({0}); use WAV, FLAC, MP3, Ogg, MP4 or WebM, \
         or convert it with: ffmpeg -i INPUT OUTPUT.flac"
    )]
    Unsupported(String),
    /// The file breaks its format's rules.
    #[error("the audio is damaged {seconds:.2} s in ({detail}); export or record it again")]
    Malformed {
        /// How much had been decoded.
        seconds: f64,
        /// What the decoder found.
        detail: String,
    },
    /// The file decodes to nothing.
    #[error("the file holds no audio samples")]
    Empty,
    /// The sample rate is outside what speech is recorded at.
    #[error("the sample rate is {0} Hz; Phonara reads {MIN_HZ} Hz to {MAX_HZ} Hz")]
    SampleRate(u32),
    /// More channels than the limit.
    #[error("the file has {0} channels; Phonara reads up to {MAX_CHANNELS}")]
    TooManyChannels(usize),
    /// Longer than the limit.
    #[error(
        "the audio lasts over {0:.1} hours, the limit at its sample rate; cut it, or give start and end columns"
    )]
    TooLong(f64),
    /// Much less than its header states.
    #[error(
        "cut short: the file ends at {found:.2} s, and its header says {stated:.2} s; copy it again, or keep what is there with: ffmpeg -i INPUT OUTPUT.flac"
    )]
    CutShort {
        /// The length that it has.
        found: f64,
        /// The length in its header.
        stated: f64,
    },
    /// It states no length, and its last block is incomplete.
    #[error(
        "cut short: the file ends at {0:.2} s, inside a block; copy it again, or keep what is there with: ffmpeg -i INPUT OUTPUT.flac"
    )]
    EndsInsideABlock(f64),
    /// The part asked for is not inside the recording.
    #[error("the part asked for reaches {asked:.2} s, but the recording lasts {available:.2} s")]
    CutOutside {
        /// The time that lies past the end.
        asked: f64,
        /// The recording's length.
        available: f64,
    },
}
