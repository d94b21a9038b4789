use std::sync::Arc;

use super::Sequences;

/// It stands for a row past the end of a sequence or the edge of a picture.
pub(super) const OUTSIDE: u32 = u32::MAX;

/// The input rows that each output row of a convolution or a pooling reads, as in im2col.
#[derive(Clone)]
pub struct Patches {
    /// `size` for each output row.
    pub(super) rows: Arc<Vec<u32>>,
    pub(super) size: usize,
    /// Whether each row is read by just the rows that it reads, in the opposite order.
    pub(super) is_symmetric: bool,
}

impl Patches {
    /// For every row, a window centred on it. Each step of `times` is `across` rows, and `size`
    /// is the window's odd extent in time and across.
    pub fn around(times: &Sequences, across: usize, size: [usize; 2]) -> Self {
        let before = size.map(|size| size / 2);
        Self { is_symmetric: true, ..Self::new(times, across, size, [1, 1], before) }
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
        let area = size[0] * size[1];
        let mut rows = Vec::with_capacity(times.rows() * across * area / (stride[0] * stride[1]));
        // A window's rows and places, counted from its corner, which may itself be outside.
        let offsets: Vec<[usize; 2]> =
            (0..area).map(|offset| [offset / size[1], offset % size[1]]).collect();
        let steps: Vec<u32> =
            offsets.iter().map(|[time, place]| (time * across + place) as u32).collect();
        let corners = |axis: usize, length: usize| {
            (0..length).step_by(stride[axis]).map(move |at| at.wrapping_sub(before[axis]))
        };
        for span in times.spans() {
            let is_inside = |time: usize, place: usize| time < span.len() && place < across;
            for time in corners(0, span.len()) {
                for place in corners(1, across) {
                    let corner =
                        span.start.wrapping_add(time).wrapping_mul(across).wrapping_add(place);
                    rows.extend(steps.iter().map(|step| (corner as u32).wrapping_add(*step)));
                    if is_inside(time, place) && is_inside(time + size[0] - 1, place + size[1] - 1)
                    {
                        continue;
                    }
                    for (row, [later, along]) in rows.iter_mut().rev().zip(offsets.iter().rev()) {
                        if !is_inside(time.wrapping_add(*later), place.wrapping_add(*along)) {
                            *row = OUTSIDE;
                        }
                    }
                }
            }
        }
        Self { rows: rows.into(), size: area, is_symmetric: false }
    }

    pub(super) fn outputs(&self) -> usize {
        self.rows.len() / self.size
    }

    #[inline(always)]
    pub(super) fn of(&self, output: usize) -> &[u32] {
        &self.rows[output * self.size..][..self.size]
    }
}
