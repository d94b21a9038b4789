//! What a task is measured as, whose band a study takes, and what a change to a method leaves in use.

use phonara::acoustics::Voice;
use phonara::audio::{SampleRate, Sound};
use serde_json::Value;

use crate::fixtures::{QUICK, voice, vowel, with_recordings, with_table};
use crate::support::{Run, Scratch, rows};

fn speech(subject: usize) -> Vec<f32> {
    let syllable = |number: usize| {
        let (f1, f2) = [(730.0, 1100.0), (280.0, 2250.0), (450.0, 850.0)][number % 3];
        let formants = vec![(f1, 100.0), (f2, 120.0), (2800.0, 200.0)];
        let sound = Voice { formants, seconds: 0.15, ..voice(subject) }.synthesise(number as u64);
        [sound.into_samples(), vec![0.0; 1_000]].concat()
    };
    (0..24).flat_map(syllable).collect()
}

fn wav(samples: Vec<f32>) -> Vec<u8> {
    Sound::new(samples, Voice::default().rate).to_wav()
}

#[test]
fn a_name_is_a_hint_and_a_protocol_states_the_kind() {
    let line = |s: usize| format!("S{s},{0},T1,v{s}.wav\nS{s},{0},A,s{s}.wav\n", s % 2);
    let scratch =
        with_table(format!("subject,label,task,audio\n{}", String::from_iter((0..10).map(line))));
    for subject in 0..10 {
        scratch.write(&format!("v{subject}.wav"), vowel(subject, 0));
        scratch.write(&format!("s{subject}.wav"), wav(speech(subject)));
    }
    let inputs = scratch.study(&format!("t.csv {QUICK}"))["inputs"].to_string();
    assert!(
        inputs.contains("T1.jitter_local_pct") && inputs.contains("A.speech_rate_hz"),
        "{inputs}"
    );
    // The model remembers what its tasks were.
    scratch.run("screen o/model.phonara s0.wav --task T1").expect(1, &["connected speech"]);

    scratch.write("p.toml", "[[task]]\nname = 'T1'\nkind = 'Speech'\nprompt = 'Say something.'\n");
    let table =
        rows(&scratch.run("measure v0.wav --task T1 --protocol p.toml").expect(0, &[]).stdout);
    assert!(table[0]["jitter_local_pct"].is_empty() && !table[0]["pause_count"].is_empty());
    scratch.write("p.toml", "[[task]]\nname = 'T1'\nkind = 'song'\nprompt = 'Sing.'\n");
    assert!(scratch.run("measure v0.wav --task T1 --protocol p.toml").stderr.contains("`ddk`"));
}

#[test]
fn a_file_of_a_vowel_and_speech_is_both_in_every_command() {
    let scratch = with_recordings();
    for subject in 0..12 {
        let held = Voice { seconds: 2.0, ..voice(subject) }.synthesise(0).into_samples();
        scratch.write(
            &format!("audio/s{subject}.wav"),
            wav([held, vec![0.0; 8_000], speech(subject)].concat()),
        );
    }
    let table = rows(&scratch.run("measure audio/s0.wav").expect(0, &[]).stdout);
    assert_eq!(
        Vec::from_iter(table.iter().map(|row| (&*row["task"], &*row["problem"]))),
        [("vowel", ""), ("speech", "")]
    );
    assert!(!table[0]["avqi"].is_empty() && table[1]["start"].starts_with("2.2"), "{table:?}");
    let inputs = scratch.study(&format!("t.csv {QUICK}"))["inputs"].to_string();
    assert!(inputs.contains("vowel.avqi") && inputs.contains("speech.csid"));
    let screened =
        scratch.run("screen o/model.phonara audio/s1.wav --json").expect(0, &[]).json_lines();
    assert!(screened.len() == 1 && screened[0]["score"].as_f64().unwrap() > 0.5);
}

#[test]
fn one_narrow_file_is_set_aside_and_named() {
    let scratch = with_recordings();
    let sound = voice(3).synthesise(0);
    for narrow in [
        sound.resampled(SampleRate::of(8_000)),
        sound.resampled(SampleRate::MIN).resampled(sound.rate()),
    ] {
        scratch.write("audio/s3.wav", narrow.to_wav());
        let results = scratch.study(&format!("t.csv {QUICK}"));
        assert_eq!(
            (&results["sample_rate_hz"], &results["subjects"]),
            (&16_000.0.into(), &11.into())
        );
        assert_eq!(results["excluded"][0]["input"], "audio/s3.wav");
        assert!(results["notes"].to_string().contains("Set aside for a narrower band"));
    }
}

#[test]
fn a_folder_skips_no_media_whatever_it_is_named() {
    let scratch = Scratch::new();
    scratch.write("in/take.001", Voice { seconds: 2.0, ..voice(0) }.synthesise(0).to_wav());
    scratch.write("in/film.avi", b"RIFF\0\0\0\0AVI LIST");
    scratch.write("in/photo.png", b"\x89PNG\r\n\x1a\n");
    let table = rows(&scratch.run("measure in").stdout);
    assert!(
        table.len() == 2 && table[0]["problem"].contains("AVI") && table[1]["problem"].is_empty()
    );
}

#[test]
fn a_new_version_of_one_family_measures_that_family_alone_again() {
    let scratch = Scratch::new();
    scratch.write("a.wav", vowel(0, 0));
    let measure = || rows(&scratch.run("measure a.wav --cache c").expect(0, &[]).stdout).remove(0);
    let first = measure();
    for entry in scratch.path("c").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let mut kept: Value = serde_json::from_slice(&std::fs::read(&entry).unwrap()).unwrap();
        kept["families"]["noise.hnr_db"][0] = 0.into();
        for name in ["hnr_db", "cpps_db"] {
            kept["outcome"]["Measured"]["measurement"]["values"][name]["Ok"] = 77.0.into();
        }
        std::fs::write(entry, kept.to_string()).unwrap();
    }
    let second = measure();
    assert_eq!((&second["hnr_db"], second["cpps_db"].parse()), (&first["hnr_db"], Ok(77.0)));
}

#[test]
fn a_stored_model_says_once_that_its_measures_were_corrected() {
    let (scratch, folder) =
        (with_recordings(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/1"));
    let files = ["voice.phonara", "simulated-vowel.flac", "simulated-vowel.flac"];
    let run = Run::of(scratch.command("screen").args(files.map(|name| format!("{folder}/{name}"))));
    assert_eq!((run.stdout + &run.stderr).matches("corrected").count(), 1);
    scratch.study(&format!("t.csv {QUICK}"));
    let run = scratch.run("screen o/model.phonara audio/s0.wav");
    assert!(!(run.stdout + &run.stderr).contains("corrected"));
}
