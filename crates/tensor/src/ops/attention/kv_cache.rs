//! Attention for a decoder, over keys and values that are packed once and can grow.

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;
use rayon::prelude::*;

use super::head::{Head, Masks};
use super::plain::{by_head, plain_mix, plain_scores};
use crate::engine::{Engine, values, with_values};
use crate::kernels::MatRef;
use crate::ops::{BLOCK, side_by_side};

/// One sequence's cache of keys and values.
#[derive(Clone)]
pub struct KvCache {
    heads: usize,
    fused: Vec<Head>,
    /// Keys and values, each by head, position and channel.
    plain: Option<[Tensor<3>; 2]>,
}

impl KvCache {
    pub(crate) fn new(heads: usize) -> Self {
        Self { heads, fused: Vec::new(), plain: None }
    }

    /// Adds a position for each row.
    pub(crate) fn extend(&mut self, engine: &Engine, keys: &Tensor<2>, values: &Tensor<2>) {
        let Some(kernels) = engine.kernels else {
            let mut earlier = self.plain.take().into_iter().flatten();
            let joined = |new| {
                let both = earlier.next().into_iter().chain([by_head(new, self.heads)]);
                Tensor::cat(both.collect(), 1)
            };
            return self.plain = Some([keys, values].map(joined));
        };
        let [rows, width] = keys.dims();
        let size = width / self.heads;
        self.fused.resize(self.heads, Head::new(size));
        let together = if rows < BLOCK { usize::MAX } else { 1 };
        let mut pack = |keys: &[f32], values: &[f32]| {
            self.fused.par_iter_mut().enumerate().with_min_len(together).for_each(|(at, head)| {
                let part = |all| MatRef::new(all, width).columns(at * size..(at + 1) * size);
                head.extend(kernels, part(keys), part(values));
            });
        };
        with_values(keys, |keys| with_values(values, |values| pack(keys, values)));
    }

    /// After this it is faster to attend to, and cannot be extended.
    pub(crate) fn finalise(&mut self, engine: &Engine) {
        if let Some(kernels) = engine.kernels {
            self.fused.par_iter_mut().for_each(|head| head.finalise(kernels));
        }
    }
}

/// The queries' rows are divided evenly among the caches. Besides the result, gives for each cache
/// the weights of its last query, under each of the `watched` heads in rising order.
pub(crate) fn attend(
    engine: &Engine,
    queries: &Tensor<2>,
    caches: &[&KvCache],
    watched: &[usize],
) -> (Tensor<2>, Vec<Vec<Vec<f32>>>) {
    let ([rows, width], heads) = (queries.dims(), caches[0].heads);
    let (each, size) = (rows / caches.len(), width / heads);
    let Some(kernels) = engine.kernels else { return plain(queries, caches, watched) };

    let mut blocks = vec![0.0; rows * width];
    let seen: Vec<Option<Vec<f32>>> = with_values(queries, |queries| {
        let of_head = |(place, out): (usize, &mut [f32])| {
            let (head, cache) = (place / caches.len(), place % caches.len());
            let queries = MatRef::new(queries, width).rows(cache * each..(cache + 1) * each);
            let queries = queries.columns(head * size..(head + 1) * size);
            let is_watched = watched.contains(&head);
            caches[cache].fused[head].mix(kernels, queries, Masks::NONE, out, is_watched).last
        };
        blocks.par_chunks_mut(each * size).enumerate().map(of_head).collect()
    });
    let mut weights = vec![Vec::new(); caches.len()];
    seen.into_iter()
        .enumerate()
        .for_each(|(place, seen)| weights[place % caches.len()].extend(seen));
    (engine.matrix(side_by_side(&blocks, rows, size, width), width), weights)
}

fn plain(
    queries: &Tensor<2>,
    caches: &[&KvCache],
    watched: &[usize],
) -> (Tensor<2>, Vec<Vec<Vec<f32>>>) {
    let each = queries.dims()[0] / caches.len();
    let of_cache = |(place, cache): (usize, &&KvCache)| {
        let [keys, contents] =
            cache.plain.clone().expect("a cache is extended before it is attended to");
        let by_heads = by_head(&queries.clone().narrow(0, place * each, each), cache.heads);
        let weights = softmax(plain_scores(by_heads, keys), 2);
        let last =
            |&head: &usize| values(weights.clone().narrow(0, head, 1).narrow(1, each - 1, 1));
        let seen = watched.iter().map(last).collect();
        (plain_mix(weights, contents), seen)
    };
    let (mixed, seen) = caches.iter().enumerate().map(of_cache).unzip();
    (Tensor::cat(mixed, 0), seen)
}
