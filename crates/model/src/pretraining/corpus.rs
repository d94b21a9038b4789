//! The utterances that the audio transformer is pretrained on.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use indexmap::IndexSet;
use phonara_dataset::{
    Columns, Exclusion, Manifest, Notes, Reader, Recording, Result, StudyError, Wanted, Written,
    read_text,
};
use phonara_extract::AudioFile;

/// LibriSpeech lists a chapter's utterances in a file with this ending: an id and its text on each line.
const LISTING: &str = ".trans.txt";
/// One speaker in this many is held out.
const HELD_OUT_EVERY: usize = 20;

pub(super) struct Utterance {
    pub name: String,
    pub file: AudioFile,
    pub text: String,
}

pub(super) struct Corpus {
    pub training: Vec<Utterance>,
    /// Those of other speakers.
    pub held_out: Vec<Utterance>,
    pub excluded: Vec<Exclusion>,
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Gives each audio file that has no transcript its line of the listing beside it.
fn take_up_listings(recordings: &mut [Recording]) -> Result<()> {
    let (mut read, mut texts) = (HashSet::new(), HashMap::new());
    for recording in recordings.iter_mut().filter(|recording| recording.transcript.is_none()) {
        let Some(audio) = recording.audio.as_ref().map(|audio| &audio.path) else { continue };
        let name = stem(audio);
        let chapter = name.rsplit_once('-').map_or("", |(chapter, _)| chapter);
        let listing = audio.with_file_name(format!("{chapter}{LISTING}"));
        if read.insert(listing.clone()) && listing.is_file() {
            let text = read_text(&listing)?;
            let lines = text.lines().filter_map(|line| line.trim().split_once(char::is_whitespace));
            texts.extend(lines.map(|(id, text)| (audio.with_file_name(id), text.to_owned())));
        }
        recording.transcript = texts.remove(&audio.with_extension("")).map(Written::Text);
    }
    Ok(())
}

impl Corpus {
    pub fn read(input: &Path, columns: &Columns, notes: &mut Notes) -> Result<Self> {
        let (mut utterances, mut excluded) = (Vec::new(), Vec::new());
        let manifests = Manifest::unlabelled(&[input.into()], columns, Wanted::Both, notes)?;
        for mut manifest in manifests.into_iter().flatten() {
            take_up_listings(&mut manifest.recordings)?;
            Reader { protocol: None, language: None }.read(&mut manifest.recordings, notes);
            for recording in &manifest.recordings {
                let (file, words) = match (AudioFile::of(recording), &recording.words) {
                    (Some(file), Some(Ok(words))) => (file, words),
                    (_, words) => {
                        let reason = words.as_ref().and_then(|words| words.as_ref().err().cloned());
                        let reason =
                            reason.unwrap_or("it needs both audio and a transcript".into());
                        excluded.push(Exclusion::unusable(recording.name.clone(), reason));
                        continue;
                    }
                };
                let speaker = match manifest.roles.subject {
                    Some(_) => manifest.subject_names[recording.subject.0].clone(),
                    None => {
                        stem(&file.source.path).split(['-', '_']).next().unwrap_or_default().into()
                    }
                };
                let said = words.transcript.words_of(words.speaker);
                let text = Vec::from_iter(said.map(|word| word.folded())).join(" ");
                utterances.push((speaker, Utterance { name: recording.name.clone(), file, text }));
            }
        }
        let speakers: IndexSet<String> =
            utterances.iter().map(|(speaker, _)| speaker.clone()).collect();
        let (held_out, training): (Vec<_>, Vec<_>) =
            utterances.into_iter().partition(|(speaker, _)| {
                speakers.get_index_of(speaker).is_some_and(|place| place % HELD_OUT_EVERY == 1)
            });
        if training.is_empty() {
            let remedy = "give audio files with a transcript beside each, LibriSpeech's folders, or a table with audio and transcript columns";
            let problem = "no recording has both audio and a transcript";
            return Err(StudyError::at(input.display(), problem, remedy));
        }
        let [training, held_out] =
            [training, held_out].map(|side| side.into_iter().map(|pair| pair.1).collect());
        Ok(Self { training, held_out, excluded })
    }

    /// The characters of the training texts, in order.
    pub fn alphabet(&self) -> Vec<char> {
        let all = self.training.iter().flat_map(|clip| clip.text.chars());
        BTreeSet::from_iter(all).into_iter().collect()
    }

    /// Tells it from another corpus, wherever it lies.
    pub fn digest(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for Utterance { file, text, .. } in self.training.iter().chain(&self.held_out) {
            let line = format!("{:?} {:?} {text:?}", stem(&file.source.path), file.cut);
            hasher.update(line.as_bytes());
        }
        hasher.finalize().to_string()
    }
}
