//! A study or a screening as one HTML page that opens offline, with its plots inline as SVG.
//!
//! The template escapes every value, so a label or a file name is always shown as text.

mod audit;
mod comparison;
mod conditions;
mod curves;
mod networks;
mod page;
mod plots;
mod recording;
mod screening;
mod tables;

pub use page::{Report, render};
pub use recording::{draw_recording, is_recording_plot};
pub use screening::render_screening;

/// Why a report could not be drawn.
#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    /// A plot failed.
    #[error("cannot draw a plot: {0}")]
    Plot(#[from] plotters::drawing::DrawingAreaErrorKind<std::io::Error>),
    /// A picture could not be encoded.
    #[error("cannot draw a spectrogram: {0}")]
    Picture(#[from] png::EncodingError),
    /// The page failed.
    #[error("cannot fill in the report: {0}")]
    Page(#[from] askama::Error),
}
