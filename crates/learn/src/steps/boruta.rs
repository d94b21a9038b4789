//! Boruta keeps every column that a random forest finds more useful than the best shuffled copy
//! of any column, more often than chance allows (Kursa and Rudnicki 2010).

use std::sync::Arc;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::{Scaling, Step, Transform};
use crate::options::{Options, Parsed};
use crate::trees::{Exact, Ranks, Responses, TreeShape, grow};
use crate::{LearnError, Matrix, Rng, Target, Training};

/// The best of fewer shadows is too easy to beat.
const FEWEST_SHADOWS: usize = 5;

struct Boruta {
    rounds: usize,
    trees: usize,
    depth: usize,
    alpha: f64,
}

pub(crate) fn parse(options: &mut Options) -> Parsed<Arc<dyn Step>> {
    Ok(Arc::new(Boruta {
        rounds: options.value("rounds", 100, 5..=10_000)?,
        trees: options.value("trees", 100, 1..=100_000)?,
        depth: options.value("depth", 5, 1..=64)?,
        alpha: options.value("alpha", 0.05, 1e-6..=0.5)?,
    }))
}

impl Step for Boruta {
    fn fit(&self, training: &Training) -> Result<Transform, LearnError> {
        let (x, mut rng) = (training.x, training.rng());
        let mut standing: Vec<usize> = (0..x.width()).collect();
        let (mut hits, mut confirmed) = (vec![0_u64; x.width()], vec![false; x.width()]);
        let mut merit = vec![0.0; x.width()];
        let level = self.alpha / x.width() as f64;
        for round in 1..=self.rounds as u64 {
            phonara_workers::stop_if_asked();
            let shadows = standing.iter().cycle().take(standing.len().max(FEWEST_SHADOWS));
            let mut both =
                x.take_columns(&standing.iter().chain(shadows).copied().collect::<Vec<_>>());
            (standing.len()..both.width()).for_each(|c| both.column_mut(c).shuffle(&mut rng));
            let importances = self.importances(&both, training.y, rng.random());
            let (real, shadows) = importances.split_at(standing.len());
            let best_shadow = shadows.iter().copied().fold(0.0, f64::max);
            let chance = Binomial::new(0.5, round).expect("a half is a probability");
            for (&column, &importance) in standing.iter().zip(real) {
                hits[column] += u64::from(importance > best_shadow);
                merit[column] += importance;
                confirmed[column] |= chance.cdf(round - hits[column]) < level;
            }
            standing.retain(|&column| confirmed[column] || chance.cdf(hits[column]) >= level);
            if standing.iter().all(|&column| confirmed[column]) {
                break;
            }
        }
        // A model needs an input. With none confirmed, the nearest to it are the honest choice.
        let most_hits = hits.iter().copied().max().unwrap_or(0);
        let has_confirmed = confirmed.contains(&true);
        let is_kept = |&column: &usize| match has_confirmed {
            true => confirmed[column],
            false => hits[column] == most_hits,
        };
        let mut kept: Vec<usize> = (0..x.width()).filter(is_kept).collect();
        kept.sort_by(|&a, &b| merit[b].total_cmp(&merit[a]));
        Ok(Transform::Select(kept))
    }

    fn scaling(&self) -> Scaling {
        Scaling::PassesThrough
    }

    fn cost(&self) -> f64 {
        (self.rounds * self.trees * self.depth) as f64
    }
}

impl Boruta {
    /// Each column's share of the impurity that a random forest removes (Breiman 2001).
    fn importances(&self, x: &Matrix, y: &Target, seed: u64) -> Vec<f64> {
        let ranks = Ranks::of(x);
        let columns: Vec<usize> = (0..x.width()).collect();
        let shape = TreeShape { depth: self.depth, leaves: usize::MAX, min_rows: 1 };
        let tree_gains = |tree: usize| {
            let mut rng = Rng::seed_from_u64(seed.wrapping_add(tree as u64));
            let mut draws = vec![0.0; x.rows()];
            (0..x.rows()).for_each(|_| draws[rng.random_range(0..x.rows())] += 1.0);
            let mut rows: Vec<u32> =
                (0..x.rows() as u32).filter(|&r| draws[r as usize] > 0.0).collect();
            let responses = Responses::of_target(y, &draws);
            let mut splitter = Exact::new(x, &ranks, &responses, &columns, 1, &mut rng);
            splitter.columns_per_node = x.width().isqrt();
            grow(&mut splitter, shape, &mut rows).gains
        };
        let forest: Vec<_> = (0..self.trees).into_par_iter().map(tree_gains).collect();
        let mut importances = vec![0.0; x.width()];
        for gains in forest {
            let total: f64 = gains.iter().map(|(_, gain)| gain).sum();
            gains.iter().for_each(|&(column, gain)| importances[column] += gain / total);
        }
        importances
    }
}
