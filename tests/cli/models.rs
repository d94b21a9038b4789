//! Getting a model, from a hub that the test serves itself; and transcribing what needs none.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::fixtures::vowel;
use crate::support::{Run, Scratch};

fn transcribe(scratch: &Scratch, flags: &str, variable: (&str, &str)) -> Run {
    scratch.write("a.wav", vowel(0, 0));
    let mut command = scratch.command(&format!("transcribe a.wav --out o {flags}"));
    command
        .env("HF_HOME", scratch.path("home"))
        .env_remove("HF_HUB_CACHE")
        .env_remove("HF_HUB_OFFLINE");
    Run::of(command.env(variable.0, variable.1))
}

/// Answers every request with two megabytes of JSON that describe another kind of model.
fn hub() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let body = format!("{{\"model_type\": \"bert\"}}{}", " ".repeat(2 << 20));
        for mut stream in listener.incoming().flatten() {
            let request: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let (tag, commit, length) =
                (request[0].split(' ').nth(1).unwrap().len(), "c".repeat(40), body.len());
            let head = format!(
                "HTTP/1.1 200 OK\r\netag: \"{tag}\"\r\nx-repo-commit: {commit}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n"
            );
            write!(stream, "{head}{}", if request[0].starts_with("GET") { &body } else { "" }).ok();
        }
    });
    address
}

#[test]
fn a_model_is_downloaded_once_into_the_standard_cache() {
    let scratch = Scratch::new();
    let wrong_kind = "its model_type is \"bert\", and this needs \"whisper\"";
    transcribe(&scratch, "--model tiny", ("HF_HUB_OFFLINE", "1"))
        .expect(1, &["openai/whisper-tiny is not on this machine", "HF_HUB_OFFLINE"]);
    transcribe(&scratch, "--model tiny", ("HF_ENDPOINT", &hub()))
        .expect(1, &["Downloading the model's model.safetensors (2 MB)", wrong_kind]);
    assert!(scratch.path("home/hub/models--openai--whisper-tiny/refs/main").is_file());
    transcribe(&scratch, "--model tiny", ("HF_HUB_OFFLINE", "1")).expect(1, &[wrong_kind]);
}

#[test]
fn a_hub_that_does_not_answer_is_named_as_the_cause() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    transcribe(&Scratch::new(), "", ("HF_ENDPOINT", &address))
        .expect(1, &["cannot be reached", "give --model a folder"]);
}

#[test]
fn a_model_or_device_that_is_not_there_is_named() {
    let (scratch, offline) = (Scratch::new(), ("HF_HUB_OFFLINE", "1"));
    transcribe(&scratch, "--model ./nowhere", offline).expect(2, &["is no folder"]);
    transcribe(&scratch, "--model .", offline).expect(1, &["config.json: cannot read it"]);
    if cfg!(not(feature = "cuda")) {
        transcribe(&scratch, "--device cuda", offline).expect(2, &["--features cuda"]);
    }
}

#[test]
fn a_transcript_alone_is_converted_and_never_over_itself() {
    let scratch = Scratch::new();
    scratch.write("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nPAR: Um, hello.\n");
    scratch.run("transcribe a.srt --out o --format chat").expect(0, &["2 words"]);
    assert!(scratch.text("o/a.cha").contains("*PAR:\t&-Um , hello . \u{15}1000_2000\u{15}"));
    scratch
        .run("transcribe o/a.cha --out o --format chat")
        .expect(1, &["would replace its own transcript"]);
}
