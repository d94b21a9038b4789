//! Voice activity detection: where a recording has sound, where that is a voice, and where it pauses.

use phonara_acoustics::runs;
use phonara_acoustics::stats::quantile;
use phonara_audio::Sound;
use phonara_tensor::math;
use rayon::prelude::*;

use crate::fillers::held_vowel;
use crate::frames::Frames;
use crate::mel::LogMel;

/// A shorter quiet is the closure of a consonant.
const SHORTEST_PAUSE: usize = 15;
/// A shorter sound is a click.
const SHORTEST_SOUND: usize = 4;
/// The levels of noise and speech are taken afresh each second, from this many frames around it.
const CONTEXT: usize = 1_200;
const REFRESH: usize = 100;
/// Quieter than one step of a 16-bit converter, so that it was never recorded.
const DIGITAL_SILENCE_DB: f32 = -65.0;
/// Speech stands this far over the noise, and within this far of its own loud frames. A breath does
/// too, but does not come as near to them at its peak.
const OVER_NOISE_DB: f32 = 4.0;
const RANGE_DB: f32 = 32.0;
const PEAK_RANGE_DB: f32 = 26.0;
/// This many voiced frames nearby are a speaker, who is judged by their own loudness.
const LEAST_NEARBY_VOICE: usize = 30;

pub(crate) struct VoiceActivity {
    pub mel: LogMel,
    pub levels: Vec<f32>,
    /// In hertz; 0 where a frame is not voiced.
    pub pitch: Vec<f32>,
    pub is_pause: Vec<bool>,
    /// What could be a filled pause, in order.
    held_vowels: Vec<Frames>,
}

impl VoiceActivity {
    /// The sound is at [`RATE`](crate::RATE).
    pub fn of(sound: &Sound, bands: usize) -> Self {
        let ((mel, levels), mut pitch) = rayon::join(
            || LogMel::of(sound.samples(), bands),
            || phonara_acoustics::voicing(sound),
        );
        pitch.resize(levels.len(), 0.0);
        let is_pause = vec![true; levels.len()];
        let mut activity = Self { mel, levels, pitch, is_pause, held_vowels: Vec::new() };
        activity.find_pauses();
        let held = |sound| held_vowel(&activity.mel, &activity.pitch, sound);
        activity.held_vowels = activity.sounds_in(0..activity.len()).filter_map(held).collect();
        activity
    }

    fn find_pauses(&mut self) {
        let seconds = (0..self.len()).into_par_iter().step_by(REFRESH);
        let depths: Vec<Option<f32>> = seconds
            .flat_map_iter(|first| self.depths_in(first..self.len().min(first + REFRESH)))
            .collect();
        for sound in runs(depths.iter().map(|depth| depth.is_some_and(|depth| depth < RANGE_DB))) {
            let has_peak =
                depths[sound.clone()].iter().flatten().any(|&depth| depth < PEAK_RANGE_DB);
            let is_speech = sound.len() >= SHORTEST_SOUND && has_peak;
            self.is_pause[sound].fill(!is_speech);
        }
        for quiet in runs(self.is_pause.clone()) {
            match quiet.len() < SHORTEST_PAUSE && quiet.start > 0 && quiet.end < self.len() {
                true => self.is_pause[quiet].fill(false),
                false => self.pitch[quiet].fill(0.0),
            }
        }
    }

    /// How far each frame is under the speech around it, in decibels; `None` where it is only noise.
    fn depths_in(&self, frames: Frames) -> Vec<Option<f32>> {
        let start =
            frames.start.saturating_sub(CONTEXT / 2).min(self.len().saturating_sub(CONTEXT));
        let context = start..self.len().min(start + CONTEXT);
        let recorded: Vec<usize> =
            context.filter(|&frame| self.levels[frame] > DIGITAL_SILENCE_DB).collect();
        let level = |frames: &[usize], share| {
            quantile(&Vec::from_iter(frames.iter().map(|&frame| self.levels[frame].into())), share)
                as f32
        };
        // The very quietest frames can be a fade, which is quieter than the room.
        let [faded, quiet, loud] = [0.03, 0.07, 0.97].map(|share| level(&recorded, share));
        let (mut noise, mut count) = (vec![0.0; self.mel.bands], 0.0);
        for &frame in
            recorded.iter().filter(|&&frame| (faded..=quiet).contains(&self.levels[frame]))
        {
            let bands = self.mel.frame(frame);
            noise.iter_mut().zip(bands).for_each(|(sum, &band)| *sum += power(band));
            count += 1.0;
        }
        // Each band is set against its own noise, so that a fan's roar does not hide an "s".
        let is_over_noise = |frame: usize| {
            let bands = self.mel.frame(frame).iter().zip(&noise);
            let ratios = bands.map(|(&band, sum)| power(band) * count / sum);
            10.0 * (ratios.sum::<f32>() / noise.len() as f32).log10() > OVER_NOISE_DB
        };
        let nearby = frames.start.saturating_sub(REFRESH)..self.len().min(frames.end + REFRESH);
        let voiced: Vec<usize> = nearby
            .filter(|&frame| self.pitch[frame] > 0.0 && self.levels[frame] > quiet + 10.0)
            .collect();
        let has_speaker = voiced.len() >= LEAST_NEARBY_VOICE;
        let speech = if has_speaker { loud.min(level(&voiced, 1.0) + 6.0) } else { loud };
        frames.map(|frame| is_over_noise(frame).then(|| speech - self.levels[frame])).collect()
    }

    pub fn len(&self) -> usize {
        self.levels.len()
    }

    /// The held vowels that lie wholly in these frames.
    pub fn held_vowels_in(&self, frames: &Frames) -> &[Frames] {
        let from =
            &self.held_vowels[self.held_vowels.partition_point(|held| held.start < frames.start)..];
        &from[..from.partition_point(|held| held.end <= frames.end)]
    }

    pub fn is_held(&self, frame: usize) -> bool {
        let next = self.held_vowels.partition_point(|held| held.end <= frame);
        self.held_vowels.get(next).is_some_and(|held| held.start <= frame)
    }

    /// How many of these frames are voiced, and are not a held vowel.
    pub fn voiced_among(&self, frames: impl Iterator<Item = usize>) -> usize {
        frames.filter(|&frame| self.pitch[frame] > 0.0 && !self.is_held(frame)).count()
    }

    /// The stretches between pauses, within these frames.
    pub fn sounds_in(&self, frames: Frames) -> impl Iterator<Item = Frames> + use<> {
        let found = runs(self.is_pause[frames.clone()].iter().map(|is_pause| !is_pause));
        found.into_iter().map(move |run| frames.start + run.start..frames.start + run.end)
    }
}

fn power(logarithm: f32) -> f32 {
    math::exp(logarithm * std::f32::consts::LN_10)
}
