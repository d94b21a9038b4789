//! The audio transformer with its character decoder.

use burn::tensor::Tensor;
use phonara_recognition::FRAMES_A_SECOND;
use phonara_tensor::{
    DecoderBlock, Engine, Linear, Maker, Memory, Norm, Parameter, Pass, Positions, Result,
    Sequences, Table, Then, backward, loss, values,
};

use super::example::{MOST_CHARACTERS, MOST_SECONDS, Spelled, chunks};
use crate::encoders::{Batch, SpectrogramEncoder};

const WIDTH: usize = SpectrogramEncoder::WIDTH;
/// The weight of the encoder's own letters in the loss. A decoder alone can spell from memory, and
/// leave the encoder, which is all that is kept, with nothing to learn.
const ENCODER_SHARE: f32 = 0.3;

pub(super) struct Speller {
    engine: Engine,
    symbols: usize,
    encoder: SpectrogramEncoder,
    letters: Linear,
    embedding: Table,
    positions: Positions,
    decoder: Vec<DecoderBlock>,
    norm: Norm,
    output: Linear,
}

impl Speller {
    pub fn new(maker: &Maker, symbols: usize) -> Result<Self> {
        let most_frames = (MOST_SECONDS * FRAMES_A_SECOND) as usize + 1;
        Ok(Self {
            engine: maker.engine.clone(),
            symbols,
            encoder: SpectrogramEncoder::new(maker, most_frames, None)?,
            letters: maker.linear("letters", WIDTH, symbols)?,
            embedding: maker.table("decoder.embedding", symbols, WIDTH)?,
            positions: Positions::new(&maker.engine, MOST_CHARACTERS + 1, WIDTH),
            decoder: DecoderBlock::load_all(
                maker,
                &SpectrogramEncoder::plan("decoder.layers", 4, None),
            )?,
            norm: maker.norm("decoder.layer_norm", WIDTH)?,
            output: maker.linear("decoder.output", WIDTH, symbols)?,
        })
    }

    fn hear(&self, utterances: &[Spelled], pass: &Pass) -> (Tensor<2>, Sequences) {
        let pieces = &Vec::from_iter(utterances.iter().map(|spelled| &spelled.piece));
        self.encoder.states(&Batch { engine: &self.engine, pieces, scaling: None, pass })
    }

    fn logits(&self, state: &Tensor<2>) -> Tensor<2> {
        self.output.apply(&self.norm.apply(state), Then::Nothing)
    }

    /// Each utterance's loss and gradient under the encoder's letters. One that is spoken too fast
    /// for the frames has neither.
    fn temporal(
        &self,
        letters: &Tensor<2>,
        times: &Sequences,
        utterances: &[Spelled],
    ) -> Vec<(f64, Vec<f32>)> {
        let letters = values(letters.clone());
        let of_utterance = |(span, spelled): (&std::ops::Range<usize>, &Spelled)| {
            let own = &letters[span.start * self.symbols..span.end * self.symbols];
            loss::temporal(own, self.symbols, &spelled.symbols)
                .unwrap_or_else(|| (0.0, vec![0.0; own.len()]))
        };
        times.spans().iter().zip(utterances).map(of_utterance).collect()
    }

    /// Adds `weight` times the gradient to the parameters', and gives the decoder's summed loss.
    pub fn learn(
        &self,
        utterances: &[Spelled],
        seed: u64,
        weight: f32,
        parameters: &[Parameter],
    ) -> f64 {
        let pass = &Pass::training(seed, true);
        let (heard, times) = self.hear(utterances, pass);
        let texts = Sequences::of(utterances.iter().map(|spelled| spelled.symbols.len() + 1));
        let given = utterances.iter().flat_map(|spelled| [&0].into_iter().chain(&spelled.symbols));
        let x = self.embedding.rows(given.copied().collect(), pass)
            + self.positions.at(texts.positions());
        let x =
            self.decoder.iter().fold(x, |x, block| block.apply(&x, &texts, (&heard, &times), pass));
        let (logits, letters) = (self.logits(&x), self.letters.apply(&heard, Then::Nothing));

        let (mut total, mut gradient) = (0.0, Vec::new());
        let wanted = utterances.iter().flat_map(|spelled| spelled.symbols.iter().chain([&0]));
        for (logits, &symbol) in values(logits.clone()).chunks_exact(self.symbols).zip(wanted) {
            let (loss, slopes) = loss::cross_entropy(logits, symbol as usize);
            gradient.extend(slopes.into_iter().map(|slope| slope * weight * (1.0 - ENCODER_SHARE)));
            total += loss;
        }
        let slopes =
            self.temporal(&letters, &times, utterances).into_iter().flat_map(|(_, slopes)| slopes);
        gradient.extend(slopes.map(|slope| slope * weight * ENCODER_SHARE));
        backward(&self.engine, Tensor::cat(vec![logits, letters], 0), gradient, parameters);
        total
    }

    /// Each utterance's likeliest symbols, one after another, and the loss of the encoder's letters.
    pub fn spell(&self, utterances: &[Spelled]) -> Vec<(Vec<u32>, f64)> {
        let (pass, mut texts) = (&Pass::scoring(), Vec::new());
        for chunk in chunks(utterances) {
            let (heard, times) = self.hear(chunk, pass);
            let losses = self.temporal(&self.letters.apply(&heard, Then::Nothing), &times, chunk);
            for (span, (loss, _)) in times.spans().iter().zip(losses) {
                let own = heard.clone().narrow(0, span.start, span.len());
                texts.push(Text {
                    heard: self.decoder.iter().map(|block| block.hear(&own)).collect(),
                    written: self.decoder.iter().map(DecoderBlock::nothing_written).collect(),
                    symbols: Vec::new(),
                    room: span.len().min(MOST_CHARACTERS),
                    loss,
                });
            }
        }
        for place in 0.. {
            let is_open = |text: &&mut Text| text.symbols.len() == place && place < text.room;
            let mut open: Vec<&mut Text> = texts.iter_mut().filter(is_open).collect();
            if open.is_empty() {
                break;
            }
            let last = open.iter().map(|text| text.symbols.last().copied().unwrap_or(0));
            let mut x = self.embedding.rows(last.collect(), pass) + self.positions.at([place]);
            for (layer, block) in self.decoder.iter().enumerate() {
                let (mut written, heard): (Vec<_>, Vec<_>) = open
                    .iter_mut()
                    .map(|Text { written, heard, .. }| (&mut written[layer], &heard[layer]))
                    .unzip();
                x = block.step(&x, &mut written, &heard, &[]).0;
            }
            for (text, logits) in
                open.iter_mut().zip(values(self.logits(&x)).chunks_exact(self.symbols))
            {
                let likeliest = (0..self.symbols).max_by(|&a, &b| logits[a].total_cmp(&logits[b]));
                text.symbols
                    .extend(likeliest.filter(|&symbol| symbol > 0).map(|symbol| symbol as u32));
            }
        }
        texts.into_iter().map(|text| (text.symbols, text.loss)).collect()
    }
}

/// A text that is being written.
struct Text {
    /// For each layer.
    heard: Vec<Memory>,
    written: Vec<Memory>,
    symbols: Vec<u32>,
    /// Nobody says more than a character in each of the encoder's frames.
    room: usize,
    loss: f64,
}
