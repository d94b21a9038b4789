//! Every kernel against exact sums, on the values that whole numbers find hardest.

use super::*;

const DEPTH: usize = 5_121;

/// Each row of `rows` times each, on every kernel, with the right side settled and not.
fn products(rows: &[f32]) -> Vec<Vec<f32>> {
    let (grid, mut all) = (Grid::new(rows, DEPTH), Vec::new());
    for kernels in [Kernels::best(), Kernels::portable()] {
        let mut unsettled = Packed::empty(DEPTH, 0);
        unsettled.push_columns(kernels, grid);
        for right in [unsettled, Packed::of_columns(kernels, grid)] {
            let (mut out, mut left) = (vec![0.0; grid.rows * grid.rows], Halves::default());
            let left = kernels.halved(grid, &mut left);
            kernels.multiply(left, &right.panels, Out::over(&mut out, grid.rows));
            all.push(out);
        }
    }
    all
}

#[test]
fn products_are_close_at_any_scale_and_never_overflow() {
    let wave = |place: usize| (place as f32 * 0.37).sin();
    let shapes: [&dyn Fn(usize) -> f32; 7] = [
        &|_| 0.0,
        &|_| 0.893,
        &|_| -0.893,
        &|place| if place == 9 { 1.99 } else { 0.0 },
        &|place| if place == 9 { 300.0 } else { wave(place) },
        &|place| 1e-11 * wave(place),
        &|place| 1e11 * wave(place),
    ];
    let values: Vec<f32> = shapes.iter().flat_map(|shape| (0..DEPTH).map(shape)).collect();
    let exact = |a: usize, b: usize| -> f64 {
        let at = |row: usize, place| f64::from(widened(shapes[row](place).half()));
        (0..DEPTH).map(|place| at(a, place) * at(b, place)).sum()
    };
    for product in products(&values) {
        for (place, &found) in product.iter().enumerate() {
            let (a, b) = (place / shapes.len(), place % shapes.len());
            let allowed = 1e-3 * (exact(a, a) * exact(b, b)).sqrt();
            assert!((f64::from(found) - exact(a, b)).abs() <= allowed, "{a} by {b}: {found}");
        }
    }
}

#[test]
fn a_value_that_is_no_number_spoils_only_its_own_products() {
    let mut values = vec![1.0; 2 * DEPTH];
    values[3] = f32::NAN;
    for product in products(&values) {
        assert!(product[..3].iter().all(|value| value.is_nan()));
        assert_eq!(product[3], DEPTH as f32);
    }
}
