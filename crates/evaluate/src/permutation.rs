//! A permutation test: how often cross-validation, run again, does as well on shuffled labels.

use rayon::prelude::*;

use crate::{Design, stream};

/// Permutations run in batches of a fixed size, so that stopping does not depend on threads.
const BATCH: usize = 20;

/// The settings of a permutation test.
#[derive(Clone, Copy, Debug)]
pub struct PermutationTest {
    /// The most permutations to run.
    pub permutations: usize,
    /// Stop once this many have done as well as the real labels, when the result is plainly not
    /// significant (Besag and Clifford 1991). `None` runs them all.
    pub enough_as_good: Option<usize>,
    /// Whether reruns take so much memory that only one may go at a time.
    pub one_at_a_time: bool,
    /// Decides the shuffles.
    pub seed: u64,
}

impl PermutationTest {
    /// The p-value of `observed`, where `merit` reruns the procedure and higher is better.
    ///
    /// Labels move between subjects, as whole trajectories for numbers, and within a subject
    /// whose classes vary. A rerun that fails has learned nothing, but it is counted as having
    /// done as well, so that failures cannot make a result look real.
    pub fn p_value(
        &self,
        design: &Design,
        observed: f64,
        merit: impl Fn(&Design) -> Option<f64> + Sync,
    ) -> f64 {
        let is_as_good = |&index: &usize| {
            let merit = merit(&design.permuted(&mut stream(self.seed, b'p', index)));
            merit.is_none_or(|merit| merit.is_nan() || merit >= observed - 1e-12)
        };
        let (mut run, mut as_good) = (0, 0);
        while run < self.permutations && self.enough_as_good.is_none_or(|enough| as_good < enough) {
            let end = self.permutations.min(run + BATCH);
            let together = if self.one_at_a_time { BATCH } else { 1 };
            as_good += (run..end).into_par_iter().with_min_len(together).filter(is_as_good).count();
            run = end;
        }
        (as_good + 1) as f64 / (run + 1) as f64
    }
}

#[cfg(test)]
mod tests {
    use phonara_learn::{Target, correlation};

    use super::*;
    use crate::SubjectId;

    #[test]
    fn a_real_link_is_significant_and_its_opposite_is_not() {
        let values: Vec<f64> = (0..20).map(f64::from).collect();
        let design = Design::new((0..20).map(SubjectId).collect(), Target::Numbers(values.clone()));
        let merit = |design: &Design| match design.labels() {
            Target::Numbers(labels) => Some(correlation(labels, &values)),
            Target::Classes { .. } => None,
        };
        let test = PermutationTest {
            permutations: 199,
            enough_as_good: Some(20),
            one_at_a_time: false,
            seed: 0,
        };
        assert_eq!(test.p_value(&design, 1.0, merit), 0.005);
        assert_eq!(test.p_value(&design, -1.0, merit), 1.0);
        assert!((test.p_value(&design, 0.0, merit) - 0.5).abs() < 0.2);
    }
}
