use phonara_transcript::{Basis, Format, Span, Transcript, read};

use crate::{spoken, timed};

pub const CHAT: &str = "@UTF8\n@Begin\n@Languages:\teng\n@Participants:\tPAR Participant, INV Investigator\n\
@ID:\teng|Pitt|PAR|74;06.|female|ProbableAD||Participant|18||\n@ID:\teng|Pitt|INV|||||Investigator|||\n\
*INV:\twhat do you see ? \u{15}0_900\u{15}\n\
*PAR:\t&-um <the boy> [//] the (.) g:irl [/] girl is gonna [: going to]\n\t&+fa fall &=laughs xxx +... [+ gram] \u{15}1000_6000\u{15}\n\
%mor:\tdet|the n|girl\n\
*PAR:\t&uh (be)cause . \u{15}7000_8000\u{15}\n%wor:\tuh \u{15}7000_7200\u{15} because \u{15}7500_8000\u{15} .\n@End\n";
pub const SHORT_GRID: &str = "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n0\n3\n<exists>\n2\n\
\"IntervalTier\"\n\"A - phones\"\n0\n3\n1\n0\n3\n\"h\"\n\
\"IntervalTier\"\n\"A - words\"\n0\n3\n4\n0\n1\n\"hello\"\n1\n1.5\n\"sp\"\n1.5\n2\n\"um\"\n2\n3\n\"\"\"you\"\"\"\n";
pub const TEMI: &str = r#"{"speakers": [{"id": 0, "name": "Speaker 1"}], "monologues": [{"speaker": 0, "elements": [
{"type": "text", "value": "Hello", "ts": 0.5, "end_ts": 1}, {"type": "punct", "value": "."},
{"type": "unknown", "value": "<inaudible>", "ts": 1, "end_ts": 2}]}]}"#;
pub const AMAZON: &str = r#"{"results": {"language_code": "en-GB", "items": [
{"start_time": "0.5", "end_time": "1.0", "speaker_label": "spk_1", "alternatives": [{"content": "Hello"}]},
{"alternatives": [{"content": "."}], "type": "punctuation"}]}}"#;
pub const WHISPER: &str = r#"{"language": "en", "segments": [{"start": 0.5, "end": 3, "text": " x", "speaker": "S0", "words": [
{"word": " Well", "start": 0.5, "end": 0.8}, {"word": "-known,", "start": 0.8, "end": 1.0},
{"word": " 1984", "start": NaN, "end": NaN}, {"word": " yes.", "start": 2, "end": 3, "speaker": "S1"}]}]}"#;
pub const VTT: &str = "WEBVTT\n\nNOTE not speech\nat all\n\nintro\n00:00.500 --> 00:01.000 align:start\n\
<v Ann>I <i>I</i> see &amp; hear\n\n00:02.000 --> 00:03.000\n<v Bob>42\n";
pub const SRT: &str = "1\n00:00:00,500 --> 00:00:01,000\n[SPEAKER_00]: Hello\nthere.\n\n2\n00:00:02,000 --> 00:00:03,000\nMore\n";
pub const TEXT: &str = "Visit notes\nInterviewer: Ready?\nParticipant: Uh, yes. He said: go\non.\n";

fn transcript(text: &str, ending: &str) -> Transcript {
    let reading = read(text, ending).unwrap();
    assert_eq!(reading.problems, []);
    reading.transcript
}

#[test]
fn chat_keeps_and_marks_what_was_spoken() {
    let found = transcript(CHAT, "cha");
    assert_eq!(
        spoken(&found).replace("PAR:", ""),
        "INV:what INV:do INV:you INV:see um/Filler the/Retracing boy/Retracing the girl/Repetition girl is going to \
         fa/Fragment fall xxx/Unintelligible uh/Filler because"
    );
    let person = &found.speakers[0];
    assert_eq!(
        (person.years(), person.sex.as_deref(), person.group.as_deref()),
        (Some(74.5), Some("female"), Some("ProbableAD"))
    );
    assert_eq!(
        [found.utterances[1].span, found.utterances[2].words[1].span],
        [Span::new(1.0, 6.0), Span::new(7.5, 8.0)]
    );
    assert!(found.is_verbatim());
}

#[test]
fn each_format_gives_its_words_speakers_and_first_time() {
    for (text, ending, words, start) in [
        (SHORT_GRID, "TextGrid", "A:hello A:um/Filler A:you", Some(0.0)),
        (TEMI, "json", "Speaker 1:Hello Speaker 1:xxx/Unintelligible", Some(0.5)),
        (AMAZON, "json", "spk_1:Hello", Some(0.5)),
        (WHISPER, "json", "S0:Well-known S0:1984 S1:yes", Some(0.5)),
        (VTT, "vtt", "Ann:I/Repetition Ann:I Ann:see Ann:hear Bob:42", Some(0.5)),
        (SRT, "srt", "SPEAKER_00:Hello SPEAKER_00:there SPEAKER_00:More", Some(0.5)),
        (
            "Speaker 0    00:00:05    Hi all\nSpeaker 1 (00:09):\nYes",
            "txt",
            "Speaker 0:Hi Speaker 0:all Speaker 1:Yes",
            None,
        ),
    ] {
        let found = transcript(text, ending);
        assert_eq!(
            (&*spoken(&found), found.utterances[0].span.map(|span| span.start)),
            (words, start)
        );
        assert_eq!(
            transcript(
                &format!("\u{feff}{}", text.replace('\n', "\r\n").replace(' ', "\u{a0}")),
                ending
            ),
            found
        );
        assert_eq!(found.is_verbatim(), ["TextGrid", "txt"].contains(&ending));
    }
    let found = spoken(&transcript(TEXT, "txt")).replace("Participant:", "");
    assert_eq!(found, "Interviewer:Ready Uh/Filler yes He said go on");
}

