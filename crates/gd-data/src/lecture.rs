//! The two small data sets of the lectures, each as a one-column matrix and its targets.

use ndarray::{Array1, Array2};

/// Ten points from y = 1 + 0.5x + N(0, 1).
pub fn ten_points() -> (Array2<f64>, Array1<f64>) {
    columns(&[
        (-1.6595599059485195, 1.9150318112422202),
        (4.4064898688431615, 2.4420380335264777),
        (-9.997712503653101, -3.6798171557694523),
        (-3.9533485473632046, -1.2260446491590125),
        (-7.064882183657739, -1.0703331547838952),
        (-8.153228104624045, -5.1367547618096765),
        (-6.274795772446582, -2.459815090236799),
        (-3.0887854591390447, -0.928447084237938),
        (-2.0646505153866013, 1.1014441846421368),
        (0.7763346800671389, 0.2882760727195386),
    ])
}

/// Hours of study of twenty students, and whether each passed (1) or failed (0).
pub fn hours_of_study() -> (Array2<f64>, Array1<f64>) {
    let failed = [0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0, 3.5].map(|hours| (hours, 0.0));
    let passed = [1.75, 2.25, 2.75, 3.25, 4.0, 4.25, 4.5, 4.75, 5.0, 5.5].map(|hours| (hours, 1.0));
    columns(&[failed, passed].concat())
}

fn columns(points: &[(f64, f64)]) -> (Array2<f64>, Array1<f64>) {
    (
        Array2::from_shape_fn((points.len(), 1), |(i, _)| points[i].0),
        points.iter().map(|point| point.1).collect(),
    )
}
