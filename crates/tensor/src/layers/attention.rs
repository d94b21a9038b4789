//! Attention with its products and its residual.

use burn::tensor::Tensor;

use super::plan::{AttentionNames, Plan, Residual};
use crate::engine::Engine;
use crate::error::Result;
use crate::maker::Maker;
use crate::ops::{Attending, Linear, Memory, Pass, Sequences, Then, attend};

/// What a batch's rows attend to.
#[derive(Clone, Copy)]
pub(super) enum Keys<'a> {
    Own,
    /// Their own, up to their place.
    Earlier,
    Of(&'a Tensor<2>, &'a Sequences),
}

pub(super) struct Attention {
    pub engine: Engine,
    pub heads: usize,
    dropout: f32,
    query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    pub residual: Residual,
}

impl Attention {
    pub fn load(maker: &Maker, layer: &str, names: AttentionNames, plan: &Plan) -> Result<Self> {
        let [query, key, value, output, norm] = names.map(|name| format!("{layer}.{name}"));
        let linear = |name: String| maker.linear(&name, plan.width, plan.width);
        Ok(Self {
            engine: maker.engine.clone(),
            heads: plan.heads,
            dropout: plan.attention_dropout,
            query: linear(query)?,
            key: linear(key)?,
            value: linear(value)?,
            output: linear(output)?,
            residual: plan.residual(maker, &norm)?,
        })
    }

    pub fn apply(&self, x: &Tensor<2>, own: &Sequences, keys: Keys, pass: &Pass) -> Tensor<2> {
        self.residual.around(x, pass, |x, then| {
            let (source, theirs) =
                if let Keys::Of(source, theirs) = keys { (source, theirs) } else { (x, own) };
            let attending = Attending {
                heads: self.heads,
                queries: own.clone(),
                keys: theirs.clone(),
                is_causal: matches!(keys, Keys::Earlier),
                dropout: pass.dropout(self.dropout),
            };
            let inputs = [(&self.query, x), (&self.key, source), (&self.value, source)]
                .map(|(linear, x)| linear.apply(x, Then::Nothing));
            self.output.apply(&attending.apply(&self.engine, inputs.each_ref()), then)
        })
    }

    /// Divides the rows evenly among the memories, and adds them.
    pub fn remember(&self, x: &Tensor<2>, memories: &mut [&mut Memory]) {
        let [keys, values] = [&self.key, &self.value].map(|linear| linear.apply(x, Then::Nothing));
        let each = x.dims()[0] / memories.len();
        for (place, memory) in memories.iter_mut().enumerate() {
            let [keys, values] =
                [&keys, &values].map(|all| all.clone().narrow(0, place * each, each));
            memory.extend(&self.engine, &keys, &values);
        }
    }

    /// Also gives the weights of the `watched` heads.
    pub fn recall(
        &self,
        x: &Tensor<2>,
        memories: &[&Memory],
        watched: &[usize],
        then: Then,
    ) -> (Tensor<2>, Gazes) {
        let queries = self.query.apply(x, Then::Nothing);
        let (mixed, seen) = attend(&self.engine, &queries, memories, watched);
        (self.output.apply(&mixed, then), seen)
    }
}

/// For each sequence and each watched head, its weight on each position.
pub(crate) type Gazes = Vec<Vec<Vec<f32>>>;
