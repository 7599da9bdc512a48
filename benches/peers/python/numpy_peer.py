"""The normal equations, and loss and gradient as array expressions, which JAX compiles too."""

from types import ModuleType
from typing import Any

import numpy as np

from request import Array, Request, Work, some_weights


def loss_and_slopes(xp: ModuleType, loss: str, margins: Any, y: Any) -> tuple[Any, Any]:
    """The mean loss, and each row's slope in its margin."""
    if loss == "squared":
        residuals = margins - y
        return residuals @ residuals / (2 * len(y)), residuals
    # One exponential serves both, and all of it runs on vectors, which `logaddexp` and `expit` do not.
    small = xp.exp(-xp.abs(margins))
    total = xp.log1p(small).sum() + xp.maximum(margins, 0).sum() - y @ margins
    return total / len(y), xp.copysign(1 / (1 + small) - 0.5, margins) + (0.5 - y)


def answer(xp: ModuleType, loss: str, w: Any, x: Any, y: Any) -> Any:
    """The loss, followed by its gradient."""
    value, slopes = loss_and_slopes(xp, loss, x @ w[1:] + w[0], y)
    return xp.concatenate([xp.stack([value, slopes.mean()]), slopes @ x / len(y)])


def gradient(request: Request) -> Work:
    x, y = request.load("F" if request.method == "by-columns" else "C")
    w = some_weights(x.shape[1])
    return lambda: answer(np, request.job["loss"], w, x, y)


def fit(request: Request) -> Work:
    """No copy is made to centre the columns, and nothing is checked."""
    x, y = request.load("F" if request.method == "by-columns" else "C")
    rows, columns = x.shape

    def work() -> Array:
        means, moments = np.ones(rows) @ x / rows, y @ x / rows
        covariance = x.T @ x / rows - np.outer(means, means) + request.job["l2"] * np.eye(columns)
        w = np.linalg.solve(covariance, moments - means * y.mean())
        return np.append(y.mean() - means @ w, w)

    return work
