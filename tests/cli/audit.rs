//! What a study says besides its headline.

use phonara::audio::SampleRate;
use serde_json::Value;

use crate::fixtures::{COHORT, Cohort, QUICK, voice, with_recordings, with_table};
use crate::support::{Scratch, auc, finding_codes, rows};

const PEOPLE: Cohort = Cohort { subjects: 120, takes: 1, ..COHORT };

fn value(estimate: &Value) -> f64 {
    estimate["value"].as_f64().unwrap()
}

/// Patients are 12 years older, and some ages overlap.
fn age(subject: usize, _: usize) -> f64 {
    (48 + subject * 37 % 23 + 12 * (subject % 2)) as f64
}

#[test]
fn a_voice_that_only_tells_age_adds_nothing_and_is_at_chance_once_matched_or_adjusted() {
    let ageing = |subject: usize, take| age(subject, take) + (subject * 53 % 7) as f64 / 2.0;
    let sex = |subject: usize, _| (subject / 2 % 2) as f64;
    let scratch = with_table(Cohort { effect: 0.0, ..PEOPLE }.with(&[
        ("age", &age),
        ("gender", &sex),
        ("m1", &ageing),
    ]));
    let results = scratch.study("t.csv --permutations 0");
    assert!(auc(&results) > 0.75 && finding_codes(&results) == ["confounded"]);
    assert!(results["verdict"][2].as_str().unwrap().contains("age"));
    assert!(value(&results["baselines"]["demographics"]["with_voice"]["gain"]) < 0.02);
    let matched = &results["matched"];
    assert!((auc(matched) - 0.5).abs() < 0.15);
    assert!(
        (matched["ages"][0].as_f64().unwrap() - matched["ages"][1].as_f64().unwrap()).abs() < 1.0
    );

    let adjusted = scratch.study("t.csv --permutations 0 --adjust age,sex");
    assert!((auc(&adjusted) - 0.5).abs() < 0.12, "{}", auc(&adjusted));
    assert_eq!(adjusted["adjusted"], serde_json::json!(["age", "gender"]));
    assert_eq!(adjusted["inputs"], results["inputs"]);
    assert_eq!(
        scratch.run("screen o/model.phonara t.csv --json").expect(0, &[]).json_lines().len(),
        120
    );
    scratch.write("ageless.csv", PEOPLE.csv());
    scratch.run("screen o/model.phonara ageless.csv").expect(1, &["lacks", "age"]);
}

#[test]
fn adjusting_does_not_put_age_into_measures_that_are_mostly_zero_or_have_outliers() {
    let spike = |subject: usize| if subject % 40 == 1 { 1e6 } else { 0.0 };
    let scratch = with_table(Cohort { effect: 0.0, ..PEOPLE }.with(&[
        ("age", &age),
        ("m1", &|subject, _| spike(subject)),
        ("m2", &|subject, _| spike(subject) + (subject * 37 % 101) as f64),
    ]));
    let adjusted = scratch.study("t.csv --permutations 0 --adjust age");
    assert!((auc(&adjusted) - 0.5).abs() < 0.12, "{}", auc(&adjusted));
}

#[test]
fn a_real_effect_survives_matching_and_adjustment_and_adds_to_age() {
    let scratch = with_table(PEOPLE.with(&[("age", &age)]));
    let results = scratch.study("t.csv --permutations 0");
    assert!(
        results["baselines"]["demographics"]["with_voice"]["gain"]["low"].as_f64().unwrap() > 0.0
    );
    assert!(auc(&results["matched"]) > 0.85);
    let held_out = scratch.study("t.csv --permutations 0 --split holdout");
    assert!(held_out["matched"]["subjects_per_class"].as_u64().unwrap() <= 12);
    assert!(auc(&scratch.study("t.csv --permutations 0 --adjust age")) > 0.75);
}

#[test]
fn classes_that_differ_only_in_sample_rate_are_confounded() {
    let (scratch, mut table) = (Scratch::new(), "subject,label,audio\n".to_owned());
    for subject in 0..24 {
        let sound = phonara::acoustics::Voice {
            f0_hz: 100.0 + (subject * 7 % 24) as f64 * 4.0,
            ..voice(2 * subject)
        };
        let sound = sound
            .synthesise(subject as u64)
            .resampled(SampleRate::of([16_000, 44_100][subject % 2]));
        scratch.write(&format!("{subject}.wav"), sound.to_wav());
        table += &format!("S{subject},{},{subject}.wav\n", subject % 2);
    }
    scratch.write("t.csv", table);
    let results = scratch.study(&format!("t.csv {QUICK}"));
    assert!(finding_codes(&results).contains(&"confounded"));
    assert!(results["verdict"][2].as_str().unwrap().contains("sample rate"));
}

