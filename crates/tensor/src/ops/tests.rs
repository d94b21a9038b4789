//! Each fused operation against its plain twin, on shapes that fill no tile or panel evenly.

use burn::tensor::Tensor;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::engine::{Device, Engine, values};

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
                let epilogue =
                    [Epilogue::None, Epilogue::GELU, Epilogue::Add(&added, Dropout::NONE)][ending];
                values(linear.convolve(
                    &matrix(engine, rows, width, 4),
                    Windows { size, stride },
                    epilogue,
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
            let [scale, shift] =
                [1, 2].map(|seed| Parameter::fixed(engine, engine.row(random(width, seed))));
            let norm = LayerNorm { engine: engine.clone(), scale, shift, epsilon: 1e-5, then_gelu };
            values(norm.apply(&(matrix(engine, rows, width, 3) + 5.0)))
        });
    }
}

#[test]
fn attention_equals_its_twin_as_its_cache_grows() {
    for (each, heads, size, lengths) in
        [(1, 1, 1, [1, 1]), (1, 3, 7, [63, 2]), (67, 2, 80, [65, 130]), (5, 4, 64, [3, 190])]
    {
        // The weights are rounded to bf16 before they mix the values.
        assert_twins(4e-3, |engine| {
            let caches = [0, 1].map(|place| {
                let mut cache = KvCache::new(heads);
                for length in [lengths[place], lengths[0]] {
                    let [keys, contents] = [1, 2]
                        .map(|seed| matrix(engine, length, heads * size, seed + length as u64));
                    cache.extend(engine, &keys, &contents);
                }
                cache
            });
            let queries = matrix(engine, 2 * each, heads * size, 9) * 4.0;
            let (mixed, seen) = attend(engine, &queries, &caches.each_ref(), &[heads - 1]);
            assert_eq!(seen[1][0].len(), lengths[0] + lengths[1]);
            [values(mixed), seen.concat().concat()].concat()
        });
    }
}

/// Inputs that want their gradient, and parameters, for one run of an operation.
struct Fixture<'a> {
    engine: &'a Engine,
    inputs: Vec<Tensor<2>>,
    parameters: Vec<Parameter>,
}

impl Fixture<'_> {
    fn input(&mut self, rows: usize, width: usize) -> Tensor<2> {
        let seed = 100 + self.inputs.len() as u64;
        self.inputs.push(matrix(self.engine, rows, width, seed).autodiff().require_grad());
        self.inputs[self.inputs.len() - 1].clone()
    }

    fn parameter(&mut self, role: Role, rows: usize, width: usize) -> Parameter {
        let scale =
            if role == Role::Weights { 0.5_f32.powi(width.ilog2() as i32 / 2) } else { 1.0 };
        let values = matrix(self.engine, rows, width, 200 + self.parameters.len() as u64) * scale;
        self.parameters.push(Parameter::learned(self.engine, String::new(), role, values));
        self.parameters[self.parameters.len() - 1].clone()
    }

    fn linear(&mut self, inputs: usize, outputs: usize) -> Linear {
        let weights = self.parameter(Role::Weights, outputs, inputs);
        Linear::learned(self.engine, weights, self.parameter(Role::Vector, 1, outputs))
    }
}

/// The result, every gradient, and every parameter after a step, are each as the twin's.
#[track_caller]
fn assert_gradients(operation: impl Fn(&mut Fixture) -> Tensor<2>) {
    let run = |device| {
        let engine = &Engine::on(device).unwrap();
        let mut fixture = Fixture { engine, inputs: Vec::new(), parameters: Vec::new() };
        let result = operation(&mut fixture);
        let mut found = vec![values(result.clone())];
        let gradients = backward(engine, result, random(found[0].len(), 7), &fixture.parameters);
        found.extend(fixture.inputs.iter().map(|input| values(input.grad(&gradients).unwrap())));
        for parameter in &fixture.parameters {
            found.push(values(parameter.state().unwrap()[0].clone()));
            found.push(vec![parameter.gradient_squares().sqrt() as f32]);
            parameter.update(Update { step: 1, learning_rate: 1e-3, gain: 0.5 });
            found.push(values(parameter.values()));
            assert_eq!(parameter.gradient_squares(), 0.0);
        }
        found
    };
    let [plain, fused @ ..] = [Device::CpuPlain, Device::Cpu, Device::CpuPortable].map(run);
    for (place, (fused, plain)) in fused.iter().flat_map(|all| all.iter().zip(&plain).enumerate()) {
        let length =
            |values: &mut dyn Iterator<Item = f32>| values.map(|v| v * v).sum::<f32>().sqrt();
        let error = length(&mut fused.iter().zip(plain).map(|(a, b)| a - b));
        let size = length(&mut plain.iter().copied());
        assert_eq!(fused.len(), plain.len());
        assert!(size > 0.0 && error < 0.01 * size, "tensor {place} is off by {error} in {size}");
    }
}

