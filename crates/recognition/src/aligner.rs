//! Times for words that are already known, by forced alignment to wav2vec2's letters.

use phonara_audio::Sound;
use phonara_tensor::math;
use phonara_transcript::{Kind, Span, Transcript, Utterance, Word};
use unicode_normalization::UnicodeNormalization;

use crate::frames::{FRAMES_A_SECOND, Frames, RATE, span_of};
use crate::timing::fit_to_sound;
use crate::vad::VoiceActivity;
use crate::viterbi::{State, best_path};
use crate::wav2vec2::{HOP, Wav2Vec2};
use crate::windows::split;

/// The network's memory grows with its window, and its time with the square.
const WINDOW_FRAMES: usize = 1_500;
const BANDS: usize = 20;
/// What a letter costs that the transcript does not spell: one of a numeral, and one between words.
const UNSPELLED_COST: f32 = 1.0;
const UNTRANSCRIBED_COST: f32 = 3.0;
/// No letter costs more, so that a word which was never said cannot hold up the rest.
const GREATEST_COST: f32 = 14.0;
/// What a word pays for each step that it lies in a pause.
const PAUSE_COST: f32 = 2.0;
/// An utterance's own times are taken to be right within this many frames.
const UTTERANCE_SLACK: usize = 30;
/// With fewer of its letters matched, a transcript is another recording's.
const LEAST_MATCHED: f64 = 0.4;

#[derive(Clone, Copy, PartialEq)]
enum Label {
    Letter(usize),
    /// Any letter, for a numeral or a word that the model cannot spell.
    Unspelled,
    /// Between the letters of such a word, which may be several words when spoken.
    InsideUnspelled,
    Blank,
    BetweenWords,
}

/// The log-probability of each symbol at each step of 20 ms, and then that of the likeliest letter.
struct Emissions {
    values: Vec<f32>,
    width: usize,
}

