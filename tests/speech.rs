//! Recognition and alignment of real speech, with models from Hugging Face. Without the data, these
//! show as ignored.

mod support;

use phonara::audio::{Cut, Sound};
use phonara::recognition::RATE;
use phonara::transcript::{Kind, Span, Transcript};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use similar::{Algorithm, DiffOp, capture_diff_slices};
use support::{Scratch, data_folder, rows};

fn main() -> std::process::ExitCode {
    with_real_data![
        a_long_recording_keeps_its_words_and_its_pauses,
        results_do_not_depend_on_threads_batches_or_instructions,
        silence_and_noise_give_no_words,
        a_quiet_speaker_after_a_loud_one_is_heard,
        a_rough_monologue_has_one_speaker_and_its_fillers_marked,
        another_language_is_told_from_the_sound,
        two_voices_are_told_apart_and_one_is_not_divided,
        alignment_times_numerals_and_refuses_another_text,
        a_study_transcribes_once_and_its_model_transcribes_alike,
        earlier_transcripts_are_kept_and_bad_files_refused,
    ]
}

const FIRST: &str = "1089-134686-0000";

/// The first passage of each reader, or every passage of the first few.
fn passages(is_wanted: impl Fn(usize, &str) -> bool) -> Vec<String> {
    let table =
        rows(&std::fs::read_to_string(data_folder().join("librispeech/study.csv")).unwrap());
    let wanted = table.iter().enumerate().filter(|(row, cells)| is_wanted(*row, &cells["task"]));
    wanted.map(|(_, cells)| cells["audio"].replace(".flac", "")).collect()
}

fn samples(passage: &str) -> Vec<f32> {
    let path = data_folder().join(format!("librispeech/{passage}.flac"));
    phonara::audio::read(&path.into(), Cut::default()).unwrap().sound.into_samples()
}

fn known(passage: &str) -> Transcript {
    phonara::dataset::read_transcript(
        &data_folder().join(format!("librispeech/{passage}.TextGrid")),
    )
    .unwrap()
    .transcript
}

fn noise(seconds: f64, amplitude: f32) -> Vec<f32> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    (0..RATE.samples_in(seconds)).map(|_| rng.random_range(-amplitude..amplitude)).collect()
}

impl Scratch {
    fn record(&self, name: &str, samples: Vec<f32>) {
        self.write(name, Sound::new(samples, RATE).to_wav());
    }

    fn transcript(&self, name: &str) -> Transcript {
        phonara::dataset::read_transcript(&self.path(name)).unwrap().transcript
    }
}

fn heard(samples: Vec<f32>, flags: &str) -> Transcript {
    let scratch = Scratch::new();
    scratch.record("a.wav", samples);
    scratch.run(&format!("transcribe a.wav --out o {flags}")).expect(0, &[]);
    scratch.transcript("o/a.json")
}

fn spans(transcript: &Transcript) -> Vec<Span> {
    let spans: Vec<Span> = transcript.words().map(|word| word.span.unwrap()).collect();
    assert!(
        spans.iter().all(|span| span.seconds() > 0.0)
            && spans.is_sorted_by(|a, b| a.end <= b.start)
    );
    spans
}

fn error_rate(transcript: &Transcript, passages: &[String]) -> f64 {
    let words =
        |transcript: &Transcript| transcript.words().map(|word| word.folded()).collect::<Vec<_>>();
    let truth: Vec<String> = passages.iter().flat_map(|passage| words(&known(passage))).collect();
    let changes = capture_diff_slices(Algorithm::Myers, &truth, &words(transcript));
    let wrong = changes.iter().filter(|change| !matches!(change, DiffOp::Equal { .. }));
    wrong.map(|change| change.old_range().len().max(change.new_range().len())).sum::<usize>() as f64
        / truth.len() as f64
}

fn a_long_recording_keeps_its_words_and_its_pauses() {
    let (passages, mut all, mut planted) = (passages(|row, _| row < 18), Vec::new(), Vec::new());
    for passage in &passages {
        let (speech, words) = (samples(passage), spans(&known(passage)));
        let join =
            words.windows(2).skip(3).find(|pair| pair[0].end == pair[1].start).unwrap()[0].end;
        let (before, after) = speech.split_at(RATE.samples_in(join));
        planted.push(all.len() as f64 / RATE.hz() + join);
        all.extend([before, &noise(1.2, 3e-4), after].concat());
    }
    let transcript = heard(all, "--speakers 1");
    assert!(error_rate(&transcript, &passages) < 0.1);
    let words = spans(&transcript);
    let is_kept = |start: &&f64| {
        words
            .windows(2)
            .any(|w| (w[0].end - *start).abs() < 0.11 && (w[1].start - *start - 1.2).abs() < 0.11)
    };
    assert!(planted.iter().filter(is_kept).count() >= 17);
}