#[test]
fn a_split_over_recordings_is_shown_to_inflate() {
    let scratch = with_table(Cohort { effect: 0.0, subjects: 40, takes: 5, ..COHORT }.csv());
    let inflation = &scratch.study(&format!("t.csv {QUICK} --recipe gb"))["inflation"];
    assert!(
        value(&inflation["over_recordings"]["auc"]) > 0.95
            && value(&inflation["over_subjects"]["auc"]) < 0.7
    );
    assert!(with_table(PEOPLE.csv()).study(&format!("t.csv {QUICK}"))["inflation"].is_null());
}

#[test]
fn thresholds_and_risks_are_learned_in_training_and_come_true() {
    // One in four is a patient, and this recipe's own scores are far too timid.
    let label = |subject: usize, _| usize::from(subject % 2 == 1 && subject % 8 < 4);
    let table = Cohort { subjects: 800, effect: 1.0, ..PEOPLE }.with(&[("label", &label)]);
    let kept = table
        .lines()
        .enumerate()
        .filter(|(line, text)| *line == 0 || line % 2 == 1 || text.contains(",1,"));
    let scratch = with_table(kept.map(|(_, text)| format!("{text}\n")).collect::<String>());
    let results = scratch.study(&format!("t.csv {QUICK} --recipe standard,logistic:c=0.002"));
    let [sensitivity, specificity] =
        ["sensitivity", "specificity"].map(|metric| value(&results["performance"][metric]));
    assert!(sensitivity > 0.72 && specificity > 0.72);
    assert!(results["recipes"][0]["performance"]["sensitivity"]["value"].as_f64().unwrap() < 0.4);
    for bin in results["calibration"][0].as_array().unwrap() {
        assert!(
            (bin["predicted"].as_f64().unwrap() - bin["observed"].as_f64().unwrap()).abs() < 0.15
        );
    }
    let benefit = &results["decision"][0][5];
    assert!(
        benefit["model"].as_f64().unwrap() > benefit["everyone"].as_f64().unwrap().max(0.0) + 0.1
    );

    // A test case's label must not move the threshold that it is judged by.
    let thresholds = |scratch: &Scratch| {
        Vec::from_iter(
            rows(&scratch.text("o/predictions.csv"))
                .into_iter()
                .map(|row| (row["fold"].clone(), row["threshold"].clone(), row["subject"].clone())),
        )
    };
    let before = thresholds(&scratch);
    assert!(before[0].1 != before[before.len() - 1].1);
    let tested = format!("{},", before[0].2);
    let spoiled = |line: &str| {
        if line.starts_with(&tested) {
            format!("{},99\n", line.rsplit_once(',').unwrap().0)
        } else {
            format!("{line}\n")
        }
    };
    scratch.write("t.csv", scratch.text("t.csv").lines().map(spoiled).collect::<String>());
    scratch.study(&format!("t.csv {QUICK} --recipe standard,logistic:c=0.002"));
    assert_eq!(thresholds(&scratch)[0], before[0]);
}

