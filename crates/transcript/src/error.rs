/// Why a transcript or protocol could not be read, written or used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TranscriptError {
    /// The file is damaged beyond one utterance.
    #[error("this is not valid {format}: {detail}")]
    Malformed {
        /// The format that it was taken for.
        format: &'static str,
        /// What is wrong, and where.
        detail: String,
    },
    /// The file is in no format that is read.
    #[error("{0}")]
    Unsupported(&'static str),
    /// The file comes from a later version.
    #[error("its format is {0}, and this Phonara reads format 1; update Phonara")]
    Newer(u64),
    /// The format asked for would lose something.
    #[error("a TextGrid cannot hold {0}; write JSON or CHAT, which can")]
    DoesNotFit(String),
    /// The speaker asked for is not there.
    #[error("no speaker is named \"{asked}\"; the transcript has {available}")]
    NoSuchSpeaker {
        /// The name given.
        asked: String,
        /// The names there are.
        available: String,
    },
    /// A protocol cannot be used.
    #[error("{0}")]
    Protocol(String),
}
