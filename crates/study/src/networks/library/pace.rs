//! How long training will take, and how much of it is done.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::progress::Progress;
use crate::wording::duration;

const STEPS: usize = 1_000;

#[derive(Default)]
struct Plan {
    /// For each team, the steps of the bar that one network's training on every case is worth.
    worth: HashMap<String, f64>,
    done: f64,
}

pub(super) struct Pace<'a> {
    progress: &'a dyn Progress,
    plan: Mutex<Plan>,
}

impl<'a> Pace<'a> {
    pub fn new(progress: &'a dyn Progress) -> Self {
        Self { progress, plan: Mutex::default() }
    }

    /// Each team's name, the seconds of one training on every case, and how many such it needs.
    pub fn announce(&self, teams: Vec<(String, f64, f64)>) {
        let total: f64 = teams.iter().map(|(_, seconds, times)| seconds * times).sum();
        let Ok(mut plan) = self.plan.lock() else { return };
        if !teams.is_empty() {
            self.progress.note(&format!(
                "Training should take up to about {} here, and less where it stops early. If it is interrupted, the same command goes on from the last network finished.",
                duration(total)
            ));
            self.progress.begin("Training", STEPS);
        }
        plan.worth = teams
            .into_iter()
            .map(|(name, seconds, _)| (name, STEPS as f64 * seconds / total))
            .collect();
    }

    /// Counts this share of one of a team's trainings on every case.
    pub fn advance(&self, team: &str, share: f64) {
        let Ok(mut plan) = self.plan.lock() else { return };
        let before = plan.done;
        plan.done = (before + share * plan.worth.get(team).unwrap_or(&0.0)).min(STEPS as f64);
        (before as usize..plan.done as usize).for_each(|_| self.progress.advance());
    }
}
