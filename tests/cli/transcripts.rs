//! Transcripts through `measure`, `study` and `screen`, with and without audio.

use phonara::acoustics::Voice;
use phonara::audio::Sound;

use crate::fixtures::QUICK;
use crate::support::{Scratch, auc, finding_codes, rows};

/// The interviewer has the first two seconds, and the participant the next two.
fn chat(subject: usize) -> String {
    let (group, fillers) = [("Control", ""), ("ProbableAD", "&-uh the [/] ")][subject % 2];
    let (age, more) = (60 + subject / 2, "and a girl ".repeat(subject / 2));
    format!(
        "@UTF8\n@Begin\n@Languages:\teng\n@Participants:\tPAR Participant, INV Investigator\n\
         @ID:\teng|Test|PAR|{age};|male|{group}||Participant|||\n\
         *INV:\tplease tell me everything that you see going on in this picture here . \u{15}0_2000\u{15}\n\
         *PAR:\t{fillers}the boy is taking a cookie from the big jar {more}. \u{15}2000_4000\u{15}\n@End\n"
    )
}

fn conversation(subject: usize) -> Vec<u8> {
    let voice =
        |f0_hz| Voice { f0_hz, seconds: 2.0, ..Voice::default() }.synthesise(subject as u64);
    let (interviewer, participant) = (voice(230.0), voice(110.0 + subject as f64 / 2.0));
    let rate = participant.rate();
    let exactly = |sound: Sound| {
        sound.into_samples().into_iter().chain(std::iter::repeat(0.0)).take(rate.samples_in(2.0))
    };
    Sound::new(exactly(interviewer).chain(exactly(participant)).collect(), rate).to_wav()
}

fn number(row: &crate::support::Row, name: &str) -> f64 {
    row[name].parse().unwrap()
}

#[test]
fn the_interviewers_words_and_audio_are_left_out() {
    let scratch = Scratch::new();
    scratch.write("a.cha", chat(0));
    scratch.write("a.wav", conversation(0));
    let measure = |flags: &str| {
        rows(&scratch.run(&format!("measure a.wav a.cha {flags}")).expect(0, &[]).stdout).remove(0)
    };
    let (participant, interviewer) = (measure(""), measure("--speaker inv"));
    assert_eq!([&participant, &interviewer].map(|row| number(row, "word_count")), [10.0, 13.0]);
    assert!(number(&participant, "f0_max_hz") < 125.0 && number(&interviewer, "f0_min_hz") > 200.0);

    scratch.write(
        "a.cha",
        chat(0).replace("\u{15}0_2000\u{15}", "").replace("\u{15}2000_4000\u{15}", ""),
    );
    let untimed = measure("");
    assert!(
        !untimed.contains_key("f0_mean_hz") && untimed["problem"].contains("audio is not measured")
    );
    scratch
        .run("measure a.cha --speaker Ann")
        .expect(1, &["no speaker is named \"Ann\"", "\"PAR\", \"INV\""]);
}

#[test]
fn a_guessed_participant_and_a_bad_line_are_announced() {
    let scratch = Scratch::new();
    scratch.write(
        "a.srt",
        "1\n00:00:01,000 --> x\nA1: Hello there.\n\n2\n00:00:03,000 --> 00:00:04,000\nB1: Yes.\n",
    );
    scratch
        .run("measure a.srt")
        .expect(0, &["a.srt, line 2: its times", "\"A1\" in a.srt (who speaks most)"]);
    scratch.run("measure a.srt -o a.srt").expect(2, &["would write the table over"]);
}

#[test]
fn every_encoding_gives_the_same_measures() {
    let (scratch, text) = (Scratch::new(), "The café isn’t open, um, today.\r\n");
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let measured =
        [text.as_bytes(), &utf16, b"The caf\xe9 isn\x92t open, um, today.\r\n"].map(|bytes| {
            scratch.write("a.txt", bytes);
            scratch.run("measure a.txt").expect(0, &[]).stdout
        });
    assert_eq!(number(&rows(&measured[0])[0], "word_count"), 5.0);
    assert!(measured.iter().all(|table| *table == measured[0]));
}

#[test]
fn a_folder_of_chat_files_with_audio_beside_them_is_a_study() {
    let scratch = Scratch::new();
    for subject in 0..16 {
        for name in
            [format!("flat/S{subject}"), format!("sorted/{}/S{subject}", ["cc", "cd"][subject % 2])]
        {
            scratch.write(&format!("{name}.cha"), chat(subject));
            scratch.write(&format!("{name}.wav"), conversation(subject));
        }
    }
    scratch.write("flat/README.txt", "About these files");
    for (folder, patients) in [("flat", "ProbableAD"), ("sorted", "cd")] {
        let results =
            scratch.study(&format!("{folder} --one-per-subject --protocol picture {QUICK}"));
        assert_eq!(
            (&results["recordings"], &results["label"]["positive"]),
            (&16.into(), &patients.into())
        );
        assert_eq!(results["baselines"]["demographics"]["knows"], "age");
        let inputs = results["inputs"].to_string();
        assert!(
            auc(&results) > 0.9
                && inputs.contains("content_unit_count")
                && inputs.contains("f0_mean_hz")
        );
    }
    let screened = scratch
        .run("screen o/model.phonara flat/S1.cha flat/S2.wav --json")
        .expect(0, &[])
        .json_lines();
    assert_eq!([&screened[0]["result"], &screened[1]["result"]], ["cd", "cc"]);
}

#[test]
fn a_table_names_transcripts_or_holds_their_text() {
    let scratch = Scratch::new();
    let said = |s: usize| {
        format!("{}The boy takes a cookie{}.", "Um, uh, ".repeat(s % 2), " and a bun".repeat(s / 2))
    };
    let table = |column: &str, cell: &dyn Fn(usize) -> String| {
        let row = |s: usize| format!("S{s},{},\"{}\"\n", s % 2, cell(s));
        scratch.write(
            "t.csv",
            format!("subject,label,{column}\n{}", (0..12).map(row).collect::<String>()),
        );
    };
    (0..12).for_each(|s| scratch.write(&format!("{s}.txt"), said(s)));
    table("file", &|s| format!("{s}.txt"));
    let from_files = scratch.study(&format!("t.csv {QUICK}"));
    table("Transcript", &said);
    assert_eq!(scratch.study(&format!("t.csv {QUICK}"))["performance"], from_files["performance"]);
    scratch.run("screen o/model.phonara 3.txt").expect(0, &["most like label=1"]);
    table("transcript", &|s| format!("{}.txt", s + 1));
    scratch.run("study t.csv --out o").expect(1, &["t.csv, row 13: cannot find \"12.txt\""]);
}

#[test]
fn transcripts_of_another_kind_for_each_class_are_a_confound() {
    let scratch = Scratch::new();
    for s in 0..24 {
        let text = format!("The boy takes a cookie{}.", " and a bun".repeat(s));
        match s % 2 {
            0 => scratch.write(&format!("d/control/{s}.cha"), format!("*PAR:\t{text}\n")),
            _ => scratch.write(
                &format!("d/MCI/{s}.srt"),
                format!("1\n00:00:01,000 --> 00:00:09,000\n{text}\n"),
            ),
        }
    }
    let results = scratch.study(&format!("d --one-per-subject {QUICK}"));
    assert!(finding_codes(&results).contains(&"confounded"));
    assert!(crate::support::suspects(&results).contains(&"kind of transcript"));
}
