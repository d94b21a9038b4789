//! Attention with several heads. Weights are worked out a few queries at a time and never kept, so
//! memory grows with a sequence's length, and not with its square.

mod backward;
mod batch;
mod head;
mod kv_cache;
mod plain;

pub(crate) use batch::BatchAttention;
pub use kv_cache::KvCache;
pub(crate) use kv_cache::attend;
