//! What could pass for disease: it is prevented where it can be, and else named.

use serde_json::Value;

use crate::fixtures::{COHORT, Cohort, QUICK, joined, with_table};
use crate::support::{Scratch, auc, finding_codes, rows, suspects};

const PEOPLE: Cohort = Cohort { subjects: 120, takes: 1, ..COHORT };
const NOBODY_DIFFERS: Cohort = Cohort { effect: 0.0, ..PEOPLE };

/// True of nine patients in ten, and of one control in ten.
fn mostly_patients(subject: usize) -> bool {
    (subject % 2 == 1) != (subject % 20 < 2)
}

fn mean_auc(table: impl Fn(u64) -> String) -> f64 {
    let of_seed = |seed| auc(&with_table(table(seed)).study("t.csv --permutations 0 --repeats 2"));
    (0..6).map(of_seed).sum::<f64>() / 6.0
}

#[test]
fn a_model_cannot_learn_from_the_number_of_takes_or_from_skipped_tasks() {
    // Each row is a stranger's, so that a mean of six takes varies far less than one does.
    let uneven = |seed| {
        let mut cells = Cohort { subjects: 420, seed, ..NOBODY_DIFFERS }.cells();
        for (index, row) in cells[1..].iter_mut().enumerate() {
            let is_patient = index % 7 == 0;
            row[0] = format!("{}{}", if is_patient { "P" } else { "C" }, index / 7);
            row[1] = if is_patient { "PD" } else { "control" }.into();
        }
        joined(&cells, ",")
    };
    let skipped = |seed| {
        let mut cells = Cohort { seed, ..NOBODY_DIFFERS }.cells();
        let skipping = cells[1..].iter_mut().skip(1).step_by(2).take(27);
        skipping.for_each(|row| row[4..].fill(String::new()));
        joined(&cells, ",")
    };
    for found in [mean_auc(uneven), mean_auc(skipped)] {
        assert!((found - 0.5).abs() < 0.06, "{found}");
    }
}

#[test]
fn any_descriptive_column_is_audited_and_drawn() {
    let heard = |subject, _| {
        format!("{}.{}", 3 * usize::from(mostly_patients(subject)), subject * 37 % 100)
    };
    let (study, scratch) =
        (|scratch: &Scratch| scratch.study("t.csv --permutations 0"), Scratch::new());
    type Cell = fn(bool, usize) -> String;
    let columns: [(&str, Cell); 6] = [
        ("recorded", |is_so, subject| {
            format!("2020-03-{}T10:{:02}", 10 + subject % 3 + 5 * usize::from(is_so), subject / 2)
        }),
        ("headset", |is_so, _| if is_so { "wired" } else { "wireless" }.into()),
        ("scanner_id", |is_so, _| usize::from(is_so).to_string()),
        ("fecha", |is_so, subject| {
            format!("{}/0{}/2020", 1 + subject % 28, if is_so { 9 } else { 3 })
        }),
        ("zq", |is_so, subject| (subject % 7 + 6 * usize::from(is_so)).to_string()),
        ("geburtsjahr", |is_so, subject| {
            (1960 + subject % 9 - 12 * usize::from(is_so)).to_string()
        }),
    ];
    for (name, cell) in columns {
        let cell = |subject, _| cell(mostly_patients(subject), subject);
        scratch.write("t.csv", NOBODY_DIFFERS.with(&[("m1", &heard), (name, &cell)]));
        let results = study(&scratch);
        assert!(matches!(suspects(&results)[..], [only] if only.contains(name)), "{name}");
        assert_eq!(results["inputs"].as_array().unwrap().len(), 6);
        assert!(scratch.text("o/figures/condition-1.svg").contains(name));
    }
    // Neither a second label nor a measure of the disease is a condition.
    let second = |subject: usize, _| ["healthy", "tremor"][subject % 2].to_owned();
    let score = |subject: usize, _| (subject % 5 + 20 * (subject % 2)).to_string();
    scratch.write("t.csv", PEOPLE.with(&[("arm", &second), ("UPDRS", &score)]));
    assert!(finding_codes(&study(&scratch)).is_empty());
}

#[test]
fn ages_that_differ_only_within_each_sex_are_found() {
    let is_old = |subject: usize| mostly_patients(subject) == (subject / 20).is_multiple_of(2);
    let results = with_table(NOBODY_DIFFERS.with(&[
        ("age", &|subject, _| 50 + subject % 7 + 20 * usize::from(is_old(subject))),
        ("sex", &|subject, _| subject / 20 % 2),
    ]))
    .study("t.csv --permutations 0");
    assert!(results["baselines"]["demographics"]["auc"]["value"].as_f64().unwrap() > 0.8);
    assert!(finding_codes(&results).contains(&"confounded"));
}