fn dropout() -> Dropout {
    Pass::training(1, true).dropout(0.3)
}

#[test]
fn a_product_has_its_twins_gradients() {
    for (rows, inputs, outputs) in [(3, 1, 2), (127, 33, 70), (1_100, 13, 129), (1_031, 450, 451)] {
        for ending in 0..6 {
            assert_gradients(|fixture| {
                let (x, linear) = (fixture.input(rows, inputs), fixture.linear(inputs, outputs));
                let activations =
                    [Activation::Gelu, Activation::GeluByTanh, Activation::Relu, Activation::Tanh];
                match ending {
                    4 => linear.apply(&x, Epilogue::None),
                    5 => linear.apply(&x, Epilogue::Add(&fixture.input(rows, outputs), dropout())),
                    _ => linear.apply(&x, Epilogue::Activate(activations[ending])),
                }
            });
        }
    }
}

#[test]
fn convolutions_and_poolings_have_their_twins_gradients() {
    let times = &Sequences::of([1, 70, 2, 131]);
    for (across, size, pool) in [(1, [5, 1], [2, 1]), (5, [3, 3], [2, 2])] {
        let rows = times.rows() * across;
        assert_gradients(|fixture| {
            let (x, patches) = (fixture.input(rows, 7), Patches::around(times, across, size));
            fixture.linear(7 * size[0] * size[1], 65).over(&x, &patches, Epilogue::TANH)
        });
        assert_gradients(|fixture| {
            // Without ties, which twins may break differently.
            let apart = fixture.engine.matrix((0..rows).map(|row| row as f32 / 1e5).collect(), 1);
            max_pool(
                fixture.engine,
                &(fixture.input(rows, 19) + apart),
                &Patches::tiling(times, across, pool),
            )
        });
    }
    assert_gradients(|fixture| {
        mean_pool(fixture.engine, &fixture.input(times.rows(), 33), None, times)
    });
    assert_gradients(|fixture| {
        let scores = fixture.input(times.rows(), 1);
        mean_pool(fixture.engine, &fixture.input(times.rows(), 33), Some(&scores), times)
    });
}

#[test]
fn normalisation_and_embeddings_have_their_twins_gradients() {
    assert_gradients(|fixture| {
        let [scale, shift] = [(); 2].map(|()| fixture.parameter(Role::Vector, 1, 77));
        let norm = LayerNorm {
            engine: fixture.engine.clone(),
            scale,
            shift,
            epsilon: 1e-5,
            then_gelu: false,
        };
        norm.apply(&fixture.input(131, 77))
    });
    assert_gradients(|fixture| {
        let table = Embedding {
            engine: fixture.engine.clone(),
            values: fixture.parameter(Role::Embedding, 50, 9),
        };
        table.rows(vec![49, 3, 0, 3], &Pass::training(0, true))
    });
}

#[test]
fn attention_has_its_twins_gradients() {
    let (long, short) = (Sequences::of([301, 1, 64]), Sequences::of([2, 5, 139]));
    for (queries, is_causal, dropout, size) in [
        (&long, false, Dropout::NONE, 7),
        (&long, true, dropout(), 64),
        (&short, false, dropout(), 80),
    ] {
        assert_gradients(|fixture| {
            let inputs = [queries, &long, &long].map(|side| fixture.input(side.rows(), 2 * size));
            BatchAttention {
                heads: 2,
                queries: queries.clone(),
                keys: long.clone(),
                is_causal,
                dropout,
            }
            .apply(fixture.engine, inputs.each_ref())
        });
    }
}

#[test]
fn an_lstm_has_its_twins_gradients() {
    for (sequences, inputs) in
        [(Sequences::of([1, 90, 3, 77, 80]), 13), (Sequences::of((1..60).map(|n| 1 + n % 7)), 6)]
    {
        assert_gradients(|fixture| {
            let weights = fixture.parameter(Role::Weights, 4 * 32, 32 + inputs);
            let lstm = Lstm {
                engine: fixture.engine.clone(),
                weights,
                bias: fixture.parameter(Role::Vector, 1, 4 * 32),
            };
            lstm.summarise(&fixture.input(sequences.rows(), inputs), &sequences)
        });
    }
}

#[test]
fn dropout_drops_its_share_in_training_alone() {
    let engine = &Engine::on(Device::Cpu).unwrap();
    let dropped =
        |pass: Pass| values(pass.dropout(0.25).apply(engine, engine.row(vec![3.0; 40_000])));
    let (first, second) = (dropped(Pass::training(1, true)), dropped(Pass::training(2, true)));
    let both = first.iter().zip(&second).filter(|(a, b)| **a == 0.0 && **b == 0.0).count();
    assert!(
        (first.iter().sum::<f32>() / 40_000.0 - 3.0).abs() < 0.03 && both.abs_diff(2_500) < 200
    );
    assert_eq!(first, dropped(Pass::training(1, false)));
    assert!(dropped(Pass::scoring()).iter().all(|&value| value == 3.0));
}
