//! The likeliest text of several windows, decoded together so that they share each pass over the
//! weights. Greedy search is a beam of one.

use std::sync::Arc;

use phonara_tensor::{Kernels, math};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::Whisper;
use super::network::{CrossAttention, CrossCache, SelfCache};
use crate::mel::LogMel;

/// A text that loops is drawn again at each of these in turn.
const TEMPERATURES: [f32; 3] = [0.3, 0.6, 0.9];
/// People repeat themselves too, so a loop is this many tokens that say one thing this many times.
const LOOP_TOKENS: usize = 30;
const LOOP_TURNS: usize = 4;
/// The paper's test for a window with no speech: both of these must hold.
const LIKELY_NO_SPEECH: f32 = 0.6;
const UNLIKELY_TEXT: f32 = -1.0;
const DOUBTFUL_SPEECH: f32 = 0.3;
const DOUBTFUL_TEXT: f32 = -0.7;

/// One window's text.
#[derive(Clone, Default)]
pub(crate) struct Decoded {
    pub tokens: Vec<u32>,
    /// The decoder's cross-attention as it chose each token, and then the end.
    pub attentions: Vec<Arc<CrossAttention>>,
    log_probability: f32,
    /// The probability that the window holds no speech.
    no_speech: f32,
}

impl Decoded {
    /// Whether the text was made up from noise. Where nothing else suggests speech, it must be sure.
    pub fn is_hallucinated(&self, is_speech_expected: bool) -> bool {
        let text = self.mean_log_probability();
        match is_speech_expected {
            true => self.no_speech > LIKELY_NO_SPEECH && text < UNLIKELY_TEXT,
            false => self.no_speech > DOUBTFUL_SPEECH || text < DOUBTFUL_TEXT,
        }
    }

    fn mean_log_probability(&self) -> f32 {
        self.log_probability / (self.tokens.len() + 1) as f32
    }

    /// How many tokens to keep, if the text has fallen into a loop: those up to its first turn.
    fn looping(&self) -> Option<usize> {
        let tokens = &self.tokens;
        (1..=tokens.len() / LOOP_TURNS).find_map(|period| {
            let pairs = tokens.iter().rev().zip(tokens.iter().rev().skip(period));
            let repeated = pairs.take_while(|(a, b)| a == b).count();
            (repeated + period >= LOOP_TOKENS.max(LOOP_TURNS * period))
                .then(|| tokens.len() - repeated)
        })
    }
}

#[derive(Clone)]
struct Hypothesis {
    text: Decoded,
    past: SelfCache,
}

/// The search in one window.
struct Beam<'a> {
    cross: &'a CrossCache,
    frames: usize,
    live: Vec<Hypothesis>,
    finished: Vec<Decoded>,
    rng: Xoshiro256PlusPlus,
}

/// Windows that have been encoded, and whose language can be asked before their text.
pub(crate) struct BeamSearch<'a> {
    whisper: &'a Whisper,
    cross: Vec<CrossCache>,
    frames: Vec<usize>,
    /// The decoder after the first token, and its logits there.
    started: Vec<SelfCache>,
    first_logits: Vec<f32>,
}

impl<'a> BeamSearch<'a> {
    /// Each window is some frames of a recording.
    pub fn new(whisper: &'a Whisper, windows: &[(&LogMel, &[usize])]) -> Self {
        let network = &whisper.network;
        // Two at a time keep threads busy between operations, and more would only take memory.
        let cross_cache = |(mel, frames): &(&LogMel, &[usize])| {
            network.cross_cache(&network.encoder.encode(mel, frames))
        };
        let of_two = |two: &[_]| two.par_iter().map(cross_cache).collect::<Vec<_>>();
        let cross: Vec<CrossCache> = windows.chunks(2).flat_map(of_two).collect();
        let mut started = vec![network.self_cache(); windows.len()];
        let starts = vec![whisper.vocabulary.start; windows.len()];
        let (state, _) =
            network.step(&starts, &mut Vec::from_iter(&mut started), &Vec::from_iter(&cross));
        let frames = windows.iter().map(|(_, frames)| frames.len()).collect();
        Self { whisper, cross, frames, started, first_logits: network.logits(&state) }
    }

