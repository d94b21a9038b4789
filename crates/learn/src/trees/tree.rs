//! Fitted decision trees.

use serde::{Deserialize, Serialize};

use crate::Matrix;
use crate::anonymity::round_threshold;

pub(crate) const MOST_OBLIVIOUS_DEPTH: usize = 12;

/// Sends a row left where its value in `column` is at most `threshold`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Test {
    pub column: u32,
    pub threshold: f64,
    pub missing_left: bool,
}

/// Deeper than any tree of a useful size.
pub(super) const MOST_DEPTH: usize = 256;

impl Test {
    #[inline(always)]
    pub fn sends_right(&self, value: f64) -> bool {
        (value > self.threshold) | (value.is_nan() & !self.missing_left)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Node {
    /// A test and the place of its left child. The right child follows that one.
    Split(Test, u32),
    /// A value, and how many training rows reached it.
    Leaf(f64, u32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tree {
    /// The root comes first, and children after their parent.
    Nodes(Vec<Node>),
    /// One test per level. Their answers, the first as the highest bit, number the leaf.
    Oblivious { tests: Vec<Test>, values: Vec<f64>, rows: Vec<u32> },
}

impl Tree {
    #[inline]
    pub fn predict(&self, x: &Matrix, row: usize) -> f64 {
        let side = |test: &Test| usize::from(test.sends_right(x.get(row, test.column as usize)));
        match self {
            Self::Nodes(nodes) => {
                let mut place = 0;
                loop {
                    match &nodes[place] {
                        Node::Split(test, left) => place = *left as usize + side(test),
                        Node::Leaf(value, _) => return *value,
                    }
                }
            }
            Self::Oblivious { tests, values, .. } => {
                values[tests.iter().fold(0, |leaf, test| 2 * leaf + side(test))]
            }
        }
    }

    /// Moves each threshold clear of its column's sorted training values.
    pub fn round_thresholds(&mut self, columns: &[Vec<f64>]) {
        let round = |test: &mut Test| {
            test.threshold = round_threshold(test.threshold, &columns[test.column as usize]);
        };
        match self {
            Self::Nodes(nodes) => {
                for node in nodes {
                    if let Node::Split(test, _) = node {
                        round(test);
                    }
                }
            }
            Self::Oblivious { tests, .. } => tests.iter_mut().for_each(round),
        }
    }

    pub fn is_constant(&self) -> bool {
        match self {
            Self::Nodes(nodes) => nodes.len() == 1,
            Self::Oblivious { tests, .. } => tests.is_empty(),
        }
    }

    /// Whether `predict` ends, within bounds, for every row of this width.
    pub fn fits(&self, width: usize) -> bool {
        let reads_within = |test: &Test| (test.column as usize) < width;
        match self {
            Self::Nodes(nodes) => {
                // Explaining walks every path, so a node has one parent, and no path is too long.
                let mut depths = vec![0; nodes.len()];
                let is_sound = |(place, node): (usize, &Node)| {
                    let Node::Split(test, left) = node else { return true };
                    let (left, depth) = (*left as usize, depths[place] + 1);
                    reads_within(test)
                        && (place + 1..nodes.len() - 1).contains(&left)
                        && depth <= MOST_DEPTH
                        && depths[left..left + 2]
                            .iter_mut()
                            .all(|child| std::mem::replace(child, depth) == 0)
                };
                !nodes.is_empty() && nodes.iter().enumerate().all(is_sound)
            }
            Self::Oblivious { tests, values, .. } => {
                tests.len() <= MOST_OBLIVIOUS_DEPTH
                    && values.len() == 1 << tests.len()
                    && tests.iter().all(reads_within)
            }
        }
    }
}
