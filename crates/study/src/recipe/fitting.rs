//! Recipes fitted to training cases.

use phonara_evaluate::{Design, Plan};
use phonara_learn::{Explanation, FittedPipeline, Matrix, Pipeline, Training};
use serde::{Deserialize, Serialize};

use super::adjustment::Adjustment;
use super::blend::Blend;
use super::{Failure, Recipe};
use crate::cohort::Cases;
use crate::networks::{Library, Team, TeamScores};

/// A booster that stops early watches one of this many parts of the training subjects.
const VALIDATION_PARTS: usize = 10;

/// How many folds of the training subjects choose among these recipes, or weigh a fusion's parts.
pub(crate) fn inner_folds(recipes: &[Recipe]) -> usize {
    if recipes.iter().any(Recipe::has_networks) { 3 } else { 5 }
}

/// `N` stands for trained networks: their weights in a model, and only their scores in a fold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part<N> {
    Measures {
        pipeline: FittedPipeline,
        /// The class shares that its scores assume.
        prior: Vec<f64>,
    },
    Networks(N),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fitted<N> {
    adjustment: Adjustment,
    pub parts: Vec<Part<N>>,
    /// There is one where there are several parts.
    blend: Option<Blend>,
    /// The class shares that its scores assume.
    pub prior: Vec<f64>,
}

/// Trains a team on some cases.
type Trainer<'a, N> = fn(&Library<'a>, &Team, Cases, u64) -> Result<N, Failure>;

impl<N> Fitted<N> {
    /// Fits every recipe to the same cases, doing once whatever they share.
    pub fn all<'a>(
        recipes: &[Recipe],
        cases: Cases<'a>,
        seed: u64,
        train: Trainer<'a, N>,
    ) -> Vec<Result<Self, Failure>> {
        let (design, pipelines) =
            (cases.design(), Vec::from_iter(recipes.iter().flat_map(Recipe::pipelines)));
        let x = cases.training_measures(seed);
        let adjustment = Adjustment::fit(&x, cases.adjusted);
        let mut fitted = fit_pipelines(&pipelines, adjustment.apply(x), &design, seed).into_iter();
        let assemble = |recipe: &Recipe| {
            let mut pipelines: Vec<_> = fitted.by_ref().take(recipe.pipelines().count()).collect();
            let fit = |part: &super::Part| match part {
                super::Part::Measures(_) => pipelines.remove(0),
                super::Part::Networks(team) => {
                    let library = cases.library.expect("a study of networks has their library");
                    train(library, team, cases, seed).map(Part::Networks)
                }
            };
            let parts: Vec<Part<N>> = recipe.parts.iter().map(fit).collect::<Result<_, _>>()?;
            let prior = match &parts[..] {
                [Part::Measures { prior, .. }] => prior.clone(),
                _ => even_shares(&design),
            };
            let blend =
                recipe.is_stacked().then(|| weigh(recipe, cases, &design, seed)).transpose()?;
            Ok(Self { adjustment: adjustment.clone(), parts, blend, prior })
        };
        recipes.iter().map(assemble).collect()
    }

    /// Takes the values of the cases that it learned from out of it.
    pub fn anonymise(&mut self, cases: Cases, seed: u64) {
        let x = self.adjustment.apply(cases.training_measures(seed));
        for part in &mut self.parts {
            if let Part::Measures { pipeline, .. } = part {
                *pipeline = pipeline.anonymised(&x);
            }
        }
    }

    /// Its pipeline, if it is that alone.
    pub fn pipeline(&self) -> Option<&FittedPipeline> {
        if let [Part::Measures { pipeline, .. }] = &self.parts[..] { Some(pipeline) } else { None }
    }

    pub fn networks(&self) -> impl Iterator<Item = &N> {
        self.parts
            .iter()
            .filter_map(|part| if let Part::Networks(team) = part { Some(team) } else { None })
    }

    pub fn networks_mut(&mut self) -> impl Iterator<Item = &mut N> {
        self.parts
            .iter_mut()
            .filter_map(|part| if let Part::Networks(team) = part { Some(team) } else { None })
    }

    pub fn uses_measures(&self) -> bool {
        self.networks().count() < self.parts.len()
    }

    /// `of_networks` gives each team's scores for the cases that `measures` are of, in order.
    pub fn predict(&self, measures: Matrix, mut of_networks: impl FnMut(&N) -> Matrix) -> Matrix {
        let measures = &self.adjustment.apply(measures);
        let mut scores = self.parts.iter().map(|part| match part {
            Part::Measures { pipeline, prior } => (pipeline.predict(measures), prior),
            Part::Networks(team) => (of_networks(team), &self.prior),
        });
        match &self.blend {
            Some(blend) => blend.apply(&Vec::from_iter(
                scores.map(|(scores, prior)| Blend::evidence(&scores, prior)),
            )),
            None => scores.next().expect("a recipe has a part").0,
        }
    }

    /// Each column of the predictions, as a sum over the measures. Networks and fusions have none.
    pub fn explain(&self, measures: Matrix) -> Option<Vec<Explanation>> {
        self.pipeline()?.explain(&self.adjustment.apply(measures))
    }

    /// Whether it takes this many inputs, and scores this many classes.
    pub fn is_coherent(&self, inputs: usize, classes: usize, fits: impl Fn(&N) -> bool) -> bool {
        let is_prior =
            |prior: &[f64]| prior.len() == classes && prior.iter().all(|&share| share > 0.0);
        let is_part = |part: &Part<N>| match part {
            Part::Measures { pipeline, prior } => {
                is_prior(prior)
                    && self
                        .adjustment
                        .width_after(inputs)
                        .and_then(|width| pipeline.prediction_width(width))
                        == Some(classes.max(1))
            }
            Part::Networks(team) => fits(team),
        };
        self.parts.len() == self.blend.as_ref().map_or(1, Blend::parts).max(1)
            && is_prior(&self.prior)
            && self.parts.iter().all(is_part)
    }
}

