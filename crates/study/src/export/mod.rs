//! The tables that Phonara writes.

mod measures;
mod sheet;
mod study;

pub use measures::{measures_sheet, mfcc_sheet};
pub use sheet::{Format, Sheet};
pub(crate) use study::predictions;
