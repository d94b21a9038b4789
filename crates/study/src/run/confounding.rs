//! Whether the conditions could explain a model's result, or its scores predict beyond them.

use indexmap::IndexMap;
use phonara_dataset::{Access, Condition, Covariate, Values, first_of, listed};
use phonara_evaluate::{
    ConfounderTests, Design, Fold, HeldOut, Metric, Performance, Plan, Scorer,
    association_p_values, paired_difference,
};
use phonara_learn::{Matrix, Pipeline, Training};

use super::baselines;
use super::baselines::FoldScores;
use crate::results::{Baseline, ConditionResult, SIGNIFICANT, is_above_chance};

/// Conditions go with the label below the first p-value, or below the second if they also bear on a
/// model that beats chance: its scores follow them, or they do as well as it.
const ASSOCIATED: f64 = 0.01;
/// A proxy is weak with under this [skill], and under that share of the model's.
const WEAK_SKILL: f64 = 0.5;
const WEAK_SHARE: f64 = 2.0 / 3.0;
/// Past this skill too few cases overlap for any adjustment to be believed.
const SEPARATING_SKILL: f64 = 0.8;
/// Conditions cannot explain a result of which at least this share remains when they are held fixed.
const LEAST_RETAINED: f64 = 0.5;
/// Of the conditions that go with the label, this many also get a baseline of their own.
const MOST_FITTED_ALONE: usize = 6;

/// A model's scores, and all that they are audited against.
pub(super) struct Audit<'a> {
    pub design: &'a Design,
    pub conditions: &'a [Condition],
    pub plan: Plan,
    pub folds: &'a [Fold],
    pub model: &'a FoldScores,
    /// Those of `model`.
    pub performance: &'a Performance,
    /// That of `model` against chance, if it was tested.
    pub permutation_p: Option<f64>,
}

/// Each baseline's results and held-out scores.
pub(super) type Baselines = IndexMap<&'static str, (Baseline, Vec<HeldOut>)>;

/// From 0 at chance to 1, on about the scale of a correlation.
fn skill(performance: &Performance) -> f64 {
    let value = |metric| performance.get(&metric).map(|estimate| estimate.value);
    let of_number = || value(Metric::R2).unwrap_or(0.0).max(0.0).sqrt();
    value(Metric::Auc).map_or_else(of_number, |auc| 2.0 * auc - 1.0)
}

