//! Models that hear no voice, on the study's own folds. Where one of them beats chance, the
//! classes differ in something besides the disease.

use std::collections::BTreeSet;

use phonara_acoustics::TaskKind;
use phonara_evaluate::{Fold, HeldOut, PermutationTest, Plan};
use phonara_learn::{Matrix, Target};

use super::procedure::Procedure;
use crate::cohort::Cohort;
use crate::error::Result;
use crate::features::{self, Feature, Source, mean};
use crate::input::Covariate;
use crate::measuring::{Measured, MeasuredAudio};
use crate::recipe::{Recipe, inner_folds};
use crate::wording::listed;

/// Enough for a p-value of 0.002. Five as good put it past 0.01, and end the test.
const TEST: PermutationTest =
    PermutationTest { permutations: 499, enough_as_good: Some(5), one_at_a_time: false, seed: 0 };

pub(super) struct BaselineRun {
    pub name: &'static str,
    pub knows: String,
    pub held_out: Vec<HeldOut>,
    pub permutation_p: Option<f64>,
}

/// Things known of each case, by name. A category takes several columns.
#[derive(Default)]
struct Knowledge {
    names: Vec<String>,
    columns: Vec<Vec<f64>>,
}

impl Knowledge {
    /// Keeps the columns that vary, since nothing can be learned from the others.
    fn add(&mut self, name: &str, columns: impl IntoIterator<Item = Vec<f64>>) {
        let varies = |column: &Vec<f64>| {
            let mut present = column.iter().filter(|value| !value.is_nan());
            present.next().is_some_and(|first| present.any(|value| value != first))
        };
        let before = self.columns.len();
        self.columns.extend(columns.into_iter().filter(varies));
        if self.columns.len() > before {
            self.names.push(name.to_lowercase());
        }
    }

    fn of_covariates(cohort: &Cohort, kinds: &[Covariate]) -> Result<Self> {
        let (mut knowledge, table) = (Self::default(), &cohort.manifest.table);
        for (place, column) in table.columns.iter().enumerate() {
            let is_wanted =
                Covariate::of_name(&column.name).is_some_and(|kind| kinds.contains(&kind));
            if is_wanted && !cohort.manifest.roles.taken.contains(&place) {
                let features: Vec<Feature> =
                    Source::all_of(table, place)?.into_iter().map(Feature::of_any_task).collect();
                let values = features::matrix(&features, &cohort.manifest, &cohort.cases)?;
                knowledge.add(&column.name, values.columns().map(<[f64]>::to_vec));
            }
        }
        Ok(knowledge)
    }

    fn add_recording_conditions(&mut self, cohort: &Cohort) {
        let measured = |index: usize| cohort.manifest.recordings[index].measured.as_ref();
        let by_case = |value: &dyn Fn(&Measured) -> Option<f64>| -> Vec<f64> {
            let of_case =
                |case: &Vec<usize>| mean(case.iter().filter_map(|&r| value(measured(r)?)));
            cohort.cases.iter().map(of_case).collect()
        };
        let of_audio =
            |value: fn(&MeasuredAudio) -> f64| [by_case(&|m| m.audio.as_ref().map(value))];
        let indicators = |kind: fn(&Measured) -> Option<String>| -> Vec<Vec<f64>> {
            let kinds: BTreeSet<String> =
                (0..cohort.manifest.recordings.len()).filter_map(|r| kind(measured(r)?)).collect();
            kinds.iter().map(|one| by_case(&|m| Some(f64::from(kind(m)? == *one)))).collect()
        };
        self.add("sample rate", of_audio(|audio| audio.recorded_at.hz().log2()));
        self.add(
            "bandwidth",
            of_audio(|audio| (audio.measurement.usable_rate.hz() / audio.recorded_at.hz()).log2()),
        );
        self.add("codec", indicators(|m| Some(m.audio.as_ref()?.codec.clone())));
        self.add("recording level", of_audio(|audio| audio.measurement.quality.level_db));
        self.add("having audio", [by_case(&|m| Some(f64::from(m.audio.is_some())))]);
        let kind_of_transcript = |m: &Measured| {
            let kind =
                m.words.as_ref().map(|words| format!("{} {}", words.source, words.are_timed));
            (m.task == TaskKind::Speech).then(|| kind.unwrap_or_default())
        };
        self.add("kind of transcript", indicators(kind_of_transcript));
    }
}

pub(super) fn run_all(cohort: &Cohort, plan: Plan, folds: &[Fold]) -> Result<Vec<BaselineRun>> {
    let demographics = Knowledge::of_covariates(cohort, &[Covariate::Age, Covariate::Sex])?;
    let mut recording = Knowledge::of_covariates(cohort, &[Covariate::Setting])?;
    recording.add_recording_conditions(cohort);
    let is_numeric = matches!(cohort.design.labels(), Target::Numbers(_));
    let recipes = [Recipe::parse(if is_numeric {
        "standard,ridge:balanced"
    } else {
        "standard,logistic:balanced"
    })?];
    let (design, cases) = (&cohort.design, cohort.cases.len());

    let mut runs = Vec::new();
    for (name, knowledge) in [("demographics", demographics), ("recording", recording)] {
        if knowledge.columns.is_empty() {
            continue;
        }
        let measures = Matrix::from_columns(cases, knowledge.columns);
        let procedure =
            Procedure { recipes: &recipes, library: None, measures: &measures, design, plan };
        let held_out = procedure.held_out(folds).map_err(|failure| {
            cohort.manifest.table.error(
                format!("the {name} baseline failed: {failure}"),
                "check those columns, or drop them with --ignore",
            )
        })?;
        // So simple a model varies little between dealings, and one is enough to test it.
        let once = Procedure {
            plan: Plan::single_cv(design, inner_folds(&recipes), plan.seed),
            ..procedure
        };
        let test = PermutationTest { seed: plan.seed, ..TEST };
        let permutation_p = once.merit().map(|merit| {
            test.p_value(design, merit, |design| Procedure { design, ..once }.merit())
        });
        runs.push(BaselineRun { name, knows: listed(knowledge.names, 6), held_out, permutation_p });
    }
    if let Target::Numbers(truth) = design.labels() {
        let predict_mean = |fold: &Fold| {
            let scores = Matrix::new(
                fold.test.len(),
                vec![mean(fold.train.iter().map(|&case| truth[case])); fold.test.len()],
            );
            let (repeat, cases) = (fold.repeat, fold.test.clone());
            HeldOut {
                repeat,
                fold: fold.number,
                cases,
                scores,
                assumed_prior: Vec::new(),
                training_prior: Vec::new(),
            }
        };
        let held_out = folds.iter().map(predict_mean).collect();
        runs.push(BaselineRun {
            name: "mean",
            knows: "the training mean".into(),
            held_out,
            permutation_p: None,
        });
    }
    Ok(runs)
}
