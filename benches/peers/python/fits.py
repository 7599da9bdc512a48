"""scikit-learn, the lasso solvers in its style, liblinear and polars."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from request import MOST_STEPS, Array, Request, Work, weights

# The last data set in liblinear's own format, which takes seconds to make.
_converted: dict[str, Any] = {}


def fit(request: Request) -> Work:
    if request.peer == "liblinear":
        return _liblinear(request)
    x, y = request.load("F" if request.data[3] == "squared" and not request.factors else "C")
    model = _scikit_learn(request) if request.peer == "scikit-learn" else _working_set(request, request.job["l1"])
    return lambda: weights(model.fit(x, y))


def cross_validate(request: Request) -> Work:
    """`LassoCV` ends with a fit at its own choice, which is timed. The one at gd's choice is the answer."""
    from sklearn.linear_model import Lasso, LassoCV

    if request.peer != "scikit-learn":
        return _warm_starts(request)
    x, y = request.load("F")
    settings = {"tol": request.tolerance, "max_iter": MOST_STEPS}
    jobs = -1 if request.method == "parallel" else 1
    model = LassoCV(alphas=request.strengths, cv=request.job["folds"], n_jobs=jobs, **settings)

    def work() -> Callable[[], Array]:
        model.fit(x, y)
        return lambda: weights(Lasso(request.job["chosen"], **settings).fit(x, y))

    return work


def _warm_starts(request: Request) -> Work:
    """skglm has no `LassoCV`, and celer's does not run on this scikit-learn."""
    from sklearn.base import clone

    (x, y), folds = request.load("F"), request.job["folds"]
    lasso = _working_set(request, request.job["chosen"])

    def work() -> Array:
        for fold in range(folds):
            held_out, model = np.arange(len(y)) % folds == fold, clone(lasso).set_params(warm_start=True)
            training, test = (np.asfortranarray(x[~held_out]), y[~held_out]), (x[held_out], y[held_out])
            for strength in request.strengths:
                model.set_params(alpha=strength).fit(*training).score(*test)
        return weights(lasso.fit(x, y))

    return work


def _working_set(request: Request, l1: float) -> Any:
    """skglm's lasso, which is compiled on its first use, or celer's."""
    x, y = request.load("F")
    model = import_module(request.peer).Lasso(l1, tol=request.tolerance, max_iter=1000)
    return model.fit(np.asfortranarray(x[:200, :50]), y[:200])


def sgd_epoch(request: Request) -> Work:
    from sklearn.linear_model import SGDClassifier

    x, y = request.load()
    rate, l2 = request.job["rate"], request.job["l2"]
    model = SGDClassifier(
        "log_loss", alpha=l2, learning_rate="constant", eta0=rate, max_iter=1, tol=None, random_state=0
    )
    return lambda: weights(model.fit(x, y))


def read_csv(request: Request) -> Work:
    import polars

    return lambda: polars.read_csv(f"{request.path}/table.csv").row(-1)


def read_flights(request: Request) -> Work:
    import polars

    def work() -> list[float]:
        delays = polars.read_csv("flights.csv")["arr_delay"]
        return [delays.count(), delays[-1]]

    return work


def fit_csv(request: Request) -> Work:
    import polars

    model = _scikit_learn(request)

    def work() -> Array:
        table = polars.read_csv(f"{request.path}/table.csv")
        return weights(model.fit(table.drop("y").to_numpy(order="c"), table["y"].to_numpy()))

    return work


def _scikit_learn(request: Request) -> Any:
    from sklearn.linear_model import GammaRegressor, Lasso, LassoLars, LogisticRegression, PoissonRegressor, Ridge

    rows, _, _, loss = request.data
    l1, l2, method = request.job.get("l1"), request.job["l2"], request.method
    settings = {"tol": request.tolerance, "max_iter": MOST_STEPS, "random_state": 0}
    if loss in ("poisson", "gamma"):
        family = PoissonRegressor if loss == "poisson" else GammaRegressor
        return family(alpha=l2, solver=method, tol=request.tolerance, max_iter=MOST_STEPS)
    if loss != "squared":
        return LogisticRegression(C=1 / (l2 * rows), solver=method, **settings)
    if method == "lars":
        return LassoLars(l1, fit_path=False)
    if l1:
        return Lasso(l1, precompute=method == "gram", **settings)
    # With no penalty, this is also its quickest way to least squares.
    return Ridge(l2 * rows, solver=method, **settings)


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
