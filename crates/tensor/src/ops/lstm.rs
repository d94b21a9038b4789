//! An LSTM (Hochreiter and Schmidhuber 1997), and the mean of its states over each sequence.

use std::cmp::Reverse;
use std::ops::Range;

use burn::tensor::Tensor;
use burn::tensor::activation::sigmoid;
use rayon::prelude::*;

use super::autodiff::tracked;
use super::product::{add_in_order, add_products};
use super::{Parameter, Sequences};
use crate::engine::{Engine, with_values};
use crate::kernels::{Bf16, Kernels, MatRef, Output, Packed, ToBf16, math, round_into, widened};

const GATES: usize = 4;
/// For each unit and step, the backward pass is left the slope of each gate's sum, the slope of
/// the state against the cell, and the share of the cell that was forgotten.
const SLOPES: usize = GATES + 2;
/// The sequences that a thread steps through together, where there are few and where there are many.
const TOGETHER: [usize; 2] = [4, 24];
/// The weights' gradient is added to after about this many rows, while they are in the cache.
const ROWS_HELD: usize = 224;

/// One LSTM layer.
#[derive(Clone)]
pub struct Lstm {
    pub(crate) engine: Engine,
    /// A row for each unit of the input, forget, cell and output gates. The columns are for the
    /// last state, and then for the input.
    pub(crate) weights: Parameter,
    pub(crate) bias: Parameter,
}

/// Sequences that are stepped through together, the longest first.
struct Group {
    places: Vec<usize>,
    spans: Vec<Range<usize>>,
    /// What was multiplied: a row for each sequence that is still running, step after step.
    joined: Vec<Bf16>,
    slopes: Vec<Bf16>,
}

impl Group {
    /// Dealt like cards, so that each has about as much work.
    fn all_of(sequences: &Sequences) -> Vec<Self> {
        let spans = sequences.spans();
        let mut order: Vec<usize> = (0..spans.len()).collect();
        order.sort_by_key(|&place| Reverse(spans[place].len()));
        let count = spans.len().div_ceil(TOGETHER[usize::from(spans.len() > 2 * TOGETHER[1])]);
        let group = |first: usize| {
            let places: Vec<usize> = order[first..].iter().copied().step_by(count).collect();
            let spans = places.iter().map(|&place| spans[place].clone()).collect();
            Self { places, spans, joined: Vec::new(), slopes: Vec::new() }
        };
        (0..count).map(group).collect()
    }

    fn running(&self, step: usize) -> usize {
        self.spans.partition_point(|span| span.len() > step)
    }
}

#[derive(Clone, Copy)]
struct Sizes {
    units: usize,
    inputs: usize,
    /// Both, in whole pairs.
    joined: usize,
}

impl Lstm {
    /// The mean of each sequence's states.
    pub fn summarise(&self, x: &Tensor<2>, sequences: &Sequences) -> Tensor<2> {
        let (units, inputs) = (self.bias.values().dims()[1] / GATES, x.dims()[1]);
        let Some(kernels) = self.engine.kernels else { return self.plain(x, sequences, units) };
        let sizes = Sizes { units, inputs, joined: (units + inputs).next_multiple_of(2) };
        let (mut groups, is_tracked) = (Group::all_of(sequences), x.is_autodiff());
        let weights =
            self.weights.read(|all| Packed::of_columns(kernels, MatRef::new(all, units + inputs)));
        let mut run = |x: &[f32], bias: &[f32]| -> Vec<Vec<f32>> {
            let x = MatRef::new(x, inputs);
            let of_group = |group: &mut Group| {
                kernels.vectorised(
                    #[inline(always)]
                    || forward_group(kernels, sizes, group, x, &weights, bias, is_tracked),
                )
            };
            groups.par_iter_mut().with_max_len(1).map(of_group).collect()
        };
        let totals = with_values(x, |x| self.bias.read(|bias| run(x, bias)));
        let mut means = vec![0.0; sequences.spans().len() * units];
        for (group, totals) in groups.iter().zip(totals) {
            for (&place, total) in group.places.iter().zip(totals.chunks_exact(units)) {
                let length = sequences.spans()[place].len() as f32;
                let mean = means[place * units..].iter_mut().zip(total);
                mean.for_each(|(mean, total)| *mean = total / length);
            }
        }
        let result = self.engine.matrix(means, units);
        if !is_tracked {
            return result;
        }
        let (lstm, rows) = (self.clone(), x.is_tracked().then(|| sequences.rows()));
        tracked([x], result, move |gradient| {
            [with_values(&gradient, |gradient| {
                lstm.backward(kernels, sizes, &groups, gradient, rows)
            })]
        })
    }

