//! The processor's matrix product, with its instructions chosen at run time.
//!
//! Both sides are bf16, the right-hand one [`Packed`], and results are in f32. Each row of a product
//! is summed in one order, so no result depends on threads or on what it was batched with.

#[cfg(target_arch = "x86_64")]
mod bf16;
mod dispatch;
mod grid;
pub mod math;
mod output;
mod packed;
mod panel;
mod portable;
#[cfg(test)]
mod tests;
mod unwritten;
#[cfg(target_arch = "x86_64")]
mod whole;

pub use dispatch::Kernels;
pub(crate) use grid::{Grid, Half, Halve, Halves, PANEL, halve_into, widened};
pub(crate) use output::{Out, TILE};
pub(crate) use packed::Packed;
pub(crate) use unwritten::Unwritten;