fn results_do_not_depend_on_threads_batches_or_instructions() {
    let (scratch, inputs) = (Scratch::new(), passages(|row, _| row < 3));
    let inputs: Vec<String> =
        inputs.iter().map(|passage| format!("DATA/librispeech/{passage}.flac")).collect();
    let run = |others: &str, flags: &str| {
        scratch
            .run(&format!(
                "transcribe {others} DATA/librispeech/{FIRST}.flac --out o --overwrite {flags}"
            ))
            .expect(0, &[]);
        scratch.transcript(&format!("o/{FIRST}.json"))
    };
    assert_eq!(run("", "--threads 1"), run(&inputs.join(" "), "--threads 3"));
    for flags in
        ["--device cpu-portable", "--device cpu-plain --model tiny", "--beam 3", "--model base.en"]
    {
        assert!(error_rate(&run("", flags), &[FIRST.into()]) < 0.15, "{flags}");
    }
}

fn silence_and_noise_give_no_words() {
    let hum =
        (0..80_000).map(|i| 0.2 * (i as f32 * 0.0236).sin() + 0.1 * (i as f32 * 0.0708).sin());
    let bursts = [noise(0.4, 0.3), noise(0.7, 0.002)].concat().repeat(6);
    let vowel = phonara::acoustics::Voice::default().synthesise(0).into_rate(RATE).into_samples();
    let vowel = [noise(1.0, 1e-3), vowel, noise(1.0, 1e-3)].concat();
    for (place, sound) in
        [vec![0.0; 80_000], vec![0.1; 10], noise(40.0, 0.2), hum.collect(), bursts, vowel]
            .into_iter()
            .enumerate()
    {
        assert_eq!(heard(sound, "").utterances, [], "{place}");
    }
}

fn a_quiet_speaker_after_a_loud_one_is_heard() {
    let passages = passages(|row, task| row < 6 && task == "Q1");
    let errors_at = |gain: f32| {
        let second = samples(&passages[1]).into_iter().map(|sample| gain * sample);
        error_rate(&heard(samples(&passages[0]).into_iter().chain(second).collect(), ""), &passages)
    };
    let (level, quiet) = (errors_at(1.0), errors_at(0.03));
    assert!(level < 0.25 && quiet < level + 0.1, "{level} {quiet}");
}

fn a_rough_monologue_has_one_speaker_and_its_fillers_marked() {
    let scratch = Scratch::new();
    scratch.run("transcribe DATA/spontaneous --out o").expect(0, &[]);
    let fillers = |transcript: Transcript| -> Vec<Span> {
        transcript
            .words()
            .filter(|word| word.kind == Kind::Filler)
            .filter_map(|word| word.span)
            .collect()
    };
    let (mut right, mut wrong) = (0, 0);
    for name in ["acoustic_corpus", "cold_corpus", "cold_corpus3"] {
        let spoken = fillers(
            phonara::dataset::read_transcript(
                &data_folder().join(format!("spontaneous/{name}.TextGrid")),
            )
            .unwrap()
            .transcript,
        );
        let heard = scratch.transcript(&format!("o/{name}.json"));
        assert_eq!(heard.speakers.len(), 1, "{name}");
        for span in fillers(heard) {
            *(if spoken.iter().any(|true_| true_.start < span.end && span.start < true_.end) {
                &mut right
            } else {
                &mut wrong
            }) += 1;
        }
    }
    assert!(right >= 7 && wrong <= 3, "{right} {wrong}");
}

fn another_language_is_told_from_the_sound() {
    let scratch = Scratch::new();
    scratch.run("transcribe DATA/emodb/03a01Nc.flac --out o").expect(0, &[]);
    let transcript = scratch.transcript("o/03a01Nc.json");
    assert_eq!(transcript.language.as_deref(), Some("deu"));
    assert!(transcript.words().any(|word| word.text == "liegt"));
    scratch
        .run("transcribe DATA/emodb/03a01Nc.flac --out p --model base.en --language de")
        .expect(2, &["does not know the language"]);
}

fn two_voices_are_told_apart_and_one_is_not_divided() {
    let passages = passages(|row, _| row < 6);
    let turns = [3, 0, 4, 1, 2].map(|turn| samples(&passages[turn]));
    let transcript = heard(turns.concat(), "");
    let ends: Vec<f64> =
        (1..4).map(|count| turns[..count].concat().len() as f64 / RATE.hz()).collect();
    let is_right = |(speaker, word): &(usize, &phonara::transcript::Word)| {
        *speaker == ends.partition_point(|&end| end < word.span.unwrap().middle()) % 2
    };
    assert!(
        transcript.turns().filter(is_right).count() as f64
            > 0.95 * transcript.words().count() as f64
    );
    assert_eq!(heard([&turns[1][..], &turns[3], &turns[4]].concat(), "").speakers.len(), 1);
}

