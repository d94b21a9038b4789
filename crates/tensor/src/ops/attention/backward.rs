//! One head's fused backward pass, which works the weights out again (Dao et al. 2022).

use super::head::{MASKED, Masks};
use crate::kernels::{
    Bf16, Bf16Matrix, Kernels, MatRef, Output, PANEL, Packed, TILE, ToBf16, math,
};

/// The weights are worked out for this many queries and keys at a time.
const QUERIES: usize = 22 * TILE;
const KEYS: usize = 4 * PANEL;

/// The gradients of the queries, keys and values.
pub(super) fn backward(
    kernels: Kernels,
    [queries, keys, values]: [MatRef<f32>; 3],
    [mixed, gradient]: [MatRef<f32>; 2],
    log_totals: &[f32],
    masks: Masks,
) -> [Vec<f32>; 3] {
    let (size, scale) = (queries.width, (queries.width as f32).sqrt().recip());
    let mut scratch: [Bf16Matrix; 6] = Default::default();
    let [bf16_queries, bf16_gradient, queries_t, gradient_t, of_scores, weights] = &mut scratch;
    let expected: Vec<f32> = kernels.vectorised(
        #[inline(always)]
        || {
            let mut expected = vec![0.0; queries.rows];
            for (row, expected) in expected.iter_mut().enumerate() {
                *expected = math::dot(mixed.row(row), gradient.row(row));
            }
            expected
        },
    );
    let queries = kernels.rounded(queries, bf16_queries).columns(0..size);
    let gradient = kernels.rounded(gradient, bf16_gradient).columns(0..size);
    let queries_t = kernels.transposed(queries, queries_t);
    let gradient_t = kernels.transposed(gradient, gradient_t);
    let mut of_queries = vec![0.0; queries.rows * size];
    let [mut of_keys, mut of_values] = [(); 2].map(|()| Vec::with_capacity(keys.rows * size));
    let [mut scores, mut of_weights] =
        [(); 2].map(|()| vec![0.0; QUERIES.min(queries.rows) * KEYS]);

    for first_key in (0..keys.rows).step_by(KEYS) {
        let [block_keys, block_values] =
            [keys, values].map(|all| all.rows(first_key..first_key + KEYS));
        let (count, width) = (block_keys.rows, block_keys.rows.next_multiple_of(PANEL));
        let [key_columns, value_columns] =
            [block_keys, block_values].map(|block| Packed::of_columns(kernels, block));
        let key_rows = Packed::of_rows(kernels, block_keys);
        // These two are summed with a row for each channel, so the weights need no transposing.
        let [mut of_keys_t, mut of_values_t] = [(); 2].map(|()| vec![0.0; size * width]);
        for first in (0..queries.rows).step_by(QUERIES) {
            let rows = first..queries.rows.min(first + QUERIES);
            for (left, right, out) in
                [(queries, &key_columns, &mut scores), (gradient, &value_columns, &mut of_weights)]
            {
                kernels.multiply(left.rows(rows.clone()), &right.panels, Output::set(out, width));
            }
            let given = scores.chunks_exact_mut(width).zip(of_weights.chunks_exact(width));
            let found =
                of_scores.reshaped(rows.len(), width).zip(weights.reshaped(rows.len(), width));
            kernels.vectorised(
                #[inline(always)]
                || {
                    for (((scores, of_weights), (of_scores, weights)), query) in
                        given.zip(found).zip(first..)
                    {
                        let seen = masks.seen(query, keys.rows).saturating_sub(first_key);
                        scores[seen.min(count)..].fill(MASKED);
                        let row =
                            Row { scale, log_total: log_totals[query], expected: expected[query] };
                        let dropout = masks.dropout.after(query * keys.rows + first_key);
                        match dropout.is_on() {
                            true => row.backward(
                                scores,
                                of_weights,
                                of_scores,
                                weights,
                                #[inline(always)]
                                |key| dropout.factor(key),
                            ),
                            false => row.backward(scores, of_weights, of_scores, weights, |_| 1.0),
                        }
                    }
                },
            );
            let out = Output::add(&mut of_queries[first * size..], size);
            kernels.multiply(of_scores.matrix(), &key_rows.panels, out);
            for (left, right, total) in [
                (queries_t, of_scores.matrix(), &mut of_keys_t),
                (gradient_t, weights.matrix(), &mut of_values_t),
            ] {
                let (left, right) =
                    (left.columns(first..left.width), Packed::of_rows(kernels, right));
                kernels.multiply(left, &right.panels, Output::add(total, width));
            }
        }
        for (transposed, all) in [(of_keys_t, &mut of_keys), (of_values_t, &mut of_values)] {
            for key in 0..count {
                all.extend((0..size).map(|channel| transposed[channel * width + key]));
            }
        }
    }
    [of_queries, of_keys, of_values]
}

/// What is known of one query.
struct Row {
    scale: f32,
    log_total: f32,
    /// The mean of its weights' gradients, under those weights.
    expected: f32,
}

impl Row {
    #[inline(always)]
    fn backward(
        &self,
        scores: &[f32],
        of_weights: &[f32],
        of_scores: &mut [Bf16],
        weights: &mut [Bf16],
        factor: impl Fn(u32) -> f32,
    ) {
        let all = scores.iter().zip(of_weights).zip(of_scores.iter_mut().zip(weights));
        for (key, ((score, of_weight), (of_score, kept))) in all.enumerate() {
            let (weight, factor) =
                (math::exp(score * self.scale - self.log_total), factor(key as u32));
            *of_score = (weight * (of_weight * factor - self.expected) * self.scale).to_bf16();
            *kept = (weight * factor).to_bf16();
        }
    }
}
