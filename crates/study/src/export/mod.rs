//! The tables that Phonara writes.

mod measures;
mod sheet;
mod study;

pub use measures::{is_measures_sheet, measures_sheet, mfcc_sheet};
pub(crate) use sheet::inert;
pub use sheet::{Cells, Format, Sheet};
pub(crate) use study::{copy_of, predictions};
