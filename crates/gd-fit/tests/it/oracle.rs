//! An independent judge of an optimum: textbook Newton steps, by Gram–Schmidt on the weighted rows.

use gd_fit::Model;
use gd_fit::ndarray::{Array1, Array2, Axis, concatenate, s};

pub struct Problem {
    pub x: Array2<f64>,
    /// Numbers, or the indices of classes.
    pub y: Array1<f64>,
    pub weights: Array1<f64>,
}

/// A problem under a model's penalties, with centred columns after a column of ones.
struct Centred<'p> {
    a: Array2<f64>,
    problem: &'p Problem,
    model: &'p Model,
}

impl Problem {
    /// The objective of `model`, and the lowest that Newton's method finds from there, with its coefficients.
    pub fn improve(&self, model: &Model) -> (f64, f64, Array2<f64>) {
        let centre = self.x.map_axis(Axis(0), |column| {
            let mut sorted = column.to_vec();
            sorted.sort_by(f64::total_cmp);
            sorted[sorted.len() / 2]
        });
        let a = concatenate![Axis(1), Array2::ones((self.y.len(), 1)), &self.x - &centre];
        let intercepts = &model.intercepts + &model.coefficients.dot(&centre);
        let mut b = concatenate![Axis(1), intercepts.insert_axis(Axis(1)), model.coefficients];
        let centred = Centred { a, problem: self, model };
        let first = centred.evaluate(&b).0;
        let mut lowest = first;
        for _ in 0..3 {
            let step = centred.newton_step(&b);
            let trials = (0..12).map(|i| &b + &(&step * 0.25f64.powi(i)));
            // A step too small for the objective to resolve still improves the coefficients.
            let mut trials = trials.map(|b| (centred.evaluate(&b).0, b));
            if let Some((objective, better)) = trials.find(|(f, _)| *f <= lowest * (1.0 + 1e-14)) {
                (lowest, b) = (objective, better);
            }
        }
        (first, lowest, b.slice(s![.., 1..]).to_owned())
    }
}

impl Centred<'_> {
    /// The objective, each row's slopes, and each row's probabilities.
    fn evaluate(&self, b: &Array2<f64>) -> (f64, Array2<f64>, Array2<f64>) {
        let (classes, Problem { y, weights, .. }) = (self.model.classes.len(), self.problem);
        let mut z = self.a.dot(&b.t());
        if classes == 2 {
            z = concatenate![Axis(1), Array2::zeros(z.dim()), z];
        }
        let (mut slopes, mut loss) = (z.clone(), 0.0);
        for (i, (mut z, mut u)) in z.rows_mut().into_iter().zip(slopes.rows_mut()).enumerate() {
            if classes == 0 {
                u[0] -= y[i];
                loss += weights[i] * u[0] * u[0] / 2.0;
                continue;
            }
            let (own, top) = (y[i] as usize, z.fold(f64::MIN, |a, &b| a.max(b)));
            let behind = top - z[own];
            z.mapv_inplace(|z| (z - top).exp());
            let others: f64 = (0..classes).filter(|&k| k != own).map(|k| z[k]).sum();
            let total = z[own] + others;
            loss += weights[i] * (behind + (others + (z[own] - 1.0)).ln_1p());
            z /= total;
            u.assign(&z);
            u[own] = -others / total;
        }
        let w = b.slice(s![.., 1..]);
        let penalty = self.model.l1 * w.abs().sum() + self.model.l2 / 2.0 * w.pow2().sum();
        (
            loss / weights.sum() + penalty,
            slopes.slice(s![.., z.ncols() - b.nrows()..]).to_owned(),
            z,
        )
    }

    /// In the coordinates that are not 0, or that the gradient would move from 0.
    fn newton_step(&self, b: &Array2<f64>) -> Array2<f64> {
        let (Model { l1, l2, .. }, (_, slopes, p)) = (self.model, self.evaluate(b));
        let shares = &self.problem.weights / self.problem.weights.sum();
        let gradient = (slopes.t().to_owned() * &shares).dot(&self.a);
        let (outputs, rows) = (b.nrows(), shares.len());
        // Each entry is a direction, orthonormal under the Hessian, and its image under the Hessian's root.
        let mut basis: Vec<(Array2<f64>, Array1<f64>)> = vec![];
        let mut slope = gradient.clone();
        for ((k, j), &w) in b.indexed_iter() {
            if j > 0 && w == 0.0 && gradient[[k, j]].abs() <= *l1 && *l1 > 0.0 {
                continue;
            } else if j > 0 {
                slope[[k, j]] += l2 * w + l1.copysign(if w == 0.0 { -gradient[[k, j]] } else { w });
            }
            let mut image = Array1::from_shape_fn(rows * outputs + b.len(), |at| {
                let (i, class) = (at / outputs, at % outputs);
                let Some(share) = shares.get(i) else { return 0.0 };
                let root = match self.model.classes.len() {
                    0 => 1.0,
                    2 => (p[[i, 0]] * p[[i, 1]]).sqrt(),
                    _ => p[[i, class]].sqrt() * (f64::from(class == k) - p[[i, k]]),
                };
                share.sqrt() * root * self.a[[i, j]]
            });
            image[rows * outputs + k * b.ncols() + j] = if j > 0 { l2.sqrt() } else { 0.0 };
            let (mut direction, size) = (Array2::zeros(b.dim()), image.dot(&image).sqrt());
            direction[[k, j]] = 1.0;
            for (earlier, its_image) in basis.iter().chain(&basis) {
                let part = image.dot(its_image);
                image.scaled_add(-part, its_image);
                direction.scaled_add(-part, earlier);
            }
            let left = image.dot(&image).sqrt();
            if left > 1e-11 * size {
                basis.push((direction / left, image / left));
            }
        }
        basis.iter().fold(Array2::zeros(b.dim()), |step, (d, _)| step - d * (d * &slope).sum())
    }
}
