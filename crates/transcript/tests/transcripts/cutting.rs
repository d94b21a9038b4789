use phonara_transcript::{Basis, Protocol, Transcript, Visit, read};

use crate::timed;

/// Each answer uses words of the prompts, as real ones do.
const ANSWERS: [&str; 3] = [
    "Well we met in the lobby this morning. 0.6 Then we came up to this room. 0.4 You gave me some forms today.",
    "I see a desk. 0.8 There is a picture on the wall. 0.5 It is a small room with a window.",
    "In this picture two elephants march. 0.7 I can see a clown. 0.4 It looks like a sunny day.",
];

fn cut(name: &str, transcript: &Transcript) -> Visit {
    Protocol::built_in(name).unwrap().cut(transcript, transcript.participant(None).unwrap())
}

/// The words of each task; empty where it was not found.
fn tasks(transcript: &Transcript) -> Vec<Vec<String>> {
    let words = |found: phonara_transcript::Found| {
        let part = found.answer.map_or(transcript.among(found.words), |span| {
            transcript.between(span.start..span.end).unwrap()
        });
        part.words().map(|word| word.folded()).collect()
    };
    cut("three-task", transcript)
        .tasks
        .into_iter()
        .map(|found| found.map(words).unwrap_or_default())
        .collect()
}

fn answer(task: usize) -> Vec<String> {
    timed(ANSWERS[task]).words().map(|word| word.folded()).collect()
}

#[test]
fn paraphrased_prompts_are_found_with_or_without_speakers() {
    let prompts: Vec<&str> =
        include_str!("paraphrases.txt").lines().map(|line| &line[3..]).collect();
    for (interviewer, participant) in [("INV:", "PAR:"), ("A:", "B:"), ("", "")] {
        for way in 0..8 {
            let turn = |task: usize| {
                format!(
                    "{interviewer} {} 1 {participant} {} 1.5 ",
                    prompts[8 * task + way],
                    ANSWERS[task]
                )
            };
            let script = [0, 1, 2].map(turn).concat() + interviewer + " Thank you very much.";
            assert_eq!(tasks(&timed(&script)), [0, 1, 2].map(answer), "{script}");
        }
    }
}

#[test]
fn order_overviews_follow_ups_and_misrecognitions_do_not_mislead() {
    let [day, room, picture] = ANSWERS;
    let script = format!(
        "INV: Today I will ask you to describe your morning, this room and a picture. PAR: Fine. \
         INV: Please describe this pitcture. 1 PAR: {picture} INV: Can you tell me anything else that you see in the picture? \
         PAR: No. INV: Tell me what we did tuday. 1 PAR: {day} INV: Describe the room. PAR: {room}"
    );
    let found = tasks(&timed(&script));
    assert_eq!(found[..2], [answer(0), answer(1)]);
    assert!(found[2].starts_with(&answer(2)) && found[2].ends_with(&["no".into()]));
}

#[test]
fn a_task_that_was_not_asked_is_not_guessed_or_added_to_another() {
    let [day, room, picture] = ANSWERS;
    for (interviewer, participant) in [("INV:", "PAR:"), ("", "")] {
        let script = format!(
            "{interviewer} Tell me what we did today. 1 {participant} {day} 1.5 {interviewer} Could you tell me about your best holiday? \
             1 {participant} {room} 1.5 {interviewer} Please describe this picture. 1 {participant} {picture}"
        );
        assert_eq!(tasks(&timed(&script)), [answer(0), vec![], answer(2)]);
    }
}

#[test]
fn text_with_no_times_is_cut_by_its_words() {
    let text =
        "INV: Tell me about your day.\nPAR: We met.\nINV: Describe this room.\nPAR: A desk.\n";
    assert_eq!(
        tasks(&read(text, "txt").unwrap().transcript),
        [vec!["we", "met"], vec!["a", "desk"], vec![]]
    );
}

#[test]
fn held_vowels_get_the_time_between_prompts_and_the_prompter_is_not_measured() {
    let transcript = timed(
        "A: Take a deep breath and say ah. 6 Now repeat pa ta ka quickly. 5 Tell me about a hobby. 1 B: I keep bees in the garden.",
    );
    let Visit { tasks, participant } = cut("voice", &transcript);
    let seconds: Vec<f64> = tasks[..2]
        .iter()
        .map(|task| task.as_ref().unwrap().allotted.unwrap().seconds().round())
        .collect();
    assert_eq!(
        (seconds, participant.speaker, participant.basis),
        (vec![6.0, 5.0], 1, Basis::AnswersPrompts)
    );
}

#[test]
fn a_protocol_needs_only_names_and_prompts_in_any_language() {
    let protocol = Protocol::parse(
        "[[task]]\nname = 'Weg'\nprompt = 'Beschreiben Sie bitte Ihren Weg zur Klinik.'",
    )
    .unwrap();
    let transcript =
        timed("Guten Tag. 1 Beschreiben Sie Ihren Weg zur Klinik. 1 Ich nahm den Bus.");
    let found = protocol.cut(&transcript, transcript.participant(None).unwrap()).tasks.remove(0);
    assert_eq!(found.unwrap().words, 8..12);
    let twice = "[[task]]\nname = 'a'\nprompt = 'x'\n[[task]]\nname = 'A'\nprompt = 'y'";
    assert!(Protocol::parse(twice).unwrap_err().to_string().contains("task 2"));
    assert!(Protocol::built_in_names().all(|name| Protocol::built_in(name).is_some()));
}
