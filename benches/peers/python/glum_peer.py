"""glum, which is given text columns as categories."""

from typing import Any

import numpy as np
from glum import GeneralizedLinearRegressor

from request import MOST_STEPS, Array, Request, Work, weights


def fit(request: Request) -> Work:
    x, y = request.load("F")
    x = request.frame() if request.factors else x
    model = _model(request, request.job["l1"], request.job["l2"])
    return lambda: weights(model.fit(x, y))


def standard_errors(request: Request) -> Work:
    x, y = request.load("F")
    model = _model(request, 0, 0)

    def work() -> Array:
        errors = model.fit(x, y).std_errors(x, y, dispersion=1, robust=False, expected_information=True)
        return np.append(weights(model), errors)

    return work


def _model(request: Request, l1: float, l2: float) -> Any:
    loss = request.data[3]
    return GeneralizedLinearRegressor(
        family={"squared": "normal", "logistic": "binomial"}.get(loss, loss),
        alpha=l1 + l2,
        l1_ratio=l1 / (l1 + l2) if l1 else 0,
        solver=request.method,
        gradient_tol=request.tolerance,
        max_iter=MOST_STEPS,
        drop_first=True,
    )