#[test]
fn parts_of_the_cohort_the_learning_curve_and_explanations_are_reported_and_drawn() {
    let site = |subject: usize, _| ["<b>north</b>", "south"][subject / 2 % 2].to_owned();
    let ages = |subject: usize, _| (50 + subject / 2 % 30).to_string();
    let scratch = with_table(PEOPLE.with(&[("site", &site), ("age", &ages)]));
    scratch.write("o/figures/mine.svg", "<svg/>");
    let results = scratch.study("t.csv --permutations 0");
    let parts =
        Vec::from_iter(
            results["subgroups"].as_array().unwrap().iter().map(|group| {
                (group["group"].as_str().unwrap(), group["subjects"].as_u64().unwrap())
            }),
        );
    assert_eq!(
        parts,
        [
            ("<b>north</b>", 60),
            ("south", 60),
            ("under 60", 40),
            ("60 to 69", 40),
            ("70 and over", 40)
        ]
    );
    assert_eq!(results["cohort"][2]["groups"][1]["mean"], 64.5);
    let curve = &results["learning_curve"];
    assert!(
        curve[3]["subjects"] == 96.0 && value(&curve[3]["estimate"]) > value(&curve[0]["estimate"])
    );
    for leading in &results["influential"].as_array().unwrap()[..3] {
        assert!(
            ["m1", "m2", "m3"].contains(&leading["input"].as_str().unwrap())
                && (value(&leading["effect"]) - 1.5).abs() < 0.5
        );
    }
    for row in rows(&scratch.text("o/explanations.csv")) {
        let total: f64 = ["baseline", "m1", "m2", "m3", "m4", "m5", "m6"]
            .iter()
            .map(|&name| row[name].parse::<f64>().unwrap())
            .sum();
        assert!((total - row["training_score"].parse::<f64>().unwrap()).abs() < 1e-5);
    }
    let report = scratch.text("o/report.html");
    let places =
        ["Verdict", "Who was studied", ">Results", ">Audit", "Feature importance", ">Methods"]
            .map(|title| report.find(title).unwrap());
    assert!(places.is_sorted() && !report.contains("<b>north"));
    assert!(scratch.text("o/figures/decision.svg").contains("Net benefit"));

    scratch.study(&format!("t.csv {QUICK} --label m1 --ignore label"));
    assert!(
        !scratch.path("o/figures/decision.svg").exists()
            && scratch.path("o/figures/mine.svg").exists()
    );
}

#[test]
fn screening_pools_takes_doubts_close_and_unfamiliar_cases_and_draws_visits() {
    let ages = |subject: usize, _| 50 + subject / 2 % 30;
    let scratch = with_table(PEOPLE.with(&[("age", &ages)]));
    scratch.study("t.csv --permutations 0 --recipe standard,logistic");
    let visits =
        ["A,10,60,2,2,2", "A,2,60,0.75,0.75,0.75", "A,1,60,-0.5,-0.5,-0.5", "<i>B</i>,1,30,2,2,2"];
    scratch.write(
        "new.csv",
        format!("subject,visit,age,m1,m2,m3,m4,m5,m6\n{},0,0,0\n", visits.join(",0,0,0\n")),
    );
    let run = scratch
        .run("screen o/model.phonara new.csv --json --report page.html")
        .expect(0, &["sensitivity", "specificity", "not a diagnosis"]);
    let lines = run.json_lines();
    assert_eq!(
        Vec::from_iter(lines.iter().map(|line| line["result"].as_str().unwrap())),
        ["PD", "inconclusive", "control", "inconclusive"]
    );
    assert!(lines[1]["reasons"][0].as_str().unwrap().contains("near the threshold"));
    assert!(lines[3]["reasons"][0].as_str().unwrap().contains("outside the study's 50 to 80"));
    let driver = &lines[0]["drivers"][0];
    assert!(
        driver["value"] == 2.0
            && driver["contribution"].as_f64().unwrap() > 0.0
            && driver["usual"]["median"].as_f64().unwrap().abs() < 0.4
    );
    assert!(lines.iter().all(|line| line["risk"].is_null()));
    let page = scratch.text("page.html");
    assert!(
        ["A, visit 1:", "A, visit 2:", "A, visit 10:"]
            .map(|title| page.find(title).unwrap())
            .is_sorted()
    );
    assert!(
        page.contains("The trend over visits")
            && page.contains("not a diagnosis")
            && !page.contains("<i>B")
    );
    scratch
        .run("screen o/model.phonara new.csv --report t.csv")
        .expect(2, &["would write a page over"]);

    let scratch = with_recordings();
    for case in ["subject", "recording"] {
        scratch.study(&format!("t.csv {QUICK} --case {case}"));
        let scores = |flags: &str| {
            let run = scratch.run(&format!(
                "screen o/model.phonara audio/s0.wav audio/s1.wav audio/s3.wav --json {flags}"
            ));
            Vec::from_iter(run.json_lines().iter().map(|line| line["score"].as_f64().unwrap()))
        };
        let (apart, pooled) = (scores(""), scores("--pool"));
        assert!(pooled.len() == 1 && apart[0] < pooled[0] && pooled[0] < apart[1].max(apart[2]));
    }
}
