//! What a study writes, and what it leaves alone.

use std::collections::BTreeMap;
use std::ffi::OsString;

use crate::fixtures::{COHORT, QUICK, with_recordings, with_table};
use crate::support::{Scratch, rows};

fn files(scratch: &Scratch, folder: &str) -> BTreeMap<OsString, Vec<u8>> {
    let entries = std::fs::read_dir(scratch.path(folder)).unwrap().map(Result::unwrap);
    entries
        .map(|entry| (entry.file_name(), std::fs::read(entry.path()).unwrap_or_default()))
        .collect()
}

#[test]
fn every_output_is_written_with_every_metric() {
    let scratch = with_table(COHORT.csv());
    let results = scratch.study("t.csv --permutations 19");
    let names: Vec<OsString> = files(&scratch, "o").into_keys().collect();
    assert_eq!(
        names,
        [
            ".written-by-phonara",
            "explanations.csv",
            "figures",
            "measures.csv",
            "model.phonara",
            "predictions.csv",
            "report.html",
            "results.json",
            "study.toml"
        ]
    );
    for metric in
        ["auc", "accuracy", "balanced_accuracy", "sensitivity", "specificity", "f1", "brier"]
    {
        let [low, value, high] = ["low", "value", "high"]
            .map(|end| results["performance"][metric][end].as_f64().unwrap());
        assert!(
            0.0 <= low && low <= value && value <= high && high <= 1.0 && low < high,
            "{metric}"
        );
    }
    assert_eq!(
        (&results["format"], &results["split"], &results["permutation_p"]),
        (&1.into(), &"cv".into(), &0.05.into())
    );
    assert_eq!(rows(&scratch.text("o/measures.csv")).len(), 90);
    let report = scratch.text("o/report.html");
    assert!(
        ["ROC curve", "Scores by class", "Confusion matrix", "AUC of"]
            .iter()
            .all(|part| report.contains(part))
    );
    assert!(!report.contains("src=") && !report.contains("href="));
}

#[test]
fn threads_and_reruns_from_study_toml_change_no_byte() {
    for (scratch, flags) in [
        (with_recordings(), ""),
        (with_table(COHORT.csv()), "--recipe pca:3,gb:subsample=0.8 --recipe catboost:trees=30"),
    ] {
        scratch
            .run(&format!(
                "study t.csv --out one --threads 1 --seed 7 --repeats 2 --permutations 3 {flags}"
            ))
            .expect(0, &[]);
        scratch.run("study one/study.toml --out again --threads 3").expect(0, &[]);
        assert!(files(&scratch, "one") == files(&scratch, "again"));
        scratch.run("study one/study.toml --out other --seed 8").expect(0, &[]);
        assert_ne!(scratch.text("one/predictions.csv"), scratch.text("other/predictions.csv"));
    }
}

#[test]
fn a_study_toml_with_a_slip_or_from_the_future_is_refused() {
    let scratch = with_table(COHORT.csv());
    scratch.write("slip.toml", "input = \"t.csv\"\nfold = 3\n");
    scratch.run("study slip.toml --out o").expect(1, &["slip.toml", "fold"]);
    scratch.write("new.toml", "format = 3\ninput = \"t.csv\"\nnovelty = 1\n");
    scratch.run("study new.toml --out o").expect(1, &["new.toml", "update Phonara"]);
}

#[test]
fn a_failed_run_leaves_earlier_results_whole() {
    let scratch = with_table(COHORT.csv());
    scratch.study(&format!("t.csv {QUICK}"));
    let before = files(&scratch, "o");
    scratch.run("study t.csv --out o --folds 99").expect(1, &[]);
    scratch.run("study t.csv --out o --recipe histgb").expect(1, &[]);
    scratch.run("study o/measures.csv --out o").expect(1, &["over this input"]);
    assert!(files(&scratch, "o") == before);

    // The last file cannot be written, so none of the others may be.
    std::fs::remove_file(scratch.path("o/report.html")).unwrap();
    std::fs::create_dir(scratch.path("o/report.html")).unwrap();
    let before = files(&scratch, "o");
    scratch
        .run(&format!("study t.csv --out o {QUICK} --seed 1"))
        .expect(1, &["report.html", "cannot write"]);
    assert!(files(&scratch, "o") == before);
}

#[cfg(unix)]
#[test]
fn two_runs_cannot_share_a_folder() {
    let scratch = with_table(COHORT.csv());
    let _held = phonara::study::OutputFolder::open(&scratch.path("o"), &[], &[]).unwrap();
    scratch.run("study t.csv --out o").expect(1, &["another study"]);
}

#[test]
fn users_text_stays_text() {
    let table = COHORT.with(&[
        ("subject", &|s, _| format!("=cmd|{s}")),
        ("label", &|s, _| ["control", "<script>\u{1b}[2J"][s % 2].into()),
    ]);
    let scratch = with_table(table.replacen("m1", "<img src=x>", 1));
    let run = scratch
        .run(&format!("study t.csv --out o {QUICK} --recipe fisher:2,ridge --recipe ridge"))
        .expect(0, &[]);
    let report = scratch.text("o/report.html");
    assert!(
        !report.contains("<script") && !report.contains("<img") && !run.stdout.contains('\u{1b}')
    );
    assert!(rows(&scratch.text("o/predictions.csv"))[0]["subject"].starts_with("'=cmd"));
}

#[test]
fn wrong_usage_exits_with_2_and_quiet_says_nothing() {
    let scratch = with_table(COHORT.with(&[("subject", &|s, take| format!("S{s}_{take}"))]));
    for flags in [
        "--folds 1",
        "--repeats 0",
        "--split random",
        "--recipe forest",
        "--grid trees",
        "--threads 0",
    ] {
        scratch.run(&format!("study t.csv --out o {flags}")).expect(2, &[]);
    }
    assert_eq!(
        scratch.run(&format!("study t.csv --out o {QUICK} --quiet")).expect(0, &["AUC"]).stderr,
        ""
    );
}
