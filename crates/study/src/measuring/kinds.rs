//! The kind of a task whose name does not state it. One column must hold one method, so what most
//! of its recordings sound like is taken for all of them.

use std::collections::HashMap;

use phonara_acoustics::TaskKind;

use super::Refused;
use crate::input::Recording;

/// With this many words in its transcript, a recording is speech whatever it sounds like.
const FEWEST_WORDS_OF_SPEECH: usize = 10;

/// The kind to measure a recording as, or `None` to go by its sound. A hint of a vowel or of
/// syllables is followed at first, since a disordered one can sound like speech.
pub(super) fn requested(recording: &Recording, words_said: usize) -> Option<TaskKind> {
    let hint = recording.likely_kind().filter(|&kind| kind != TaskKind::Speech);
    let by_words = (words_said >= FEWEST_WORDS_OF_SPEECH).then_some(TaskKind::Speech);
    recording.stated_kind().or(hint.filter(|&kind| kind == TaskKind::Ddk)).or(by_words).or(hint)
}

/// Gives each such task its kind, and says which recordings were taken for another.
pub(super) fn settle(recordings: &mut [Recording], refusals: &[Option<Refused>]) -> Vec<usize> {
    let heard = |(recording, refusal): (&Recording, &Option<Refused>)| {
        let measured = recording.measured.as_ref().map(|measured| measured.task);
        let kind = measured.or_else(|| refusal.as_ref()?.heard_as);
        recording.task.clone().filter(|_| recording.stated_kind().is_none()).zip(kind)
    };
    let heard = Vec::from_iter(recordings.iter().zip(refusals).map(heard));
    let mut votes: HashMap<(&str, TaskKind), usize> = HashMap::new();
    for (task, kind) in heard.iter().flatten() {
        *votes.entry((task, *kind)).or_default() += 1;
    }
    let mut mistaken = Vec::new();
    for (place, (recording, heard)) in recordings.iter_mut().zip(&heard).enumerate() {
        let Some((task, _)) = heard else { continue };
        let support =
            |&kind: &TaskKind| (votes.get(&(task, kind)), kind == TaskKind::of_name(task));
        recording.kind =
            [TaskKind::Ddk, TaskKind::Vowel, TaskKind::Speech].into_iter().max_by_key(support);
        if recording.kind != recording.measured.as_ref().map(|measured| measured.task) {
            mistaken.push(place);
        }
    }
    mistaken
}
