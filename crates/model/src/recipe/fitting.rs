//! Recipes fitted to training cases.

use std::any::Any;
use std::collections::HashMap;

use phonara_dataset::Result;
use phonara_evaluate::Plan;
use phonara_learn::{Explanation, FittedPipeline, Matrix};
use serde::{Deserialize, Serialize};

use super::adjustment::Adjustment;
use super::spec::{Recipe, inner_folds};
use super::stacking::Stacking;
use crate::estimator::{Cases, Failure, Fitting, Prediction, Predictor};
use crate::estimators::{ESTIMATORS, Tagged};
use crate::pipeline::{PipelinePredictor, even_shares};
use crate::training_set::TrainingSet;

/// A recipe with all that it learned.
#[derive(Debug, Serialize, Deserialize)]
pub struct Fitted {
    adjustment: Adjustment,
    parts: Vec<Tagged>,
    /// There is one where there are several parts.
    #[serde(rename = "blend")]
    stacking: Option<Stacking>,
    /// The class shares that its scores assume.
    pub prior: Vec<f64>,
}

impl Fitted {
    /// Fits every recipe to the same cases, doing once whatever they share.
    pub fn all(
        recipes: &[Recipe],
        set: &TrainingSet,
        fitting: Fitting,
    ) -> Vec<Result<Self, Failure>> {
        let x = set.measures(fitting.seed);
        let adjustment = Adjustment::fit(&x, set.inputs.adjusted);
        let x = adjustment.apply(x);
        let parts = Vec::from_iter(recipes.iter().flat_map(Recipe::parts));
        let outcomes = ESTIMATORS.iter().flat_map(|kind| (kind.fit_all)(&parts, set, &x, fitting));
        let (mut outcomes, mut places) = (HashMap::<_, _>::from_iter(outcomes), 0..);
        let assemble = |recipe: &Recipe| {
            let places = Vec::from_iter(places.by_ref().take(recipe.parts().count()));
            let parts = places.iter().filter_map(|place| Some(outcomes.remove(place)?.map(Tagged)));
            let parts: Vec<Tagged> = parts.collect::<Result<_, _>>()?;
            let prior = parts[0].0.prior().filter(|_| parts.len() == 1);
            let prior = prior.map_or_else(|| even_shares(&set.design), Vec::from);
            let stacking = recipe.is_stacked().then(|| stack(recipe, set, fitting)).transpose()?;
            Ok(Self { adjustment: adjustment.clone(), parts, stacking, prior })
        };
        recipes.iter().map(assemble).collect()
    }

    /// Each of its parts.
    pub fn parts(&self) -> impl Iterator<Item = &dyn Predictor> {
        self.parts.iter().map(|part| &*part.0)
    }

    pub(crate) fn parts_mut(&mut self) -> impl Iterator<Item = &mut Box<dyn Predictor>> {
        self.parts.iter_mut().map(|part| &mut part.0)
    }

    /// Its part, if it has only one.
    pub fn only_part(&self) -> Option<&dyn Predictor> {
        self.parts().next().filter(|_| self.parts.len() == 1)
    }

    /// Its pipeline, if it is that alone.
    pub fn pipeline(&self) -> Option<&FittedPipeline> {
        Some(&(self.only_part()? as &dyn Any).downcast_ref::<PipelinePredictor>()?.pipeline)
    }

    pub(crate) fn uses_measures(&self) -> bool {
        self.parts().any(|part| (part as &dyn Any).is::<PipelinePredictor>())
    }

    pub(crate) fn predict(&self, measures: Matrix, cases: Cases) -> Result<Prediction> {
        let x = &self.adjustment.apply(measures);
        let predictions = self.parts().map(|part| part.predict(x, cases));
        let (mut scores, lacks): (Vec<_>, Vec<_>) = predictions.collect::<Result<_, _>>()?;
        let lack = |case| lacks.iter().find_map(|of_part| of_part.get(case).cloned()?);
        let evidence = |(scores, part): (&Matrix, &dyn Predictor)| {
            Stacking::evidence(scores, part.prior().unwrap_or(&self.prior))
        };
        let scores = match &self.stacking {
            Some(stacking) => {
                stacking.apply(&Vec::from_iter(scores.iter().zip(self.parts()).map(evidence)))
            }
            None => scores.swap_remove(0),
        };
        Ok((scores, (0..x.rows()).map(lack).collect()))
    }

    /// Its scores for these rows of its study's measures.
    pub fn scores(&self, measures: &Matrix, cases: &[usize]) -> Matrix {
        let prediction = self.predict(measures.take_rows(cases), Cases::Studied(cases));
        prediction.expect("nothing is loaded for a study's own cases").0
    }

    /// Each column of the predictions, as a sum over the measures. Networks and fusions have none.
    pub fn explain(&self, measures: Matrix) -> Option<Vec<Explanation>> {
        self.pipeline()?.explain(&self.adjustment.apply(measures))
    }

    /// Whether it takes this many inputs, and scores this many classes.
    pub(crate) fn is_coherent(&self, inputs: usize, classes: usize) -> bool {
        let is_prior =
            |prior: &[f64]| prior.len() == classes && prior.iter().all(|&share| share > 0.0);
        let width = self.adjustment.width_after(inputs);
        let fits =
            |part: &dyn Predictor| part.prior().is_none_or(is_prior) && part.fits(width, classes);
        self.parts.len() == self.stacking.as_ref().map_or(1, Stacking::parts).max(1)
            && is_prior(&self.prior)
            && self.parts().all(fits)
    }
}

/// A fusion's weights, from each part's scores for training subjects that it did not learn from.
fn stack(recipe: &Recipe, set: &TrainingSet, fitting: Fitting) -> Result<Stacking, Failure> {
    let (alone, design) = (recipe.each_part_alone(), &set.design);
    let folds = Plan::single_cv(design, inner_folds(&alone), fitting.seed).folds(design);
    let mut evidence = vec![vec![Vec::new(); set.members.len()]; alone.len()];
    for fold in folds.map_err(|error| error.to_string())? {
        let fitted =
            Fitted::all(&alone, &set.subset(&fold.train), Fitting { is_final: false, ..fitting });
        for (evidence, fitted) in evidence.iter_mut().zip(fitted) {
            let fitted = fitted?;
            let scores = fitted.scores(set.inputs.measures, &set.cases(&fold.test));
            let rows = fold.test.iter().zip(Stacking::evidence(&scores, &fitted.prior));
            rows.for_each(|(&place, row)| evidence[place] = row);
        }
    }
    Ok(Stacking::fit(&evidence, design))
}