    /// Gives the input's gradient, where its `rows` are given.
    fn backward(
        &self,
        kernels: Kernels,
        sizes: Sizes,
        groups: &[Group],
        gradient: &[f32],
        rows: Option<usize>,
    ) -> Option<Tensor<2>> {
        let Sizes { units, inputs, .. } = sizes;
        let wanted = units + rows.map_or(0, |_| inputs);
        let weights = self.weights.read(|all| {
            Packed::of_rows(kernels, MatRef::new(all, units + inputs).columns(0..wanted))
        });
        let of_group = |group: &Group| {
            kernels.vectorised(
                #[inline(always)]
                || backward_group(kernels, sizes, group, MatRef::new(gradient, units), &weights),
            )
        };
        let found = groups.par_iter().with_max_len(1).map(of_group);
        let ((of_weights, of_bias), of_inputs): ((Vec<_>, Vec<_>), Vec<_>) = found.collect();
        self.weights.add_gradient(|total| add_in_order(kernels, &of_weights, total));
        self.bias.add_gradient(|total| add_in_order(kernels, &of_bias, total));
        let mut passed = vec![0.0; rows? * inputs];
        for (group, of_group) in groups.iter().zip(of_inputs) {
            let steps = (0..group.spans[0].len()).rev();
            let rows = steps.flat_map(|step| {
                group.spans[..group.running(step)].iter().map(move |span| span.start + step)
            });
            for (row, of_row) in rows.zip(of_group.chunks_exact(inputs)) {
                passed[row * inputs..][..inputs].copy_from_slice(of_row);
            }
        }
        Some(self.engine.matrix(passed, inputs))
    }

    fn plain(&self, x: &Tensor<2>, sequences: &Sequences, units: usize) -> Tensor<2> {
        let [weights, bias] = [&self.weights, &self.bias].map(|part| part.leaf(x.is_autodiff()));
        let (engine, spans, weights) = (&self.engine, sequences.spans(), weights.transpose());
        let [mut state, mut cell, mut mean] =
            [(); 3].map(|()| engine.matrix(vec![0.0; spans.len() * units], units));
        for step in 0..spans.iter().map(Range::len).max().unwrap_or(0) {
            let rows = spans.iter().map(|span| (span.start + step).min(span.end - 1));
            let joined = Tensor::cat(vec![state, engine.rows_of(x.clone(), rows)], 1);
            let sums = joined.matmul(weights.clone()) + bias.clone();
            let [input, forget, new, output] =
                [0, 1, 2, 3].map(|gate| sums.clone().narrow(1, gate * units, units));
            cell = sigmoid(forget) * cell + sigmoid(input) * new.tanh();
            state = sigmoid(output) * cell.clone().tanh();
            let shares = spans.iter().map(|span| f32::from(step < span.len()) / span.len() as f32);
            mean = mean + state.clone() * engine.matrix(shares.collect(), 1);
        }
        mean
    }
}

