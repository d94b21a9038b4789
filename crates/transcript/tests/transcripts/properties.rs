use phonara_transcript::{Builder, Format, Kind, Protocol, Request, Span, measure, read};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::formats::{AMAZON, CHAT, SHORT_GRID, SRT, TEMI, TEXT, VTT, WHISPER};

const SPLICES: &[&str] = &[
    "\u{15}",
    "[",
    "]",
    "<",
    ">",
    "\"",
    "\n",
    "\n\n",
    "\t",
    "é",
    "字",
    "↫",
    "-->",
    "[/]",
    "[x 3]",
    "[: a]",
    "[: ]",
    "&",
    "+",
    "0",
    "-1",
    "1e999",
    "*",
    "%wor:",
    ":",
    "{",
    "}",
    ",",
    "(",
    "describe this room",
    "tell me about today",
    "\"IntervalTier\"\n",
];

#[test]
fn no_input_panics_a_reader_or_what_follows_it() {
    let factor: usize = std::env::var("PHONARA_FUZZ").map_or(1, |text| text.parse().unwrap());
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(factor as u64 - 1);
    let protocol = Protocol::built_in("three-task").unwrap();
    let chat = read(CHAT, "cha").unwrap().transcript;
    let [json, grid] =
        [Format::Json, Format::TextGrid].map(|format| format.write(&chat, "").unwrap());
    let samples = [
        (CHAT, "cha"),
        (SHORT_GRID, "TextGrid"),
        (&grid, "TextGrid"),
        (&json, "json"),
        (TEMI, "json"),
        (AMAZON, "json"),
        (WHISPER, "json"),
        (VTT, "vtt"),
        (SRT, "srt"),
        (TEXT, "txt"),
    ];
    let mut readable = 0;
    for (sample, ending) in samples.iter().cycle().take(30_000 * factor) {
        let mut letters: Vec<char> = sample.chars().collect();
        for _ in 0..rng.random_range(1..6) {
            let start = rng.random_range(0..=letters.len());
            let end = (start + rng.random_range(0..4_usize).pow(2)).min(letters.len());
            letters.splice(
                start..end,
                SPLICES.choose(rng).unwrap().chars().take(rng.random_range(0..30)),
            );
        }
        let Ok(reading) = read(&String::from_iter(letters), ending) else { continue };
        let transcript = reading.transcript;
        readable += 1;
        let Ok(participant) = transcript.participant(None) else { continue };
        let values = measure(&transcript, participant.speaker, &Request::default());
        assert!(
            values
                .names()
                .filter_map(|name| values.get(name))
                .all(|value| value.is_finite() && value >= 0.0)
        );
        assert_eq!(protocol.cut(&transcript, participant).tasks.len(), 3);
        let left_out = transcript.time_of_others(participant.speaker, true).unwrap_or_default();
        assert!(left_out.is_sorted_by(|a, b| a.end < b.start));
        assert!(Format::Chat.write(&transcript, "").is_ok());
    }
    assert!(readable > 15_000);
}

#[test]
fn writing_and_reading_back_loses_nothing() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let texts = [
        "the", "the", "um", "0.5", "007", "www", "a@b", "x\"y", "naïve", "字", "AT&T", "1:30",
        "it's", "a]b", "th-", "***", "50%",
    ];
    for _ in 0..300 {
        let (mut builder, mut now) = (Builder::default(), 0);
        rng.random::<bool>().then(|| builder.recognised_by("a \"model\""));
        for _ in 0..rng.random_range(1..30) {
            let speaker = builder
                .speaker(["", "PAR", "Dr. Who, \"MD\"", "participant", "SP1"].choose(rng).unwrap());
            let mut span = || {
                let start = now + rng.random_range(0..2) * 250;
                now = start + rng.random_range(1..900);
                Span::new(f64::from(start) / 1e3, f64::from(now) / 1e3)
            };
            for span in [span(), span(), span()] {
                let text = [texts.choose(rng), ["", "", "", ",", ".", "?", "!", "..."].choose(rng)]
                    .map(|part| *part.unwrap())
                    .concat();
                match rng.random_ratio(1, 8) {
                    true => builder.utterance(speaker, span, &format!("so. {text} then.")),
                    false => builder.word(speaker, span, &text),
                }
            }
        }
        let mut transcript = builder.finish().transcript;
        let first = &mut transcript.utterances[0].words[0];
        first.kind = if first.kind == Kind::Word { Kind::Retracing } else { first.kind };
        for format in [Format::Json, Format::TextGrid, Format::Chat] {
            let written = format.write(&transcript, "visit").unwrap();
            let reading = read(&written, format.ending()).unwrap();
            assert!(
                reading.transcript == transcript && reading.problems.is_empty(),
                "{written}\n{reading:?}\n{transcript:?}"
            );
        }
    }
}
