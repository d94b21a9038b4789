//! The test against chance, and whether it is quick enough to run unasked.

use phonara_evaluate::{Design, PermutationTest, Plan};

use super::procedure::Procedure;
use crate::progress::Progress;

/// By default labels are shuffled up to 200 times, and only until ten have done as well.
const USUAL_TEST: PermutationTest =
    PermutationTest { permutations: 200, enough_as_good: Some(10), one_at_a_time: false, seed: 0 };
/// The most [`Procedure::work`] spent on a test that was not asked for: some seconds.
const BUDGET: f64 = 8e9;

pub(super) fn p_value(
    procedure: &Procedure,
    folds: usize,
    observed: f64,
    asked: Option<usize>,
    progress: &dyn Progress,
) -> Option<f64> {
    let Plan { seed, split, .. } = procedure.plan;
    let is_quick = procedure.work(folds) * USUAL_TEST.permutations as f64 <= BUDGET;
    let test = match asked {
        Some(permutations @ 1..) => PermutationTest {
            permutations,
            enough_as_good: None,
            one_at_a_time: procedure.is_large(),
            seed,
        },
        None if is_quick && !split.leaks() => PermutationTest { seed, ..USUAL_TEST },
        _ => return None,
    };
    progress.begin("Shuffling labels", test.permutations);
    let rerun = |design: &Design| {
        phonara_workers::stop_if_asked();
        let merit = Procedure { design, is_thorough: false, ..*procedure }.merit();
        progress.advance();
        merit
    };
    Some(test.p_value(procedure.design, observed, rerun))
}
