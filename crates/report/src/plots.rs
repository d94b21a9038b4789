//! The report's plots, as SVG. Colours are Okabe and Ito's, which colour-blind readers can tell apart.

use std::ops::Range;

use phonara_dataset::shortened;
use phonara_model::LossCurve;
use phonara_study::{Curve, Results, Study};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::ReportError;
use crate::tables::class_names;

const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
pub(crate) const GUIDE: RGBColor = RGBColor(150, 150, 150);
pub(crate) const FONT: (&str, u32) = ("sans-serif", 17);
pub(crate) const SQUARE: (u32, u32) = (420, 400);
/// More points than this only make the page heavy.
pub(crate) const MOST_POINTS: usize = 3_000;
const LONGEST_NAME: usize = 34;

pub(crate) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
pub(crate) type Chart<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

pub(crate) struct Svg {
    text: String,
    pub size: (u32, u32),
}

impl std::fmt::Display for Svg {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

pub(crate) struct Plot {
    /// Its file's name, without the ending.
    pub name: String,
    pub svg: Svg,
    pub caption: String,
    /// Each colour, as CSS, with its meaning.
    pub legend: Vec<(String, String)>,
}

impl Plot {
    pub fn new(name: &str, svg: Svg, caption: &str) -> Self {
        Self { name: name.into(), svg, caption: caption.into(), legend: Vec::new() }
    }

