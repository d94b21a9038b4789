//! Grows a tree node by node, always splitting the leaf that gains most. Without a limit on
//! leaves the order makes no difference, so this is also growth level by level.

use std::ops::Range;

use super::tree::{Node, Test, Tree};

#[derive(Clone, Copy, Debug)]
pub(crate) struct TreeShape {
    pub depth: usize,
    pub leaves: usize,
    /// The fewest rows in a leaf.
    pub min_rows: usize,
}

/// The best way found to split one node.
pub(crate) struct Split<Memo> {
    pub column: usize,
    pub threshold: f64,
    /// `None` where the node had no missing value to learn from.
    pub missing_left: Option<bool>,
    pub gain: f64,
    /// Whatever the splitter wants back when it splits this node.
    pub memo: Memo,
}

pub(crate) trait Splitter {
    type Memo;

    /// Searches two sibling nodes, or the root and an empty one. Those not `wanted` give `None`.
    fn search(
        &mut self,
        rows: [&[u32]; 2],
        wanted: [bool; 2],
        parent: Option<Self::Memo>,
    ) -> [Option<Split<Self::Memo>>; 2];

    /// Says for each row whether the split sends it right.
    fn side_of(&self, split: &Split<Self::Memo>) -> impl Fn(u32) -> bool + Sync;
}

/// A tree whose leaves have no values yet.
pub(crate) struct Grown {
    nodes: Vec<Node>,
    /// Each leaf's node, and where its rows now lie in the list that it was grown from.
    leaves: Vec<(usize, Range<usize>)>,
    /// The column and gain of each split.
    pub gains: Vec<(usize, f64)>,
}

impl Grown {
    /// Gives each leaf the value of its rows. `rows` is the list that the tree was grown from.
    pub fn with_values(mut self, rows: &[u32], mut value: impl FnMut(&[u32]) -> f64) -> Tree {
        for (node, range) in self.leaves {
            self.nodes[node] = Node::Leaf(value(&rows[range.clone()]), range.len() as u32);
        }
        Tree::Nodes(self.nodes)
    }
}

struct OpenLeaf<Memo> {
    node: usize,
    rows: Range<usize>,
    depth: usize,
    split: Split<Memo>,
}

/// Grows a tree on `rows`, and reorders them so that each leaf's lie together.
pub(crate) fn grow<S: Splitter>(splitter: &mut S, shape: TreeShape, rows: &mut [u32]) -> Grown {
    let unvalued = Node::Leaf(0.0, 0);
    let (nodes, leaves, gains) =
        (Vec::with_capacity(16), Vec::with_capacity(8), Vec::with_capacity(8));
    let mut grown = Grown { nodes, leaves, gains };
    grown.nodes.push(unvalued);
    let mut open: Vec<OpenLeaf<S::Memo>> = Vec::new();
    let mut spare = vec![0; rows.len()];
    let (mut first_node, mut ranges, mut depth, mut memo) = (0, [0..rows.len(), 0..0], 0, None);
    loop {
        let has_room = grown.gains.len() + 1 < shape.leaves;
        let may_split = has_room && depth < shape.depth;
        let wanted = ranges.clone().map(|range| may_split && range.len() >= 2 * shape.min_rows);
        let splits = match wanted {
            [false, false] => [None, None],
            _ => splitter.search(ranges.clone().map(|range| &rows[range]), wanted, memo),
        };
        for ((node, rows), split) in (first_node..grown.nodes.len()).zip(ranges).zip(splits) {
            match split {
                Some(split) => open.push(OpenLeaf { node, rows, depth, split }),
                None => grown.leaves.push((node, rows)),
            }
        }
        // Where order does not matter, the newest leaf keeps the fewest histograms alive.
        let next = match shape.leaves {
            usize::MAX => open.len().checked_sub(1),
            _ => (0..open.len()).min_by(|&a, &b| open[b].split.gain.total_cmp(&open[a].split.gain)),
        };
        let Some(leaf) = next.filter(|_| has_room).map(|place| open.remove(place)) else { break };

        let Split { column, threshold, missing_left, gain, .. } = leaf.split;
        let left =
            partition(&mut rows[leaf.rows.clone()], &mut spare, splitter.side_of(&leaf.split));
        let missing_left = missing_left.unwrap_or(2 * left > leaf.rows.len());
        first_node = grown.nodes.len();
        let test = Test { column: column as u32, threshold, missing_left };
        grown.nodes[leaf.node] = Node::Split(test, first_node as u32);
        grown.nodes.extend([unvalued; 2]);
        grown.gains.push((column, gain));
        let middle = leaf.rows.start + left;
        ranges = [leaf.rows.start..middle, middle..leaf.rows.end];
        (depth, memo) = (leaf.depth + 1, Some(leaf.split.memo));
    }
    grown.leaves.extend(open.into_iter().map(|leaf| (leaf.node, leaf.rows)));
    grown
}

/// Moves the rows that go left to the front, keeping their order, and counts them.
pub(super) fn partition(
    rows: &mut [u32],
    spare: &mut [u32],
    goes_right: impl Fn(u32) -> bool,
) -> usize {
    let (mut left, mut right) = (0, 0);
    // Writing to both sides and advancing one avoids a branch that cannot be predicted.
    for place in 0..rows.len() {
        let row = rows[place];
        let side = usize::from(goes_right(row));
        (rows[left], spare[right]) = (row, row);
        (left, right) = (left + 1 - side, right + side);
    }
    rows[left..].copy_from_slice(&spare[..right]);
    left
}
