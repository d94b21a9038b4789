//! Recordings found by name with `--audio-dir`.

use crate::fixtures::{QUICK, vowel, with_recordings, with_table};
use crate::support::rows;

fn table(header: &str, row: impl Fn(usize) -> String) -> String {
    (0..12).fold(format!("{header},label\n"), |text, s| {
        format!("{text}{},{}\n", row(s), ["control", "PD"][s % 2])
    })
}

#[test]
fn ids_bare_names_and_stale_paths_give_the_study_of_true_paths() {
    let scratch = with_recordings();
    let expected = scratch.study(&format!("t.csv {QUICK}"))["performance"].clone();
    let tables = [
        table("Sample", |s| format!("S{s}")),
        table("subject,file", |s| format!("P{s},s{s}")),
        table("subject,audio", |s| format!("P{s},C:\\old\\S{s}.WAV")),
        table("subject,Recording", |s| format!("P{s},s{s}.wav")),
    ];
    for table in tables {
        scratch.write("elsewhere/u.csv", &table);
        assert_eq!(
            scratch.study(&format!("elsewhere/u.csv --audio-dir . {QUICK}"))["performance"],
            expected,
            "{table}"
        );
    }
    assert_eq!(scratch.study("o/study.toml")["performance"], expected);
}

#[test]
fn an_id_gets_its_own_takes_and_no_one_elses() {
    let scratch = with_table("id\n1\n10\nA\nA_2\nB\nlost\n");
    let files = [
        "001_a.wav",
        "001_b.wav",
        "10_a.wav",
        "A_1.wav",
        "A_2_x.wav",
        "B/take.wav",
        "unlisted.wav",
    ];
    files.iter().for_each(|name| scratch.write(&format!("a/{name}"), vowel(0, 0)));
    let run = scratch
        .run("measure t.csv --audio-dir a --only pitch --subject-pattern .*")
        .expect(3, &["6 of the 7", "refused: lost"]);
    let found = Vec::from_iter(
        rows(&run.stdout).iter().map(|row| format!("{} {}", row["subject"], row["input"])),
    );
    assert_eq!(
        found,
        [
            "1 001_a.wav",
            "1 001_b.wav",
            "10 10_a.wav",
            "A A_1.wav",
            "A_2 A_2_x.wav",
            "B B/take.wav",
            "lost lost"
        ]
    );
}

#[test]
fn a_name_that_could_mean_two_files_is_an_error() {
    let scratch = with_table("id\nS1\nS2\n");
    ["HC/S1.wav", "PD/S1.wav", "PD/S2.wav"]
        .iter()
        .for_each(|name| scratch.write(&format!("a/{name}"), vowel(0, 0)));
    scratch.run("measure t.csv --audio-dir a").expect(1, &["row 2", "HC/S1.wav", "PD/S1.wav"]);
    scratch.write("t.csv", "id\nX\n");
    scratch.run("measure t.csv --audio-dir a").expect(1, &["no column names the recordings"]);
}