/// Gives the sum of each sequence's states.
#[inline(always)]
fn forward_group(
    kernels: Kernels,
    Sizes { units, joined: width, .. }: Sizes,
    group: &mut Group,
    x: MatRef<f32>,
    weights: &Packed,
    bias: &[f32],
    is_tracked: bool,
) -> Vec<f32> {
    let count = group.spans.len();
    let (mut joined, mut sums) = (vec![0; count * width], vec![0.0; count * GATES * units]);
    let [mut cells, mut totals] = [(); 2].map(|()| vec![0.0; count * units]);
    let mut slopes = vec![0; SLOPES * units];
    if is_tracked {
        let rows: usize = group.spans.iter().map(Range::len).sum();
        group.joined.reserve_exact(rows * width);
        group.slopes.reserve_exact(rows * SLOPES * units);
    }
    for step in 0..group.spans[0].len() {
        let joined = &mut joined[..group.running(step) * width];
        for (joined, span) in joined.chunks_exact_mut(width).zip(&group.spans) {
            round_into(x.row(span.start + step), &mut joined[units..]);
        }
        if is_tracked {
            group.joined.extend_from_slice(joined);
        }
        let out = Output::set(&mut sums, GATES * units);
        kernels.multiply(MatRef::new(joined, width), &weights.panels, out);
        for (place, joined) in joined.chunks_exact_mut(width).enumerate() {
            let sums = &mut sums[place * GATES * units..][..GATES * units];
            let range = place * units..(place + 1) * units;
            activate_gates(sums, bias);
            cell_forward(sums, &mut cells[range.clone()], &mut totals[range], joined, &mut slopes);
            if is_tracked {
                group.slopes.extend_from_slice(&slopes);
            }
        }
    }
    totals
}

#[inline(always)]
fn activate_gates(sums: &mut [f32], bias: &[f32]) {
    let units = sums.len() / GATES;
    for (gate, (sums, bias)) in
        sums.chunks_exact_mut(units).zip(bias.chunks_exact(units)).enumerate()
    {
        match gate {
            2 => sums.iter_mut().zip(bias).for_each(|(sum, bias)| *sum = math::tanh(*sum + bias)),
            _ => {
                sums.iter_mut().zip(bias).for_each(|(sum, bias)| *sum = math::sigmoid(*sum + bias))
            }
        }
    }
}

/// The units that are worked on together. A fixed number lets the compiler keep them in one vector.
const LANES: usize = 16;

#[inline(always)]
fn lanes<T>(values: &[T], first: usize) -> &[T; LANES] {
    values[first..].first_chunk().expect("the units are a multiple of the lanes")
}

/// The same lanes of each of several rows.
#[inline(always)]
fn across<T, const ROWS: usize>(values: &[T], units: usize, first: usize) -> [&[T; LANES]; ROWS] {
    let mut rows = [lanes(values, first); ROWS];
    rows.iter_mut()
        .enumerate()
        .for_each(|(place, row)| *row = lanes(values, place * units + first));
    rows
}

#[inline(always)]
fn cell_forward(
    gates: &[f32],
    cells: &mut [f32],
    totals: &mut [f32],
    state: &mut [Bf16],
    slopes: &mut [Bf16],
) {
    let units = cells.len();
    for first in (0..units).step_by(LANES) {
        let [input, forget, new, output] = across(gates, units, first);
        let (before, mut cell, mut shown) = (*lanes(cells, first), [0.0; LANES], [0.0; LANES]);
        let mut kept = [[0; LANES]; SLOPES];
        for lane in 0..LANES {
            let (input, forget, new, output) = (input[lane], forget[lane], new[lane], output[lane]);
            cell[lane] = forget * before[lane] + input * new;
            let squashed = math::tanh(cell[lane]);
            shown[lane] = output * squashed;
            kept[0][lane] = (new * input * (1.0 - input)).to_bf16();
            kept[1][lane] = (before[lane] * forget * (1.0 - forget)).to_bf16();
            kept[2][lane] = (input * (1.0 - new * new)).to_bf16();
            kept[3][lane] = (shown[lane] * (1.0 - output)).to_bf16();
            kept[4][lane] = (output * (1.0 - squashed * squashed)).to_bf16();
            // A forget gate near 1 would be rounded to 1.
            kept[5][lane] = (1.0 - forget).to_bf16();
        }
        cells[first..][..LANES].copy_from_slice(&cell);
        math::add(&shown, &mut totals[first..][..LANES]);
        round_into(&shown, &mut state[first..][..LANES]);
        for (place, kept) in kept.iter().enumerate() {
            slopes[place * units + first..][..LANES].copy_from_slice(kept);
        }
    }
}

