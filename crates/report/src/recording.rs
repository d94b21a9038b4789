//! One recording as a picture: waveform, spectrogram and pitch, with the measured span marked.

use std::ops::Range;

use base64::prelude::*;
use phonara_acoustics::{Overview, Trace};
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::ReportError;
use crate::plots::{Chart, FONT, GUIDE, colour, padded, thinned};

const SIZE: (u32, u32) = (1_000, 700);
const RANGE_DB: f32 = 70.0;
const MOST_PITCH_POINTS: usize = 4_000;

/// An SVG picture. `trace` is what was measured, or why the recording was refused.
pub fn draw_recording(
    name: &str,
    overview: &Overview,
    trace: Result<&Trace, &str>,
) -> Result<String, ReportError> {
    let mut svg = String::new();
    let (columns, rows) = {
        let root = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        root.fill(&WHITE)?;
        let outcome = trace.map_or_else(
            |reason| format!("refused, {reason}"),
            |t| format!("measured from {:.2} to {:.2} s (shaded)", t.span.start, t.span.end),
        );
        let title = format!("{name}: {outcome}").replace(char::is_control, " ");
        let areas = root.margin(8, 0, 0, 0).titled(&title, FONT)?.split_evenly((3, 1));
        let span = trace.ok().map(|trace| &trace.span);

        let amplitudes =
            padded(overview.envelope.iter().flat_map(|&(low, high)| [low, high]).map(f64::from));
        let step = overview.seconds / overview.envelope.len() as f64;
        let zigzag = overview.envelope.iter().zip(0..).flat_map(|(&(low, high), column)| {
            [low, high].map(|y| ((f64::from(column) + 0.5) * step, f64::from(y)))
        });
        let mut waveform = panel(&areas[0], overview, amplitudes.clone(), "Amplitude", span)?;
        waveform.draw_series(LineSeries::new(zigzag, colour(0)))?;
        waveform.draw_series(trace.iter().flat_map(|trace| &trace.syllables).map(|syllable| {
            let ends = [amplitudes.start, amplitudes.end].map(|y| (syllable.release, y));
            PathElement::new(ends, colour(1))
        }))?;

        let picture = panel(&areas[1], overview, 0.0..overview.top_hz, "Frequency, Hz", None)?
            .plotting_area()
            .get_pixel_range();

        let pitch = trace.iter().flat_map(|trace| &trace.pitch);
        let voiced = Vec::from_iter(pitch.filter_map(|&(time, hz)| Some((time, hz?))));
        // At least 10% each way, so that a steady voice looks steady.
        let pitches = padded(voiced.iter().flat_map(|&(_, hz)| [0.9 * hz, 1.1 * hz]));
        let dots = thinned(&voiced, MOST_PITCH_POINTS);
        panel(&areas[2], overview, pitches, "F0, Hz", span)?
            .draw_series(dots.map(|point| Circle::new(point, 2, colour(1).filled())))?;
        root.present()?;
        picture
    };
    let png = BASE64_STANDARD.encode(spectrogram_png(overview)?);
    let (x, y, width, height) = (columns.start, rows.start, columns.len(), rows.len());
    let place = format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#);
    Ok(svg.replace("</svg>", &format!(r#"<image {place} preserveAspectRatio="none" href="data:image/png;base64,{png}"/></svg>"#)))
}

/// Whether a file is one that [`draw_recording`] drew.
pub fn is_recording_plot(content: &[u8]) -> bool {
    let svg = String::from_utf8_lossy(content);
    svg.contains("F0, Hz") && svg.trim_end().ends_with(r#""/></svg>"#)
}

fn panel<'a, 'b>(
    area: &'a DrawingArea<SVGBackend<'b>, Shift>,
    overview: &Overview,
    y: Range<f64>,
    title: &str,
    span: Option<&Range<f64>>,
) -> Result<Chart<'a, 'b>, ReportError> {
    let mut chart = ChartBuilder::on(area)
        .margin(6)
        .margin_right(20)
        .x_label_area_size(42)
        .y_label_area_size(80)
        .build_cartesian_2d(0.0..overview.seconds, y.clone())?;
    let mut mesh = chart.configure_mesh();
    mesh.x_desc("Time, s").y_desc(title).label_style(FONT).axis_desc_style(FONT);
    mesh.disable_mesh().y_labels(6).axis_style(GUIDE).draw()?;
    chart.draw_series(span.map(|span| {
        Rectangle::new([(span.start, y.start), (span.end, y.end)], colour(4).mix(0.15).filled())
    }))?;
    Ok(chart)
}

/// Darker is louder.
fn spectrogram_png(overview: &Overview) -> Result<Vec<u8>, png::EncodingError> {
    let columns = &overview.spectrogram;
    let loudest = columns.iter().flatten().copied().fold(-60.0, f32::max);
    let shade = |db: f32| (255.0 * (loudest - db) / RANGE_DB) as u8;
    let pixels: Vec<u8> = (0..columns[0].len())
        .rev()
        .flat_map(|bin| columns.iter().map(move |column| shade(column[bin])))
        .collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, columns.len() as u32, columns[0].len() as u32);
    encoder.set_color(png::ColorType::Grayscale);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(bytes)
}
