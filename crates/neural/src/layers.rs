//! The layers of a transformer, which every model shares.

use burn::tensor::Tensor;
use rayon::prelude::*;

use crate::checkpoint::Checkpoint;
use crate::engine::Engine;
use crate::error::{NeuralError, Result};
use crate::ops::{Linear, Memory, Norm, Then, attend};

const MOST_LAYERS: usize = 256;

/// A stack's sizes, and the names under which a checkpoint keeps each layer's parts.
pub(crate) struct Plan<'a> {
    pub prefix: &'a str,
    pub layers: usize,
    pub width: usize,
    pub heads: usize,
    pub inner_width: usize,
    /// Whether each part normalises its input, and not its output.
    pub norm_first: bool,
    /// The attention, and its normalisation.
    pub attention: [&'a str; 2],
    /// The widening product, the narrowing one, and their normalisation.
    pub feed_forward: [&'a str; 3],
}

impl Plan<'_> {
    /// Loads each layer from its prefix.
    pub fn load_each<T: Send>(&self, load: impl Fn(&str) -> Result<T> + Sync) -> Result<Vec<T>> {
        if !(1..=MOST_LAYERS).contains(&self.layers)
            || self.width.checked_rem(self.heads) != Some(0)
        {
            return Err(NeuralError::in_file(
                "config.json".as_ref(),
                "its layers, heads and width do not fit together",
            ));
        }
        (0..self.layers)
            .into_par_iter()
            .map(|layer| load(&format!("{}.layers.{layer}", self.prefix)))
            .collect()
    }
}

/// A part's normalisation, and its place before or after the part.
struct Residual {
    norm: Norm,
    norm_first: bool,
}

impl Residual {
    /// `part` adds `x` to its result as it stores it.
    fn around(&self, x: &Tensor<2>, part: impl FnOnce(&Tensor<2>, Then) -> Tensor<2>) -> Tensor<2> {
        match self.norm_first {
            true => part(&self.norm.apply(x), Then::Add(x)),
            false => self.norm.apply(&part(x, Then::Add(x))),
        }
    }
}

pub(crate) struct Attention {
    engine: Engine,
    heads: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    residual: Residual,
}

impl Attention {
    pub fn load(
        checkpoint: &Checkpoint,
        layer: &str,
        [name, norm]: [&str; 2],
        plan: &Plan,
    ) -> Result<Self> {
        let linear = |part: &str| {
            checkpoint.linear(&format!("{layer}.{name}.{part}_proj"), plan.width, plan.width)
        };
        Ok(Self {
            engine: checkpoint.engine.clone(),
            heads: plan.heads,
            query: linear("q")?,
            key: linear("k")?,
            value: linear("v")?,
            output: linear("out")?,
            residual: Residual {
                norm: checkpoint.norm(&format!("{layer}.{norm}"), plan.width)?,
                norm_first: plan.norm_first,
            },
        })
    }

    pub fn empty_memory(&self) -> Memory {
        Memory::new(self.heads)
    }

    /// Divides the rows evenly among the memories, and adds them.
    fn remember(&self, x: &Tensor<2>, memories: &mut [&mut Memory]) {
        let [keys, values] = [&self.key, &self.value].map(|linear| linear.apply(x, Then::Nothing));
        let each = x.dims()[0] / memories.len();
        for (place, memory) in memories.iter_mut().enumerate() {
            let [keys, values] =
                [&keys, &values].map(|all| all.clone().narrow(0, place * each, each));
            memory.extend(&self.engine, &keys, &values);
        }
    }

    pub fn memory_of(&self, x: &Tensor<2>) -> Memory {
        let mut memory = self.empty_memory();
        self.remember(x, &mut [&mut memory]);
        memory
    }

    /// Adds the rows to their sequences' memories, and lets them attend to all of those.
    pub fn to_self(&self, x: &Tensor<2>, memories: &mut [&mut Memory]) -> Tensor<2> {
        self.residual.around(x, |x, then| {
            self.remember(x, memories);
            let memories: Vec<&Memory> = memories.iter().map(|memory| &**memory).collect();
            let (mixed, _) =
                attend(&self.engine, &self.query.apply(x, Then::Nothing), &memories, &[]);
            self.output.apply(&mixed, then)
        })
    }

    /// Lets the rows attend to other sequences. Also gives the weights of the `watched` heads.
    pub fn to_others(
        &self,
        x: &Tensor<2>,
        memories: &[&Memory],
        watched: &[usize],
    ) -> (Tensor<2>, Vec<Vec<Vec<f32>>>) {
        let mut seen = Vec::new();
        let out = self.residual.around(x, |x, then| {
            let mixed;
            (mixed, seen) =
                attend(&self.engine, &self.query.apply(x, Then::Nothing), memories, watched);
            self.output.apply(&mixed, then)
        });
        (out, seen)
    }
}

pub(crate) struct FeedForward {
    widen: Linear,
    narrow: Linear,
    residual: Residual,
}

impl FeedForward {
    pub fn apply(&self, x: &Tensor<2>) -> Tensor<2> {
        self.residual.around(x, |x, then| self.narrow.apply(&self.widen.apply(x, Then::Gelu), then))
    }
}

pub(crate) struct Block {
    pub attention: Attention,
    pub feed_forward: FeedForward,
}

impl Block {
    pub fn load(checkpoint: &Checkpoint, layer: &str, plan: &Plan) -> Result<Self> {
        let [widen, narrow, norm] = plan.feed_forward.map(|name| format!("{layer}.{name}"));
        let feed_forward = FeedForward {
            widen: checkpoint.linear(&widen, plan.width, plan.inner_width)?,
            narrow: checkpoint.linear(&narrow, plan.inner_width, plan.width)?,
            residual: Residual {
                norm: checkpoint.norm(&norm, plan.width)?,
                norm_first: plan.norm_first,
            },
        };
        Ok(Self {
            attention: Attention::load(checkpoint, layer, plan.attention, plan)?,
            feed_forward,
        })
    }
}

/// Blocks in which every row attends to every other.
pub(crate) struct Encoder(Vec<Block>);

impl Encoder {
    pub fn load(checkpoint: &Checkpoint, plan: &Plan) -> Result<Self> {
        plan.load_each(|layer| Block::load(checkpoint, layer, plan)).map(Self)
    }

    pub fn apply(&self, x: Tensor<2>) -> Tensor<2> {
        let through = |x, Block { attention, feed_forward }: &Block| {
            feed_forward.apply(&attention.to_self(&x, &mut [&mut attention.empty_memory()]))
        };
        self.0.iter().fold(x, through)
    }
}

/// The rows, with rows of zeros before and after.
pub(crate) fn padded(engine: &Engine, x: Tensor<2>, before: usize, after: usize) -> Tensor<2> {
    let width = x.dims()[1];
    let zeros = |rows: usize| (rows > 0).then(|| engine.matrix(vec![0.0; rows * width], width));
    Tensor::cat([zeros(before), Some(x), zeros(after)].into_iter().flatten().collect(), 0)
}