/// Gives the gradients of the weights and the bias, and of the inputs from the last step back.
#[inline(always)]
fn backward_group(
    kernels: Kernels,
    Sizes { units, inputs, joined: width }: Sizes,
    group: &Group,
    gradient: MatRef<f32>,
    weights: &Packed,
) -> ((Vec<f32>, Vec<f32>), Vec<f32>) {
    let (count, gates, wanted) = (group.spans.len(), GATES * units, weights.columns);
    let (mut of_weights, mut of_bias) = (vec![0.0; gates * (units + inputs)], vec![0.0; gates]);
    let (mut of_joined, mut of_cells) = (vec![0.0; count * wanted], vec![0.0; count * units]);
    let (joined, slopes) =
        (MatRef::new(&group.joined, width), MatRef::new(&group.slopes, SLOPES * units));
    // It is filled from its end, so that its rows are in the order of `joined`.
    let (room, mut of_inputs) = (ROWS_HELD + count, Vec::new());
    let (mut errors, mut row, mut held) = (vec![0; room * gates], joined.rows, 0);
    for step in (0..group.spans[0].len()).rev() {
        let running = group.running(step);
        (row, held) = (row - running, held + running);
        let errors = &mut errors[(room - held) * gates..];
        for (place, errors) in errors.chunks_exact_mut(gates).take(running).enumerate() {
            let (of_mean, share) =
                (gradient.row(group.places[place]), 1.0 / group.spans[place].len() as f32);
            let of_state = &mut of_joined[place * wanted..][..units];
            of_state.iter_mut().zip(of_mean).for_each(|(total, of_mean)| *total += share * of_mean);
            let of_cell = &mut of_cells[place * units..][..units];
            cell_backward(slopes.row(row + place), of_state, of_cell, errors, &mut of_bias);
        }
        let errors = MatRef::new(errors, gates);
        let out = Output::set(&mut of_joined, wanted);
        kernels.multiply(errors.rows(0..running), &weights.panels, out);
        for of_joined in of_joined.chunks_exact(wanted).take(running) {
            of_inputs.extend_from_slice(&of_joined[units..]);
        }
        if held >= ROWS_HELD || step == 0 {
            let joined = joined.rows(row..row + held).columns(0..units + inputs);
            add_products(kernels, errors, joined, &mut of_weights);
            held = 0;
        }
    }
    ((of_weights, of_bias), of_inputs)
}

#[inline(always)]
fn cell_backward(
    slopes: &[Bf16],
    of_state: &[f32],
    of_cell: &mut [f32],
    errors: &mut [Bf16],
    of_bias: &mut [f32],
) {
    let units = of_state.len();
    for first in (0..units).step_by(LANES) {
        let slopes: [_; SLOPES] = across(slopes, units, first);
        let (of_state, mut carried) = (lanes(of_state, first), *lanes(of_cell, first));
        let mut of_gates = [[0.0; LANES]; GATES];
        for lane in 0..LANES {
            let slope = |place: usize| widened(slopes[place][lane]);
            let cell = carried[lane] + of_state[lane] * slope(4);
            of_gates[0][lane] = cell * slope(0);
            of_gates[1][lane] = cell * slope(1);
            of_gates[2][lane] = cell * slope(2);
            of_gates[3][lane] = of_state[lane] * slope(3);
            carried[lane] = cell - cell * slope(5);
        }
        of_cell[first..][..LANES].copy_from_slice(&carried);
        for (gate, of_gate) in of_gates.iter().enumerate() {
            round_into(of_gate, &mut errors[gate * units + first..][..LANES]);
            math::add(of_gate, &mut of_bias[gate * units + first..][..LANES]);
        }
    }
}
