//! The API behind the page. The page itself is tested in a browser, from `python/tests`.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

use phonara::audio::{SampleRate, Sound};

use crate::fixtures::{QUICK, silence, vowel, with_recordings};
use crate::server::{Server, answer};
use crate::support::{Scratch, rows};

fn files(scratch: &Scratch) -> BTreeSet<String> {
    let entries = walkdir::WalkDir::new(scratch.path("")).into_iter().flatten();
    let name = |entry: walkdir::DirEntry| {
        entry.path().strip_prefix(scratch.path("")).unwrap().display().to_string()
    };
    entries.filter(|entry| entry.file_type().is_file()).map(name).collect()
}

fn encoded(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

#[test]
fn a_take_gets_the_commands_result_and_is_not_kept() {
    let scratch = with_recordings();
    scratch.study(&format!("t.csv {QUICK}"));
    scratch.write("new.wav", vowel(21, 1));
    let printed = scratch
        .run("screen o/model.phonara new.wav --json --prevalence 0.1")
        .json_lines()
        .remove(0);
    let (before, server) =
        (files(&scratch), Server::start(&scratch, "--model o/model.phonara --prevalence 0.1"));
    let (status, served) = server.post("screen", &vowel(21, 1));
    assert_eq!(status, 200);
    assert!(printed["score"].is_f64());
    for field in ["result", "score", "risk", "drivers", "reasons", "notice"] {
        assert_eq!(served[field], printed[field], "{field}");
    }
    let (status, served) = server.post("screen", &silence());
    assert_eq!(
        (status, served["result"].as_str(), served["score"].is_null()),
        (200, Some("refused"), true)
    );
    assert_eq!(server.post("takes?subject=a", &vowel(1, 1)).0, 404);
    assert_eq!(files(&scratch), before);
}

#[test]
fn a_bad_take_is_explained_and_not_saved() {
    let scratch = Scratch::new();
    let server = Server::start(&scratch, "--collect c");
    let long = Sound::new(vec![0.0; 602 * 4_000], SampleRate::of(4_000)).to_wav();
    for (take, advice) in
        [(silence(), "No voice"), (b"<html>".to_vec(), "not a recording"), (long, "too long")]
    {
        let (status, problem) = server.post("takes?subject=a&task=vowel", &take);
        assert!(status == 422 && problem["advice"].as_str().unwrap().contains(advice), "{problem}");
    }
    for query in [
        "task=vowel",
        "subject=a",
        "subject=a&task=other",
        "subject=a%0Ab&task=vowel",
        "subject=a&task=vowel&visit=NA",
    ] {
        assert_eq!(
            answer(server.begin(&format!("POST /api/takes?{query}"), "", 0)).0,
            400,
            "{query}"
        );
    }
    assert_eq!(answer(server.begin("POST /api/check?task=vowel", "", 1 << 30)).0, 413);
    assert_eq!(files(&scratch), BTreeSet::from(["c/.lock".into()]));

    let voice = phonara::acoustics::Voice { seconds: 3.0, ..Default::default() }.synthesise(1);
    let loud =
        Sound::new(voice.samples().iter().map(|sample| 40.0 * sample).collect(), voice.rate());
    assert!(
        server.post("check?task=vowel", &loud.to_wav()).1["warnings"][0]
            .as_str()
            .unwrap()
            .contains("too loud")
    );
    assert_eq!(
        server.post("check?task=vowel", &voice.to_wav()).1["warnings"],
        serde_json::json!([])
    );
}

#[test]
fn other_hosts_and_sites_are_refused() {
    let server = Server::start(&Scratch::new(), "");
    assert!(server.address.starts_with("127.0.0.1:"));
    let same_origin = format!("Origin: http://{}\r\n", server.address);
    let cases = [
        ("", 200),
        ("Host: localhost:9000\r\n", 200),
        (&same_origin, 200),
        ("Host: other.invalid\r\n", 403),
        ("Host: localhost.other.invalid\r\n", 403),
        ("Host: 192.0.2.1\r\n", 403),
        ("Origin: http://other.invalid\r\n", 403),
        ("Origin: http://127.0.0.1:1\r\n", 403),
        ("Origin: null\r\n", 403),
        ("Sec-Fetch-Site: cross-site\r\n", 403),
    ];
    for (headers, status) in cases {
        assert_eq!(answer(server.begin("GET /api/session", headers, 0)).0, status, "{headers}");
    }
}

#[test]
fn ids_stay_text_and_inside_the_folder() {
    let ids = [
        "../x",
        "<script>alert(1)</script>",
        "/abs",
        "..\\y",
        "=1+1",
        "a,b;\"c",
        "007",
        "Zoë 李",
        "NA",
        "..",
        "CON",
        "-x",
    ];
    let scratch = Scratch::new();
    let server = Server::start(&scratch, "--collect in/c");
    for (number, id) in ids.iter().enumerate() {
        let query = format!(
            "takes?task=vowel&subject={}&label={}",
            encoded(id),
            ["control", "PD"][number % 2]
        );
        for _ in 0..2 {
            assert_eq!(server.post(&query, &vowel(number, 0)).0, 201, "{id}");
        }
    }
    let listed = rows(&scratch.text("in/c/manifest.csv"));
    let names = listed.iter().map(|row| row["audio"].as_str()).chain([".lock", "manifest.csv"]);
    assert_eq!(files(&scratch), names.map(|name| format!("in/c/{name}")).collect());
    assert_eq!((listed.len(), listed[4]["subject"].as_str()), (ids.len(), "'=1+1"));

    let measured = scratch.run("measure in/c/manifest.csv --format json").expect(0, &[]).stdout;
    let measured: Vec<serde_json::Value> = serde_json::from_str(&measured).unwrap();
    assert_eq!(Vec::from_iter(measured.iter().map(|row| row["subject"].as_str().unwrap())), ids);
    assert_eq!(scratch.study(&format!("in/c/manifest.csv {QUICK}"))["subjects"], ids.len());
    assert!(!scratch.text("o/report.html").contains("<script"));
}

#[test]
fn a_manifest_that_was_edited_keeps_its_edits() {
    let scratch = Scratch::new();
    let edited = "Visits in May\r\nnotes;Diagnosis;Subject;visit;task;age;sex;audio;timestamp\r\nfirst, ill;PD;A;1;vowel;70;;a.wav;\r\n";
    scratch.write("c/manifest.csv", edited);
    let saved = Server::start(&scratch, "--collect c")
        .post("takes?subject=B&task=vowel&label=control&age=66", &vowel(0, 0))
        .1;
    let start = format!("{edited};control;B;1;vowel;66;;{};20", saved["saved"].as_str().unwrap());
    assert!(scratch.text("c/manifest.csv").starts_with(&start));

    scratch.write("d/manifest.csv", "subject,label\nA,PD\n");
    scratch.run("serve --port 0 --collect d").expect(1, &["no column \"visit\""]);
}

#[test]
fn fifty_uploads_at_once_lose_nothing_and_are_not_all_held() {
    const MIB_EACH: usize = 20;
    let scratch = Scratch::new();
    let server = Server::start(&scratch, "--collect c --threads 2");
    // Bytes after the samples make an upload large without making it slow to judge.
    let take = [vowel(0, 0), vec![0; MIB_EACH << 20]].concat();
    std::thread::scope(|scope| {
        for number in 0..50 {
            let (server, take) = (&server, &take);
            scope.spawn(move || {
                assert_eq!(server.post(&format!("takes?subject=S{number}&task=vowel"), take).0, 201)
            });
        }
    });
    let listed = rows(&scratch.text("c/manifest.csv"));
    assert_eq!(
        (listed.len(), BTreeSet::from_iter(listed.iter().map(|row| &row["subject"])).len()),
        (50, 50)
    );
    assert!(
        listed
            .iter()
            .all(|row| std::fs::read(scratch.path("c").join(&row["audio"])).unwrap() == take)
    );
    assert!(
        server.peak_memory().is_none_or(|peak| peak < 50 * MIB_EACH * 2 / 3),
        "{:?}",
        server.peak_memory()
    );
}

#[test]
fn a_kill_during_uploads_leaves_every_confirmed_take_listed() {
    let (scratch, take, mut confirmed) = (Scratch::new(), vowel(0, 0), Vec::new());
    for round in 1..=4 {
        let (mut server, count) = (Server::start(&scratch, "--collect c"), AtomicUsize::new(0));
        let mut unfinished =
            server.begin("POST /api/takes?subject=unfinished&task=vowel", "", take.len());
        unfinished.write_all(&take[..take.len() / 2]).unwrap();
        let send = |number: usize| {
            let subject = format!("R{round}S{number}");
            let mut stream = server.begin(
                &format!("POST /api/takes?subject={subject}&task=vowel"),
                "",
                take.len(),
            );
            stream.write_all(&take).unwrap();
            (subject, stream)
        };
        let sent = Vec::from_iter((0..20).map(send));
        std::thread::scope(|scope| {
            let count = &count;
            let wait = |(subject, stream)| {
                scope.spawn(move || {
                    let is_confirmed = answer(stream).0 == 201;
                    count.fetch_add(1, Ordering::Relaxed);
                    is_confirmed.then_some(subject)
                })
            };
            let waiting = Vec::from_iter(sent.into_iter().map(wait));
            while count.load(Ordering::Relaxed) < round {
                std::thread::yield_now();
            }
            server.process.kill().unwrap();
            confirmed.extend(waiting.into_iter().filter_map(|thread| thread.join().unwrap()));
        });
        let listed = rows(&scratch.text("c/manifest.csv"));
        assert!(
            confirmed.iter().all(|subject| listed.iter().any(|row| row["subject"] == *subject))
        );
        assert!(
            listed
                .iter()
                .all(|row| std::fs::read(scratch.path("c").join(&row["audio"])).unwrap() == take)
        );
    }
    assert!(confirmed.len() >= 10);
    scratch.run("measure c/manifest.csv").expect(0, &[]);
}

#[test]
fn what_cannot_be_served_is_refused_at_the_start() {
    let scratch = crate::fixtures::with_table(crate::fixtures::COHORT.csv());
    scratch.study(&format!("t.csv {QUICK}"));
    scratch.run("serve --port 0 --model o/model.phonara").expect(2, &["table of measures"]);
    scratch.run("serve --port 0 --protocol picture --picture none.png").expect(1, &["none.png"]);
    scratch.run("serve --port 0 --cert none.pem --key none.key").expect(1, &["none.pem"]);
    let first = Server::start(&scratch, "");
    scratch
        .run(&format!("serve --port {}", first.address.rsplit(':').next().unwrap()))
        .expect(1, &["--port"]);
}
