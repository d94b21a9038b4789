//! Simulated transcripts of whole three-task visits, with a time for every word.

use std::path::Path;

use phonara_dataset::{Result, write_atomically};
use phonara_transcript::{Builder, Format, Protocol, Span};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{NEW_PEOPLE, SUBJECTS, SimulatedCohort, Subject, near};

const PROTOCOL: &str = "three-task";
const HEADER: &str = "subject,label,age,sex,transcript,simulated,true_pause_share,true_filler_share,true_vague_share\n";

/// A sentence takes one choice from each list, with a noun for each `_`.
struct Topic {
    openings: &'static str,
    middles: &'static str,
    nouns: &'static str,
}

const TOPICS: [Topic; 3] = [
    Topic {
        openings: "First we|Then we|After that we|Later I|I think we|And then I",
        middles: "walked past the _ to the _|waited by the _|talked about the _ and the _|stopped at the _|looked for the _ near the _",
        nouns: "lobby elevator desk nurse corridor clinic garage forms coffee stairs entrance receptionist",
    },
    Topic {
        openings: "There is|I can see|Over there is|On the left is|Behind you is|I also notice",
        middles: "a _ beside the _|a small _|a grey _ under the _|an old _ next to the _|a white _",
        nouns: "table chair window lamp computer cabinet clock telephone poster plant shelf printer",
    },
    Topic {
        openings: "It shows|In front there is|I see|At the back there is|It looks like|There is also",
        middles: "a _ carrying a _|a _ riding behind the _|a tall _ with a _|a _ in a red coat|a _ waving at the _",
        nouns: "elephant clown drummer flag bicycle horse soldier child trumpet wagon acrobat dog",
    },
];

/// How often one person hesitates, as shares of their words, and of their nouns.
struct Habits {
    pause: f64,
    filler: f64,
    repeat: f64,
    vague: f64,
    seconds_a_letter: f64,
}

impl Habits {
    fn draw(severity: f64, spread: f64, rng: &mut Xoshiro256PlusPlus) -> Self {
        let mut around = |usual: f64, step: f64| usual * (step * near(severity, spread, rng)).exp();
        Self {
            pause: around(0.08, 0.35),
            filler: around(0.03, 0.4),
            repeat: around(0.01, 0.4),
            vague: around(0.08, 0.45),
            seconds_a_letter: around(0.06, 0.04),
        }
    }
}

struct Clock<'a> {
    builder: Builder<'static>,
    now: f64,
    rng: &'a mut Xoshiro256PlusPlus,
}

impl Clock<'_> {
    fn say(&mut self, speaker: &str, word: &str, seconds_a_letter: f64) {
        let rounded = |seconds: f64| (seconds * 100.0).round() / 100.0;
        let start = rounded(self.now);
        self.now = rounded(start + 0.06 + seconds_a_letter * word.len() as f64);
        let speaker = self.builder.speaker(speaker);
        self.builder.word(speaker, Span::new(start, self.now), word);
    }

    fn wait(&mut self, usual_seconds: f64) {
        self.now += usual_seconds * near(0.0, 0.4, self.rng).exp();
    }

    fn sentence(&mut self, topic: &Topic, habits: &Habits) {
        let mut pick = |list: &'static str, divider: char| {
            list.split(divider).collect::<Vec<_>>().choose(self.rng).copied().unwrap_or_default()
        };
        let frame = format!("{} {}", pick(topic.openings, '|'), pick(topic.middles, '|'));
        let words: Vec<(&str, &str)> =
            frame.split(' ').map(|word| (word, pick(topic.nouns, ' '))).collect();
        for (place, &(word, noun)) in words.iter().enumerate() {
            if self.rng.random_bool(habits.filler) {
                let filler = if self.rng.random() { "uh" } else { "um" };
                self.say("participant", filler, 0.15);
            }
            if self.rng.random_bool(habits.pause) {
                self.wait(0.7);
            }
            let noun = if self.rng.random_bool(habits.vague) { "thing" } else { noun };
            let word = if word == "_" { noun } else { word };
            if self.rng.random_bool(habits.repeat) {
                self.say("participant", word, habits.seconds_a_letter);
            }
            let stop = if place + 1 == words.len() { "." } else { "" };
            self.say("participant", &format!("{word}{stop}"), habits.seconds_a_letter);
        }
        self.wait(0.5);
    }
}

fn write_visit(path: &Path, habits: &Habits, rng: &mut Xoshiro256PlusPlus) -> Result<()> {
    let protocol = Protocol::built_in(PROTOCOL).expect("a built-in name");
    let mut clock = Clock { builder: Builder::default(), now: 1.0, rng };
    for (task, topic) in protocol.tasks.iter().zip(&TOPICS) {
        let prompt =
            task.also.choose(clock.rng).filter(|_| clock.rng.random()).unwrap_or(&task.prompt);
        prompt.split(' ').for_each(|word| clock.say("interviewer", word, 0.05));
        clock.wait(1.2);
        (0..clock.rng.random_range(12..20)).for_each(|_| clock.sentence(topic, habits));
        ["Thank", "you."].into_iter().for_each(|word| clock.say("interviewer", word, 0.05));
        clock.wait(1.0);
    }
    let transcript = clock.builder.finish().transcript;
    let json = Format::Json.write(&transcript, "").expect("JSON holds any transcript");
    write_atomically(path, json.as_bytes())
}

impl SimulatedCohort {
    /// Writes a cohort of transcribed visits into a folder. Patients pause, fill and repeat more, and
    /// use vaguer words.
    pub fn of_visits(folder: &Path, seed: u64) -> Result<Self> {
        let transcripts = super::claim(folder, "simulated-transcripts")?;
        let (rng, mut table) = (&mut Xoshiro256PlusPlus::seed_from_u64(seed), HEADER.to_owned());
        for number in 0..SUBJECTS {
            let Subject { id, severity, cells, .. } = Subject::draw(number, rng);
            let habits @ Habits { pause, filler, vague, .. } = Habits::draw(severity, 1.0, rng);
            write_visit(&transcripts.join(format!("{id}.json")), &habits, rng)?;
            table += &format!(
                "{cells},simulated-transcripts/{id}.json,yes,{pause:.3},{filler:.3},{vague:.3}\n"
            );
        }
        let mut new_people = Vec::new();
        for (label, severity) in NEW_PEOPLE {
            let path = folder.join(format!("simulated-new-{label}.json"));
            write_visit(&path, &Habits::draw(severity, 0.2, rng), rng)?;
            new_people.push(path);
        }
        let manifest = folder.join(super::MANIFEST);
        write_atomically(&manifest, table.as_bytes())?;
        Ok(Self { manifest, new_people, protocol: Some(PROTOCOL) })
    }
}
