//! Diarization: two voices in one recording, told apart by their mean cepstrum and pitch.
//!
//! Phrases are divided between two centres by the cheapest path, where a change of speaker costs.
//! Distances are in units of how much the sound varies inside a phrase, which is mostly with the words.

use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Mat, Par, Side};
use phonara_acoustics::stats::{mean, quantile};
use phonara_tensor::math;
use rayon::prelude::*;

use crate::frames::{FRAMES_A_SECOND, Frames};
use crate::vad::VoiceActivity;

const ORDERS: usize = 30;
const LONGEST_PHRASE: usize = 150;
const SHORTEST_BREAK: usize = 10;
/// Frames this far under a phrase's loudest tell more of the room than of the voice.
const RANGE_DB: f32 = 25.0;
/// Neighbouring frames say nearly the same.
const EVERY: usize = 2;
/// A pitch found in fewer frames, or in under a third of them, is often a hiss or a creak.
const FEWEST_VOICED: usize = 6;
const UNITS_AN_OCTAVE: f64 = 2.0;
/// What a change of speaker costs at a break, and in the middle of speech.
const CHANGE_COSTS: [f64; 2] = [1.5, 4.5];
const MOST_STARTS: usize = 64;
const ROUNDS: usize = 6;
/// Two centres are two people if their squared distance is this much more than chance would make it,
/// and each has this many seconds of speech.
const LEAST_DISTANCE: f64 = 5.0;
const LEAST_SECONDS: f64 = 1.5;
/// People take turns at breaks, and one voice changes anywhere.
const LEAST_SHARE_AT_BREAKS: f64 = 0.6;

struct Phrase {
    words: usize,
    follows_a_break: bool,
    seconds: f64,
    voice: Vec<f64>,
}

/// Each word's speaker: 0 for the first to speak, and 1 for another. `ends_sentence` says where a turn
/// could end with no pause. `count` is how many speak, if that is known.
pub(crate) fn diarize(
    words: &[Frames],
    ends_sentence: &[bool],
    activity: &VoiceActivity,
    count: Option<usize>,
) -> Vec<usize> {
    let divided = || {
        let phrases = phrases(words, ends_sentence, activity)?;
        let starts =
            (0..phrases.len()).into_par_iter().step_by(phrases.len().div_ceil(MOST_STARTS));
        let clusterings: Vec<Clustering> =
            starts.filter_map(|start| Clustering::from(&phrases, start)).collect();
        let best = clusterings.into_iter().min_by(|a, b| a.cost.total_cmp(&b.cost))?;
        let of_phrase = |(phrase, &cluster): (&Phrase, &usize)| {
            std::iter::repeat_n(usize::from(cluster != best.clusters[0]), phrase.words)
        };
        (count.is_some() || best.is_two_people(&phrases))
            .then(|| phrases.iter().zip(&best.clusters).flat_map(of_phrase).collect())
    };
    (count != Some(1)).then(divided).flatten().unwrap_or_else(|| vec![0; words.len()])
}

