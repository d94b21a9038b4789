//! Work shared among the tasks of a job array.

use phonara::audio::SampleRate;

use crate::fixtures::{QUICK, silence, voice, with_recordings};
use crate::support::{Scratch, rows};

fn outputs(scratch: &Scratch, folder: &str) -> [String; 2] {
    ["results.json", "measures.csv"].map(|name| scratch.text(&format!("{folder}/{name}")))
}

/// Its header does not show how narrow it is.
fn narrow(subject: usize) -> Vec<u8> {
    let sound = voice(subject).synthesise(3);
    sound.resampled(SampleRate::of(8_000)).resampled(sound.rate()).to_wav()
}

#[test]
fn shards_hold_each_row_once() {
    let scratch = with_recordings();
    let mut whole = rows(&scratch.run("measure t.csv").stdout);
    let shard = |number| {
        rows(&scratch.run(&format!("measure t.csv --shard {number}/5")).expect(0, &[]).stdout)
    };
    let mut parts = Vec::from_iter((1..=5).flat_map(shard));
    [&mut whole, &mut parts]
        .into_iter()
        .for_each(|rows| rows.sort_by_key(|row| row["input"].clone()));
    assert_eq!((parts.len(), parts), (12, whole));
    scratch.run("measure t.csv --shard 20/20").expect(0, &[]);
    scratch.run("measure t.csv --shard 0/5").expect(2, &["from 1 to N"]);
}

#[test]
fn a_study_takes_up_its_shards_or_a_batchs_without_measuring() {
    let scratch = with_recordings();
    scratch.write("audio/s0.wav", silence());
    scratch.study(&format!("t.csv {QUICK}"));
    let start = |number| {
        scratch
            .command(&format!("study t.csv --out a --quiet --shard {number}/3"))
            .output()
            .unwrap()
    };
    std::thread::scope(|scope| {
        (1..=3)
            .for_each(|number| drop(scope.spawn(move || assert!(start(number).status.success()))))
    });
    scratch
        .run(&format!("study t.csv --out a {QUICK}"))
        .expect(3, &["12 of 12 recordings had been measured"]);
    (1..=2).for_each(|number| {
        drop(scratch.run(&format!("measure t.csv --cache kept --shard {number}/2")))
    });
    scratch
        .run(&format!("study t.csv --out b --cache kept {QUICK}"))
        .expect(3, &["11 of 12 recordings had been measured"]);
    assert!(
        outputs(&scratch, "a") == outputs(&scratch, "o")
            && outputs(&scratch, "b") == outputs(&scratch, "o")
    );
}

#[test]
fn shards_come_to_agree_on_the_band() {
    let scratch = with_recordings();
    // One alone would be set aside.
    scratch.write("audio/s5.wav", narrow(5));
    scratch.write("audio/s7.wav", narrow(7));
    scratch.study(&format!("t.csv {QUICK}"));
    let shard = |number: usize| scratch.run(&format!("study t.csv --out a --shard {number}/2"));
    shard(1).expect(0, &["without --shard"]);
    shard(2).expect(0, &["once more"]);
    [1, 2].into_iter().for_each(|number| drop(shard(number).expect(0, &["without --shard"])));
    let run = scratch
        .run(&format!("study t.csv --out a {QUICK}"))
        .expect(0, &["12 of 12", "measured at 8000 Hz"]);
    assert_eq!(run.stderr.matches("had been measured").count(), 1);
    assert!(outputs(&scratch, "a") == outputs(&scratch, "o"));

    let fixed = scratch.study("t.csv --measure-at 16000 --split loso --permutations 0");
    assert_eq!(
        (&fixed["excluded"][0]["input"], &fixed["subjects"]),
        (&"audio/s5.wav".into(), &10.into())
    );
}

#[test]
fn narrow_files_in_different_shards_count_together() {
    let scratch = with_recordings();
    scratch.write("audio/s5.wav", narrow(5));
    scratch.write("audio/s8.wav", narrow(8));
    let shard = |number: usize| scratch.run(&format!("study t.csv --out a --shard {number}/2"));
    shard(1).expect(0, &["without --shard"]);
    shard(2).expect(0, &["once more"]);
    scratch.run(&format!("study t.csv --out a {QUICK}")).expect(0, &["measured at 8000 Hz"]);
}
