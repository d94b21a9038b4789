//! Attention with several heads, over keys and values that are packed once and can grow.

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;
use rayon::prelude::*;

use super::{BLOCK, side_by_side};
use crate::engine::{Engine, values, with_values};
use crate::kernels::{Kernels, Left, PANEL, Packed, math};

#[derive(Clone)]
struct Head {
    /// A column for each position.
    keys: Packed,
    /// A row for each position.
    values: Packed,
}

/// The keys and values of one sequence.
#[derive(Clone)]
pub(crate) struct Memory {
    heads: usize,
    fused: Vec<Head>,
    /// Keys and values, each by head, position and channel.
    plain: Option<[Tensor<3>; 2]>,
}

fn by_head(x: &Tensor<2>, heads: usize) -> Tensor<3> {
    let [rows, width] = x.dims();
    x.clone().reshape([rows, heads, width / heads]).swap_dims(0, 1)
}

impl Memory {
    pub fn new(heads: usize) -> Self {
        Self { heads, fused: Vec::new(), plain: None }
    }

    /// Adds a position for each row.
    pub fn extend(&mut self, engine: &Engine, keys: &Tensor<2>, values: &Tensor<2>) {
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
        self.fused.resize(
            self.heads,
            Head { keys: Packed::empty(size, 0), values: Packed::empty(0, size) },
        );
        let mut pack = |keys: &[f32], values: &[f32]| {
            self.fused
                .par_iter_mut()
                .enumerate()
                .with_min_len(if rows < BLOCK { usize::MAX } else { 1 })
                .for_each(|(place, head)| {
                    let own = place * size..(place + 1) * size;
                    kernels.vectorised(
                        #[inline(always)]
                        || {
                            head.keys.push_columns(
                                keys.chunks_exact(width).map(|row| &row[own.clone()]),
                            );
                            head.values
                                .push_rows(values.chunks_exact(width).map(|row| &row[own.clone()]));
                        },
                    );
                });
        };
        with_values(keys, |keys| with_values(values, |values| pack(keys, values)));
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
            let of_block = |scratch: &mut Scratch, (block, out): (usize, &mut [f32])| {
                let (first, count) = (block * BLOCK, out.len() / size);
                let queries = &queries[(memory * each + first) * width..][..count * width];
                let queries = queries.chunks_exact(width).map(|row| &row[head * size..][..size]);
                let is_watched = watched.contains(&head) && first + count == each;
                scratch.attend(kernels, queries, &memories[memory].fused[head], out, is_watched)
            };
            out.par_chunks_mut(BLOCK * size)
                .enumerate()
                .map_init(Scratch::default, of_block)
                .reduce(|| None, Option::or)
        };
        blocks.par_chunks_mut(each * size).enumerate().map(of_head).collect()
    });
    let mut weights = vec![Vec::new(); memories.len()];
    seen.into_iter()
        .enumerate()
        .for_each(|(place, seen)| weights[place % memories.len()].extend(seen));
    (engine.matrix(side_by_side(&blocks, rows, size, width), width), weights)
}

#[derive(Default)]
struct Scratch {
    left: Left,
    scores: Vec<f32>,
    mixed: Vec<f32>,
}

impl Scratch {
    fn attend<'a>(
        &mut self,
        kernels: Kernels,
        queries: impl ExactSizeIterator<Item = &'a [f32]>,
        Head { keys, values }: &Head,
        out: &mut [f32],
        is_watched: bool,
    ) -> Option<Vec<f32>> {
        let (rows, size, length, stride) =
            (queries.len(), keys.depth, keys.columns, keys.panels.len() * PANEL);
        self.scores.resize(rows * stride, 0.0);
        self.mixed.resize(rows * PANEL, 0.0);
        kernels.prepare(&mut self.left, size, queries);
        for (panel, column) in keys.panels.iter().zip((0..).step_by(PANEL)) {
            kernels.multiply(&self.left, panel, &mut self.scores[column..], stride);
        }
        // The mixed values are divided by the weights' total, which is less work than the weights.
        let (scale, mut shares) = ((size as f32).sqrt().recip(), [0.0; BLOCK]);
        kernels.vectorised(
            #[inline(always)]
            || {
                for (row, share) in self.scores.chunks_exact_mut(stride).zip(&mut shares) {
                    let top = math::greatest(&row[..length]);
                    row.iter_mut().for_each(|score| *score = math::exp((*score - top) * scale));
                    *share = math::sum(&row[..length], |weight| weight).recip();
                }
            },
        );
        kernels.prepare(
            &mut self.left,
            length,
            self.scores.chunks_exact(stride).map(|row| &row[..length]),
        );
        for (panel, column) in values.panels.iter().zip((0..).step_by(PANEL)) {
            kernels.multiply(&self.left, panel, &mut self.mixed, PANEL);
            for ((out, mixed), share) in
                out.chunks_exact_mut(size).zip(self.mixed.chunks_exact(PANEL)).zip(shares)
            {
                out[column..].iter_mut().zip(mixed).for_each(|(out, mixed)| *out = mixed * share);
            }
        }
        is_watched.then(|| {
            self.scores[(rows - 1) * stride..][..length]
                .iter()
                .map(|weight| weight * shares[rows - 1])
                .collect()
        })
    }
}

fn plain(
    queries: &Tensor<2>,
    memories: &[&Memory],
    watched: &[usize],
) -> (Tensor<2>, Vec<Vec<Vec<f32>>>) {
    let [rows, width] = queries.dims();
    let each = rows / memories.len();
    let of_memory = |(place, memory): (usize, &&Memory)| {
        let [keys, contents] =
            memory.plain.clone().expect("a memory is extended before it is attended to");
        let own = by_head(&queries.clone().narrow(0, place * each, each), memory.heads);
        let weights =
            softmax(own.matmul(keys.swap_dims(1, 2)) / ((width / memory.heads) as f32).sqrt(), 2);
        let last =
            |&head: &usize| values(weights.clone().narrow(0, head, 1).narrow(1, each - 1, 1));
        let seen = watched.iter().map(last).collect();
        (weights.matmul(contents).swap_dims(0, 1).reshape([each, width]), seen)
    };
    let (mixed, seen) = memories.iter().enumerate().map(of_memory).unzip();
    (Tensor::cat(mixed, 0), seen)
}
