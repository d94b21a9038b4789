use std::cell::RefCell;

use burn::tensor::Tensor;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::engine::Engine;

/// One forward pass through a network: whether it is to be learned from, and what it drops.
pub struct Pass {
    pub(crate) is_tracked: bool,
    /// `None` drops nothing.
    rng: Option<RefCell<Xoshiro256PlusPlus>>,
}

impl Pass {
    /// One with no gradient and no dropout.
    pub fn scoring() -> Self {
        Self { is_tracked: false, rng: None }
    }

    /// Passes with one seed drop the same values, whether or not they are tracked.
    pub fn training(seed: u64, is_tracked: bool) -> Self {
        Self { is_tracked, rng: Some(Xoshiro256PlusPlus::seed_from_u64(seed).into()) }
    }

    /// Marks a network's input, so that everything after it prepares its backward pass.
    pub fn input(&self, x: Tensor<2>) -> Tensor<2> {
        if self.is_tracked { x.autodiff() } else { x }
    }

    /// The next mask, which drops this share.
    pub fn dropout(&self, share: f32) -> Dropout {
        match &self.rng {
            Some(rng) if share > 0.0 => Dropout {
                offset: rng.borrow_mut().random(),
                threshold: (f64::from(share) * f64::from(u32::MAX)) as u32,
                gain: 1.0 / (1.0 - share),
            },
            _ => Dropout::NONE,
        }
    }
}

/// A mask that is worked out from each value's place, so it is never stored, and is the same on
/// every device and any number of threads.
#[derive(Clone, Copy)]
pub struct Dropout {
    offset: u32,
    threshold: u32,
    gain: f32,
}

impl Dropout {
    /// Drops nothing.
    pub const NONE: Self = Self { offset: 0, threshold: 0, gain: 1.0 };

    pub(crate) fn is_on(self) -> bool {
        self.threshold > 0
    }

    /// The mask of the values from this place on.
    #[inline(always)]
    pub(super) fn after(self, places: usize) -> Self {
        Self { offset: self.offset.wrapping_add(places as u32), ..self }
    }

    #[inline(always)]
    pub(super) fn factor(self, place: u32) -> f32 {
        let mixed = self.offset.wrapping_add(place).wrapping_mul(0x9e37_79b1);
        let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b);
        let mixed = (mixed ^ mixed >> 13).wrapping_mul(0xc2b2_ae35);
        if mixed >= self.threshold { self.gain } else { 0.0 }
    }

    /// Drops values, and scales up the rest.
    pub fn apply<const D: usize>(self, engine: &Engine, x: Tensor<D>) -> Tensor<D> {
        if !self.is_on() {
            return x;
        }
        let shape = x.dims();
        let places = 0..shape.iter().product::<usize>() as u32;
        x * engine.row(places.map(|place| self.factor(place)).collect()).reshape(shape)
    }
}
