//! Encoders and decoders.

use burn::tensor::Tensor;

use super::attention::{Attention, Gazes, Keys};
use super::plan::{MOST_LAYERS, Plan, Residual};
use crate::error::Result;
use crate::maker::Maker;
use crate::ops::{Activation, Linear, Memory, Pass, Sequences, Then};

struct Block {
    attention: Attention,
    widen: Linear,
    activation: Activation,
    narrow: Linear,
    residual: Residual,
}

impl Block {
    fn load(maker: &Maker, layer: &str, plan: &Plan) -> Result<Self> {
        let [widen, narrow, norm] = plan.feed_forward.map(|name| format!("{layer}.{name}"));
        Ok(Self {
            attention: Attention::load(maker, layer, plan.attention, plan)?,
            widen: maker.linear(&widen, plan.width, plan.inner_width)?,
            activation: plan.activation,
            narrow: maker.linear(&narrow, plan.inner_width, plan.width)?,
            residual: plan.residual(maker, &norm)?,
        })
    }

    fn feed_forward(&self, x: &Tensor<2>, pass: &Pass) -> Tensor<2> {
        self.residual.around(x, pass, |x, then| {
            self.narrow.apply(&self.widen.apply(x, Then::Activate(self.activation)), then)
        })
    }
}

/// Blocks in which every row attends to every other of its sequence.
pub struct Encoder {
    blocks: Vec<Block>,
    /// How often each is applied before the next.
    repeats: usize,
}

impl Encoder {
    /// One that applies each block once.
    pub fn load(maker: &Maker, plan: &Plan) -> Result<Self> {
        Self::repeating(maker, plan, 1)
    }

    /// One that applies each block several times, as ALBERT does.
    pub fn repeating(maker: &Maker, plan: &Plan, repeats: usize) -> Result<Self> {
        let blocks = plan.load_each(|layer| Block::load(maker, layer, plan))?;
        Ok(Self { blocks, repeats: repeats.clamp(1, MOST_LAYERS) })
    }

    fn through(
        &self,
        layers: usize,
        x: Tensor<2>,
        sequences: &Sequences,
        pass: &Pass,
    ) -> Tensor<2> {
        (0..layers).map(|layer| &self.blocks[layer / self.repeats]).fold(x, |x, block| {
            block.feed_forward(&block.attention.apply(&x, sequences, Keys::Own, pass), pass)
        })
    }

    /// The last state of every row.
    pub fn apply(&self, x: Tensor<2>, sequences: &Sequences, pass: &Pass) -> Tensor<2> {
        self.through(self.blocks.len() * self.repeats, x, sequences, pass)
    }

    /// One sequence, which is not learned from.
    pub fn apply_to_one(&self, x: Tensor<2>) -> Tensor<2> {
        let sequences = Sequences::of([x.dims()[0]]);
        self.apply(x, &sequences, &Pass::scoring())
    }

    /// Each sequence's first row alone, which spares most of the last block. Its blocks must
    /// normalise their outputs.
    pub fn first_rows(&self, x: Tensor<2>, sequences: &Sequences, pass: &Pass) -> Tensor<2> {
        let x = self.through(self.blocks.len() * self.repeats - 1, x, sequences, pass);
        let (last, spans) = (&self.blocks[self.blocks.len() - 1], sequences.spans());
        assert!(!last.residual.norm_first);
        let firsts = last.attention.engine.rows_of(x.clone(), spans.iter().map(|span| span.start));
        let alone = Sequences::of(spans.iter().map(|_| 1));
        last.feed_forward(
            &last.attention.apply(&firsts, &alone, Keys::Of(&x, sequences), pass),
            pass,
        )
    }
}

/// A block that attends to the tokens so far, and then to what an encoder heard.
pub struct DecoderBlock {
    block: Block,
    listening: Attention,
}

impl DecoderBlock {
    /// Every block of a decoder.
    pub fn load_all(maker: &Maker, plan: &Plan) -> Result<Vec<Self>> {
        plan.load_each(|layer| {
            let listening = Attention::load(maker, layer, Plan::LISTENING, plan)?;
            Ok(Self { block: Block::load(maker, layer, plan)?, listening })
        })
    }

    /// Whole texts at once, as in training.
    pub fn apply(
        &self,
        x: &Tensor<2>,
        texts: &Sequences,
        (heard, sounds): (&Tensor<2>, &Sequences),
        pass: &Pass,
    ) -> Tensor<2> {
        let x = self.block.attention.apply(x, texts, Keys::Earlier, pass);
        self.block
            .feed_forward(&self.listening.apply(&x, texts, Keys::Of(heard, sounds), pass), pass)
    }

    /// Its self-attention cache before the first token.
    pub fn nothing_written(&self) -> Memory {
        Memory::new(self.listening.heads)
    }

    /// Its cross-attention cache of an encoder's output.
    pub fn hear(&self, encoded: &Tensor<2>) -> Memory {
        let mut memory = self.nothing_written();
        self.listening.remember(encoded, &mut [&mut memory]);
        memory.settle(&self.listening.engine);
        memory
    }

    /// One more token of each text. Also gives where the `watched` heads listen.
    pub fn step(
        &self,
        x: &Tensor<2>,
        written: &mut [&mut Memory],
        heard: &[&Memory],
        watched: &[usize],
    ) -> (Tensor<2>, Gazes) {
        let (own, pass, mut gazes) = (&self.block.attention, &Pass::scoring(), Vec::new());
        let x = own.residual.around(x, pass, |x, then| {
            own.remember(x, written);
            own.recall(x, &Vec::from_iter(written.iter().map(|memory| &**memory)), &[], then).0
        });
        let x = self.listening.residual.around(&x, pass, |x, then| {
            let listened;
            (listened, gazes) = self.listening.recall(x, heard, watched, then);
            listened
        });
        (self.block.feed_forward(&x, pass), gazes)
    }
}
