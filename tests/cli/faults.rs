//! Input past the limits, and runs that are cut off.
#![cfg(unix)]

use std::process::{Command, Stdio};

use crate::fixtures::{QUICK, vowel, with_recordings, with_table};
use crate::support::{Run, Scratch, rows};

/// Runs the command under a shell's `ulimit`.
fn limited(scratch: &Scratch, limit: &str, arguments: &str) -> Run {
    let script = format!("trap '' XFSZ; ulimit {limit}; exec \"$0\" {arguments}");
    Run::of(
        Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_phonara")])
            .current_dir(scratch.path("")),
    )
}

fn silent_wav(scratch: &Scratch, name: &str, channels: u16, rate: u32, bytes: u32) {
    let mut header = vowel(0, 0)[..44].to_vec();
    let fields = [(4, bytes + 36), (24, rate), (28, 2 * rate * u32::from(channels)), (40, bytes)];
    fields
        .into_iter()
        .for_each(|(place, value)| header[place..][..4].copy_from_slice(&value.to_le_bytes()));
    header[22..24].copy_from_slice(&channels.to_le_bytes());
    header[32..34].copy_from_slice(&(2 * channels).to_le_bytes());
    scratch.write(name, header);
    std::fs::File::options()
        .write(true)
        .open(scratch.path(name))
        .unwrap()
        .set_len(44 + u64::from(bytes))
        .unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn input_past_a_limit_is_refused_within_little_memory() {
    let scratch = Scratch::new();
    silent_wav(&scratch, "long.wav", 1, 48_000, 5 * 3_600 * 96_000);
    silent_wav(&scratch, "fast.wav", 1, 384_000, 2_000_000_000);
    silent_wav(&scratch, "many.wav", 100, 8_000, 1_600_000);
    scratch.write("tall.csv", format!("subject,label\n{}", "a,b\n".repeat(2_000_001)));
    scratch.write("wide.csv", format!("subject,label{0}\na,b{0}\n", ",c".repeat(50_000)));
    scratch.write(
        "tasks.csv",
        (0..101).fold("subject,label,task\n".into(), |text: String, n| {
            format!("{text}S{n},{},{n}\n", n % 2)
        }),
    );
    scratch.write("deep.json", format!("{{\"words\": {}", "[".repeat(1_000_000)));
    scratch.write("deep.toml", format!("a = {}", "[".repeat(1_000_000)));
    let cases = [
        ("measure long.wav", "over 4.0 hours"),
        ("measure fast.wav", "over 0.5 hours"),
        ("measure many.wav", "channel"),
        ("measure deep.json", "not valid JSON"),
        ("study tall.csv -o o", "2000000 rows"),
        ("study wide.csv -o o", "limit is 50000"),
        ("study tasks.csv -o o", "101 tasks"),
        ("study deep.toml -o o", "recursion"),
    ];
    for (arguments, cause) in cases {
        limited(&scratch, "-d 1500000", &format!("{arguments} --threads 2")).expect(1, &[cause]);
    }
}

#[test]
fn a_full_disk_leaves_the_earlier_outputs_whole() {
    let scratch = with_recordings();
    scratch.study(&format!("t.csv {QUICK}"));
    scratch.run("measure t.csv -o m.csv").expect(0, &[]);
    let outputs = || {
        ["o/results.json", "o/report.html", "o/predictions.csv", "m.csv"]
            .map(|name| scratch.text(name))
    };
    let before = outputs();
    // Writes fail past 8 KiB or so, as they do when the disk fills.
    limited(&scratch, "-f 16", &format!("study t.csv -o o --seed 1 {QUICK}"))
        .expect(1, &["cannot write"]);
    limited(&scratch, "-f 16", "measure t.csv -o m.csv --preset praat")
        .expect(1, &["cannot write"]);
    assert!(outputs() == before);
    assert_eq!(scratch.study(&format!("t.csv --seed 1 {QUICK}"))["seed"], 1);
}

#[test]
fn a_run_that_is_interrupted_or_killed_goes_on_where_it_stopped() {
    let line = |s: usize| format!("S{s},{},{s}.wav\n", s % 2);
    let scratch =
        with_table(format!("subject,label,audio\n{}", String::from_iter((0..300).map(line))));
    (0..300).for_each(|subject| scratch.write(&format!("{subject}.wav"), vowel(subject, 0)));
    let study = format!("study t.csv --out o {QUICK}");
    for (signal, arguments, kept, output) in [
        ("-INT", "measure t.csv -o m.csv", ".m.csv.unfinished", "m.csv"),
        ("-KILL", &study, "o/cache", "o/measures.csv"),
    ] {
        let mut process = scratch
            .command(&format!("{arguments} --threads 1"))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while scratch.path(kept).read_dir().map_or(0, Iterator::count) < 8 {
            assert!(process.try_wait().unwrap().is_none());
        }
        // A process that a script starts in the background ignores Ctrl-C, and so do its children.
        Command::new("sh")
            .args(["-c", &format!("kill {signal} {0}; kill {0}", process.id())])
            .status()
            .unwrap();
        assert!(!process.wait().unwrap().success() && !scratch.path(output).exists());
        scratch.run(arguments).expect(0, &["of 300 recordings had been measured before"]);
        assert_eq!(rows(&scratch.text(output)).len(), 300);
    }
    assert!(!scratch.path(".m.csv.unfinished").exists());
    assert_eq!(scratch.text("m.csv"), scratch.run("measure t.csv").stdout);
}
