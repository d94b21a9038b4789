//! Encoders under one linear head, and its gradient.
//!
//! A linear head on embeddings side by side is the sum of a head on each, and on a mean of windows it
//! is the mean of its results. So a case's logits are a weighted sum over its pieces, and the pieces
//! can be run in whatever groups suit the cache and the memory.

use burn::tensor::Tensor;
use phonara_tensor::{
    Device, Engine, Linear, Maker, Parameter, Pass, Result, Saved, Then, backward, loss, optimiser,
    to_bytes, values,
};

use crate::blueprint::{Blueprint, Prepared};
use crate::encoders::{Batch, Embed};
use crate::input::{Input, Piece, Scaling};
use crate::trained::{Trained, TrainedEncoder};

/// A case that fills its encoders more often than this is run twice, so as not to be held whole.
const MOST_HELD: f64 = 3.0;

/// For each of a network's encoders, the recordings that it reads of one case. There may be none.
pub type Case<'a> = Vec<Vec<&'a Input>>;

/// What a case should be called.
#[derive(Clone, Copy, Debug)]
pub enum Answer {
    /// A class, from 0.
    Class(usize),
    /// A number, best of about mean 0 and deviation 1.
    Number(f32),
}

/// A case to learn from.
#[derive(Clone)]
pub struct Lesson<'a> {
    /// What is read.
    pub case: Case<'a>,
    /// What should be said.
    pub answer: Answer,
    /// How much it counts, where the mean lesson counts 1.
    pub weight: f32,
}

impl Lesson<'_> {
    /// Its weighted loss, and the gradient of that for the logits.
    pub(crate) fn loss(&self, logits: &[f32]) -> (f64, Vec<f32>) {
        let (loss, gradient) = match self.answer {
            Answer::Class(class) => loss::cross_entropy(logits, class),
            Answer::Number(truth) => {
                (f64::from(logits[0] - truth).powi(2), vec![2.0 * (logits[0] - truth)])
            }
        };
        (
            loss * f64::from(self.weight),
            gradient.into_iter().map(|slope| slope * self.weight).collect(),
        )
    }
}

struct Slot {
    blueprint: Blueprint,
    scaling: Option<Scaling>,
    encoder: Box<dyn Embed>,
    head: Linear,
    parameters: Vec<Parameter>,
    rate: f32,
}

/// Pieces that one encoder reads at once.
struct Chunk<'a> {
    slot: usize,
    pieces: Vec<&'a Piece>,
    /// Each piece's case, and its share in that case's logits.
    shares: Vec<(usize, f32)>,
}

/// A network in memory, ready to score and, if it is new, to learn.
pub struct Network {
    engine: Engine,
    slots: Vec<Slot>,
    outputs: usize,
}

impl Network {
    /// An untrained one, with an output for each class or one for a number. Its inputs are
    /// standardised by those of `lessons`.
    pub fn new(
        encoders: &[&Prepared],
        outputs: usize,
        lessons: &[Lesson],
        seed: u64,
        device: Device,
    ) -> Result<Self> {
        let mut network = Self { engine: Engine::on(device)?, slots: Vec::new(), outputs };
        for (place, Prepared { blueprint, start, rate, .. }) in encoders.iter().enumerate() {
            let pieces = lessons.iter().flat_map(|lesson| &lesson.case[place]).copied().flatten();
            let scaling = blueprint.scaled_width().map(|width| Scaling::of(width, pieces));
            let maker =
                Maker::learning(&network.engine, start.clone(), seed ^ (place as u64) << 32);
            network.add(blueprint, scaling, maker, *rate)?;
        }
        Ok(network)
    }

    /// A trained one, which can only score.
    pub fn load(trained: &Trained, device: Device) -> Result<Self> {
        let (engine, checkpoint) = (Engine::on(device)?, trained.checkpoint()?);
        let mut network = Self { engine, slots: Vec::new(), outputs: trained.outputs };
        for (place, TrainedEncoder { blueprint, scaling }) in trained.encoders.iter().enumerate() {
            let maker = Maker::fixed(&network.engine, checkpoint.within(&format!("{place}.")));
            network.add(blueprint, scaling.clone(), maker, 0.0)?;
        }
        Ok(network)
    }

    fn add(
        &mut self,
        blueprint: &Blueprint,
        scaling: Option<Scaling>,
        maker: Maker,
        rate: f32,
    ) -> Result<()> {
        let encoder = blueprint.encoder(&maker)?;
        let head = maker.new_linear("head", encoder.width(), self.outputs, encoder.head_gain())?;
        let (blueprint, parameters) = (blueprint.clone(), maker.into_parameters());
        self.slots.push(Slot { blueprint, scaling, encoder, head, parameters, rate });
        Ok(())
    }

    /// How often a case fills the encoders.
    pub(crate) fn load_of(&self, case: &Case) -> f64 {
        let rows = |inputs: &Vec<&Input>| {
            inputs.iter().copied().flatten().map(|piece| piece.rows).sum::<usize>()
        };
        self.slots
            .iter()
            .zip(case)
            .map(|(slot, inputs)| rows(inputs) as f64 / slot.encoder.capacity() as f64)
            .sum()
    }

