//! The fused products of a linear layer: forwards, and for the gradient of its weights.

use std::ops::Range;

use rayon::prelude::*;

use super::taps::{OUTSIDE, Taps};
use super::{Activation, BLOCK, Dropout, side_by_side};
use crate::kernels::{
    Grid, Half, Halve, Halves, Kernels, Out, PANEL, Packed, TILE, Unwritten, halve_into, math,
};

/// With few rows, a thread takes at least this many weights.
const LEAST_SHARE: usize = 1 << 16;
/// A gradient of up to this many weights stays in one thread's cache.
const SMALL_LAYER: usize = 200_000;
/// The rows whose products are summed in registers, for a small layer and for a large one.
const SUMMED_TOGETHER: [usize; 2] = [256, 1024];
/// A thread takes this many outputs of a large gradient: whole tiles, and whole squares to transpose.
const OUTPUTS_TOGETHER: usize = 8 * TILE;

/// The rows that are multiplied.
#[derive(Clone, Copy)]
pub(super) enum Left<'a> {
    Floats(Grid<'a, f32>),
    Halves(Grid<'a, Half>),
    /// Each is its taps' rows, end to end.
    Gathered(Grid<'a, Half>, &'a Taps),
}

impl<'a> Left<'a> {
    pub fn of(grid: Grid<'a, Half>, taps: Option<&'a Taps>) -> Self {
        taps.map_or(Self::Halves(grid), |taps| Self::Gathered(grid, taps))
    }

    fn shape(self) -> [usize; 2] {
        match self {
            Self::Floats(Grid { rows, width, .. }) | Self::Halves(Grid { rows, width, .. }) => {
                [rows, width]
            }
            Self::Gathered(grid, taps) => [taps.outputs(), taps.size * grid.width],
        }
    }

    fn block(self, kernels: Kernels, rows: Range<usize>, spare: &'a mut Halves) -> Grid<'a, Half> {
        let (grid, taps) = match self {
            Self::Floats(grid) => return kernels.halved(grid.rows(rows), spare),
            Self::Halves(grid) => return grid.rows(rows),
            Self::Gathered(grid, taps) => (grid, taps),
        };
        let windows = spare.reshaped(rows.len(), self.shape()[1]).zip(rows);
        kernels.vectorised(
            #[inline(always)]
            || {
                for (window, row) in windows {
                    for (part, &tap) in window.chunks_exact_mut(grid.width).zip(taps.of(row)) {
                        match tap {
                            OUTSIDE => part.fill(0),
                            row => copy_short(grid.row(row as usize), part),
                        }
                    }
                }
            },
        );
        spare.grid()
    }
}

/// A call to copy so few values would take longer than the copy.
#[inline(always)]
fn copy_short(from: &[Half], to: &mut [Half]) {
    const WIDE: usize = 64;
    const NARROW: usize = 8;
    let last = from.len().wrapping_sub(NARROW);
    match from.len() {
        1 => to[0] = from[0],
        WIDE => to[..WIDE].copy_from_slice(&from[..WIDE]),
        length if length == 2 * WIDE => to[..2 * WIDE].copy_from_slice(&from[..2 * WIDE]),
        length if (NARROW..=2 * NARROW).contains(&length) => {
            to[..NARROW].copy_from_slice(&from[..NARROW]);
            to[last..][..NARROW].copy_from_slice(&from[last..][..NARROW]);
        }
        _ => to.copy_from_slice(from),
    }
}

pub(super) fn halved(kernels: Kernels, values: &[f32]) -> Vec<Half> {
    let mut halves = Unwritten::new(values.len());
    halves.blocks(LEAST_SHARE).zip(values.par_chunks(LEAST_SHARE)).for_each(|(halves, values)| {
        kernels.vectorised(
            #[inline(always)]
            || halve_into(values, halves),
        );
    });
    halves.written()
}

#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    pub kernels: Kernels,
    pub weights: &'a Packed,
    /// Empty where there is none.
    pub bias: &'a [f32],
    pub activation: Option<Activation>,
    pub dropout: Dropout,
    /// Empty where nothing is added.
    pub added: &'a [f32],
    pub keeps_slopes: bool,
}

impl<'a> Product<'a> {
    pub fn bare(kernels: Kernels, weights: &'a Packed) -> Self {
        let (activation, dropout) = (None, Dropout::NONE);
        Self { kernels, weights, bias: &[], activation, dropout, added: &[], keeps_slopes: false }
    }

    /// The result, and if they are kept, the slope of each value against its bare product.
    pub fn of(&self, left: Left) -> (Vec<f32>, Vec<Half>) {
        let (Packed { panels, depth, columns }, [rows, width]) = (self.weights, left.shape());
        assert_eq!(width, *depth);
        // With few rows the time goes in reading weights, so threads share those out instead.
        if rows <= 2 * BLOCK {
            let (mut spare, mut blocks) =
                (Halves::default(), vec![0.0; panels.len() * rows * PANEL]);
            let left = left.block(self.kernels, 0..rows, &mut spare);
            let shares = blocks.par_chunks_mut(rows * PANEL).zip(panels.par_chunks(1));
            shares.with_min_len(LEAST_SHARE / (depth * PANEL)).for_each(|(block, panel)| {
                self.kernels.multiply(left, panel, Out::over(block, PANEL));
            });
            let mut out = side_by_side(&blocks, rows, PANEL, *columns);
            let mut slopes = vec![0; if self.keeps_slopes { out.len() } else { 0 }];
            self.finish(&mut out, &mut slopes, 0);
            return (out, slopes);
        }
        // Threads get equal numbers of blocks, which are as near equal as whole tiles allow.
        let blocks = (rows / BLOCK).next_multiple_of(rayon::current_num_threads());
        let each = rows.div_ceil(blocks).next_multiple_of(2);
        let block = |spare: &mut Halves, place: usize, out: &mut [f32], slopes: &mut [Half]| {
            let rows = place * each..rows.min((place + 1) * each);
            let left = left.block(self.kernels, rows, spare);
            self.kernels.multiply(left, panels, Out::over(out, *columns));
            self.finish(out, slopes, place * each * columns);
        };
        let mut out = Unwritten::new(rows * columns);
        let mut slopes = Unwritten::new(if self.keeps_slopes { rows * columns } else { 0 });
        let outs = out.blocks(each * columns).enumerate();
        match self.keeps_slopes {
            true => outs
                .zip(slopes.blocks(each * columns))
                .for_each_init(Halves::default, |spare, ((place, out), slopes)| {
                    block(spare, place, out, slopes)
                }),
            false => outs.for_each_init(Halves::default, |spare, (place, out)| {
                block(spare, place, out, &mut []);
            }),
        }
        (out.written(), slopes.written())
    }

    /// `first` is the place of `out`'s first value in the whole result.
    fn finish(&self, out: &mut [f32], slopes: &mut [Half], first: usize) {
        if self.bias.is_empty() {
            return;
        }
        let dropout = self.dropout.after(first);
        self.kernels.vectorised(
            #[inline(always)]
            || {
                // Each arm is a loop of its own, with no choice left inside it.
                macro_rules! each {
                    (|$x:pat_param, $place:pat_param| $value_and_slope:expr) => {
                        self.each(
                            out,
                            slopes,
                            #[inline(always)]
                            |$x, $place| $value_and_slope,
                        )
                    };
                }
                match self.activation {
                    Some(Activation::Gelu) => each!(|x, _| Activation::Gelu.at(x)),
                    Some(Activation::GeluByTanh) => each!(|x, _| Activation::GeluByTanh.at(x)),
                    Some(Activation::Relu) => each!(|x, _| Activation::Relu.at(x)),
                    Some(Activation::Tanh) => each!(|x, _| Activation::Tanh.at(x)),
                    None if dropout.is_on() => {
                        each!(|x, place| (x * dropout.factor(place), dropout.factor(place)));
                    }
                    None => each!(|x, _| (x, 1.0)),
                }
                math::add(self.added.get(first..).unwrap_or_default(), out);
            },
        );
    }

    #[inline(always)]
    fn each(&self, out: &mut [f32], slopes: &mut [Half], at: impl Fn(f32, u32) -> (f32, f32)) {
        let width = self.bias.len();
        for (row, first) in out.chunks_exact_mut(width).zip((0..).step_by(width)) {
            let place = |column: usize| (first + column) as u32;
            let Some(slopes) = slopes.get_mut(first..first + width) else {
                for (column, (value, bias)) in row.iter_mut().zip(self.bias).enumerate() {
                    *value = at(*value + bias, place(column)).0;
                }
                continue;
            };
            for (column, ((value, bias), kept)) in
                row.iter_mut().zip(self.bias).zip(slopes).enumerate()
            {
                let slope;
                (*value, slope) = at(*value + bias, place(column));
                *kept = slope.half();
            }
        }
    }
}

/// Adds to `gradient`, which has a row for each of `errors`' columns, each row of `errors` times
/// its row of `inputs`. The order of the sums does not depend on threads.
pub(super) fn add_weight_gradient(
    kernels: Kernels,
    errors: Grid<Half>,
    inputs: Left,
    gradient: &mut [f32],
) {
    let ([rows, width], is_small) = (inputs.shape(), gradient.len() <= SMALL_LAYER);
    let add = |rows: Range<usize>, gradient: &mut [f32]| {
        let parts = rows.len().div_ceil(SUMMED_TOGETHER[usize::from(!is_small)]);
        let (each, mut spare) = (rows.len().div_ceil(parts), Halves::default());
        for first in rows.clone().step_by(each) {
            let rows = first..rows.end.min(first + each);
            let inputs = inputs.block(kernels, rows.clone(), &mut spare).columns(0..width);
            add_products(kernels, errors.rows(rows), inputs, gradient);
        }
    };
    let stretches = (rows / SUMMED_TOGETHER[0]).min(16) & !1;
    if !is_small || stretches == 0 {
        return add(0..rows, gradient);
    }
    let of_stretch = |place: usize| {
        let mut own = vec![0.0; gradient.len()];
        add(place * rows / stretches..(place + 1) * rows / stretches, &mut own);
        own
    };
    let parts: Vec<_> = (0..stretches).into_par_iter().map(of_stretch).collect();
    add_in_order(kernels, &parts, gradient);
}

/// The same for a few rows.
pub(super) fn add_products(
    kernels: Kernels,
    errors: Grid<Half>,
    inputs: Grid<Half>,
    gradient: &mut [f32],
) {
    let (right, width) = (Packed::of_rows(kernels, inputs), inputs.width);
    let add = |spare: &mut Halves, errors: Grid<Half>, gradient: &mut [f32]| {
        let left = kernels.transposed(errors, spare);
        kernels.multiply(left, &right.panels, Out::onto(gradient, width));
    };
    if gradient.len() <= SMALL_LAYER && errors.rows <= SUMMED_TOGETHER[0] {
        return add(&mut Halves::default(), errors, gradient);
    }
    let each = OUTPUTS_TOGETHER * if errors.width >= 16 * PANEL { 2 } else { 1 };
    gradient.par_chunks_mut(each * width).enumerate().for_each_init(
        Halves::default,
        |spare, (place, gradient)| {
            add(spare, errors.columns(place * each..(place + 1) * each), gradient);
        },
    );
}

/// Adds each of `parts` to `total`.
pub(super) fn add_in_order(kernels: Kernels, parts: &[Vec<f32>], total: &mut [f32]) {
    const SHARE: usize = LEAST_SHARE / 8;
    total.par_chunks_mut(SHARE).enumerate().for_each(|(place, total)| {
        kernels.vectorised(
            #[inline(always)]
            || parts.iter().for_each(|part| math::add(&part[place * SHARE..], total)),
        );
    });
}
