//! Which of a track's decoded sound is played, and when.

use std::collections::VecDeque;
use std::ops::Range;

use crate::{AudioError, SampleRate};

const LONGEST_SILENCE_SECONDS: f64 = 600.0;

/// Times are in seconds; those of `Play` count from the first decoded sample.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Edit {
    Silence(f64),
    Play(Range<f64>),
}

/// Turns decoded blocks into the blocks that are played.
pub(crate) struct Timeline {
    edits: VecDeque<Edit>,
    /// The block that is being played, and the number of its first sample.
    decoded: Vec<Vec<f32>>,
    first: usize,
    /// The number of the first sample that has not been decoded.
    end: usize,
    is_used_up: bool,
}

impl Timeline {
    pub fn new(edits: Vec<Edit>) -> Result<Self, AudioError> {
        let (mut silence, mut reached) = (0.0, 0.0);
        for edit in &edits {
            match edit {
                Edit::Silence(seconds) => silence += seconds,
                // Lengths are rounded to the movie's clock, which can be as coarse as 1/600 s.
                Edit::Play(part) if part.start >= reached - 0.01 => reached = part.end,
                Edit::Play(_) => return Err(unsupported("repeats or reorders its sound")),
            }
        }
        if silence > LONGEST_SILENCE_SECONDS {
            return Err(unsupported("has over ten minutes without sound"));
        }
        Ok(Self { edits: edits.into(), decoded: Vec::new(), first: 0, end: 0, is_used_up: true })
    }

    /// Makes the sound begin later.
    pub fn delay_by(&mut self, seconds: f64) -> Result<(), AudioError> {
        self.edits.push_front(Edit::Silence(seconds));
        Self::new(std::mem::take(&mut self.edits).into()).map(|delayed| *self = delayed)
    }

    pub fn has_begun(&self) -> bool {
        self.end > 0
    }

    pub fn has_ended(&self) -> bool {
        self.edits.is_empty()
    }

    /// Takes the next decoded block, and leaves a spare buffer in its place.
    pub fn push(&mut self, block: &mut Vec<Vec<f32>>) {
        std::mem::swap(&mut self.decoded, block);
        (self.first, self.end) = (self.end, self.end + self.decoded[0].len());
        self.is_used_up = false;
    }

    /// Replaces `block` with what is played next. False where that needs another decoded block.
    pub fn pull(&mut self, block: &mut Vec<Vec<f32>>, rate: SampleRate) -> bool {
        while !self.is_used_up {
            let is_last = self.edits.len() == 1;
            let part = match self.edits.front_mut() {
                None => return false,
                Some(Edit::Play(part)) => part.clone(),
                Some(Edit::Silence(seconds)) => {
                    let count = rate.samples_in(seconds.min(1.0));
                    *seconds -= 1.0;
                    if *seconds <= 0.0 {
                        self.edits.pop_front();
                    }
                    if count == 0 {
                        continue;
                    }
                    *block = vec![vec![0.0; count]; self.decoded.len()];
                    return true;
                }
            };
            let [start, end] = [part.start, part.end].map(|time| rate.samples_in(time));
            if end > self.end {
                self.is_used_up = true;
            } else {
                self.edits.pop_front();
            }
            // As in ffmpeg, the last packet is played to its end.
            let end = if is_last && end > self.first { self.end } else { end };
            let [start, end] = [start, end].map(|at| at.clamp(self.first, self.end) - self.first);
            if self.is_used_up && end - start == self.end - self.first {
                std::mem::swap(&mut self.decoded, block);
                return true;
            }
            if start < end {
                *block = self.decoded.iter().map(|channel| channel[start..end].to_vec()).collect();
                return true;
            }
        }
        false
    }
}

pub(crate) fn unsupported(fault: &str) -> AudioError {
    AudioError::Unsupported(format!("its edit list {fault}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_cut_sound_out_and_put_silence_in() {
        let edits = vec![Edit::Silence(1.5), Edit::Play(0.1..0.3), Edit::Play(0.35..0.6)];
        let (mut timeline, rate) = (Timeline::new(edits).unwrap(), SampleRate::MIN);
        let (mut played, mut block) = (Vec::<f32>::new(), Vec::new());
        for first in (0..4_000).step_by(1_000) {
            timeline.push(&mut vec![(first..first + 1_000).map(|n| n as f32).collect()]);
            while timeline.pull(&mut block, rate) {
                played.extend(&block[0]);
            }
        }
        let sound = (400..1_200).chain(1_400..3_000).map(|n| n as f32);
        assert_eq!(played, Vec::from_iter(std::iter::repeat_n(0.0, 6_000).chain(sound)));
        assert!(timeline.has_ended());
    }

    #[test]
    fn edits_that_go_back_are_refused() {
        assert!(Timeline::new(vec![Edit::Play(2.0..3.0), Edit::Play(0.0..1.0)]).is_err());
    }
}
