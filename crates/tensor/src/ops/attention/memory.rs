//! Attention for a decoder, over keys and values that are packed once and can grow.

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;
use rayon::prelude::*;

use super::head::{Head, Masks};
use super::plain::{by_head, plain_mix, plain_scores};
use crate::engine::{Engine, values, with_values};
use crate::kernels::Grid;
use crate::ops::{BLOCK, side_by_side};

/// The keys and values of one sequence.
#[derive(Clone)]
pub struct Memory {
    heads: usize,
    fused: Vec<Head>,
    /// Keys and values, each by head, position and channel.
    plain: Option<[Tensor<3>; 2]>,
}

impl Memory {
    pub(crate) fn new(heads: usize) -> Self {
        Self { heads, fused: Vec::new(), plain: None }
    }

    /// Adds a position for each row.
    pub(crate) fn extend(&mut self, engine: &Engine, keys: &Tensor<2>, values: &Tensor<2>) {
        let Some(kernels) = engine.kernels else {
            let mut earlier = self.plain.take().into_iter().flatten();
            let joined = |new| {
                Tensor::cat(
                    earlier.next().into_iter().chain([by_head(new, self.heads)]).collect(),
                    1,
                )
            };
            return self.plain = Some([keys, values].map(joined));
        };
        let [rows, width] = keys.dims();
        let size = width / self.heads;
        self.fused.resize(self.heads, Head::new(size));
        let mut pack = |keys: &[f32], values: &[f32]| {
            let heads = self.fused.par_iter_mut().enumerate();
            heads.with_min_len(if rows < BLOCK { usize::MAX } else { 1 }).for_each(
                |(place, head)| {
                    let own = |all| Grid::new(all, width).columns(place * size..(place + 1) * size);
                    head.extend(kernels, own(keys), own(values));
                },
            );
        };
        with_values(keys, |keys| with_values(values, |values| pack(keys, values)));
    }

    /// After this it is faster to attend to, and cannot be extended.
    pub(crate) fn settle(&mut self, engine: &Engine) {
        if let Some(kernels) = engine.kernels {
            self.fused.par_iter_mut().for_each(|head| head.settle(kernels));
        }
    }
}

/// The queries' rows are divided evenly among the memories. Besides the result, gives for each memory
/// the weights of its last query, under each of the `watched` heads in rising order.
pub(crate) fn attend(
    engine: &Engine,
    queries: &Tensor<2>,
    memories: &[&Memory],
    watched: &[usize],
) -> (Tensor<2>, Vec<Vec<Vec<f32>>>) {
    let ([rows, width], heads) = (queries.dims(), memories[0].heads);
    let (each, size) = (rows / memories.len(), width / heads);
    let Some(kernels) = engine.kernels else { return plain(queries, memories, watched) };

    let mut blocks = vec![0.0; rows * width];
    let seen: Vec<Option<Vec<f32>>> = with_values(queries, |queries| {
        let of_head = |(place, out): (usize, &mut [f32])| {
            let (head, memory) = (place / memories.len(), place % memories.len());
            let queries = Grid::new(queries, width).rows(memory * each..(memory + 1) * each);
            let queries = queries.columns(head * size..(head + 1) * size);
            let is_watched = watched.contains(&head);
            memories[memory].fused[head].mix(kernels, queries, Masks::NONE, out, is_watched).last
        };
        blocks.par_chunks_mut(each * size).enumerate().map(of_head).collect()
    });
    let mut weights = vec![Vec::new(); memories.len()];
    seen.into_iter()
        .enumerate()
        .for_each(|(place, seen)| weights[place % memories.len()].extend(seen));
    (engine.matrix(side_by_side(&blocks, rows, size, width), width), weights)
}

fn plain(
    queries: &Tensor<2>,
    memories: &[&Memory],
    watched: &[usize],
) -> (Tensor<2>, Vec<Vec<Vec<f32>>>) {
    let each = queries.dims()[0] / memories.len();
    let of_memory = |(place, memory): (usize, &&Memory)| {
        let [keys, contents] =
            memory.plain.clone().expect("a memory is extended before it is attended to");
        let own = by_head(&queries.clone().narrow(0, place * each, each), memory.heads);
        let weights = softmax(plain_scores(own, keys), 2);
        let last =
            |&head: &usize| values(weights.clone().narrow(0, head, 1).narrow(1, each - 1, 1));
        let seen = watched.iter().map(last).collect();
        (plain_mix(weights, contents), seen)
    };
    let (mixed, seen) = memories.iter().enumerate().map(of_memory).unzip();
    (Tensor::cat(mixed, 0), seen)
}
