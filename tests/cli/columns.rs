//! Which columns a model sees, and how labels are read.

use serde_json::json;

use crate::fixtures::{COHORT, Cohort, QUICK, with_table};
use crate::support::{auc, finding_codes};

#[test]
fn covariates_and_counters_are_inputs_only_when_named() {
    let scratch = with_table(COHORT.with(&[
        ("age", &|s, _| (50 + s * 7 % 23).to_string()),
        ("Sex", &|s, _| ["M", "f", "male", "F"][s / 2 % 4].into()),
        ("MoCA score", &|s, _| (30 - s % 7).to_string()),
        ("", &|s, take| (7 * s + take).to_string()),
        ("x", &|s, take| (3 * s + take).to_string()),
        ("attempt", &|_, take| (take + 1).to_string()),
        ("test_time", &|s, take| (s * take).to_string()),
        ("comment", &|_, _| "fine".into()),
    ]));
    assert_eq!(
        scratch.study(&format!("t.csv {QUICK}"))["inputs"],
        json!(["m1", "m2", "m3", "m4", "m5", "m6"])
    );
    let results = scratch.study(&format!("t.csv {QUICK} --use age,sex --ignore m1,m2,m3,M4"));
    assert_eq!(results["inputs"], json!(["m5", "m6", "age", "Sex=male"]));
    scratch
        .run("study t.csv --out o --use weight")
        .expect(1, &["--use names \"weight\"", "its columns are"]);
    scratch.run("study t.csv --out o --use label").expect(1, &["another role"]);
}

#[test]
fn a_column_whose_values_or_gaps_give_the_label_away_is_left_out() {
    let cohort = Cohort { effect: 0.0, ..COHORT };
    let scratch = with_table(cohort.with(&[
        ("flag", &|s, _| (s % 2).to_string()),
        ("onset", &|s, _| if s % 2 == 1 { (s * 3 % 7).to_string() } else { "NA".into() }),
    ]));
    let results = scratch.study(&format!("t.csv {QUICK}"));
    assert!(
        finding_codes(&results).contains(&"label-leak")
            && results["inputs"].as_array().unwrap().len() == 6
    );
    assert_eq!(auc(&scratch.study(&format!("t.csv {QUICK} --use flag"))), 1.0);
}

#[test]
fn the_patient_class_is_found_or_asked_for() {
    for (control, patient) in [
        ("0", "1"),
        ("Healthy", "dysphonia"),
        ("non-PD", "PD"),
        ("other", "MCI"),
        ("FALSE", "TRUE"),
    ] {
        let scratch = with_table(COHORT.with(&[("label", &|s, _| [control, patient][s % 2])]));
        assert_eq!(scratch.study(&format!("t.csv {QUICK}"))["label"]["positive"], patient);
    }
    let scratch = with_table(COHORT.with(&[("label", &|s, _| 2 - s % 2)]));
    scratch.run("study t.csv --out o").expect(1, &["\"1\" and \"2\"", "--positive"]);
    scratch.run("study t.csv --out o --positive 3").expect(1, &["the classes are \"1\" and \"2\""]);
    assert_eq!(
        scratch.study(&format!("t.csv {QUICK} --positive 1"))["label"]["classes"],
        json!(["2", "1"])
    );
}

#[test]
fn coded_groups_are_classes_and_can_be_a_number() {
    let scratch = with_table(COHORT.with(&[("label", &|s, _| s % 2 * (1 + s / 2 % 2))]));
    let results = scratch.study(&format!("t.csv {QUICK}"));
    assert!(results["confusion"].as_array().unwrap().len() == 3 && auc(&results) > 0.6);
    assert!(
        scratch
            .text("o/predictions.csv")
            .starts_with("subject,repeat,fold,label,score,predicted,score_0,score_1,score_2\n")
    );
    assert!(
        scratch.study(&format!("t.csv {QUICK} --label-kind number"))["performance"]["mae"]
            .is_object()
    );
}

#[test]
fn labels_that_cannot_be_studied_are_explained() {
    let fails = |table: String, flags: &str, phrases: &[&str]| {
        with_table(table).run(&format!("study t.csv --out o {flags}")).expect(1, phrases);
    };
    fails(
        COHORT.with(&[("label", &|_, _| "PD")]),
        "",
        &["t.csv", "\"label\" has only one class, \"PD\"", "--label"],
    );
    fails(COHORT.csv().replacen("label", "kind", 1), "", &["t.csv", "no label column", "--label"]);
    fails(
        COHORT.csv().replace("S04,control", "S04,contrl"),
        "",
        &["t.csv, row 14", "\"contrl\" in 3 rows", "write them alike"],
    );
    fails(
        COHORT.csv().replace("S04,control", "S04,cntl"),
        "",
        &["t.csv, row 14", "\"cntl\" has 1", "mistyped"],
    );
    fails(
        Cohort { subjects: 6, ..COHORT }.csv(),
        "",
        &["t.csv", "5 folds need at least 5", "has 3", "--folds 3"],
    );
    fails(COHORT.csv(), "--folds 40", &["40 folds", "has 15"]);
}

#[test]
fn the_smallest_cohort_runs_with_the_remedy_given() {
    let scratch = with_table(Cohort { subjects: 4, ..COHORT }.csv());
    for flags in ["--folds 2", "--split loso", "--folds 2 --recipe logistic --recipe ridge"] {
        assert!(
            finding_codes(&scratch.study(&format!("t.csv {flags}"))).contains(&"at-chance"),
            "{flags}"
        );
    }
}

#[test]
fn rows_without_a_label_or_measures_are_left_out_with_a_reason() {
    let results = with_table(COHORT.csv() + "S98,,1,2,3,4,5,6\nS99,PD,,NA,,,,\n")
        .study(&format!("t.csv {QUICK}"));
    let expected = json!([{"input": "row 92", "reason": "it has no label", "cause": "no-label"}, {"input": "row 93", "reason": "it has no measures", "cause": "no-measures"}]);
    assert_eq!(results["excluded"], expected);
}

#[test]
fn a_setting_is_printed_as_its_flag_and_a_column_that_looks_like_one_is_not() {
    let scratch = with_table(COHORT.csv());
    scratch
        .run("study t.csv --out o --label `seed=1`")
        .expect(1, &["--label names \"`seed=1`\", and there is no such column"]);
}
