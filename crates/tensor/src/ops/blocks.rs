/// A thread takes this many rows at a time: enough to pay for fetching the weights, and few enough
/// to stay in its cache.
pub(super) const BLOCK: usize = 10 * crate::kernels::TILE;

/// Lays blocks of `width` columns, each with all `rows`, side by side; `kept` columns in all.
pub(super) fn side_by_side(blocks: &[f32], rows: usize, width: usize, kept: usize) -> Vec<f32> {
    let mut joined = Vec::with_capacity(rows * kept);
    for row in 0..rows {
        for (block, first) in blocks.chunks_exact(rows * width).zip((0..).step_by(width)) {
            joined.extend_from_slice(&block[row * width..][..width.min(kept - first)]);
        }
    }
    joined
}
