//! Measuring, alone and as the first step of a study.

use phonara::acoustics::Voice;
use phonara::audio::{SampleRate, Sound};

use crate::fixtures::{QUICK, silence, voice, vowel, with_recordings, with_table};
use crate::support::{Scratch, auc, finding_codes, rows};

#[test]
fn a_batch_goes_on_past_files_that_cannot_be_measured() {
    let scratch = Scratch::new();
    scratch.write("in/good.wav", vowel(0, 0));
    scratch.write("in/silent.wav", silence());
    scratch.write("in/text.wav", "not audio");
    scratch.write("in/empty.mp3", "");
    scratch.write("notes.txt", "Recorded in the clinic");
    let run = scratch.run("measure in absent.wav notes.txt --only pitch").expect(3, &[]);
    let table = rows(&run.stdout);
    for (row, problem) in table.iter().zip([
        "no audio samples",
        "",
        "silent",
        "not audio",
        "cannot read",
        "only audio is to be measured",
    ]) {
        assert!(
            row["problem"].contains(problem) && row["problem"].is_empty() == problem.is_empty(),
            "{row:?}"
        );
        assert_eq!(row["f0_mean_hz"].is_empty(), !problem.is_empty());
    }
    assert!(
        table.len() == 6 && (table[1]["f0_mean_hz"].parse::<f64>().unwrap() - 110.0).abs() < 0.5
    );
    scratch.run("measure in/silent.wav").expect(1, &["silent"]);
}

#[test]
fn measure_writes_the_families_asked_for_and_never_over_a_recording() {
    let scratch = Scratch::new();
    scratch.write("a.wav", vowel(0, 0));
    scratch.run("measure a.wav --only noise -o m.csv").expect(0, &[]);
    assert!(scratch.text("m.csv").starts_with("input,task,hnr_db,nhr,span_start_s,"));
    scratch.run("measure a.wav --only noise -o m.tsv").expect(0, &[]);
    assert_eq!(scratch.text("m.tsv"), scratch.text("m.csv").replace(',', "\t"));
    scratch.run("measure a.wav -o m.xlsx").expect(2, &["no workbooks"]);
    scratch.run("measure a.wav --only jitter").expect(2, &["perturbation"]);
    scratch.run("measure -o a.wav b.wav").expect(2, &["over a recording"]);
    assert_eq!(std::fs::read(scratch.path("a.wav")).unwrap(), vowel(0, 0));
}

#[test]
fn a_recording_with_no_voice_is_left_out_and_does_not_set_the_rate() {
    let scratch = with_recordings();
    scratch.write("audio/s3.wav", Sound::new(vec![0.0; 8_000], SampleRate::of(8_000)).to_wav());
    let results = scratch.study(&format!("t.csv {QUICK}"));
    assert_eq!(results["excluded"][0]["input"], "audio/s3.wav");
    assert_eq!((&results["subjects"], &results["sample_rate_hz"]), (&11.into(), &16_000.0.into()));
    assert!(
        auc(&results) > 0.9
            && results["notes"][0]
                .as_str()
                .unwrap()
                .contains("11 recordings are taken as a held vowel")
    );
}

#[test]
fn a_study_of_its_own_measures_has_the_inputs_that_it_had() {
    let scratch = with_recordings();
    let of_audio = scratch.study(&format!("t.csv {QUICK}"));
    scratch.write("m.csv", scratch.text("o/measures.csv"));
    let of_table = scratch.study(&format!("m.csv {QUICK}"));
    let [allowed, used] =
        [&of_audio, &of_table].map(|results| results["inputs"].as_array().unwrap());
    assert!(used.len() > 20 && used.iter().all(|name| allowed.contains(name)), "{used:?}");
}

#[test]
fn missing_audio_names_the_row_and_the_near_miss() {
    let scratch = with_recordings();
    std::fs::rename(scratch.path("audio/s4.wav"), scratch.path("audio/S4.flac")).unwrap();
    scratch
        .run("study t.csv --out o")
        .expect(1, &["t.csv, row 6: cannot find \"audio/s4.wav\"", "which has \"S4.flac\""]);
}

#[test]
fn classes_recorded_at_different_rates_are_measured_alike_and_flagged() {
    let line = |s: usize| format!("S{s},{},audio\\s{s}.wav\n", s % 2);
    let scratch =
        with_table(format!("subject,label,audio\n{}", (0..24).map(line).collect::<String>()));
    for subject in 0..24 {
        let sound = Voice { rate: SampleRate::of(44_100), ..voice(subject / 2 * 2) }
            .synthesise(subject as u64);
        let rate = SampleRate::of([44_100, 8_000][subject % 2]);
        scratch.write(&format!("audio/s{subject}.wav"), sound.resampled(rate).to_wav());
    }
    let results = scratch.study("t.csv --permutations 0");
    assert_eq!(results["sample_rate_hz"], 8_000.0);
    assert_eq!(finding_codes(&results), ["at-chance", "confounded"]);
}

#[test]
fn start_and_end_cut_recordings_out_of_one_file() {
    let line = |s: usize| format!("S{s},{},all.wav,{s},0:{:02}\n", s % 2, s + 1);
    let scratch = with_table(format!(
        "subject,label,file,start,end\n{}",
        (0..10).map(line).collect::<String>()
    ));
    let samples = (0..10).flat_map(|subject| voice(subject).synthesise(0).into_samples()).collect();
    scratch.write("all.wav", Sound::new(samples, Voice::default().rate).to_wav());
    scratch.study(&format!("t.csv {QUICK}"));
    let pitches = rows(&scratch.text("o/measures.csv"))
        .into_iter()
        .map(|row| row["f0_mean_hz"].parse::<f64>().unwrap());
    assert_eq!(
        pitches.zip(0..).filter(|&(hz, subject)| (hz - voice(subject).f0_hz).abs() < 0.5).count(),
        10
    );
}

#[test]
fn the_demo_is_marked_as_simulated_everywhere() {
    let scratch = Scratch::new();
    scratch.run("demo --out d").expect(
        0,
        &["simulated subjects", "patient.wav: most like patient", "control.wav: most like control"],
    );
    for file in ["report.html", "predictions.csv", "measures.csv", "study.toml"] {
        assert!(scratch.text(&format!("d/{file}")).contains("simulated"), "{file}");
    }
    let results: serde_json::Value = serde_json::from_str(&scratch.text("d/results.json")).unwrap();
    assert_eq!((&results["simulated"], finding_codes(&results)), (&true.into(), vec![]));
    assert_eq!(
        scratch.run("screen d/model.phonara d/simulated-new-patient.wav --json").json_lines()[0]["simulated"],
        true
    );
}

#[test]
fn the_demo_does_not_replace_a_real_study() {
    let scratch = with_recordings();
    scratch.study(&format!("t.csv {QUICK}"));
    scratch.run("demo --out o").expect(2, &["real data"]);
}