impl Audit<'_> {
    pub fn baselines(&self) -> Baselines {
        use Covariate::*;
        let groups = [
            ("demographics", &[Age, Birth, Sex, Personal][..]),
            ("recording", &[Setting, Date, Other]),
        ];
        let run = |(name, kinds): (_, &[Covariate])| Some((name, self.baseline(kinds)?));
        let mut all = Baselines::from_iter(groups.into_iter().filter_map(run));
        if let Some(held_out) = baselines::of_the_mean(self.design, self.folds) {
            let knows = "the training mean".into();
            all.insert("mean", (Baseline { knows, ..self.compared(&held_out) }, held_out));
        }
        all
    }

    fn matrix(&self, columns: impl IntoIterator<Item = Vec<f64>>) -> Matrix {
        Matrix::from_columns(self.design.subjects().len(), columns)
    }

    fn baseline(&self, kinds: &[Covariate]) -> Option<(Baseline, Vec<HeldOut>)> {
        let Self { design, plan, folds, .. } = *self;
        let (conditions, mut blocks): (Vec<&Condition>, Vec<Matrix>) = (self.conditions.iter())
            .filter(|condition| kinds.contains(&condition.kind))
            .map(|condition| (condition, self.matrix(condition.values.inputs(design))))
            .filter(|(_, inputs)| inputs.width() > 0)
            .unzip();
        let all = blocks.iter().flat_map(|block| block.columns().map(<[f64]>::to_vec));
        let by_sex = self.ages_by_sex().into_iter().filter(|_| kinds.contains(&Covariate::Sex));
        let all = (!conditions.is_empty()).then(|| self.matrix(all.chain(by_sex)))?;
        let scores = baselines::fit(&all, design, plan, folds, true)?;
        blocks.push(all);
        let mut p_values = self.association(&blocks)?;
        let least_p = p_values.iter().copied().fold(1.0, f64::min);
        p_values.truncate(conditions.len());

        let mut order = Vec::from_iter(0..conditions.len());
        order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
        let result = |(rank, place): (usize, usize)| {
            let (condition, permutation_p) = (conditions[place], p_values[place]);
            let is_fitted = permutation_p <= SIGNIFICANT && rank < MOST_FITTED_ALONE;
            let alone =
                is_fitted.then(|| baselines::fit(&blocks[place], design, plan, folds, false));
            let judged =
                |scores: FoldScores| self.judged(&scores.test, permutation_p, condition.access);
            let alone = alone.flatten().map(judged);
            ConditionResult {
                name: condition.name.clone(),
                permutation_p,
                alone: alone.as_ref().and_then(|alone| alone.performance.values().next().copied()),
                could_explain: alone.is_some_and(|result| result.could_explain),
            }
        };
        let mut results = Vec::from_iter(order.into_iter().enumerate().map(result));
        let strength = |result: &ConditionResult| match result.alone {
            Some(score) if self.is_numeric() => score.value,
            Some(score) => -score.value,
            None => f64::MAX,
        };
        results.sort_by(|a, b| strength(a).total_cmp(&strength(b)));
        // A date is there twice, as days and as a trend.
        let mut seen = std::collections::HashSet::new();
        results.retain(|result| seen.insert(result.name.clone()));

        let suspects = conditions.iter().zip(&p_values).filter(|pair| *pair.1 <= SIGNIFICANT);
        let access = suspects.map(|pair| pair.0.access).max();
        let access = access.or(conditions.iter().map(|condition| condition.access).max())?;
        let whole = self.judged(&scores.test, least_p, access);
        let names =
            indexmap::IndexSet::<_>::from_iter(conditions.iter().map(|condition| &condition.name));
        let baseline = Baseline {
            knows: match names.len() > 2 && !kinds.contains(&Covariate::Sex) {
                true => "recording conditions".into(),
                false => listed(names, 4),
            },
            with_voice: baselines::with_voice(design, plan, &scores, self.model),
            could_explain: whole.could_explain || results.iter().any(|result| result.could_explain),
            conditions: results,
            ..whole
        };
        Some((baseline, scores.test))
    }

    fn is_numeric(&self) -> bool {
        self.design.class_shares().is_empty()
    }

    /// The ages of each sex, so that a baseline can give the two different slopes.
    fn ages_by_sex(&self) -> Vec<Vec<f64>> {
        let values = |kind| first_of(self.conditions, kind).map(|condition| &condition.values);
        let (Some(Values::Numbers(ages)), Some(sexes)) =
            (values(Covariate::Age).or(values(Covariate::Birth)), values(Covariate::Sex))
        else {
            return Vec::new();
        };
        let levels = Some(sexes.shared_levels(self.design, 2)).filter(|levels| levels.len() > 1);
        let of_sex = |level: &String| {
            let age = |(&age, has_sex): (&f64, f64)| if has_sex == 1.0 { age } else { f64::NAN };
            ages.iter().zip(sexes.column(Some(level))).map(age).collect()
        };
        levels.into_iter().flatten().take(2).map(of_sex).collect()
    }

    /// Each block's p-value, on the columns that a baseline makes of it. Those owe nothing to the labels.
    fn association(&self, blocks: &[Matrix]) -> Option<Vec<f64>> {
        let pipeline: Pipeline = baselines::recipe(self.design).parse().ok()?;
        let expanded = |block: &Matrix| {
            let fitted = pipeline.fit(&Training::new(block, self.design.labels())).ok()?;
            Some(fitted.transform(block).into_owned())
        };
        let blocks: Vec<Matrix> = blocks.iter().map(expanded).collect::<Option<_>>()?;
        Some(association_p_values(self.design, &blocks, self.plan.seed))
    }

    fn compared(&self, held_out: &[HeldOut]) -> Baseline {
        let Plan { split, seed, .. } = self.plan;
        let [model, baseline] =
            [&self.model.test[..], held_out].map(|scores| Scorer::new(self.design, scores, split));
        Baseline {
            performance: baseline.performance(seed),
            difference: paired_difference(&model, &baseline, seed),
            ..Baseline::default()
        }
    }

    /// Conditions that go with the label could explain the result, unless the model is shown to have more.
    fn judged(&self, held_out: &[HeldOut], p_value: f64, access: Access) -> Baseline {
        let baseline = self.compared(held_out);
        let tests = ConfounderTests::of(self.design, &self.model.test, held_out);
        let follows = tests.is_some_and(|tests| tests.dependence_p <= SIGNIFICANT);
        let (rival_skill, model_skill) = (skill(&baseline.performance), skill(self.performance));
        let bears_on_it = is_above_chance(self.performance, self.permutation_p)
            && (follows || rival_skill >= model_skill);
        let is_associated = p_value < ASSOCIATED || p_value <= SIGNIFICANT && bears_on_it;

        let predicts_beyond = tests.is_some_and(|tests| tests.beyond_p <= SIGNIFICANT);
        let exceeds = baseline
            .difference
            .is_some_and(|d| if self.is_numeric() { d.high < 0.0 } else { d.low > 0.0 });
        let retains =
            tests.and_then(|tests| tests.retained).is_some_and(|share| share.low > LEAST_RETAINED);
        let has_more = match access {
            Access::Levelled => true,
            Access::Exact => {
                exceeds || retains && !follows && rival_skill < SEPARATING_SKILL.min(model_skill)
            }
            Access::Proxy => exceeds && rival_skill < WEAK_SKILL.min(WEAK_SHARE * model_skill),
        };
        Baseline {
            permutation_p: Some(p_value),
            tests,
            is_associated,
            could_explain: is_associated && !(predicts_beyond && has_more),
            ..baseline
        }
    }
}
