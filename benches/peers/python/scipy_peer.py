"""Least squares: on sparse rows by the normal equations, and of a curve."""

from typing import Any

import numpy as np
from scipy.optimize import least_squares
from scipy.sparse import block_array, diags_array
from scipy.sparse.linalg import cg, splu

from request import Array, Request, Work


def fit(request: Request) -> Work:
    x, y = request.load()
    return lambda: normal_equations(x, y, request.tolerance if request.method == "cg" else None)


def normal_equations(x: Any, y: Array, tolerance: float | None) -> Array:
    """By conjugate gradients with the diagonal as preconditioner or, with no tolerance, by factors."""
    sums = x.T @ np.ones((len(y), 1))
    gram = block_array([[np.array([[len(y)]]), sums.T], [sums, x.T @ x]], format="csc")
    moments = np.r_[y.sum(), x.T @ y]
    if tolerance:
        return np.asarray(cg(gram, moments, rtol=tolerance, M=diags_array(1 / gram.diagonal()))[0])
    # In reverse, the column with most levels is eliminated first, which causes least fill.
    factors = splu(gram[::-1, ::-1], permc_spec="NATURAL", diag_pivot_thresh=0)
    return np.asarray(factors.solve(moments[::-1])[::-1])


def curve(request: Request) -> Work:
    x, y = request.load()
    t, ones = x[:, 0], np.ones(len(y))

    def residuals(p: Array) -> Array:
        return np.asarray(p[0] * np.exp(t / -p[2]) + p[1] - y)

    def jacobian(p: Array) -> Array:
        decay = np.exp(t / -p[2])
        return np.array([decay, ones, decay * t * (p[0] / p[2] ** 2)]).T

    tolerances = dict.fromkeys(("ftol", "xtol", "gtol"), request.tolerance)
    return lambda: least_squares(residuals, request.job["start"], jacobian, method=request.method, **tolerances).x