    fn first_logits(&self, window: usize) -> &[f32] {
        let size = self.whisper.network.vocabulary_size;
        &self.first_logits[window * size..][..size]
    }

    /// The code of the language that a window sounds most like.
    pub fn language(&self, window: usize) -> &'a str {
        let logit = |(_, token): &&(String, u32)| self.first_logits(window)[*token as usize];
        let likeliest =
            self.whisper.vocabulary.languages.iter().max_by(|a, b| logit(a).total_cmp(&logit(b)));
        likeliest.map_or("en", |(code, _)| code)
    }

    /// Each window's text, in the language given for it.
    pub fn texts(&self, languages: &[&str], width: usize) -> Vec<Decoded> {
        let mut texts = self.search(&Vec::from_iter(0..self.cross.len()), languages, width, 0.0);
        for temperature in TEMPERATURES {
            let looping: Vec<usize> =
                (0..texts.len()).filter(|&window| texts[window].looping().is_some()).collect();
            let retried = self.search(&looping, languages, 1, temperature);
            for (again, window) in retried.into_iter().zip(looping) {
                if again.looping().is_none() {
                    texts[window] = again;
                }
            }
        }
        for (window, text) in texts.iter_mut().enumerate() {
            let logits = self.first_logits(window);
            let no_speech = logits[self.whisper.vocabulary.no_speech as usize];
            text.no_speech = (no_speech - math::log_sum_exp(logits)).exp();
            text.tokens.truncate(text.looping().unwrap_or(usize::MAX));
        }
        texts
    }

    fn search(
        &self,
        windows: &[usize],
        languages: &[&str],
        width: usize,
        temperature: f32,
    ) -> Vec<Decoded> {
        let Whisper { network, vocabulary, .. } = self.whisper;
        let beam = |&window: &usize| Beam {
            cross: &self.cross[window],
            frames: self.frames[window],
            live: vec![Hypothesis { text: Decoded::default(), past: self.started[window].clone() }],
            finished: Vec::new(),
            rng: Xoshiro256PlusPlus::seed_from_u64(temperature.to_bits().into()),
        };
        let mut beams: Vec<Beam> = windows.iter().map(beam).collect();
        let step = |beams: &mut [Beam], token: &dyn Fn(usize, &Decoded) -> u32| {
            let (mut tokens, mut past, mut cross) = (Vec::new(), Vec::new(), Vec::new());
            for (place, beam) in beams.iter_mut().enumerate() {
                for hypothesis in &mut beam.live {
                    tokens.push(token(place, &hypothesis.text));
                    past.push(&mut hypothesis.past);
                    cross.push(beam.cross);
                }
            }
            (!tokens.is_empty()).then(|| network.step(&tokens, &mut past, &cross))
        };
        if !vocabulary.languages.is_empty() {
            let of_language = |place: usize| {
                vocabulary.languages.iter().find(|(code, _)| code == languages[windows[place]])
            };
            step(&mut beams, &|place, _| of_language(place).unwrap_or(&vocabulary.languages[0]).1);
            step(&mut beams, &|_, _| vocabulary.transcribe);
        }
        while let Some((state, attentions)) =
            step(&mut beams, &|_, text| text.tokens.last().copied().unwrap_or(vocabulary.no_times))
        {
            let mut logits = network.logits(&state);
            let mut rows = logits.chunks_exact_mut(network.vocabulary_size).zip(attentions);
            let shares: Vec<Vec<_>> =
                beams.iter().map(|beam| rows.by_ref().take(beam.live.len()).collect()).collect();
            beams
                .par_iter_mut()
                .zip(shares)
                .for_each(|(beam, rows)| beam.advance(self.whisper, rows, width, temperature));
        }
        let best = |beam: Beam| {
            let merit = |text: &Decoded| (text.looping().is_none(), text.mean_log_probability());
            let better = |best, text| if merit(&text) > merit(&best) { text } else { best };
            beam.finished.into_iter().reduce(better)
        };
        beams.into_iter().map(|beam| best(beam).unwrap_or_default()).collect()
    }
}

