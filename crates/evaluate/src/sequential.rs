//! A permutation test that fits nothing again for its shuffles.
//!
//! Shuffling labels against ordinary cross-validated scores calls chance real too often, since each fold's
//! labels trained the other folds' models. Here a fold is scored by a model of the earlier folds alone, as in
//! Dawid's prequential method (1984). Its labels have then touched nothing that came before, and can be
//! shuffled within it.

use rayon::prelude::*;

use crate::least_squares::{centred, dot};
use crate::{Design, Fold, HeldOut, stream};

const PERMUTATIONS: usize = 999;

/// Cross-validation's folds, each trained only on the test cases of those before it. The first is left out.
pub fn sequential_folds(folds: &[Fold]) -> Vec<Fold> {
    let after_earlier = |fold: &Fold| {
        let earlier =
            folds.iter().filter(|other| other.repeat == fold.repeat && other.number < fold.number);
        let mut train = Vec::from_iter(earlier.flat_map(|other| other.test.iter().copied()));
        train.sort_unstable();
        (!train.is_empty()).then(|| Fold { train, ..fold.clone() })
    };
    folds.iter().filter_map(after_earlier).collect()
}

/// One fold's cases, and for each output their centred ranks.
struct RankedFold {
    design: Design,
    ranks: Vec<Vec<f64>>,
}

impl RankedFold {
    fn new(design: &Design, part: &HeldOut) -> Self {
        let columns = design.focal_columns();
        // A weak signal grows as the root of the number of cases that it was learned from.
        let weight = (part.fold as f64).sqrt() / part.cases.len() as f64;
        let ranks = |column: usize| {
            let scores = part.scores.column(column);
            let mut sorted = scores.to_vec();
            sorted.sort_by(f64::total_cmp);
            let rank = |score: &f64| {
                let under = sorted.partition_point(|other| other < score);
                weight * (under + sorted.partition_point(|other| other <= score)) as f64
            };
            centred(&Vec::from_iter(scores.iter().map(rank)))
        };
        Self { design: design.take(&part.cases), ranks: columns.map(ranks).collect() }
    }

    fn agreement(&self, design: &Design) -> f64 {
        let outputs = design.labels().as_outputs();
        self.ranks.iter().zip(outputs.columns()).map(|(ranks, labels)| dot(ranks, labels)).sum()
    }
}

/// The p-value of scores from [`sequential_folds`]. Their mean agreement with the labels over the repeats is
/// set against that of a single shuffled repeat, which varies more, so the test errs towards chance.
pub fn sequential_p_value(design: &Design, held_out: &[HeldOut], seed: u64) -> Option<f64> {
    let rank = |parts: &[HeldOut]| parts.iter().map(|part| RankedFold::new(design, part)).collect();
    let repeats: Vec<Vec<RankedFold>> =
        held_out.chunk_by(|a, b| a.repeat == b.repeat).map(rank).collect();
    let total: f64 = repeats.iter().flatten().map(|fold| fold.agreement(&fold.design)).sum();
    let observed = Some(total / repeats.len() as f64).filter(|mean| mean.is_finite())?;
    let is_as_good = |&index: &usize| {
        let (folds, mut rng) = (&repeats[index % repeats.len()], stream(seed, b'q', index));
        let shuffled = folds.iter().map(|fold| fold.agreement(&fold.design.permuted(&mut rng)));
        shuffled.sum::<f64>() >= observed - 1e-9
    };
    let as_good = (0..PERMUTATIONS).into_par_iter().filter(is_as_good).count();
    Some((as_good + 1) as f64 / (PERMUTATIONS + 1) as f64)
}

#[cfg(test)]
mod tests {
    use phonara_learn::{Matrix, Pipeline, Target, Training};
    use rand::RngExt;

    use super::*;
    use crate::{Plan, Split, SubjectId};

    fn p_value(seed: usize, effect: f64) -> f64 {
        let labels = Target::Classes { labels: (0..40).map(|case| case % 2).collect(), count: 2 };
        let (design, mut rng) =
            (Design::new((0..40).map(SubjectId).collect(), labels), stream(2, 0, seed));
        let value = |cell: usize| rng.random_range(-1.7..1.7) + effect * (cell % 2) as f64;
        let x = Matrix::new(40, (0..40 * 8).map(value).collect());
        let pipeline: Pipeline = "ridge:alpha=40".parse().unwrap();
        let score = |fold: &Fold| {
            let (rows, labels) = (x.take_rows(&fold.train), design.labels().take_rows(&fold.train));
            let fitted = pipeline.fit(&Training::new(&rows, &labels)).unwrap();
            let scores = fitted.predict(&x.take_rows(&fold.test));
            let part = HeldOut::uncalibrated(fold.test.clone(), scores, vec![0.5; 2]);
            HeldOut { repeat: fold.repeat, fold: fold.number, ..part }
        };
        let folds =
            Plan { split: Split::Cv, folds: 5, repeats: 1, seed: 0 }.folds(&design).unwrap();
        let held_out = Vec::from_iter(sequential_folds(&folds).iter().map(score));
        sequential_p_value(&design, &held_out, 0).unwrap()
    }

    #[test]
    fn chance_passes_one_time_in_twenty_and_a_real_effect_nearly_always() {
        let alarms = (0..300).filter(|&seed| p_value(seed, 0.0) <= 0.05).count();
        assert!((5..=22).contains(&alarms), "{alarms}");
        assert!((0..20).filter(|&seed| p_value(seed, 0.9) <= 0.05).count() >= 18);
    }
}
