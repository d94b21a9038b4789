use std::sync::Arc;

use super::Sequences;

/// It stands for a row past the end of a sequence or the edge of a picture.
pub(super) const OUTSIDE: u32 = u32::MAX;

/// The input rows that each output row of a convolution or a pooling reads, as in im2col.
#[derive(Clone)]
pub struct Taps {
    /// `size` for each output row.
    pub(super) rows: Arc<Vec<u32>>,
    pub(super) size: usize,
    /// Whether each row is read by just the rows that it reads, in the opposite order.
    pub(super) is_mirrored: bool,
}

impl Taps {
    /// For every row, a window centred on it. Each step of `times` is `across` rows, and `size`
    /// is the window's odd extent in time and across.
    pub fn around(times: &Sequences, across: usize, size: [usize; 2]) -> Self {
        let before = size.map(|size| size / 2);
        Self { is_mirrored: true, ..Self::new(times, across, size, [1, 1], before) }
    }

    /// Windows side by side, of which the last may be partly outside.
    pub fn tiling(times: &Sequences, across: usize, size: [usize; 2]) -> Self {
        Self::new(times, across, size, size, [0, 0])
    }

    fn new(
        times: &Sequences,
        across: usize,
        size: [usize; 2],
        stride: [usize; 2],
        before: [usize; 2],
    ) -> Self {
        let taps = size[0] * size[1];
        let mut rows = Vec::with_capacity(times.rows() * across * taps / (stride[0] * stride[1]));
        // A window's rows and places, counted from its corner, which may itself be outside.
        let offsets: Vec<[usize; 2]> =
            (0..taps).map(|tap| [tap / size[1], tap % size[1]]).collect();
        let steps: Vec<u32> =
            offsets.iter().map(|[time, place]| (time * across + place) as u32).collect();
        for span in times.spans() {
            let is_inside = |time: usize, place: usize| time < span.len() && place < across;
            for time in (0..span.len()).step_by(stride[0]).map(|time| time.wrapping_sub(before[0]))
            {
                for place in
                    (0..across).step_by(stride[1]).map(|place| place.wrapping_sub(before[1]))
                {
                    let corner =
                        (span.start.wrapping_add(time).wrapping_mul(across).wrapping_add(place))
                            as u32;
                    rows.extend(steps.iter().map(|step| corner.wrapping_add(*step)));
                    if !(is_inside(time, place)
                        && is_inside(time + size[0] - 1, place + size[1] - 1))
                    {
                        let own = rows.iter_mut().rev().zip(offsets.iter().rev());
                        own.filter(|(_, [later, along])| {
                            !is_inside(time.wrapping_add(*later), place.wrapping_add(*along))
                        })
                        .for_each(|(row, _)| *row = OUTSIDE);
                    }
                }
            }
        }
        Self { rows: rows.into(), size: taps, is_mirrored: false }
    }

    pub(super) fn outputs(&self) -> usize {
        self.rows.len() / self.size
    }

    #[inline(always)]
    pub(super) fn of(&self, output: usize) -> &[u32] {
        &self.rows[output * self.size..][..self.size]
    }
}
