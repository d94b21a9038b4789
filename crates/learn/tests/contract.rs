//! What every step and model promises. A new entry in the catalogue is tested here by itself.

use phonara_learn::{
    CATALOGUE, FittedPipeline, LearnError, Matrix, Pipeline, Target, Training, correlation, fit_all,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const VARIANTS: &[&str] = &[
    "lightgbm:goss:top=0.3:other=0.3",
    "catboost:ordered:trees=150",
    "xgboost:subsample=0.7:colsample=0.5:l1=0.1",
    "gb:subsample=0.7:colsample=0.7:leaves=5",
    "histgb:patience=5",
    "mrmr:4:mid,default",
    "mrmr:4:miq,default",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Classes(usize),
    Numbers,
}

const KINDS: [Kind; 3] = [Kind::Classes(2), Kind::Classes(3), Kind::Numbers];

/// Every entry, in the shortest pipeline that holds it, then the optional algorithms.
fn pipelines(kind: Kind) -> Vec<Pipeline> {
    let shortest = |entry: &phonara_learn::Entry| match entry.name {
        "catboost" => "catboost:trees=150".into(),
        "boruta" => "boruta:rounds=20:trees=30,ridge".into(),
        name if entry.is_model() => name.to_owned(),
        name if format!("{name},ridge").parse::<Pipeline>().is_ok() => format!("{name},ridge"),
        name => format!("{name}:4,ridge"),
    };
    let texts = CATALOGUE.iter().map(shortest).chain(VARIANTS.iter().map(|&text| text.into()));
    texts
        .filter(|text| text != "logistic" || kind != Kind::Numbers)
        .map(|text| text.parse().unwrap())
        .collect()
}

/// The first two columns decide the target. Of the other six, one is constant and one is empty.
fn data(kind: Kind, rows: usize, gaps: f64, seed: u64) -> (Matrix, Target) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut columns: Vec<Vec<f64>> = (0..6)
        .map(|c| {
            (0..rows).map(|_| rng.random_range(-1.0..1.0) * if c < 2 { 2.0 } else { 1.0 }).collect()
        })
        .collect();
    let signal: Vec<f64> = (0..rows)
        .map(|row| columns[0][row] + columns[1][row] + rng.random_range(-0.3..0.3))
        .collect();
    columns
        .iter_mut()
        .flatten()
        .for_each(|value| *value = if rng.random_bool(gaps) { f64::NAN } else { *value });
    columns.extend([vec![7.0; rows], vec![f64::NAN; rows]]);
    let class = |count: usize, value: f64| {
        if count == 2 {
            usize::from(value > 0.0)
        } else {
            usize::from(value > -0.7) + usize::from(value > 0.7)
        }
    };
    let target = match kind {
        Kind::Numbers => Target::Numbers(signal),
        Kind::Classes(count) => {
            Target::Classes { labels: signal.iter().map(|&v| class(count, v)).collect(), count }
        }
    };
    (Matrix::from_columns(rows, columns), target)
}

/// The predicted number, or the expected class.
fn expected(predictions: &Matrix) -> Vec<f64> {
    let weighted = |row| predictions.row(row).zip(0..).map(|(p, class)| p * f64::from(class)).sum();
    if predictions.width() == 1 {
        predictions.column(0).to_vec()
    } else {
        (0..predictions.rows()).map(weighted).collect()
    }
}

fn truth(target: &Target) -> Vec<f64> {
    match target {
        Target::Numbers(values) => values.clone(),
        Target::Classes { labels, .. } => labels.iter().map(|&label| label as f64).collect(),
    }
}

fn for_each_case(mut check: impl FnMut(&Pipeline, &Training, &Matrix, &Target)) {
    for kind in KINDS {
        let ((x, y), (test, answers)) = (data(kind, 300, 0.05, 1), data(kind, 200, 0.05, 2));
        let validation: Vec<bool> = (0..x.rows()).map(|row| row % 8 == 0).collect();
        let training = Training { validation: Some(&validation), ..Training::new(&x, &y) };
        pipelines(kind).iter().for_each(|pipeline| check(pipeline, &training, &test, &answers));
    }
}

