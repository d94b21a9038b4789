//! Encoders under one linear head, and its gradient.
//!
//! A linear head on embeddings side by side is the sum of a head on each, and on a mean of windows it
//! is the mean of its results. So a case's logits are a weighted sum over its pieces, and the pieces
//! can be run in whatever groups suit the cache and the memory.

use burn::tensor::Tensor;
use phonara_tensor::{
    Device, Engine, Epilogue, LayerBuilder, Linear, Parameter, Pass, Result, SavedTensor, backward,
    loss, optimiser, to_bytes, values,
};

use crate::encoders::{Batch, Embed};
use crate::input::{Input, Piece, Scaling};
use crate::spec::{EncoderSpec, Prepared};
use crate::trained::{Trained, TrainedEncoder};

/// A case that fills its encoders more often than this is run twice, so as not to be held whole.
const MOST_HELD: f64 = 3.0;

/// For each of a network's encoders, the recordings that it reads of one case. There may be none.
pub type Case<'a> = Vec<Vec<&'a Input>>;

/// What a network should give for a case.
#[derive(Clone, Copy, Debug)]
pub enum Label {
    /// A class, from 0.
    Class(usize),
    /// A number, best of about mean 0 and deviation 1.
    Number(f32),
}

/// A case to learn from.
#[derive(Clone)]
pub struct Example<'a> {
    /// What is read.
    pub case: Case<'a>,
    /// What should be given for it.
    pub label: Label,
    /// How much it counts, where the mean example counts 1.
    pub weight: f32,
}

impl Example<'_> {
    /// Its weighted loss, and the gradient of that for the logits.
    pub(crate) fn loss(&self, logits: &[f32]) -> (f64, Vec<f32>) {
        let (loss, gradient) = match self.label {
            Label::Class(class) => loss::cross_entropy(logits, class),
            Label::Number(truth) => {
                (f64::from(logits[0] - truth).powi(2), vec![2.0 * (logits[0] - truth)])
            }
        };
        let weighted = gradient.into_iter().map(|slope| slope * self.weight);
        (loss * f64::from(self.weight), weighted.collect())
    }
}

struct Branch {
    spec: EncoderSpec,
    scaling: Option<Scaling>,
    encoder: Box<dyn Embed>,
    head: Linear,
    parameters: Vec<Parameter>,
    learning_rate: f32,
}

/// Pieces that one encoder reads at once.
struct Chunk<'a> {
    branch: usize,
    pieces: Vec<&'a Piece>,
    /// Each piece's case, and its share in that case's logits.
    shares: Vec<(usize, f32)>,
}

/// A network in memory, ready to score and, if it is new, to learn.
pub struct Network {
    engine: Engine,
    branches: Vec<Branch>,
    outputs: usize,
}

impl Network {
    /// An untrained one, with an output for each class or one for a number. Its inputs are
    /// standardised by those of `examples`.
    pub fn new(
        encoders: &[&Prepared],
        outputs: usize,
        examples: &[Example],
        seed: u64,
        device: Device,
    ) -> Result<Self> {
        let mut network = Self { engine: Engine::on(device)?, branches: Vec::new(), outputs };
        for (place, Prepared { spec, start, learning_rate, .. }) in encoders.iter().enumerate() {
            let pieces =
                examples.iter().flat_map(|example| &example.case[place]).copied().flatten();
            let scaling = spec.scaled_width().map(|width| Scaling::of(width, pieces));
            let builder =
                LayerBuilder::learning(&network.engine, start.clone(), seed ^ (place as u64) << 32);
            network.add(spec, scaling, builder, *learning_rate)?;
        }
        Ok(network)
    }

    /// A trained one, which can only score.
    pub fn load(trained: &Trained, device: Device) -> Result<Self> {
        let (engine, checkpoint) = (Engine::on(device)?, trained.checkpoint()?);
        let mut network = Self { engine, branches: Vec::new(), outputs: trained.outputs };
        for (place, TrainedEncoder { spec, scaling }) in trained.encoders.iter().enumerate() {
            let builder =
                LayerBuilder::fixed(&network.engine, checkpoint.within(&format!("{place}.")));
            network.add(spec, scaling.clone(), builder, 0.0)?;
        }
        Ok(network)
    }

    fn add(
        &mut self,
        spec: &EncoderSpec,
        scaling: Option<Scaling>,
        builder: LayerBuilder,
        learning_rate: f32,
    ) -> Result<()> {
        let encoder = spec.encoder(&builder)?;
        let head =
            builder.new_linear("head", encoder.width(), self.outputs, encoder.head_gain())?;
        let (spec, parameters) = (spec.clone(), builder.into_parameters());
        self.branches.push(Branch { spec, scaling, encoder, head, parameters, learning_rate });
        Ok(())
    }

    /// How often a case fills the encoders.
    pub(crate) fn load_of(&self, case: &Case) -> f64 {
        let rows = |inputs: &Vec<&Input>| {
            inputs.iter().copied().flatten().map(|piece| piece.rows).sum::<usize>()
        };
        let all = self.branches.iter().zip(case);
        all.map(|(branch, inputs)| rows(inputs) as f64 / branch.encoder.capacity() as f64).sum()
    }

