//! Tables as clinics export them give what a clean one gives.

use crate::fixtures::{COHORT, Cohort, QUICK, joined, with_recordings, with_table};

const PEOPLE: Cohort = Cohort { subjects: 40, takes: 1, ..COHORT };

#[test]
fn codes_for_missing_values_are_gaps_in_a_study_and_in_a_screening() {
    let study = |code: &str| {
        let mut cells = PEOPLE.cells();
        [3, 8, 21].into_iter().for_each(|row| cells[row][2] = code.into());
        let scratch = with_table(joined(&cells, ","));
        let results = scratch.study(&format!("t.csv {QUICK}"));
        scratch.write("new.csv", joined(&[cells[0].clone(), cells[3].clone()], ","));
        let screened = scratch.run("screen o/model.phonara new.csv --json").json_lines();
        (results["performance"].clone(), screened[0]["score"].as_f64().unwrap())
    };
    for code in ["999", "-99", "-999", "9999", "#NULL!"] {
        assert_eq!(study(code), study(""), "{code}");
    }
}

#[test]
fn a_model_reads_m_as_its_study_did() {
    let scores = |[man, woman]: [&'static str; 2]| {
        let sex = |subject: usize, _| {
            if subject % 2 == 1 && !subject.is_multiple_of(5) { man } else { woman }
        };
        let scratch = with_table(PEOPLE.with(&[("sexo", &sex)]));
        scratch.study(&format!("t.csv {QUICK} --use sexo"));
        scratch.write("new.csv", format!("sexo,m1,m2,m3,m4,m5,m6\n{woman},0,0,0,0,0,0\n"));
        scratch.run("screen o/model.phonara new.csv --json").json_lines()[0]["score"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(scores(["H", "M"]), scores(["male", "female"]));
}

#[test]
fn a_label_and_an_age_written_once_hold_for_a_persons_other_rows() {
    let clean = COHORT.with(&[("age", &|subject, _| 60 + subject % 9)]);
    let expected = with_table(&clean).study(&format!("t.csv {QUICK}"));
    let (mut merged, mut redcap) = (String::new(), String::new());
    for (index, line) in clean.lines().enumerate() {
        let cells = Vec::from_iter(line.split(','));
        let (id, measures) = (cells[0], cells[2..8].join(","));
        let bare = format!("{id},,{measures},");
        merged += &format!("{}\n", if index == 0 || index % 3 == 1 { line } else { &bare });
        if index == 0 {
            redcap += &format!(
                "{line},redcap_repeat_instrument,redcap_repeat_instance,voice_complete,smoker___1\n"
            );
            continue;
        }
        if index % 3 == 1 {
            redcap +=
                &format!("{id},{},,,,,,,{},,,,0\n{id},,,,,,,,,drugs,1,,\n", cells[1], cells[8]);
        }
        redcap += &format!("{bare},voice,{},{},\n", (index - 1) % 3 + 1, index % 2 * 2);
    }
    for table in [merged, redcap] {
        let results = with_table(table).study(&format!("t.csv {QUICK}"));
        for field in ["recordings", "inputs", "performance", "baselines", "excluded"] {
            assert_eq!(results[field], expected[field], "{field}");
        }
    }
}

#[test]
fn ids_that_a_spreadsheet_rewrote_or_that_end_in_a_visit_stop_the_run() {
    for (odd, said) in [
        ("7.0", "\"7\" and \"7.0\""),
        ("007", "leading zeros"),
        ("1-Feb", "a date"),
        ("7-2", "visits"),
    ] {
        let id = |subject: usize, _| if subject == 39 { odd.into() } else { subject.to_string() };
        let scratch = with_table(PEOPLE.with(&[("subject", &id)]));
        scratch.run("study t.csv --out o").expect(1, &["row 41", said]);
        assert_eq!(scratch.study(&format!("t.csv {QUICK} --subject-pattern .*"))["subjects"], 40);
    }
}

#[test]
fn a_file_is_found_whether_or_not_its_accents_are_composed() {
    let scratch = with_recordings();
    std::fs::rename(scratch.path("audio/s1.wav"), scratch.path("audio/Mu\u{308}ller-é.wav"))
        .unwrap();
    scratch.write("t.csv", scratch.text("t.csv").replace("s1.wav", "Müller-e\u{301}.wav"));
    assert_eq!(scratch.study(&format!("t.csv {QUICK}"))["recordings"], 12);
}
