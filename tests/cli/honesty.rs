//! Where there is nothing to find, nothing is found.

use std::collections::{HashMap, HashSet};

use crate::fixtures::{COHORT, Cohort, QUICK, with_table};
use crate::support::{auc, finding_codes, rows};

fn mean_auc_on_random_labels(cohorts: u64, flags: &str) -> f64 {
    let of_seed = |seed| {
        auc(&with_table(Cohort { effect: 0.0, seed, subjects: 40, takes: 4 }.csv())
            .study(&format!("t.csv {QUICK} {flags}")))
    };
    (0..cohorts).map(of_seed).sum::<f64>() / cohorts as f64
}

/// One cohort's AUC has a standard deviation of about 0.12; these allow three standard errors.
#[test]
fn strong_signatures_with_random_labels_score_chance() {
    for flags in [
        "",
        "--case recording",
        "--split loso --recipe standard,logistic",
        "--recipe fisher:2,logistic",
    ] {
        let mean = mean_auc_on_random_labels(40, flags);
        assert!((mean - 0.5).abs() < 0.06, "mean AUC {mean} with \"{flags}\"");
    }
}

#[test]
fn choosing_among_recipes_does_not_lift_chance() {
    let recipes: String = (1..=6)
        .flat_map(|k| {
            [format!(" --recipe pca:{k},gb:trees=10"), format!(" --recipe fisher:{k},logistic")]
        })
        .collect();
    let mean = mean_auc_on_random_labels(40, &recipes);
    assert!((mean - 0.5).abs() < 0.06, "mean AUC {mean}");
}

#[test]
fn a_split_over_recordings_leaks_and_is_marked_everywhere() {
    let scratch = with_table(Cohort { effect: 0.0, takes: 6, ..COHORT }.csv());
    scratch.run("study t.csv --out o --split recordings --recipe gb").expect(0, &["leaking"]);
    let results = scratch.study("t.csv --split recordings --recipe gb");
    assert!(auc(&results) > 0.9);
    assert_eq!(finding_codes(&results), ["leaking-split"]);
    assert!(
        scratch.text("o/report.html").contains("leaking")
            && scratch.text("o/predictions.csv").contains("leaking")
    );
    assert_eq!(
        phonara::model::Model::load(&scratch.path("o/model.phonara")).unwrap().validation,
        None
    );
}

#[test]
fn every_subject_is_held_out_whole_once_in_each_repeat() {
    let scratch = with_table(COHORT.csv());
    scratch.study("t.csv --case recording --permutations 0");
    let predictions = rows(&scratch.text("o/predictions.csv"));
    let mut folds: HashMap<_, HashSet<_>> = HashMap::new();
    for row in &predictions {
        folds.entry((&row["subject"], &row["repeat"])).or_default().insert(&row["fold"]);
    }
    assert_eq!((predictions.len(), folds.len()), (90 * 5, 30 * 5));
    assert!(folds.values().all(|folds| folds.len() == 1));
}

#[test]
fn a_real_effect_has_no_finding_and_no_effect_is_called_chance() {
    let real = with_table(COHORT.csv()).study("t.csv --repeats 2");
    assert!(auc(&real) > 0.85 && real["permutation_p"].as_f64().unwrap() < 0.01);
    assert_eq!(finding_codes(&real), [""; 0]);
    let none = with_table(Cohort { effect: 0.0, ..COHORT }.csv()).study("t.csv --repeats 2");
    assert_eq!(finding_codes(&none), ["at-chance"]);
}

#[test]
fn older_patients_are_called_a_confound() {
    let scratch = with_table(
        COHORT.with(&[("Age", &|subject, _| 50 + 20 * (subject % 2) + subject * 7 % 23)]),
    );
    let results = scratch.study(&format!("t.csv {QUICK}"));
    assert_eq!(finding_codes(&results), ["confounded"]);
    assert!(results["baselines"]["demographics"]["auc"]["value"].as_f64().unwrap() > 0.9);
    assert!(results["verdict"][2].as_str().unwrap().contains("age alone"));
}

#[test]
fn a_row_copied_under_another_subject_is_left_out() {
    let mut cells = COHORT.cells();
    cells.push([vec!["S99".into()], cells[1][1..].to_vec()].concat());
    let results = with_table(crate::fixtures::joined(&cells, ",")).study(&format!("t.csv {QUICK}"));
    assert_eq!((finding_codes(&results), &results["subjects"]), (vec!["duplicates"], &30.into()));
    assert_eq!(results["excluded"][0]["input"], "row 92");
}

#[test]
fn a_number_is_judged_against_the_mean() {
    let scratch = with_table(COHORT.with(&[
        ("related", &|s, take| 10 * (s % 2) + s % 3 + take),
        ("unrelated", &|s, _| s * 37 % 11),
    ]));
    scratch
        .run(&format!("study t.csv --out o {QUICK} --label related --ignore unrelated"))
        .expect(0, &["each row is a case", "is better than the mean"]);
    let results = scratch.study(&format!("t.csv {QUICK} --label unrelated --ignore related"));
    assert_eq!((finding_codes(&results), &results["cases"]), (vec!["at-chance"], &30.into()));
    assert!(
        results["baselines"]["mean"]["mae"]["value"].is_number()
            && results["performance"]["r2"].is_object()
    );
}