/// `None` where there is too little speech to say how it varies.
fn phrases(
    words: &[Frames],
    ends_sentence: &[bool],
    activity: &VoiceActivity,
) -> Option<Vec<Phrase>> {
    let mut groups: Vec<(bool, std::ops::Range<usize>)> = Vec::new();
    for (place, word) in words.iter().enumerate() {
        let is_break = place == 0
            || ends_sentence[place - 1]
            || word.start >= words[place - 1].end + SHORTEST_BREAK;
        match groups.last_mut() {
            Some((_, group))
                if !is_break && word.end <= words[group.start].start + LONGEST_PHRASE =>
            {
                group.end += 1
            }
            _ => groups.push((is_break, place..place + 1)),
        }
    }
    let bands = activity.mel.bands;
    let cosine = |order: usize, band: usize| {
        (std::f64::consts::PI * (order + 1) as f64 * (band as f64 + 0.5) / bands as f64).cos()
    };
    let transform = Mat::from_fn(ORDERS, bands, cosine);
    let (mut means, mut spread, mut total) =
        (Mat::zeros(ORDERS, groups.len()), Mat::<f64>::zeros(ORDERS, ORDERS), 0);
    let (mut seconds, mut octaves) = (Vec::new(), Vec::new());
    for (place, (_, group)) in groups.iter().enumerate() {
        let span = words[group.start].start..words[group.end - 1].end;
        let faintest = math::max(&activity.levels[span.clone()]) - RANGE_DB;
        let loud: Vec<usize> =
            span.filter(|&frame| activity.levels[frame] > faintest).step_by(EVERY).collect();
        let power = |band: usize, at: usize| f64::from(activity.mel.frame(loud[at])[band]);
        let mut cepstra = &transform * Mat::from_fn(bands, loud.len(), power);
        for (order, row) in cepstra.row_iter_mut().enumerate() {
            means[(order, place)] = mean(row.as_ref().iter().copied());
            row.iter_mut().for_each(|value| *value -= means[(order, place)]);
        }
        (spread, total) = (spread + &cepstra * cepstra.transpose(), total + loud.len() - 1);
        let pitches =
            loud.iter().map(|&frame| f64::from(activity.pitch[frame])).filter(|&hz| hz > 0.0);
        let mut pitches: Vec<f64> = pitches.collect();
        if pitches.len() < FEWEST_VOICED.max(loud.len() / 3) {
            pitches.clear();
        }
        octaves.push(quantile(&pitches, 0.5).log2());
        seconds.push((EVERY * loud.len()) as f64 / FRAMES_A_SECOND);
    }
    let factor = (spread / total as f64).llt(Side::Lower).ok().filter(|_| total > 2 * ORDERS)?;
    solve_lower_triangular_in_place(factor.L(), means.as_mut(), Par::Seq);
    let usual = Some(mean(octaves.iter().copied().filter(|octave| octave.is_finite())))
        .filter(|usual| usual.is_finite());
    let phrase = |(place, (follows_a_break, group)): (usize, (bool, std::ops::Range<usize>))| {
        let octave =
            Some(octaves[place]).filter(|octave| octave.is_finite()).or(usual).unwrap_or(0.0);
        let voice = means.col(place).iter().copied().chain([UNITS_AN_OCTAVE * octave]).collect();
        Phrase { words: group.len(), follows_a_break, seconds: seconds[place], voice }
    };
    Some(groups.into_iter().enumerate().map(phrase).collect())
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

/// The mean voice of some phrases, and their seconds; `None` for no phrases.
fn centre<'a>(phrases: impl Iterator<Item = &'a Phrase>) -> Option<(Vec<f64>, f64)> {
    let (mut sums, mut seconds) = (vec![0.0; ORDERS + 1], 0.0);
    for phrase in phrases {
        sums.iter_mut().zip(&phrase.voice).for_each(|(sum, value)| *sum += phrase.seconds * value);
        seconds += phrase.seconds;
    }
    (seconds > 0.0).then(|| (sums.into_iter().map(|sum| sum / seconds).collect(), seconds))
}

struct Clustering {
    clusters: Vec<usize>,
    centres: [(Vec<f64>, f64); 2],
    cost: f64,
}

impl Clustering {
    /// Starts from the phrases around one, set against all of them.
    fn from(phrases: &[Phrase], start: usize) -> Option<Self> {
        let around = phrases.iter().skip(start.saturating_sub(1)).take(3);
        let centres = [centre(phrases.iter())?, centre(around)?];
        let mut clustering = Self { clusters: Vec::new(), centres, cost: 0.0 };
        for _ in 0..ROUNDS {
            clustering.assign(phrases);
            let of_cluster = |cluster| {
                let assigned = phrases.iter().zip(&clustering.clusters);
                centre(assigned.filter(|(_, to)| **to == cluster).map(|(phrase, _)| phrase))
            };
            clustering.centres = [of_cluster(0)?, of_cluster(1)?];
        }
        Some(clustering)
    }

    fn assign(&mut self, phrases: &[Phrase]) {
        let (mut costs, mut came_from) = ([0.0; 2], Vec::with_capacity(phrases.len()));
        for phrase in phrases {
            let change = CHANGE_COSTS[usize::from(!phrase.follows_a_break)];
            let from =
                [0, 1].map(|to| if costs[to] <= costs[1 - to] + change { to } else { 1 - to });
            costs = [0, 1].map(|to| {
                let arrival = costs[from[to]] + if from[to] == to { 0.0 } else { change };
                arrival + phrase.seconds * distance(&phrase.voice, &self.centres[to].0)
            });
            came_from.push(from);
        }
        let mut cluster = usize::from(costs[1] < costs[0]);
        self.cost = costs[cluster];
        self.clusters = vec![0; phrases.len()];
        for (assigned, from) in self.clusters.iter_mut().zip(came_from).rev() {
            (*assigned, cluster) = (cluster, from[cluster]);
        }
    }

    fn is_two_people(&self, phrases: &[Phrase]) -> bool {
        let [(first, first_seconds), (second, second_seconds)] = &self.centres;
        let misfit = |(phrase, &cluster): (&Phrase, &usize)| {
            phrase.seconds * distance(&phrase.voice, &self.centres[cluster].0)
        };
        let scatter = phrases.iter().zip(&self.clusters).map(misfit).sum::<f64>()
            / phrases.len().saturating_sub(2) as f64;
        // Twice what two random groups would differ by, since these were chosen to differ.
        let by_chance = 2.0 * scatter * (first_seconds.recip() + second_seconds.recip());
        let changes =
            (1..phrases.len()).filter(|&place| self.clusters[place] != self.clusters[place - 1]);
        let at_breaks = mean(changes.map(|place| f64::from(phrases[place].follows_a_break)));
        at_breaks >= LEAST_SHARE_AT_BREAKS
            && distance(first, second) - by_chance >= LEAST_DISTANCE
            && first_seconds.min(*second_seconds) >= LEAST_SECONDS
    }
}
