//! Several recipes, and the splits that choose among them.

use std::collections::HashSet;
use std::process::Stdio;

use crate::fixtures::{COHORT, Cohort, QUICK, with_table};
use crate::support::{auc, rows};

#[test]
fn the_better_recipe_is_chosen_and_its_selection_is_counted() {
    let scratch = with_table(Cohort { subjects: 60, ..COHORT }.csv());
    let results = scratch
        .study(&format!("t.csv {QUICK} --recipe gb:trees=1:depth=1 --recipe Fisher:3,logistic"));
    assert_eq!(
        (&results["winner"], &results["recipes"][1]["wins"]),
        (&"fisher:3,logistic".into(), &5.into())
    );
    assert_eq!(results["recipes"][1]["performance"]["auc"], results["performance"]["auc"]);
    assert_eq!(
        results["recipes"][1]["selected"],
        serde_json::json!({"m1": 1.0, "m2": 1.0, "m3": 1.0})
    );
    let model = phonara::model::Model::load(&scratch.path("o/model.phonara")).unwrap();
    assert_eq!(model.validation.unwrap().performance[0].value, auc(&results));
    assert!(scratch.text("o/report.html").contains("Selected measures"));
}

#[test]
fn a_recipe_that_cannot_be_fitted_says_so_and_the_others_go_on() {
    let scratch = with_table(COHORT.csv());
    scratch
        .run("study t.csv --out o --recipe histgb")
        .expect(1, &["histgb found no split in 24 training rows", "min_leaf=20"]);
    let results = scratch
        .study(&format!("t.csv {QUICK} --recipe histgb --recipe pca:9,ridge --recipe xgboost"));
    assert_eq!(results["winner"], "xgboost");
    assert!(results["recipes"][1]["problem"].as_str().unwrap().contains("at most 6"));
    assert!(scratch.text("o/report.html").contains("could not be fitted"));
}

#[test]
fn only_a_balanced_recipe_ignores_the_class_shares() {
    let scratch = with_table(
        Cohort { effect: 0.0, subjects: 50, ..COHORT }
            .with(&[("label", &|s, _| usize::from(s % 5 == 0))]),
    );
    for (recipe, score) in [("logistic:c=0.000001", 0.2), ("logistic:c=0.000001:balanced", 0.5)] {
        scratch.study(&format!("t.csv {QUICK} --recipe {recipe}"));
        let first = rows(&scratch.text("o/predictions.csv")).remove(0);
        let [found, risk] = ["score", "risk"].map(|column| first[column].parse::<f64>().unwrap());
        assert!((found - score).abs() < 1e-3 && (risk - 0.2).abs() < 1e-3, "{recipe}: {first:?}");
    }
}

#[test]
fn each_split_holds_out_what_it_says() {
    let scratch = with_table(COHORT.csv());
    for (split, cases, subjects) in [("loso", 90, 30), ("holdout", 18, 6), ("cv --folds 3", 90, 30)]
    {
        scratch.study(&format!(
            "t.csv {QUICK} --case recording --recipe ridge --recipe logistic --split {split}"
        ));
        let predictions = rows(&scratch.text("o/predictions.csv"));
        let people: HashSet<_> = predictions.iter().map(|row| &row["subject"]).collect();
        assert_eq!((predictions.len(), people.len()), (cases, subjects), "{split}");
    }
}

#[test]
fn a_killed_run_goes_on_from_its_finished_folds() {
    let scratch = with_table(COHORT.csv());
    let study = "study t.csv --recipe catboost --recipe gb --repeats 4 --permutations 0 --out";
    let mut child =
        scratch.command(&format!("{study} o --threads 1")).stdout(Stdio::null()).spawn().unwrap();
    let has_a_fold = || {
        let mut kept =
            std::fs::read_dir(scratch.path("o/.unfinished")).into_iter().flatten().flatten();
        kept.any(|entry| entry.path().extension().is_some_and(|ending| ending == "json"))
    };
    while !has_a_fold() {
        assert!(child.try_wait().unwrap().is_none(), "the run ended without keeping a fold");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!scratch.path("o/results.json").exists());

    scratch.run(&format!("{study} o")).expect(0, &["folds were taken up"]);
    scratch.run(&format!("{study} fresh")).expect(0, &[]);
    assert_eq!(scratch.text("o/results.json"), scratch.text("fresh/results.json"));
    assert!(!scratch.path("o/.unfinished").exists());
}
