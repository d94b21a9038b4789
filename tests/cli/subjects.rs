//! Who is who, and what a case is.

use crate::fixtures::{COHORT, Cohort, QUICK, vowel, with_table};
use crate::support::Scratch;

fn subjects(table: String, flags: &str) -> u64 {
    with_table(table).study(&format!("t.csv {QUICK} {flags}"))["subjects"].as_u64().unwrap()
}

#[test]
fn takes_are_gathered_into_subjects_and_the_run_says_so() {
    let table = COHORT.with(&[("subject", &|s, take| format!("phon_S{s}-take{take}"))]);
    with_table(&table)
        .run(&format!("study t.csv --out o {QUICK}"))
        .expect(0, &["is subject \"phon_S0\": 30 subjects"]);
    with_table(&table)
        .run("study t.csv --out o --one-per-subject")
        .expect(1, &["takes of one person"]);
    assert_eq!(subjects(table, "--subject-pattern .*"), 90);
}

#[test]
fn repeated_ids_stand_as_given_in_any_letter_case() {
    assert_eq!(subjects(COHORT.with(&[("subject", &|s, _| format!("site{}_{s}", s % 6))]), ""), 30);
    assert_eq!(
        subjects(
            COHORT.with(&[("subject", &|s, take| format!("{}{s} ", ["s", "S", " S"][take]))]),
            ""
        ),
        30
    );
}

#[test]
fn ids_numbered_within_their_class_are_not_gathered() {
    let once = Cohort { takes: 1, ..COHORT };
    assert_eq!(
        subjects(once.with(&[("subject", &|s, _| format!("{}_{s}", ["HC", "PD"][s % 2]))]), ""),
        30
    );
}

#[test]
fn one_repeated_row_does_not_turn_takes_into_people() {
    let table = COHORT.with(&[("subject", &|s, take| format!("S{s}_{take}"))]);
    let table = format!("{table}{}\n", table.lines().nth(1).unwrap());
    with_table(table)
        .run("study t.csv --out o")
        .expect(1, &["row 92", "\"S0_0\" is repeated", "--subject-pattern"]);
}

#[test]
fn a_pattern_picks_the_subject_and_must_fit_every_id() {
    let table = COHORT.with(&[("subject", &|s, take| format!("t{take}p{s}"))]);
    assert_eq!(subjects(table.clone(), r"--subject-pattern p(\d+)"), 30);
    with_table(&table)
        .run(r"study t.csv --out o --subject-pattern t0(.+)")
        .expect(1, &["t.csv, row 3", "\"t1p0\""]);
    with_table(&table)
        .run(r"study t.csv --out o --subject-pattern (")
        .expect(2, &["--subject-pattern"]);
}

#[test]
fn a_missing_or_doubtful_subject_column_stops_the_run() {
    let unnamed = with_table(COHORT.csv().replacen("subject", "who", 1));
    unnamed
        .run("study t.csv --out o")
        .expect(1, &["t.csv", "no subject column", "--subject", "\"who\""]);
    assert!(!unnamed.path("o").exists());
    assert_eq!(unnamed.study(&format!("t.csv {QUICK} --subject WHO"))["subjects"], 30);

    let two = with_table(COHORT.with(&[("Patient ID", &|s, _| s)]));
    two.run("study t.csv --out o").expect(1, &["\"subject\" and \"Patient ID\"", "--subject"]);
    with_table(COHORT.csv().replacen("S04", "", 1))
        .run("study t.csv --out o")
        .expect(1, &["t.csv, row 14", "fill in"]);
}

#[test]
fn visits_are_cases_and_tasks_are_columns() {
    let cohort = Cohort { takes: 4, ..COHORT };
    let table = cohort.with(&[
        ("visit", &|_, take| (take / 2).to_string()),
        ("task", &|_, take| ["Q1", "Q2"][take % 2].into()),
    ]);
    let results = with_table(table).study(&format!("t.csv {QUICK}"));
    assert_eq!((&results["subjects"], &results["cases"]), (&30.into(), &60.into()));
    assert_eq!((&results["inputs"][0], &results["inputs"][11]), (&"Q1.m1".into(), &"Q2.m6".into()));
}

#[test]
fn classes_that_differ_within_a_subject_need_case_recording() {
    let scratch = with_table(COHORT.with(&[("label", &|_, take| take % 2)]));
    scratch.run("study t.csv --out o").expect(1, &["t.csv, row 3", "\"S00\"", "--case recording"]);
    assert_eq!(scratch.study(&format!("t.csv {QUICK} --case recording"))["cases"], 90);
}

fn folder(path: impl Fn(&str, usize, usize) -> String) -> Scratch {
    let scratch = Scratch::new();
    for (subject, take) in (0..10).flat_map(|subject| [(subject, 0), (subject, 1)]) {
        scratch.write(
            &format!("in/{}.wav", path(["HC", "PD"][subject % 2], subject, take)),
            vowel(subject, take),
        );
    }
    scratch.write("in/PD/._resource.wav", "not audio");
    scratch
}

#[test]
fn a_folder_names_its_subjects_by_sub_folder_or_by_take() {
    let layouts: [fn(&str, usize, usize) -> String; 4] = [
        |label, s, take| format!("{label}/person-{s}/{take}"),
        |label, s, take| format!("{label}/p{s}_{take}"),
        |label, s, take| format!("{label}/vowel/p{s}_{take}"),
        |label, s, take| format!("{label}/{}/p{s}", ["a", "i"][take]),
    ];
    for layout in layouts {
        let results = folder(layout).study(&format!("in {QUICK}"));
        assert_eq!(
            (&results["subjects"], &results["recordings"]),
            (&10.into(), &20.into()),
            "{}",
            layout("L", 0, 0)
        );
    }
}

#[test]
fn a_folder_that_does_not_say_who_is_who_asks() {
    let scratch = folder(|label, s, take| format!("{label}/t{take}p{s}"));
    scratch.run("study in --out o").expect(1, &["--subject-pattern", "--one-per-subject"]);
    assert_eq!(scratch.study(&format!(r"in {QUICK} --subject-pattern p\d+"))["subjects"], 10);
    assert_eq!(scratch.study(&format!("in {QUICK} --one-per-subject"))["subjects"], 20);
}

#[test]
fn one_id_under_two_labels_is_named() {
    let scratch = folder(|label, s, take| format!("{label}/p{}/{take}", s.min(8)));
    scratch.run("study in --out o").expect(1, &["\"p8\" is under both \"HC\" and \"PD\""]);
}
