//! Measures of real patients, and of files as devices write them. Without the data, these show as ignored.

mod support;

use std::process::Command;

use support::{Row, Scratch, data_folder, rows};

fn main() -> std::process::ExitCode {
    with_real_data![
        every_patients_vowel_is_measured,
        slow_syllables_are_counted_once,
        hum_fading_and_creak_change_nothing,
        coughs_and_instruments_are_refused_by_a_screening_too,
        vowels_and_sentences_are_cut_apart_and_follow_the_clinicians,
        containers_play_as_in_ffmpeg,
    ]
}

fn measured(arguments: &str) -> Vec<Row> {
    rows(&Scratch::new().run(&format!("measure {arguments}")).stdout)
}

fn number(row: &Row, name: &str) -> f64 {
    row[name].parse().unwrap_or_else(|_| panic!("{} has no {name}", row["input"]))
}

fn every_patients_vowel_is_measured() {
    for (table, most_lost) in [
        ("italian-pd/study.csv", 0),
        ("italian-pd/hard-vowels.csv", 0),
        ("pd-vowels/study.csv", 0),
        ("voiced/study.csv", 2),
    ] {
        let all = measured(&format!("DATA/{table} --only pitch,spectrum"));
        let lost = Vec::from_iter(all.iter().filter(|row| row["f0_mean_hz"].is_empty()));
        assert!(!all.is_empty() && lost.len() <= most_lost, "{lost:?}");
        let is_good =
            |row: &&Row| !row["f0_mean_hz"].is_empty() && !row["problem"].contains("clipped");
        assert!(all.iter().filter(is_good).all(|row| row["problem"].is_empty()), "{table}");
    }
}

fn slow_syllables_are_counted_once() {
    for (subject, rate) in [("PD03", 1.5), ("PD08", 2.06), ("PD10", 0.85)] {
        let file = format!("DATA/italian-pd/{subject}/{subject}_2017_D1.flac");
        let found =
            number(&measured(&format!("{file} --task ddk --only timing"))[0], "ddk_rate_hz");
        assert!((found / rate - 1.0).abs() < 0.05, "{subject}: {found}");
    }
}

fn hum_fading_and_creak_change_nothing() {
    let value =
        |file: &str, name| number(&measured(&format!("DATA/../cases/voice/{file}.flac"))[0], name);
    assert!((value("speech-hum", "f0_mean_hz") / value("speech", "f0_mean_hz") - 1.0).abs() < 0.03);
    assert!((value("fading-15db", "pause_pct") - value("even", "pause_pct")).abs() < 5.0);
    assert!((value("fry-tail", "f0_max_hz") - 201.0).abs() < 2.0);
    assert_eq!(value("low-passed", "bandwidth_hz"), 2_000.0);
}

fn coughs_and_instruments_are_refused_by_a_screening_too() {
    let scratch = Scratch::new();
    scratch.study("DATA/pd-vowels/study.csv --repeats 1 --permutations 0");
    for (file, reason) in [("coughs", "coughs"), ("sax", "music"), ("violin", "music")] {
        for command in ["measure", "measure --task speech", "screen o/model.phonara"] {
            scratch.run(&format!("{command} DATA/../cases/voice/{file}.flac")).expect(1, &[reason]);
        }
    }
}

fn vowels_and_sentences_are_cut_apart_and_follow_the_clinicians() {
    let all = measured("DATA/pvqd/study.csv");
    let rated = rows(&std::fs::read_to_string(data_folder().join("pvqd/ratings.csv")).unwrap());
    let rating = |row: &Row| rated.iter().find(|other| other["subject"] == row["subject"]).unwrap();
    let vowels = Vec::from_iter(all.iter().filter(|row| !row["avqi"].is_empty()));
    assert!(vowels.len() >= 105, "{}", vowels.len());
    for (index, scale) in [("avqi", "cape_v_severity"), ("abi", "cape_v_breathiness")] {
        let (severe, mild): (Vec<&Row>, Vec<&Row>) =
            vowels.iter().partition(|row| number(rating(row), scale) > 35.0);
        let is_ordered =
            |a: &&Row| mild.iter().filter(|b| number(a, index) > number(b, index)).count();
        let auc = severe.iter().map(is_ordered).sum::<usize>() as f64
            / (severe.len() * mild.len()) as f64;
        assert!(auc > 0.85, "{index}: {auc}");
    }
}

fn containers_play_as_in_ffmpeg() {
    let (scratch, folder) = (Scratch::new(), data_folder().join("../cases/containers"));
    let ffmpeg = |input: &std::path::Path, arguments: &str| {
        let mut command = Command::new("ffmpeg");
        command.current_dir(scratch.path("")).args(["-v", "error", "-i"]).arg(input);
        let output = command.args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    };
    let made =
        ["-c:a pcm_s24be wide.mov", "-c:a libopus a.mkv", "-c:a flac b.mkv"].map(|arguments| {
            ffmpeg(&folder.join("unfinished.wav"), arguments);
            scratch.path(arguments.rsplit(' ').next().unwrap())
        });
    let given = ["opus.mp4", "late.mp4", "trimmed.mp4", "unfinished.wav", "iphone.mov", "kay.nsp"];
    for path in given.map(|name| folder.join(name)).into_iter().chain(made) {
        let ours = phonara::audio::read(&(&path).into(), Default::default()).unwrap().sound;
        // The filter keeps the silence before a track that starts late, as a player does.
        let filter =
            if path.ends_with("late.mp4") { "aresample=async=1:first_pts=0" } else { "anull" };
        let bytes = ffmpeg(&path, &format!("-af {filter} -ac 1 -f f32le -"));
        let theirs =
            Vec::from_iter(bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)));
        assert!(
            ours.samples().len().abs_diff(theirs.len()) < ours.rate().samples_in(0.03),
            "{path:?}"
        );
        let error = |shift: usize| -> f32 {
            let pairs = ours.samples()[2..].iter().zip(&theirs[shift..]);
            pairs.map(|(a, b)| (a - b).powi(2)).sum()
        };
        let power: f32 = theirs.iter().map(|sample| sample * sample).sum();
        assert!((0..5).any(|shift| error(shift) < 0.01 * power), "{path:?}");
    }
    let all = measured("DATA/../cases/containers --only pitch");
    let refused = Vec::from_iter(all.iter().filter(|row| !row["problem"].is_empty()));
    assert!(all.len() == 7 && refused.len() == 1 && refused[0]["problem"].contains("cut short"));
}
