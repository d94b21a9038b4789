//! Attention with several heads. Weights are worked out a few queries at a time and never kept, so
//! memory grows with a sequence's length, and not with its square.

mod batch;
mod head;
mod memory;
mod plain;
mod reverse;

pub(crate) use batch::Attending;
pub use memory::Memory;
pub(crate) use memory::attend;
