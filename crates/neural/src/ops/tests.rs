//! Each fused operation against its plain twin, on shapes that fill no tile or panel evenly.

use burn::tensor::Tensor;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::Device;
use crate::engine::{Engine, values};

/// Values that bf16 holds exactly, so that a product differs from its twin only by a fault.
fn random(count: usize, seed: u64) -> Vec<f32> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| rng.random_range(-64..=64) as f32 / 64.0).collect()
}

fn matrix(engine: &Engine, rows: usize, width: usize, seed: u64) -> Tensor<2> {
    engine.matrix(random(rows * width, seed), width)
}

#[track_caller]
fn assert_twins(tolerance: f32, operation: impl Fn(&Engine) -> Vec<f32>) {
    let [plain, fused @ ..] = [Device::CpuPlain, Device::Cpu, Device::CpuPortable]
        .map(|device| operation(&Engine::on(device).unwrap()));
    for fused in fused {
        assert_eq!(fused.len(), plain.len());
        let wrong =
            fused.iter().zip(&plain).find(|(a, b)| (*a - *b).abs() > tolerance || a.is_nan());
        assert_eq!(wrong, None);
    }
}

#[test]
fn products_and_convolutions_equal_their_twins() {
    for (rows, width, outputs, size, stride) in [
        (1, 1, 1, 1, 1),
        (5, 7, 3, 1, 1),
        (13, 65, 130, 1, 1),
        (127, 33, 257, 1, 1),
        (400, 5, 64, 3, 2),
        (31, 3, 70, 10, 5),
        (190, 1, 9, 4, 1),
    ] {
        for ending in 0..3 {
            assert_twins(2e-4, |engine| {
                let linear = Linear::of_values(
                    engine,
                    &random(outputs * size * width, 1),
                    random(outputs, 2),
                );
                let added = matrix(engine, (rows - size) / stride + 1, outputs, 3);
                let then = [Then::Nothing, Then::Gelu, Then::Add(&added)][ending];
                values(linear.convolve(
                    &matrix(engine, rows, width, 4),
                    Windows { size, stride },
                    then,
                ))
            });
        }
    }
}

#[test]
fn embeddings_equal_their_twins() {
    assert_twins(0.0, |engine| {
        values(
            Linear::of_values(engine, &random(300 * 7, 1), vec![0.0; 300]).rows(&[299, 0, 64, 64]),
        )
    });
}

#[test]
fn normalisation_equals_its_twin() {
    for (rows, width, then_gelu) in [(1, 3, false), (61, 129, false), (7, 64, true)] {
        assert_twins(2e-4, |engine| {
            let [scale, shift] = [1, 2].map(|seed| engine.vector(random(width, seed)));
            let norm = Norm { engine: engine.clone(), scale, shift, epsilon: 1e-5, then_gelu };
            values(norm.apply(&(matrix(engine, rows, width, 3) + 5.0)))
        });
    }
}

#[test]
fn attention_equals_its_twin_as_its_memory_grows() {
    for (each, heads, size, lengths) in
        [(1, 1, 1, [1, 1]), (1, 3, 7, [63, 2]), (67, 2, 80, [65, 130]), (5, 4, 64, [3, 190])]
    {
        // The weights are rounded to bf16 before they mix the values.
        assert_twins(4e-3, |engine| {
            let memories = [0, 1].map(|place| {
                let mut memory = Memory::new(heads);
                for length in [lengths[place], lengths[0]] {
                    let [keys, contents] = [1, 2]
                        .map(|seed| matrix(engine, length, heads * size, seed + length as u64));
                    memory.extend(engine, &keys, &contents);
                }
                memory
            });
            let queries = matrix(engine, 2 * each, heads * size, 9) * 4.0;
            let (mixed, seen) = attend(engine, &queries, &memories.each_ref(), &[heads - 1]);
            assert_eq!(seen[1][0].len(), lengths[0] + lengths[1]);
            [values(mixed), seen.concat().concat()].concat()
        });
    }
}
