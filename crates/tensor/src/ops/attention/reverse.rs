//! One head's fused backward pass, which works the weights out again (Dao et al. 2022).

use super::head::{MASKED, Masks};
use crate::kernels::{Grid, Half, Halve, Halves, Kernels, Out, PANEL, Packed, TILE, math};

/// The weights are worked out for this many queries and keys at a time.
const QUERIES: usize = 22 * TILE;
const KEYS: usize = 4 * PANEL;

/// The gradients of the queries, keys and values.
pub(super) fn reverse(
    kernels: Kernels,
    [queries, keys, values]: [Grid<f32>; 3],
    [mixed, gradient]: [Grid<f32>; 2],
    log_totals: &[f32],
    masks: Masks,
) -> [Vec<f32>; 3] {
    let (size, scale) = (queries.width, (queries.width as f32).sqrt().recip());
    let mut spares: [Halves; 6] = Default::default();
    let [own_queries, own_gradient, turned_queries, turned_gradient, of_scores, weights] =
        &mut spares;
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
    let queries = kernels.halved(queries, own_queries).columns(0..size);
    let gradient = kernels.halved(gradient, own_gradient).columns(0..size);
    let turned_queries = kernels.transposed(queries, turned_queries);
    let turned_gradient = kernels.transposed(gradient, turned_gradient);
    let mut of_queries = vec![0.0; queries.rows * size];
    let [mut of_keys, mut of_values] = [(); 2].map(|()| Vec::with_capacity(keys.rows * size));
    let [mut scores, mut of_weights] =
        [(); 2].map(|()| vec![0.0; QUERIES.min(queries.rows) * KEYS]);

    for first_key in (0..keys.rows).step_by(KEYS) {
        let [own_keys, own_values] =
            [keys, values].map(|all| all.rows(first_key..first_key + KEYS));
        let (count, width) = (own_keys.rows, own_keys.rows.next_multiple_of(PANEL));
        let [key_columns, value_columns] =
            [own_keys, own_values].map(|own| Packed::of_columns(kernels, own));
        let key_rows = Packed::of_rows(kernels, own_keys);
        // These two are summed with a row for each channel, so the weights need no transposing.
        let [mut turned_keys, mut turned_values] = [(); 2].map(|()| vec![0.0; size * width]);
        for first in (0..queries.rows).step_by(QUERIES) {
            let rows = first..queries.rows.min(first + QUERIES);
            kernels.multiply(
                queries.rows(rows.clone()),
                &key_columns.panels,
                Out::over(&mut scores, width),
            );
            kernels.multiply(
                gradient.rows(rows.clone()),
                &value_columns.panels,
                Out::over(&mut of_weights, width),
            );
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
                            true => row.reverse(
                                scores,
                                of_weights,
                                of_scores,
                                weights,
                                #[inline(always)]
                                |key| dropout.factor(key),
                            ),
                            false => row.reverse(scores, of_weights, of_scores, weights, |_| 1.0),
                        }
                    }
                },
            );
            let out = Out::onto(&mut of_queries[first * size..], size);
            kernels.multiply(of_scores.grid(), &key_rows.panels, out);
            for (left, right, total) in [
                (turned_queries, of_scores.grid(), &mut turned_keys),
                (turned_gradient, weights.grid(), &mut turned_values),
            ] {
                let (left, right) =
                    (left.columns(first..left.width), Packed::of_rows(kernels, right));
                kernels.multiply(left, &right.panels, Out::onto(total, width));
            }
        }
        for (turned, all) in [(turned_keys, &mut of_keys), (turned_values, &mut of_values)] {
            for key in 0..count {
                all.extend((0..size).map(|channel| turned[channel * width + key]));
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
    fn reverse(
        &self,
        scores: &[f32],
        of_weights: &[f32],
        of_scores: &mut [Half],
        weights: &mut [Half],
        factor: impl Fn(u32) -> f32,
    ) {
        let all = scores.iter().zip(of_weights).zip(of_scores.iter_mut().zip(weights));
        for (key, ((score, of_weight), (of_score, kept))) in all.enumerate() {
            let (weight, factor) =
                (math::exp(score * self.scale - self.log_total), factor(key as u32));
            *of_score = (weight * (of_weight * factor - self.expected) * self.scale).half();
            *kept = (weight * factor).half();
        }
    }
}
