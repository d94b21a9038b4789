//! Word times: from Whisper's cross-attention, and then from where the sound begins and ends.

use phonara_tensor::math;

use crate::frames::Frames;
use crate::vad::VoiceActivity;
use crate::viterbi::{State, best_path};
use crate::whisper::{Decoded, DecodedWord};

/// Keeps a step that no token attends to from seeming to favour one of them.
const LEAST_SPREAD: f32 = 0.01;
/// Whisper attends this many steps before the sound of a token.
const LEAD: usize = 2;
/// A step goes to no word unless one has more affinity than this, after paying for a step that is in
/// a pause or that could be a filler.
const GAP_AFFINITY: f32 = 0.3;
const PAUSE_COST: f32 = 5.0;
const HELD_COST: f32 = 1.5;
/// Sound further than this from a core is something else, such as a cough or another's speech.
const REACH: usize = 40;
const LONGEST_SYLLABLE: usize = 35;
/// A word begins this long before it is heard over a pause, with a closure or a breath.
const UNHEARD_ONSET: usize = 4;

/// For each token, how much more than the others it was chosen by each step of 20 ms.
fn affinities(text: &Decoded) -> Vec<Vec<f32>> {
    let (heads, steps) = (text.attentions[0].len(), text.attentions[0][0].len());
    let (count, mut rows) =
        (text.attentions.len() as f32, vec![vec![0.0; steps]; text.attentions.len()]);
    for head in 0..heads {
        let (mut sums, mut squares) = (vec![0.0; steps], vec![0.0; steps]);
        for attention in &text.attentions {
            for ((sum, square), weight) in sums.iter_mut().zip(&mut squares).zip(&attention[head]) {
                (*sum, *square) = (*sum + weight / count, *square + weight * weight / count);
            }
        }
        let gain = |(square, mean): (&f32, &f32)| {
            ((square - mean * mean).max(0.0) + LEAST_SPREAD.powi(2)).sqrt().recip() / heads as f32
        };
        let gains: Vec<f32> = squares.iter().zip(&sums).map(gain).collect();
        for (row, attention) in rows.iter_mut().zip(&text.attentions) {
            for ((value, weight), (mean, gain)) in
                row.iter_mut().zip(&attention[head]).zip(sums.iter().zip(&gains))
            {
                *value += (weight - mean) * gain;
            }
        }
    }
    rows
}

/// The frames that are surely each word's. `window` holds the frames that the text was decoded from.
pub(crate) fn cores_of(
    text: &Decoded,
    pieces: &[DecodedWord],
    window: &[usize],
    activity: &VoiceActivity,
) -> Vec<Frames> {
    if pieces.is_empty() {
        return Vec::new();
    }
    let (rows, gap) = (affinities(text), State { label: 0, word: None, is_optional: true });
    let mut states = vec![gap];
    for (word, piece) in pieces.iter().enumerate() {
        let state = |label| State { label, word: Some(word), is_optional: false };
        states.extend(piece.tokens.clone().map(state));
        states.push(gap);
    }
    let steps = window.len() / 2;
    let cost = |frames: &[usize; 2]| match () {
        _ if frames.iter().all(|&frame| activity.is_pause[frame]) => PAUSE_COST,
        _ if activity.is_held(frames[0]) => HELD_COST,
        _ => 0.0,
    };
    let costs: Vec<f32> = window.as_chunks().0.iter().map(cost).collect();
    let score = |step: usize, state: &State<usize>| match state.word {
        None => GAP_AFFINITY,
        Some(_) => rows[state.label][step.saturating_sub(LEAD)] - costs[step],
    };
    let frames = |steps: Frames| window[2 * steps.start]..window[2 * steps.end - 1] + 1;
    let mut cores: Vec<Frames> =
        best_path(&states, steps, score).into_iter().flatten().map(frames).collect();
    move_to_lone_syllables(&mut cores, pieces, activity);
    keep_out_of_pauses(&mut cores, activity);
    cores
}

/// Leaves each word the longest sound in it. One that is all too faint to be a sound stays as it is.
fn keep_out_of_pauses(words: &mut [Frames], activity: &VoiceActivity) {
    for word in words {
        *word = activity.sounds_in(word.clone()).max_by_key(Frames::len).unwrap_or(word.clone());
    }
}

/// Whisper hardly attends to a word such as "a". Where it stands alone between two pauses it is put
/// beside its neighbour, and its own sound is left with no word.
fn move_to_lone_syllables(cores: &mut [Frames], pieces: &[DecodedWord], activity: &VoiceActivity) {
    let loudest = |frames: &Frames| math::max(&activity.levels[frames.clone()]);
    for next in 1..cores.len() {
        let gap = cores[next - 1].end..cores[next].start;
        let around = loudest(&(cores[next - 1].start..cores[next].end));
        let is_syllable = |sound: &Frames| {
            let is_alone = activity.is_pause[sound.start - 1] && activity.is_pause[sound.end];
            let is_voice =
                activity.voiced_among(sound.clone()) > 0 || loudest(sound) > around - 12.0;
            is_alone
                && is_voice
                && sound.len() <= LONGEST_SYLLABLE
                && !activity.is_held(sound.start)
        };
        // A word that has a sound to itself is where it belongs.
        let has_company = |&word: &usize| {
            let other = if word == next { word + 1 } else { word.wrapping_sub(1) };
            let both = cores
                .get(other)
                .map(|other| other.start.min(cores[word].start)..other.end.max(cores[word].end));
            both.is_some_and(|both| !activity.is_pause[both].contains(&true))
                || activity.is_pause[cores[word].start]
        };
        let word = [next - 1, next]
            .into_iter()
            .filter(has_company)
            .min_by_key(|&word| pieces[word].text.len());
        if let Some((word, sound)) = word
            .filter(|&word| pieces[word].tokens.len() == 1)
            .zip(activity.sounds_in(gap).find(is_syllable))
        {
            cores[word] = sound;
        }
    }
}

/// Widens cores, which are in order, over the sound between them, and takes every pause out of them.
/// Each keeps at least a frame, and none overlaps the next.
pub(crate) fn fit_to_sound(words: &mut [Frames], within: Frames, activity: &VoiceActivity) {
    keep_out_of_pauses(words, activity);
    for place in 0..=words.len() {
        let before = place.checked_sub(1);
        let gap = before.map_or(within.start, |before| words[before].end)
            ..words.get(place).map_or(within.end, |next| next.start);
        let is_sound = |frame: &usize| !activity.is_pause[*frame];
        let mut forward = gap.clone().take(REACH).take_while(is_sound).count();
        let mut back = gap.clone().rev().take(REACH).take_while(is_sound).count();
        if before.is_some() && place < words.len() && forward + back > gap.len() {
            forward = gap.len() / 2;
            back = gap.len() - forward;
        } else {
            back =
                (back + UNHEARD_ONSET).min(gap.len() - if before.is_some() { forward } else { 0 });
        }
        before.into_iter().for_each(|before| words[before].end += forward);
        words.get_mut(place).into_iter().for_each(|next| next.start -= back);
    }
}
