use std::ops::Range;
use std::sync::Arc;

/// Which rows of a batch belong together. No sequence is empty.
#[derive(Clone)]
pub struct Sequences(Arc<[Range<usize>]>);

impl Sequences {
    /// Sequences of these lengths, end to end.
    pub fn of(lengths: impl IntoIterator<Item = usize>) -> Self {
        let span = |reached: &mut usize, length: usize| {
            *reached += length;
            Some(*reached - length..*reached)
        };
        Self(lengths.into_iter().scan(0, span).collect())
    }

    /// Each sequence's rows.
    pub fn spans(&self) -> &[Range<usize>] {
        &self.0
    }

    /// The rows of them all.
    pub fn rows(&self) -> usize {
        self.0.last().map_or(0, |last| last.end)
    }

    /// The sequence that a row is in.
    pub(crate) fn owner(&self, row: usize) -> usize {
        self.0.partition_point(|span| span.end <= row)
    }

    /// Each row's place in its sequence.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|span| 0..span.len())
    }

    /// The same sequences, with a row for every `step` that they have or begin.
    pub fn downsampled(&self, step: usize) -> Self {
        Self::of(self.0.iter().map(|span| span.len().div_ceil(step)))
    }
}
