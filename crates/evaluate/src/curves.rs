//! Calibration and decision curves: whether risks come true, and whether acting on them does good.

use phonara_learn::Target;
use serde::Serialize;

use crate::Scorer;

/// A group of cases with like predictions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bin {
    /// Their mean risk, or predicted number.
    pub predicted: f64,
    /// The share of them that is of the class, or their mean number.
    pub observed: f64,
}

/// The net benefit of referring those whose risk reaches a threshold (Vickers and Elkin 2006): true referrals
/// for each case, less false ones weighted by the threshold's odds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Benefit {
    /// The risk from which a case is referred.
    pub threshold: f64,
    /// Going by the model.
    pub model: f64,
    /// Referring everyone.
    pub everyone: f64,
}

impl Scorer<'_> {
    /// For the second of two classes, each of more, or the number: every prediction with its truth.
    fn outcomes(&self) -> Vec<Vec<(f64, f64)>> {
        let column = |column: usize| {
            let mut outcomes = Vec::new();
            for part in &self.held_out {
                for (row, &case) in part.cases.iter().enumerate() {
                    outcomes.push(match self.design.labels() {
                        Target::Numbers(truth) => (part.scores.get(row, 0), truth[case]),
                        Target::Classes { labels, .. } => {
                            (part.risks(row)[column], f64::from(labels[case] == column))
                        }
                    });
                }
            }
            outcomes
        };
        self.design.focal_columns().map(column).collect()
    }

    /// For each of those, groups of equal size by rising prediction.
    pub fn calibration_curves(&self, bins: usize) -> Vec<Vec<Bin>> {
        let curve = |mut all: Vec<(f64, f64)>| {
            all.sort_by(|a, b| a.0.total_cmp(&b.0));
            let bin = |place: usize| {
                let group = &all[place * all.len() / bins..(place + 1) * all.len() / bins];
                let mean = |of: fn(&(f64, f64)) -> f64| {
                    group.iter().map(of).sum::<f64>() / group.len() as f64
                };
                (!group.is_empty())
                    .then(|| Bin { predicted: mean(|case| case.0), observed: mean(|case| case.1) })
            };
            (0..bins).filter_map(bin).collect()
        };
        self.outcomes().into_iter().map(curve).collect()
    }

    /// For each of those classes, the benefit at every twentieth of risk.
    pub fn decision_curves(&self) -> Vec<Vec<Benefit>> {
        let curve = |all: Vec<(f64, f64)>| {
            let at = |step: u8| {
                let threshold = f64::from(step) / 20.0;
                let worth = |&(_, truth): &(f64, f64)| {
                    truth - (1.0 - truth) * threshold / (1.0 - threshold)
                };
                let from = |least: f64| {
                    let referred = all.iter().filter(|(risk, _)| *risk >= least);
                    referred.map(worth).sum::<f64>() / all.len() as f64
                };
                Benefit { threshold, model: from(threshold), everyone: from(0.0) }
            };
            (1..20).map(at).collect()
        };
        let has_classes = matches!(self.design.labels(), Target::Classes { .. });
        self.outcomes().into_iter().filter(|_| has_classes).map(curve).collect()
    }

    /// The share of held-out cases that were too close to call.
    pub fn close_share(&self) -> f64 {
        let all = self.held_out.iter().flat_map(|part| {
            (0..part.cases.len()).map(|row| part.decision_rule().is_close(&part.row(row)))
        });
        all.clone().filter(|&is_close| is_close).count() as f64 / all.count() as f64
    }
}