impl Fitted<TeamScores> {
    pub fn scores(&self, cases: Cases) -> Matrix {
        self.predict(cases.measures(), |team| team.of(cases.members))
    }
}

fn even_shares(design: &Design) -> Vec<f64> {
    let classes = design.class_shares().len();
    vec![1.0 / classes as f64; classes]
}

fn fit_pipelines<N>(
    pipelines: &[&Pipeline],
    x: Matrix,
    design: &Design,
    seed: u64,
) -> Vec<Result<Part<N>, Failure>> {
    let (validation, mut fitted) = (validation_marks(design, seed), Vec::new());
    for balanced in [false, true] {
        let is_alike = |(_, pipeline): &(usize, &Pipeline)| pipeline.is_balanced() == balanced;
        let (places, alike): (Vec<usize>, Vec<&Pipeline>) =
            pipelines.iter().copied().enumerate().filter(is_alike).unzip();
        if places.is_empty() {
            continue;
        }
        let prior = if balanced { even_shares(design) } else { design.class_shares() };
        let weights = balanced.then(|| design.balanced_weights());
        let (weights, validation) = (weights.as_deref(), validation.as_deref());
        let training = Training { x: &x, y: design.labels(), weights, validation, seed };
        let parts = phonara_learn::fit_all(&alike, &training).into_iter().map(|result| {
            result
                .map(|pipeline| Part::Measures { pipeline, prior: prior.clone() })
                .map_err(|error| error.to_string())
        });
        fitted.extend(places.into_iter().zip(parts));
    }
    fitted.sort_by_key(|(place, _)| *place);
    fitted.into_iter().map(|(_, result)| result).collect()
}

/// Whole subjects, so that stopping early is not judged on voices already learned.
fn validation_marks(design: &Design, seed: u64) -> Option<Vec<bool>> {
    let folds = Plan::single_cv(design, VALIDATION_PARTS, seed).folds(design).ok()?;
    let mut marks = vec![false; design.subjects().len()];
    folds.first()?.test.iter().for_each(|&case| marks[case] = true);
    Some(marks)
}

/// A fusion's weights, from each part's scores for training subjects that it did not learn from.
fn weigh(recipe: &Recipe, cases: Cases, design: &Design, seed: u64) -> Result<Blend, Failure> {
    let alone = |part: &super::Part| Recipe { name: String::new(), parts: vec![part.clone()] };
    let alone: Vec<Recipe> = recipe.parts.iter().map(alone).collect();
    let folds = Plan::single_cv(design, inner_folds(&alone), seed)
        .folds(design)
        .map_err(|error| error.to_string())?;
    let mut evidence = vec![vec![Vec::new(); cases.members.len()]; alone.len()];
    for fold in folds {
        let [train, test] = [&fold.train, &fold.test]
            .map(|side| Vec::from_iter(side.iter().map(|&case| cases.members[case])));
        let fitted = Fitted::all(&alone, Cases { members: &train, ..cases }, seed, Library::scores);
        for (evidence, fitted) in evidence.iter_mut().zip(fitted) {
            let fitted = fitted?;
            let held_out =
                Blend::evidence(&fitted.scores(Cases { members: &test, ..cases }), &fitted.prior);
            fold.test.iter().zip(held_out).for_each(|(&case, value)| evidence[case] = value);
        }
    }
    Ok(Blend::fit(&evidence, design))
}