    /// Names the colours, in their order.
    pub fn with_legend(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let colours =
            COLOURS.iter().cycle().map(|RGBColor(r, g, b)| format!("#{r:02x}{g:02x}{b:02x}"));
        Self { legend: colours.zip(names.into_iter().map(Into::into)).collect(), ..self }
    }
}

pub(crate) struct Axes<'a> {
    pub size: (u32, u32),
    pub x: (Range<f64>, &'a str),
    pub y: (Range<f64>, &'a str),
    /// Names for rows at 0.5, 1.5 and so on, in place of numbers on the vertical axis.
    pub rows: Vec<String>,
}

impl<'a> Axes<'a> {
    pub fn square(x: (Range<f64>, &'a str), y: (Range<f64>, &'a str)) -> Self {
        Self { size: SQUARE, x, y, rows: Vec::new() }
    }
}

pub(crate) fn colour(index: usize) -> RGBColor {
    COLOURS[index % COLOURS.len()]
}

pub(crate) fn draw(
    axes: Axes,
    content: impl FnOnce(&mut Chart) -> Drawn,
) -> Result<Svg, ReportError> {
    let mut svg = String::new();
    {
        let root: DrawingArea<SVGBackend, Shift> =
            SVGBackend::with_string(&mut svg, axes.size).into_drawing_area();
        let names: Vec<String> =
            axes.rows.iter().map(|name| shortened(name, LONGEST_NAME)).collect();
        let has_long_numbers = axes.y.0.start <= -10.0 || axes.y.0.end >= 100.0;
        let widths = names.iter().map(|name| 16 + 8 * name.chars().count() as u32);
        let margin = widths.max().unwrap_or(if has_long_numbers { 82 } else { 62 });
        let mut chart = ChartBuilder::on(&root)
            .margin(6)
            .margin_right(18)
            .x_label_area_size(48)
            .y_label_area_size(margin)
            .build_cartesian_2d(axes.x.0.clone(), axes.y.0)?;
        let mut mesh = chart.configure_mesh();
        mesh.x_desc(axes.x.1).y_desc(axes.y.1).label_style(FONT).axis_desc_style(FONT);
        mesh.x_labels(6).y_labels(if names.is_empty() { 6 } else { 0 }).max_light_lines(0);
        mesh.bold_line_style(BLACK.mix(0.08)).axis_style(GUIDE).draw()?;
        let style = TextStyle::from(FONT).pos(Pos::new(HPos::Right, VPos::Center));
        for (row, name) in names.iter().enumerate() {
            let (x, y) = chart.backend_coord(&(axes.x.0.start, row as f64 + 0.5));
            root.draw_text(name, &style, (x - 8, y))?;
        }
        content(&mut chart)?;
        root.present()?;
    }
    Ok(Svg { text: svg, size: axes.size })
}

pub(crate) fn guide(chart: &mut Chart, from: (f64, f64), to: (f64, f64)) -> Drawn {
    chart.draw_series(DashedLineSeries::new([from, to], 5, 5, GUIDE.into())).map(drop)
}

pub(crate) fn padded(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
    let margin = if high > low { 0.05 * (high - low) } else { 0.5 };
    if low <= high { low - margin..high + margin } else { 0.0..1.0 }
}

pub(crate) fn thinned(points: &[(f64, f64)], most: usize) -> impl Iterator<Item = (f64, f64)> {
    points.iter().copied().step_by(points.len().div_ceil(most).max(1))
}

/// A dot's height within its row. Steps of the golden ratio spread dots evenly, and the same way every time.
pub(crate) fn jitter(index: usize) -> f64 {
    0.15 + 0.7 * (index as f64 * 0.618_034).fract()
}

fn truths_and_scores(study: &Study) -> Vec<(f64, f64)> {
    study.case_scores().into_iter().map(|case| (case.truth, case.score)).collect()
}

pub(crate) fn roc(curves: &[Curve]) -> Result<Plot, ReportError> {
    let axes = Axes::square((0.0..1.0, "1 − specificity"), (0.0..1.005, "Sensitivity"));
    let svg = draw(axes, |chart| {
        guide(chart, (0.0, 0.0), (1.0, 1.0))?;
        for (index, curve) in curves.iter().enumerate().rev() {
            let steps = (curve.sensitivity.len() - 1) as f64;
            let points =
                curve.sensitivity.iter().enumerate().map(|(step, &y)| (step as f64 / steps, y));
            let style = colour(index).stroke_width(if curve.is_baseline { 2 } else { 3 });
            chart.draw_series(LineSeries::new([(0.0, 0.0)].into_iter().chain(points), style))?;
        }
        Ok(())
    })?;
    let name = |curve: &Curve| {
        if curve.is_baseline { format!("Only {}", curve.name) } else { curve.name.clone() }
    };
    let caption =
        "ROC curve of the held-out scores, averaged over folds. The dashed line is chance.";
    Ok(Plot::new("roc", svg, caption).with_legend(curves.iter().map(name)))
}

pub(crate) fn scores_by_class(study: &Study) -> Result<Plot, ReportError> {
    let rows = class_names(&study.results.cohort.label);
    let (count, is_binary) = (rows.len() as f64, rows.len() == 2);
    let title = if is_binary { "Score" } else { "Score for the true class" };
    let size = (SQUARE.0, SQUARE.1.max(30 * rows.len() as u32));
    let svg = draw(Axes { size, x: (0.0..1.0, title), y: (0.0..count, ""), rows }, |chart| {
        let line = study.results.held_out.threshold.unwrap_or(1.0 / count);
        guide(chart, (line, 0.0), (line, count))?;
        let dot = |(index, (class, score)): (usize, (f64, f64))| {
            let height = class + jitter(index);
            Circle::new((score, height), 4, colour(class as usize).mix(0.6).filled())
        };
        // In order of class, or thinning a table of matched pairs would leave only one.
        let mut points = truths_and_scores(study);
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        chart.draw_series(thinned(&points, MOST_POINTS).enumerate().map(dot)).map(drop)
    })?;
    let line = if is_binary {
        "The dashed line is the saved model's threshold; each fold learned its own."
    } else {
        "The dashed line is chance."
    };
    let caption =
        format!("Scores by class: a dot for each case, at its mean held-out score. {line}");
    Ok(Plot::new("scores", svg, &caption))
}

pub(crate) fn predicted_against_true(study: &Study) -> Result<Plot, ReportError> {
    let points = truths_and_scores(study);
    let range = padded(points.iter().flat_map(|&(truth, said)| [truth, said]));
    let title = shortened(&study.results.cohort.label.column, LONGEST_NAME);
    let axes = Axes::square((range.clone(), &title), (range.clone(), "Predicted"));
    let svg = draw(axes, |chart| {
        guide(chart, (range.start, range.start), (range.end, range.end))?;
        let dot = |point| Circle::new(point, 3, colour(0).mix(0.4).filled());
        chart.draw_series(thinned(&points, MOST_POINTS).map(dot)).map(drop)
    })?;
    let caption = "Each case's mean held-out prediction against its true value. A perfect model would lie on the dashed line.";
    Ok(Plot::new("predictions", svg, caption))
}

pub(crate) fn recipes(results: &Results) -> Result<Plot, ReportError> {
    let metric = results.headline_metric();
    let recipes = results.comparison.recipes.iter();
    let each = recipes.filter_map(|r| Some((r.name.clone(), *r.performance.get(&metric)?, 0)));
    let whole = results.held_out.performance.get(&metric);
    let whole = whole.map(|estimate| ("choosing among them".into(), *estimate, 1));
    let lines: Vec<_> = each.chain(whole).rev().collect();
    let x = padded(lines.iter().flat_map(|(_, estimate, _)| [estimate.low, estimate.high]));
    let size = (720, 66 + 21 * lines.len() as u32);
    let rows = lines.iter().map(|line| line.0.clone()).collect();
    let axes = Axes { size, x: (x, metric.title()), y: (0.0..lines.len() as f64, ""), rows };
    let svg = draw(axes, |chart| {
        for (row, (_, estimate, kind)) in lines.iter().enumerate() {
            let (y, colour) = (row as f64 + 0.5, colour(*kind));
            let ends = [(estimate.low, y), (estimate.high, y)];
            chart.draw_series(LineSeries::new(ends, colour.stroke_width(2)))?;
            chart.draw_series([Circle::new((estimate.value, y), 4, colour.filled())])?;
        }
        Ok(())
    })?;
    let names = match results.design.split.has_validation() {
        true => ["Each recipe, on the validation cases", "The winner, on the test cases"],
        false => ["Each recipe by itself", "The recipe chosen on inner folds: the study's result"],
    };
    let leaking = if results.design.leaking { " The split leaks." } else { "" };
    let caption =
        format!("{} of every recipe, with its 95% confidence interval.{leaking}", metric.title());
    Ok(Plot::new("recipes", svg, &caption).with_legend(names))
}

pub(crate) fn losses(
    number: usize,
    network: &str,
    curves: &[&LossCurve],
) -> Result<Plot, ReportError> {
    let epochs = curves.iter().map(|curve| curve.training.len()).max().unwrap_or(1);
    let all = curves.iter().flat_map(|curve| curve.training.iter().chain(&curve.held_out));
    let y = (0.0..padded(all.copied().chain([0.0])).end, "Loss");
    let axes =
        Axes { size: (SQUARE.0, 300), x: (0.0..epochs as f64 + 0.5, "Epoch"), y, rows: Vec::new() };
    let svg = draw(axes, |chart| {
        for curve in curves {
            for (side, losses) in [&curve.training, &curve.held_out].into_iter().enumerate() {
                let points = || (1..).map(f64::from).zip(losses.iter().copied());
                let style = colour(side).mix(0.6).stroke_width(2);
                chart.draw_series(LineSeries::new(points(), style))?;
                let kept = points().nth(curve.kept_epoch.saturating_sub(1));
                chart
                    .draw_series(kept.map(|point| Circle::new(point, 4, colour(side).filled())))?;
            }
        }
        Ok(())
    })?;
    let caption = format!(
        "{network}: a line for each fold and network, with a dot at the epoch that was kept."
    );
    let legend = ["Learned from", "Held-out training subjects"];
    Ok(Plot::new(&format!("losses-{number}"), svg, &caption).with_legend(legend))
}