impl Beam<'_> {
    /// Takes the logits and the cross-attention of each live hypothesis.
    fn advance(
        &mut self,
        whisper: &Whisper,
        rows: Vec<(&mut [f32], CrossAttention)>,
        width: usize,
        temperature: f32,
    ) {
        let Whisper { network, vocabulary, .. } = whisper;
        let mut candidates: Vec<(f32, usize, u32)> = Vec::new();
        for (parent, (logits, mut attention)) in rows.into_iter().enumerate() {
            let (logits, text) =
                (&mut logits[..=vocabulary.end as usize], &mut self.live[parent].text);
            vocabulary.suppressed.iter().for_each(|&token| logits[token as usize] = f32::MIN);
            if text.tokens.is_empty() {
                logits[vocabulary.end as usize] = f32::MIN;
            }
            attention.iter_mut().for_each(|weights| weights.truncate(self.frames.div_ceil(2)));
            text.attentions.push(Arc::new(attention));
            // One more than the beam holds, in case one of them ends the text.
            let choices =
                choose(logits, if width > 1 { width + 1 } else { 1 }, temperature, &mut self.rng);
            for (token, score) in choices {
                candidates.push((text.log_probability + score, parent, token));
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut open = 0;
        candidates.retain(|&(_, _, token)| {
            (open < width).then(|| open += usize::from(token != vocabulary.end)).is_some()
        });

        let mut parents: Vec<Option<Hypothesis>> = self.live.drain(..).map(Some).collect();
        for (place, &(log_probability, parent, token)) in candidates.iter().enumerate() {
            let has_more = candidates[place + 1..].iter().any(|later| later.1 == parent);
            let child = if has_more { parents[parent].clone() } else { parents[parent].take() };
            let Some(mut child) = child else { continue };
            child.text.log_probability = log_probability;
            child.text.tokens.extend((token != vocabulary.end).then_some(token));
            // The prompt takes four places, and each token needs a frame of its own to be timed.
            let is_full = child.text.tokens.len()
                >= network.most_tokens.saturating_sub(4).min(self.frames / 2);
            match token == vocabulary.end || is_full || child.text.looping().is_some() {
                true => self.finished.push(child.text),
                false => self.live.push(child),
            }
        }
        if self.finished.len() >= width {
            self.live.clear();
        }
    }
}

/// The likeliest tokens, or at a temperature one drawn by chance, with their log-probabilities.
fn choose(
    logits: &mut [f32],
    count: usize,
    temperature: f32,
    rng: &mut Xoshiro256PlusPlus,
) -> Vec<(u32, f32)> {
    Kernels::best().vectorised(
        #[inline(always)]
        || {
            let (total, mut chosen) = (math::log_sum_exp(logits), Vec::new());
            for _ in 0..count {
                let top = math::max(logits);
                let token = if temperature > 0.0 {
                    let weight = |logit: f32| math::exp((logit - top) / temperature);
                    let mut left = rng.random::<f32>() * math::sum(logits, weight);
                    logits.iter().position(|&logit| {
                        left -= weight(logit);
                        left < 0.0
                    })
                } else {
                    None
                };
                let token = token
                    .or_else(|| logits.iter().position(|&logit| logit == top))
                    .unwrap_or(logits.len() - 1);
                chosen
                    .push((token as u32, std::mem::replace(&mut logits[token], f32::MIN) - total));
            }
            chosen
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_cut_back_to_its_first_turn_and_a_stammer_is_no_loop() {
        let text = |turns: usize| Decoded {
            tokens: [vec![7, 8], [1, 2, 3].repeat(turns)].concat(),
            ..Decoded::default()
        };
        assert_eq!([text(10).looping(), text(5).looping()], [Some(5), None]);
    }
}
