//! The Gauss–Newton model of the loss around a point.

use super::squares::{Local, ROUNDING};
use faer::diag::DiagMut;
use faer::dyn_stack::MemStack;
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::{MatMut, MatRef, Par};
use ndarray::{Array1, Array2};

/// Of the scaled Gauss–Newton matrix, whose diagonal is 1, a smaller eigenvalue is rounding.
pub(super) const FLAT: f64 = 1e-14;
/// A parameter has settled once an undamped step would change it by less than this share or, if it is near 0,
/// would change the curve by less than rounding does.
const SETTLED: f64 = 1e-11;

/// It is held in the eigenvectors of D⁻¹·G·D⁻¹, where D has the `scales` of the parameters.
pub(super) struct Quadratic {
    pub local: Local,
    pub scales: Array1<f64>,
    pub values: Array1<f64>,
    /// Each column is an eigenvector, as a change of all parameters.
    pub directions: Array2<f64>,
    /// The loss's derivative in each direction.
    slopes: Array1<f64>,
}

impl Quadratic {
    /// Only the `free` parameters can change.
    pub fn new(local: Local, free: &[usize], scales: Array1<f64>) -> Self {
        let scale = |i: usize| if scales[free[i]] > 0.0 { scales[free[i]] } else { 1.0 };
        let size = free.len();
        let entry = |at: usize| {
            let (i, j) = (at % size, at / size);
            local.products[[free[i], free[j]]] / scale(i) / scale(j)
        };
        let (mut values, mut slopes) = (Array1::zeros(size), Array1::zeros(size));
        let mut directions = Array2::zeros((scales.len(), size));
        if let Some((found, vectors)) = eigen(&Vec::from_iter((0..size * size).map(entry)), size) {
            for k in 0..size {
                values[k] = found[k].max(0.0);
                for (i, &place) in free.iter().enumerate() {
                    directions[[place, k]] = vectors[k * size + i] / scale(i);
                    slopes[k] += local.gradient[place] * directions[[place, k]];
                }
            }
        }
        Self { local, scales, values, directions, slopes }
    }

    /// Where the damped step leads, and the fall that it promises.
    pub fn step(&self, damping: f64) -> (Array1<f64>, f64) {
        let (mut change, mut promised) = (Array1::zeros(self.scales.len()), 0.0);
        for (k, (slope, value)) in self.slopes.iter().zip(&self.values).enumerate() {
            let length = slope / (value + damping);
            promised += length * (slope - value * length / 2.0);
            change.scaled_add(-length, &self.directions.column(k));
        }
        (change + &self.local.parameters, promised)
    }

    pub fn is_curved(&self) -> bool {
        self.values.iter().all(|&value| value > FLAT)
    }

    /// Whether a step `to` these parameters is too short to matter.
    pub fn is_still(&self, to: &Array1<f64>) -> bool {
        to.iter().zip(&self.local.parameters).enumerate().all(|(i, (to, from))| {
            let change = (to - from).abs();
            change <= SETTLED * from.abs()
                || change * self.local.norm(i) <= ROUNDING * self.local.size
        })
    }

    /// Whether the model has one minimum, and the point is on it.
    pub fn is_settled(&self) -> bool {
        self.is_curved() && self.is_still(&self.step(0.0).0)
    }

    /// gᵀG⁻¹g for the gradient at `other`.
    pub fn decrement(&self, other: &Local) -> f64 {
        (other.gradient.dot(&self.directions).pow2() / (&self.values + FLAT)).sum()
    }

    /// Directions in which G is the identity.
    pub fn basis(&self) -> Array2<f64> {
        &self.directions / &self.values.sqrt()
    }
}

/// The eigenvalues of a symmetric matrix, and its eigenvectors one after another. For a few parameters, faer's own
/// aligned buffers would take as long as the arithmetic.
fn eigen(matrix: &[f64], size: usize) -> Option<(Vec<f64>, Vec<f64>)> {
    let (mut values, mut vectors) = (vec![0.0; size], vec![0.0; size * size]);
    let scratch = self_adjoint_evd_scratch::<f64>(
        size,
        ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    let found = self_adjoint_evd(
        MatRef::from_column_major_slice(matrix, size, size),
        DiagMut::from_slice_mut(&mut values),
        Some(MatMut::from_column_major_slice_mut(&mut vectors, size, size)),
        Par::Seq,
        MemStack::new(&mut Box::new_uninit_slice(scratch.unaligned_bytes_required())),
        Default::default(),
    );
    found.is_ok().then_some((values, vectors))
}
