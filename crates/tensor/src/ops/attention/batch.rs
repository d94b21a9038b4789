//! Attention within each of a batch's whole sequences.

use std::ops::Range;

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;
use rayon::prelude::*;

use super::backward::backward;
use super::head::{Head, MASKED, Masks};
use super::plain::{by_head, plain_mix, plain_scores};
use crate::engine::{Engine, with_values};
use crate::kernels::{Kernels, MatRef};
use crate::ops::autodiff::tracked;
use crate::ops::pooling::each_row;
use crate::ops::{Dropout, Sequences};

/// Each sequence of queries attends to the sequence of keys in the same place.
#[derive(Clone)]
pub(crate) struct BatchAttention {
    pub heads: usize,
    pub queries: Sequences,
    pub keys: Sequences,
    pub is_causal: bool,
    pub dropout: Dropout,
}

/// One head of one sequence.
struct Task {
    queries: Range<usize>,
    keys: Range<usize>,
    columns: Range<usize>,
    masks: Masks,
}

impl Task {
    fn of_queries<'a>(&self, all: MatRef<'a, f32>) -> MatRef<'a, f32> {
        all.rows(self.queries.clone()).columns(self.columns.clone())
    }

    fn of_keys<'a>(&self, all: MatRef<'a, f32>) -> MatRef<'a, f32> {
        all.rows(self.keys.clone()).columns(self.columns.clone())
    }
}

fn with_matrices<T>(tensors: [&Tensor<2>; 3], read: impl FnOnce([MatRef<f32>; 3]) -> T) -> T {
    let ([a, b, c], width) = (tensors, tensors[0].dims()[1]);
    with_values(a, |a| {
        with_values(b, |b| with_values(c, |c| read([a, b, c].map(|all| MatRef::new(all, width)))))
    })
}

impl BatchAttention {
    /// Sequence after sequence, and head after head in each.
    fn tasks(&self, width: usize) -> Vec<Task> {
        let (size, mut dropout, mut tasks) = (width / self.heads, self.dropout, Vec::new());
        for (queries, keys) in self.queries.spans().iter().zip(self.keys.spans()) {
            for head in 0..self.heads {
                let masks = Masks { is_causal: self.is_causal, dropout };
                let columns = head * size..(head + 1) * size;
                tasks.push(Task { queries: queries.clone(), keys: keys.clone(), columns, masks });
                dropout = dropout.after(queries.len() * keys.len());
            }
        }
        tasks
    }

    /// `inputs` are the queries, keys and values.
    pub fn apply(&self, engine: &Engine, inputs: [&Tensor<2>; 3]) -> Tensor<2> {
        let width = inputs[0].dims()[1];
        let (tasks, size) = (self.tasks(width), width / self.heads);
        let Some(kernels) = engine.kernels else { return self.plain(engine, inputs, &tasks) };
        let (parts, log_totals): (Vec<_>, Vec<_>) =
            with_matrices(inputs, |[queries, keys, values]| {
                let mix = |task: &Task| {
                    let (mut head, mut out) =
                        (Head::new(size), vec![0.0; task.queries.len() * size]);
                    head.extend(kernels, task.of_keys(keys), task.of_keys(values));
                    head.finalise(kernels);
                    let mixed =
                        head.mix(kernels, task.of_queries(queries), task.masks, &mut out, false);
                    (out, mixed.log_totals)
                };
                tasks.par_iter().map(mix).unzip()
            });
        let result = engine.matrix(joined(kernels, &parts, &self.queries, width), width);
        if !inputs[0].is_autodiff() {
            return result;
        }
        let (engine, sides) =
            (engine.clone(), [&self.queries, &self.keys, &self.keys].map(Clone::clone));
        let (kept, mixed) = (inputs.map(|input| input.clone().inner()), result.clone());
        tracked(inputs, result, move |gradient| {
            let run = |inputs: [MatRef<f32>; 3], mixed: &[f32], gradient: &[f32]| {
                let [queries, keys, values] = inputs;
                let outputs = [mixed, gradient].map(|all| MatRef::new(all, width));
                let of_task = |(task, log_totals): (&Task, &Vec<f32>)| {
                    let inputs =
                        [task.of_queries(queries), task.of_keys(keys), task.of_keys(values)];
                    let outputs = outputs.map(|all| task.of_queries(all));
                    let [a, b, c] = backward(kernels, inputs, outputs, log_totals, task.masks);
                    (a, (b, c))
                };
                let (a, (b, c)): (Vec<_>, (Vec<_>, Vec<_>)) =
                    tasks.par_iter().zip(&log_totals).map(of_task).collect();
                [a, b, c]
            };
            let parts = with_matrices(kept.each_ref(), |inputs| {
                with_values(&mixed, |mixed| with_values(&gradient, |all| run(inputs, mixed, all)))
            });
            [0, 1, 2].map(|input| {
                Some(engine.matrix(joined(kernels, &parts[input], &sides[input], width), width))
            })
        })
    }

    fn plain(&self, engine: &Engine, inputs: [&Tensor<2>; 3], tasks: &[Task]) -> Tensor<2> {
        let of_sequence = |Task { queries, keys, masks, .. }: &Task| {
            let part = |input: usize, rows: &Range<usize>| {
                by_head(&inputs[input].clone().narrow(0, rows.start, rows.len()), self.heads)
            };
            let (mut scores, length) = (plain_scores(part(0, queries), part(1, keys)), keys.len());
            if self.is_causal {
                let is_hidden = |place: usize| place % length >= masks.seen(place / length, length);
                let places = 0..queries.len() * length;
                let mask = places.map(|place| if is_hidden(place) { MASKED } else { 0.0 });
                scores = scores + engine.matrix(mask.collect(), length).unsqueeze();
            }
            plain_mix(masks.dropout.apply(engine, softmax(scores, 2)), part(2, keys))
        };
        Tensor::cat(tasks.iter().step_by(self.heads).map(of_sequence).collect(), 0)
    }
}

/// The tasks' results, with each sequence's heads side by side.
fn joined(kernels: Kernels, parts: &[Vec<f32>], sequences: &Sequences, width: usize) -> Vec<f32> {
    let heads = parts.len() / sequences.spans().len();
    let size = width / heads;
    each_row(
        kernels,
        sequences.rows(),
        width,
        #[inline(always)]
        |row, values| {
            let owner = sequences.owner(row);
            let first = (row - sequences.spans()[owner].start) * size;
            for (values, part) in values.chunks_exact_mut(size).zip(&parts[owner * heads..]) {
                values.copy_from_slice(&part[first..][..size]);
            }
        },
    )
}