    fn chunks<'a>(&self, cases: &[&Case<'a>]) -> Vec<Chunk<'a>> {
        let mut chunks: Vec<Chunk> = Vec::new();
        for (slot, Slot { encoder, .. }) in self.slots.iter().enumerate() {
            let mut room = 0;
            for (place, case) in cases.iter().enumerate() {
                for input in &case[slot] {
                    let rows: usize = input.iter().map(|piece| piece.rows).sum();
                    for piece in *input {
                        if piece.rows > room {
                            chunks.push(Chunk { slot, pieces: Vec::new(), shares: Vec::new() });
                            room = encoder.capacity();
                        }
                        let chunk = chunks.last_mut().expect("there is no room before the first");
                        chunk.pieces.push(piece);
                        chunk
                            .shares
                            .push((place, piece.rows as f32 / (rows * case[slot].len()) as f32));
                        room = room.saturating_sub(piece.rows);
                    }
                }
            }
        }
        chunks
    }

    fn run(&self, chunk: &Chunk, pass: &Pass) -> Tensor<2> {
        let (Slot { blueprint, scaling, encoder, head, .. }, engine) =
            (&self.slots[chunk.slot], &self.engine);
        let x = encoder.embed(&Batch {
            engine,
            pieces: &chunk.pieces,
            scaling: scaling.as_ref(),
            pass,
        });
        head.apply(&pass.dropout(blueprint.head_dropout()).apply(engine, x), Then::Nothing)
    }

    fn summed(&self, cases: usize, chunks: &[Chunk], results: &[Tensor<2>]) -> Vec<Vec<f32>> {
        let mut logits = vec![vec![0.0; self.outputs]; cases];
        for (chunk, result) in chunks.iter().zip(results) {
            for (&(case, share), own) in
                chunk.shares.iter().zip(values(result.clone()).chunks(self.outputs))
            {
                logits[case].iter_mut().zip(own).for_each(|(total, own)| *total += share * own);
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

    /// Adds the gradient of the lessons' mean loss to the parameters', and gives that loss.
    pub fn learn(&self, lessons: &[&Lesson], seed: u64) -> f64 {
        let (mut total, mut first) = (0.0, 0);
        while first < lessons.len() {
            let loads = lessons[first..].iter().scan(0.0, |load, lesson| {
                *load += self.load_of(&lesson.case);
                Some(*load)
            });
            let together =
                &lessons[first..][..loads.take_while(|&load| load <= 1.0).count().max(1)];
            total += self.learn_together(
                together,
                seed ^ (first as u64) << 48,
                1.0 / lessons.len() as f32,
            );
            first += together.len();
        }
        total / lessons.len() as f64
    }

    fn learn_together(&self, lessons: &[&Lesson], seed: u64, weight: f32) -> f64 {
        let chunks = self.chunks(&Vec::from_iter(lessons.iter().map(|lesson| &lesson.case)));
        let is_held = self.load_of(&lessons[0].case) <= MOST_HELD;
        let run = |place: usize, is_tracked| {
            self.run(&chunks[place], &Pass::training(seed ^ (place as u64) << 32, is_tracked))
        };
        let results: Vec<_> = (0..chunks.len()).map(|place| run(place, is_held)).collect();
        let logits = self.summed(lessons.len(), &chunks, &results);
        let (losses, slopes): (Vec<f64>, Vec<_>) =
            lessons.iter().zip(logits).map(|(lesson, logits)| lesson.loss(&logits)).unzip();
        for (place, (chunk, result)) in chunks.iter().zip(results).enumerate().rev() {
            let of_piece = |&(case, share): &(usize, f32)| {
                slopes[case].iter().map(move |slope| slope * share * weight)
            };
            let (result, gradient) = (
                if is_held { result } else { run(place, true) },
                chunk.shares.iter().flat_map(of_piece),
            );
            backward(&self.engine, result, gradient.collect(), &self.slots[chunk.slot].parameters);
        }
        losses.into_iter().sum()
    }

    /// Takes step `step`, from 1, of a training of `steps`.
    pub fn update(&self, step: usize, steps: usize) -> Result<()> {
        let groups: Vec<_> =
            self.slots.iter().map(|slot| (&slot.parameters[..], slot.rate)).collect();
        optimiser::update(&groups, step, steps)
    }

    fn saved(&self, save: impl Fn(&Parameter) -> Option<Saved>) -> Vec<u8> {
        let all = self
            .slots
            .iter()
            .enumerate()
            .flat_map(|(place, slot)| slot.parameters.iter().map(move |one| (place, one)));
        to_bytes(
            all.filter_map(|(place, one)| Some((format!("{place}.{}", one.name()), save(one)?))),
        )
    }

    /// It as it stands.
    pub fn trained(&self) -> Trained {
        let encoder = |slot: &Slot| TrainedEncoder {
            blueprint: slot.blueprint.clone(),
            scaling: slot.scaling.clone(),
        };
        let weights = match self.engine.kernels {
            Some(_) => self.saved(|parameter| Some(Saved::as_kernels_read(parameter))),
            None => self.weights(),
        };
        Trained {
            encoders: self.slots.iter().map(encoder).collect(),
            outputs: self.outputs,
            weights: weights.into(),
        }
    }

    /// Its weights in full precision, as a safetensors file. Names begin with the encoder's place.
    pub fn weights(&self) -> Vec<u8> {
        self.saved(|parameter| Some(Saved::exact(parameter, parameter.values())))
    }

    /// Their gradients since the last update, in the same form.
    pub fn gradients(&self) -> Vec<u8> {
        self.saved(|parameter| Some(Saved::exact(parameter, parameter.state()?[0].clone())))
    }
}
