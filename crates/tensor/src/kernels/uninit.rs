//! Memory for a result, which each thread clears as it comes to its block. Clearing it all first
//! would be a pass through main memory on one thread.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

pub(crate) struct UninitBuffer<T> {
    values: Vec<T>,
    length: usize,
    cleared: AtomicUsize,
}

impl<T: Copy + Default + Send + Sync> UninitBuffer<T> {
    pub fn new(length: usize) -> Self {
        Self { values: Vec::with_capacity(length), length, cleared: AtomicUsize::new(0) }
    }

    /// Blocks of zeros, each of `size` values but the last.
    pub fn blocks(&mut self, size: usize) -> impl IndexedParallelIterator<Item = &mut [T]> {
        *self.cleared.get_mut() = 0;
        let cleared = &self.cleared;
        self.values.spare_capacity_mut()[..self.length].par_chunks_mut(size).map(move |block| {
            block.fill(MaybeUninit::new(T::default()));
            cleared.fetch_add(block.len(), Ordering::Relaxed);
            // SAFETY: every value was written just above.
            unsafe { block.assume_init_mut() }
        })
    }

    /// # Panics
    /// If some block was never taken.
    pub fn into_vec(mut self) -> Vec<T> {
        assert_eq!(*self.cleared.get_mut(), self.length);
        // SAFETY: the blocks do not overlap, and all of them were cleared.
        unsafe { self.values.set_len(self.length) };
        self.values
    }
}