    fn chunks<'a>(&self, cases: &[&Case<'a>]) -> Vec<Chunk<'a>> {
        let mut chunks: Vec<Chunk> = Vec::new();
        for (branch, Branch { encoder, .. }) in self.branches.iter().enumerate() {
            let mut room = 0;
            for (place, case) in cases.iter().enumerate() {
                for input in &case[branch] {
                    let rows: usize = input.iter().map(|piece| piece.rows).sum();
                    for piece in *input {
                        if piece.rows > room {
                            chunks.push(Chunk { branch, pieces: Vec::new(), shares: Vec::new() });
                            room = encoder.capacity();
                        }
                        let chunk = chunks.last_mut().expect("there is no room before the first");
                        chunk.pieces.push(piece);
                        let share = piece.rows as f32 / (rows * case[branch].len()) as f32;
                        chunk.shares.push((place, share));
                        room = room.saturating_sub(piece.rows);
                    }
                }
            }
        }
        chunks
    }

    fn run(&self, chunk: &Chunk, pass: &Pass) -> Tensor<2> {
        let Branch { spec, scaling, encoder, head, .. } = &self.branches[chunk.branch];
        let (engine, scaling) = (&self.engine, scaling.as_ref());
        let x = encoder.embed(&Batch { engine, pieces: &chunk.pieces, scaling, pass });
        head.apply(&pass.dropout(spec.head_dropout()).apply(engine, x), Epilogue::None)
    }

    fn summed(&self, cases: usize, chunks: &[Chunk], results: &[Tensor<2>]) -> Vec<Vec<f32>> {
        let mut logits = vec![vec![0.0; self.outputs]; cases];
        for (chunk, result) in chunks.iter().zip(results) {
            let rows = values(result.clone());
            for (&(case, share), row) in chunk.shares.iter().zip(rows.chunks(self.outputs)) {
                logits[case].iter_mut().zip(row).for_each(|(total, logit)| *total += share * logit);
            }
        }
        logits
    }

    /// Each case's logits, or its number. A case with nothing to read gets zeros.
    pub fn logits(&self, cases: &[&Case]) -> Vec<Vec<f32>> {
        let chunks = self.chunks(cases);
        let results: Vec<_> =
            chunks.iter().map(|chunk| self.run(chunk, &Pass::scoring())).collect();
        self.summed(cases.len(), &chunks, &results)
    }

    /// Adds the gradient of the examples' mean loss to the parameters', and gives that loss.
    pub fn learn(&self, examples: &[&Example], seed: u64) -> f64 {
        let (mut total, mut first, weight) = (0.0, 0, 1.0 / examples.len() as f32);
        while first < examples.len() {
            let loads = examples[first..].iter().scan(0.0, |load, example| {
                *load += self.load_of(&example.case);
                Some(*load)
            });
            let together =
                &examples[first..][..loads.take_while(|&load| load <= 1.0).count().max(1)];
            total += self.learn_together(together, seed ^ (first as u64) << 48, weight);
            first += together.len();
        }
        total / examples.len() as f64
    }

    fn learn_together(&self, examples: &[&Example], seed: u64, weight: f32) -> f64 {
        let chunks = self.chunks(&Vec::from_iter(examples.iter().map(|example| &example.case)));
        let is_held = self.load_of(&examples[0].case) <= MOST_HELD;
        let run = |place: usize, is_tracked| {
            self.run(&chunks[place], &Pass::training(seed ^ (place as u64) << 32, is_tracked))
        };
        let results: Vec<_> = (0..chunks.len()).map(|place| run(place, is_held)).collect();
        let logits = self.summed(examples.len(), &chunks, &results);
        let (losses, slopes): (Vec<f64>, Vec<_>) =
            examples.iter().zip(logits).map(|(example, logits)| example.loss(&logits)).unzip();
        for (place, (chunk, result)) in chunks.iter().zip(results).enumerate().rev() {
            let of_piece = |&(case, share): &(usize, f32)| {
                slopes[case].iter().map(move |slope| slope * share * weight)
            };
            let result = if is_held { result } else { run(place, true) };
            let gradient = chunk.shares.iter().flat_map(of_piece).collect();
            backward(&self.engine, result, gradient, &self.branches[chunk.branch].parameters);
        }
        losses.into_iter().sum()
    }

    /// Takes step `step`, from 1, of a training of `steps`.
    pub fn update(&self, step: usize, steps: usize) -> Result<()> {
        let groups =
            self.branches.iter().map(|branch| (&branch.parameters[..], branch.learning_rate));
        optimiser::update(&Vec::from_iter(groups), step, steps)
    }

    fn saved(&self, save: impl Fn(&Parameter) -> Option<SavedTensor>) -> Vec<u8> {
        let mut tensors = Vec::new();
        for (place, branch) in self.branches.iter().enumerate() {
            let named = |one: &Parameter| Some((format!("{place}.{}", one.name()), save(one)?));
            tensors.extend(branch.parameters.iter().filter_map(named));
        }
        to_bytes(tensors)
    }

    /// It as it stands.
    pub fn trained(&self) -> Trained {
        let encoder = |branch: &Branch| TrainedEncoder {
            spec: branch.spec.clone(),
            scaling: branch.scaling.clone(),
        };
        let weights = match self.engine.kernels {
            Some(_) => self.saved(|parameter| Some(SavedTensor::as_kernels_read(parameter))),
            None => self.weights(),
        };
        let encoders = self.branches.iter().map(encoder).collect();
        Trained { encoders, outputs: self.outputs, weights: weights.into() }
    }

    /// Its weights in full precision, as a safetensors file. Names begin with the encoder's place.
    pub fn weights(&self) -> Vec<u8> {
        self.saved(|parameter| Some(SavedTensor::exact(parameter, parameter.values())))
    }

    /// Their gradients since the last update, in the same form.
    pub fn gradients(&self) -> Vec<u8> {
        self.saved(|parameter| Some(SavedTensor::exact(parameter, parameter.state()?[0].clone())))
    }
}
