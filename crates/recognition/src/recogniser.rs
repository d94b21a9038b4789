//! Sound to a transcript.

use phonara_audio::Sound;
use phonara_tensor::{NeuralError, Result};
use phonara_transcript::{Builder, Kind, Transcript, language_code};
use rayon::prelude::*;

use crate::diarization::diarize;
use crate::fillers::FILLER;
use crate::frames::{Frames, RATE, span_of};
use crate::timing::{cores_of, fit_to_sound};
use crate::vad::VoiceActivity;
use crate::whisper::{BeamSearch, WINDOW_FRAMES, Whisper};
use crate::windows::windows;

/// Windows are decoded together up to this much memory, and this many texts.
const BATCH_BYTES: usize = 300 << 20;
const MOST_TEXTS: usize = 48;
/// Whisper can pass over a sentence. A stretch with no words and this much sound is decoded again alone.
const LEAST_MISSED: usize = 80;
/// With fewer voiced frames, sound is noise, or else a whisper.
const LEAST_VOICE: usize = 10;
const SPEAKERS: [&str; 2] = ["A", "B"];

/// How to recognise.
#[derive(Clone, Debug, Default)]
pub struct RecogniserSettings {
    /// The language that is spoken. Default: what the start of each recording sounds like.
    pub language: Option<String>,
    /// How many texts the search keeps, from 1 to 10. Default 1, which is greedy.
    pub beam: Option<usize>,
    /// How many people speak, 1 or 2. Default: told from the sound.
    pub speakers: Option<usize>,
}

/// Whisper, and what makes its text a transcript with true pauses.
pub struct Recogniser {
    whisper: Whisper,
    language: Option<String>,
    beam: usize,
    speakers: Option<usize>,
}

/// All that recognition needs of a sound, in half of its memory.
pub struct AudioFeatures(VoiceActivity);

impl AudioFeatures {
    /// Its length in seconds.
    pub fn seconds(&self) -> f64 {
        span_of(&(0..self.0.len())).end
    }
}

/// A recording's words so far, each with its core.
#[derive(Clone, Default)]
struct PartialTranscript<'a> {
    language: Option<&'a str>,
    words: Vec<(Frames, String)>,
}

impl Recogniser {
    /// The model that is used where none is named.
    pub const USUAL_MODEL: &str = "openai/whisper-base";

    /// Checks the settings against the model.
    pub fn new(whisper: Whisper, settings: &RecogniserSettings) -> Result<Self> {
        let RecogniserSettings { language, beam, speakers } = settings;
        let codes = whisper.vocabulary.languages.iter().map(|(code, _)| code.as_str());
        let model_code = |asked: &String| {
            let is_asked =
                |code| language_code(code).is_some_and(|code| Some(code) == language_code(asked));
            let found = codes.chain(["en"]).find(|code| code == asked || is_asked(code));
            let problem = || format!("{} does not know the language \"{asked}\"", whisper.name);
            found.map(String::from).ok_or_else(|| NeuralError::Usage(problem()))
        };
        let (language, beam) = (language.as_ref().map(model_code).transpose()?, beam.unwrap_or(1));
        if !(1..=10).contains(&beam)
            || speakers.is_some_and(|count| !(1..=SPEAKERS.len()).contains(&count))
        {
            return Err(NeuralError::Usage(
                "`beam=` is from 1 to 10, and `speakers=` is 1 or 2".into(),
            ));
        }
        Ok(Self { whisper, language, beam, speakers: *speakers })
    }

    /// The model's id, or its folder.
    pub fn name(&self) -> &str {
        &self.whisper.name
    }

    /// Prepares a sound of any length and rate.
    pub fn features(&self, sound: Sound) -> AudioFeatures {
        AudioFeatures(VoiceActivity::of(&sound.into_rate(RATE), self.whisper.network.encoder.bands))
    }

    /// Transcribes several recordings, which is faster than one by one and gives the same words.
    /// `report` is told the share of the work that is done.
    pub fn transcribe(
        &self,
        recordings: &[AudioFeatures],
        report: &mut dyn FnMut(f64),
    ) -> Vec<Transcript> {
        let empty = PartialTranscript { language: self.language.as_deref(), words: Vec::new() };
        let mut partials = vec![empty; recordings.len()];
        self.recognise(recordings, &mut partials, report, |activity, _| {
            gaps([].iter(), activity.len()).collect()
        });
        self.recognise(recordings, &mut partials, &mut |_| {}, |activity, partial| {
            let is_missed = |gap: &Frames| {
                let filled: usize = activity.held_vowels_in(gap).iter().map(Frames::len).sum();
                gap.len() < activity.len()
                    && activity.voiced_among(gap.clone()) >= LEAST_VOICE
                    && activity.sounds_in(gap.clone()).map(|sound| sound.len()).sum::<usize>()
                        >= LEAST_MISSED + filled
            };
            let mut spans = Vec::from_iter(partial.words.iter().map(|(core, _)| core.clone()));
            fit_to_sound(&mut spans, 0..activity.len(), activity);
            gaps(spans.iter(), activity.len()).filter(is_missed).collect()
        });
        let all = recordings.par_iter().zip(partials);
        all.map(|(AudioFeatures(activity), partial)| self.finish(activity, partial)).collect()
    }

