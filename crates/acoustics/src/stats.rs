//! Summaries of short series. Each is NaN where the series is too short to have one.

/// The arithmetic mean.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, n), v| (sum + v, n + 1.0));
    sum / count
}

/// The sample standard deviation.
pub fn deviation(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (squares / values.len().saturating_sub(1) as f64).sqrt()
}

/// The value nearest to the given share of the way through the sorted series.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    let rank = (share * last as f64).round() as usize;
    *values.to_vec().select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The value that `rank` others exceed, or the median of a series under twice that long.
pub(crate) fn nth_largest(values: &[f64], rank: usize) -> f64 {
    quantile(values, (1.0 - rank as f64 / values.len() as f64).max(0.5))
}

/// The offset from the middle point, and the height, of the parabola's top through three points.
pub(crate) fn vertex(before: f64, at: f64, after: f64) -> (f64, f64) {
    let (slope, bend) = (0.5 * (after - before), 2.0 * at - before - after);
    if bend == 0.0 { (0.0, at) } else { (slope / bend, at + 0.5 * slope * slope / bend) }
}

/// The intercept and slope of the least-squares line through points.
pub(crate) fn line(points: impl Iterator<Item = (f64, f64)> + Clone) -> (f64, f64) {
    let (x0, y0) = (mean(points.clone().map(|(x, _)| x)), mean(points.clone().map(|(_, y)| y)));
    let slope = mean(points.clone().map(|(x, y)| (x - x0) * (y - y0)))
        / mean(points.map(|(x, _)| (x - x0).powi(2)));
    (y0 - slope * x0, slope)
}

/// The entropy of a histogram, as a share of the most that its bins could have.
pub(crate) fn entropy(counts: &[f64]) -> f64 {
    let total: f64 = counts.iter().sum();
    let terms =
        counts.iter().filter(|&&count| count > 0.0).map(|count| count * (total / count).ln());
    terms.sum::<f64>() / total / (counts.len() as f64).ln()
}

/// The length such that runs up to it take this share of all the runs' time.
pub(crate) fn length_at_share_of_time(lengths: impl Iterator<Item = usize>, share: f64) -> f64 {
    let each_frame = lengths.flat_map(|length| std::iter::repeat_n(length as f64, length));
    quantile(&Vec::from_iter(each_frame), share).max(0.0)
}
