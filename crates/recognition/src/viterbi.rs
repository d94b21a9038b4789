//! The best path through a text's states in order, a state for each step of time (Viterbi 1967).

use std::ops::Range;

/// States this far behind the best are given up, which keeps the work linear in the length.
const BEAM: f32 = 600.0;
const MOST_LIVE: usize = 1_500;

/// A token, a letter, or a gap.
#[derive(Clone, Copy)]
pub(crate) struct State<T> {
    /// What it is scored by.
    pub label: T,
    /// The word that it belongs to, unless it lies between words.
    pub word: Option<usize>,
    /// Whether it may take no time. No two such states are neighbours.
    pub is_optional: bool,
}

/// The steps from each word's first state to its last, or `None` if the states cannot all be passed.
pub(crate) fn best_path<T>(
    states: &[State<T>],
    steps: usize,
    score: impl Fn(usize, &State<T>) -> f32,
) -> Option<Vec<Range<usize>>> {
    let mut needed = vec![0; states.len()];
    for place in (1..states.len()).rev() {
        needed[place - 1] = needed[place] + usize::from(!states[place].is_optional);
    }
    // The totals of the live states, the first of which is `first`; and how each was reached.
    let (mut totals, mut first, mut history) = (vec![0.0], 0, Vec::with_capacity(steps));
    for step in 0..steps {
        let earlier = |place: usize| {
            let total = place.checked_sub(first).and_then(|live| totals.get(live));
            total.copied().unwrap_or(f32::NEG_INFINITY)
        };
        let reach = if step == 0 { usize::from(states.first()?.is_optional) } else { 2 };
        let advance = |place: usize| {
            let most = if place >= 2 && states[place - 1].is_optional { 2 } else { place.min(1) };
            let best = |best: (f32, u8), back: usize| {
                let total = earlier(place - back);
                if total > best.0 { (total, back as u8) } else { best }
            };
            let (total, back) = (0..=most).fold((f32::NEG_INFINITY, 0), best);
            match needed[place] < steps - step {
                true => (total + score(step, &states[place]), back),
                false => (f32::NEG_INFINITY, back),
            }
        };
        let (next, moves): (Vec<f32>, Vec<u8>) =
            (first..states.len().min(first + totals.len() + reach)).map(advance).unzip();
        let (top, &best) = next.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1))?;
        let is_live = |&total: &f32| total > best - BEAM;
        let start = next.iter().position(is_live)?.max(top.saturating_sub(MOST_LIVE / 2));
        let end = (next.iter().rposition(is_live)? + 1).min(start + MOST_LIVE);
        (totals, first) =
            (next[start..end].iter().map(|total| total - best).collect(), first + start);
        history.push((first, moves[start..end].to_vec()));
    }
    let mut place = first + totals.iter().position(|&total| total == 0.0).filter(|_| steps > 0)?;
    let count = states.iter().rev().find_map(|state| state.word).map_or(0, |last| last + 1);
    let mut words = vec![0..0; count];
    for (step, (first, moves)) in history.iter().enumerate().rev() {
        if let Some(word) = states[place].word.map(|word| &mut words[word]) {
            *word = step..word.end.max(step + 1);
        }
        place -= usize::from(moves[place - first]);
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_take_their_own_steps_and_gaps_may_take_none() {
        let state = |(&label, word): (&u8, Option<usize>)| State {
            label,
            word,
            is_optional: word.is_none(),
        };
        let words = [None, Some(0), Some(0), None, Some(1), None];
        let states: Vec<_> = b" ab c ".iter().zip(words).map(state).collect();
        let path = |said: &[u8]| {
            best_path(&states, said.len(), |step, state| f32::from(said[step] == state.label))
        };
        assert_eq!(path(b"  aab  cc "), Some(vec![2..5, 7..9]));
        assert_eq!(path(b"abc"), Some(vec![0..2, 2..3]));
        assert_eq!(path(b"ab"), None);
    }
}