    /// Adds the words of the stretches that `choose` gives for each recording.
    fn recognise<'a>(
        &'a self,
        recordings: &[AudioFeatures],
        partials: &mut [PartialTranscript<'a>],
        report: &mut dyn FnMut(f64),
        choose: impl Fn(&VoiceActivity, &PartialTranscript) -> Vec<Frames>,
    ) {
        let mut jobs: Vec<(usize, Vec<usize>)> = Vec::new();
        for (place, AudioFeatures(activity)) in recordings.iter().enumerate() {
            for stretch in choose(activity, &partials[place]) {
                let windows = windows(activity, stretch, WINDOW_FRAMES);
                jobs.extend(windows.into_iter().map(|window| (place, window)));
            }
        }
        let fitting = BATCH_BYTES / self.whisper.network.bytes_a_window();
        let most = fitting.min(MOST_TEXTS / self.beam).max(2);
        let batches = jobs.len().div_ceil(most);
        for (batch, done) in jobs.chunks(jobs.len().div_ceil(batches.max(1)).max(1)).zip(1..) {
            let frames = batch.iter().map(|(at, window)| (&recordings[*at].0.mel, &window[..]));
            let search = BeamSearch::new(&self.whisper, &Vec::from_iter(frames));
            let language = |(window, (place, _)): (usize, &(usize, _))| {
                *partials[*place].language.get_or_insert_with(|| search.language(window))
            };
            let languages: Vec<&str> = batch.iter().enumerate().map(language).collect();
            let texts = search.texts(&languages, self.beam);
            let time = |window: usize| {
                let ((place, frames), text) = (&batch[window], &texts[window]);
                let activity = &recordings[*place].0;
                let voiced = activity.voiced_among(frames.iter().copied());
                if text.is_hallucinated(voiced >= LEAST_VOICE) {
                    return Vec::new();
                }
                let pieces = self.whisper.vocabulary.pieces(&text.tokens, languages[window]);
                let cores = cores_of(text, &pieces, frames, activity);
                cores.into_iter().zip(pieces.into_iter().map(|piece| piece.text)).collect()
            };
            let timed: Vec<Vec<_>> = (0..batch.len()).into_par_iter().map(time).collect();
            for ((place, _), words) in batch.iter().zip(timed) {
                partials[*place].words.extend(words);
            }
            report(done as f64 / batches as f64);
        }
        partials.iter_mut().for_each(|partial| partial.words.sort_by_key(|(core, _)| core.start));
    }

    fn finish(&self, activity: &VoiceActivity, partial: PartialTranscript) -> Transcript {
        let PartialTranscript { language, mut words } = partial;
        // A voice with no words at all is a held vowel or a tone, and no pause in speech.
        let unaccounted =
            gaps(words.iter().map(|(core, _)| core), activity.len()).filter(|_| !words.is_empty());
        let fillers: Vec<Frames> =
            unaccounted.flat_map(|gap| activity.held_vowels_in(&gap).to_vec()).collect();
        words.extend(fillers.into_iter().map(|frames| (frames, FILLER.into())));
        words.sort_by_key(|(core, _)| core.start);
        let (mut spans, texts): (Vec<Frames>, Vec<String>) = words.into_iter().unzip();
        fit_to_sound(&mut spans, 0..activity.len(), activity);

        let ends_sentence: Vec<bool> =
            texts.iter().map(|text| text.ends_with(['.', '?', '!'])).collect();
        let mut builder = Builder::default();
        builder.recognised_by(self.name());
        builder.in_language(language.unwrap_or_default());
        let speakers = diarize(&spans, &ends_sentence, activity, self.speakers);
        for ((frames, text), speaker) in spans.iter().zip(&texts).zip(speakers) {
            let speaker = builder.speaker(SPEAKERS[speaker]);
            match text.as_str() {
                FILLER => builder.sound(speaker, span_of(frames), FILLER, Kind::Filler),
                _ => builder.word(speaker, Some(span_of(frames)), text),
            }
        }
        builder.finish().transcript
    }
}

/// The stretches before, between and after these, which are in order.
fn gaps<'a>(
    taken: impl Iterator<Item = &'a Frames> + Clone,
    length: usize,
) -> impl Iterator<Item = Frames> {
    let starts = std::iter::once(0).chain(taken.clone().map(|frames| frames.end));
    starts.zip(taken.map(|frames| frames.start).chain([length])).map(|(start, end)| start..end)
}
