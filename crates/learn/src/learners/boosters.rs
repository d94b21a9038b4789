//! Five boosters as settings of one engine. Each has the algorithm and defaults of the library
//! that it is named for; `docs/recipes.md` lists where they differ.

use std::sync::Arc;

use super::{Learner, Model};
use crate::options::{Options, Parsed};
use crate::trees::{
    Binning, Booster, Counting, Growth, MOST_OBLIVIOUS_DEPTH, RowSampling, SoftmaxStep, Stopping,
    TreeShape,
};
use crate::{LearnError, Training};

const UNLIMITED: usize = usize::MAX;

/// Friedman (2001), as scikit-learn's `GradientBoosting`: every threshold is tried, on the
/// gradients alone, and each leaf then takes a Newton step.
pub(crate) fn gb(options: &mut Options) -> Parsed<Arc<dyn Learner>> {
    let defaults = Booster {
        name: "gb",
        growth: Growth::Exact,
        shape: TreeShape { depth: 3, leaves: UNLIMITED, min_rows: 1 },
        min_hessian: 0.0,
        softmax_step: SoftmaxStep::Friedman,
        ..Booster::PLAIN
    };
    let mut booster = common(options, defaults)?;
    leaf_limits(options, &mut booster)?;
    Ok(Arc::new(booster))
}

/// scikit-learn's `HistGradientBoosting`: quantile bins, and the best leaf is split first.
pub(crate) fn histgb(options: &mut Options) -> Parsed<Arc<dyn Learner>> {
    let defaults = Booster { name: "histgb", stopping: Stopping::WhenLarge, ..Booster::PLAIN };
    let mut booster = common(options, defaults)?;
    leaf_limits(options, &mut booster)?;
    binned(options, &mut booster)?;
    Ok(Arc::new(booster))
}

/// Chen and Guestrin (2016): level by level, limited by the hessian and by penalties on leaves.
pub(crate) fn xgboost(options: &mut Options) -> Parsed<Arc<dyn Learner>> {
    let defaults = Booster {
        name: "xgboost",
        learning_rate: Some(0.3),
        shape: TreeShape { depth: 6, leaves: UNLIMITED, min_rows: 1 },
        growth: Growth::Binned(Counting::None),
        binning: Binning::Sketch,
        bins: 256,
        min_hessian: 1.0,
        l2: 1.0,
        softmax_step: SoftmaxStep::Halved,
        ..Booster::PLAIN
    };
    let mut booster = common(options, defaults)?;
    binned(options, &mut booster)?;
    penalties(options, &mut booster)?;
    Ok(Arc::new(booster))
}

/// Ke et al. (2017): leaf by leaf, on greedy bins, with optional one-side sampling.
pub(crate) fn lightgbm(options: &mut Options) -> Parsed<Arc<dyn Learner>> {
    let defaults = Booster {
        name: "lightgbm",
        growth: Growth::Binned(Counting::FromHessian),
        binning: Binning::Greedy,
        softmax_step: SoftmaxStep::Friedman,
        ..Booster::PLAIN
    };
    let mut booster = common(options, defaults)?;
    leaf_limits(options, &mut booster)?;
    binned(options, &mut booster)?;
    penalties(options, &mut booster)?;
    let goss = options.flag("goss");
    let (top, other) =
        (options.optional("top", 0.01..=0.99)?, options.optional("other", 0.01..=0.99)?);
    if goss || top.or(other).is_some() {
        let (top, other) = (top.unwrap_or(0.2), other.unwrap_or(0.1));
        if top + other > 1.0 || booster.row_sampling != RowSampling::All {
            let problem = "lightgbm: goss needs top + other to be at most 1, and no subsample";
            return Err(LearnError::Syntax(problem.into()));
        }
        booster.row_sampling = RowSampling::OneSide { top, other };
    }
    Ok(Arc::new(booster))
}

/// Prokhorenkova et al. (2018): oblivious trees, chosen by a randomised score, at a learning rate
/// set from the data's size, with optional ordered boosting.
pub(crate) fn catboost(options: &mut Options) -> Parsed<Arc<dyn Learner>> {
    let defaults = Booster {
        name: "catboost",
        trees: 1000,
        learning_rate: None,
        shape: TreeShape { depth: 6, leaves: UNLIMITED, min_rows: 1 },
        growth: Growth::Oblivious {
            randomness: options.value("randomness", 1.0, 0.0..=1e6)?,
            ordered: options.flag("ordered"),
        },
        row_sampling: RowSampling::MinimalVariance(None),
        binning: Binning::Halving,
        min_hessian: 0.0,
        l2: 3.0,
        ..Booster::PLAIN
    };
    let mut booster = common(options, defaults)?;
    booster.bins = options.value("bins", booster.bins, 2..=256)?;
    booster.l2 = options.value("l2", booster.l2, 0.0..=1e9)?;
    Ok(Arc::new(booster))
}

fn common(options: &mut Options, mut booster: Booster) -> Parsed<Booster> {
    let oblivious = matches!(booster.growth, Growth::Oblivious { .. });
    let deepest = if oblivious { MOST_OBLIVIOUS_DEPTH } else { 64 };
    booster.trees = options.value("trees", booster.trees, 1..=100_000)?;
    booster.learning_rate = options.optional("rate", 1e-6..=1.0)?.or(booster.learning_rate);
    booster.shape.depth = options.value("depth", booster.shape.depth, 1..=deepest)?;
    booster.column_share = options.value("colsample", booster.column_share, 0.001..=1.0)?;
    booster.row_sampling = match options.optional("subsample", 0.01..=1.0)? {
        None => booster.row_sampling,
        Some(1.0) => RowSampling::All,
        Some(share) if oblivious => RowSampling::MinimalVariance(Some(share)),
        Some(share) => RowSampling::Uniform(share),
    };
    booster.stopping = match options.optional("patience", 0..=100_000)? {
        None => booster.stopping,
        Some(0) => Stopping::Never,
        Some(rounds) => Stopping::After(rounds),
    };
    Ok(booster)
}

fn leaf_limits(options: &mut Options, booster: &mut Booster) -> Parsed<()> {
    booster.shape.leaves = options.value("leaves", booster.shape.leaves, 2..=100_000)?;
    booster.shape.min_rows = options.value("min_leaf", booster.shape.min_rows, 1..=100_000_000)?;
    Ok(())
}

fn binned(options: &mut Options, booster: &mut Booster) -> Parsed<()> {
    booster.bins = options.value("bins", booster.bins, 2..=256)?;
    booster.l2 = options.value("l2", booster.l2, 0.0..=1e9)?;
    booster.min_hessian = options.value("min_child_weight", booster.min_hessian, 0.0..=1e9)?;
    Ok(())
}

fn penalties(options: &mut Options, booster: &mut Booster) -> Parsed<()> {
    booster.l1 = options.value("l1", booster.l1, 0.0..=1e9)?;
    booster.min_gain = options.value("min_gain", booster.min_gain, 0.0..=1e9)?;
    Ok(())
}

impl Learner for Booster {
    fn fit(&self, training: &Training) -> Result<Model, LearnError> {
        self.boost(training).map(Model::Boosted)
    }

    fn ignores_scale(&self) -> bool {
        // Greedy binning gives zero a bin of its own, so where zero lies matters to it.
        self.binning != Binning::Greedy
    }

    fn cost(&self) -> f64 {
        (self.trees * self.shape.depth.min(6)) as f64
    }
}