#[test]
fn a_bad_utterance_is_reported_by_line_and_the_rest_is_read() {
    for (text, ending, line, last) in [
        (CHAT.replace("*INV:\t", "INV "), "cha", 7, "because"),
        (CHAT.replace("1000_6000", "6000_1000"), "cha", 8, "because"),
        (SHORT_GRID.replace("1.5\n2\n", "1.5\nx\n"), "TextGrid", 29, "you"),
        (SHORT_GRID.replace("2\n3\n\"\"\"you\"\"\"\n", "2\n"), "TextGrid", 17, "um"),
        (TEMI.replace("\"value\": \"Hello\"", "\"value\": 7"), "json", 2, "xxx"),
        (SRT.replace("00:00:01,000", "soon"), "srt", 2, "More"),
        (SRT.replace("00:00:00,500 --> 00:00:01,000\n", ""), "srt", 1, "More"),
    ] {
        let reading = read(&text, ending).unwrap();
        assert_eq!(
            reading.problems.iter().map(|problem| problem.line).collect::<Vec<_>>(),
            [line],
            "{text}"
        );
        assert_eq!(reading.transcript.words().last().unwrap().text, last);
    }
}

#[test]
fn what_is_no_transcript_is_refused_with_its_cause() {
    for (text, ending, cause) in [
        ("{\"name\": 1}", "json", "not a transcript"),
        ("{\"words\": [\n{", "json", "line 2"),
        ("{\"format\": 2, \"words\": []}", "json", "update Phonara"),
        ("ooBinaryFile", "TextGrid", "Save as text"),
        ("just words", "cha", "not valid CHAT"),
    ] {
        let error = read(text, ending).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let untimed = Format::TextGrid.write(&transcript(TEXT, "txt"), "");
    assert!(untimed.unwrap_err().to_string().contains("no time"));
}

#[test]
fn corrections_by_hand_are_taken_up() {
    let original = timed("PAR: a boy falls.");
    let json = Format::Json.write(&original, "").unwrap().replace("\"boy\"", "\"um, young girl\"");
    assert_eq!(
        spoken(&transcript(&json, "json")),
        "PAR:a PAR:um/Filler PAR:young PAR:girl PAR:falls"
    );
    let grid = Format::TextGrid.write(&original, "").unwrap().replace("\"boy\"", "\"girl\"");
    let reading = read(&grid, "TextGrid").unwrap();
    assert_eq!(
        (&*spoken(&reading.transcript), reading.problems.len()),
        ("PAR:a PAR:girl PAR:falls", 1)
    );
}

#[test]
fn the_participant_is_marked_named_or_speaks_most() {
    let choose = |script: &str, asked| {
        let transcript = timed(script);
        transcript
            .participant(asked)
            .map(|found| (transcript.speakers[found.speaker].name.clone(), found.basis))
    };
    assert_eq!(choose("INV: one two three PAR: yes", None), Ok(("PAR".into(), Basis::Marked)));
    assert_eq!(choose("INV: one two three B: yes", None), Ok(("B".into(), Basis::Marked)));
    assert_eq!(choose("A: yes B: one two", None), Ok(("B".into(), Basis::SpeaksMost)));
    assert_eq!(choose("A: yes B: one two", Some("a")), Ok(("A".into(), Basis::Named)));
    assert!(
        choose("A: yes B: one two", Some("C")).unwrap_err().to_string().contains("\"A\", \"B\"")
    );
}

/// The participant's words.
fn participants(text: &str, ending: &str) -> String {
    let transcript = phonara_transcript::read(text, ending).unwrap().transcript;
    let words = transcript.words_of(transcript.participant(None).unwrap().speaker);
    Vec::from_iter(words.map(|word| word.text.as_str())).join(" ")
}

#[test]
fn names_with_a_time_or_a_bracket_are_speakers_and_a_long_answer_is_no_heading() {
    assert_eq!(participants("Interviewer  0:05\nGo on.\nPatient  0:09\nI will.", "txt"), "I will");
    assert_eq!(
        participants("Interviewer (first): Go on.\nPatient (she/her): I will.", "txt"),
        "I will"
    );
    let answer = "Then we went on. ".repeat(30);
    assert!(
        participants(&format!("{answer}\nInterviewer: More?\nInterviewer: No?"), "txt")
            .starts_with("Then we")
    );
}

#[test]
fn tiers_that_people_add_do_not_take_the_participants_place() {
    let tier = |name: &str, text: &str| {
        format!("\"IntervalTier\"\n\"{name}\"\n0\n9\n1\n0\n9\n\"{text}\"\n")
    };
    let head = "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n0\n9\n<exists>\n2\n";
    let grid =
        format!("{head}{}{}", tier("transcript", "I went home"), tier("interviewer", "go on"));
    assert_eq!(participants(&grid, "TextGrid"), "I went home");

    let written = phonara_transcript::read(WHISPER, "json").unwrap().transcript;
    let grid = phonara_transcript::Format::TextGrid.write(&written, "").unwrap();
    let count = grid.matches("IntervalTier").count();
    let added = grid.replacen(&format!("size = {count}"), &format!("size = {}", count + 1), 1)
        + &tier("remarks", "a cough here");
    assert_eq!(phonara_transcript::read(&added, "TextGrid").unwrap().transcript, written);
}
