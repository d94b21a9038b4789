//! The kind of a task whose name does not state it. One column must hold one method, so what most
//! of its recordings sound like is taken for all of them.

use std::collections::HashMap;

use phonara_acoustics::TaskKind;
use phonara_dataset::Recording;

use super::refused::Refused;

/// With this many words in its transcript, a recording is speech whatever it sounds like.
const FEWEST_WORDS_OF_SPEECH: usize = 10;

/// The kind to measure a recording as, or `None` to go by its sound. A hint of a vowel or of
/// syllables is followed at first, since a disordered one can sound like speech.
pub(super) fn requested(recording: &Recording, words_said: usize) -> Option<TaskKind> {
    let hint = recording.likely_kind().filter(|&kind| kind != TaskKind::Speech);
    let by_words = (words_said >= FEWEST_WORDS_OF_SPEECH).then_some(TaskKind::Speech);
    recording.stated_kind().or(hint.filter(|&kind| kind == TaskKind::Ddk)).or(by_words).or(hint)
}

/// Gives each such task its kind, and says which recordings were refused or taken for another.
pub(super) fn settle(recordings: &mut [Recording], refusals: &[Option<Refused>]) -> Vec<usize> {
    let open_task = |recording: &Recording| {
        recording.task.clone().filter(|_| recording.stated_kind().is_none())
    };
    let measured_as = |recording: &Recording| Some(recording.measured.as_ref()?.task);
    let mut votes: HashMap<String, HashMap<TaskKind, usize>> = HashMap::new();
    for (recording, refusal) in recordings.iter().zip(refusals) {
        let heard = measured_as(recording).or_else(|| refusal.as_ref()?.heard_as);
        if let Some((task, kind)) = open_task(recording).zip(heard) {
            *votes.entry(task).or_default().entry(kind).or_default() += 1;
        }
    }
    let mut mistaken = Vec::new();
    for (place, recording) in recordings.iter_mut().enumerate() {
        let Some((task, votes)) = open_task(recording).and_then(|task| votes.get_key_value(&task))
        else {
            continue;
        };
        let support = |kind: &TaskKind| (votes.get(kind), *kind == TaskKind::of_name(task));
        recording.kind =
            [TaskKind::Ddk, TaskKind::Vowel, TaskKind::Speech].into_iter().max_by_key(support);
        if recording.kind != measured_as(recording) {
            mistaken.push(place);
        }
    }
    mistaken
}
