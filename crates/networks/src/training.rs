//! The loop of training: shuffled batches, and early stopping on examples that are held out.

use std::time::Instant;

use phonara_tensor::optimiser::WARM_UP;
use phonara_tensor::{Device, NeuralError, Result};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::network::{Example, Network};
use crate::spec::Prepared;
use crate::trained::Trained;

/// How the loss fell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    /// The mean over each epoch's batches, with dropout on.
    pub training: Vec<f64>,
    /// On the held-out examples after each epoch; empty where there are none.
    pub held_out: Vec<f64>,
    /// The epoch whose weights were kept, from 1.
    pub kept: usize,
}

/// One network's training.
#[derive(Clone, Copy)]
pub struct Trainer<'a> {
    /// Its encoders. Together they take the most epochs and patience of any, and the smallest batch.
    pub encoders: &'a [&'a Prepared],
    /// One for each class, or one for a number.
    pub outputs: usize,
    /// What it learns from. There is at least one.
    pub examples: &'a [Example<'a>],
    /// What decides when it stops, and which epoch is kept.
    pub held_out: &'a [Example<'a>],
    /// Decides every random choice.
    pub seed: u64,
    /// What runs it.
    pub device: Device,
}

impl Prepared {
    /// Whether its training has early stopping, and so needs held-out examples.
    pub fn stops_early(&self) -> bool {
        self.schedule.patience > 0
    }
}

impl Trainer<'_> {
    /// The epochs, the batch and the patience.
    fn schedule(&self) -> (usize, usize, usize) {
        let all = self.encoders.iter().map(|encoder| encoder.schedule);
        all.fold((0, usize::MAX, 0), |(epochs, batch, patience), next| {
            (epochs.max(next.epochs), batch.min(next.batch), patience.max(next.patience))
        })
    }

    fn network(&self) -> Result<Network> {
        Network::new(self.encoders, self.outputs, self.examples, self.seed, self.device)
    }

    /// Tells `advance` of each share of the whole that is done. The shares add up to 1.
    pub fn train(&self, advance: &dyn Fn(f64)) -> Result<(Trained, Losses)> {
        let ((epochs, batch, patience), network) = (self.schedule(), self.network()?);
        let (mut rng, batches) =
            (Xoshiro256PlusPlus::seed_from_u64(self.seed), self.examples.len().div_ceil(batch));
        let (mut order, steps) = (Vec::from_iter(self.examples), epochs * batches);
        let (mut losses, mut best) = (Losses::default(), None);
        for epoch in 1..=epochs {
            order.shuffle(&mut rng);
            let mut total = 0.0;
            for place in 0..batches {
                // Equal batches, so that no last few examples get a whole step to themselves.
                let examples =
                    &order[place * order.len() / batches..(place + 1) * order.len() / batches];
                total += network.learn(examples, rng.random()) * examples.len() as f64;
                network.update((epoch - 1) * batches + place + 1, steps)?;
                advance(1.0 / steps as f64);
            }
            losses.training.push(total / order.len() as f64);
            let Some(loss) = self.held_out_loss(&network)? else {
                losses.kept = epoch;
                continue;
            };
            // A network that has hardly begun can have the lowest loss by luck alone.
            let is_warming_up = (losses.kept as f64) <= WARM_UP * epochs as f64;
            if is_warming_up || loss < losses.held_out[losses.kept - 1] {
                drop(best.take());
                (losses.kept, best) = (epoch, Some(network.trained()));
            }
            losses.held_out.push(loss);
            if patience > 0 && epoch - losses.kept >= patience {
                advance((epochs - epoch) as f64 / epochs as f64);
                break;
            }
        }
        Ok((best.unwrap_or_else(|| network.trained()), losses))
    }

    fn held_out_loss(&self, network: &Network) -> Result<Option<f64>> {
        let logits =
            network.logits(&Vec::from_iter(self.held_out.iter().map(|example| &example.case)));
        let total: f64 =
            self.held_out.iter().zip(logits).map(|(example, logits)| example.loss(&logits).0).sum();
        let weight: f64 = self.held_out.iter().map(|example| f64::from(example.weight)).sum();
        total.is_finite().ok_or(NeuralError::Diverged)?;
        Ok((weight > 0.0).then(|| total / weight))
    }

    /// About how long [`train`](Self::train) takes on this machine if it does not stop early, from
    /// timing one step on a few examples.
    pub fn seconds(&self) -> Result<f64> {
        let ((epochs, batch, _), network) = (self.schedule(), self.network()?);
        let load = |examples: &[Example]| {
            examples.iter().map(|example| network.load_of(&example.case)).sum::<f64>()
        };
        let most = batch.min(self.examples.len());
        let tried = &self.examples
            [..(1..most).find(|&count| load(&self.examples[..count]) >= 0.5).unwrap_or(most)];
        // The first step also pays for the memory that the later ones use again.
        let mut seconds = [0.0; 2];
        for step in 1..=2 {
            let start = Instant::now();
            network.learn(&Vec::from_iter(tried), 0);
            seconds[0] = start.elapsed().as_secs_f64();
            network.update(step, 1_000)?;
            seconds[1] = start.elapsed().as_secs_f64() - seconds[0];
        }
        let loads = (load(self.examples) + load(self.held_out) / 3.0) / load(tried);
        Ok(epochs as f64
            * (seconds[0] * loads + seconds[1] * self.examples.len().div_ceil(batch) as f64))
    }
}
