//! A saved model on another cohort.

use crate::fixtures::{COHORT, Cohort, QUICK, with_table};
use crate::support::{auc, finding_codes, rows};

const STUDY: Cohort = Cohort { subjects: 60, ..COHORT };

fn others(cohort: Cohort) -> String {
    Cohort { seed: 9, ..cohort }.csv().replace("\nS", "\nT")
}

#[test]
fn the_frozen_model_scores_another_cohort_as_screening_does_and_says_how_it_differs() {
    let scratch = with_table(STUDY.with(&[("age", &|subject, _| 60 + subject / 2 % 10)]));
    let older = Cohort { seed: 9, ..STUDY }.with(&[("age", &|subject, _| 70 + subject / 2 % 10)]);
    scratch.write("u.csv", older.replace("\nS", "\nT").replace(",PD,", ",pd,"));
    let alone = scratch.study(&format!("t.csv {QUICK}"));
    let results = scratch.study(&format!("t.csv {QUICK} --test u.csv"));
    assert_eq!(results["performance"], alone["performance"]);
    assert!(auc(&results["external"]) > 0.85 && finding_codes(&results).is_empty());
    assert!(results["verdict"][0].as_str().unwrap().contains("on 60 people of another cohort"));
    let age = &results["external"]["differences"][1];
    assert!(age["name"] == "age" && age["standardised"].as_f64().unwrap() > 3.0);

    let screened = scratch
        .run("screen o/model.phonara u.csv --json")
        .expect(0, &["On another cohort of 60"])
        .json_lines();
    for (line, row) in screened.iter().zip(rows(&scratch.text("o/test_predictions.csv"))) {
        assert!(
            (line["score"].as_f64().unwrap() - row["score"].parse::<f64>().unwrap()).abs() < 1e-6
        );
    }
    assert_eq!(scratch.study("o/study.toml")["external"], results["external"]);
    scratch.study(&format!("t.csv {QUICK}"));
    assert!(!scratch.path("o/test_predictions.csv").exists());

    scratch.write("u.csv", others(Cohort { effect: 0.0, ..STUDY }));
    assert_eq!(
        finding_codes(&scratch.study(&format!("t.csv {QUICK} --test u.csv"))),
        ["fails-on-test"]
    );
}

#[test]
fn the_studys_own_people_are_left_out_of_the_test_under_any_id() {
    let (scratch, csv) = (with_table(STUDY.csv()), STUDY.csv());
    let renamed = csv.lines().nth(4).unwrap().replace("S01", "X");
    scratch.write(
        "u.csv",
        format!("{}{renamed}\nX,PD,1,1,1,1,1,1\n", others(STUDY).replace("T00", "s00")),
    );
    let results = scratch.study(&format!("t.csv {QUICK} --test u.csv"));
    assert_eq!(finding_codes(&results), ["shared-subjects"]);
    assert_eq!(
        (
            results["external"]["subjects"].as_u64(),
            results["external"]["excluded"].as_array().unwrap().len()
        ),
        (Some(59), 5)
    );

    let nameless = |table: String| {
        Vec::from_iter(table.lines().map(|line| line.split_once(',').unwrap().1)).join("\n")
    };
    scratch.write("a.csv", nameless(Cohort { takes: 1, ..STUDY }.csv()));
    scratch.write("b.csv", nameless(others(Cohort { takes: 1, ..STUDY })));
    assert_eq!(
        scratch.study(&format!("a.csv {QUICK} --one-per-subject --test b.csv"))["external"]["subjects"],
        60
    );

    scratch.run("study t.csv --out p --test t.csv").expect(1, &["also in the study"]);
    scratch.write("u.csv", others(STUDY).replace(",control,", ",MCI,"));
    scratch.run("study t.csv --out p --test u.csv").expect(1, &["its classes are", "MCI"]);
    scratch.write("u.csv", others(STUDY).replace("m6", "m7"));
    scratch.run("study t.csv --out p --test u.csv").expect(1, &["lacks", "m6"]);
}

#[test]
fn a_number_is_tested_beside_the_studys_mean() {
    let scratch =
        with_table(STUDY.with(&[("label", &|subject, _| 20 * (subject % 2) + subject % 5)]));
    let other = Cohort { seed: 9, ..STUDY }
        .with(&[("label", &|subject, _| 20 * (subject % 2) + subject % 7)]);
    scratch.write("u.csv", other.replace("\nS", "\nT"));
    let external = &scratch.study(&format!("t.csv {QUICK} --test u.csv"))["external"];
    let [mae, mean] = [&external["performance"]["mae"], &external["mae_of_mean"]]
        .map(|figure| figure["value"].as_f64().unwrap());
    assert!(mae < 8.0 && (mean - 10.0).abs() < 0.5, "{mae} {mean}");
}