/// The words cannot be those of the sound.
#[derive(Debug, thiserror::Error)]
#[error("the transcript does not match the audio: {0}")]
pub struct Mismatch(&'static str);

/// Times transcripts by forced alignment.
pub struct Aligner(pub Wav2Vec2);

impl Aligner {
    /// The model that is used where none is named. It knows English.
    pub const USUAL_MODEL: &str = "facebook/wav2vec2-base-960h";

    /// Gives every word a time, in which there is no pause. Utterances that have times, but whose
    /// words do not, are each aligned within their own.
    pub fn align(&self, sound: Sound, transcript: &mut Transcript) -> Result<(), Mismatch> {
        let lettered = transcript.words().filter(|word| {
            word.kind != Kind::Unintelligible && word.text.contains(char::is_alphabetic)
        });
        let unspelled = lettered.clone().filter(|word| self.spelling(word)[0] == Label::Unspelled);
        if 2 * unspelled.count() > lettered.count() {
            return Err(Mismatch(
                "the model cannot spell its words; give `model=` a wav2vec2 of its language",
            ));
        }
        let sound = sound.into_rate(RATE);
        let activity = VoiceActivity::of(&sound, BANDS);
        let emissions = self.emissions(&sound, &activity);
        let is_anchored = transcript.words().all(|word| word.span.is_none());
        let (mut matched, mut letters, mut reached) = (0, 0, vec![0; transcript.speakers.len()]);
        for (within, utterances) in
            stretches(&mut transcript.utterances, is_anchored, activity.len())
        {
            // Speakers can talk over each other, but nobody over themselves.
            let (opening, closing) =
                (utterances[0].speaker, utterances[utterances.len() - 1].speaker);
            let within = within.start.max(reached[opening]).min(within.end)..within.end;
            let mut words: Vec<&mut Word> =
                utterances.iter_mut().flat_map(|utterance| &mut utterance.words).collect();
            let states = self.states(&words);
            let first = within.start.div_ceil(2);
            let steps = (within.end / 2).saturating_sub(first);
            let score = |step: usize, state: &State<Label>| {
                let is_pause = state.word.is_some()
                    && activity.is_pause[2 * (first + step)]
                    && activity.is_pause[2 * (first + step) + 1];
                self.score(emissions.at(first + step), state.label)
                    - if is_pause { PAUSE_COST } else { 0.0 }
            };
            let cores = best_path(&states, steps, score)
                .ok_or(Mismatch("it has more words than there is time for"))?;
            for state in &states {
                if let (Label::Letter(letter), Some(word)) = (state.label, state.word) {
                    let is_likely = |step| emissions.at(first + step)[letter] > -2.0;
                    letters += 1;
                    matched += usize::from(cores[word].clone().any(is_likely));
                }
            }
            let frames = |core: Frames| 2 * (first + core.start)..2 * (first + core.end);
            let mut spans: Vec<Frames> = cores.into_iter().map(frames).collect();
            fit_to_sound(&mut spans, within, &activity);
            reached[closing] = spans.last().map_or(0, |last| last.end);
            for (word, frames) in words.iter_mut().zip(&spans) {
                word.span = Some(span_of(frames));
            }
        }
        if (matched as f64) < LEAST_MATCHED * letters as f64 {
            return Err(Mismatch(
                "few of its letters are heard; if it is not English, give `model=` a wav2vec2 of its language",
            ));
        }
        transcript.utterances.iter_mut().for_each(|utterance| utterance.span = None);
        transcript.tidy();
        Ok(())
    }

    fn emissions(&self, sound: &Sound, activity: &VoiceActivity) -> Emissions {
        let (model, all) = (&self.0, Vec::from_iter(0..activity.len()));
        let mut emissions = Emissions { values: Vec::new(), width: model.symbols + 1 };
        let letters = model.letters.iter().filter(|(letter, _)| **letter != '|');
        let letters = Vec::from_iter(letters.map(|(_, &place)| place));
        let mut first = 0;
        for window in split(activity, &all, WINDOW_FRAMES) {
            let end = window[window.len() - 1].div_ceil(2);
            // A frame's receptive field is a little more than its own 20 ms.
            let (length, rest) = ((end - first) * HOP + HOP / 4, &sound.samples()[first * HOP..]);
            let mut samples = rest[..length.min(rest.len())].to_vec();
            samples.resize(length, 0.0);
            for logits in model.logits(&samples).chunks_exact(model.symbols).take(end - first) {
                let total = math::log_sum_exp(logits);
                let likeliest =
                    letters.iter().map(|&letter| logits[letter]).fold(f32::MIN, f32::max);
                let floored = |logit: &f32| (logit - total).max(-GREATEST_COST);
                emissions.values.extend(logits.iter().chain([&likeliest]).map(floored));
            }
            emissions.values.resize(end * emissions.width, -GREATEST_COST);
            first = end;
        }
        emissions
    }

    fn score(&self, emission: &[f32], label: Label) -> f32 {
        let (blank, any) = (emission[self.0.blank], emission[self.0.symbols]);
        let space = || self.0.letters.get(&'|').map_or(blank, |&space| emission[space]);
        match label {
            Label::Letter(letter) => emission[letter],
            Label::Unspelled => any - UNSPELLED_COST,
            Label::InsideUnspelled => blank.max(any.max(space() - UNSPELLED_COST) - UNSPELLED_COST),
            Label::Blank => blank,
            Label::BetweenWords => blank.max(space()).max(any - UNTRANSCRIBED_COST),
        }
    }

    fn states(&self, words: &[&mut Word]) -> Vec<State<Label>> {
        let between = State { label: Label::BetweenWords, word: None, is_optional: true };
        let mut states = vec![between];
        for (place, word) in words.iter().enumerate() {
            let (labels, word) = (self.spelling(word), Some(place));
            for (at, &label) in labels.iter().enumerate() {
                if let Some(before) = at.checked_sub(1).map(|before| labels[before]) {
                    let is_unspelled = label == Label::Unspelled;
                    let inside = if is_unspelled { Label::InsideUnspelled } else { Label::Blank };
                    // Without a blank between them, two of one letter would be read as one.
                    let is_optional = label != before || is_unspelled;
                    states.push(State { label: inside, word, is_optional });
                }
                states.push(State { label, word, is_optional: false });
            }
            states.push(between);
        }
        states
    }

    /// A numeral can be read in many ways, so it stands for any letters at all: a few for each digit.
    fn spelling(&self, word: &Word) -> Vec<Label> {
        let known = |letter: char| self.0.letters.get(&letter).map(|&place| Label::Letter(place));
        let label = |letter: char| known(letter).or_else(|| known(letter.nfd().next()?));
        let text = word.text.to_lowercase();
        let spoken =
            text.chars().filter(|&c| c.is_alphanumeric() || c == '\'' && known(c).is_some());
        let spelled: Option<Vec<Label>> = spoken.clone().map(label).collect();
        let unspelled = || vec![Label::Unspelled; (2 * spoken.count()).clamp(2, 8)];
        spelled
            .filter(|labels| !labels.is_empty() && word.kind != Kind::Unintelligible)
            .unwrap_or_else(unspelled)
    }
}

impl Emissions {
    fn at(&self, step: usize) -> &[f32] {
        &self.values[step * self.width..][..self.width]
    }
}

/// Groups of utterances that are aligned together, each with the frames that it must lie in. An
/// utterance with no time goes with its neighbours.
fn stretches(
    utterances: &mut [Utterance],
    is_anchored: bool,
    length: usize,
) -> Vec<(Frames, &mut [Utterance])> {
    let frame = |seconds: f64| (seconds * FRAMES_A_SECOND) as usize;
    let are_apart = |a: &Utterance, b: &Utterance| match (a.span, b.span) {
        (Some(first), Some(next)) => {
            is_anchored
                && (a.speaker != b.speaker
                    || frame(next.start) >= frame(first.end) + 2 * UTTERANCE_SLACK)
        }
        _ => false,
    };
    let with_frames = |group: &[Utterance]| {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let whole = Span::around(group.iter().filter_map(|utterance| utterance.span))
            .filter(|_| is_anchored);
        let [start, end] = [first, last].map(|utterance| utterance.span.and(whole));
        let start = start.map_or(0, |span| frame(span.start).saturating_sub(UTTERANCE_SLACK));
        let end = end.map_or(length, |span| frame(span.end) + UTTERANCE_SLACK).min(length);
        start.min(end)..end
    };
    let groups = utterances.chunk_by_mut(|a, b| !are_apart(a, b));
    groups.map(|group| (with_frames(group), group)).collect()
}