#[test]
fn a_transcribers_habits_are_conditions() {
    let words = "the boy is on the stool and he takes a cookie while the water runs over";
    for (extra, named) in [(" um uh", "fillers transcribed"), (".", "punctuation transcribed")] {
        let line = |subject: usize| {
            let said = Vec::from_iter(words.split(' ').skip(subject / 2 % 5)).join(" ");
            format!(
                "S{subject},{},{said}{} {said}\n",
                subject % 2,
                if subject % 2 == 1 { extra } else { "" }
            )
        };
        let table = format!("subject,label,transcript\n{}", String::from_iter((0..30).map(line)));
        assert!(suspects(&with_table(table).study(&format!("t.csv {QUICK}"))).contains(&named));
    }
}

#[test]
fn a_strong_measure_is_kept_and_a_stranger_is_never_a_silent_input() {
    let apart = |subject: usize, _| (subject * 37 % 50) as f64 / 100.0 + (subject % 2) as f64;
    let score = |subject: usize, _| (subject * 37 % 10 + 6 * (subject % 2)) as f64;
    let results = with_table(PEOPLE.with(&[("jitter_pct", &apart), ("olf", &score)]))
        .study(&format!("t.csv {QUICK}"));
    let inputs = results["inputs"].to_string();
    assert!(inputs.contains("jitter_pct") && !inputs.contains("olf"));
    let leaks = results["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["code"] == "label-leak");
    assert!(
        matches!(Vec::from_iter(leaks)[..], [only] if only["message"].to_string().contains("olf"))
    );
    assert!(results["notes"].to_string().contains("m1"));
    let verdict = results["verdict"].to_string();
    assert!(verdict.contains("rule out") && verdict.contains("Not checked: age and sex"));
}

#[test]
fn a_study_too_wide_to_refit_still_has_a_permutation_p_value() {
    let wide = |effect: f64| {
        let mut cells = Cohort { effect, ..PEOPLE }.cells();
        for seed in 1..20 {
            let mut others = Cohort { seed, ..NOBODY_DIFFERS }.cells();
            others[0].iter_mut().for_each(|name| *name += &format!("_{seed}"));
            cells
                .iter_mut()
                .zip(others)
                .for_each(|(row, other)| row.extend(other.into_iter().skip(2)));
        }
        with_table(joined(&cells, ",")).study("t.csv")
    };
    let [real, idle] = [1.5, 0.0].map(wide);
    assert!(real["permutation_method"] == "sequential" && real["permutation_p"] == 0.001);
    assert_eq!(finding_codes(&idle), ["at-chance"]);
}

#[test]
fn a_test_cohort_has_its_own_baselines_and_its_labels_move_no_risk() {
    let scratch = with_table(PEOPLE.csv());
    let site = |subject: usize, _| ["north", "south"][subject % 2];
    let others = Cohort { seed: 9, ..PEOPLE }.with(&[("site", &site)]).replace("\nS", "\nT");
    let tested = |table: &str| -> (Value, Vec<String>) {
        scratch.write("u.csv", table);
        let results = scratch.study(&format!("t.csv {QUICK} --test u.csv"));
        (
            results,
            rows(&scratch.text("o/test_predictions.csv"))
                .iter()
                .map(|row| row["risk"].clone())
                .collect(),
        )
    };
    let (results, risks) = tested(&others);
    assert!(suspects(&results).is_empty() && suspects(&results["external"]) == ["site"]);
    assert_eq!(finding_codes(&results), ["confounded"]);
    assert!(scratch.text("o/figures/condition-1.svg").contains("test cohort"));
    assert_eq!(tested(&others.replacen(",control,", ",PD,", 40)).1, risks);
}

#[test]
fn a_person_under_two_ids_loses_the_whole_second_subject() {
    let mut cells = COHORT.cells();
    let copy = cells[1][2..].to_vec();
    cells[20][2..].clone_from_slice(&copy);
    let results = with_table(joined(&cells, ",")).study(&format!("t.csv {QUICK}"));
    assert!(results["subjects"] == 29 && results["excluded"].as_array().unwrap().len() == 3);
    assert_eq!(finding_codes(&results), ["duplicates"]);
}
