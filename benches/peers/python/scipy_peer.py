"""Least squares on sparse rows, by a direct solve of the normal equations."""

import numpy as np
from scipy.sparse import block_array
from scipy.sparse.linalg import splu

from request import Array, Request, Work


def fit(request: Request) -> Work:
    x, y = request.load()

    def work() -> Array:
        sums = x.T @ np.ones((len(y), 1))
        gram = block_array([[np.array([[len(y)]]), sums.T], [sums, x.T @ x]], format="csc")
        # In reverse, the column with most levels is eliminated first, which causes no fill.
        factors = splu(gram[::-1, ::-1], permc_spec="NATURAL", diag_pivot_thresh=0)
        return np.asarray(factors.solve(np.r_[y.sum(), x.T @ y][::-1])[::-1])

    return work
