//! Plots of calibration, net benefit, learning, contributions and a person's visits.

use phonara_dataset::shortened;
use phonara_model::{Model, Screening};
use phonara_study::Results;
use plotters::prelude::*;

use crate::ReportError;
use crate::plots::{Axes, Chart, Drawn, Plot, SQUARE, colour, draw, guide, padded};

const MOST_BARS: usize = 12;

fn line(chart: &mut Chart, index: usize, points: &[(f64, f64)]) -> Drawn {
    chart.draw_series(LineSeries::new(points.iter().copied(), colour(index).stroke_width(2)))?;
    let dots = points.iter().map(|&point| Circle::new(point, 3, colour(index).filled()));
    chart.draw_series(dots).map(drop)
}

/// A single curve needs no legend.
fn of_classes(results: &Results) -> Vec<String> {
    let names = results.cohort.label.curve_names();
    if names.len() > 1 { names } else { Vec::new() }
}

pub(crate) fn calibration(results: &Results) -> Result<Plot, ReportError> {
    let (range, titles, what) = match results.cohort.label.is_numeric() {
        true => {
            let bins = results.held_out.calibration.iter().flatten();
            let all = bins.flat_map(|bin| [bin.predicted, bin.observed]);
            (padded(all), ["Mean prediction", "Mean true value"], "predictions")
        }
        false => (
            -0.02..1.02,
            ["Predicted risk", "Observed share"],
            "risks, at the study's own class shares,",
        ),
    };
    let axes = Axes::square((range.clone(), titles[0]), (range.clone(), titles[1]));
    let svg = draw(axes, |chart| {
        guide(chart, (range.start, range.start), (range.end, range.end))?;
        for (index, bins) in results.held_out.calibration.iter().enumerate() {
            let points = bins.iter().map(|bin| (bin.predicted, bin.observed));
            line(chart, index, &Vec::from_iter(points))?;
        }
        Ok(())
    })?;
    let caption = format!(
        "Calibration: held-out {what} in groups of equal size. On the dashed line they come true."
    );
    Ok(Plot::new("calibration", svg, &caption).with_legend(of_classes(results)))
}

pub(crate) fn decision(results: &Results) -> Result<Option<Plot>, ReportError> {
    let benefits = results.held_out.decision.iter().flatten().map(|at| at.model.max(at.everyone));
    let Some(top) = benefits.reduce(f64::max) else { return Ok(None) };
    let range = -0.15 * top.max(0.1)..1.1 * top.max(0.1);
    let x = (0.0..1.0, "Risk from which a case is referred");
    let axes = Axes::square(x, (range.clone(), "Net benefit"));
    let svg = draw(axes, |chart| {
        for (index, curve) in results.held_out.decision.iter().enumerate() {
            let everyone = curve.iter().map(|at| (at.threshold, at.everyone));
            let everyone = Vec::from_iter(everyone.take_while(|point| point.1 >= range.start));
            let style = colour(index).stroke_width(2);
            chart.draw_series(DashedLineSeries::new(everyone, 2, 4, style))?;
            let shown = curve.iter().map(|at| (at.threshold, at.model.max(range.start)));
            line(chart, index, &Vec::from_iter(shown))?;
        }
        guide(chart, (0.0, 0.0), (1.0, 0.0))
    })?;
    let caption = "Decision curve, at the study's own class shares. The model is of use where its line lies above both referring everyone (dotted) and nobody (dashed).";
    Ok(Some(Plot::new("decision", svg, caption).with_legend(of_classes(results))))
}

pub(crate) fn learning(results: &Results) -> Result<Option<Plot>, ReportError> {
    let points @ [_, .., last] = &results.audit.learning_curve[..] else { return Ok(None) };
    let metric = results.headline_metric();
    let mean = results.audit.baselines.get("mean").and_then(|mean| mean.performance.get(&metric));
    let (floor, floor_name) =
        mean.map_or((0.5, "chance"), |mean| (mean.value, "answering the mean"));
    let y = padded(points.iter().flat_map(|at| [at.estimate.low, at.estimate.high, floor]));
    let axes = Axes::square((0.0..1.1 * last.subjects, "Subjects trained on"), (y, metric.title()));
    let svg = draw(axes, |chart| {
        guide(chart, (0.0, floor), (1.1 * last.subjects, floor))?;
        for point in points {
            let ends = [point.estimate.low, point.estimate.high].map(|y| (point.subjects, y));
            chart.draw_series(LineSeries::new(ends, colour(0).mix(0.5)))?;
        }
        line(chart, 0, &Vec::from_iter(points.iter().map(|at| (at.subjects, at.estimate.value))))
    })?;
    let caption = format!(
        "Learning curve of the saved recipe, with 95% confidence intervals. The dashed line is {floor_name}. While it still improves, more subjects should help."
    );
    Ok(Some(Plot::new("learning", svg, &caption)))
}

pub(crate) fn contributions(results: &Results) -> Result<Option<Plot>, ReportError> {
    let Some(first) = results.inputs.influential.first() else { return Ok(None) };
    let bars = Vec::from_iter(results.inputs.influential.iter().take(MOST_BARS).rev());
    let axes = Axes {
        size: (560, 66 + 26 * bars.len() as u32),
        x: (0.0..1.05 * first.mean_contribution, "Mean size of contribution"),
        y: (0.0..bars.len() as f64, ""),
        rows: bars.iter().map(|bar| bar.input.clone()).collect(),
    };
    let svg = draw(axes, |chart| {
        let shapes = bars.iter().enumerate().map(|(row, bar)| {
            let corners = [(0.0, row as f64 + 0.15), (bar.mean_contribution, row as f64 + 0.85)];
            Rectangle::new(corners, colour(0).filled())
        });
        chart.draw_series(shapes).map(drop)
    })?;
    let caption = "What each input adds to the saved model's scores: Shapley values of its trees, and the terms of its linear part.";
    Ok(Some(Plot::new("contributions", svg, caption)))
}

/// One person's scores, for two visits or more.
pub(crate) fn trend(model: &Model, visits: &[&Screening]) -> Result<Option<Plot>, ReportError> {
    let scored = visits.iter().zip(1..).filter_map(|(visit, place)| {
        Some((f64::from(place), visit.visit.as_ref().and(visit.score)?))
    });
    let points: Vec<(f64, f64)> = scored.collect();
    if points.len() < 2 {
        return Ok(None);
    }
    let (y, title) = match model.label.is_numeric() {
        true => (padded(points.iter().map(|point| point.1)), shortened(&model.label.column, 24)),
        false => (0.0..1.0, "Score".into()),
    };
    let x = 0.0..visits.len() as f64 + 1.0;
    let axes = Axes::square((x.clone(), "Visit, in the order below"), (y, &title));
    let svg = draw(Axes { size: (SQUARE.0, 300), ..axes }, |chart| {
        if let Some([low, threshold, high]) = model.thresholds() {
            let corners = [(x.start, low), (x.end, high)];
            chart.draw_series([Rectangle::new(corners, BLACK.mix(0.08).filled())])?;
            guide(chart, (x.start, threshold), (x.end, threshold))?;
        }
        line(chart, 0, &points)
    })?;
    let band = model.thresholds().map_or(
        "",
        |_| " The dashed line is the threshold, and the grey band is too close to call.",
    );
    let caption = format!(
        "The trend over visits.{band} The study did not test whether a change in score follows a change in health."
    );
    Ok(Some(Plot::new("trend", svg, &caption)))
}
