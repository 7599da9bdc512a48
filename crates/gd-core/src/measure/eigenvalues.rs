//! The smallest and largest eigenvalue of a symmetric matrix.

use ndarray::Array2;

/// By Jacobi's rotations, which keep the digits of a small eigenvalue however the rows are scaled
/// (Demmel and Veselić, *Jacobi's method is more accurate than QR*, 1992).
pub(super) fn of_dense(mut matrix: Array2<f64>) -> [f64; 2] {
    /// Convergence is quadratic, and takes about six.
    const SWEEPS: usize = 12;
    let size = matrix.nrows();
    for (p, q) in (0..SWEEPS).flat_map(|_| (0..size).flat_map(|q| (0..q).map(move |p| (p, q)))) {
        let (pp, qq, pq) = (matrix[[p, p]], matrix[[q, q]], matrix[[p, q]]);
        if pq == 0.0 {
            continue;
        }
        let cotangent = (qq - pp) / (2.0 * pq);
        let tangent = cotangent.signum() / (cotangent.abs() + cotangent.hypot(1.0));
        let cosine = tangent.hypot(1.0).recip();
        for k in 0..size {
            let (kp, kq) = (matrix[[k, p]], matrix[[k, q]]);
            let rotated = [(p, kp - tangent * kq), (q, kq + tangent * kp)];
            for (j, entry) in rotated {
                (matrix[[k, j]], matrix[[j, k]]) = (cosine * entry, cosine * entry);
            }
        }
        (matrix[[p, p]], matrix[[q, q]]) = (pp - tangent * pq, qq + tangent * pq);
        (matrix[[p, q]], matrix[[q, p]]) = (0.0, 0.0);
    }
    let diagonal = matrix.diag();
    [
        diagonal.fold(f64::INFINITY, |a, &b| a.min(b)),
        diagonal.fold(f64::NEG_INFINITY, |a, &b| a.max(b)),
    ]
}

/// By bisection on Sturm's sequence. Each row is its diagonal entry and the entry before that.
pub(super) fn of_tridiagonal(rows: &[(f64, f64)]) -> [f64; 2] {
    let bound = rows.iter().map(|(diagonal, before)| diagonal.abs() + 2.0 * before).sum::<f64>();
    [0, rows.len() - 1].map(|rank| {
        let (mut low, mut high) = (-bound, bound);
        for _ in 0..80 {
            let (middle, mut pivot) = ((low + high) / 2.0, 1.0);
            let below = rows.iter().filter(|(diagonal, before)| {
                pivot = diagonal - middle - before * (before / pivot);
                pivot < 0.0
            });
            if below.count() > rank { high = middle } else { low = middle }
        }
        low
    })
}