#[test]
fn each_learns_despite_gaps_and_gives_proper_predictions() {
    for_each_case(|pipeline, training, test, answers| {
        let fitted = pipeline.fit(training).unwrap();
        let predictions = fitted.predict(test);
        assert_eq!(fitted.prediction_width(test.width()), Some(predictions.width()), "{pipeline}");
        let agreement = correlation(&expected(&predictions), &truth(answers));
        assert!(agreement > 0.7, "{pipeline} correlates at {agreement}");
        for row in (0..test.rows()).filter(|_| predictions.width() > 1) {
            assert!(predictions.row(row).all(|p| (0.0..=1.0).contains(&p)), "{pipeline}");
            assert!((predictions.row(row).sum::<f64>() - 1.0).abs() < 1e-9, "{pipeline}");
        }
    });
}

#[test]
fn a_saved_model_and_a_single_row_give_the_same_predictions() {
    for_each_case(|pipeline, training, test, _| {
        let fitted = pipeline.fit(training).unwrap();
        let restored: FittedPipeline =
            serde_json::from_str(&serde_json::to_string(&fitted).unwrap()).unwrap();
        let together = fitted.predict(test);
        assert_eq!(restored.predict(test), together, "{pipeline}");
        assert_eq!(fitted.predict(&test.take_rows(&[17])), together.take_rows(&[17]), "{pipeline}");
    });
}

#[test]
fn an_anonymised_model_predicts_nearly_the_same() {
    for_each_case(|pipeline, training, test, _| {
        let fitted = pipeline.fit(training).unwrap();
        let [before, after] =
            [&fitted, &fitted.anonymised(training.x)].map(|model| expected(&model.predict(test)));
        assert!(correlation(&before, &after) > 0.98, "{pipeline}");
    });
}

#[test]
fn results_do_not_depend_on_threads() {
    // Large enough that the work is really shared out.
    let (narrow, y) = data(Kind::Classes(2), 3_000, 0.05, 1);
    let noise = (3..8).flat_map(|seed| {
        data(Kind::Numbers, 3_000, 0.0, seed).0.columns().map(<[f64]>::to_vec).collect::<Vec<_>>()
    });
    let x = Matrix::from_columns(3_000, narrow.columns().map(<[f64]>::to_vec).chain(noise));
    for pipeline in pipelines(Kind::Classes(2)) {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| pipeline.fit(&Training::new(&x, &y)).unwrap())
        });
        assert!(one == three, "{pipeline}");
    }
}

#[test]
fn heavier_rows_pull_predictions_their_way() {
    for kind in KINDS {
        let (x, _) = data(kind, 300, 0.0, 1);
        let ((_, unrelated), (test, _)) = (data(kind, 300, 0.0, 5), data(kind, 200, 0.0, 6));
        let weights: Vec<f64> =
            truth(&unrelated).iter().map(|&value| if value > 0.5 { 20.0 } else { 1.0 }).collect();
        for pipeline in pipelines(kind) {
            let [plain, weighted] = [None, Some(weights.as_slice())].map(|weights| {
                let fitted =
                    pipeline.fit(&Training { weights, ..Training::new(&x, &unrelated) }).unwrap();
                expected(&fitted.predict(&test)).iter().sum::<f64>()
            });
            assert!(weighted > plain, "{pipeline} on {kind:?}: {weighted} against {plain}");
        }
    }
}

#[test]
fn fitting_together_equals_fitting_apart() {
    let (x, y) = data(Kind::Classes(2), 120, 0.05, 1);
    let texts = [
        "minmax,gb",
        "standard,gb",
        "minmax,mrmr:3,lightgbm",
        "minmax,mrmr:3,logistic",
        "minmax,pca:3,gb",
        "standard,pca:3,gb",
        "pca:99,gb",
    ];
    let pipelines = texts.map(|text| text.parse::<Pipeline>().unwrap());
    let together = fit_all(&pipelines.each_ref(), &Training::new(&x, &y));
    assert_eq!(together, pipelines.map(|pipeline| pipeline.fit(&Training::new(&x, &y))));
    assert_ne!(together[4], together[5]);
}

#[test]
fn awkward_rows_give_an_answer_or_an_error_and_never_a_panic() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(9);
    for round in 0..45 {
        let (rows, width, kind) =
            (rng.random_range(0..50), rng.random_range(1..20), KINDS[round % 3]);
        let choices = [0.0, -0.0, 1.0, 1.0 + f64::EPSILON, f64::NAN, -1e150, 1e-300, 3.5];
        let choices = &choices[..rng.random_range(1..=choices.len())];
        let x = Matrix::new(
            rows,
            (0..rows * width).map(|_| choices[rng.random_range(0..choices.len())]).collect(),
        );
        let y = data(kind, rows, 0.0, round as u64).1;
        for pipeline in pipelines(kind) {
            if let Ok(fitted) = pipeline.fit(&Training::new(&x, &y)) {
                assert!(
                    fitted.predict(&x).columns().flatten().all(|p| p.is_finite()),
                    "{pipeline} in round {round}"
                );
            }
        }
    }
}

