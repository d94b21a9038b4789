//! Seeded damage to files. `PHONARA_FUZZ=N` runs N times as many rounds, from a seed of N.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

pub type Rng = Xoshiro256PlusPlus;

/// Runs `round` so many times, and gives the share in which it says that its input was accepted.
pub fn fuzz(rounds: u64, mut round: impl FnMut(&mut Rng) -> bool) -> f64 {
    let factor: u64 = std::env::var("PHONARA_FUZZ").map_or(1, |text| text.parse().unwrap());
    let rng = &mut Rng::seed_from_u64(factor);
    (0..rounds * factor).filter(|_| round(rng)).count() as f64 / (rounds * factor) as f64
}

/// A few places overwritten, cut out, repeated or replaced by one of `splices`. Half are near the start, where
/// headers are.
pub fn mutated(bytes: &[u8], splices: &[&[u8]], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.random_range(1..4) {
        let reach = if rng.random() { bytes.len().min(128) } else { bytes.len() };
        let start = rng.random_range(0..=reach);
        let splice = splices.choose(rng).unwrap().to_vec();
        let (length, new) = match rng.random_range(0..5) {
            0 => (1, vec![rng.random()]),
            1 => (rng.random_range(1..8_usize).pow(2), Vec::new()),
            2 => (0, bytes[start..].iter().copied().take(rng.random_range(1..80)).collect()),
            3 => (0, splice),
            _ => (splice.len(), splice),
        };
        bytes.splice(start..(start + length).min(bytes.len()), new);
    }
    bytes
}

pub const EXTREMES: &[&[u8]] =
    &[&[0], &[0xff], &[0x80], &[0; 4], &[0xff; 4], &[0xff, 0xff, 0xff, 0x7f], &[0xff; 8], &[1, 0]];
