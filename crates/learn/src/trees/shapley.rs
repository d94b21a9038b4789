//! Exact Shapley values of trees, where an unknown input follows the training rows (Lundberg et al. 2020).
//!
//! A leaf is a product with a factor for each input on its path: whether the row goes that way if the
//! input is known, and the share of training rows that did if not. An input's Shapley value is the
//! integral of its slope along the line from none known to all (Owen 1972), and that is a polynomial,
//! which Gauss's rule integrates exactly.

use rayon::prelude::*;

use super::tree::{Node, Test, Tree};
use crate::Matrix;

/// All that a path asks of one input.
#[derive(Clone)]
struct Condition {
    column: usize,
    /// Each test, and whether the path goes right there.
    turns: Vec<(Test, bool)>,
    share: f64,
}

struct Leaf {
    value: f64,
    conditions: Vec<Condition>,
}

fn nodes_of(tree: &Tree) -> Vec<Node> {
    match tree {
        Tree::Nodes(nodes) => nodes.clone(),
        Tree::Oblivious { tests, values, rows } => {
            let splits = (1..values.len())
                .map(|place| Node::Split(tests[place.ilog2() as usize], 2 * place as u32 - 1));
            let leaf =
                |place: usize| Node::Leaf(values[place], rows.get(place).copied().unwrap_or(0));
            splits.chain((0..values.len()).map(leaf)).collect()
        }
    }
}

fn leaves_of(tree: &Tree, worth: impl Fn(f64) -> f64) -> Vec<Leaf> {
    let nodes = nodes_of(tree);
    let mut rows = vec![0.0; nodes.len()];
    for (place, node) in nodes.iter().enumerate().rev() {
        rows[place] = match *node {
            Node::Leaf(_, rows) => rows.into(),
            Node::Split(_, left) => rows[left as usize] + rows[left as usize + 1],
        };
    }
    let (mut leaves, mut open) = (Vec::new(), vec![(0, Vec::<Condition>::new())]);
    // Only a damaged tree, with a node under two parents, could take more steps than this.
    for _ in 0..nodes.len() {
        let Some((place, conditions)) = open.pop() else { break };
        let (test, left) = match nodes[place] {
            Node::Split(test, left) => (test, left as usize),
            Node::Leaf(value, _) => {
                leaves.push(Leaf { value: worth(value), conditions });
                continue;
            }
        };
        for child in [left, left + 1] {
            let (mut conditions, column) = (conditions.clone(), test.column as usize);
            let earlier = conditions.iter().position(|earlier| earlier.column == column);
            let condition = match earlier {
                Some(earlier) => &mut conditions[earlier],
                None => conditions.push_mut(Condition { column, turns: Vec::new(), share: 1.0 }),
            };
            condition.turns.push((test, child > left));
            condition.share *= if rows[place] > 0.0 { rows[child] / rows[place] } else { 0.5 };
            open.push((child, conditions));
        }
    }
    leaves.retain(|leaf| leaf.value != 0.0);
    leaves
}

/// The places and weights on 0 to 1 that are exact for a polynomial of up to twice this many terms.
fn gauss_rule(count: usize) -> Vec<(f64, f64)> {
    let point = |place: usize| {
        let (mut x, mut slope) =
            ((std::f64::consts::PI * (place as f64 + 0.75) / (count as f64 + 0.5)).cos(), 1.0);
        for _ in 0..8 {
            let (value, lower) =
                (1..=count).map(|n| n as f64).fold((1.0, 0.0), |(value, lower), n| {
                    (((2.0 * n - 1.0) * x * value - (n - 1.0) * lower) / n, value)
                });
            slope = count as f64 * (x * value - lower) / (x * x - 1.0);
            x -= value / slope;
        }
        ((1.0 + x) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
    };
    (0..count).map(point).collect()
}

/// The mean of a sum of trees over their training rows, and for each row of `x` what each input adds to
/// that. Each tree comes with what its leaves' values are worth.
pub(crate) fn shapley_values<'a, W: Fn(f64) -> f64>(
    trees: impl Iterator<Item = (&'a Tree, W)>,
    x: &Matrix,
) -> (f64, Matrix) {
    let leaves: Vec<Leaf> = trees.flat_map(|(tree, worth)| leaves_of(tree, worth)).collect();
    let deepest = leaves.iter().map(|leaf| leaf.conditions.len()).max().unwrap_or(0);
    let rules: Vec<_> = (0..=deepest.div_ceil(2)).map(gauss_rule).collect();
    let of_row = |row: usize| {
        let (values, mut added, mut rises) =
            (Vec::from_iter(x.row(row)), vec![0.0; x.width()], Vec::new());
        for Leaf { value, conditions } in &leaves {
            let is_met = |Condition { column, turns, .. }: &Condition| {
                turns.iter().all(|(test, right)| test.sends_right(values[*column]) == *right)
            };
            rises.clear();
            rises.extend(conditions.iter().map(|input| f64::from(is_met(input)) - input.share));
            for &(known, weight) in &rules[conditions.len().div_ceil(2)] {
                let factors =
                    conditions.iter().zip(&rises).map(|(input, rise)| input.share + known * rise);
                let whole = value * weight * factors.clone().product::<f64>();
                for ((input, rise), factor) in
                    conditions.iter().zip(&rises).zip(factors).filter(|_| whole != 0.0)
                {
                    added[input.column] += whole * rise / factor;
                }
            }
        }
        added
    };
    let rows: Vec<Vec<f64>> = (0..x.rows()).into_par_iter().map(of_row).collect();
    let reached = |leaf: &Leaf| leaf.conditions.iter().fold(leaf.value, |part, c| part * c.share);
    let mean = leaves.iter().map(reached).sum();
    (mean, Matrix::from_rows(&rows, x.width()))
}
