"""scikit-learn, glum, liblinear and polars."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from request import Array, Request, Work

MOST_STEPS = 100_000
# The last data set in liblinear's own format, which takes seconds to make.
_converted: dict[str, Any] = {}


def fit(request: Request) -> Work:
    if request.peer == "liblinear":
        return _liblinear(request)
    by_columns = request.peer == "glum" or request.data[3] == "squared"
    x, y = request.load("F" if by_columns else "C")
    model = _glum(request) if request.peer == "glum" else _scikit_learn(request)
    return lambda: _weights(model.fit(x, y))


def sgd_epoch(request: Request) -> Work:
    from sklearn.linear_model import SGDClassifier

    x, y = request.load()
    rate, l2 = request.job["rate"], request.job["l2"]
    model = SGDClassifier(
        "log_loss", alpha=l2, learning_rate="constant", eta0=rate, max_iter=1, tol=None, random_state=0
    )
    return lambda: _weights(model.fit(x, y))


def read_csv(request: Request) -> Work:
    import polars

    return lambda: polars.read_csv(f"{request.path}/table.csv").row(-1)


def fit_csv(request: Request) -> Work:
    import polars

    model = _scikit_learn(request)

    def work() -> Array:
        table = polars.read_csv(f"{request.path}/table.csv")
        return _weights(model.fit(table.drop("y").to_numpy(order="c"), table["y"].to_numpy()))

    return work


def _weights(model: Any) -> Array:
    return np.column_stack([np.atleast_1d(model.intercept_), np.atleast_2d(model.coef_)])


def _scikit_learn(request: Request) -> Any:
    from sklearn.linear_model import Lasso, LassoLars, LogisticRegression, Ridge

    rows, _, _, loss = request.data
    l1, l2, method = request.job.get("l1"), request.job["l2"], request.method
    settings = {"tol": request.tolerance, "max_iter": MOST_STEPS, "random_state": 0}
    if loss != "squared":
        return LogisticRegression(C=1 / (l2 * rows), solver=method, **settings)
    if method == "lars":
        return LassoLars(l1, fit_path=False)
    if l1:
        return Lasso(l1, precompute=method == "gram", **settings)
    # With no penalty, this is also its quickest way to least squares.
    return Ridge(l2 * rows, solver=method, **settings)


def _glum(request: Request) -> Any:
    from glum import GeneralizedLinearRegressor

    l1, l2 = request.job["l1"], request.job["l2"]
    return GeneralizedLinearRegressor(
        family="normal" if request.data[3] == "squared" else "binomial",
        alpha=l1 + l2,
        l1_ratio=l1 / (l1 + l2) if l1 else 0,
        solver=request.method,
        gradient_tol=request.tolerance,
        max_iter=MOST_STEPS,
    )


def _liblinear(request: Request) -> Work:
    from liblinear import liblinearutil

    rows, columns, _, _ = request.data
    x, y = request.load()
    if request.path not in _converted:
        _converted.clear()
        _converted[request.path] = liblinearutil.problem(y, csr_matrix(x), bias=1)
    problem = _converted[request.path]
    # -R leaves the intercept out of the penalty.
    options = f"-q -s 0 -B 1 -R -c {1 / (request.job['l2'] * rows)} -e {request.tolerance}"

    def work() -> Array:
        model = liblinearutil.train(problem, options)
        sign = 1 if model.get_labels()[0] == 1 else -1
        return sign * np.roll(np.ctypeslib.as_array(model.w, (columns + 1,)), 1)

    return work
