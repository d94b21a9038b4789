//! The audio transformer with its character decoder.

use burn::tensor::Tensor;
use phonara_recognition::FRAMES_A_SECOND;
use phonara_tensor::{
    DecoderBlock, Embedding, Engine, Epilogue, KvCache, LayerBuilder, LayerNorm, Linear, Parameter,
    Pass, PositionalEncoding, Result, Sequences, backward, loss, values,
};

use super::example::{MOST_CHARACTERS, MOST_SECONDS, SpeechExample, chunks};
use crate::encoders::{Batch, SpectrogramEncoder};

const WIDTH: usize = SpectrogramEncoder::WIDTH;
/// The weight of the encoder's CTC loss. A decoder alone can learn the texts by heart, and
/// leave the encoder, which is all that is kept, with nothing to learn.
const ENCODER_SHARE: f32 = 0.3;

pub(super) struct EncoderDecoder {
    engine: Engine,
    symbols: usize,
    encoder: SpectrogramEncoder,
    letters: Linear,
    embedding: Embedding,
    positions: PositionalEncoding,
    decoder: Vec<DecoderBlock>,
    norm: LayerNorm,
    output: Linear,
}

impl EncoderDecoder {
    pub fn new(builder: &LayerBuilder, symbols: usize) -> Result<Self> {
        let most_frames = (MOST_SECONDS * FRAMES_A_SECOND) as usize + 1;
        let stack = SpectrogramEncoder::stack("decoder.layers", 4, None);
        Ok(Self {
            engine: builder.engine.clone(),
            symbols,
            encoder: SpectrogramEncoder::new(builder, most_frames, None)?,
            letters: builder.linear("letters", WIDTH, symbols)?,
            embedding: builder.embedding("decoder.embedding", symbols, WIDTH)?,
            positions: PositionalEncoding::new(&builder.engine, MOST_CHARACTERS + 1, WIDTH),
            decoder: DecoderBlock::load_all(builder, &stack)?,
            norm: builder.norm("decoder.layer_norm", WIDTH)?,
            output: builder.linear("decoder.output", WIDTH, symbols)?,
        })
    }

    fn encode(&self, utterances: &[SpeechExample], pass: &Pass) -> (Tensor<2>, Sequences) {
        let pieces = &Vec::from_iter(utterances.iter().map(|example| &example.piece));
        self.encoder.states(&Batch { engine: &self.engine, pieces, scaling: None, pass })
    }

    fn logits(&self, state: &Tensor<2>) -> Tensor<2> {
        self.output.apply(&self.norm.apply(state), Epilogue::None)
    }

    /// Each utterance's loss and gradient under the encoder's letters. One that is spoken too fast
    /// for the frames has neither.
    fn ctc(
        &self,
        letters: &Tensor<2>,
        times: &Sequences,
        utterances: &[SpeechExample],
    ) -> Vec<(f64, Vec<f32>)> {
        let letters = values(letters.clone());
        let of_utterance = |(span, example): (&std::ops::Range<usize>, &SpeechExample)| {
            let logits = &letters[span.start * self.symbols..span.end * self.symbols];
            loss::ctc(logits, self.symbols, &example.symbols)
                .unwrap_or_else(|| (0.0, vec![0.0; logits.len()]))
        };
        times.spans().iter().zip(utterances).map(of_utterance).collect()
    }

    /// Adds `weight` times the gradient to the parameters', and gives the decoder's summed loss.
    pub fn learn(
        &self,
        utterances: &[SpeechExample],
        seed: u64,
        weight: f32,
        parameters: &[Parameter],
    ) -> f64 {
        let pass = &Pass::training(seed, true);
        let (encoded, times) = self.encode(utterances, pass);
        let texts = Sequences::of(utterances.iter().map(|example| example.symbols.len() + 1));
        let given = utterances.iter().flat_map(|example| [&0].into_iter().chain(&example.symbols));
        let x = self.embedding.rows(given.copied().collect(), pass)
            + self.positions.at(texts.positions());
        let blocks = self.decoder.iter();
        let x = blocks.fold(x, |x, block| block.apply(&x, &texts, (&encoded, &times), pass));
        let (logits, letters) = (self.logits(&x), self.letters.apply(&encoded, Epilogue::None));

        let (mut total, mut gradient) = (0.0, Vec::new());
        let wanted = utterances.iter().flat_map(|example| example.symbols.iter().chain([&0]));
        for (logits, &symbol) in values(logits.clone()).chunks_exact(self.symbols).zip(wanted) {
            let (loss, slopes) = loss::cross_entropy(logits, symbol as usize);
            gradient.extend(slopes.into_iter().map(|slope| slope * weight * (1.0 - ENCODER_SHARE)));
            total += loss;
        }
        let slopes =
            self.ctc(&letters, &times, utterances).into_iter().flat_map(|(_, slopes)| slopes);
        gradient.extend(slopes.map(|slope| slope * weight * ENCODER_SHARE));
        backward(&self.engine, Tensor::cat(vec![logits, letters], 0), gradient, parameters);
        total
    }

    /// Each utterance's likeliest symbols, one after another, and the loss of the encoder's letters.
    pub fn decode(&self, utterances: &[SpeechExample]) -> Vec<(Vec<u32>, f64)> {
        let (pass, mut texts) = (&Pass::scoring(), Vec::new());
        for chunk in chunks(utterances) {
            let (encoded, times) = self.encode(chunk, pass);
            let losses = self.ctc(&self.letters.apply(&encoded, Epilogue::None), &times, chunk);
            for (span, (loss, _)) in times.spans().iter().zip(losses) {
                let states = encoded.clone().narrow(0, span.start, span.len());
                texts.push(Hypothesis {
                    cross: self.decoder.iter().map(|block| block.cross_cache(&states)).collect(),
                    past: self.decoder.iter().map(DecoderBlock::self_cache).collect(),
                    symbols: Vec::new(),
                    room: span.len().min(MOST_CHARACTERS),
                    loss,
                });
            }
        }
        for place in 0.. {
            let is_open = |text: &&mut Hypothesis| text.symbols.len() == place && place < text.room;
            let mut open: Vec<&mut Hypothesis> = texts.iter_mut().filter(is_open).collect();
            if open.is_empty() {
                break;
            }
            let last = open.iter().map(|text| text.symbols.last().copied().unwrap_or(0));
            let mut x = self.embedding.rows(last.collect(), pass) + self.positions.at([place]);
            for (layer, block) in self.decoder.iter().enumerate() {
                let caches =
                    open.iter_mut().map(|text| (&mut text.past[layer], &text.cross[layer]));
                let (mut past, cross): (Vec<_>, Vec<_>) = caches.unzip();
                x = block.step(&x, &mut past, &cross, &[]).0;
            }
            let logits = values(self.logits(&x));
            for (text, logits) in open.iter_mut().zip(logits.chunks_exact(self.symbols)) {
                let likeliest = (0..self.symbols).max_by(|&a, &b| logits[a].total_cmp(&logits[b]));
                text.symbols
                    .extend(likeliest.filter(|&symbol| symbol > 0).map(|symbol| symbol as u32));
            }
        }
        texts.into_iter().map(|text| (text.symbols, text.loss)).collect()
    }
}

/// A text that is being decoded.
struct Hypothesis {
    /// For each layer.
    cross: Vec<KvCache>,
    past: Vec<KvCache>,
    symbols: Vec<u32>,
    /// Nobody says more than a character in each of the encoder's frames.
    room: usize,
    loss: f64,
}