fn alignment_times_numerals_and_refuses_another_text() {
    let (scratch, truth) = (Scratch::new(), known(FIRST));
    let text = truth.words().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    scratch.record("a.wav", samples(FIRST));
    scratch.write(
        "a.txt",
        text.replace("turnips", "1984").replace("carrots", "морковь").replace("mutton", "xxx"),
    );
    for format in ["json", "textgrid", "chat"] {
        scratch
            .run(&format!("transcribe a.wav --align --out o --format {format}"))
            .expect(0, &["28 words"]);
    }
    let aligned = scratch.transcript("o/a.json");
    assert!(
        aligned.is_verbatim()
            && aligned == scratch.transcript("o/a.TextGrid")
            && aligned == scratch.transcript("o/a.cha")
    );
    assert!(
        spans(&aligned)
            .iter()
            .zip(spans(&truth))
            .all(|(a, b)| (a.middle() - b.middle()).abs() < 0.15)
    );

    let (first, rest) = text.split_once(" turnips").unwrap();
    scratch.write(
        "a.cha",
        format!(
            "*INV:\t{first} . \u{15}400_2500\u{15}\n*PAR:\tturnips{rest} . \u{15}3000_10300\u{15}\n"
        ),
    );
    scratch.run("transcribe a.cha --align --out p").expect(0, &["2 speakers"]);
    assert!(
        spans(&scratch.transcript("p/a.json"))
            .iter()
            .zip(spans(&truth))
            .all(|(a, b)| (a.middle() - b.middle()).abs() < 0.15)
    );

    scratch.record("b.wav", samples(&passages(|row, _| row == 0)[0]));
    scratch.write("b.txt", "a quick brown fox jumps over the lazy dog while nobody watches");
    scratch.record("c.wav", samples(FIRST));
    scratch
        .run("transcribe b.wav c.wav --align --out o")
        .expect(1, &["does not match the audio", "it has no transcript"]);
}

fn a_study_transcribes_once_and_its_model_transcribes_alike() {
    let (scratch, passages) = (Scratch::new(), passages(|row, task| row < 33 && task == "Q1"));
    passages
        .iter()
        .enumerate()
        .for_each(|(place, passage)| scratch.record(&format!("{place}.wav"), samples(passage)));
    let row = |place: usize| format!("S{place},{},story,{place}.wav\n", place % 2);
    scratch.write(
        "t.csv",
        format!("subject,label,task,audio\n{}", (0..10).map(row).collect::<String>()),
    );
    scratch.write("p.toml", "[[task]]\nname = 'story'\nprompt = 'Read this.'\nunits = ['zebra']");
    let study = "study t.csv --out o --protocol p.toml --repeats 1 --permutations 0";
    scratch
        .run(&format!("{study} --model tiny"))
        .expect(0, &["recognised by openai/whisper-tiny", "0 were there already"]);

    let mut kept =
        scratch.path("o/transcripts").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let first =
        kept.find(|path| path.file_name().unwrap().to_string_lossy().starts_with("0-")).unwrap();
    std::fs::write(
        &first,
        std::fs::read_to_string(&first).unwrap().replacen("\"text\":\"", "\"text\":\"zebra ", 1),
    )
    .unwrap();
    scratch.run(study).expect(0, &["recognised by openai/whisper-tiny", "10 were there already"]);
    let measures = rows(&scratch.text("o/measures.csv"));
    assert_eq!([&measures[0], &measures[1]].map(|row| &*row["content_unit_count"]), ["1", "0"]);

    let screened = scratch
        .run("screen o/model.phonara 10.wav --json")
        .expect(0, &["recognised by openai/whisper-tiny"])
        .json_lines();
    assert!(
        screened[0]["score"].is_number()
            && !screened[0]["reasons"].to_string().contains("its words are from")
    );
}

fn earlier_transcripts_are_kept_and_bad_files_refused() {
    let scratch = Scratch::new();
    scratch.record("in/a.wav", samples(FIRST));
    scratch.write("in/b.wav", "not audio");
    scratch.write("o/a.json", "corrected");
    scratch.run("transcribe in --out o").expect(3, &["--overwrite", "b.wav: ", "not audio"]);
    assert_eq!(scratch.text("o/a.json"), "corrected");
    scratch.run("transcribe in --out o --overwrite").expect(3, &[]);
    assert!(error_rate(&scratch.transcript("o/a.json"), &[FIRST.into()]) < 0.15);
}