#[test]
fn a_booster_that_cannot_split_says_so() {
    let (x, y) = data(Kind::Classes(2), 30, 0.0, 1);
    for name in ["histgb", "lightgbm", "xgboost:min_child_weight=9"] {
        let error = name.parse::<Pipeline>().unwrap().fit(&Training::new(&x, &y)).unwrap_err();
        assert!(matches!(error, LearnError::CannotSplit { rows: 30, .. }), "{name}: {error}");
    }
    assert!("histgb:min_leaf=5".parse::<Pipeline>().unwrap().fit(&Training::new(&x, &y)).is_ok());
}

#[test]
fn selectors_find_the_columns_that_matter() {
    for kind in KINDS {
        let (x, y) = data(kind, 400, 0.05, 1);
        for selector in ["mrmr:2", "mrmr:2:mid", "fisher:2", "fisher:5,mrmr:2", "boruta"] {
            let pipeline: Pipeline = format!("{selector},ridge").parse().unwrap();
            let mut kept = pipeline.fit(&Training::new(&x, &y)).unwrap().selected().unwrap();
            kept.sort_unstable();
            assert_eq!(kept, [0, 1], "{selector} on {kind:?}");
        }
    }
}

#[test]
fn mrmr_passes_over_a_copy_that_fisher_keeps() {
    let (x, y) = data(Kind::Classes(2), 400, 0.0, 1);
    let x = x.take_columns(&[0, 0, 1, 1]);
    let sources = |selector: &str| {
        let fitted = format!("{selector}:2,ridge")
            .parse::<Pipeline>()
            .unwrap()
            .fit(&Training::new(&x, &y))
            .unwrap();
        fitted
            .selected()
            .unwrap()
            .iter()
            .map(|column| column / 2)
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    };
    assert_eq!([sources("mrmr"), sources("fisher")], [2, 1]);
}

#[test]
fn wrong_text_is_told_what_would_be_right() {
    let cases = [
        ("minmax", "must end in a model"),
        ("histgb,minmax", "must come last"),
        ("xgbost", "xgboost"),
        ("pca,ridge", "pca:20"),
        ("xgboost:depth=0", "from 1 to 64"),
        ("xgboost:rate=nan", "rate must be"),
        ("gb:eta=0.1", "it has trees, rate"),
        ("gb:depth=2:depth=3", "twice"),
    ];
    for (text, hint) in cases {
        let error = text.parse::<Pipeline>().unwrap_err().to_string();
        assert!(error.contains(hint), "{text}: {error}");
    }
}

#[test]
fn contributions_sum_to_the_prediction_and_lie_on_the_inputs_that_matter() {
    for kind in KINDS {
        let ((x, y), (test, _)) = (data(kind, 200, 0.05, 1), data(kind, 30, 0.05, 2));
        for pipeline in
            pipelines(kind).into_iter().chain(["standard,pca:4,xgboost".parse().unwrap()])
        {
            let fitted = pipeline.fit(&Training::new(&x, &y)).unwrap();
            let Some(columns) = fitted.explain(&test) else {
                assert_eq!((pipeline.to_string().as_str(), kind), ("adaboost", Kind::Numbers));
                continue;
            };
            for (column, predictions) in columns.iter().zip(fitted.predict(&test).columns()) {
                for (row, prediction) in predictions.iter().enumerate() {
                    let total = column.baseline + column.contributions.row(row).sum::<f64>();
                    assert!(
                        (total - prediction).abs() < 1e-7,
                        "{pipeline}, {kind:?}: {total} for {prediction}"
                    );
                }
            }
            let size = |input| {
                columns[0]
                    .contributions
                    .column(input)
                    .iter()
                    .map(|added: &f64| added.abs())
                    .sum::<f64>()
            };
            // Trees on components share their contributions out only roughly.
            let is_rough = pipeline.to_string().ends_with("pca:4,xgboost");
            assert!(
                is_rough || (2..8).all(|other| size(other) < size(0).min(size(1))),
                "{pipeline}, {kind:?}"
            );
            assert!(size(6) < 1e-9 && size(7) < 1e-9, "{pipeline}, {kind:?}");
        }
    }
}
