//! How long training will take, and how much of it is done.

use std::collections::HashMap;
use std::sync::Mutex;

use phonara_dataset::{Progress, duration};

const STEPS: usize = 1_000;

#[derive(Default)]
struct Plan {
    /// For each ensemble, the steps of the bar that one network's training on every case is worth.
    worth: HashMap<String, f64>,
    done: f64,
}

pub(super) struct TrainingProgress<'a> {
    progress: &'a dyn Progress,
    plan: Mutex<Plan>,
}

impl<'a> TrainingProgress<'a> {
    pub fn new(progress: &'a dyn Progress) -> Self {
        Self { progress, plan: Mutex::default() }
    }

    /// Each ensemble's name, the seconds of one training on every case, and how many such it needs.
    pub fn announce(&self, ensembles: Vec<(String, f64, f64)>) {
        let total: f64 = ensembles.iter().map(|(_, seconds, times)| seconds * times).sum();
        let Ok(mut plan) = self.plan.lock() else { return };
        if !ensembles.is_empty() {
            self.progress.note(&format!(
                "Training should take up to about {} here, and less where it stops early. If it is interrupted, the same command goes on from the last network finished.",
                duration(total)
            ));
            self.progress.begin("Training", STEPS);
        }
        let worth = |(name, seconds, _)| (name, STEPS as f64 * seconds / total);
        plan.worth = ensembles.into_iter().map(worth).collect();
    }

    /// Counts this share of one of an ensemble's trainings on every case.
    pub fn advance(&self, ensemble: &str, share: f64) {
        let Ok(mut plan) = self.plan.lock() else { return };
        let before = plan.done;
        plan.done = (before + share * plan.worth.get(ensemble).unwrap_or(&0.0)).min(STEPS as f64);
        (before as usize..plan.done as usize).for_each(|_| self.progress.advance());
    }
}
