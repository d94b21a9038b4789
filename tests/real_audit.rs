//! The audit on real recordings, and on tables with a known answer. Without the data, these show as ignored.

mod support;

use phonara::audio::{Cut, Sound};
use serde_json::Value;
use support::{Scratch, auc, data_folder, finding_codes, rows, suspects};

const TABLES: &str = "DATA/../cases/tables";

fn main() -> std::process::ExitCode {
    with_real_data![
        patients_recorded_on_other_days_are_confounded_by_their_rooms,
        a_planted_echo_or_microphone_is_named,
        a_voice_that_far_exceeds_a_weak_baseline_is_not_confounded,
        ages_and_sexes_read_alike_however_they_are_written,
        every_condition_that_the_measures_follow_is_named,
        missing_value_codes_and_redcap_exports_read_as_clean_tables_do,
        rewritten_ids_and_visits_in_names_stop_the_run,
    ]
}

fn table(name: &str) -> Value {
    Scratch::new().study(&format!("{TABLES}/{name} --permutations 0"))
}

fn patients_recorded_on_other_days_are_confounded_by_their_rooms() {
    let scratch = Scratch::new();
    let results = scratch.study("DATA/italian-pd/study.csv");
    assert_eq!(finding_codes(&results), ["confounded"]);
    assert!(
        ["background spectrum", "room decay"].iter().all(|name| suspects(&results).contains(name))
    );
    assert!(results["permutation_p"].as_f64().unwrap() < 0.01);
    assert!(results["verdict"].to_string().contains("rule out"));
    assert!(scratch.text("o/figures/condition-1.svg").contains("background spectrum"));
    assert!(!scratch.text("o/report.html").contains("PD06"));
    assert!(
        suspects(&scratch.study("DATA/italian-pd/with-days.csv --permutations 0")).contains(&"day")
    );
}

fn a_planted_echo_or_microphone_is_named() {
    let folder = data_folder().join("librispeech");
    let readers = rows(&std::fs::read_to_string(folder.join("study.csv")).unwrap());
    // Feedback after 25 ms stands for a room, and after one sample for a dull microphone.
    for (delay, feedback, named) in
        [(400, 0.7, "room decay"), (1, 0.8, "background spectrum"), (1, 0.0, "")]
    {
        let (scratch, mut table) = (Scratch::new(), "subject,label,task,audio\n".to_owned());
        for (number, row) in readers.iter().filter(|row| row["task"] == "Q1").enumerate() {
            let sound = phonara::audio::read(&folder.join(&row["audio"]).into(), Cut::default())
                .unwrap()
                .sound;
            let mut samples = sound.samples().to_vec();
            for place in (delay..samples.len()).filter(|_| number % 2 == 1) {
                samples[place] += feedback * samples[place - delay];
            }
            let peak = samples.iter().fold(0.0, |peak: f32, sample| peak.max(sample.abs()));
            samples.iter_mut().for_each(|sample| *sample *= 0.5 / peak);
            scratch.write(&format!("{number}.wav"), Sound::new(samples, sound.rate()).to_wav());
            table += &format!("S{number},{},speech,{number}.wav\n", number % 2);
        }
        scratch.write("t.csv", table);
        let results = scratch.study("t.csv --permutations 0");
        assert_eq!(suspects(&results).first().copied().unwrap_or(""), named);
    }
}

fn a_voice_that_far_exceeds_a_weak_baseline_is_not_confounded() {
    for input in
        ["pvqd/ratings.csv --label cape_v_severity", "uci-sakar2018/pd_speech_features.csv"]
    {
        let results = Scratch::new().study(&format!("DATA/{input}"));
        assert!(
            finding_codes(&results).is_empty() && results["permutation_p"].as_f64().unwrap() < 0.01
        );
        assert!(results["verdict"][2].as_str().unwrap().contains("clearly predicts beyond"));
    }
}

fn ages_and_sexes_read_alike_however_they_are_written() {
    let clean = table("ages.csv");
    let demographics =
        |results: &Value| results["baselines"]["demographics"]["auc"]["value"].as_f64().unwrap();
    assert!((demographics(&clean) - 0.86).abs() < 0.015);
    for name in ["ages.csv", "ages-999.csv", "ages-chat.csv", "ages-german.csv", "sex-spanish.csv"]
    {
        let results = table(name);
        assert!(suspects(&results)[0].starts_with("age"), "{name}");
        assert!((demographics(&results) - demographics(&clean)).abs() < 0.02, "{name}");
        assert_eq!(results["inputs"], clean["inputs"]);
        assert_eq!(results["cohort"][1]["groups"], clean["cohort"][1]["groups"]);
        assert_eq!(results["cohort"][1]["level"], "female");
    }
}

fn every_condition_that_the_measures_follow_is_named() {
    for (name, condition) in [
        ("ages-both-ends.csv", "age"),
        ("education.csv", "education"),
        ("entryage.csv", "entryage"),
        ("room.csv", "room"),
        ("redcap-site.csv", "site (redcap_data_access_group)"),
    ] {
        assert_eq!(suspects(&table(name)), [condition]);
    }
    let gaps = table("gaps.csv");
    assert!(finding_codes(&gaps).contains(&"at-chance") && auc(&gaps) < 0.57);
}

fn missing_value_codes_and_redcap_exports_read_as_clean_tables_do() {
    let [coded, blank] =
        ["999", "blank"].map(|code| table(&format!("moca-{code}.csv --label moca")));
    assert_eq!(coded["performance"], blank["performance"]);
    assert_eq!(table("spss-null.csv")["missing_share"], 1.0 / 80.0);
    let repeats = table("redcap-repeats.csv");
    assert!(
        repeats["subjects"] == 81
            && repeats["recordings"] == 162
            && repeats["excluded"][0].is_null()
    );
    assert_eq!(repeats["inputs"], table("ages.csv")["inputs"]);
}

fn rewritten_ids_and_visits_in_names_stop_the_run() {
    let run = |input: &str| Scratch::new().run(&format!("study {TABLES}/{input} --out o"));
    run("ids-float.csv").expect(1, &["\"101\" and \"101.0\""]);
    run("ids-zeros.csv").expect(1, &["\"001\" and \"1\""]);
    run("two-visits --one-per-subject").expect(1, &["visits or takes of one person"]);
    assert_eq!(table("two-visits")["subjects"], 24);
}
