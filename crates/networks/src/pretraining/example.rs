use crate::input::Piece;

pub(super) const MOST_SECONDS: f64 = 60.0;
pub(super) const MOST_CHARACTERS: usize = 2_000;
/// The frames that are run at once.
const CAPACITY: usize = 3_000;

/// One utterance, and its characters.
pub struct SpeechExample {
    pub(super) piece: Piece,
    /// From 1. Symbol 0 begins and ends a text.
    pub(super) symbols: Vec<u32>,
}

/// Runs of utterances that are taken at once.
pub(super) fn chunks(mut all: &[SpeechExample]) -> impl Iterator<Item = &[SpeechExample]> {
    std::iter::from_fn(move || {
        let mut frames = 0;
        let fitting = all.iter().take_while(|example| {
            frames += example.piece.rows;
            frames <= CAPACITY
        });
        all.split_off(..fitting.count().max(1))
    })
}
